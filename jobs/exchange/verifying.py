"""`import --verify`: has the checker accept every fact, and keeps its work in the store's folder across a stop."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sprouts.cluster.common.protocol import build_id
from sprouts.cluster.store.folder import VERIFYING
from sprouts.jobs.common.errors import InputError, ProofError, StoreError
from sprouts.jobs.common.settings import Rules
from sprouts.jobs.common.watch import Watch
from sprouts.jobs.formats.proof_file import ProofFile
from sprouts.jobs.proofs.checking import check_file, digest_of
from sprouts.jobs.proofs.journal import ProofJournal, open_journal
from sprouts.jobs.proofs.prove import Doubt, check_values
from sprouts.solver_core._checker import Statement


class Verifier:
    """A check's files are named after what it checks, so the work on one import is never taken for another's."""

    def __init__(self, folder: Path, watch: Watch) -> None:
        self._folder, self._watch = folder, watch
        self._names: list[str] = []

    def check_proof(self, proof: ProofFile) -> None:
        def check(_: Path, journal: ProofJournal) -> None:
            check_file(proof, self._watch, journal=journal)

        self._once(proof.file.format.encode() + proof.file.sha256.digest(), check)

    def check_list(self, statements: Sequence[Statement], rules: Rules) -> Doubt | None:
        def check(work: Path, journal: ProofJournal) -> Doubt | None:
            return check_values(statements, rules, self._watch, work, journal)

        return self._once(str(rules).encode() + digest_of(self._stepping(statements)), check)

    def discard(self) -> None:
        for name in self._names:
            for path in self._folder.glob(f"{name}.*"):
                path.unlink(missing_ok=True)

    def _stepping(self, statements: Sequence[Statement]) -> Iterator[Statement]:
        for done, statement in enumerate(statements):
            self._watch.step("reading", done, len(statements))
            yield statement

    def _once(self, subject: bytes, check: Callable[[Path, ProofJournal], Doubt | None]) -> Doubt | None:
        """Unless it passed before a stop that came in a later check, or while the facts were written."""
        job = build_id().encode() + subject
        self._names.append(hashlib.sha256(job).hexdigest())
        path = self._folder / self._names[-1]
        if path.with_suffix(".passed").exists():
            return None
        with open_journal(path.with_suffix(".checked"), job, ()) as journal:
            if not (doubt := check(path.with_suffix(".proof"), journal)):
                path.with_suffix(".passed").touch()
        return doubt


@contextmanager
def verifier_for(store: Path, watch: Watch) -> Iterator[Verifier]:
    """Its files are removed once the block ends, or finds the input bad. After any other failure they are of use."""
    folder = store / VERIFYING
    made = [folder, *(each for each in folder.absolute().parents if not each.exists())]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"cannot write the store {store}: {error.strerror}") from error
    verifier = Verifier(folder, watch)
    try:
        yield verifier
        verifier.discard()
    except (InputError, ProofError):
        verifier.discard()
        raise
    finally:
        with suppress(OSError):  # One that is not empty stays.
            for each in made:
                each.rmdir()
