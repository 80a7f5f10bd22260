"""`play`: a game in the browser, or in lines of text."""

import os
import secrets
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from sprouts.jobs.common.errors import InputError, StoppedError
from sprouts.jobs.common.settings import (
    MOST_SPOTS_TO_PLAY,
    Resources,
    Rules,
    StorePath,
    positive_time,
    store_path,
    whole_number,
)
from sprouts.jobs.common.stopping import POLL_SECONDS, Flag
from sprouts.jobs.diagrams.record import Record, has_records
from sprouts.jobs.playing.match import Brain, Match, Terms, start_of
from sprouts.jobs.playing.terminal import PlayEvent, play_lines
from sprouts.jobs.solving.analyse import read_game
from sprouts.jobs.solving.job import MAX_SEED

SPOTS, THINK_SECONDS = 5, 5.0


@dataclass(frozen=True)
class Played:
    """The game as it was left. `winner` is I or II, or None if it was not over."""

    record: str
    winner: str | None


def play(
    game: int | str | os.PathLike[str] | None = None,
    rules: Rules = Rules(),
    resources: Resources = Resources(),
    *,
    lines: Iterable[str] | None = None,
    second: bool = False,
    two_players: bool = False,
    level: str = "perfect",
    think: float | str | None = None,
    port: int | None = None,
    browser: bool = True,
    seed: int | None = None,
    db: StorePath = None,
    stop: Flag | None = None,
    on_event: Callable[[PlayEvent], None] = print,
) -> Played:
    """Play from a number of spots, a record, or a file that holds one. The store is only read, as each game begins.

    It serves a page until `stop` is set, and its one event has the address. With `lines`, it takes the player's moves
    from those instead, until they or the game end. The player makes the next move, unless `second`.
    """
    if not has_records(rules):
        raise InputError("play is for Sprouts in the plane, and not for another --game or --surface")
    if resources.uses_ray or resources.time_limit:
        raise InputError("play takes only threads and memory as its resources: `think` bounds its time")
    if lines is not None and port is not None:
        raise InputError("--text serves no page, so it takes no --port")
    if two_players and (second or level != "perfect"):
        raise InputError("with --two-players the solver makes no move, so it takes no --second or --level")
    record, terms, stop = _record_of(game, rules), Terms(second, two_players, level), stop or Flag()
    port = whole_number("--port", port or 0, 0, 65_535)
    seed = secrets.randbits(32) if seed is None else whole_number("--seed", seed, 0, MAX_SEED)
    brain = Brain(resources, positive_time("--think", think) or THINK_SECONDS, seed, store_path(db), stop)
    with closing(Match(record, terms, brain)) as match, suppress(StoppedError):
        if lines is None:
            _serve(match, port, browser, stop, on_event)
        else:
            play_lines(match, lines, on_event, stop)
    return Played(str(match.record), match.winner)


def _record_of(game: int | str | os.PathLike[str] | None, rules: Rules) -> Record:
    if isinstance(game, str) and game.strip().isdecimal():
        if len(game) > 9:
            raise InputError(f"a game to play has at most {MOST_SPOTS_TO_PLAY} starting spots")
        game = int(game)
    if isinstance(game, str | os.PathLike):
        return replace(read_game(game, rules), winner=None)
    return start_of(SPOTS if game is None else game, rules)


def _serve(match: Match, port: int, browser: bool, stop: Flag, tell: Callable[[PlayEvent], None]) -> None:
    # A game in text need not wait for the server's libraries, nor for the geometry's.
    import webbrowser

    from sprouts.jobs.playing.server import serving
    from sprouts.jobs.playing.table import Table

    with serving(Table(match), port) as address:
        tell(PlayEvent("address", address, str(match.record)))
        # With no screen, Python would start a browser of text in this terminal.
        if browser and any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        while not stop.is_set():
            time.sleep(POLL_SECONDS)
