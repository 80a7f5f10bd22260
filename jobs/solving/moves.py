"""`moves`: every move of a position with its outcome, or a best line. Each is one run, whose targets are positions."""

import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from sprouts.cluster.coordinator.goal import Answer
from sprouts.cluster.store import RunTable, Store
from sprouts.cluster.store.snapshots import open_with_snapshots
from sprouts.jobs.common.errors import StoppedError
from sprouts.jobs.common.settings import Resources, Rules, StorePath, TargetSpec, store_path
from sprouts.jobs.common.stopping import preparation_check, stop_condition
from sprouts.jobs.diagrams.notation import Notation
from sprouts.jobs.diagrams.record import Record
from sprouts.jobs.diagrams.writing import moves_to
from sprouts.jobs.solving.job import Job
from sprouts.jobs.solving.move_words import Narrator
from sprouts.jobs.solving.query import Knowledge, reading
from sprouts.jobs.solving.results import Progress, Result
from sprouts.jobs.solving.run import Run
from sprouts.jobs.solving.targets import Target, read_one_target
from sprouts.solver_core import Flag, Game, Position
from sprouts.solver_core.games import shared_game
from sprouts.solver_core.spelling import printed

# How long a stopped run may spend on looking up what its search has proved about the moves that it did not reach.
LAST_LOOK_SECONDS = 0.4
# A move is best when it leaves the opponent a loss.
_BEST_FIRST = ("loss", "draw", "unknown", "win")
_FOR_THE_OPPONENT = {"win": "loss", "loss": "win", "draw": "draw"}


@dataclass(frozen=True)
class Move:
    """The position after a move, its outcome and nimber for the player who then moves, and how to draw the move.

    From a start or a record, `move` is in the players' notation, and `record` is the game up to and with that move.
    """

    position: str
    outcome: str
    nimber: int | None
    words: str
    move: str | None = None
    record: str | None = None
    unchecked_sources: list[int] = field(default_factory=list, hash=False)
    ruled_out: list[int] = field(default_factory=list, hash=False)


@dataclass(frozen=True)
class Analysis:
    """A position's own result, and its moves.

    If it is not `finished`, some are unknown, or the line ends early. If it was stopped while a great many moves were
    still being listed, there are none. Without a search it can be unfinished yet not `stopped`.
    `moves_before` counts the moves of the target's record.
    """

    result: Result
    finished: bool
    moves: list[Move]
    moves_before: int = 0
    stopped: bool = False


class _Option(NamedTuple):
    position: Position
    words: str
    # The words with their numbers padded, which puts column 9 before column 10.
    sort_key: str
    notation: Notation | None = None
    record: str | None = None

    @property
    def target(self) -> Target:
        return Target.of(self.position)

    def move(self, result: Result | None) -> Move:
        notation = self.notation and str(self.notation)
        move = Move(printed(self.position.text), "unknown", None, self.words, notation, self.record)
        if result is None:
            return move
        known = {name: getattr(result, name) for name in ("outcome", "nimber", "unchecked_sources", "ruled_out")}
        return replace(move, **known)


class StoreAlone:
    """Stands in for a run where nothing is to be searched."""

    def __init__(self, store: Store | None, rules: Rules, should_stop: Callable[[], bool]) -> None:
        knowledge = Knowledge(store, rules, preparation_check(should_stop))
        self.stopped, self.targets_done = False, 0
        self.recall = knowledge.value
        self._knowledge, self._should_stop = knowledge, should_stop

    def keep_going(self) -> bool:
        self.stopped = self._should_stop()
        return not self.stopped

    def solve(self, target: Target) -> Result:
        return self._knowledge.look_up(target)[0] if self.keep_going() else self.recall(target)


Source: TypeAlias = Run | StoreAlone


class _Turn(NamedTuple):
    """A step of a line: the outcome that its move must leave, and the moves not yet tried."""

    wanted: str
    untried: Iterator[_Option]


