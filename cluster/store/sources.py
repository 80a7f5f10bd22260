"""The outside sources of a store's facts, numbered from 1, and which results may rest on those that are unchecked.

A search does not record which facts it used. But it used none that came later, and in `sprouts` and `arrows` the value
of a position rests only on nodes with no more lives than it. So it is enough to remember when a source came, the fewest
lives of its unchecked facts, and in each fact which source or epoch gave which part of it.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field

from sprouts.cluster.common.protocol import Amount, Count
from sprouts.cluster.store.environment import Store
from sprouts.cluster.store.facts import FactTable
from sprouts.cluster.store.records import Record, checked, decode_object
from sprouts.solver_core import Node, Position, masks
from sprouts.solver_core._core import Suspicion, clear_wins

EVERY_RULE_SET = "*"
# In `meta`: the highest number that a source had when one was last removed.
LAST_SOURCE = b"last source"
# In a saved source. Versions 0.1 and 0.2 wrote none.
_FORMAT = {"format": 3}
_MORE_LIVES_THAN_ANY = 1 << 16
_LOST_WITH_DRAWS = 2
# In the other games, lives do not bound the length of play, by which a misère tree is measured.
_GAMES_BOUNDED_BY_LIVES = ("sprouts", "arrows")


@dataclass(frozen=True)
class Source:
    """A file or another store that has been imported. It is not `complete` if the import was cut short."""

    number: Count
    name: str
    # Only a file has a digest. A file with the same bytes is the same source.
    sha256: str | None
    # Seconds since the epoch.
    imported: Amount
    # Whether the independent checker accepted every fact.
    verified: bool
    complete: bool
    # How many of its facts were new to the store. A removal of another source counts them afresh.
    facts: Count
    # For each rule set in which it has facts that nothing checked, the fewest lives among them.
    unchecked_from: dict[str, Count]
    # The same, among all its facts that a later search may have built on.
    facts_from: dict[str, Count] = field(default_factory=dict)
    # The store's epoch when it was first imported, or 0 if version 0.1 imported it.
    epoch: Count = 0
    # The sources whose values its facts about sums may have used.
    rests_on: list[Count] = field(default_factory=list)


def least_lives(by_rule_set: dict[str, int], rules: str) -> int | None:
    """From a source's `unchecked_from` or `facts_from`: the fewest lives of a position that may rest on those facts."""
    lives = by_rule_set.get(rules, by_rule_set.get(EVERY_RULE_SET))
    return lives if lives is None or rules.startswith(_GAMES_BOUNDED_BY_LIVES) else 0


def suspicion_of(source: Source, sources: Iterable[Source], rules: str, *, unchecked: bool) -> Suspicion:
    """Says what may rest on a source's facts in a rule set: on all of them, or only on the unchecked ones."""
    least = least_lives(source.unchecked_from if unchecked else source.facts_from, rules)
    later_lives = _MORE_LIVES_THAN_ANY if least is None else min(least, _MORE_LIVES_THAN_ANY)
    # Only normal play has facts about sums.
    may_lean = least is not None and rules.endswith("/normal")
    leaning = [each.number for each in sources if may_lean and source.number in each.rests_on]
    return Suspicion(source.number, source.epoch, later_lives if unchecked else 0, later_lives, leaning)


class SourceTable:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Source]:
        return [_decode(slot, value) for rows in self._store.slices("sources") for slot, value in rows]

    def save(self, source: Source) -> None:
        self._store.put("sources", source.number.to_bytes(4, "big"), asdict(source) | _FORMAT)

    def next_number(self) -> int:
        """A removed source's number is not used again, since results that were printed may name it."""
        return 1 + max([self._store.get("meta", LAST_SOURCE, Count) or 0, *(each.number for each in self.all())])

    def remove(self, number: int) -> None:
        self._store.put("meta", LAST_SOURCE, self.next_number() - 1)
        sources = self._store.database("sources")
        self._store.write(lambda transaction: transaction.delete(number.to_bytes(4, "big"), db=sources))


