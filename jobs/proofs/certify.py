"""`certify`: a proof, spelled out for the small checker. Nothing imported here may load the solver's core."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from sprouts.cluster.common.errors import InputError
from sprouts.jobs.common.output_file import binary_output
from sprouts.jobs.common.settings import Resources
from sprouts.jobs.common.watch import ProofProgress, Watch
from sprouts.jobs.formats.proof_file import TOO_LARGE, Claim
from sprouts.jobs.proofs.checking import check_file
from sprouts.jobs.proofs.verify import read_proof
from sprouts.solver_core import Flag, LimitError, _certifier, _checker


@dataclass(frozen=True)
class Certified:
    """A certificate of these claims is in `file`. `bytes` is its length before any compression."""

    file: str
    misere: bool
    claims: list[Claim]
    positions: int
    bytes: int


def certify(
    proof: str | os.PathLike[str],
    file: str | os.PathLike[str],
    resources: Resources = Resources(),
    *,
    format: str | None = None,
    overwrite: bool = False,
    stop: Flag | None = None,
    on_progress: Callable[[ProofProgress], None] | None = None,
) -> Certified:
    """Write the certificate of a proof of Sprouts, on any surfaces. The file `-` is standard output.

    Raises ProofError if the proof is false or damaged, and StoppedError if it is stopped. Either way no file is left.
    """
    proof_path, watch = Path(proof), Watch(resources, stop, on_progress)
    path = Path("/dev/stdout" if file == "-" else file)
    if path.exists() and proof_path.exists() and path.samefile(proof_path):
        raise InputError(f"{path} is the proof itself: write the certificate to another file")
    source = read_proof(proof_path, format, watch)
    setting, claims, (rewrites, facts) = source.proof()
    if setting.game != "sprouts":
        raise InputError(
            f"certificates are for sprouts, but {proof} is a proof for {setting.game}: use `sprouts verify`"
        )
    if not claims:
        raise InputError(f"{proof} has no line about a start, so it has no claim to certify")
    done = written = 0

    def report(facts_done: int) -> None:
        nonlocal done
        done = facts_done
        watch.step("certifying", done, len(facts))

    with binary_output(path, overwrite, lambda: report(done)) as output:

        def write(text: bytes) -> None:
            nonlocal written
            written += output.write(text)

        rules, statements = _checker.Rules(*setting), _checker.Statements(map(Claim.statement, claims))
        room = watch.memory
        try:
            passed = not source.damage and _certifier.certify(rules, rewrites, facts, statements, room, write, report)
        except MemoryError as error:
            raise LimitError(TOO_LARGE) from error
        if not passed:
            check_file(source, watch)  # It raises the fault, with its line.
            raise InputError(
                f"{proof_path} passes `verify`, but only as some land is spelled elsewhere in it: export it again"
            )
    # A certificate claims no winning move, so none has been checked.
    claims = [replace(claim, winning_move=None) for claim in claims]
    return Certified(os.fspath(file), setting.misere, claims, len(facts), written)
