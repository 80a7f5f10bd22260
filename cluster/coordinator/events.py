"""What goes into the coordinator, and what comes out. Workers and targets are numbered, each number once."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from sprouts.cluster.common.protocol import Hello, Lease, Report
from sprouts.cluster.coordinator.pursuit import Pursuit
from sprouts.cluster.coordinator.steering import Wish
from sprouts.solver_core import Fact


class Joined(NamedTuple):
    worker: int
    hello: Hello


class Lost(NamedTuple):
    worker: int


class Reported(NamedTuple):
    worker: int
    report: Report
    lease: Lease | None = None


class Stored(NamedTuple):
    """Facts that went from a worker to the store."""

    facts: Sequence[Fact]


class Steer(NamedTuple):
    """The user's wishes, in place of all earlier ones."""

    target: int
    wishes: Sequence[Wish]


class Begin(NamedTuple):
    target: int
    pursuit: Pursuit


class Halt(NamedTuple):
    """Call the target's leases back, and grant it no more."""

    target: int


class Forget(NamedTuple):
    """The target has ended."""

    target: int


class Grant(NamedTuple):
    worker: int
    lease: Lease


class Cancel(NamedTuple):
    worker: int
    lease: int


class Keep(NamedTuple):
    """Store and share these facts, whatever they cost."""

    facts: Sequence[Fact]


WorkerEvent: TypeAlias = Joined | Lost | Reported
Event: TypeAlias = WorkerEvent | Stored | Steer | Begin | Halt | Forget
Command: TypeAlias = Grant | Cancel | Keep