def moves(
    target: TargetSpec,
    rules: Rules = Rules(),
    resources: Resources = Resources(),
    *,
    nimber: bool = False,
    line: bool = False,
    search: bool = True,
    seed: int = 0,
    db: StorePath = None,
    stop: Flag | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Analysis:
    """Every distinct move, winning ones first; or with `line`, the moves of one game of best play, in turn.

    It reuses the store and adds to it, like `solve`. Without `search` it only reads the store, and makes no run.
    """
    should_stop = stop_condition(stop, resources.time_limit)
    root = read_one_target(target, rules, "moves")
    rules = root.own_rules(rules)
    job = Job([root], rules, nimber, seed, "moves")
    job.check(resources)

    @contextmanager
    def source(targets: list[Target]) -> Iterator[Source]:
        if not search:
            with reading(db) as store:
                yield StoreAlone(store, rules, should_stop)
            return
        whole = job._replace(targets=targets)
        with (
            open_with_snapshots(store_path(db), None) as store,
            Run(store, whole.number_in(RunTable(store)), whole, resources, should_stop, on_progress) as run,
        ):
            yield run

    return moves_of(root, rules, nimber, line, should_stop, source)


def moves_of(
    root: Target,
    rules: Rules,
    nimber: bool,
    line: bool,
    should_stop: Callable[[], bool],
    source: Callable[[list[Target]], AbstractContextManager[Source]],
) -> Analysis:
    """`source` is opened with the targets, once the moves are listed."""
    check_stop = preparation_check(should_stop)
    options_of = partial(_options, shared_game(rules.game, rules.misere), rules.game, check_stop)
    try:
        options = options_of(root.position)
        if root.record and not line:
            options = _in_notation(root.record, options, check_stop)
    except StoppedError:
        return Analysis(Result.of(root, rules, Answer()), finished=False, moves=[], stopped=True)
    with source([root, *(option.target for option in options if not line)]) as run:
        analysis = _best_line(run, root, options_of) if line else _every_move(run, root, options, nimber)
        return replace(analysis, moves_before=len(root.record.moves) if root.record else 0, stopped=run.stopped)


def _options(game: Game, name: str, check_stop: Callable[[], None], position: Position) -> list[_Option]:
    """In the order of the game's moves."""
    narrator, options = Narrator(position.text, name), []
    for curve in game.curves(position, check_stop):
        check_stop()
        words = narrator.describe(curve)
        padded = re.sub(r"(?<= )[0-9]+", lambda number: number[0].zfill(5), words)
        options.append(_Option(game.read(curve.leads_to), words, padded))
    return options


def _in_notation(record: Record, options: list[_Option], check_stop: Callable[[], None]) -> list[_Option]:
    """The options as moves of the record's diagram. Two may be one move there, if they are the same game."""
    offered = moves_to(record.diagram, [option.position.text for option in options], check_stop)
    found: dict[Notation, _Option] = {}
    for option in options:
        notation, position = offered[option.position.text]
        if notation not in found or position.text == option.position.text:
            found[notation] = option._replace(position=position, notation=notation, record=f"{record} {notation}")
    return list(found.values())


def _every_move(run: Source, root: Target, options: list[_Option], nimber: bool) -> Analysis:
    known: dict[_Option, Move] = {}

    def is_known(found: Move | Result) -> bool:
        return found.nimber is not None if nimber else found.outcome != "unknown"

    def recall(option: _Option) -> bool:
        """Whether the store has all that is wanted of this move."""
        known[option] = option.move(run.recall(option.target))
        return is_known(known[option])

    # The store is asked about every move before any search, so that one hard move cannot hide the known ones.
    done = {option for option in takewhile(lambda _: run.keep_going(), options) if recall(option)}
    run.targets_done += len(done)
    result = run.solve(root)
    waiting = deque(option for option in options if option not in done)
    while waiting and not run.stopped:
        known[waiting[0]] = waiting[0].move(run.solve(waiting[0].target))
        if not run.stopped:
            waiting.popleft()
    if result.outcome == "unknown":
        result = run.recall(root)
    deadline = time.monotonic() + LAST_LOOK_SECONDS
    while waiting and time.monotonic() < deadline:
        run.targets_done += recall(waiting.popleft())
    by_words = sorted(options, key=lambda option: option.sort_key)
    found = [known.get(option) or option.move(None) for option in by_words]
    finished = not run.stopped and is_known(result) and all(map(is_known, found))
    return Analysis(result, finished, sorted(found, key=lambda move: _BEST_FIRST.index(move.outcome)))


def _best_line(run: Source, root: Target, options_of: Callable[[Position], list[_Option]]) -> Analysis:
    result = run.solve(root)
    played: list[Move] = []
    try:
        finished = result.outcome != "unknown" and _play(run, root, result, options_of, played)
    except StoppedError:
        run.stopped, finished = True, False
    return Analysis(result, finished and not run.stopped, played)


def _play(
    run: Source, root: Target, result: Result, options_of: Callable[[Position], list[_Option]], played: list[Move]
) -> bool:
    """Builds in `played` a line in which no move gives anything away. False if it comes to an unknown position.

    Only `choice` can come back to a position. That ends a drawn line. Any other line must go back and try another move.
    """
    position, record = root.position, root.record
    seen = {position.text}
    path: list[_Turn] = []
    while not run.stopped and (options := options_of(position)):
        options.sort(key=partial(_preference, result, seen))
        path.append(_Turn(_FOR_THE_OPPONENT[result.outcome], iter(options)))
        while True:
            turn = path[-1]
            if (option := next(turn.untried, None)) is None:
                del path[-1], played[-1]
            elif turn.wanted == "draw" or option.position.text not in seen:
                if record:
                    (option,) = _in_notation(record, [option], lambda: None)
                position, result = option.position, run.solve(option.target)
                if result.outcome == "unknown":
                    return False
                if result.outcome == turn.wanted:
                    break
        played.append(option.move(result))
        if record and option.notation:
            record = record.after(option.notation)
        if position.text in seen:
            break
        seen.add(position.text)
    return True


def _preference(result: Result, seen: set[str], option: _Option) -> tuple[int, int]:
    """The loser keeps as many lives as possible, in as few lands, which leaves the winner the most room to err."""
    text, lives = option.position.text, option.position.lives
    if result.outcome == "loss":
        return -lives, text.count("+")
    return (text not in seen if result.outcome == "draw" else printed(text) != result.winning_move), lives
