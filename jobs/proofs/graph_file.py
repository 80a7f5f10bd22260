"""A proof as a graph in Graphviz's DOT language: an arrow leads from each claim or fact to each fact that it uses."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from sprouts.jobs.common.watch import Watch
from sprouts.jobs.formats.proof_file import Proof
from sprouts.jobs.proofs.checking import whole_position
from sprouts.solver_core import _checker, _prover
from sprouts.solver_core.spelling import printed


def write_graph(proof: Proof, output: BinaryIO, written_by: str, watch: Watch) -> None:
    output.writelines(f"{line}\n".encode() for line in _lines(proof, written_by, watch))


def _lines(proof: Proof, written_by: str, watch: Watch) -> Iterator[str]:
    """The notation has no quote or backslash, so a position can stand in a label as it is."""
    setting, claims, (rewrites, facts) = proof
    statements = _checker.Statements(claim.statement() for claim in claims)
    cited = _prover.citations(_checker.Rules(*setting), rewrites, facts, statements, partial(watch.step, "writing"))
    yield f"// A proof for {setting.game}, {'misère' if setting.misere else 'normal'} play, written by {written_by}"
    yield "digraph proof {"
    yield "  rankdir=LR;"
    yield '  node [shape=box, fontname="monospace"];'
    for number, claim in enumerate(claims):
        label = [claim.position, claim.outcome + (f", nimber {claim.nimber}" if claim.nimber else "")]
        label += [f"winning move: to {claim.winning_move}"] if claim.winning_move else []
        yield f'  claim{number} [label="' + "\\n".join(label) + '", peripheries=2];'
    for number, fact in enumerate(facts):
        yield f'  fact{number} [label="{printed(whole_position(fact.position, fact.trees))}\\nvalue {fact.value}"];'
    for number, used in enumerate(cited):
        name = f"fact{number}" if number < len(facts) else f"claim{number - len(facts)}"
        yield from (f"  {name} -> fact{other};" for other in sorted(used))
    yield "}"
