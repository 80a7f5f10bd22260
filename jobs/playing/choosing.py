"""Which move the solver makes."""

import math
from contextlib import suppress
from itertools import count
from random import Random
from typing import Literal, NamedTuple, TypeAlias

from sprouts.jobs.common.errors import LimitError, StoppedError
from sprouts.jobs.diagrams.curves import curves
from sprouts.jobs.diagrams.diagram import Curve, Diagram
from sprouts.jobs.diagrams.writing import curve_to
from sprouts.jobs.playing.engine import Clock, Engine
from sprouts.solver_core import Flag, Position, Sum

Basis: TypeAlias = Literal["proved", "guess", "careless"]

# Shares of the time to think. The outcome may take most of it. A lost position is not worth a long wait.
OUTCOME_SHARE, SEARCH_SHARE, TRAP_SHARE = 0.7, 0.85, 0.2
# In expansions. Each round over the moves has GROWTH times the budget of the last.
FIRST_BUDGET, GROWTH = 30, 6


class Choice(NamedTuple):
    """A `proved` move wins, or is made in a position that is proved lost. `wins` is None where that is not known."""

    curve: Curve
    basis: Basis
    wins: bool | None


class Child(NamedTuple):
    position: Position
    total: Sum


def choose(engine: Engine, diagram: Diagram, seconds: float, stop: Flag, rng: Random, careless: bool = False) -> Choice:
    """The diagram must have a move. A careless move throws a win away, if one can be found that does."""
    whole, outcome, search, trap = (
        Clock(seconds * part, stop) for part in (1, OUTCOME_SHARE, SEARCH_SHARE, TRAP_SHARE)
    )
    with suppress(LimitError, StoppedError):
        children = children_of(engine, diagram.position, search)
        rng.shuffle(children)
        if careless:
            losing = (child for child in children if engine.is_won(child.total, trap, FIRST_BUDGET * GROWTH**2))
            return Choice(curve_to(diagram, next(losing, children[0]).position, whole.check), "careless", None)
        won = engine.is_won(engine.game.sum_of(diagram.position), outcome)
        if won is not False:
            best, wins = winning_child(engine, children, search)
        else:
            best, wins = _hardest_to_answer(engine, children, trap), False
        # A move that has been found is worth a little more time to find on the paper.
        curve = curve_to(diagram, best.position, Clock(whole.left + seconds, stop).check)
        return Choice(curve, "guess" if wins is None else "proved", wins)
    return Choice(next(curves(diagram)), "guess", None)


def children_of(engine: Engine, position: Position, clock: Clock) -> list[Child]:
    """Raises StoppedError or LimitError if there are too many."""
    children = []
    for child in engine.game.moves(position, clock.check):
        clock.check()
        children.append(Child(child, engine.game.sum_of(child)))
    return children


def winning_child(engine: Engine, children: list[Child], clock: Clock) -> tuple[Child, bool | None]:
    """A lost child, and True; any child and False, if none is lost; or when time is up, the likeliest and None."""
    budget = 0
    while True:
        unsettled = []
        for rank, child in enumerate(children, 1):
            won = engine.is_won(child.total, clock, budget // rank)
            if won is False:
                return child, True
            unsettled += [child] * (won is None)
        if not unsettled:
            return children[0], False
        outlooks = [engine.outlook(child.total) for child in unsettled]
        if not clock.left:
            return max(zip(outlooks, unsettled, strict=True), key=lambda each: each[0][0])[1], None
        children = [child for _, child in sorted(zip(outlooks, unsettled, strict=True), key=lambda each: each[0][1])]
        budget = max(FIRST_BUDGET, budget * GROWTH)


def _hardest_to_answer(engine: Engine, children: list[Child], clock: Clock) -> Child:
    """The child with the fewest winning answers. Until an answer is settled, it counts as its chance of winning."""
    # Of equals the first is kept, and that has the most room for a mistake.
    children = sorted(children, key=lambda child: (-child.position.lives, len(child.total.parts)))
    best = children[0]
    with suppress(LimitError, StoppedError):
        for turn in count():
            fewest, is_exact = math.inf, True
            for child in [best, *(child for child in children if child is not best)]:
                winning, has_doubt = _winning_answers(engine, child, clock, FIRST_BUDGET * GROWTH**turn, fewest)
                is_exact &= not has_doubt
                if winning < fewest:
                    best, fewest = child, winning
                    if winning <= 1 and not has_doubt:
                        return best
            if is_exact:
                break
    return best


def _winning_answers(engine: Engine, child: Child, clock: Clock, budget: int, enough: float) -> tuple[float, bool]:
    """How many there are, counted only until there are enough, and whether that is in part a guess."""
    winning, has_doubt = 0.0, False
    answers = engine.game.moves(child.position, clock.check)
    for answer in answers:
        clock.check()
        won = engine.is_won(total := engine.game.sum_of(answer), clock, budget)
        winning += engine.outlook(total)[0] if won is None else not won
        has_doubt |= won is None
        if winning >= enough:
            break
    # The child is won, so it has a winning answer; or in misère play it has no answer, and ends the game at once.
    return max(winning, 1) if answers else math.inf, has_doubt
