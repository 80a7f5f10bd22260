"""Runs Ray's side of things in a process of its own, and clears up after it however we end.

That process leads a new session, to which everything that Ray starts belongs. It gets a folder that only this user can
enter, since Ray opens its own folders to everyone. Ray's agents outlive a killed parent, and its folder would stay. So
a small helper, the reaper, waits for us to die, and then ends that session and removes the folder.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from sprouts.cluster.common import processes

# Ray's sockets lie up to 68 bytes under the folder, and a socket's path ends at 107 bytes.
MOST_FOLDER_LENGTH = 39
RANDOM_LETTERS = 8
# How long to wait for killed processes to go, so that none writes to the folder after it is removed.
KILL_SECONDS = 0.5


class RayProcess:
    """Call `start` once, and `close` in the end.

    A scheduler signals every process of a job at once, but a stopping run still needs its workers. So the signals in
    `shield` cannot reach Ray.
    """

    def __init__(self, prefix: str, shield: Sequence[int] = processes.STOP_SIGNALS) -> None:
        self._shield = shield
        start = os.fsencode(Path(tempfile.gettempdir(), prefix))
        # A library is preloaded from the folder, and the loader takes a space or a colon for a separator.
        is_usable = len(start) + RANDOM_LETTERS <= MOST_FOLDER_LENGTH and not set(start) & set(b" :")
        self.folder = Path(tempfile.mkdtemp(prefix=prefix, dir=None if is_usable else "/tmp"))
        self._reaper = processes.start_helper(__name__, "reap", self.folder)
        self._child: subprocess.Popen[bytes] | None = None

    def start(
        self, module: str, function: str, arguments: Sequence[str], settings: Mapping[str, str], **streams: Any
    ) -> "subprocess.Popen[bytes]":
        """Call a function of a module beside this one, with these arguments, and these settings in its environment."""
        with processes.shielded(self._shield):
            self._child = subprocess.Popen(
                processes.python_command(f"{__package__}.{module}", function, *arguments),
                env={**os.environ, **settings},
                stdin=subprocess.DEVNULL,
                start_new_session=True,
                **streams,
            )
        assert self._reaper.stdin is not None
        with suppress(BrokenPipeError):
            os.write(self._reaper.stdin.fileno(), b"%d" % self._child.pid)
        return self._child

    def close(self) -> None:
        _clear_up(self.folder, self._child.pid if self._child else None)
        for process in filter(None, (self._child, self._reaper)):
            with process:
                process.kill()


def members(session: int) -> list[psutil.Process]:
    """The live processes of a session."""
    found = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == session and (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def _clear_up(folder: Path, session: int | None) -> None:
    deadline = time.monotonic() + KILL_SECONDS
    while session and (left := members(session)):
        for process in left:
            with suppress(psutil.Error):
                process.kill()
        if time.monotonic() > deadline:
            break
        time.sleep(0.01)
    shutil.rmtree(folder, ignore_errors=True)


def reap(folder: str) -> None:
    """The reaper. It is sent the session's number, and its input ends when its parent dies."""
    sent = sys.stdin.read()
    _clear_up(Path(folder), int(sent) if sent else None)
