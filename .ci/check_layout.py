"""Checks the C++ layers, the size of each folder, and that docs/architecture.md gives each folder's job.

The Python layers are import-linter's contracts, in pyproject.toml.
"""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CORE = ROOT / "solver_core"
# A folder may include itself and those before it in its own list, so the checker includes nothing of the solver.
LAYERS = [
    "base game/position game/moves game/graph guess learn nodes table search solver study whole_game exchange bindings",
    "checker/position checker/rewrites checker certifier",
]
MAY_INCLUDE = {
    CORE / folder: {CORE / earlier for earlier in layers[: place + 1]}
    for layers in map(str.split, LAYERS)
    for place, folder in enumerate(layers)
}
# The prover joins the two.
MAY_INCLUDE[CORE / "prover"] = {CORE / "prover", *MAY_INCLUDE[CORE / "solver"], *MAY_INCLUDE[CORE / "checker"]}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.+?)[">]', re.MULTILINE)
CPP_SUFFIXES = {".cpp", ".hpp", ".h", ".inc"}
# The aim is about 15.
MOST_SOURCE_FILES = 17
DESCRIBED = {"solver_core", "cluster", "jobs", "scripts"}


def project_files() -> list[Path]:
    """From the root: all that git tracks or would track."""
    listed = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    return [Path(name) for name in listed.split("\0") if (ROOT / name).is_file()]


def layer_faults(files: list[Path]) -> Iterator[str]:
    for file in files:
        if file.suffix not in CPP_SUFFIXES or file.parts[0] != CORE.name:
            continue
        folder = ROOT / file.parent
        if folder not in MAY_INCLUDE:
            yield f"{file.parent}/ has no place in LAYERS, in .ci/check_layout.py"
            continue
        for name in INCLUDE.findall((ROOT / file).read_text("utf-8")):
            found = [path.resolve() for path in (folder / name, CORE / name) if path.is_file()]
            if any(path.parent not in MAY_INCLUDE[folder] for path in found):
                yield f"{file} may not include {name}"


def size_faults(files: list[Path]) -> Iterator[str]:
    counts = Counter(file.parent for file in files if file.suffix in {".py", *CPP_SUFFIXES})
    for folder, count in counts.items():
        if count > MOST_SOURCE_FILES:
            yield f"{folder}/ has {count} source files: split it"


def description_faults(files: list[Path]) -> Iterator[str]:
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    for file in files:
        if file.parts[0] in DESCRIBED and f"\n| `{file.parent}/` | " not in page:
            yield f"{file.parent}/ has no row in docs/architecture.md"


def main() -> None:
    files = project_files()
    if faults := {*layer_faults(files), *size_faults(files), *description_faults(files)}:
        sys.exit("\n".join(sorted(faults)))


if __name__ == "__main__":
    main()
