"""Text for people: results, runs and a census."""

from __future__ import annotations

from sprouts import jobs
from sprouts.jobs.common.units import show_size, show_surface
from sprouts.jobs.reporting.conjectures import is_start
from sprouts.jobs.reporting.run_rows import run_rows

MOST_WORKERS_SHOWN, MOST_SITTINGS_SHOWN = 16, 3


def result_text(result: jobs.Result, with_surface: bool = False) -> str:
    words = _both_plays_words(result) if result.misere_outcome else _one_play_words(result)
    cost = f"  ({result.expansions:,} expansions, {result.seconds:.2f} s)" if result.expansions else ""
    text = f"{_name(result, with_surface)}: {', '.join(words)}"
    return text + _reading(result) + cost + unchecked_text(result.unchecked_sources)


def _both_plays_words(result: jobs.Result) -> list[str]:
    return [result.nimbers, f"{result.outcome} in normal play", f"{result.misere_outcome} in misère play"]


def _one_play_words(result: jobs.Result) -> list[str]:
    words = [result.outcome]
    # Every win rules out 0.
    words += [f"nimber {nimber_text(result)}"] if result.nimber is not None or any(result.ruled_out) else []
    notation = f" by {result.move}" if result.move else ""
    return words + ([f"winning move {result.winning_move}{notation}"] if result.winning_move else [])


def nimber_text(known: jobs.Result | jobs.Move) -> str:
    if known.nimber is not None:
        return str(known.nimber)
    return f"not {' or '.join(map(str, known.ruled_out))}" if known.ruled_out else "?"


def _name(asked: jobs.Result | jobs.Census, with_surface: bool) -> str:
    return f"{asked.target} ({show_surface(asked.surface)})" if with_surface else asked.target


def unchecked_text(sources: list[int]) -> str:
    if not sources:
        return ""
    return f"  [may rest on unchecked import{'s' if len(sources) > 1 else ''} {', '.join(map(str, sources))}]"


def _reading(asked: jobs.Result | jobs.Census) -> str:
    """Shows the canonical position wherever it is not what was typed, so that a misreading is seen."""
    if getattr(asked, "family", None):  # Hardly any member of a family is spelled canonically.
        return ""
    if asked.position == asked.target or asked.position == asked.target.removesuffix("!") or is_start(asked):
        return ""
    return f"  [read as {asked.position}]"


def run_text(run: jobs.Progress) -> str:
    lines = [f"run {run.run}: {run.state}, {run.title} ({run.rules})"]
    lines += [f"  {'imported from':<19} {run.imported_from}"] if run.imported_from else []
    lines += [f"  {name:<19} {value}" for name, value in run_rows(run).items()]
    if hidden := len(run.sittings[:-MOST_SITTINGS_SHOWN]):
        lines.append(f"  {hidden:,} earlier sittings, which --json lists")
    lines += [f"  {f'sitting {number}':<19} {each}" for number, each in enumerate(run.sittings[hidden:], hidden + 1)]
    lines += [
        f"  worker on {worker.host}: number {worker.number}, threads {worker.threads}, "
        f"expansions {worker.expansions:,}, memory {show_size(worker.memory)}"
        + (f", evictions from a full table {worker.evictions:,}" if worker.evictions else "")
        for worker in run.workers[:MOST_WORKERS_SHOWN]
    ]
    if len(run.workers) > MOST_WORKERS_SHOWN:
        lines.append(f"  and {len(run.workers) - MOST_WORKERS_SHOWN:,} more, which --json lists")
    return "\n".join(lines)


def census_text(census: jobs.Census, with_surface: bool = False) -> str:
    rows = {
        "positions": census.positions,
        "canonical trees": census.canonical_trees,
        "reduced canonical trees": census.reduced_canonical_trees,
        "shortest game": census.shortest,
        "longest game": census.longest,
    }
    lines = [f"  {name:<24} {'unbounded' if count is None else f'{count:,}'}" for name, count in rows.items()]
    digests = {"tree": census.tree, "reduced tree": census.reduced_tree}
    lines += [f"  {name:<24} {digest}" for name, digest in digests.items() if digest]
    return "\n".join([f"{_name(census, with_surface)}:{_reading(census)}", *lines])


def limit_genus_text(limit: jobs.LimitGenus) -> str:
    return (
        f"{limit.target}: the game tree is constant from {limit.handles} handles (proved bound {limit.handles_bound}), "
        f"and has period 2 from {limit.crosscaps} crosscaps (proved bound {limit.crosscaps_bound})"
    )
