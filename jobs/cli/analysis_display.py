"""Text for people: a position's moves, a line of play, and the table that follows a range of starts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sprouts.jobs.cli.display import nimber_text, unchecked_text
from sprouts.jobs.reporting import conjectures

if TYPE_CHECKING:
    from sprouts.jobs import Analysis, Move, Result

# Positions longer than this push their words to the right, and leave the others in line.
MOST_ALIGNED = 40
_FOR_THE_MOVER = {"loss": "wins", "win": "loses", "draw": "draws", "unknown": "unknown"}


def moves_text(analysis: Analysis, with_nimbers: bool) -> str:
    moves = analysis.moves
    winning = sum(move.outcome == "loss" for move in moves)
    count = f"winning moves{'' if analysis.finished else ' found so far'}: {winning:,} of {len(moves):,}"
    heading = _heading(analysis.result, with_nimbers)
    lines = [f"{heading}; {count}" if moves or analysis.finished else heading]
    width = min(MOST_ALIGNED, max((len(move.position) for move in moves), default=0))
    notation_width = max((len(move.move or "") for move in moves), default=0)
    for move in moves:
        nimber = f"nimber {nimber_text(move):<2}  " if with_nimbers else ""
        how = "  ".join(_how(analysis, move, notation_width)).rstrip()
        verdict = _FOR_THE_MOVER[move.outcome].ljust(5 if analysis.finished else 7)
        lines.append(f"  {verdict}  {nimber}{move.position:<{width}}  {how}{unchecked_text(move.unchecked_sources)}")
    return "\n".join(lines)


def line_text(analysis: Analysis, with_nimbers: bool) -> str:
    lines = [_heading(analysis.result, with_nimbers)]
    players, outcome = ("first", "second"), analysis.result.outcome
    winner = (analysis.moves_before + (outcome == "loss")) % 2
    if analysis.moves and (record := analysis.moves[-1].record):
        lines.append(f"{record} {('I', 'II')[winner]}" if analysis.finished else record)
    for before, move in enumerate(analysis.moves, analysis.moves_before):
        nimber = f", nimber {nimber_text(move)}" if with_nimbers else ""
        how = ", ".join(_how(analysis, move))
        lines.append(f"{before + 1:>3}. {players[before % 2]} player: {how}{unchecked_text(move.unchecked_sources)}")
        lines.append(f"{move.position}{nimber}")
    if analysis.finished:
        won = f"No move is left: the {players[winner]} player wins."
        lines.append("The position repeats: the game is drawn." if outcome == "draw" else won)
    return "\n".join(lines)


def _how(analysis: Analysis, move: Move, width: int = 0) -> list[str]:
    """The move in the players' notation and in words. A record gets no words, whose spots are not the game's own."""
    if move.move is None:
        return [move.words]
    return [move.move.ljust(width), *([move.words] if conjectures.is_start(analysis.result) else [])]


def range_text(starts: list[Result]) -> str | None:
    """The starts by n mod 6, and how they fit the conjecture if there is one. None unless they include a range."""
    outcomes = conjectures.start_outcomes(starts)
    if not any(spots + 1 in outcomes for spots in outcomes):
        return None
    against, unchecked = _exceptions(starts), conjectures.unchecked_starts(starts)

    def cell(spots: int) -> str:
        if spots not in outcomes:
            return ""
        outcome = outcomes[spots]
        shown = outcome.upper() + "!" if spots in against else "?" if outcome == "unknown" else outcome
        return f"{spots:>3} {shown}{'*' if spots in unchecked else ''}"

    table = [["n mod 6", *(f"{residue:>3}" for residue in range(conjectures.PERIOD))]]
    table += (["", *map(cell, row)] for row in conjectures.rows(outcomes))
    lines = ["".join(f"{text:<10}" for text in row).rstrip() for row in table]
    known = any(outcome != "unknown" for outcome in outcomes.values())
    if known and _has_conjecture(starts[0]):
        verdict = "THE RESULTS DO NOT FIT" if against else "The results fit"
        lines.append(f"{verdict} the conjecture: {conjectures.STATEMENTS[starts[0].misere]}.")
        lines[-1] += unchecked_text(conjectures.sources_of(unchecked, against or outcomes))
    if unchecked:
        lines.append("* may rest on an unchecked import")
    return "\n".join(["", *lines])


def alarms(starts: list[Result]) -> list[str]:
    """A warning for each start whose result is against its conjecture."""
    if not starts:
        return []
    outcomes, play = conjectures.start_outcomes(starts), " --misere" if starts[0].misere else ""
    unchecked = conjectures.unchecked_starts(starts)
    return [
        f"!!! AGAINST THE CONJECTURE: {spots} spots is a {outcomes[spots]} for the first player !!!"
        f"{unchecked_text(unchecked.get(spots, []))}\n"
        f"Check it with `sprouts export proof.jsonl --proof-of {spots}{play}`, which fails on a false value."
        for spots in _exceptions(starts)
    ]


def _has_conjecture(result: Result) -> bool:
    return result.game == "sprouts" and not result.surface


def _exceptions(starts: list[Result]) -> list[int]:
    if not _has_conjecture(starts[0]):
        return []
    return conjectures.exceptions(conjectures.start_outcomes(starts), starts[0].misere)


def _heading(result: Result, with_nimber: bool) -> str:
    nimber = f", nimber {nimber_text(result)}" if with_nimber else ""
    return f"{result.position}: {result.outcome}{nimber}{unchecked_text(result.unchecked_sources)}"
