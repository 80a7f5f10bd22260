from collections.abc import Callable, Iterable, Mapping, Sequence

import sprouts.solver_core.records


def version() -> str:
    """A digest of the core's sources and rules, for the workers' handshake."""

KEPT: int = 32768

BORROWED: int = 16384

def pack_facts(facts: Sequence[sprouts.solver_core.records.Fact]) -> bytes:
    """Packed batches may be concatenated."""

def unpack_facts(packed: bytes, min_work: int = 0) -> list[sprouts.solver_core.records.Fact]:
    """Raises ValueError for a damaged batch."""

def cheaper_facts(packed: bytes, work: int) -> bytes:
    """Those that took less work, packed."""

def batches_by_work(packed: bytes, bits: int, most_facts: int) -> list[tuple[int, bytes]]:
    """
    Sorts facts into batches, each with its tier: the bit length of its facts' work, over `bits`.
    """

def check_batch(batch: bytes) -> None:
    """Raises ValueError if it is damaged."""

def marked(batch: bytes, marks: int, min_work: int = 0) -> bytes:
    """
    The facts with that much work, with these marks. A fact is KEPT if it is in the kept proofs. No proof
    is kept below one that is BORROWED.
    """

def sort_out(batch: bytes) -> tuple[bytes, bytes, bytes]:
    """
    The facts that are KEPT and the other facts, both without their marks; and the entries of tables.
    """

def costliest_of(batch: bytes, most_bytes: int) -> bytes:
    """Of the entries of tables."""

MAX_HEAP: int = 30

CONTRADICTION: int = 4294967295

WIN_DISCOUNT: int = 16

def is_valid(wins: int) -> bool:
    """
    Whether a search could have given this mask. Check every mask that comes from outside.
    """

def mask_of(heap: int, won: bool) -> int:
    """
    The fact that a couple is won or lost. A loss gives the value, and rules out all others.
    """

def first_open(wins: int) -> int:
    """The least heap not known to be a win."""

def value_of(wins: int) -> int | None: ...

def shifted(wins: int, offset: int) -> int:
    """The mask of a game whose value differs by this xor."""

def fold(masks: Sequence[int], heap: int) -> tuple[bool | None, list[tuple[int, int]]]:
    """
    Whether parts with these masks, beside a heap, are a win. If that is open: for each unknown part, its
    place and the heap beside which to search it next.
    """

KEY_VERSION: int = 1

class Position:
    """A real position, reduced and in canonical form."""

    @property
    def text(self) -> str: ...

    @property
    def lives(self) -> int: ...

    @property
    def drawable(self) -> bool:
        """
        False if some region could not be drawn on the surface that it states, like `0.abab`.
        """

class Curve:
    """
    How to draw a move. Regions, boundaries and corners count from 0 in the position's text,
    without isolated spots. The inside of a curve from a boundary to itself is the side of the
    corners written between its ends.
    """

    @property
    def leads_to(self) -> str: ...

    @property
    def region(self) -> int: ...

    @property
    def ends(self) -> list[int]:
        """Two corners; -1 is an isolated spot."""

    @property
    def joins(self) -> bool:
        """Whether it joins two boundaries."""

    @property
    def one_sided(self) -> bool: ...

    @property
    def marks(self) -> list[int]:
        """How many new corners are on its left or inside, and on its other side."""

    @property
    def surfaces(self) -> list[int]:
        """The region's afterwards, or the inside's and the outside's."""

    @property
    def zeros_inside(self) -> int: ...

    @property
    def inside(self) -> list[int]:
        """The boundaries inside it, of those that it does not meet."""

    @property
    def reversed(self) -> list[int]:
        """The boundaries whose direction it reverses."""

