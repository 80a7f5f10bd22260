"""The tuning suite: subgoals from real large searches, listed in suite.tsv. Tune on one half, and report the other.

.venv/bin/python scripts/bench/suite.py --misere waste
.venv/bin/python scripts/bench/suite.py ablation
.venv/bin/python scripts/bench/suite.py --half tuning tune --minutes 60
"""

import random
from collections.abc import Sequence
from statistics import geometric_mean
from typing import TYPE_CHECKING, NamedTuple

import click

from bench_support import print_header, print_row
from sprouts.solver_core import default_options
from subgoals import Bench, Spent, Subgoal, read_subgoals
from waste import print_waste, read_meter

if TYPE_CHECKING:
    import optuna

ABLATIONS = {
    "nothing": {},
    "the learned costs": {
        "loss_learned": 0,
        "win_learned": 0,
        "loss_moves": 2,
        "loss_bits": 0,
        "win_moves": 1.2,
        "win_bits": 1.6,
    },
    "the history of replies": {"history": 0},
    "scouting": {"scout_share": 0},
    "the network": {"network": 0},
    "rewrites": {"rewrites": 0},
    "early exit": {"early_exit": 0},
    "the kept children": {"kept_children": 0},
}
# The options that `tune` moves, and how far either way.
SPREADS = {
    "loss_learned": 0.25,
    "loss_complexity": 0.25,
    "loss_moves": 0.4,
    "win_learned": 0.25,
    "win_complexity": 0.25,
    "win_moves": 0.3,
    "win_bits": 1.5,
    "trust": 0.25,
    "heap_cost": 0.3,
    "part_cost": 1.0,
    "history": 0.4,
}


class Suite(NamedTuple):
    misere: bool
    half: str
    subgoals: list[Subgoal]
    seed: int
    budget: int

    def summary(self, spent: Sequence[Spent]) -> list[str]:
        return [
            f"{geometric_mean(max(1, each.expansions) for each in spent):,.0f}",
            f"{sum(each.expansions for each in spent):,}",
            f"{sum(each.cpu_seconds for each in spent):.1f}",
            f"{sum(each.expansions >= self.budget for each in spent)} of {len(spent)}",
        ]


SUMMARY = ("expansions, geometric mean", "expansions, in all", "CPU seconds", "given up")


@click.group(help=__doc__)
@click.option("--misere", is_flag=True)
@click.option("--half", type=click.Choice(["tuning", "test"]), default="test")
@click.option("--first", type=int, help="Only this many of the subgoals.")
@click.option("--seed", default=2, help="The subgoals were chosen by their cost with seed 1.")
@click.option("--budget", default=1_000_000, help="Expansions after which a subgoal is given up.")
@click.pass_context
def main(context: click.Context, misere: bool, half: str, first: int | None, seed: int, budget: int) -> None:
    context.obj = Suite(misere, half, read_subgoals(misere, half)[:first], seed, budget)


@main.command()
@click.pass_obj
def waste(suite: Suite) -> None:
    """Where the expansions went, over the subgoals that are solved within the budget."""
    bench, in_proofs, all_detours = Bench(suite.misere), 0, []
    for subgoal in suite.subgoals:
        solver = bench.solver(suite.seed)
        solver.start_trace()
        if bench.solve(solver, subgoal, suite.budget).expansions < suite.budget:
            in_proof, detours = read_meter(solver, *bench.couple(subgoal))
            in_proofs += in_proof
            all_detours += detours
    print_waste(in_proofs, all_detours)


@main.command()
@click.pass_obj
def ablation(suite: Suite) -> None:
    """Each technique left out in turn."""
    bench = Bench(suite.misere)
    print_header("left out", *SUMMARY)
    for name, options in ABLATIONS.items():
        if not (suite.misere and "rewrites" in options):  # Misère trees are grown with them.
            spent = [bench.solve(bench.solver(suite.seed, options), each, suite.budget) for each in suite.subgoals]
            print_row(name, *suite.summary(spent))


@main.command()
@click.option("--minutes", default=10.0)
@click.option("--each", default=4, help="Subgoals in a trial, each with a seed of its own.")
@click.pass_obj
def tune(suite: Suite, minutes: float, each: int) -> None:
    """Looks for better options, by CMA-ES. It needs the `train` extra."""
    import optuna

    if suite.half == "test":
        raise click.UsageError("the test half must stay out of tuning: give --half tuning")
    bench, defaults, rng = Bench(suite.misere), default_options(suite.misere), random.Random(suite.seed)
    generation = 8
    jobs: list[tuple[Subgoal, int]] = []

    def cost(trial: "optuna.Trial") -> float:
        # The trials of a generation are ranked against each other, so they get the same subgoals.
        if trial.number % generation == 1 or not jobs:
            jobs[:] = [(subgoal, rng.randrange(1 << 30)) for subgoal in rng.sample(suite.subgoals, each)]
        options = {
            name: trial.suggest_float(name, defaults[name] - spread, defaults[name] + spread)
            for name, spread in SPREADS.items()
        }
        spent = [bench.solve(bench.solver(seed, options), subgoal, suite.budget) for subgoal, seed in jobs]
        return geometric_mean(one.cpu_seconds + 0.1 for one in spent)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.CmaEsSampler(sigma0=0.25, popsize=generation, seed=suite.seed))
    study.optimize(cost, timeout=60 * minutes)
    # The best trial is only the luckiest. The last generations lie around the sampler's estimate.
    last = study.trials[-2 * generation :]
    print_header("option", "default", f"after {len(study.trials)} trials")
    for name in SPREADS:
        print_row(name, f"{defaults[name]:.2f}", f"{sum(trial.params[name] for trial in last) / len(last):.2f}")


if __name__ == "__main__":
    main()
