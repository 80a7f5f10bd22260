"""What a store says about starts and runs: everything that the report shows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from sprouts.cluster.store import FactTable, RunTable, Store
from sprouts.cluster.store.sources import Source, SourceTable
from sprouts.jobs.campaigns.tree import TreeNode, trees_of
from sprouts.jobs.common.settings import GAMES, MAX_SPOTS, Rules
from sprouts.jobs.solving.history import RunHistory, Sample, start_costs
from sprouts.jobs.solving.query import Knowledge, query
from sprouts.jobs.solving.results import Progress, Result
from sprouts.jobs.solving.status import status
from sprouts.jobs.solving.targets import saved_member, saved_targets
from sprouts.solver_core import Game, NotationError, Position

# Surfaces up to this genus are looked for in the facts. Higher ones are shown if a run named them.
MOST_GENUS = 6
MOST_TARGETS_SHOWN = 500
# Only this many of the latest runs have their targets and trees shown.
MOST_RUNS_IN_FULL = 100
# The latest families are drawn, each as far as this many members.
MOST_FAMILIES, MOST_MEMBERS_SHOWN = 20, 2_500
PLANE_RULES = (Rules(), Rules(misere=True))


class PastRun(NamedTuple):
    """`results` are of its first targets, and `tree` is empty if it is finished."""

    progress: Progress
    samples: list[Sample]
    results: list[Result]
    tree: list[TreeNode]


class PastFamily(NamedTuple):
    """The members that any run has asked for under these rules. If it `is_cut`, there are more than are here.

    `field` is the one that the latest such run was about: outcome, nimber, or nimbers for both plays.
    """

    text: str
    rules: Rules
    field: str
    results: list[Result]
    is_cut: bool


class Survey(NamedTuple):
    """`starts` and `costs` are by rule set and then by spots. A cost is the expansions of all runs together."""

    facts: int
    starts: dict[Rules, dict[int, Result]]
    costs: dict[Rules, dict[int, int]]
    runs: list[PastRun]
    sources: list[Source]
    families: list[PastFamily]


def survey(path: Path) -> Survey:
    runs, facts = status(path), 0
    stored: dict[Rules, list[int]] = {}
    with Store(path) as store:
        histories = [RunHistory(RunTable(store), run.run) for run in runs]
        for game, misere in product(GAMES, (False, True)):
            table = FactTable(store, game, misere)
            ours = [run for run in runs if (run.rules.game, run.rules.misere) == (game, misere)]
            named = {replace(run.rules, surface=each) for run in ours for each in run.surfaces or [run.rules.surface]}
            if table.count() or named:
                facts += table.count()
                stored.update(_stored_starts(Rules(game, misere), table, named))
        sources, spent = SourceTable(store).all(), start_costs(RunTable(store))
        latest = {run.run: RunTable(store).job(run.run) for run in runs[-MOST_RUNS_IN_FULL:]}
        past = [_past_run(store, run, each, latest.get(run.run)) for run, each in zip(runs, histories, strict=True)]
        families = _past_families(store, [(run.rules, latest[run.run]) for run in runs[-MOST_RUNS_IN_FULL:]])
    starts = {rules: known for rules, spots in stored.items() if (known := _known(spots, rules, path))}
    costs = {rules: dict(sorted(spent[rules.misere].items())) for rules in PLANE_RULES}
    return Survey(facts, starts, costs, past, sources, families)


def _past_run(store: Store, run: Progress, history: RunHistory, job: Any) -> PastRun:
    if job is None:
        return PastRun(run, history.samples, [], [])
    results = _results(store, run.rules, job["targets"][:MOST_TARGETS_SHOWN])
    return PastRun(run, history.samples, results, [] if run.state == "finished" else trees_of(store, run, depth=1))


def _past_families(store: Store, jobs: list[tuple[Rules, Any]]) -> list[PastFamily]:
    """The latest first. A family in both plays is drawn apart from the same one in one play."""
    members: dict[tuple[str, Rules, bool, tuple[str, ...]], dict[tuple[object, ...], list[Any]]] = {}
    fields: dict[object, str] = {}
    cut = set()
    for rules, job in reversed(jobs):
        for row in job["targets"]:
            family, variables, is_misere = saved_member(row)
            key = (family, rules, has_both := is_misere is not None, (*variables,))
            if not family or (key not in members and len(members) == MOST_FAMILIES):
                continue
            fields.setdefault(key, "nimbers" if has_both else "nimber" if job["nimber"] else "outcome")
            rows, member = members.setdefault(key, {}), (*row[:3], *variables.values(), is_misere)
            if len(rows) < MOST_MEMBERS_SHOWN * (1 + has_both):
                rows[member] = row
            elif member not in rows:
                cut.add(key)
    return [
        PastFamily(*key[:2], fields[key], _results(store, key[1], rows.values()), key in cut)
        for key, rows in members.items()
    ]


def _results(store: Store, rules: Rules, saved: Iterable[list[Any]]) -> list[Result]:
    return list(Knowledge(store, rules).each_result(saved_targets(saved, rules), with_moves=False))


def _stored_starts(plane: Rules, table: FactTable, named: set[Rules]) -> Iterator[tuple[Rules, list[int]]]:
    """For each rule set to show, the starts that have stored facts.

    A start of few spots is the same node on many surfaces. So a surface is shown only if a run named it, or if it has a
    fact that no simpler surface has.
    """
    game, met = Game(plane.game, plane.misere), set[bytes]()
    candidates = named | {replace(plane, surface=surface) for surface in range(-MOST_GENUS, MOST_GENUS + 1)}
    for rules in sorted(candidates, key=lambda each: (each.crossbars or 0, each.surface < 0, abs(each.surface))):
        nodes = {spots: game.sum_of(start).parts for spots, start in _starts(game, rules)}
        keys = {spots: {node.key for node in each} for spots, each in nodes.items()}
        found = set(table.about(node for each in nodes.values() for node in each))
        if (rules in named or found - met) and (spots := [count for count, each in keys.items() if each <= found]):
            yield rules, spots
        met |= found


def _starts(game: Game, rules: Rules) -> Iterator[tuple[int, Position]]:
    for spots in range(1, MAX_SPOTS + 1):
        try:
            yield spots, game.start(spots, rules.surface, rules.start_crossbars or 0)
        except NotationError:  # Large stars reach the limit of lives first.
            return


def _known(spots: list[int], rules: Rules, path: Path) -> dict[int, Result]:
    return {int(result.target): result for result in query(spots, rules, db=path) if result.outcome != "unknown"}
