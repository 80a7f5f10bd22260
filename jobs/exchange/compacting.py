"""`db compact`: takes out of the kept proofs their repeats, and the cheap values that no target's proof uses.

Those lie under replies that a search gave up. They are found by walking each target's proof afresh, through the kept
values alone. No result rests on a kept value, and an export searches for any that it lacks. So a walk that a gap has
cut short costs some time later, and the costly values, which are few, all stay.
"""

import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sprouts.cluster.store import FactTable, RunTable, Store
from sprouts.cluster.store.batches import Batches
from sprouts.jobs.common.settings import Resources, StorePath, store_path
from sprouts.jobs.common.stopping import call_stoppably
from sprouts.jobs.common.watch import ProofProgress, Watch
from sprouts.jobs.exchange.removal import tables_of
from sprouts.jobs.solving.results import Progress
from sprouts.jobs.solving.targets.target import saved_targets
from sprouts.solver_core import MIN_MEMORY, Flag, Node, Solver, pack_facts, unpack_facts
from sprouts.solver_core.games import shared_game

# About one kept value in 25 took this much work.
COSTLY_WORK = 256
# The walk's solver has this share of the memory. The rest is for the hashes of the values' keys.
SOLVER_SHARE = 0.5

# A game, and whether its play is misère.
_Play = tuple[str, bool]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Compaction:
    """Of the values in a store's kept proofs: how many went as `repeats` and as `unused`, and how many are `kept`."""

    repeats: int
    unused: int
    kept: int


def compact(
    resources: Resources = Resources(),
    *,
    db: StorePath = None,
    stop: Flag | None = None,
    on_progress: Callable[[ProofProgress], None] | None = None,
) -> Compaction:
    """Shrink the kept proofs. It touches no fact that `query` sees. After a stop, the same call finishes the work."""
    path, watch, counts = store_path(db), Watch(resources, stop, on_progress), defaultdict[str, int](int)
    with Store(path):  # A writer would make a store where there is none.
        pass
    with Store(path, write=True, lazy=True) as store:
        targets, unfinished = _targets(store, watch)
        for table in tables_of(store):
            rules, used = (table.rules.partition("/")[0], table.game.misere), None
            if rules in unfinished:
                log.warning("run %d is unfinished, so only repeats go from %s", unfinished[rules], table.rules)
            elif table.proofs and targets[rules]:
                used = _used(table, targets[rules], watch)
            _sift(table.proofs, used, counts, watch)
            _sift(table.given, None, counts, watch)
    return Compaction(counts["repeats"], counts["unused"], counts["kept"])


def _targets(store: Store, watch: Watch) -> tuple[dict[_Play, set[Node]], dict[_Play, int]]:
    """For each game and play: the nodes of the targets of the store's own runs, and the number of an unfinished run."""
    runs, nodes, unfinished = RunTable(store), defaultdict[_Play, set[Node]](set), dict[_Play, int]()
    for run in map(Progress.from_saved, runs.progress().values()):
        saved = [] if run.imported_from or run.rules.game == "choice" else runs.job(run.run)["targets"]
        plays = {run.rules.misere}
        for target in saved_targets(saved, run.rules, partial(watch.step, "reading")):
            plays.add(misere := target.own_rules(run.rules).misere)
            nodes[run.rules.game, misere].update(shared_game(run.rules.game, misere).sum_of(target.position).parts)
        if run.state != "finished" and not run.imported_from:
            unfinished |= {(run.rules.game, misere): run.run for misere in plays}
    return nodes, unfinished


def _used(table: FactTable, targets: set[Node], watch: Watch) -> set[int] | None:
    """The hashes of the keys of the values that the targets' proofs use. None if they do not all fit in memory."""
    solver = Solver(table.game, max(MIN_MEMORY, int(watch.memory * SOLVER_SHARE)), 1, 0, network=b"")
    for batch in table.proofs:
        watch.step("reading")
        solver.learn(batch.facts)
    solver.learn(pack_facts(table.look_up(targets)))

    def walk(stop: Flag) -> None:
        for node in sorted(targets):
            if not stop.is_set() and not solver.cache_stats["table_evictions"]:
                solver.keep_proof(node, stop)

    def keep_going() -> bool:
        watch.step("walking")
        return True

    call_stoppably(walk, keep_going)
    if solver.cache_stats["table_evictions"] or solver.cache_stats["forest_evictions"]:
        log.warning("only repeats go from %s, since its kept proofs need a higher --memory", table.rules)
        return None
    return {hash(fact.key) for fact in unpack_facts(solver.drain_proof())}


def _sift(batches: Batches, used: set[int] | None, counts: dict[str, int], watch: Watch) -> None:
    met = set[int]()

    def rest_of(batch: bytes) -> bytes:
        watch.step("writing", sum(counts.values()))
        rest = []
        for fact in unpack_facts(batch):
            name = hash(fact.key)
            is_wanted = used is None or name in used or fact.work >= COSTLY_WORK
            fate = "repeats" if name in met else "kept" if is_wanted else "unused"
            counts[fate] += 1
            if fate == "kept":
                met.add(name)
                rest.append(fact)
        return pack_facts(rest)

    batches.shrink(rest_of)
