"""Measures the figures of docs/performance.md, and writes them into that page.

\b
    SPOTS_SOLVER=/path/to/spots-solver scripts/benchmark figures
    scripts/benchmark figures Surfaces 'Threads'

The page is the list of what to measure. Each table there follows the commands that print it. They run in an empty
folder, and their output replaces the table. PATTERNS choose sections by their headings. The whole page takes about
three hours on an otherwise idle machine.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/performance.md"
_COMMANDS_AND_TABLE = re.compile(r"^((?: {4}.*\n)+)\n((?:\|.*\n)+)", re.MULTILINE)


class Figure(NamedTuple):
    heading: str
    commands: str
    table: slice  # of the page


def figures_in(page: str) -> Iterator[Figure]:
    for found in _COMMANDS_AND_TABLE.finditer(page):
        heading = re.findall(r"^#+ (.*)", page[: found.start()], re.MULTILINE)[-1]
        yield Figure(heading, found[1], slice(*found.span(2)))


def measured(commands: str) -> str:
    """The lines of the commands' output that make a table."""
    script = commands.replace("scripts/benchmark", shlex.quote(str(ROOT / "scripts/benchmark")))
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(["bash", "-euc", script], cwd=folder, env=env, stdout=subprocess.PIPE, text=True)
    click.echo(done.stdout)
    table = "".join(re.findall(r"^\|.*\n", done.stdout, re.MULTILINE))
    if done.returncode or not table:
        raise click.ClickException(f"these commands failed, and their table is unchanged:\n{commands}")
    return table


@click.command(help=__doc__)
@click.argument("patterns", nargs=-1)
def main(patterns: Sequence[str]) -> None:
    figures = list(figures_in(PAGE.read_text("utf-8")))
    chosen = [each for each in figures if any(re.search(pattern, each.heading) for pattern in patterns or [""])]
    if not chosen:
        raise click.UsageError(f"the sections are: {'; '.join(dict.fromkeys(each.heading for each in figures))}")
    for heading, commands, _ in chosen:
        click.echo(f"## {heading}\n{commands}")
        table = measured(commands)
        # The page is read again, since its text may have been edited during the measurement.
        page = PAGE.read_text("utf-8")
        (place,) = (each.table for each in figures_in(page) if each.commands == commands)
        PAGE.write_text(page[: place.start] + table + page[place.stop :], "utf-8")


if __name__ == "__main__":
    main()
