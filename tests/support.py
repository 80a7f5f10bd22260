"""Helpers for tests of the commands."""

import csv
import json
import logging
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from sprouts.cluster.store import FactTable, Store
from sprouts.cluster.store.folder import WRITER_LOCK
from sprouts.jobs import cli
from sprouts.solver_core import Fact, Game, masks

ROOT = Path(__file__).parents[1]
# Only a hang takes this long.
PATIENCE = 300
# A start that no test will finish, in either play.
ENDLESS = 99
COMMAND = [sys.executable, "-m", "sprouts.jobs"]


def rows(name):
    text = (ROOT / "tests/data" / name).read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def start_outcomes(last, play="normal"):
    return [row[play] for row in rows("starts.tsv")[:last]]


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def contents(folder):
    """The bytes of every file under a folder, but for a store's locks, which even a refused command writes to."""
    paths = (path for path in folder.rglob("*") if path.name not in ("lock.mdb", WRITER_LOCK))
    return {path.relative_to(folder): path.read_bytes() if path.is_file() else None for path in paths}


def plant_nimber(db, position, nimber):
    """Stores a land's nimber with no check, so it may be false."""
    game = Game("sprouts", False)
    (node,), offset = game.sum_of(game.read(position))
    with Store(db, write=True) as store:
        table = FactTable(store, "sprouts", False)
        table.add([Fact(*node, masks.mask_of(nimber ^ offset, won=False), 1)])
        table.commit()


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


class Sprouts:
    def __init__(self, folder):
        self.folder = folder
        self.env = {name: value for name, value in os.environ.items() if name != "SPROUTS_DB"}
        self.prefix, self.command = [], COMMAND
        self._started = []

    def start(self, *args, **streams):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        command = [*self.prefix, *self.command, *map(str, args)]
        self._started.append(subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **streams))
        return self._started[-1]

    def run(self, *args, status=0, stdin=""):
        """Standard output and standard error."""
        return self.finish(self.start(*args), status, stdin)

    def finish(self, process, status=0, stdin=""):
        out, err = process.communicate(stdin, PATIENCE)
        assert process.returncode == status, err
        assert "Traceback" not in err
        return out, err

    def json(self, *args, **options):
        return json_lines(self.run(*args, "--json", **options)[0])

    def refusal(self, *args, stdin=""):
        """The message of a command that must exit 2 and change nothing."""
        before = contents(self.folder)
        out, err = self.run(*args, status=2, stdin=stdin)
        assert not out
        assert contents(self.folder) == before
        return err

    def kill_started(self):
        for process in self._started:
            process.kill()
            process.wait()


class Forked(Sprouts):
    """Runs the command in a fork: no start-up to pay, and the test's patches apply. No store may be open meanwhile."""

    def run(self, *args, status=0, stdin=""):
        with ExitStack() as stack:
            streams = [stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")) for _ in range(3)]
            streams[0].write(stdin)
            streams[0].seek(0)
            process = multiprocessing.get_context("fork").Process(target=self._main, args=(args, streams))
            process.start()
            process.join(PATIENCE)
            process.kill()
            for stream in streams:
                stream.seek(0)
            out, err = streams[1].read(), streams[2].read()
        assert process.exitcode in (status if isinstance(status, tuple) else (status,)), (process.exitcode, err)
        assert "Traceback" not in err
        return out, err

    def _main(self, args, streams):
        os.chdir(self.folder)
        os.environ.clear()
        os.environ.update(self.env)
        for number, stream in enumerate(streams):
            os.dup2(stream.fileno(), number)
        sys.stdin, sys.stdout, sys.stderr = streams
        logging.root.handlers.clear()
        sys.argv = ["sprouts", *map(str, args)]
        cli.main()
