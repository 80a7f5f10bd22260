"""What is still to find out about one target, and the answer so far."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from sprouts.cluster.common.errors import StoppedError
from sprouts.cluster.coordinator.graph import Couple, Edge, Graph
from sprouts.cluster.coordinator.steering import Factors, factor_of
from sprouts.solver_core import MAX_HEAP, ConflictError, Game, LimitError, Node, Position, masks
from sprouts.solver_core.spelling import printed

_OUTCOMES = {True: "win", False: "loss", None: "unknown"}


class Answer(NamedTuple):
    """The result for the player to move. None means unknown, or for `winning_move` that there may be none."""

    outcome: str = "unknown"
    nimber: int | None = None
    winning_move: Position | None = None
    complete: bool = False
    # The values that the nimber is proved not to have, while it is unknown.
    ruled_out: tuple[int, ...] = ()
    # Nodes with the position's value, besides its own, whose facts went into the answer.
    alike: tuple[Node, ...] = ()


def ruled_out(wins: int) -> tuple[int, ...]:
    """The values that a mask rules out, for a node whose value is unknown."""
    return tuple(heap for heap in range(MAX_HEAP + 1) if wins >> heap & 1)


def recall(
    game: Game,
    position: Position,
    wins_of: Callable[[bytes], int],
    with_move: bool,
    check_stop: Callable[[], None] | None = None,
) -> Answer:
    """What follows about a position from its nodes' masks. A win is `complete` only with its move."""
    try:
        won, nimber, excluded, move, losing_moves = game.recall(position, wins_of, with_move, check_stop)
    except StoppedError:  # A stop gives up only the move.
        return recall(game, position, wins_of, with_move=False)
    if losing_moves:
        raise _conflict(position)
    return Answer(_OUTCOMES[won], nimber, move, won is False or move is not None or losing_moves == 0, tuple(excluded))


def _conflict(position: Position) -> ConflictError:
    return ConflictError(f"facts about {printed(position.text)} and about its moves contradict each other")


class Goal:
    """Asks for the outcome, then the parts' values if the nimber is wanted, then a winning move.

    The search rewrites positions, so a lost child of a node need not be a move of the real position. The move comes
    from a virtual node instead, whose edges are the sums of the real moves.
    """

    def __init__(self, graph: Graph, game: Game, position: Position, want_nimber: bool) -> None:
        self._graph, self._game, self._position, self._want_nimber = graph, game, position, want_nimber
        self.root = graph.add(game.sum_of(position))
        self._moves: dict[Edge, Position] | None = None
        self._considered_watching = False
        self._check_stop: Callable[[], None] | None = None

    def list_moves(self, check_stop: Callable[[], None]) -> None:
        """Add the virtual node. Put off until needed, since a position can have very many moves."""
        if self._moves is None:
            self._add_moves(self._game.moves(self._position, check_stop), check_stop)

    def watch_moves(self, most: int, check_stop: Callable[[], None]) -> None:
        """List the moves for the progress display, unless there are so many that it would delay a stop."""
        if self._moves is None and not self._considered_watching:
            self._considered_watching = True
            # The search can go on with more moves than can be listed.
            with suppress(LimitError, StoppedError):
                if len(moves := self._game.moves(self._position, check_stop)) <= most:
                    self._add_moves(moves, check_stop)

    def _add_moves(self, moves: list[Position], check_stop: Callable[[], None]) -> None:
        edges = {}
        for move in moves:
            check_stop()
            edges[self._graph.add(self._game.sum_of(move))] = move
        self._moves, self._check_stop = edges, check_stop

    @property
    def needs_move(self) -> bool:
        """Whether a winning move is all that is missing."""
        if not self.root.won or self._unknown_values():
            return False
        return self._moves is None or (bool(self._moves) and self._winning_move() is None)

    def next_couple(self, factors: Factors) -> Couple:
        """The couple to search next, while the goal is open.

        In a sum, the largest part waits for the values of the others.
        """
        if not self.needs_move:
            return (self._unknown_values() or self.root.couples)[0]
        undecided = (edge for edge in self._moves or () if edge.won is None)
        return min(undecided, key=lambda edge: (factor_of(edge, factors), edge.loss_number)).couples[0]

    def open_couples(self) -> list[Couple]:
        """The couples that the answer waits for, now or later."""
        return self.move_couples() if self.needs_move else self._unknown_values() or self.root.couples

    def move_couples(self) -> list[Couple]:
        return list(dict.fromkeys(couple for edge in self._moves or () for couple in edge.couples))

    def moves_settled(self) -> tuple[int, int]:
        """How many moves have a known outcome, and how many there are; (0, 0) before they are listed."""
        edges = self._moves or {}
        return sum(edge.won is not None for edge in edges), len(edges)

    def check(self) -> None:
        """The outcome and the outcomes of the moves are proved separately, and must agree."""
        if not self._moves or self.root.won is None:
            return
        if all(edge.won for edge in self._moves) if self.root.won else self._winning_move() is not None:
            raise _conflict(self._position)

    @property
    def complete(self) -> bool:
        return self.root.won is not None and not self._unknown_values() and not self.needs_move

    def answer(self) -> Answer:
        """The answer so far. Of several winning moves, it gives the one that a later query of the store will give."""
        move = self._winning_move() if self.root.won else None
        known = recall(self._game, self._position, self._graph.wins_of, move is not None, self._check_stop)
        return known._replace(winning_move=known.winning_move or move, complete=self.complete)

    def _unknown_values(self) -> list[Couple]:
        parts = self.root.parts if self._want_nimber else []
        return [part.couple(masks.first_open(part.wins)) for part in parts if masks.value_of(part.wins) is None]

    def _winning_move(self) -> Position | None:
        return next((move for edge, move in (self._moves or {}).items() if edge.won is False), None)
