"""The verdicts on a game, in words. `names` say who a side is, as in "you"; the others are players I and II."""

from collections.abc import Mapping

from sprouts.jobs.solving.analyse import GameAnalysis, Verdict


def losing_move(game: GameAnalysis) -> Verdict | None:
    """The last mistake, if every later move is judged."""
    last = next((verdict for verdict in reversed(game.moves) if verdict.mistake is not False), None)
    return last if last and last.mistake else None


def losing_text(game: GameAnalysis) -> str:
    if verdict := losing_move(game):
        better = f": {verdict.better} would have won" if verdict.better else ""
        return f"Move {verdict.number}, {verdict.move}, lost the game{better}."
    is_flawless = game.moves and all(verdict.mistake is False for verdict in game.moves)
    return "No move threw a win away: the game was decided from the start." if is_flawless else ""


def name_of(side: str, names: Mapping[str, str]) -> str:
    return names.get(side, f"player {side}")


def standing_text(winner: str | None, names: Mapping[str, str], is_over: bool = False) -> str:
    if winner is None:
        return "It is not known who is winning."
    name = name_of(winner, names)
    verb = "won" if is_over else "are winning" if name == "you" else "is winning"
    return f"{name[0].upper()}{name[1:]} {verb}."


def verdict_text(verdict: Verdict, names: Mapping[str, str], is_over: bool) -> str:
    parts = {True: ["That throws the win away."], False: [], None: ["It is not judged: it may be a mistake."]}
    better = [f"{verdict.better} would have kept it."] if verdict.better else []
    return " ".join([*parts[verdict.mistake], *better, standing_text(verdict.winner, names, is_over)])
