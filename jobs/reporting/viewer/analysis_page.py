"""`analyse`: the verdicts on a game, and the page that steps through it."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from sprouts.jobs.common.output_file import binary_output, require_outside
from sprouts.jobs.common.settings import Resources, Rules, StorePath, store_path
from sprouts.jobs.common.stopping import Flag, stop_condition
from sprouts.jobs.diagrams.record import Record
from sprouts.jobs.reporting.drawing.draw import require_suffix
from sprouts.jobs.solving.analyse import GameAnalysis, judge, read_game
from sprouts.jobs.solving.results import Progress


def analyse(
    game: str | os.PathLike[str],
    rules: Rules = Rules(),
    resources: Resources = Resources(),
    *,
    html: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    seed: int = 0,
    db: StorePath = None,
    stop: Flag | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> GameAnalysis:
    """Judge each move of a record, or of the record in a file. It reuses the store and adds to it, like `solve`.

    `html` names a page to write, which steps through the game. A stopped analysis writes it too, with what is known.
    """
    should_stop = stop_condition(stop, resources.time_limit)
    record = read_game(game, rules)
    page = None if html is None else Path(html)
    if page:
        require_suffix(page, "a page", ".html", ".htm")
        require_outside(page, store_path(db), "write the page to another folder")
    # The page is opened first, so that a name that will not do is refused before the search.
    with binary_output(page, overwrite) if page else nullcontext() as output:
        analysis = judge(record, resources, seed, db, should_stop, on_progress)
        if output:
            output.write(_page(record, analysis).encode(errors="replace"))
    return analysis


def _page(record: Record, game: GameAnalysis) -> str:
    # These import the libraries of geometry, which an analysis with no page should not wait for.
    from sprouts.jobs.reporting.drawing.picture import neat_sketch
    from sprouts.jobs.reporting.viewer.page import render_page
    from sprouts.jobs.reporting.viewer.view import Viewer

    notes = [f"The record says that player {game.result} won."] if game.result else []
    if not game.finished:
        notes.append("The analysis was stopped, so some verdicts are unknown.")
    if game.unchecked_sources or any(verdict.unchecked_sources for verdict in game.moves):
        notes.append("The verdicts may rest on imported facts that nothing has checked.")
    title = f"Sprouts {record.opening}" + (f" ({record.names})" if record.names else "")
    return render_page(title, Viewer().view(record, neat_sketch(record.diagram), game), notes).html