class Game:
    """
    `sprouts`, `brussels`, `arrows` or `choice`, in either play. Thread-safe.
    """

    def __init__(self, name: str, misere: bool) -> None: ...

    @property
    def misere(self) -> bool: ...

    def read(self, text: str, surface: int = 0) -> Position: ...

    def start(self, spots: int, surface: int = 0, crossbars: int = 2) -> Position: ...

    def moves(self, position: Position, on_step: Callable[[], None] | None = None) -> list[Position]:
        """
        Every distinct position one move away, in a fixed order.
        A long listing calls `on_step` about 20 times a second, which may raise to end it.
        """

    def curves(self, position: Position, on_step: Callable[[], None] | None = None) -> list[Curve]:
        """A curve for each of `moves`."""

    def sum_of(self, position: Position) -> sprouts.solver_core.records.Sum:
        """
        The nodes that decide a position. In misère play and in `choice` there is at most one.
        """

    def recall(self, position: Position, wins_of: Callable[[bytes], int], with_move: bool, on_step: Callable[[], None] | None = None) -> tuple[bool | None, int | None, list[int], Position | None, int | None]:
        """
        What follows from the masks that `wins_of` gives for keys: whether the position is won, its value, the
        values ruled out, a winning move, and if all the moves of a win lose, their number. Not for `choice`.
        """

    def inner(self, node: sprouts.solver_core.records.Node) -> tuple[sprouts.solver_core.records.Node, int]:
        """
        The node that the search has in this one's place, and the xor of their values. The search has more
        rewrite rules than the keys do, and names what it meets on the way to a target by such nodes.
        """

    def rewrites(self) -> list[tuple[str, str, int]]:
        """
        The search's rules: a fragment, its replacement, and the nim heap beside that.
        """

    def spell(self, node: sprouts.solver_core.records.Node) -> str:
        """
        A real position with the node's value. In normal play, its sum is this very node with offset 0.
        """

    def spell_groups(self, node: sprouts.solver_core.records.Node) -> list[str]:
        """
        The same in pieces: the node's large lands, or '' if it has none, then the lands of each of its trees.
        """

    def node_of_groups(self, groups: Sequence[Position]) -> sprouts.solver_core.records.Node | None:
        """
        The node with these pieces, or None if they do not make large lands and one tree each.
        """

def census(game: Game, position: Position, memory: int, stop: sprouts.solver_core.records.Flag) -> tuple[int, int | None, int | None, int, int | None, list[int] | None, list[int] | None] | None:
    """
    Positions, canonical trees, reduced trees, shortest and longest game, and the digests of the position's own
    canonical and reduced trees; None where play can be endless. Returns None if stopped.
    """

def tree_digests(game: Game, positions: Sequence[Position], memory: int, stop: sprouts.solver_core.records.Flag) -> list[list[int]] | None:
    """
    The digest of each position's canonical tree, from one walk. Returns None if stopped.
    """

def retrograde(game: Game, position: Position, memory: int, stop: sprouts.solver_core.records.Flag) -> bytes | None:
    """
    Solves `choice`: a packed fact for each position in reach, with `wins` 1 (win), 2 (loss) or 4 (draw).
    Returns None if stopped.
    """

def default_options(misere: bool) -> dict[str, float]:
    """The constants of guess/parameters.hpp, by name."""

def time_locks() -> None:
    """Times every lock from now on. See `Solver.locks_held`."""

