"""Reading and writing the notation of GLOP 2. Input is assumed to be valid."""

import re
from collections.abc import Callable, Sequence
from random import Random

from .position import FIRST_NAME, Boundary, Position, Region, corners, lands, tidy

# Each kind of letter: its alphabet, and the prefix of its numbered form.
ON_ONE_BOUNDARY = ("abcdefghijkl", "m")
IN_ONE_REGION = ("zyxwvutsrqpo", "n")
BETWEEN_REGIONS = ("ABCDEFGHIJKLMNOPQRSTUVWXY", "Z")

_SYMBOL = re.compile(r"[mnZ]\(\d+\)|.")


def parse(text: str) -> Position:
    """The position that `text` spells. A capital that shows once in its land is a port: A is -1, B is -2, and so on."""
    text = re.sub(r"[\s!]", "", text)
    text = re.sub(r"0\*(\d+)", lambda match: ".".join("0" * int(match[1])), text)
    spots: dict[tuple, int] = {}

    def corner(symbol: str, land: str, place: tuple[int, int, int]) -> int:
        if symbol.isdigit():
            return int(symbol)
        if symbol[0].isupper():
            if len(symbol) == 1 and _SYMBOL.findall(land).count(symbol) == 1:
                return -1 - BETWEEN_REGIONS[0].index(symbol)
            scope = place[:1]
        else:
            scope = place if symbol[0] <= "m" else place[:2]
        return spots.setdefault((scope, symbol), FIRST_NAME + len(spots))

    regions = []
    for i, land in enumerate(text.split("+")):
        for j, region in enumerate(land.split("|")):
            body, _, surface = region.partition("@")
            boundaries = tuple(
                tuple(corner(symbol, land, (i, j, k)) for symbol in _SYMBOL.findall(boundary))
                for k, boundary in enumerate(body.split("."))
            )
            regions.append(Region(int(surface or 0), boundaries))
    return tidy(regions)


def spell(position: Position) -> str:
    """A text that `parse` reads as the same game."""
    return "+".join(_spell_land(land, lambda spots: spots) for land in lands(position)) or "!"


def respell(position: Position, rng: Random) -> str:
    """A random text of the same game: renamed, turned, mirrored and reordered."""

    def shuffled(items: Sequence) -> list:
        return rng.sample(items, len(items))

    def turned(boundary: Boundary) -> Boundary:
        first = rng.randrange(len(boundary))
        return boundary[first:] + boundary[:first]

    def scrambled(region: Region) -> Region:
        common = rng.choice((1, -1))
        mirrored = [b[:: common if region.surface >= 0 else rng.choice((1, -1))] for b in region.boundaries]
        return Region(region.surface, tuple(map(turned, shuffled(mirrored))))

    texts = [_spell_land([scrambled(region) for region in shuffled(land)], shuffled) for land in lands(position)]
    return "+".join(shuffled(texts)) or "!"


def _spell_land(land: Sequence[Region], order: Callable[[list[int]], list[int]]) -> str:
    """Spell one land, handing out each kind of letter to its spots in the given `order`."""
    symbols = {corner: str(corner) if corner >= 0 else BETWEEN_REGIONS[0][-1 - corner] for corner in corners(land)}
    ports = {symbol for corner, symbol in symbols.items() if corner < 0}
    lettered: set[int] = set()

    def letter(scope: Sequence[int], kind: tuple[str, str]) -> None:
        alphabet, prefix = kind
        spots = [c for c in dict.fromkeys(scope) if c >= FIRST_NAME and c not in lettered and scope.count(c) == 2]
        letters = [symbol for symbol in alphabet if symbol not in ports]
        for i, spot in enumerate(order(spots)):
            symbols[spot] = letters[i] if i < len(letters) else f"{prefix}({i + 1 - len(letters)})"
        lettered.update(spots)

    for region in land:
        for boundary in region.boundaries:
            letter(boundary, ON_ONE_BOUNDARY)
        letter(corners([region]), IN_ONE_REGION)
    letter(corners(land), BETWEEN_REGIONS)

    def spell_region(region: Region) -> str:
        text = ".".join("".join(symbols[corner] for corner in boundary) for boundary in region.boundaries)
        text = re.sub(r"0(\.0)+", lambda match: f"0*{match[0].count('0')}", text)
        return f"{text}@{region.surface}" if region.surface else text

    return "|".join(map(spell_region, land))
