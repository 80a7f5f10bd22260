"""What interfaces.py times: each feature as a command and as a call, with the targets for their speed."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from features.inputs import FULL, MISERE, ONE, ROOT, SMALL, Inputs, Size, private
from sprouts import jobs

LIMITS = ("--threads", 1, "--memory", "4G")
LARGE_PROOF, LARGE_PROOF_FACTS = ROOT / "jobs/proofs/library/misere-22-23.pack", 575_877


class Figure(NamedTuple):
    """`unit` is one of interfaces.py's."""

    unit: str
    target: float | None = None


class Case(NamedTuple):
    """The words of a command and the same work as a call. It runs in an empty folder, on `count` facts or positions."""

    input: str
    words: Sequence[object] | None
    call: Callable[[], object] | None
    count: int = 1
    figures: Sequence[Figure] = (Figure("s"),)


def start_up(given: Inputs) -> Case:
    return Case("--version", ["--version"], None)


def solve(given: Inputs) -> Case:
    starts = f"1-{given.size.normal}"
    words = ["solve", starts, "--seed", given.seed, *LIMITS]
    return Case(starts, words, partial(jobs.solve, starts, resources=ONE, seed=given.seed))


def solve_misere(given: Inputs) -> Case:
    starts = f"1-{given.size.misere}"
    words = ["solve", starts, "--misere", "--seed", given.seed, *LIMITS]
    return Case(starts, words, partial(jobs.solve, starts, MISERE, ONE, seed=given.seed))


def solve_choice(given: Inputs) -> Case:
    spots = given.size.choice
    words = ["solve", spots, "--game", "choice", *LIMITS]
    return Case(f"{spots} spots", words, partial(jobs.solve, [spots], jobs.Rules("choice"), ONE))


def solve_batch(given: Inputs) -> Case:
    count = min(given.size.positions, 10_000)
    file = given.positions(count, 4, 12)
    words, call = ["solve", "--positions", file, *LIMITS], partial(jobs.solve, file, resources=ONE)
    return Case(f"{count:,} positions", words, call, count, _rate(given, None))


def solve_family(given: Inputs) -> Case:
    text, values = "0*{a}.AB|0*{b}.AB", f"0-{given.size.game}"
    words = ["solve", text, "--for", f"a={values}", "--for", f"b={values}", "--period", *LIMITS]
    family = jobs.Family(text, a=values, b=values)
    return Case(f"a and b in {values}", words, lambda: jobs.periods(jobs.solve(family, resources=ONE).results))


def session(given: Inputs) -> Case:
    positions = given.positions(101, 3, 5).read_text().split()

    def call() -> None:
        with jobs.Session(resources=ONE) as opened:
            _each(opened.solve, positions)

    return Case("101 positions, a call each", None, call, len(positions), [Figure("ms each")])


def facts(given: Inputs) -> Case:
    db = given.solved()
    return Case(f"1-{given.size.normal}", None, lambda: sum(1 for _ in jobs.facts(db=db)))


def solve_tiny(given: Inputs, rules: jobs.Rules, target: float) -> Case:
    """The first call of a process loads the networks, so it is not timed."""
    first, *others = given.positions(101, 3, 5).read_text().split()
    jobs.solve([first], rules, ONE)
    call = partial(_each, lambda position: jobs.solve([position], rules, ONE), others)
    return Case("100 positions, a call each", None, call, len(others), [Figure("ms each", target)])


def resume(given: Inputs) -> Case:
    db = private(given.solved())
    return Case(f"1-{given.size.normal}, finished", ["resume", 1, "--db", db], partial(jobs.resume, 1, db=db))


def query_one(given: Inputs) -> Case:
    db, starts = given.solved(), [1 + number % given.size.normal for number in range(1_000)]
    jobs.query([1], db=db)
    call = partial(_each, lambda spots: jobs.query([spots], db=db), starts)
    return Case(f"1-{given.size.normal}, a call each", None, call, len(starts), [Figure("ms each", 0.3)])


def query(given: Inputs) -> Case:
    db, count = given.solved(), given.size.positions
    file = given.positions(count, 4, given.size.normal)
    words, call = ["query", "--positions", file, "--json", "--db", db], partial(jobs.query, file, db=db)
    return Case(f"{count:,} positions", words, call, count, _rate(given, 100_000))


def moves(given: Inputs) -> Case:
    db, spots = private(given.solved()), given.size.game
    call = partial(jobs.moves, spots, resources=ONE, db=db)
    return Case(f"{spots} spots", ["moves", spots, "--db", db, *LIMITS], call)


