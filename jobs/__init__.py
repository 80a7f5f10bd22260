"""The public API: one call for each command. Everything not named here is internal.

>>> from sprouts import jobs
>>> jobs.solve([5, "0*3.AB|0*4.AB"]).results[0].outcome
'win'
"""

from sprouts.cluster.errors import ClusterError, InputError, StoreError
from sprouts.cluster.store.sources import Source
from sprouts.jobs.census import Census, census
from sprouts.jobs.db import backup, check_store
from sprouts.jobs.export import export
from sprouts.jobs.importing import Imported, import_facts, sources
from sprouts.jobs.moves import Analysis, Move, moves
from sprouts.jobs.proof import Claim, ProofError, ProofProgress, Proved
from sprouts.jobs.prove import export_proof
from sprouts.jobs.query import query
from sprouts.jobs.report import report
from sprouts.jobs.results import Progress, Result, Solution, WorkerProgress
from sprouts.jobs.settings import Resources, Rules
from sprouts.jobs.solve import resume, solve
from sprouts.jobs.status import status
from sprouts.jobs.verify import verify
from sprouts.solver_core import ConflictError, Flag, LimitError

__all__ = [
    "Analysis",
    "Census",
    "Claim",
    "ClusterError",
    "ConflictError",
    "Flag",
    "Imported",
    "InputError",
    "LimitError",
    "Move",
    "Progress",
    "ProofError",
    "ProofProgress",
    "Proved",
    "Resources",
    "Result",
    "Rules",
    "Solution",
    "Source",
    "StoreError",
    "WorkerProgress",
    "backup",
    "census",
    "check_store",
    "export",
    "export_proof",
    "import_facts",
    "moves",
    "query",
    "report",
    "resume",
    "solve",
    "sources",
    "status",
    "verify",
]
