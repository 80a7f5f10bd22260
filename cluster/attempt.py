"""One try at a target, as a run hands it to whatever solves its game."""

import math
from dataclasses import dataclass, field

from sprouts.cluster.coordinator.goal import Answer
from sprouts.solver_core import Position


@dataclass(eq=False)
class Attempt:
    position: Position
    want_nimber: bool = False
    # In seconds, not counting the workers' start-up.
    limit: float = math.inf
    # The solver keeps `expansions` up to date, and sets the others at the end.
    expansions: int = 0
    seconds: float = 0.0
    answer: Answer = field(default_factory=Answer)
