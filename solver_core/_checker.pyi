"""The proof checker. It shares no code with the solver."""

from collections.abc import Callable, Iterable, Iterator, Sequence


class Refusal(ValueError):
    """A text that is no position, or a position beyond the checker's limits."""

class Rules:
    """
    `sprouts`, `brussels` or `arrows`. The sizes say which lands are misère trees; any are sound.
    """

    def __init__(self, game: str, misere: bool, tree_size: int, sum_depth: int) -> None: ...

class Statement:
    """
    That a position, beside others that each stand for a tree, has a value, or if `denied`
    that it does not. Its value is the k for which it is lost beside a nim heap of k.
    """

    def __init__(self, position: str, trees: Sequence[str] = [], value: int = 0, denied: bool = False, hints: Sequence[int] = [], move: str = '') -> None: ...

    @property
    def position(self) -> str: ...

    @property
    def trees(self) -> list[str]: ...

    @property
    def value(self) -> int: ...

    @property
    def denied(self) -> bool: ...

    @property
    def hints(self) -> list[int]: ...

    @property
    def move(self) -> str:
        """Of a claim, if it names one: what a winning move leaves."""

class Rewrite:
    """
    That a land with the fragment `left` plays as the same land with `right`, beside a nim heap.
    """

    def __init__(self, left: str, right: str, heap: int) -> None: ...

    @property
    def left(self) -> str: ...

    @property
    def right(self) -> str: ...

    @property
    def heap(self) -> int: ...

class Fault:
    @property
    def statement(self) -> int:
        """Its place among the rewrites, the facts and the claims, in that order."""

    @property
    def cause(self) -> str: ...

    @property
    def malformed(self) -> bool:
        """Whether it could not be read, so that nothing was checked."""

class Statements:
    """A list of statements, packed. A plain list may be given in its place."""

    def __init__(self, statements: Iterable[Statement] = ()) -> None: ...

    def append(self, statement: Statement) -> None: ...

    def __len__(self) -> int: ...

    def __getitem__(self, arg: int, /) -> Statement: ...

    def __iter__(self) -> Iterator[Statement]: ...

    @property
    def bytes(self) -> int:
        """How much memory it takes."""

def check(rules: Rules, rewrites: Sequence[Rewrite], facts: Statements, claims: Statements, threads: int, memory: int, report: Callable[[int], None], first: int = 0, end: int = 18446744073709551615, step: int = 1) -> Fault | None:
    """
    Checks each rewrite and fact by its moves, and each claim by the facts. Only claims may be denied.

    Gives the first fault. `report` is called every 50 ms with how many of the first facts have passed, and may
    raise to end the work. Raises MemoryError past `memory`, which counts the statements too. Of the facts, only
    those numbered in `range(first, end, step)` are checked.
    """

def moves(rules: Rules, position: str, rewrites: Sequence[Rewrite] = []) -> list[str]:
    """
    What each move leaves, with repeats, after the rewrites, which it takes on trust.
    """

def measures(rules: Rules, position: str, rewrites: Sequence[Rewrite] = []) -> list[tuple[int, int]]:
    """The position's measure, and then that of each of its `moves`."""

def have_a_map(game: str, one: str, other: str) -> bool:
    """Whether two lands match, found with no help from colours or hashes."""

def number_lands(game: str, texts: Sequence[str]) -> list[int]:
    """
    A number for each land of the texts in turn, from 0. Spellings of one land get one number.
    """
