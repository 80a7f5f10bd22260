"""Turns the solver's facts, which have keys and masks, into the facts of files, which have positions and values.

A misère node adds its small lands into trees. Reading its position afresh can add them up in another way, and give an
equal node under another key, which the search would not ask for. Such a fact also carries its *groups*: how many of the
position's last lands make each tree. Any grouping is an equal game, so wrong groups cannot make a fact false.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property, lru_cache, partial
from itertools import chain, compress, islice, product
from operator import not_
from typing import Any, cast

from sprouts.jobs.common.settings import Rules
from sprouts.jobs.formats.schema import MAX_VALUE, Outcome, TextFact
from sprouts.solver_core import LimitError, Node, NotationError, Position, Sum, masks
from sprouts.solver_core.games import shared_game
from sprouts.solver_core.records import Record
from sprouts.solver_core.spelling import printed

# `choice` has draws and no values, so its masks are just these.
OUTCOMES: dict[int, Outcome] = {1: "win", 2: "loss", 4: "draw"}
# Few distinct masks and witnesses make up most facts, so the answers for this many of each are kept.
KEPT_MASKS, KEPT_WITNESSES = 1_024, 65_536
# These bound the work on a text of very many small lands. They are far above what the nodes of a search need.
MOST_GROUPINGS, MOST_IN_GROUP, MOST_REORDERED = 4_096, 16, 8


def heaps_in(wins: int) -> list[int]:
    return [heap for heap in range(wins.bit_length()) if wins >> heap & 1]


@lru_cache(KEPT_MASKS)
def wins_of(has_draws: bool, value: int | None, ruled_out: tuple[int, ...] | None, outcome: str | None) -> int:
    """The mask of a fact's fields. Raises ValueError if they make no fact."""
    if [value, ruled_out, outcome].count(None) != 2:
        raise ValueError("a fact needs exactly one of value, ruled_out and outcome")
    if has_draws:
        if outcome is None:
            raise ValueError("a position of choice has an outcome, and no value")
        return next(wins for wins, name in OUTCOMES.items() if name == outcome)
    if outcome == "draw":
        raise ValueError("the outcome must be win or loss: only choice has draws")
    if ruled_out is None:
        return masks.mask_of(value or 0, won=outcome == "win")
    if len(set(ruled_out)) > MAX_VALUE:
        raise ValueError(f"at most {MAX_VALUE} values can be ruled out")
    return sum(masks.mask_of(heap, won=True) for heap in set(ruled_out))


@lru_cache(KEPT_MASKS)
def fields_of(has_draws: bool, wins: int) -> tuple[int | None, tuple[int, ...] | None, Outcome | None]:
    """The value, the values ruled out and the outcome, of which a fact states one."""
    if has_draws:
        return None, None, OUTCOMES[wins]
    value = masks.value_of(wins)
    return value, tuple(heaps_in(wins)) if value is None else None, None


def wins_shown(has_draws: bool, outcome: str, nimber: int | None, ruled_out: Sequence[int]) -> int:
    """The mask of all that a result says. It is 0 if that is nothing."""
    if has_draws:
        return next((wins for wins, name in OUTCOMES.items() if name == outcome), 0)
    if nimber is not None or outcome == "loss":
        return masks.CONTRADICTION ^ (1 << (nimber or 0))
    return sum(1 << heap for heap in {*ruled_out, *([0] if outcome == "win" else [])} if heap <= MAX_VALUE)


@dataclass
class FactColumns:
    """Facts on their way to a file, with a list for each field, so that it is `map` that loops and not Python."""

    positions: list[str]
    wins: Sequence[int]
    work: Sequence[int]
    groups: Sequence[tuple[int, ...] | None]
    # The numbers of the unchecked imports that each may rest on.
    unchecked_sources: Sequence[tuple[int, ...]]
    # In misère play, these two hold only after `Speller.make_canonical`.
    canonical: list[str]
    lives: list[int]

    @staticmethod
    def of(rows: Sequence[tuple[Any, ...]]) -> "FactColumns":
        return FactColumns(*([row[place] for row in rows] for place in range(len(fields(FactColumns)))))

    def __len__(self) -> int:
        return len(self.positions)

    def only(self, chosen: Sequence[object]) -> "FactColumns":
        return FactColumns(*(list(compress(getattr(self, field.name), chosen)) for field in fields(self)))

    def facts(self, has_draws: bool) -> Iterator[TextFact]:
        stated = zip(*map(partial(fields_of, has_draws), self.wins), strict=True)
        return map(TextFact, self.positions, *stated, self.work, self.groups)


