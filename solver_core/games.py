"""The one `Game` of each rule set that a process reads and looks up positions with."""

import os
from functools import cache

from sprouts.solver_core._core import Game


@cache
def shared_game(name: str, misere: bool, /) -> Game:
    """Making a game takes longer than a look-up, and in misère play it keeps the trees that it has grown."""
    return Game(name, misere)


# Another thread may hold a game's lock at the time of a fork.
os.register_at_fork(after_in_child=shared_game.cache_clear)
