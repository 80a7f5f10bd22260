"""The text of a game record, as people type it: which moves it names, before any of them is played."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from sprouts.jobs.common.errors import InputError
from sprouts.jobs.common.settings import MAX_SPOTS
from sprouts.jobs.common.units import printable
from sprouts.jobs.diagrams.notation import Notation

# A game from n spots has fewer than 3n moves, and each move makes one spot.
MAX_SPOT_NUMBER = 4 * MAX_SPOTS
OPENING_NAME = re.compile(r"(?<![\w.|])[0-9]+[LPlp][0-9]+(?![\w|]|\.\w)")
OPENINGS_UNREAD = (
    "players' names for openings are not read: write the position or the moves. For example, 1L1 is 0.AB|0.AB"
)

_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
# Names may hold one more level of brackets, as in `(A (blue) - B)`.
_NAMES = r"(?: \( (?:[^()]|\([^()]*\))* \) | \[ [^][]* \] )"
# Like `Game 3:`.
_LABEL = r"[^\W\d] [^:\n]* :"
_START = re.compile(
    rf"""\s* (?: {_LABEL} \s* )? (?: (?P<before>{_NAMES}) \s* )?
    (?P<spots>[0-9]+) \s* (?P<sign>[+-]) (?: \s* (?P<after>{_NAMES}) )?""",
    re.X,
)
_MOVE = re.compile(
    r"""(?P<start>[0-9]{1,9}) \s* (?P<start_mark>!\s*)?
    \( \s* (?P<new>[0-9]{1,9}) \s* (?: @ \s* (?P<near>[0-9]{1,9}) \s* )? \) \s*
    (?P<end_mark>!\s*)? (?P<end>[0-9]{1,9}) (?![0-9]) (?P<list_mark>\s*!)? (?: \s* \[ (?P<listed>[^][]*) \] )?""",
    re.X,
)
# Punctuation, comments from `#` to the end of the line, and move numbers such as `3.` or `3)`. Also a remark in
# brackets that has no digit, and so is no list and no move. In round ones after the last move, it may be the result.
_BETWEEN_MOVES = re.compile(
    r"""(?: [\s,;.?] | \#.* | (?:move\s*)? [0-9]{1,9} \s* [.):]
    | \{ [^{}0-9]* \} | \( [^()0-9]+ \) (?= [\s,;]* [0-9] ) )*""",
    re.X | re.I,
)
_BARE_NUMBER = re.compile(r"([0-9]{1,9})\s+(?=[0-9])")
# Like `II`, `Result: 1-0`, `(I wins)` or `Ann resigned`; or a closing remark in brackets, with no digit to be a move.
_RESULT = re.compile(
    r"""(?P<open> [(\[] \s* )? (?: (?:result|winner) \s* :? \s* )?
    (?: (?P<winner> II? (?! \w | \s+resign ) | 1\s*-\s*0 | 0\s*-\s*1 ) (?: \s+ (?:wins|won) )?
        | (?: (?! II?\s+(?!resign) ) [^\W\d]+ [ ]+ ){0,3} (?:wins|won|resigns|resigned) \b
        | \* )
    (?: \s+ by \s+ resignation )? (?(open) \s* [)\]] )
    | \( [^0-9()]+ \)""",
    re.X | re.I,
)
_LEAVING_OUT = "To leave a remark out, begin it with #"
_WINNERS = {"I": "I", "II": "II", "1-0": "I", "0-1": "II"}
# What makes `I` or `Ann wins` a part of a longer sentence, and so no result.
_SENTENCE_GOES_ON = re.compile(r"(?<=[^\W\d])[ \t]*[a-z'\u2019]")
# A word of a remark, or its punctuation. A number may follow a word, unless it could be the wreck of a move.
_WORD = re.compile(
    r"""[^\W\d]+ (?: [ ]+ [0-9]+ (?! [0-9] | [LPlp][0-9] | [^\w.;\n]* [0-9] | [\s!]* [()\[\]] ) )?
    | [^\w\s()\[\]{}] | \[ [^][0-9]* \]""",
    re.X,
)
_TWO_WORDS = re.compile(r"[\s,.:;!]*([^\W\d]+)(?:['\u2019][^\W\d]+)?[,.:;!?]* +[^\W\d][^|*@]*")
_RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")
# In a position, no bracket follows a digit.
_MOVE_BEGINS = re.compile(r"[0-9][\s!]*\(\s*[0-9]+\s*[@)]")
# What is left of a move that is mistyped.
_TRACE_OF_MOVE = re.compile(r"[0-9][\s!]*[(\[{]\s*[0-9]|[0-9][)\]}]!?[0-9]|[0-9]\(")


class WrittenMove(NamedTuple):
    """`text` is as it was typed, less its spaces."""

    text: str
    notation: Notation


class _Gap(NamedTuple):
    """What stands between two moves, or after the last."""

    end: int
    winner: str | None
    ends_game: bool
    has_words: bool


class RecordText(NamedTuple):
    spots: int
    misere: bool
    names: str
    moves: list[WrittenMove]
    winner: str | None


def is_record(text: str) -> bool:
    """Whether a target is meant as a record, be it right or wrong. `12+1` is a position, and `12-14` a range."""
    return begins_record(text) or holds_move(text)


def begins_record(text: str) -> bool:
    """Whether the text opens with a start such as `12+`, and is no position or range."""
    text = _plain(text)
    if not (start := _START.match(text)):
        return False
    # After the start comes nothing, a comment, a bracket, a result set apart, or somewhere the beginning of a move.
    goes_on = re.search(r"^\s*(?:$|[#(\[])|^\s+II?\s*$|[0-9][\s!]*\(\s*[0-9]", text[start.end() :])
    return bool(start["before"] or start["after"] or goes_on)


def holds_move(text: str) -> bool:
    text = _plain(text)
    return "(" in text and bool(_MOVE_BEGINS.search(text))


def may_begin_record(line: str) -> bool:
    """Whether a line is a start and then words, which is a game's first line if moves follow, and else a remark."""
    line = _plain(line)
    start = _START.match(line)
    return bool(start and line[start.end() : start.end() + 1].isspace() and _is_sentence(line[start.end() :]))


