"""Helpers for tests of the commands."""

import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path

# Only a hang takes this long.
PATIENCE = 300
COMMAND = [sys.executable, "-m", "sprouts.jobs"]


def rows(name):
    text = (Path(__file__).parent / "data" / name).read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def start_outcomes(last, play="normal"):
    return [row[play] for row in rows("starts.tsv")[:last]]


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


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
        self.prefix = []
        self._started = []

    def start(self, *args, **streams):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        command = [*self.prefix, *COMMAND, *map(str, args)]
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

    def refusal(self, *args):
        """The message of a command that must exit 2 and change nothing."""
        before = sorted(self.folder.iterdir())
        out, err = self.run(*args, status=2)
        assert not out
        assert sorted(self.folder.iterdir()) == before
        return err

    def kill_started(self):
        for process in self._started:
            process.kill()
            process.wait()
