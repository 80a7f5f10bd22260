"""The seeded inputs of interfaces.py. Each is made when it is first wanted, and kept.

Files that a user would bring are made once, by the build that runs the benchmark. Each build makes its own stores.
"""

import shutil
import sys
from collections.abc import Callable
from itertools import count, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from sprouts import jobs

ROOT = Path(__file__).resolve().parents[3]
ONE = jobs.Resources(threads=1, memory="4G")
MISERE = jobs.Rules(misere=True)
# No benchmark finishes this start.
ENDLESS = 99


class Size(NamedTuple):
    """Spots for the most part, and otherwise counts."""

    name: str
    normal: int
    misere: int
    game: int
    census: int
    choice: int
    positions: int
    facts: int
    stored: int


SMALL = Size("small", normal=8, misere=6, game=4, census=3, choice=2, positions=10, facts=100, stored=1_000)
QUICK = Size("large", 20, 12, game=11, census=5, choice=3, positions=5_000, facts=100_000, stored=500_000)
FULL = Size("large", 29, 17, game=13, census=6, choice=3, positions=100_000, facts=1_000_000, stored=10_000_000)


class Inputs(NamedTuple):
    """`shared` is a folder for all builds, and `own` one for this build."""

    shared: Path
    own: Path
    size: Size
    seed: int

    def positions(self, number: int, fewest_spots: int, most_spots: int) -> Path:
        """Distinct positions, each a few random moves from a start."""

        def write(file: Path) -> None:
            rng, found = Random(self.seed), dict[str, None]()
            while len(found) < number:
                position = jobs.Position(rng.randint(fewest_spots, most_spots))
                for _ in range(rng.randint(1, 6)):
                    if children := position.children():
                        position = rng.choice(children)
                        found |= dict.fromkeys(map(str, rng.sample(children, min(len(children), 1 + number // 500))))
            file.write_text("".join(f"{text}\n" for text in islice(found, number)))

        return _kept(self.shared / f"positions-{number}-{fewest_spots}-{most_spots}.txt", write)

    def record(self) -> Path:
        """A whole game of random moves, in normal play."""

        def write(file: Path) -> None:
            sys.path.append(str(ROOT / "tests"))
            from random_games import random_record

            records = (random_record(2 * seed, self.size.game) for seed in count(self.seed))
            file.write_text(next(record for record in records if record.startswith(f"{self.size.game}+")))

        return _kept(self.shared / f"game-{self.size.game}.txt", write)

    def fact_file(self, extension: str) -> tuple[Path, int]:
        """An export of the first facts that a long search proves, and how many it has: `spr` takes only values."""

        def search(db: Path) -> None:
            from features.searched_facts import fill

            fill(db, self.size.facts)

        def export(folder: Path) -> None:
            folder.mkdir()
            db = _kept(self.shared / f"searched-{self.size.facts}", search)
            (folder / "count").write_text(str(int(jobs.export(folder / f"facts.{extension}", db=db))))

        folder = _kept(self.shared / f"{extension}-{self.size.facts}", export)
        return folder / f"facts.{extension}", int((folder / "count").read_text())

    def solved(self) -> Path:
        """A store with all the starts of this size, in both plays, and the proofs that their searches kept."""

        def solve(db: Path) -> None:
            jobs.solve(f"1-{self.size.normal}", resources=ONE, seed=self.seed, db=db)
            jobs.solve(f"1-{self.size.misere}", MISERE, ONE, seed=self.seed, db=db)

        return _kept(self.own / f"solved-{self.size.name}", solve)

    def stopped(self) -> Path:
        """A store with a run that was stopped in the middle of its one target."""

        def solve(db: Path) -> None:
            def stop_in_time(progress: jobs.Progress) -> None:
                if progress.expansions > 50 * self.size.normal**2:
                    stop.set()

            stop = jobs.Flag()
            jobs.solve([ENDLESS], resources=ONE, seed=self.seed, db=db, stop=stop, on_progress=stop_in_time)

        return _kept(self.own / f"stopped-{self.size.name}", solve)

    def imported(self) -> Path:
        file, _ = self.fact_file("msgpack")
        return _kept(
            self.own / f"imported-{self.size.name}", lambda db: jobs.import_facts([file], resources=ONE, db=db)
        )

    def filled(self) -> Path:
        """A store too large to import in good time. Its facts are about no position."""

        def fill_store(db: Path) -> None:
            from sprouts.cluster.store import FactTable, Store
            from sprouts.solver_core import Fact

            # Keys in order are far quicker to store.
            rng, step = Random(self.seed), 2**64 // self.size.stored
            heads = ((n * step + rng.randrange(step)).to_bytes(8, "big") for n in range(self.size.stored))
            with Store(db, write=True) as store:
                table = FactTable(store, "sprouts", False)
                table.add(Fact(b"\0" + head + rng.randbytes(23), b"", 1, int(1 / (1 - rng.random()))) for head in heads)
                table.commit()

        return _kept(self.own / f"filled-{self.size.name}", fill_store)

    def load(self, misere: bool) -> tuple[Path, str]:
        """A file that is as hard to hold as a large proof, and the share of it that passes."""

        def write(folder: Path) -> None:
            import proofs

            folder.mkdir()
            proofs.write_load(folder / "proof.msgpack", self.size.stored, misere)
            (folder / "share").write_text(proofs.LOAD_SHARE)

        folder = _kept(self.shared / f"load-{self.size.stored}-{misere}", write)
        return folder / "proof.msgpack", (folder / "share").read_text()

    def proof(self, misere: bool) -> Path:
        rules, spots = (MISERE, self.size.misere) if misere else (jobs.Rules(), self.size.normal)
        return _kept(
            self.own / f"proof-{spots}-{misere}.msgpack",
            lambda file: jobs.export_proof(file, [spots], rules, ONE, db=self.solved()),
        )


def private(store: Path) -> Path:
    """A copy in the working folder, for a command that writes."""
    return _kept(Path("copy.db"), lambda copy: shutil.copytree(store, copy))


def _kept(path: Path, make: Callable[[Path], object]) -> Path:
    if not path.exists():
        unfinished = path.with_name(f"unfinished-{path.name}")
        shutil.rmtree(unfinished, ignore_errors=True)
        make(unfinished)
        unfinished.rename(path)
    return path
