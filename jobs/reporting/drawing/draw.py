"""`draw` and `analyse`: the calls that write a drawing, or a page that steps through a game."""

import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from sprouts.jobs.common.errors import InputError
from sprouts.jobs.common.output_file import binary_output, require_outside
from sprouts.jobs.common.settings import PositionText, Resources, Rules, StorePath, TargetSpec, store_path
from sprouts.jobs.common.stopping import Flag, stop_condition
from sprouts.jobs.common.units import shorten
from sprouts.jobs.diagrams.diagram import Diagram
from sprouts.jobs.diagrams.from_position import diagram_of
from sprouts.jobs.diagrams.record import has_records
from sprouts.jobs.reporting.drawing.picture import picture_of
from sprouts.jobs.solving.analyse import GameAnalysis, is_file, judge, read_game
from sprouts.jobs.solving.results import Progress
from sprouts.jobs.solving.targets import read_one_target
from sprouts.solver_core.spelling import printed


class _Disc(NamedTuple):
    """A spot as it looks from one step of a game to another. Step n is after move n."""

    spot: int
    lives: int
    first_step: int
    last_step: int


def draw(target: TargetSpec, file: str | os.PathLike[str], rules: Rules = Rules(), *, overwrite: bool = False) -> None:
    """Write an SVG drawing of a start, a record, a file that holds a record, or a position.

    A position does not say where its dead spots are, so it is drawn as some diagram that reduces to it.
    """
    path = Path(file)
    if not has_records(rules):
        raise InputError("drawings are for Sprouts in the plane, and not for another --game or --surface")
    _require_suffix(path, "a drawing", ".svg")
    title, diagram = _diagram(target, rules)
    with binary_output(path, overwrite) as output:
        output.write(_render("drawing.svg", [diagram], title=title))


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
        _require_suffix(page, "a page", ".html", ".htm")
        require_outside(page, store_path(db), "write the page to another folder")
    # The page is opened first, so that a name that will not do is refused before the search.
    with binary_output(page, overwrite) if page else nullcontext() as output:
        analysis = judge(record, resources, seed, db, should_stop, on_progress)
        if output:
            title = f"Sprouts {record.opening}" + (f" ({record.names})" if record.names else "")
            output.write(_render("game.html", record.diagrams, title=title, game=analysis, misere=record.misere))
    return analysis


def _diagram(target: TargetSpec, rules: Rules) -> tuple[str, Diagram]:
    """With its title."""
    may_be_file = isinstance(target, str) and not isinstance(target, PositionText) and not target.isdigit()
    if isinstance(target, Path) or (may_be_file and is_file(str(target))):
        record = read_game(Path(str(target)), rules)
        return str(record), record.diagram
    read = read_one_target(target, rules, "draw")
    if read.record:
        return str(read.record), read.record.diagram
    try:
        return printed(read.position.text), diagram_of(read.position)
    except InputError as error:
        raise InputError(f"position {shorten(read.text)!r}: {error}") from error


def _require_suffix(path: Path, what: str, *suffixes: str) -> None:
    """A name with no extension, such as /dev/stdout, will do too."""
    if path.suffix.lower() not in ("", *suffixes):
        raise InputError(f"cannot write {what} as {path}: end its name in {suffixes[0]}")


def _render(template: str, steps: Sequence[Diagram], **values: object) -> bytes:
    """Every step is laid out as a part of the last, so that nothing moves when a curve is added."""
    import jinja2  # `analyse` needs it only for a page.

    discs = []
    for spot in steps[-1].spots:
        lives = {step: diagram.lives[spot] for step, diagram in enumerate(steps) if spot in diagram.spots}
        for left, group in groupby(lives, lives.__getitem__):
            shown = list(group)
            discs.append(_Disc(spot, left, shown[0], shown[-1]))
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    values.update(picture=picture_of(steps[-1]), discs=discs, stepped=len(steps) > 1)
    return (templates.get_template(template).render(values) + "\n").encode(errors="replace")