class Solver:
    """
    A transposition table and the threads that search with it. One call at a time.
    """

    def __init__(self, game: Game, memory: int, threads: int, seed: int, options: Mapping[str, float] = {}, network: bytes | None = None) -> None:
        """
        `options` changes the defaults. `network` is weights in place of the shipped ones, or empty for none.
        """

    def search(self, node: sprouts.solver_core.records.Node, heap: int, budget: int, seconds: float, min_work: int, stop: sprouts.solver_core.records.Flag) -> int:
        """
        Works on a couple until it is solved, or `budget` expansions or `seconds` are spent. Returns the
        expansions. Facts that cost at least `min_work`, and the couple's own, are kept for `drain`.
        """

    def search_with(self, couples: Sequence[tuple[sprouts.solver_core.records.Node, int]], budget: int, seconds: float, min_work: int, stop: sprouts.solver_core.records.Flag, seat: tuple[int, int], tells: bool) -> int:
        """
        The same for several couples, which the threads share out, until any is solved. `seat` is
        this worker's place among those on the same couples, and their number. If it `tells`, it keeps its news.
        """

    def tell(self, most_bytes: int) -> bytes:
        """
        The costliest of the table's changes since the last call, for `learn` in the same build.
        """

    def state(self, node: sprouts.solver_core.records.Node, heap: int) -> tuple[int, float, float, float]:
        """
        The node's `wins`, the estimated cost of proving the couple a win and a loss, and the odds of a loss.
        """

    def children(self, node: sprouts.solver_core.records.Node) -> list[sprouts.solver_core.records.Sum]:
        """The distinct sums one move away."""

    def outline(self, node: sprouts.solver_core.records.Node, heap: int, moves: int) -> list[tuple[sprouts.solver_core.records.Node, int, int, int, tuple[bytes, int, int]]]:
        """
        The costliest open couples from this one down, found by generating at most `moves` moves. A row has the
        node, its parent's row, its options and how many are settled, and its table key, heap and work.
        """

    def checkpoint(self, slice: int, slices: int, most_bytes: int) -> bytes:
        """
        The costliest entries in one slice of the table, for `learn` in the same build.
        """

    def caches(self, most_bytes: int) -> bytes:
        """
        The rest of a checkpoint: the history of replies, and the most used trees.
        """

    def steer(self, factors: Sequence[tuple[bytes, int | None, float]]) -> None:
        """
        Replaces the factors on the costs of options. Each follows the table's key for an option's largest part,
        which is nearly always the node's key without its lives, and the heap beside that, or None for any.
        """

    def drain(self) -> bytes:
        """The facts proved since the last call, packed."""

    def learn(self, *batches: bytes) -> None:
        """
        Takes facts, news or slices of a checkpoint as proved. They do not come back from `drain`. Raises
        ValueError if a batch is damaged.
        """

    def keep_proof(self, node: sprouts.solver_core.records.Node, stop: sprouts.solver_core.records.Flag) -> None:
        """
        Keeps the proof of all that is known of the node. `search` does so for each costly couple that it settles.
        """

    def drain_proof(self) -> bytes:
        """
        The values that have joined the kept proofs since the last call, packed.
        """

    def start_trace(self) -> None:
        """Records the searches from now on, and forgets earlier ones."""

    def waste(self, node: sprouts.solver_core.records.Node, heap: int) -> tuple[int, list[tuple[sprouts.solver_core.records.Node, int, int, int, float]]]:
        """
        Of the traced search of a settled couple: the expansions that its proof uses, and for each option that
        the proof does not use, its node, heap, depth, expansions, and odds of being lost (0 if it was refuted).
        """

    def use_network(self, weights: bytes) -> None:
        """Raises ValueError unless these are empty, or a network for this play."""

    @property
    def gathers_examples(self) -> bool: ...

    @gathers_examples.setter
    def gathers_examples(self, arg: bool, /) -> None: ...

    def drain_examples(self) -> bytes:
        """
        The examples gathered since the last call, for a Learner of the same build.
        """

    @property
    def proof_seconds(self) -> float:
        """The time spent keeping the proofs so far drained."""

    @property
    def memory_used(self) -> int: ...

    @property
    def threads(self) -> int:
        """Fewer than were asked for, if the memory is too small for those."""

    @property
    def cache_stats(self) -> dict[str, int]:
        """
        How often the table and the forest have evicted, and the nodes in the Bloom filter.
        """

    def locks_held(self) -> list[float]:
        """The seconds for which each of its locks has been held, while timed."""

class Simulator:
    """Runs solvers' threads by turns on a clock. See study/simulator.hpp."""

    def __init__(self, charges: Sequence[float] | None, cores: int = 1, time_slice: float = 1.0) -> None: ...

    def adopt(self, solver: Solver) -> None: ...

    def take_seconds(self) -> float: ...

    def seconds_in_proof(self, solver: Solver, node: sprouts.solver_core.records.Node) -> float: ...

    @property
    def count_products(self) -> list[list[float]]: ...

    @property
    def timed_counts(self) -> list[float]: ...

    @property
    def seconds_searching(self) -> float: ...

    @property
    def seconds_keeping(self) -> float: ...

    @property
    def seconds_repeating(self) -> float: ...

