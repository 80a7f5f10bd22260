"""`status --tree`: the top of a run's proof graph, as of its last save."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from sprouts.cluster.coordinator.outline import Name
from sprouts.cluster.store import RunTable, Store, steering
from sprouts.cluster.store.sources import UncheckedSources
from sprouts.jobs.campaigns.explorer import Explorer, Explorers, Option
from sprouts.jobs.common.settings import StorePath, store_path, whole_number
from sprouts.jobs.formats.text_facts import wins_shown
from sprouts.jobs.solving.results import LIVE_STATES, Progress
from sprouts.jobs.solving.status import chosen_run, status
from sprouts.jobs.solving.targets import Target, saved_targets
from sprouts.jobs.solving.work_left import WorkLeft, evidence_in, work_spent
from sprouts.solver_core import LimitError
from sprouts.solver_core.spelling import printed

DEFAULT_DEPTH = 2
MAX_DEPTH = 100
# Listing a position's moves is slow, and deep trees are wide. So past this depth, the tree goes on only under positions
# that have had this share of the target's work.
FULL_DEPTH, DEEP_SHARE = 4, 1 / 50
MOST_TARGETS = 20


@dataclass(frozen=True)
class TreeNode:
    """A position `depth` moves below a run's target. `outcome` is for the player who moves there.

    `expansions` were spent under it, and `workers` are under it now, by number. `trying` is the position after the move
    that is being tried from it. `analogue` is the position with six spots fewer. Only a target has `work_left` and
    `least_work_left`, as in `Progress`. The two outcomes may rest on the imports in `unchecked_sources`.
    """

    run: int
    target: str
    depth: int
    position: str
    outcome: str
    expansions: int
    preferred: bool
    skipped: bool
    parent: str | None
    workers: list[int] = field(hash=False)
    trying: str | None
    moves: int | None
    moves_settled: int | None
    analogue: str | None
    analogue_outcome: str | None
    work_left: tuple[int, int] | None
    least_work_left: int | None = None
    unchecked_sources: list[int] = field(default_factory=list, hash=False)


def tree(run: int | None = None, depth: int = DEFAULT_DEPTH, *, db: StorePath = None) -> list[TreeNode]:
    """Each position is followed by those below it. Works while the run writes, and changes nothing.

    There is a tree for each target that the run has begun and not finished, or else for its latest. It has every move
    of the target, and below them the options that have had work, are steered, or win or won with six spots fewer.
    """
    whole_number("--tree", depth, 0, MAX_DEPTH)
    path = store_path(db)
    if not (runs := status(path)) and run is None:
        return []
    chosen = chosen_run(runs, run, path, "to show")
    with Store(path) as store:
        return trees_of(store, chosen, depth)


def trees_of(store: Store, run: Progress, depth: int) -> list[TreeNode]:
    if run.rules.game == "choice":  # It is not solved by a search from the top.
        return []
    explorers, marks = Explorers(store), steering.marks(store, run.run)
    begun: list[tuple[Target, Explorer]] = []
    latest: list[tuple[Target, Explorer]] = []
    job = RunTable(store).job(run.run)
    for target in saved_targets(job["targets"], run.rules):
        explorer = explorers.of(target.own_rules(run.rules), target.position)
        if explorer.outline and run.state != "finished":
            begun.append((target, explorer))
        elif target.label == run.target or not latest:
            latest = [(target, explorer)]
        if len(begun) == MOST_TARGETS:
            break
    if run.state != "finished" and not any(target.label == run.target for target, _ in begun):
        begun = [each for each in latest if each[0].label == run.target and each[1].root.outcome == "unknown"] + begun
    return [node for each in begun or latest for node in _Tree(run, *each, marks, job["nimber"]).nodes(depth)]


class _Tree:
    def __init__(
        self, run: Progress, target: Target, explorer: Explorer, marks: list[steering.Mark], nimber: bool
    ) -> None:
        self._run, self._target, self._explorer = run, target, explorer
        self._unchecked, self._left = UncheckedSources(explorer.table), WorkLeft()
        if run.state != "finished" and (spent := work_spent(explorer.outline)):
            evidence = evidence_in(explorer.table.store, target.own_rules(run.rules), target.position, nimber)
            self._left = evidence.work_left(spent)
        self._is_searched = run.state in LIVE_STATES and run.target == target.label
        self._opened: set[str | Name] = set()
        self._steered_lines = {text for mark in marks for text in mark.line}
        # Whether it is preferred: by position, and by couple, since the search cannot tell those of one couple apart.
        self._marked: dict[str | Name | None, bool] = {}
        for (*_, text), preferred in marks:
            self._marked[text] = self._marked[Option(explorer, explorer.game.read(text), None).couple or text] = (
                preferred
            )

    def nodes(self, most_depth: int, option: Option | None = None, depth: int = 0) -> Iterator[TreeNode]:
        option = option or self._explorer.root
        text, children = option.position.text, []
        least_work = 0 if depth < FULL_DEPTH else self._explorer.root.work * DEEP_SHARE
        is_active = option.outcome == "unknown" and (option.work > least_work or text in self._steered_lines)
        # One land turns up in many sums, and listing its moves in each would make the tree grow exponentially.
        is_own = depth <= 1 or text in self._steered_lines
        names: set[str | Name] = {text} if is_own else {branch.name for branch in option.branches}
        # A move's children are listed even at the last depth, to find the reply that is being tried.
        if (is_active or not depth) and (depth < most_depth or depth <= 1) and not names <= self._opened:
            self._opened |= names
            with suppress(LimitError):
                children = option.children()
        yield self._node(option, depth, children)
        if depth < most_depth:
            shown = [child for child in children if not depth or self._is_notable(child)]
            for child in sorted(shown, key=lambda child: (child.outcome == "win", not self._mark(child), -child.work)):
                yield from self.nodes(most_depth, child, depth + 1)

    def _mark(self, option: Option) -> bool | None:
        return self._marked.get(option.position.text, self._marked.get(option.couple))

    def _is_notable(self, option: Option) -> bool:
        if option.outcome == "loss" or self._mark(option) is not None or option.position.text in self._steered_lines:
            return True
        if option.outcome != "unknown" or option.work:
            return option.outcome == "unknown"
        return (analogue := option.analogue()) is not None and analogue.outcome == "loss"

    def _unchecked_behind(self, option: Option | None) -> list[int]:
        """The unchecked imports that its outcome may rest on."""
        if option is None:
            return []
        if option.parent and option.parent.outcome == "loss":  # It is a win for that reason alone.
            return self._unchecked_behind(option.parent)
        return self._unchecked.behind(option.position, wins_shown(False, option.outcome, None, ()))

    def _node(self, option: Option, depth: int, children: list[Option]) -> TreeNode:
        is_open = option.outcome == "unknown" or not depth
        tried = [child for child in children if child.work and child.outcome == "unknown" and is_open]
        trying = max(tried, key=lambda child: (max(b.recent for b in child.branches), child.work), default=None)
        workers = {worker for branch in option.branches for worker in branch.workers}
        moves, settled = _settled_moves(option, children) if is_open else (None, None)
        analogue = option.analogue()
        left = WorkLeft() if depth else self._left
        return TreeNode(
            run=self._run.run,
            target=self._target.label,
            depth=depth,
            position=printed(option.position.text),
            outcome=option.outcome,
            expansions=max(option.work, option.stored_work if option.outcome != "unknown" else 0),
            preferred=self._mark(option) is True,
            skipped=self._mark(option) is False,
            parent=printed(option.parent.position.text) if option.parent else None,
            workers=sorted(workers) if self._is_searched and is_open else [],
            trying=printed(trying.position.text) if trying else None,
            moves=moves,
            moves_settled=settled,
            analogue=printed(analogue.position.text) if analogue else None,
            analogue_outcome=analogue.outcome if analogue else None,
            work_left=left.range,
            least_work_left=left.least,
            unchecked_sources=sorted({*self._unchecked_behind(option), *self._unchecked_behind(analogue)}),
        )


def _settled_moves(option: Option, children: list[Option]) -> tuple[int | None, int | None]:
    """Below the target, the search's own count is the better one, since the store leaves out cheap facts."""
    counted = max((each for each in option.branches if each.options), key=lambda each: each.work, default=None)
    if counted and option.parent:
        return counted.options, counted.settled
    return (len(children), sum(child.outcome != "unknown" for child in children)) if children else (None, None)
