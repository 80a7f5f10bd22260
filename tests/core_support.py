"""Drives the compiled core directly, with no coordinator and no store."""

import csv
import importlib
import os
import sys
from functools import cache, reduce
from operator import xor
from pathlib import Path

from sprouts.solver_core import Flag


def _compiled(name):
    """From the build in the folder SPROUTS_TEST_CORE, such as one with sanitizers, if that has the module.

    Import this file before anything that loads the module in the usual way.
    """
    folder, full_name = os.environ.get("SPROUTS_TEST_CORE"), f"sprouts.solver_core.{name}"
    if folder and any(Path(folder).glob(f"{name}.*.so")):
        assert full_name not in sys.modules
        sys.path.insert(0, folder)
        sys.modules[full_name] = importlib.import_module(name)
    return importlib.import_module(full_name)


core, checker, prover = map(_compiled, ("_core", "_checker", "_prover"))

ROOT = Path(__file__).parents[1]
MEMORY = 256 << 20
FOREVER = 10**12


def table(name):
    with (ROOT / "tests/data" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def outcome(value):
    return "win" if value else "loss"


def made_up_nodes(count):
    """Each is a land of one boundary, whose spots spell a number in binary, between marks that show where it begins."""
    corners = bytes.maketrans(b"01", b"\0\4")
    spellings = (f"11{number:020b}01".zfill(46) for number in range(count))
    return [(b"\0\x09" + spelling.encode().translate(corners) + b"\3", b"") for spelling in spellings]


class Engine:
    def __init__(self, name="sprouts", misere=False, memory=MEMORY, threads=1, seed=0, **options):
        self.game = core.Game(name, misere)
        self.solver = core.Solver(self.game, memory, threads, seed, options)
        self.expansions = 0

    def wins(self, node, heap, min_work=2**31):
        self.expansions += self.solver.search(node, heap, FOREVER, FOREVER, min_work, Flag())
        return bool(self.solver.state(node, heap)[0] >> heap & 1)

    def node_value(self, node):
        return next(heap for heap in range(core.MAX_HEAP) if not self.wins(node, heap))

    def value(self, position):
        parts, offset = self.game.sum_of(self.game.read(position) if isinstance(position, str) else position)
        return reduce(xor, map(self.node_value, parts), offset)

    def outcome(self, text):
        """Of a position of at most one node."""
        parts, offset = self.game.sum_of(self.game.read(text))
        return outcome(self.wins(*parts, offset) if parts else offset)


@cache
def shared_engine(name="sprouts", misere=False):
    return Engine(name, misere)