class Speller:
    """For one rule set."""

    def __init__(self, rules: Rules) -> None:
        self.game = shared_game(rules.game, rules.misere)
        self._has_trees = rules.misere and rules.game != "choice"

    @cached_property
    def _kept_groups(self) -> Callable[[bytes], tuple[int, ...] | None]:
        return lru_cache(KEPT_WITNESSES)(self._groups)

    def spell(self, records: list[Record], unchecked: list[tuple[int, ...]], with_groups: bool) -> FactColumns:
        keys, witnesses, wins, work, *_ = zip(*records, strict=True) if records else [()] * 4
        groups = list(map(self._kept_groups, witnesses)) if self._has_trees and with_groups else [None] * len(records)
        positions = list(map(printed, map(self.game.spell, cast(list[Node], records))))
        lives = [key[0] << 8 | key[1] for key in keys]
        return FactColumns(positions, wins, work, groups, unchecked, positions, lives)

    def make_canonical(self, facts: FactColumns, records: list[Record]) -> None:
        """A misère node does not spell its lands in the canonical order, and has the depths of its trees for lives."""
        if self._has_trees:
            facts.canonical = facts.positions.copy()
            for place, (text, record) in enumerate(zip(facts.positions, records, strict=True)):
                if record.witness or "+" in text:
                    position = self.game.read(text)
                    facts.canonical[place], facts.lives[place] = printed(position.text), position.lives

    def sum_of(self, position: str) -> Sum:
        return self.game.sum_of(self.game.read(position))

    def grouped(self, position: str, groups: Sequence[int]) -> Node | None:
        """The node that a fact with groups is about, or None if they do not fit its position."""
        try:
            return self._grouped(_lands(position), groups) if self._has_trees else None
        except (NotationError, LimitError):  # The position is refused when it is read as a whole.
            return None

    def regroupings(self, text: str, position: Position) -> Iterator[Node]:
        """Every node whose fact `spell` would write as this text of a position. All have the position's value.

        If it has only a few lands, also those that would have the lands in another order, as the canonical text may.
        """
        try:
            if not self._has_trees or self.game.read(text).text != position.text:
                return
        except NotationError:  # The position was given in some other way.
            return
        lands = _lands(text)

        @cache
        def depth(first: int, end: int) -> int:
            """Of the one tree that these lands make, or 0 if they make none."""
            tree = self._grouped(lands[first:end], [end - first])
            return masks.lives_of(tree.key) if tree else 0

        def groupings(end: int, least_depth: int) -> Iterator[list[int]]:
            """Of the lands before `end`. A node's trees come deepest first, after its large lands."""
            yield []
            for first in range(max(0, end - MOST_IN_GROUP), end):
                if depth(first, end) >= least_depth:
                    yield from ([*groups, end - first] for groups in groupings(first, depth(first, end)))

        for groups in islice(groupings(len(lands), 1), MOST_GROUPINGS):
            if groups and (node := self._grouped(lands, groups)):
                yield node
        if len(lands) <= MOST_REORDERED:
            yield from self._in_any_order(lands)

    def _in_any_order(self, lands: list[str]) -> Iterator[Node]:
        is_tree = cache(lambda group: self._grouped(list(group), [len(group)]) is not None)

        def partitions(rest: tuple[str, ...]) -> Iterator[list[tuple[str, ...]]]:
            if not rest:
                yield []
                return
            for chosen in product((True, False), repeat=len(rest) - 1):
                if is_tree(group := (rest[0], *compress(rest[1:], chosen))):
                    others = tuple(compress(rest[1:], map(not_, chosen)))
                    yield from ([group, *groups] for groups in partitions(others))

        # A large land is a node by itself, with no tree.
        large = [land for land in lands if any(not node.witness for node in self.sum_of(land).parts)]
        for groups in partitions(tuple(land for land in lands if land not in large)):
            if groups and (node := self._grouped([*large, *chain(*groups)], list(map(len, groups)))):
                yield node

    def _groups(self, witness: bytes) -> tuple[int, ...] | None:
        """Of any node with this witness, unless reading its position gives that very node. Only its trees matter."""
        trees = self.game.spell_groups(Node(bytes(2), witness))[1:]
        groups, text = tuple(len(_lands(tree)) for tree in trees), "+".join(trees)
        if sum(groups) < 2 or not (node := self._grouped(_lands(text), groups)):
            return None
        return None if [part.key for part in self.sum_of(text).parts] == [node.key] else groups

    def _grouped(self, lands: list[str], groups: Sequence[int]) -> Node | None:
        """The node with one tree for each group, or None if the lands do not make one."""
        large = len(lands) - sum(groups)
        if large < 0:
            return None
        rest = iter(lands)
        texts = ["+".join(islice(rest, count)) or "!" for count in (large, *groups)]
        return self.game.node_of_groups([self.game.read(text) for text in texts])


def _lands(position: str) -> list[str]:
    return position.removesuffix("!").split("+")
