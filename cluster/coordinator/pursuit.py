"""All that the coordinator keeps for one target: its goal, its outline and its steering."""

from collections.abc import Callable, Sequence

from sprouts.cluster.common.errors import StoppedError
from sprouts.cluster.common.protocol import WalkRow
from sprouts.cluster.coordinator.goal import Goal
from sprouts.cluster.coordinator.graph import Couple, Graph
from sprouts.cluster.coordinator.outline import Branch, Outline
from sprouts.cluster.coordinator.steering import Factors, Steering, Wish
from sprouts.solver_core import Game, Node, Position


class Pursuit:
    def __init__(
        self,
        game: Game,
        position: Position,
        want_nimber: bool,
        outline: Sequence[Branch] = (),
        check_stop: Callable[[], None] = lambda: None,
    ) -> None:
        """Listing the target's moves can take long. `check_stop` can end the listing by raising StoppedError."""
        self.graph = Graph(game)
        self.goal = Goal(self.graph, game, position, want_nimber)
        self.outline = Outline(game, outline)
        self.factors: Factors = {}
        self.expansions = 0
        self.is_resumed = bool(outline)
        self.earlier_work = max((branch.work for branch in outline), default=0)
        # Once halted, the target gets no more leases.
        self.halted = False
        # Whether a table has been asked for the winning move, and the moves that the next walk may generate.
        self.probed = False
        self.walk_allowance = 0.0
        self._game, self._check_stop = game, check_stop
        self._steering = Steering(game, self.graph, ())

    @property
    def is_over(self) -> bool:
        return self.halted or self.goal.complete

    def steer(self, wishes: Sequence[Wish]) -> None:
        self._steering = Steering(self._game, self.graph, wishes)

    def follow_steering(self) -> bool:
        """Whether the factors have changed."""
        before, self.factors = self.factors, self._steering.factors()
        return self.factors != before

    def nodes_to_recall(self) -> list[Node]:
        """The nodes that the goal has come to need since the last call."""
        self.goal.check()
        if self.goal.needs_move and not self.halted:
            try:
                self.goal.list_moves(self._check_stop)
            except StoppedError:
                self.halted = True
        return self.graph.take_new_nodes()

    def next_couple(self) -> Couple:
        couple = self.goal.next_couple(self.factors)
        if not couple.was_leased:
            couple.work, couple.was_leased = max(couple.work, self.outline.work_at(couple)), True
        return couple

    def watch_moves(self, most: int) -> None:
        self.goal.watch_moves(most, self._check_stop)

    def watched(self, most: int) -> list[Couple]:
        return self.goal.move_couples()[:most] + self._steering.watched()

    def steering_for_tables(self) -> list[tuple[bytes, int | None, float]]:
        """The factors as `Solver.steer` takes them."""
        return [
            (table_key, heap, factor)
            for (key, heap), factor in sorted(self.factors.items(), key=lambda item: item[0][1] is None)
            for table_key in self.outline.table_keys(key)
        ]

    def take_walk(self, rows: Sequence[WalkRow]) -> None:
        for row in rows[1:]:
            self.graph.note_work(row.node.key, row.heap, row.work)
        self.outline.take_walk(rows)
        if self.outline.is_overgrown:
            self.outline.prune(self.goal.open_couples())