def check_network(weights: bytes, misere: bool) -> None:
    """
    Raises ValueError unless these are empty, or a network that this build can use for this play.
    """

def gradients(weights: bytes, examples: bytes) -> tuple[float, list[bytes]]:
    """
    For tests: the sum of a network's misfits, and its gradients as arrays of floats. See learn/model.hpp.
    """

def predictions(weights: bytes, examples: bytes) -> list[list[float]]:
    """
    For tests: the outputs of the search's integers, with the terms of the costs.
    """

class Learner:
    """Trains networks on a search's examples. One call at a time."""

    def __init__(self, game: Game, memory: int, seed: int, network: bytes | None = None) -> None:
        """`network` is as for Solver."""

    @staticmethod
    def memory_for(memory: int, misere: bool) -> int:
        """
        The part of a worker's memory that a learner beside it takes, or 0 if that is too little to learn.
        """

    def add(self, examples: bytes, expansions: int) -> None:
        """
        What `Solver.drain_examples` gave. Raises ValueError if that is damaged.
        """

    @property
    def is_due(self) -> bool:
        """Whether enough expansions have passed since the last training."""

    def train(self, stop: sprouts.solver_core.records.Flag) -> bool:
        """
        True if the new network has beaten the current one on held-back examples, and is now the current one.
        """

    def weights(self) -> bytes:
        """Those of the current network, or empty if there is none."""

    @property
    def examples(self) -> int:
        """How many it has trained on."""

    @property
    def held_back_loss(self) -> float: ...

PLAIN_KEY_BYTES: int = 478

OUR_SEARCH: int = 0

class ImpossibleMask(ValueError):
    pass

def slot_of(key: bytes) -> bytes:
    """The LMDB key of a node's key."""

def cost_slot(slot: bytes, work: int) -> bytes:
    """
    A fact's LMDB key in the index by cost. Its first byte is the fact's cost level.
    """

def encode_fact(slot: bytes, record: sprouts.solver_core.records.Record) -> bytes: ...

def decode_facts(rows: Iterable[tuple[bytes, bytes]]) -> list[sprouts.solver_core.records.Record]:
    """Raises ValueError at any damage."""

def pack_by_cost(rows: Iterable[tuple[bytes, bytes]], skipped_epoch: int) -> bytes:
    """
    A batch of the facts in rows of the index by cost, less those last changed in an epoch.
    """

def cost_slots(rows: Iterable[tuple[bytes, bytes]]) -> list[bytes]:
    """The `cost_slot` of each row, checked as by `decode_facts`."""

def changed_rows(game: Game, records: Sequence[sprouts.solver_core.records.Record], rows: Iterable[tuple[bytes, bytes]]) -> tuple[list[tuple[bytes, bytes]], list[tuple[bytes, bytes]], list[bytes]]:
    """
    What it takes to add records about distinct nodes to the rows that the store has of them, in the same
    order: the rows to put by key, sorted; those to put by cost; and the slots by cost to delete.
    """

def contradict(wins: int, other: int, has_draws: bool) -> bool:
    """
    Whether two masks cannot both be true of one node. With draws, a mask is just an outcome.
    """

def merged(game: Game, record: sprouts.solver_core.records.Record, added: sprouts.solver_core.records.Record) -> sprouts.solver_core.records.Record:
    """Of one node. Raises ConflictError."""

def rewritten(game: Game, nodes: Sequence[sprouts.solver_core.records.Node]) -> list[tuple[sprouts.solver_core.records.Node, bytes, int]]:
    """
    Those whose `Game.inner` is another node, each with that one's key and the xor of their values.
    """

def renamed(record: sprouts.solver_core.records.Record, node: sprouts.solver_core.records.Node, offset: int) -> sprouts.solver_core.records.Record:
    """The record about another node, whose value differs by this xor."""

