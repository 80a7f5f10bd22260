"""What the benchmarks have in common."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable
from typing import IO, Any, NamedTuple

FOREVER = 10**12
KEEP_NO_FACTS = 2**32 - 1


class Cost(NamedTuple):
    cpu_seconds: float
    mebibytes: int
    output: str

    def results(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.output.splitlines()]


def measure(*arguments: object) -> Cost:
    """Runs the real `sprouts` command, which must finish."""
    return measure_program([sys.executable, "-m", "sprouts.jobs", *arguments])


def measure_program(words: Iterable[object], stdin: IO[str] | None = None) -> Cost:
    """Memory is the peak resident size."""
    command = list(map(str, words))
    with subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {shlex.join(command)}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10, output)


def print_row(*cells: object) -> None:
    """A row of a Markdown table, shown as soon as it is known."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print("|" + "---|" * len(names))
