"""`draw`: a diagram as an SVG file."""

import os
from pathlib import Path

from sprouts.jobs.common.errors import InputError
from sprouts.jobs.common.output_file import binary_output
from sprouts.jobs.common.settings import PositionText, Rules, TargetSpec
from sprouts.jobs.common.units import shorten
from sprouts.jobs.diagrams.diagram import Diagram
from sprouts.jobs.diagrams.from_position import diagram_of
from sprouts.jobs.diagrams.record import has_records
from sprouts.jobs.solving.analyse import is_file, read_game
from sprouts.jobs.solving.targets import read_one_target
from sprouts.solver_core.spelling import printed

MARGIN = 30


def draw(target: TargetSpec, file: str | os.PathLike[str], rules: Rules = Rules(), *, overwrite: bool = False) -> None:
    """Write an SVG drawing of a start, a record, a file that holds a record, or a position.

    A position does not say where its dead spots are, so it is drawn as some diagram that reduces to it.
    """
    path = Path(file)
    if not has_records(rules):
        raise InputError("drawings are for Sprouts in the plane, and not for another --game or --surface")
    require_suffix(path, "a drawing", ".svg")
    title, diagram = _diagram(target, rules)
    with binary_output(path, overwrite) as output:
        output.write(_svg(diagram, title))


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


def require_suffix(path: Path, what: str, *suffixes: str) -> None:
    """A name with no extension, such as /dev/stdout, will do too."""
    if path.suffix.lower() not in ("", *suffixes):
        raise InputError(f"cannot write {what} as {path}: end its name in {suffixes[0]}")


def _svg(diagram: Diagram, title: str) -> bytes:
    # `analyse` imports this module, and with no page to write it should not wait for these.
    import jinja2
    import numpy as np

    from sprouts.jobs.reporting.drawing.picture import neat_sketch, picture_of

    sketch = neat_sketch(diagram)
    spots, edges = picture_of(sketch)
    everything = np.concatenate([spots, *edges]) if len(spots) else np.zeros(1, complex)
    corner = complex(everything.real.min() - MARGIN, everything.imag.min() - MARGIN)
    size = complex(everything.real.max() + MARGIN, everything.imag.max() + MARGIN) - corner
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    text = templates.get_template("drawing.svg").render(
        title=title,
        width=round(size.real),
        height=round(size.imag),
        spots=zip((spots - corner).round(1).tolist(), diagram.lives[1:], strict=True),
        edges=zip(sketch.chains, ((edge - corner).round(1).tolist() for edge in edges), strict=True),
    )
    return (text + "\n").encode(errors="replace")