def continues_record(line: str) -> bool:
    """Whether a line that follows a record is a part of it, and not another target."""
    line = _plain(line).partition("#")[0].strip()
    is_part = not line or line[0] in "([" or holds_move(line) or _RESULT.fullmatch(line)
    return bool(is_part or _is_sentence(_after_start(line))) and not begins_record(line)


def parse_record(text: str, first_line: int = 1) -> RecordText:
    """`first_line` is for messages, where the text is a part of a file."""
    text = _plain(text)

    def refusal(at: int, reason: str) -> InputError:
        line, column = first_line + text.count("\n", 0, at), at - text.rfind("\n", 0, at)
        place = f"line {line}, column {column}" if "\n" in text or first_line > 1 else f"column {column}"
        return InputError(f"{place}: {reason}")

    if not (start := _START.match(text)):
        raise InputError("a record begins with its start, such as 5+ for normal play or 5- for misère")
    if float(start["spots"]) > MAX_SPOTS:  # Unlike int, float reads any number of digits.
        raise InputError(f"over the limit of {MAX_SPOTS} starting spots")
    if hidden := _MOVE.search(text, 0, start.end()):
        raise refusal(hidden.start(), f"the move {hidden[0]!r} is among the players' names: close their bracket first")
    spots, at = int(float(start["spots"])), start.end()
    moves: list[WrittenMove] = []
    while True:
        gap, count = _gap(text, at), len(moves) + 1
        at = gap.end
        # A move number with no dot after it counts moves, pairs of moves, or spots.
        if (bare := _BARE_NUMBER.match(text, at)) and int(bare[1]) in (count, (count + 1) // 2, spots + count):
            at = bare.end()
        if not (move := _MOVE.match(text, at)):
            break
        # Such a move is either a variation or a slip, so it is safe neither to read nor to skip.
        if gap.ends_game:
            raise refusal(at, f"the move {move[0]!r} comes after the result. {_LEAVING_OUT}")
        if gap.has_words and int(move["new"]) != spots + count:
            reason = f"this remark has a move in it, {move[0]!r}, but the game's next new spot is {spots + count}"
            raise refusal(at, f"{reason}. {_LEAVING_OUT}")
        if count > 3 * spots:
            raise InputError(f"move {count}: no game from {spots} spots is so long")
        moves.append(_written(move, count))
        at = move.end()
    if OPENING_NAME.match(text, at):
        raise refusal(at, OPENINGS_UNREAD)
    if at < len(text):
        found = text[at : at + 20].splitlines()[0]
        expected = f"move {count}, like 1({spots + count})2[3,4], nor a result"
        raise refusal(at, f"{found!r} is neither {expected}. {_LEAVING_OUT}")
    names = (start["before"] or start["after"] or "")[1:-1]
    return RecordText(spots, start["sign"] == "-", " ".join(names.split()), moves, gap.winner)


def _plain(text: str) -> str:
    """Without control characters, and the dashes and special spaces that word processors and web pages put in."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_DASHES)
    if text.isprintable():
        return text
    return "\n".join(map(printable, _COLOUR_CODE.sub(lambda code: " " * len(code[0]), text).split("\n")))


def _gap(text: str, at: int) -> _Gap:
    """Passes over punctuation, remarks and results. A result begins a sentence, unlike the `I` of `So do I`."""
    winner, ends_game, has_words, begins_sentence = None, False, False, True
    while True:
        skipped = _BETWEEN_MOVES.match(text, at)
        assert skipped
        at, begins_sentence = skipped.end(), begins_sentence or bool(skipped[0].strip(" "))
        result = _RESULT.match(text, at)
        is_whole = result and not _SENTENCE_GOES_ON.match(text, result.end())
        if result and is_whole and (begins_sentence or not result[0][0].isalpha()):
            winner = _WINNERS["".join(result["winner"].split()).upper()] if result["winner"] else winner
            ends_game |= bool(result["winner"]) or ("resign" in result[0] and result[0][-1].isalpha())
            at, begins_sentence = result.end(), True
        elif word := _WORD.match(text, at):
            # Players mark the position after a move with N or P.
            at, has_words, begins_sentence = word.end(), True, word[0] in ("!", ":", "-", "N", "P")
        elif (end := _end_of_remark(text, at)) > at:
            at, has_words = end, True
        else:
            return _Gap(at, winner, ends_game, has_words)


def _end_of_remark(text: str, at: int) -> int:
    """The end of this line if it is a remark by itself, which may hold any text but a move. Otherwise 0."""
    begin = text.rfind("\n", 0, at) + 1
    line = text[begin:].partition("\n")[0]
    words = _after_start(line).partition("#")[0].lstrip(" ,.:;!")
    return begin + len(line) if begin and words[:1].isalpha() and not _TRACE_OF_MOVE.search(words) else 0


def _after_start(line: str) -> str:
    """A remark may open by naming a start, as in `4+, what an opening!`."""
    start = _START.match(line)
    return line[start.end() :] if start else line


def _is_sentence(text: str) -> bool:
    """Whether it opens with two words. In a position, such as `abab`, each letter would show twice."""
    words = _TWO_WORDS.fullmatch(text)
    return bool(words and any(times % 2 for times in Counter(words[1]).values()))


def _written(move: re.Match[str], count: int) -> WrittenMove:
    items = re.findall(r"[^\s,;]+", re.sub(r" ?- ?", "-", " ".join((move["listed"] or "").split())))
    text = "".join(move[0].partition("[")[0].split()) + (f"[{','.join(items)}]" if items else "")
    listed: set[int] = set()
    for item in items:
        if not (span := _RANGE.fullmatch(item)):
            raise InputError(f"move {count}, {text}: {item!r} is not a spot or a range of spots")
        low, high = sorted((int(span[1]), int(span[2] or span[1])))
        if high > MAX_SPOT_NUMBER:
            raise InputError(f"move {count}, {text}: spot {high} does not exist")
        listed.update(range(low, high + 1))
    start, new, end = (int(move[name]) for name in ("start", "new", "end"))
    marks = (bool(move[name]) for name in ("start_mark", "end_mark", "list_mark"))
    near = int(move["near"]) if move["near"] else None
    return WrittenMove(text, Notation(start, new, end, near, frozenset(listed), *marks))