class UncheckedSources:
    """The sources that now have unchecked facts in one rule set."""

    def __init__(self, table: FactTable | None) -> None:
        self.table, self.suspicions = table, list[Suspicion]()
        if table is None:
            return
        sources = SourceTable(table.store).all()
        for source in sources:
            if least_lives(source.unchecked_from, table.rules) is not None:
                self.suspicions.append(suspicion_of(source, sources, table.rules, unchecked=True))

    def under(self, lives: float = math.inf) -> list[int]:
        """The numbers of the sources that a fact about a position with this many lives may rest on."""
        return [each.source for each in self.suspicions if each.later_lives <= lives]

    def behind(self, position: Position, wins: int, alike: Sequence[Node] = ()) -> list[int]:
        """The sources that a mask of a position may rest on. `alike` are more nodes that have its value.

        A source is left out only if the stored facts that cannot rest on it give that mask again.
        """
        numbers = self.under(position.lives) if wins else []
        possible = [each for each in self.suspicions if each.source in numbers]
        return [each.source for each in possible if wins & ~self._wins_clear_of([each], position, alike)]

    def behind_result(
        self, position: Position, wins: int, move: Position | None, alike: Sequence[Node] = ()
    ) -> tuple[list[int], Position | None]:
        """The same for a result with its winning move, and the move to show.

        If only the move may rest on an unchecked source, and another winning move does not, the other is shown.
        """
        marks = self.behind(position, wins, alike)
        if move is None or self.table is None or not self.suspicions:
            return marks, move
        lost = _LOST_WITH_DRAWS if self.table.rules.startswith("choice") else masks.mask_of(0, won=False)
        of_move = self.behind(move, lost)
        for other in self.table.game.moves(position) if of_move and not marks else ():
            if self._wins_clear_of(self.suspicions, other) == lost:
                return [], other
        return sorted({*marks, *of_move}), move

    def behind_each(self, records: list[Record]) -> list[tuple[int, ...]]:
        """For each record, the numbers of the sources that some part of it may rest on."""
        marks: list[tuple[int, ...]] = [()] * len(records)
        for suspicion in self.suspicions:
            number, rows = (suspicion.source,), zip(marks, records, clear_wins(records, [suspicion]), strict=True)
            marks = [mark if record.wins == clear else mark + number for mark, record, clear in rows]
        return marks

    def sure_wins(self, record: Record) -> int:
        """The part of a record's mask that rests on no unchecked source."""
        return clear_wins([record], self.suspicions)[0]

    def _wins_clear_of(self, suspicions: list[Suspicion], position: Position, alike: Sequence[Node] = ()) -> int:
        assert self.table is not None
        parts, offset = self.table.game.sum_of(position)
        records = self.table.about([*parts, *alike])
        clear = dict(zip(records, clear_wins(list(records.values()), suspicions), strict=True))
        wins = _sum_mask([clear.get(part.key, 0) for part in parts], offset)
        for node in alike:
            wins |= clear.get(node.key, 0)
        return wins


def _sum_mask(parts: list[int], offset: int) -> int:
    """What the masks of its parts say of a sum beside a nim heap."""
    unknown = []
    for wins in parts:
        if (value := masks.value_of(wins)) is None:
            unknown.append(wins)
        else:
            offset ^= value
    if not unknown:
        return masks.CONTRADICTION ^ (1 << offset)
    return masks.shifted(unknown[0], offset) if len(unknown) == 1 else 0


def _decode(slot: bytes, value: bytes) -> Source:
    fields = decode_object(slot, value)
    if not fields.get("epoch") and not _FORMAT.items() <= fields.items():
        fields |= _distrust(fields, int.from_bytes(slot, "big"))
    return checked(fields, Source)


def _distrust(fields: dict[str, object], number: int) -> dict[str, object]:
    """For an import by version 0.1, also if version 0.2 has saved it since, which took it at its word.

    Version 0.1 called a file verified even if a line about a sum was not checked, or took the nimbers of some of its
    lands from an earlier import. It did not record the rule sets of a source.
    """
    everywhere = {EVERY_RULE_SET: 0} if fields["facts"] else {}
    distrust: dict[str, object] = {"verified": False}
    if everywhere or "unchecked_from" not in fields:
        distrust |= {"unchecked_from": everywhere, "facts_from": everywhere}
    if fields["sha256"]:
        distrust["rests_on"] = sorted({*range(1, number), *checked(fields.get("rests_on", []), list[Count])})
    return distrust
