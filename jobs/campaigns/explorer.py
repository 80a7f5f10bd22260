"""Joins a saved outline, which knows the search's nodes, to real positions and their moves."""

import re
from collections.abc import Iterator

from sprouts.cluster.coordinator.outline import Branch, inner_name
from sprouts.cluster.coordinator.steering import inner_sum, option_keys
from sprouts.cluster.driver import saved_outline
from sprouts.cluster.store import FactTable, Store
from sprouts.jobs.common.settings import PERIOD, Rules
from sprouts.solver_core import Game, NotationError, Position, masks

# A land with one move, which is a nim heap of 1 in either play.
_HEAP_OF_ONE = "22"


class Explorer:
    """For one target."""

    def __init__(self, table: FactTable, game: Game, target: Position) -> None:
        self.game, self.table = game, table
        self.outline = saved_outline(table, target.text).rows
        self._by_key: dict[bytes, list[Branch]] = {}
        for branch in self.outline:
            self._by_key.setdefault(branch.name.key, []).append(branch)
        self.root = Option(self, target, None)

    def branches(self, keys: list[bytes]) -> list[Branch]:
        return [branch for key in keys for branch in self._by_key.get(key, ())]


class Explorers:
    """Makes an Explorer for each target, in its own play."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_play: dict[bool, tuple[FactTable, Game]] = {}

    def of(self, rules: Rules, target: Position) -> Explorer:
        if rules.misere not in self._by_play:
            table = FactTable(self._store, rules.game, rules.misere)
            self._by_play[rules.misere] = table, Game(rules.game, rules.misere)
        return Explorer(*self._by_play[rules.misere], target)


class Option:
    """A position, as it is reached from its `parent`."""

    def __init__(self, explorer: Explorer, position: Position, parent: "Option | None") -> None:
        self.position, self.parent, self._explorer = position, parent, explorer
        self.real_sum = real = explorer.game.sum_of(position)
        made = [node for node in real.parts if not parent or node not in parent.real_sum.parts]
        # As the search has it.
        self.sum = inner_sum(explorer.game, real)
        # The nodes that stand for it: those which its move made.
        self.keys = [node.key for node in self.sum.parts if not parent or node not in parent.sum.parts]
        stored = explorer.table.about(real.parts)
        facts = [stored[node.key] for node in made if node.key in stored]
        self.stored_work = sum(fact.work * masks.expansions_per_work(fact.wins) for fact in facts)
        won, needed = masks.fold([stored[key].wins if key in stored else 0 for key, _ in real.parts], real.offset)
        if parent and parent.outcome == "loss":  # The store may leave out what follows so easily.
            won, needed = True, []
        self.outcome: str = {True: "win", False: "loss", None: "unknown"}[won]
        # The couple that decides it, if only one of its lands has an unknown value.
        self.couple = inner_name(explorer.game, real.parts[needed[0][0]], needed[0][1]) if len(needed) == 1 else None
        self.branches = [each for each in explorer.branches(self.keys) if self.couple in (None, each.name)]
        # A node's work is counted once, for all heaps together.
        self.work = sum({each.name.key: each.work for each in reversed(self.branches)}.values())

    @property
    def line(self) -> list[str]:
        return [*(self.parent.line if self.parent else []), self.position.text]

    @property
    def steering_keys(self) -> list[bytes]:
        return option_keys(self.parent.sum, self.sum) if self.parent else []

    def children(self) -> list["Option"]:
        """Its moves. Where the search has rewritten it, also the moves of that position which have had work."""
        explorer, game = self._explorer, self._explorer.game
        found = [Option(explorer, move, self) for move in game.moves(self.position)]
        unmet = {name.key for branch in self.branches for name in branch.below}
        unmet -= {key for option in (self, *found) for key in option.keys}
        for rewritten in self._rewritten() if unmet else ():
            others = (Option(explorer, move, self) for move in game.moves(rewritten))
            found += {tuple(other.keys): other for other in others if unmet.intersection(other.keys)}.values()
        return found

    def bypass(self) -> Position | None:
        """What the search plays in place of an earlier position of the line, if that lacks the line's next move."""
        if self.parent is None:
            return None
        game = self._explorer.game
        for rewritten in self.parent._rewritten():
            if not any(inner_sum(game, game.sum_of(move)) == self.sum for move in game.moves(rewritten)):
                return rewritten
        return self.parent.bypass()

    def analogue(self) -> "Option | None":
        """The position with six fewer isolated spots in one region: a settled one if there is any."""
        game, text, found = self._explorer.game, self.position.text, []
        for spots in re.finditer(r"0\*([0-9]+)", text):
            if int(spots[1]) >= PERIOD:
                smaller = game.read(f"{text[: spots.start(1)]}{int(spots[1]) - PERIOD}{text[spots.end() :]}")
                found.append(Option(self._explorer, smaller, None))
        return min(found, key=lambda each: each.outcome == "unknown", default=None)

    def _rewritten(self) -> Iterator[Position]:
        game = self._explorer.game
        lands = [game.spell(node) for node in self.sum.parts] + [_HEAP_OF_ONE] * min(self.sum.offset, 1)
        try:
            position = game.read("+".join(lands))
        except NotationError:  # It can pass a limit that the real position keeps.
            return
        if position.text != self.position.text and inner_sum(game, game.sum_of(position)) == self.sum:
            yield position
