"""`steer`: tells a run which options to try first, and which last. That can change no result."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace

from sprouts.cluster.coordinator.steering import inner_sum
from sprouts.cluster.store import RunTable, Store, steering
from sprouts.jobs.campaigns.descent import Undecided, find_option
from sprouts.jobs.campaigns.explorer import Explorer, Explorers
from sprouts.jobs.common.errors import InputError
from sprouts.jobs.common.settings import PositionText, Rules, StorePath, store_path
from sprouts.jobs.common.units import shorten
from sprouts.jobs.solving.results import Progress
from sprouts.jobs.solving.status import chosen_run, status
from sprouts.jobs.solving.targets import listed, read_one_target, saved_targets
from sprouts.solver_core import Position
from sprouts.solver_core.spelling import printed

# The search looks each option up in a list of them.
MOST_STEERED = 100

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Steering:
    """All of a run's steering, as positions."""

    run: int
    preferred: list[str]
    skipped: list[str]


def steer(
    run: int | None = None,
    *,
    prefer: str | Iterable[str] = (),
    skip: str | Iterable[str] = (),
    clear: bool = False,
    db: StorePath = None,
) -> Steering:
    """Add to the steering of a live or stopped run, after dropping what it had if `clear`.

    The default run is the live one, else the one that `resume` would continue. With no change, this only reads.
    """
    path = store_path(db)
    chosen = chosen_run(status(path), run, path, "to steer")
    wishes = [(text, preferred) for texts, preferred in ((prefer, True), (skip, False)) for text in listed(texts)]
    _check_count(len(wishes))
    with Store(path) as store:
        change = steering.Change(chosen.run, clear, _marks(store, chosen, wishes) if wishes else [])
        marks = change.applied_to(steering.marks(store, chosen.run))
        _check_count(len(marks))
        if wishes or clear:
            steering.post(path, change)
    named = [(printed(mark.line[-1]), mark.preferred) for mark in marks]
    return Steering(chosen.run, [text for text, up in named if up], [text for text, up in named if not up])


def _check_count(count: int) -> None:
    if count > MOST_STEERED:
        raise InputError(f"a run can have at most {MOST_STEERED} steered positions: --clear drops those that it has")


def _marks(store: Store, run: Progress, wishes: list[tuple[str, bool]]) -> list[steering.Mark]:
    if run.state == "finished":
        raise InputError(f"run {run.run} is finished, so there is nothing to steer")
    if run.rules.game == "choice":
        raise InputError("--game choice is solved by walking its whole graph, so there is no order to steer")
    explorers = Explorers(store)
    targets = saved_targets(RunTable(store).job(run.run)["targets"], run.rules)
    places = [explorers.of(target.own_rules(run.rules), target.position) for target in targets]
    marks = [steering.Mark(_line(run, places, _read(text, run.rules)), preferred) for text, preferred in wishes]
    if both := {m.line[-1] for m in marks if m.preferred} & {m.line[-1] for m in marks if not m.preferred}:
        raise InputError(f"position {shorten(printed(min(both)))} cannot be both preferred and skipped")
    return marks


def _read(text: str, rules: Rules) -> Position:
    """As the tree prints it, with its own surfaces. Digits that are no position are a start."""
    is_start = isinstance(text, str) and text.isdecimal() and bool(set(text) - set("123"))
    spec = PositionText(text) if isinstance(text, str) and not is_start else text
    return read_one_target(spec, replace(rules, surface=0), "steer").position


def _line(run: Progress, places: list[Explorer], wanted: Position) -> list[str]:
    game = places[0].game
    name, total = shorten(printed(wanted.text), 80), inner_sum(game, game.sum_of(wanted))
    try:
        option = find_option((place.root for place in places), wanted, total, run.rules.game != "brussels")
    except Undecided as undecided:
        log.warning("%s is not near the top of run %d: it is steered wherever the search meets it", name, run.run)
        return [undecided.root.position.text, wanted.text]
    if option is None:
        is_target = any(place.root.position.text == wanted.text for place in places)
        reason = "it is a target itself, so name a move of it" if is_target else "no moves lead to it"
        raise InputError(f"position {name} is not under the targets of run {run.run} ({run.title}): {reason}")
    if rewritten := option.bypass():
        note = "the search may never meet %s: on the way it plays the equal position %s, so steer a move of that"
        log.warning(note, name, shorten(printed(rewritten.text), 80))
    return option.line