def analyse(given: Inputs) -> Case:
    db, file = private(given.solved()), given.record()
    words = ["analyse", file, "--html", "game.html", "--db", db, *LIMITS]
    call = partial(jobs.analyse, file, resources=ONE, html="game.html", db=db)
    return Case(f"a game of {given.size.game} spots", words, call)


def draw(given: Inputs) -> Case:
    record = given.record().read_text()
    return Case(f"a game of {given.size.game} spots", ["draw", record, "a.svg"], partial(jobs.draw, record, "a.svg"))


def play(given: Inputs) -> Case:
    spots = given.size.game
    call = partial(jobs.play, spots, lines=[], second=True, seed=given.seed, on_event=lambda _: None)
    return Case(f"the first move from {spots} spots", ["play", spots, "--text", "--second", "--seed", given.seed], call)


def status(given: Inputs) -> Case:
    db = given.solved()
    return Case("two runs", ["status", "--db", db], partial(jobs.status, db))


def tree(given: Inputs) -> Case:
    db = given.stopped()
    return Case("a stopped run", ["status", "--tree", 3, "--db", db], partial(jobs.tree, None, 3, db=db))


def steer(given: Inputs) -> Case:
    db = private(given.stopped())
    move = jobs.tree(db=db)[-1].position
    return Case("a stopped run", ["steer", "--skip", move, "--db", db], partial(jobs.steer, skip=move, db=db))


def report(given: Inputs) -> Case:
    db = given.solved()
    return Case(f"1-{given.size.normal}", ["report", "a.html", "--db", db], partial(jobs.report, "a.html", db=db))


def census(given: Inputs) -> Case:
    spots = given.size.census
    figures = [Figure("s", 15 if spots == 6 else None)]
    return Case(f"{spots} spots", ["census", spots], partial(jobs.census, spots), figures=figures)


def import_facts(given: Inputs, extension: str) -> Case:
    file, count = given.fact_file(extension)
    call = partial(jobs.import_facts, [file], resources=ONE)
    # Only one fact in twenty is a value. For so few, the import's spot check takes most of the time.
    figures = [Figure("s")] if extension == "spr" else _rate(given, 150_000)
    return Case(f"{count:,} facts", ["import", file, *LIMITS], call, count, figures)


def import_store(given: Inputs) -> Case:
    db, (_, count) = given.imported(), given.fact_file("msgpack")
    call = partial(jobs.import_facts, [db], resources=ONE)
    return Case(f"{count:,} facts", ["import", db, *LIMITS], call, count, _rate(given, 150_000))


def import_verified(given: Inputs) -> Case:
    file = given.proof(misere=False)
    call = partial(jobs.import_facts, [file], resources=ONE, verify=True)
    return Case(f"the proof of {given.size.normal}", ["import", file, "--verify", *LIMITS], call)


def export(given: Inputs, extension: str) -> Case:
    """The count is of the facts that it reads, of which `spr` writes only the values."""
    db, (_, count), file = given.imported(), given.fact_file("msgpack"), f"facts.{extension}"
    call = partial(jobs.export, file, db=db)
    return Case(f"{count:,} facts", ["export", file, "--db", db], call, count, _rate(given, 300_000))


def remove_source(given: Inputs) -> Case:
    db, (_, count) = private(given.imported()), given.fact_file("msgpack")
    words, call = ["sources", "--remove", 1, "--yes", "--db", db], partial(jobs.remove_source, 1, db=db)
    return Case(f"{count:,} facts", words, call, count, _rate(given, None))


def export_proof(given: Inputs, misere: bool) -> Case:
    db, spots = given.solved(), given.size.misere if misere else given.size.normal
    words = ["export", "proof.msgpack", "--proof-of", spots, *["--misere"] * misere, "--db", db, *LIMITS]
    call = partial(jobs.export_proof, "proof.msgpack", [spots], jobs.Rules(misere=misere), ONE, db=db)
    return Case(f"{spots} spots", words, call)


def verify(given: Inputs, misere: bool) -> Case:
    file, spots = given.proof(misere), given.size.misere if misere else given.size.normal
    return Case(f"{spots} spots", ["verify", file, *LIMITS], partial(jobs.verify, file, ONE))


def verify_library(given: Inputs) -> Case:
    figures = [Figure("ms each", 0.7 / 3), Figure("bytes each", 400)]
    return Case("misère 22-23", ["verify", LARGE_PROOF, *LIMITS], None, LARGE_PROOF_FACTS, figures)


