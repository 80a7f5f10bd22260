"""What the page and the terminal both say to a player."""

from sprouts.jobs.playing.choosing import Basis

BASES: dict[Basis, str] = {"proved": "proved", "guess": "a guess", "careless": "careless on purpose"}


def result_text(winner: str, solver: str | None) -> str:
    who = f"Player {winner} wins" if solver is None else "The solver wins" if winner == solver else "You win"
    return f"No move is left. {who}."


def hint_text(move: str, wins: bool | None) -> str:
    if wins is None:
        return f"Hint: {move} is the solver's best guess."
    return f"Hint: {move} is proved to win." if wins else f"Hint: no move wins, but {move} is hard to answer."
