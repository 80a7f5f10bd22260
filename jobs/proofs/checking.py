"""Runs the independent checker, and puts its faults into words."""

import hashlib
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from sprouts.cluster.common.errors import InputError
from sprouts.jobs.common.errors import ProofError
from sprouts.jobs.common.watch import Watch
from sprouts.jobs.formats.proof_file import PLACE_BYTES, TOO_LARGE, Claim, Grounds, ProofFile, Setting
from sprouts.jobs.proofs.journal import Kind, ProofJournal
from sprouts.solver_core import LimitError, _checker
from sprouts.solver_core._checker import Rewrite, Statement, Statements
from sprouts.solver_core.spelling import printed

CHECKPOINT_SECONDS = 0.5


class Fault(NamedTuple):
    """`statement` is its place among the rewrites, the facts and the claims. One that is `malformed` cannot be read."""

    statement: int
    cause: str
    malformed: bool


@dataclass(frozen=True)
class Proved:
    """What the checker has accepted: the claims, and this many facts under them."""

    file: str
    game: str
    misere: bool
    claims: list[Claim]
    positions: int


@dataclass(frozen=True)
class CheckedShare:
    """Share `part` of `parts` has passed: `checked` of the proof's facts. The claims hold once every share has."""

    file: str
    game: str
    misere: bool
    part: int
    parts: int
    checked: int
    positions: int
    claims_if_all_pass: list[Claim]


def check_file(
    source: ProofFile, watch: Watch, more_claims: Sequence[Claim] = (), journal: ProofJournal | None = None
) -> Proved:
    """Raises ProofError for the first statement that is false or unsupported, and InputError for a malformed one.

    With a `journal`, which must be this very file's, a stopped check goes on where it was.
    """
    whole = check_share(source, watch, more_claims, 1, 1, journal)
    return Proved(whole.file, whole.game, whole.misere, whole.claims_if_all_pass, whole.positions)


def check_share(
    source: ProofFile,
    watch: Watch,
    more_claims: Sequence[Claim],
    part: int,
    parts: int,
    journal: ProofJournal | None = None,
) -> CheckedShare:
    """As `check_file`, but of the facts it checks only one in `parts`, from number `part` on."""
    setting, claims, grounds = source.proof()
    stated = {(claim.position, claim.outcome) for claim in claims}
    claims += [claim for claim in more_claims if (claim.position, claim.outcome) not in stated]
    statements = [claim.statement() for claim in claims]
    share = range(part - 1, len(grounds.facts), parts)
    if fault := first_fault(setting, grounds, statements, watch, share, journal):
        place = source.place_of(fault.statement)
        if fault.malformed:
            raise InputError(f"{place}: {fault.cause}")
        raise ProofError(f"{place}: not proved that {fault_text(fault, grounds, statements)}")
    if source.damage is not None:
        raise source.damage
    path, facts = str(source.file.path), len(grounds.facts)
    return CheckedShare(path, setting.game, setting.misere, part, parts, len(share), facts, claims)


def first_fault(
    setting: Setting,
    grounds: Grounds,
    claims: Sequence[Statement],
    watch: Watch,
    share: range | None = None,
    journal: ProofJournal | None = None,
) -> Fault | None:
    """The first of the rewrites, facts and claims that is false or unsupported. None means that all are true.

    With `share`, the facts whose numbers are not in it are taken on trust. With a `journal`, so are those that
    passed before a stop, as it notes. That needs a share with no gaps.
    """
    rewrites, facts = grounds
    numbers = range(len(facts)) if share is None else share
    numbers, next_note = numbers[journal.last_number(Kind.CHECKED) if journal else 0 :], 0.0

    def on_step(done: int) -> None:
        """No fact below `done` is left to check."""
        nonlocal next_note
        if journal and done > numbers.start and time.monotonic() >= next_note:
            journal.note_number(Kind.CHECKED, done)
            next_note = time.monotonic() + CHECKPOINT_SECONDS
        watch.step("checking", min(done, len(facts)), len(facts))

    rules = _checker.Rules(*setting)
    if watch.resources.uses_ray:
        from sprouts.jobs.proofs.shared_check import first_fault_on_workers  # This loads the solver.

        found = first_fault_on_workers(setting, grounds, claims, watch, numbers)
        return Fault(*found) if found else None
    room = max(0, watch.memory - PLACE_BYTES * len(facts))
    try:
        bounds = numbers.start, numbers.stop, numbers.step
        fault = _checker.check(rules, rewrites, facts, Statements(claims), watch.threads, room, on_step, *bounds)
    except MemoryError as error:
        raise LimitError(TOO_LARGE) from error
    return Fault(fault.statement, fault.cause, fault.malformed) if fault else None


def digest_of(statements: Iterable[Statement]) -> bytes:
    digest = hashlib.sha256()
    for each in statements:
        digest.update(repr((each.position, each.trees, each.value, each.denied)).encode())
    return digest.digest()


def fault_text(fault: Fault, grounds: Grounds, claims: Sequence[Statement]) -> str:
    statements: Iterable[Rewrite | Statement] = chain(grounds.rewrites, grounds.facts, claims)
    return f"{statement_text(next(islice(statements, fault.statement, None)))}: {fault.cause}"


def statement_text(statement: Rewrite | Statement) -> str:
    if isinstance(statement, Rewrite):
        return f"{statement.left} plays as {statement.right} beside a heap of {statement.heap}"
    position = printed(whole_position(statement.position, statement.trees))
    if statement.denied and statement.value == 0:
        return f"{position} is a win"
    return f"{position} {'does not have' if statement.denied else 'has'} the value {statement.value}"


def whole_position(position: str, trees: Sequence[str]) -> str:
    """The one position that a misère statement's large lands and trees make."""
    if not trees:
        return position
    return "+".join(lands for part in (position, *trees) if (lands := part.strip().removesuffix("!"))) or "!"