def verify_part(given: Inputs) -> Case:
    words = ["verify", LARGE_PROOF, "--part", "1/100", *LIMITS]
    return Case("1/100 of misère 22-23", words, None, LARGE_PROOF_FACTS, [Figure("s"), Figure("bytes each", 400)])


def verify_load(given: Inputs, misere: bool) -> Case:
    """The target is 10 million facts in 4 GB."""
    (file, share), count = given.load(misere), given.size.stored
    words = ["verify", file, "--part", share, "--threads", 1, "--memory", "16G"]
    return Case(f"{count:,} made-up facts", words, None, count, [Figure("bytes each", 400)])


def certify(given: Inputs) -> Case:
    file = given.proof(misere=False)
    return Case(f"{given.size.normal} spots", ["certify", file, "a.txt"], partial(jobs.certify, file, "a.txt"))


def db_check(given: Inputs) -> Case:
    db = given.filled()
    return _whole_store(given, ["db", "check", "--db", db], partial(jobs.check_store, db))


def db_backup(given: Inputs) -> Case:
    db = given.filled()
    return _whole_store(given, ["db", "backup", "copy", "--db", db], partial(jobs.backup, "copy", db=db))


def first_build(given: Inputs) -> Case:
    """Of the checkout that the build runs from, with the build tools that scripts/sprouts has installed."""
    checkout = Path(jobs.__file__).resolve().parents[1]
    command = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation", checkout]
    env = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "CCACHE_DISABLE": "1"}
    return Case("a wheel", None, partial(subprocess.run, command, env=env, check=True), figures=[Figure("s", 100)])


def _each(call: Callable[..., object], items: Sequence[object]) -> None:
    for item in items:
        call(item)


def _rate(given: Inputs, target: float | None) -> list[Figure]:
    return [Figure("s") if given.size == SMALL else Figure("a second", target)]


def _whole_store(given: Inputs, words: list[object], call: Callable[[], object]) -> Case:
    """The target is 10 million facts in 20 seconds."""
    return Case(f"{given.size.stored:,} facts", words, call, given.size.stored, _rate(given, 500_000))


# The names of the rows that have a target.
WITH_TARGETS = "query one|solve tiny|verify (part|l)|first build|(query|census|..port msgpack|db .*), large, call"
Maker = Callable[[Inputs], Case]
# These are timed at both sizes, and in both ways.
_EVERY_WAY: dict[str, Maker] = {
    "solve": solve,
    "solve misere": solve_misere,
    "solve choice": solve_choice,
    "solve batch": solve_batch,
    "solve family": solve_family,
    "resume": resume,
    "query": query,
    "moves": moves,
    "analyse": analyse,
    "draw": draw,
    "play": play,
    "status": status,
    "tree": tree,
    "steer": steer,
    "report": report,
    "census": census,
    "import msgpack": partial(import_facts, extension="msgpack"),
    "import store": import_store,
    "import verified": import_verified,
    "export msgpack": partial(export, extension="msgpack"),
    "remove source": remove_source,
    "export proof": partial(export_proof, misere=False),
    "export proof misere": partial(export_proof, misere=True),
    "verify": partial(verify, misere=False),
    "verify misere": partial(verify, misere=True),
    "certify": certify,
    "db check": db_check,
    "db backup": db_backup,
}


class Row(NamedTuple):
    feature: str
    make: Maker
    size: Size
    way: str

    @property
    def name(self) -> str:
        return f"{self.feature}, {self.size.name}, {self.way}"


def rows(large: Size) -> Iterator[Row]:
    yield Row("start-up", start_up, SMALL, "command")
    yield Row("query one", query_one, large, "call")
    yield Row("solve tiny", partial(solve_tiny, rules=jobs.Rules(), target=5), SMALL, "call")
    yield Row("solve tiny misere", partial(solve_tiny, rules=MISERE, target=10), SMALL, "call")
    yield Row("session", session, SMALL, "call")
    yield Row("facts", facts, large, "call")
    for feature, make in _EVERY_WAY.items():
        yield from (Row(feature, make, size, way) for size in (SMALL, large) for way in ("command", "call"))
    for extension in ("jsonl", "csv", "spr"):
        yield Row(f"import {extension}", partial(import_facts, extension=extension), large, "call")
        yield Row(f"export {extension}", partial(export, extension=extension), large, "call")
    yield Row("verify part", verify_part, large, "command")
    yield Row("verify load", partial(verify_load, misere=False), large, "command")
    yield Row("verify load misere", partial(verify_load, misere=True), large, "command")
    if large == FULL:
        yield Row("verify library", verify_library, large, "command")
        yield Row("first build", first_build, large, "call")
