"""Puts the page together as one file, whose policy lets it run only its own script and load nothing."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
import msgspec

from sprouts.jobs.common.settings import LEVELS, MOST_SPOTS_TO_PLAY
from sprouts.jobs.reporting.viewer.view import View

FOLDER = Path(__file__).parent


class Page(NamedTuple):
    html: str
    policy: str


def render_page(title: str, view: View | None, notes: Sequence[str] = ()) -> Page:
    """With no view, the page asks its server for the game, and can play."""
    scripts = ["paper.js", "steps.js", "play.js" if view is None else "review.js"]
    style, script = ("".join((FOLDER / name).read_text("utf-8") for name in each) for each in (["page.css"], scripts))
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
    policy += "base-uri 'none'; form-action 'none'" + "; connect-src 'self'" * (view is None)
    loader = jinja2.FileSystemLoader(FOLDER)
    template = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined).get_template(
        "page.html"
    )
    values = {
        "title": title,
        "notes": notes,
        "view": msgspec.to_builtins(view),
        "levels": LEVELS,
        "most_spots": MOST_SPOTS_TO_PLAY,
    }
    return Page(template.render(values, style=style, script=script, policy=policy) + "\n", policy)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
