"""`export --proof-of`: the facts that a result needs, checked before they are written."""

import math
import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from sprouts import __version__
from sprouts.cluster.common.errors import InputError
from sprouts.cluster.common.protocol import EntryKind, Plan, ProofEntry, Supported, build_id
from sprouts.cluster.store import FactTable, Store
from sprouts.cluster.store.files import networks
from sprouts.cluster.store.sources import UncheckedSources
from sprouts.jobs.common.errors import ProofError, StoppedError
from sprouts.jobs.common.input_file import extension_of
from sprouts.jobs.common.output_file import binary_output, is_stream, require_outside
from sprouts.jobs.common.settings import Resources, Rules, StorePath, Surfaces, TargetSpec, store_path
from sprouts.jobs.common.watch import ProofProgress, Watch
from sprouts.jobs.formats.proof_file import Claim, Grounds, Proof, Setting, proof_format, write_proof
from sprouts.jobs.proofs.building import Building
from sprouts.jobs.proofs.checking import Proved, fault_text, first_fault, statement_text, whole_position
from sprouts.jobs.proofs.graph_file import write_graph
from sprouts.jobs.proofs.journal import ProofJournal, open_journal
from sprouts.jobs.proofs.minimising import shrink
from sprouts.jobs.solving.targets import read_targets
from sprouts.solver_core import ConflictError, Flag, Game, masks
from sprouts.solver_core import version as core_version
from sprouts.solver_core._checker import Statement, Statements

# Larger trees make misère proofs shorter, but the checker has to grow them all.
TREE_SIZE, SUM_DEPTH = 11, 12
JOURNAL_SUFFIX = ".unfinished"
# Above those of any fact, so that claims are dealt with first.
CLAIM_LIVES = 1 << 20
COMPARED_AT_ONCE = 512
# Minimising leaves this long to finish the smaller proof in, and the time of this many checks of the larger one.
SPARE_SECONDS, SPARE_CHECKS = 1.0, 5
GRAPH = "dot"


class Doubt(NamedTuple):
    """A statement that is false, or that the checker cannot read: its place in the list, and why."""

    place: int
    cause: str
    is_false: bool = True


class _Doubted(Exception):
    """Its argument is the place of a false statement."""


def export_proof(
    file: str | os.PathLike[str],
    targets: Iterable[TargetSpec],
    rules: Rules = Rules(),
    resources: Resources = Resources(),
    *,
    surfaces: Surfaces = None,
    nimber: bool = False,
    minimise: bool = False,
    db: StorePath = None,
    format: str | None = None,
    overwrite: bool = False,
    stop: Flag | None = None,
    on_progress: Callable[[ProofProgress], None] | None = None,
) -> Proved | None:
    """Write a proof of each target's outcome, or nimber. None, and no file, if stopped: the same call then goes on.

    The proof is cut out of what runs have kept in the store, which is not changed, and the rest is searched for. If it
    shows a fact of the store to be false, the file is written and ConflictError is raised.

    With `surfaces`, it proves each target on each. `minimise` makes the proof smaller, until the time limit or until
    there is no more to gain. The format `dot` draws the proof as a graph.
    """
    path, source = Path(file), store_path(db)
    here = Resources(resources.threads, memory=resources.memory, time_limit=resources.time_limit)
    watch, deadline = Watch(here, stop, on_progress), time.monotonic() + (resources.time_limit or math.inf)
    format = GRAPH if (format or extension_of(path)) == GRAPH else proof_format(path, format)
    setting = _setting(rules)
    if format == "spr":
        if rules.game != "sprouts" or (rules.misere and nimber):
            what = "misère nim values" if rules.game == "sprouts" else rules.game
            raise InputError(f"a .spr file cannot hold {what}: write the proof as .jsonl, .msgpack or .pack")
        setting = Setting(rules.game, rules.misere)
    require_outside(path, source)
    kind = EntryKind.NIMBER if nimber else EntryKind.OUTCOME
    wanted = read_targets(targets, rules, surfaces)
    asked: list[ProofEntry] = [(kind, target.position.text, [], 0, CLAIM_LIVES) for target in wanted]
    plan = _plan(setting, asked, rewriting=format != "spr")
    work = None if is_stream(path) else path.with_name(path.name + JOURNAL_SUFFIX)
    try:
        with ExitStack() as stack:
            # The journal is the last to close, so that it outlives a failure to write the proof.
            later = stack.enter_context(ExitStack())
            output = stack.enter_context(binary_output(path, overwrite, partial(watch.step, "writing")))
            table = None
            if Store.exists(source):
                table = FactTable(stack.enter_context(Store(source)), rules.game, rules.misere)
            journal = later.enter_context(open_journal(work, _job(plan, asked), (ProofError, ConflictError)))
            network = networks.usable(networks.path_of(source, rules.game, rules.misere))
            building = Building(plan, asked, journal, watch, weights=network.weights if network else None)
            building.run(resources, table)
            statements, grounds = building.proof()
            began = time.monotonic()
            _require_true(setting, grounds, statements, watch, None if minimise else journal)
            if minimise:
                spare = SPARE_SECONDS + SPARE_CHECKS * (time.monotonic() - began)
                if shrink(building, statements, grounds.facts, watch, deadline - spare):
                    del grounds
                    building.run(here, table)
                    statements, grounds = building.proof()
                    _require_true(setting, grounds, statements, watch, journal)
            conflict = table and _conflict_with_store(table, setting, statements, grounds.facts, watch)
            claims = [_claim(statement, nimber) for statement in statements]
            proof = Proof(setting, claims, grounds)
            if format == GRAPH:
                write_graph(proof, output, _signature(), watch)
            else:
                write_proof(proof, format, output, _signature())
    except StoppedError:
        return None
    if conflict:
        raise ConflictError(f"{conflict}\nThe proof was checked, and is in {path}. Do not trust the store's results.")
    return Proved(str(path), rules.game, rules.misere, claims, len(grounds.facts))


