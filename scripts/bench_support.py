"""What the benchmark and training scripts have in common."""

from collections.abc import Iterable

FOREVER = 10**12


def spots_in(starts: Iterable[str]) -> list[int]:
    """The numbers in arguments such as `12` and `1-20`."""
    ranges = (start.split("-") for start in starts)
    return [spots for ends in ranges for spots in range(int(ends[0]), int(ends[-1]) + 1)]


def print_row(*cells: object) -> None:
    """A row of a Markdown table, shown as soon as it is known."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print("|" + "---|" * len(names))
