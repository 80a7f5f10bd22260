"""`export`: the solved positions of one rule set, as a file."""

import os
from pathlib import Path

from sprouts.cluster.errors import InputError
from sprouts.cluster.store import FactTable, Store
from sprouts.jobs import spr
from sprouts.jobs.output_file import text_output
from sprouts.jobs.settings import Rules, StorePath, store_path

FORMATS = ("spr",)


def export(
    file: str | os.PathLike[str],
    rules: Rules = Rules(),
    *,
    db: StorePath = None,
    format: str | None = None,
    overwrite: bool = False,
) -> int:
    """Write what the store has for a game and play, on every surface. Returns the number of positions."""
    path, source = Path(file), store_path(db)
    if (format or Path(path.name.lower().removesuffix(".gz")).suffix[1:]) not in FORMATS:
        raise InputError(f"cannot tell the format of {path}: end its name in .spr or .spr.gz, or give --format spr")
    if rules.game != "sprouts":
        raise InputError(f"a .spr file cannot hold {rules.game}: GLOP and SPOTS would read its positions as Sprouts")
    if path.resolve().parent == source.resolve():
        raise InputError(f"{path} is inside the store: export to another folder")
    count = 0
    with Store(source) as store, text_output(path, overwrite) as output:
        facts = (record.fact for record in FactTable(store, rules.game, rules.misere))
        print(spr.header(rules.misere), file=output)
        for line in spr.lines(facts, rules.misere):
            print(line, file=output)
            count += 1
    return count
