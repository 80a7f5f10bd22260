"""Checks and times `sprouts play`, through the requests that its page makes.

play games      300 seeded games against random curves, checked at each move
play answers    how soon the solver's answers come, and how many are proved
"""

import argparse
import sys
import time
from contextlib import closing
from pathlib import Path
from random import Random

import msgspec
import numpy as np

from bench_support import print_header, print_row
from sprouts.jobs.diagrams.record import Record
from sprouts.jobs.diagrams.writing import write_move
from sprouts.jobs.playing.engine import MEMORY
from sprouts.jobs.playing.match import Terms
from sprouts.jobs.playing.table import Ask, Table, Type

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests"))
from drawn_games import new_match, play_seeded
from random_games import random_curve

PROMPT_SECONDS, WANTED_SHARE = 2, 0.95
# The strong opponent is the solver itself, with a table of its own and this long for a move.
OPPONENT_SECONDS = 0.5


def games(first: int, count: int, most_spots: int) -> None:
    """A failed check ends it with an error."""
    matches = [new_match(Record.start(1, misere), memory=MEMORY) for misere in (False, True)]
    won = 0
    for seed in range(first, first + count):
        print(f"seed {seed}", end="\r", file=sys.stderr)
        won += play_seeded(seed, most_spots, matches[seed % 2])
    print(f"{count} games passed, in {time.process_time():.0f} CPU seconds.")
    print(f"The solver won {won}, and in the other {count - won} it never had a win.")


def timed_game(spots: int, misere: bool, seed: int) -> list[tuple[float, float, bool]]:
    """Each answer's seconds, CPU seconds and proof. The table starts empty, and the solver gets no time to ponder."""
    rng, start = Random(f"{spots} {seed}"), Record.start(spots, misere)
    answers = []
    with (
        closing(new_match(start, Terms(second=seed % 2 == 1), seed=seed, memory=MEMORY)) as match,
        closing(new_match(start, think=OPPONENT_SECONDS, seed=seed)) as opponent,
    ):
        table = Table(match)
        while not match.winner:
            match.ponderer.pause()
            if match.is_solvers_turn:
                began = time.monotonic(), time.process_time()
                state = table.state(table.handle(Ask(table.version, "answer")))
                msgspec.json.encode(state)
                is_proved = "(proved)" in state.view.steps[-1].text
                answers.append((time.monotonic() - began[0], time.process_time() - began[1], is_proved))
            else:
                opponent.record = match.record
                curve = opponent.answer().curve if seed // 2 % 2 else random_curve(match.record.diagram, rng)
                assert not table.handle(Type(table.version, str(write_move(match.record.diagram, curve)))).refusal
    return answers


def answers(most_normal: int, most_misere: int, sizes: int, count: int) -> None:
    """Of each four games, the solver starts in two, and two are against random moves and two against its own."""
    print_header("play", "spots", "answers", "proved within 2 s", "within 2 CPU s", "median, s", "95%, s", "most, s")
    shares = []
    for misere, most in ((False, most_normal), (True, most_misere)):
        starts = range(max(1, most - sizes + 1), most + 1)
        rows = [row for spots in starts for seed in range(count) for row in timed_game(spots, misere, seed)]
        seconds, cpu_seconds, proved = map(np.array, zip(*rows, strict=True))
        shares.append([np.mean(proved & (each <= PROMPT_SECONDS)) for each in (seconds, cpu_seconds)])
        times = (f"{each:.2f}" for each in np.percentile(seconds, [50, 95, 100]))
        name = "misère" if misere else "normal"
        print_row(name, f"{starts[0]}-{most}", len(rows), *(f"{share:.1%}" for share in shares[-1]), *times)
    if min(share for share, _ in shares) < WANTED_SHARE:
        sys.exit(f"fewer than {WANTED_SHARE:.0%} were proved in time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for run, defaults in (
        (games, {"first": 0, "count": 300, "most_spots": 15}),
        (answers, {"most_normal": 20, "most_misere": 12, "sizes": 3, "count": 4}),
    ):
        command = commands.add_parser(run.__name__, description=run.__doc__)
        command.set_defaults(run=run)
        for name, default in defaults.items():
            command.add_argument(f"--{name.replace('_', '-')}", type=int, default=default)
    values = vars(parser.parse_args())
    values.pop("run")(**values)


if __name__ == "__main__":
    main()
