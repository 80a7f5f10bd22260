"""The helper processes and the small compiled libraries that this package brings with it."""

import importlib.util
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

# Each of these asks a command to save and stop. A scheduler or a closing terminal sends one to every process of a job.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGHUP)


def python_command(module: str, function: str, *arguments: object) -> list[str]:
    """A command that calls a function with these arguments as strings, and imports nothing from the working folder."""
    # Python puts that folder on the path as an empty string. Its option against that, -P, came only in 3.11.
    code = f"import sys; sys.path[:] = filter(None, sys.path); from {module} import {function} as f; f(*sys.argv[1:])"
    return [sys.executable, "-c", code, *map(str, arguments)]


@contextmanager
def shielded(signals: Sequence[int] = STOP_SIGNALS) -> Iterator[None]:
    """These signals cannot reach a process that is started meanwhile, or any that it starts, whatever its handlers."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def start_helper(module: str, function: str, *arguments: object) -> "subprocess.Popen[bytes]":
    """Run a function that stop signals cannot reach. Its standard input reaches its end when we close it, or die."""
    command, pipe = python_command(module, function, *arguments), subprocess.PIPE
    with shielded():
        return subprocess.Popen(command, stdin=pipe, stdout=subprocess.DEVNULL, stderr=pipe, start_new_session=True)


def last_words(output: str, status: int | None) -> str:
    """Why a process ended: the signal that killed it, or else the last line that it wrote."""
    if status is not None and status < 0:
        return f"its process was ended by a signal ({signal.strsignal(-status)})"
    lines = output.strip().splitlines()
    return lines[-1].removeprefix("sprouts: ") if lines else f"its process ended with status {status}"


def library_path(name: str) -> str:
    """The library that was built from NAME.cpp."""
    spec = importlib.util.find_spec(f"sprouts.cluster.common._{name}")
    assert spec is not None and spec.origin is not None, f"the package was built without {name}.cpp"
    return spec.origin