def check_values(
    statements: Sequence[Statement],
    rules: Rules,
    watch: Watch,
    work: Path | None = None,
    as_listed: ProofJournal | None = None,
) -> Doubt | None:
    """One of the statements that is false, or None if the checker accepts them all.

    A list that is no proof by itself is made into one by a new search, which takes nothing from the list or the store.
    Raises StoppedError if the watch does. The same call then goes on from the file `work`, which it removes when done,
    and from the journal `as_listed` of the check of the list as it stands.
    """
    setting = _setting(rules)
    # The checker takes values as facts, and denials only as claims, which it numbers last.
    places = sorted(range(len(statements)), key=lambda place: statements[place].denied)
    facts = Statements(each for each in statements if not each.denied)
    denials = [each for each in statements if each.denied]
    fault = first_fault(setting, Grounds([], facts), denials, watch, journal=as_listed)
    if fault is None:
        return None
    if fault.malformed:
        return Doubt(places[fault.statement], fault.cause, is_false=False)

    def compare(found: Supported) -> None:
        if found.denied != statements[found.number].denied:
            raise _Doubted(found.number)

    asked: list[ProofEntry] = [
        (EntryKind.TEST, each.position, each.trees, each.value, CLAIM_LIVES) for each in statements
    ]
    plan = _plan(setting, asked, rewriting=True)
    try:
        with open_journal(work, _job(plan, asked), (ProofError, _Doubted)) as journal:
            building = Building(plan, asked, journal, watch, compare)
            here = Resources(watch.threads, memory=watch.memory)
            building.run(watch.resources if watch.resources.uses_ray else here, None)
            _require_true(setting, building.proof()[1], statements, watch, journal)
    except _Doubted as doubted:
        [place] = doubted.args
        return Doubt(place, f"it is false that {statement_text(statements[place])}")
    return None


def _conflict_with_store(
    table: FactTable, setting: Setting, claims: Sequence[Statement], facts: Statements, watch: Watch
) -> str | None:
    """Names the first proved statement that the store's facts deny."""
    game, rest, done = Game(setting.game, setting.misere), chain(claims, facts), 0
    while batch := list(islice(rest, COMPARED_AT_ONCE)):
        sums = []
        for statement in batch:
            watch.step("comparing", done, len(claims) + len(facts))
            sums.append(game.sum_of(game.read(whole_position(statement.position, statement.trees))))
            done += 1
        stored = {fact.key: fact.wins for fact in table.look_up([part for parts, _ in sums for part in parts])}
        for statement, (parts, offset) in zip(batch, sums, strict=True):
            won, _ = masks.fold([stored.get(part.key, 0) for part in parts], statement.value ^ offset)
            if won is not None and won != statement.denied:
                numbers = ", ".join(map(str, UncheckedSources(table).under()))
                blame = f": see its unchecked sources ({numbers}) with `sprouts sources`" if numbers else ""
                text = statement_text(statement)
                return f"it is proved that {text}, which contradicts the store {table.store.path}{blame}"
    return None


def _setting(rules: Rules) -> Setting:
    if rules.game == "choice":
        raise InputError("there are no proofs for choice, whose games need not end")
    return Setting(rules.game, True, TREE_SIZE, SUM_DEPTH) if rules.misere else Setting(rules.game, False)


def _plan(setting: Setting, claims: Sequence[ProofEntry], *, rewriting: bool) -> Plan:
    """The search's rules. A rule of many lives takes up to half a second to prove, so only a large claim gets those."""
    game = Game(setting.game, setting.misere)
    claimed = max((game.read(position).lives for _, position, *_ in claims), default=0)
    most_lives = max(10, claimed // (4 if setting.misere else 5))

    def lives(fragment: str) -> int:
        return sum(3 - int(spot) for spot in fragment if spot.isdigit()) + len(set(filter(str.isalpha, fragment)))

    return Plan(*setting, claimed, [rule for rule in game.rewrites() if rewriting and lives(rule[0]) <= most_lives])


def _signature() -> str:
    return f"sprouts-{__version__}+core.{core_version()}"


def _job(plan: Plan, claims: Sequence[ProofEntry]) -> bytes:
    return msgspec.msgpack.encode([build_id(), plan, claims])


def _claim(statement: Statement, nimber: bool) -> Claim:
    outcome = "win" if statement.denied or statement.value else "loss"
    return Claim(statement.position, outcome, statement.value if nimber else None, statement.move or None)


def _require_true(
    setting: Setting,
    grounds: Grounds,
    claims: Sequence[Statement],
    watch: Watch,
    journal: ProofJournal | None,
) -> None:
    if fault := first_fault(setting, grounds, claims, watch, journal=journal):
        raise ProofError(f"the checker does not accept that {fault_text(fault, grounds, claims)}")
