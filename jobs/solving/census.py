"""`census`: the size of a whole game, and the genus from which it no longer changes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from sprouts import solver_core
from sprouts.cluster.common.errors import InputError
from sprouts.cluster.common.resources import default_memory
from sprouts.jobs.common.errors import StoppedError
from sprouts.jobs.common.settings import Resources, Rules, Surfaces, Targets, TargetSpec
from sprouts.jobs.common.stopping import call_stoppably, stop_condition
from sprouts.jobs.common.units import MAX_GENUS, shorten
from sprouts.jobs.solving.targets import Target, each_target, read_one_target, surface_stated_in
from sprouts.solver_core.spelling import printed

T = TypeVar("T")


@dataclass(frozen=True)
class Census:
    """`tree` and `reduced_tree` are digests of the target's own trees, equal exactly when those are.

    Where play can be endless, all that is about trees is None, and so is the longest game.
    """

    target: str
    position: str
    game: str
    surface: int
    positions: int
    canonical_trees: int | None
    reduced_canonical_trees: int | None
    shortest: int
    longest: int | None
    crossbars: int | None = None
    tree: str | None = None
    reduced_tree: str | None = None


@dataclass(frozen=True)
class LimitGenus:
    """The least number of handles from which a start's game tree is constant, and of crosscaps from which it has
    period 2. Beside each is the bound that is proved without a search."""

    target: str
    position: str
    game: str
    handles: int
    crosscaps: int
    handles_bound: int
    crosscaps_bound: int


class _Walker:
    """Runs the core's walks of whole games. The time limit counts from now, for all of them together."""

    def __init__(self, resources: Resources, stop: solver_core.Flag | None) -> None:
        if resources.uses_ray:
            raise InputError("a census runs in one process, without workers")
        self._should_stop = stop_condition(stop, resources.time_limit)
        self._memory = resources.memory or default_memory()

    def __call__(self, walk: Callable[[int, solver_core.Flag], T | None]) -> T:
        call = partial(walk, self._memory)
        found = None if self._should_stop() else call_stoppably(call, lambda: not self._should_stop())
        if found is None:
            raise StoppedError("stopped before the census was complete")
        return found


def census(
    target: TargetSpec,
    rules: Rules = Rules(),
    resources: Resources = Resources(),
    *,
    stop: solver_core.Flag | None = None,
) -> Census | None:
    """Walk every position in reach of one target, in this process and with no store. None if stopped."""
    count = _counter(rules, resources, stop)
    try:
        return count(read_one_target(target, rules, "census"))
    except StoppedError:
        return None


def census_each(
    targets: Targets,
    rules: Rules = Rules(),
    resources: Resources = Resources(),
    *,
    surfaces: Surfaces = None,
    stop: solver_core.Flag | None = None,
) -> Iterator[Census]:
    """A census for each target and surface, one at a time. Raises StoppedError if stopped."""
    return map(_counter(rules, resources, stop), list(each_target(targets, rules, surfaces=surfaces)))


def limit_genus(
    starts: Targets,
    rules: Rules = Rules(),
    resources: Resources = Resources(),
    *,
    stop: solver_core.Flag | None = None,
) -> Iterator[LimitGenus]:
    """For each start in turn, from its game trees on every surface up to the bounds. Raises StoppedError if stopped."""
    if rules.surface:
        raise InputError("--limit-genus goes through the surfaces by itself: leave --surface out")
    if rules.game not in ("sprouts", "arrows"):
        raise InputError(f"--limit-genus needs a proved bound on the genus, and --game {rules.game} has none")
    game, walk = solver_core.Game(rules.game, False), _Walker(resources, stop)
    bounded = [(target, *_bounds(game, target)) for target in each_target(starts, rules)]
    return (_limit_genus(game, rules, walk, *each) for each in bounded)


def _bounds(game: solver_core.Game, target: Target) -> tuple[int, int]:
    """The core lowers the surface of each node to its bound, so the highest surfaces show the bounds."""
    if not target.text.isdecimal() or float(target.text) * 3 != target.position.lives:
        raise InputError(f"--limit-genus takes numbers of starting spots, and {shorten(target.text)!r} is not one")

    def lowered(surface: int) -> int:
        nodes = game.sum_of(game.start(int(target.text), surface)).parts
        return abs(surface_stated_in("+".join(map(game.spell, nodes))))

    handles, *crosscaps = map(lowered, (MAX_GENUS, -MAX_GENUS, 1 - MAX_GENUS))
    if max(handles, *crosscaps) == MAX_GENUS:
        raise InputError(f"--limit-genus: the bound for {target.text} spots is past the limit of genus {MAX_GENUS}")
    return handles, max(1, min(crosscaps))


def _limit_genus(
    game: solver_core.Game, rules: Rules, walk: _Walker, start: Target, handles_bound: int, crosscaps_bound: int
) -> LimitGenus:
    surfaces = range(-1 - crosscaps_bound, handles_bound + 1)
    starts = [game.start(int(start.text), surface) for surface in surfaces]
    tree = dict(zip(surfaces, walk(partial(solver_core.tree_digests, game, starts)), strict=True))
    handles, crosscaps = handles_bound, crosscaps_bound
    while handles > 0 and tree[handles - 1] == tree[handles]:
        handles -= 1
    while crosscaps > 1 and tree[1 - crosscaps] == tree[-1 - crosscaps]:
        crosscaps -= 1
    return LimitGenus(
        start.text, printed(start.position.text), rules.game, handles, crosscaps, handles_bound, crosscaps_bound
    )


def _counter(rules: Rules, resources: Resources, stop: solver_core.Flag | None) -> Callable[[Target], Census]:
    game, walk = solver_core.Game(rules.game, rules.misere), _Walker(resources, stop)

    def count(target: Target) -> Census:
        counts = walk(partial(solver_core.census, game, target.position))
        found = Census(target.text, printed(target.position.text), rules.game, target.surface_under(rules), *counts[:5])
        tree, reduced = (digest and f"{digest[0]:016x}{digest[1]:016x}" for digest in counts[5:])
        return replace(found, crossbars=rules.start_crossbars, tree=tree or None, reduced_tree=reduced or None)

    return count
