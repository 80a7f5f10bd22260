"""The public exceptions: those that the lower layers define, and those of proofs."""

from sprouts.cluster.common.errors import ClusterError, InputError, StoppedError, StoreError
from sprouts.solver_core import ConflictError, LimitError

__all__ = ["ClusterError", "ConflictError", "InputError", "LimitError", "ProofError", "StoppedError", "StoreError"]


class ProofError(RuntimeError):
    """A proof is false, incomplete or damaged, or an imported fact is false."""
