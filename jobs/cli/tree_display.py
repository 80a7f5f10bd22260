"""Text for people: a run's tree, and its steering."""

from __future__ import annotations

from collections import Counter

from sprouts import jobs
from sprouts.jobs.cli.display import unchecked_text
from sprouts.jobs.reporting.run_rows import work_left_text

# Below a target's moves, only this many options of a position are shown, apart from the steered ones.
MOST_OPTIONS = 3
MOST_WORKERS = 4
_COLUMNS = "  {:<5} {:>13} {:>9}  {:<12}  {}"
_STATES = {"loss": "wins", "win": "loses", "unknown": "open"}


def tree_text(nodes: list[jobs.TreeNode]) -> str:
    """A move is said to win or lose for the player who makes it, as in `moves`."""
    lines, shown = [], Counter[tuple[str, str | None]]()
    hidden_below, hidden = len(nodes), 0
    for node in nodes:
        if node.depth <= hidden_below:
            shown[node.target, node.parent] += 1
            is_extra = node.depth > 1 and shown[node.target, node.parent] > MOST_OPTIONS
            hidden_below = node.depth if is_extra and not (node.preferred or node.skipped) else len(nodes)
        if node.depth >= hidden_below:
            hidden += 1
        elif node.depth:
            lines.append(_move_line(node))
        else:
            lines += [
                "",
                _target_line(node),
                _COLUMNS.format("", "expansions", "settled", "with 6 fewer", "move"),
            ]
    return "\n".join([*lines, *([f"  and {hidden:,} lesser options, which --json lists"] if hidden else [])])


def steering_text(steering: jobs.Steering) -> str:
    lines = [f"  prefer {text}" for text in steering.preferred] + [f"  skip   {text}" for text in steering.skipped]
    return "\n".join([f"run {steering.run}{':' if lines else ' is not steered'}", *lines])


def _target_line(node: jobs.TreeNode) -> str:
    words = [f"target {node.target}: {node.outcome}", f"{node.expansions:,} expansions"]
    words += [f"{node.moves_settled}/{node.moves} moves settled"] if node.moves else []
    words += [f"work left: {work_left_text(node)}"] if node.least_work_left else []
    return ", ".join(words) + unchecked_text(node.unchecked_sources)


def _move_line(node: jobs.TreeNode) -> str:
    settled = f"{node.moves_settled}/{node.moves}" if node.moves else ""
    analogue = {"loss": "won", "win": "lost", "unknown": "?", None: ""}[node.analogue_outcome]
    notes = ["[preferred]"] * node.preferred + ["[skipped]"] * node.skipped
    if 0 < len(node.workers) <= MOST_WORKERS:
        notes.append(f"<- worker {', '.join(map(str, node.workers))}")
    elif node.workers:
        notes.append(f"<- {len(node.workers):,} workers")
    notes += [f"trying {node.trying}"] if node.trying else []
    move = "  ".join(["  " * (node.depth - 1) + node.position, *notes]) + unchecked_text(node.unchecked_sources)
    return _COLUMNS.format(_STATES[node.outcome], f"{node.expansions:,}", settled, analogue, move)
