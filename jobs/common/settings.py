"""What a job is given. Each setting checks itself when it is made, and may be spelled as on the command line."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Protocol, TypeAlias, runtime_checkable

from sprouts.cluster.common.errors import InputError
from sprouts.jobs.common.family import Family
from sprouts.jobs.common.units import MAX_GENUS, parse_size, parse_surface, parse_surfaces, parse_time
from sprouts.solver_core import MIN_MEMORY

GAMES = ("sprouts", "brussels", "arrows", "choice")
DEFAULT_CROSSBARS = 2
# Positions often play like those with this many isolated spots fewer.
PERIOD = 6
MAX_SPOTS = 250
# A game of more spots would not fit on a screen, and would keep a player waiting for each curve.
MOST_SPOTS_TO_PLAY = 60
# How often the solver plays carelessly, at each level.
LEVELS = {"perfect": 0.0, "hard": 0.1, "medium": 0.3, "easy": 0.6}
MAX_CROSSBARS = 500
MAX_THREADS = 1_024
MAX_WORKERS = 100_000
MAX_MEMORY = 1 << 50
MAX_RUNS = 2**32 - 1
# `status` shows this many, and pruning keeps them.
LATEST_RUNS = 10


@runtime_checkable
class Spelled(Protocol):
    """A `jobs.Position`, which is made in a later layer."""

    @property
    def canonical(self) -> str: ...

    @property
    def game(self) -> str: ...

    @property
    def surface(self) -> int: ...


StorePath: TypeAlias = str | os.PathLike[str] | None
# A count, a range like "1-20", a position, a family, or the Path of a file of positions.
TargetSpec: TypeAlias = int | str | Spelled | Family | Path
Targets: TypeAlias = TargetSpec | Iterable[TargetSpec]
# Text like "-4..4" or "torus,klein", or the surfaces one by one. None is just that of the rules.
Surfaces: TypeAlias = str | Iterable[int | str] | None


class PositionText(str):
    """Text that is a position even if it looks like a count."""


def store_path(db: StorePath) -> Path:
    return Path(db or os.environ.get("SPROUTS_DB") or "sprouts.db")


def whole_number(option: str, value: object, least: int, most: int) -> int:
    """The value as a plain int, which NumPy's integers are not."""
    if not isinstance(value, Integral):
        raise InputError(f"{option} must be a whole number, not {value!r}")
    if not least <= int(value) <= most:
        raise InputError(f"{option} must be from {least} to {most}, not {value}")
    return int(value)


@dataclass(frozen=True)
class Rules:
    """`surface` is g handles or -g crosscaps, or a name like "torus". `crossbars` is for `brussels`."""

    game: str
    misere: bool
    surface: int
    crossbars: int | None

    def __init__(
        self, game: str = "sprouts", misere: bool = False, surface: int | str = 0, crossbars: int | None = None
    ) -> None:
        if game not in GAMES:
            raise InputError(f"there is no game {game!r}: choose from {', '.join(GAMES)}")
        if misere not in (False, True):
            raise InputError(f"misere must be True or False, not {misere!r}")
        if crossbars is not None and game != "brussels":
            raise InputError("--crossbars needs --game brussels: no other game starts from stars")
        vars(self).update(
            game=game,
            misere=bool(misere),
            surface=whole_number("--surface", _parsed("--surface", surface, parse_surface), -MAX_GENUS, MAX_GENUS),
            crossbars=None if crossbars is None else whole_number("--crossbars", crossbars, 1, MAX_CROSSBARS),
        )

    @property
    def start_crossbars(self) -> int | None:
        """Those of each star of a start, with the default filled in. None in the games that have no stars."""
        return (self.crossbars or DEFAULT_CROSSBARS) if self.game == "brussels" else None

    def __str__(self) -> str:
        words = [self.game, "misère" if self.misere else "normal"]
        words += [f"surface {self.surface}"] if self.surface else []
        words += [f"{self.crossbars} crossbars"] if self.crossbars else []
        return ", ".join(words)


@dataclass(frozen=True)
class Resources:
    """Threads and memory are for each worker. With no `workers` and no `address`, one runs in-process.

    `memory` is bytes or a size like "8G", and `time_limit` is seconds or a time like "2h".
    """

    threads: int | None
    workers: int | None
    address: str | None
    memory: int | None
    time_limit: float | None

    def __init__(
        self,
        threads: int | None = None,
        workers: int | None = None,
        address: str | None = None,
        memory: float | str | None = None,
        time_limit: float | str | None = None,
    ) -> None:
        if address in ("", "local") or not isinstance(address, str | None):
            raise InputError("--address names an existing Ray cluster; for a private one, give only --workers")
        size = _parsed("--memory", memory, parse_size)
        if size is not None and not (isinstance(size, Real) and MIN_MEMORY <= float(size) <= MAX_MEMORY):
            raise InputError(f"--memory must be from {MIN_MEMORY >> 20}M to {MAX_MEMORY >> 40}T")
        vars(self).update(
            threads=None if threads is None else whole_number("--threads", threads, 1, MAX_THREADS),
            workers=None if workers is None else whole_number("--workers", workers, 1, MAX_WORKERS),
            address=address,
            memory=None if size is None else int(float(size)),
            time_limit=positive_time("--time-limit", time_limit),
        )

    @property
    def uses_ray(self) -> bool:
        return self.workers is not None or self.address is not None


def positive_time(option: str, value: float | str | None) -> float | None:
    seconds = _parsed(option, value, parse_time)
    if seconds is not None and not (isinstance(seconds, Real) and float(seconds) > 0):
        raise InputError(f"{option} must be more than zero seconds")
    return None if seconds is None else float(seconds)


def surface_list(surfaces: Surfaces, rules: Rules) -> list[int]:
    if surfaces is None:
        return [rules.surface]
    if rules.surface:
        raise InputError("give the surfaces in `surfaces` or in the rules, not in both")
    given = _parsed("--surface", surfaces, parse_surfaces)
    if not isinstance(given, Iterable) or not (found := [Rules(surface=each).surface for each in given]):
        raise InputError("`surfaces` must list at least one surface")
    return list(dict.fromkeys(found))


def _parsed(option: str, value: object, parse: Callable[[str], object]) -> object:
    try:
        return parse(value) if isinstance(value, str) else value
    except ValueError as error:
        raise InputError(f"{option}: {error}") from error
