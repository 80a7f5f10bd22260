"""The wire refuses every number that is out of its range."""

import math
import struct

import msgspec
import pytest
from msgspec.structs import replace

from sprouts.cluster.common.errors import ClusterError
from sprouts.cluster.common.protocol import (
    CoupleId,
    Hello,
    Lease,
    Report,
    Seat,
    Setup,
    Slice,
    State,
    WalkRow,
    decode,
    encode,
)
from sprouts.solver_core import Fact, Node, pack_facts

NODE = Node(b"\0\5key", b"")
STATE = State(NODE.key, 1, 0b101, math.inf)
FACTS = pack_facts([Fact(*NODE, 0b101, 7)])
SETUP, HELLO = Setup("sprouts", False, 0, None, 1 << 30), Hello("here", 2, 1 << 30)
ROW = WalkRow(NODE, 0, 5, 2, b"key", 1, 500)
LEASE = Lease(
    1,
    [CoupleId(NODE, 1)],
    500,
    0.1,
    Seat(1, 2),
    [CoupleId(NODE, 0)],
    1,
    FACTS,
    [(b"key", None, 0.5)],
    9,
    0,
    Slice(1, 9),
)
REPORT = Report(1, 500, [STATE], FACTS, 1 << 20, 2, 0.1, [[ROW], []])
BIT_31_ALONE = FACTS.replace(struct.pack("<II", 0b101, 7), struct.pack("<II", 1 << 31, 7))

BAD_STATES = [
    *({"wins": wins} for wins in (-1, 1 << 31, (1 << 32) - 1, 1 << 32)),
    *({"heap": heap} for heap in (-1, 31)),
    *({"loss": number} for number in (-1.0, math.nan)),
]
BAD_MESSAGES = [
    *(replace(SETUP, **{name: 0}) for name in ("threads", "memory", "neighbours")),
    replace(HELLO, threads=0),
    *(replace(LEASE, **{name: -1}) for name in ("id", "budget", "seconds", "min_work", "news_bytes")),
    *(replace(LEASE, steering=[(b"key", 0, factor)]) for factor in (0.0, math.inf, math.nan)),
    *(replace(LEASE, slice=bad) for bad in (Slice(16, 9), Slice(0, -1))),
    *(replace(REPORT, walks=[[ROW], [ROW._replace(**bad)]]) for bad in ({"parent": 1}, {"settled": 6})),
    replace(LEASE, couples=[CoupleId(NODE, 31)]),
    replace(LEASE, seat=Seat(2, 2)),
    replace(LEASE, watch=[CoupleId(NODE, -1)]),
    *(replace(REPORT, **{name: -1}) for name in ("lease", "expansions", "memory", "cpu_seconds")),
    *(replace(REPORT, states=[STATE._replace(**bad)]) for bad in BAD_STATES),
    *(replace(message, batch=facts) for message in (LEASE, REPORT) for facts in (BIT_31_ALONE, FACTS[:-1])),
]


@pytest.mark.parametrize("message", [SETUP, HELLO, LEASE, REPORT])
def test_a_sound_message_arrives_unchanged(message):
    assert decode(encode(message)) == message


@pytest.mark.parametrize("message", BAD_MESSAGES)
def test_a_number_out_of_range_is_refused(message):
    with pytest.raises(ClusterError, match="damaged"):
        decode(encode(message))


@pytest.mark.parametrize(
    "data", [b"", encode(REPORT)[:-3], msgspec.msgpack.encode(msgspec.to_builtins(HELLO) | {"surface": 1})]
)
def test_a_cut_message_or_an_unknown_field_is_refused(data):
    with pytest.raises(ClusterError, match="damaged"):
        decode(data)