def givers_of(record: sprouts.solver_core.records.Record) -> list[int]:
    """The sources whose credits add to those before them."""

class Suspicion:
    """
    Which credits may rest on some facts of an import: see base/stored.hpp.
    """

    def __init__(self, source: int, epoch: int, own_lives: int, later_lives: int, leaning: Sequence[int]) -> None: ...

    @property
    def source(self) -> int: ...

    @property
    def later_lives(self) -> int: ...

def clear_wins(records: Sequence[sprouts.solver_core.records.Record], suspicions: Sequence[Suspicion]) -> list[int]:
    """
    Of each record, the part of its mask on which none of the suspicions falls.
    """

def without(record: sprouts.solver_core.records.Record, suspicion: Suspicion) -> sprouts.solver_core.records.Record | None:
    """
    The record with only the credits on which the suspicion does not fall, if there are any.
    """

FOUND_BY_SEARCH: int = -1

class EntryReader:
    """Gives entries by key, then by origin and place."""

    def entries(self, most: int) -> list[sprouts.solver_core.records.ImportEntry]:
        """The next few; none at the end."""

    def records(self, most: int, sources: Sequence[int], epoch: int) -> list[sprouts.solver_core.records.Record]:
        """
        The next few as records, one for each node; none at the end. `sources` has a number for each origin.
        """

class SortedEntries:
    """In an open file. Using them raises OSError if that fails."""

    def __init__(self, file: int, buffer_bytes: int) -> None: ...

    @property
    def count(self) -> int: ...

    def reader(self) -> EntryReader: ...

class Intake:
    """Gives entries their nodes, and adds them. Each thread needs its own."""

    def __init__(self, game: Game, entries: SortedEntries) -> None: ...

    def add(self, entry: sprouts.solver_core.records.ImportEntry) -> None: ...

    def add_records(self, origin: int, records: Sequence[sprouts.solver_core.records.Record]) -> None: ...

    def add_texts(self, origin: int, facts: Sequence[tuple[int, str, int, int | None, sprouts.solver_core.records.Node | None]]) -> tuple[list[tuple[list[sprouts.solver_core.records.Node], sprouts.solver_core.records.ImportEntry]], tuple[int, str, bool] | None]:
        """
        Each fact is its place, position, mask and work, and its node if the position does not tell that.
        Gives those about several lands, which are not added, each with its lands. At a bad fact it stops, and
        also gives that one's index, the cause, and whether that is in the position or else in the value.
        """

class Tally:
    """
    Of one origin's entries. `larger` counts the doubtful ones after the smallest.
    """

    @property
    def new(self) -> int: ...

    @property
    def known(self) -> int: ...

    @property
    def conflicting(self) -> int: ...

    @property
    def larger(self) -> int: ...

    @property
    def least_new_lives(self) -> int: ...

    @property
    def least_larger_lives(self) -> int: ...

class Comparison:
    """Of entries with the store, in batches: see exchange/incoming.hpp."""

    def __init__(self, entries: SortedEntries, has_draws: bool, origins: int, unchecked: Sequence[Suspicion], maybe_cut: Sequence[tuple[int, int]], most_smallest: int, sample_size: int) -> None: ...

    def advance(self, most: int) -> int:
        """Takes the next batch, and gives its size."""

    def nodes(self) -> list[sprouts.solver_core.records.Node]: ...

    def judge(self, stored: Sequence[sprouts.solver_core.records.Record]) -> None:
        """Counts the batch, given all that the store has of its nodes."""

    @property
    def tallies(self) -> list[Tally]:
        """By origin, and last that of FOUND_BY_SEARCH."""

    @property
    def first_conflict(self) -> sprouts.solver_core.records.ImportEntry | None: ...

    @property
    def smallest(self) -> list[sprouts.solver_core.records.ImportEntry]: ...

    @property
    def sample(self) -> list[sprouts.solver_core.records.ImportEntry]: ...

    @property
    def suspects(self) -> list[sprouts.solver_core.records.ImportEntry]: ...
