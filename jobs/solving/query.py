"""`query`: what the store knows, without searching."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, compress, groupby, islice

from sprouts.cluster.common.errors import InputError
from sprouts.cluster.coordinator.goal import Answer, recall, ruled_out
from sprouts.cluster.store import FactTable, Store
from sprouts.cluster.store.sources import UncheckedSources
from sprouts.jobs.common.library_index import mention_library
from sprouts.jobs.common.settings import Rules, StorePath, Surfaces, Targets, store_path
from sprouts.jobs.formats.text_facts import Speller
from sprouts.jobs.solving import choice
from sprouts.jobs.solving.history import Costs, isolated_spots
from sprouts.jobs.solving.job import in_plays
from sprouts.jobs.solving.results import Result
from sprouts.jobs.solving.targets import STANDARD_INPUT, Target, each_target, listed
from sprouts.solver_core import Position, masks
from sprouts.solver_core.games import shared_game

# This many targets are read before the first is answered, so that a mistake in a short list gives no output at all.
READ_AHEAD = 1_000
# This many are looked up together.
BATCH = 128

log = logging.getLogger(__name__)


def query(
    targets: Targets,
    rules: Rules = Rules(),
    *,
    surfaces: Surfaces = None,
    both_plays: bool = False,
    moves: bool = True,
    db: StorePath = None,
) -> list[Result]:
    """A result for each target, with the outcome `unknown` where the store has none. Changes nothing.

    Without `moves` it looks for no winning move and no cost, which are most of the work.
    """
    return list(query_each(targets, rules, surfaces=surfaces, both_plays=both_plays, moves=moves, db=db))


def query_each(
    targets: Targets,
    rules: Rules = Rules(),
    *,
    surfaces: Surfaces = None,
    both_plays: bool = False,
    moves: bool = True,
    db: StorePath = None,
) -> Iterator[Result]:
    """Like `query`, one result at a time. The store stays open until the last is taken or the iterator is dropped."""
    specs = list(listed(targets))
    wanted = in_plays(each_target(specs, rules, surfaces=surfaces), rules, both_plays)
    # A program on standard input may wait for each answer before it asks again.
    is_dialogue = STANDARD_INPUT in (spec for spec in specs if not isinstance(spec, str))
    first = list(islice(wanted, 1 if is_dialogue else READ_AHEAD))
    unknown_starts: set[tuple[bool, str]] = set()
    with reading(db) as store:
        knowledge, size = Knowledge(store, rules), 1 if is_dialogue else BATCH
        for result in knowledge.each_result(chain(first, wanted), with_moves=moves, with_costs=moves, batch_size=size):
            if result.outcome == "unknown" and isolated_spots(result.position.rstrip("!").partition("@")[0]):
                unknown_starts.add((result.misere, result.position))
            yield result
    mention_library(rules.game, unknown_starts)


def _batches(targets: Iterator[Target], size: int) -> Iterator[list[Target]]:
    """Each is of one play. The targets before a bad one are still given."""
    while True:
        batch: list[Target] = []
        try:
            batch.extend(islice(targets, size))
        except InputError:
            yield from ([target] for target in batch)
            raise
        if not batch:
            return
        yield from (list(alike) for _, alike in groupby(batch, _play))


def _play(target: Target) -> bool:
    return bool(target.record and target.record.misere) if target.is_misere is None else target.is_misere


@contextmanager
def reading(db: StorePath) -> Iterator[Store | None]:
    """The store, or None with a note if there is none."""
    path = store_path(db)
    if Store.exists(path):
        with Store(path) as store:
            yield store
    else:
        log.warning("there is no store at %s", path)
        yield None


class Knowledge:
    """What a store says about targets of one game, in either play."""

    def __init__(self, store: Store | None, rules: Rules, check_stop: Callable[[], None] | None = None) -> None:
        self._store, self._rules, self._check_stop = store, rules, check_stop
        self._tables: dict[bool, FactTable] = {}

    def look_up(self, target: Target, want_nimber: bool = False) -> tuple[Result, bool]:
        """The result, and whether it is all that a search would give."""
        (answer,), unchecked = self._answers([target], with_moves=True)
        is_done = answer.complete and not (want_nimber and answer.nimber is None)
        (cost,) = self._costs([target], [answer])
        return Result.of(target, self._rules, answer, unchecked, cost=cost), is_done

    def value(self, target: Target) -> Result:
        """Only the outcome and the nimber, which is quicker."""
        (answer,), unchecked = self._answers([target], with_moves=False)
        return Result.of(target, self._rules, answer, unchecked)

    def each_result(
        self, targets: Iterable[Target], with_moves: bool, with_costs: bool = True, batch_size: int = BATCH
    ) -> Iterator[Result]:
        """A target that is followed by its twin in misère play makes one result with it."""
        batches = _batches(iter(targets), batch_size)
        results = (result for batch in batches for result in self._results(batch, with_moves, with_costs))
        for result in results:
            yield result.updated(next(results)) if result.misere_outcome else result

    def _results(self, targets: list[Target], with_moves: bool, with_costs: bool) -> Iterator[Result]:
        """For targets of one play. Each has an equal share of their time."""
        began = time.monotonic()
        answers, unchecked = self._answers(targets, with_moves)
        costs = self._costs(targets, answers) if with_costs else [None] * len(targets)
        seconds = (time.monotonic() - began) / len(targets)
        for target, answer, cost in zip(targets, answers, costs, strict=True):
            yield Result.of(target, self._rules, answer, unchecked, 0, seconds, cost)

    def _costs(self, targets: list[Target], answers: list[Answer]) -> list[int | None]:
        table, known = self._table(targets[0].own_rules(self._rules)), [each.outcome != "unknown" for each in answers]
        positions = [target.position for target in compress(targets, known)]
        costs = iter(Costs(table).of(positions) if table and positions else [0] * len(positions))
        return [next(costs) if is_known else None for is_known in known]

    def _table(self, rules: Rules) -> FactTable | None:
        if self._store and rules.misere not in self._tables:
            self._tables[rules.misere] = FactTable(self._store, rules.game, rules.misere)
        return self._tables.get(rules.misere)

    @cached_property
    def _misere_speller(self) -> Speller:
        return Speller(Rules(self._rules.game, misere=True))

    def _answers(self, targets: list[Target], with_moves: bool) -> tuple[list[Answer], UncheckedSources]:
        rules = targets[0].own_rules(self._rules)
        table = self._table(rules)
        answers = recall_each(rules, table, [target.position for target in targets], with_moves, self._check_stop)
        for place, (target, answer) in enumerate(zip(targets, answers, strict=True) if rules.misere else ()):
            if table and answer.nimber is None and "+" in target.text:
                answers[place] = _with_regroupings(answer, self._misere_speller, table, target)
        # Read after the facts, since an import may be running.
        return answers, UncheckedSources(table)


def _with_regroupings(answer: Answer, speller: Speller, table: FactTable, target: Target) -> Answer:
    """The search may have met this misère position with its small lands added up in another way, under another key."""
    wins = 0
    for fact in table.look_up(speller.regroupings(target.text, target.position)):
        wins |= fact.wins
        answer = answer._replace(alike=(*answer.alike, fact.node))
    if (value := masks.value_of(wins)) is not None:
        return answer._replace(outcome="win" if value else "loss", nimber=value, ruled_out=())
    excluded = tuple(sorted({*answer.ruled_out, *ruled_out(wins)}))
    return answer._replace(outcome="win" if 0 in excluded else answer.outcome, ruled_out=excluded)


def recall_each(
    rules: Rules,
    table: FactTable | None,
    positions: list[Position],
    with_moves: bool,
    check_stop: Callable[[], None] | None = None,
) -> list[Answer]:
    """What the table's facts say about each."""
    game = shared_game(rules.game, rules.misere)
    if rules.game == "choice":
        return [choice.recall(game, table, position, with_moves) for position in positions]
    if table is None:
        return [recall(game, position, lambda _: 0, with_moves, check_stop) for position in positions]
    return table.for_each(positions, lambda position, wins_of: recall(game, position, wins_of, with_moves, check_stop))
