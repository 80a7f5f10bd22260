"""`verify`: a proof file, checked with no store and no solver. Without workers, it must not load the solver's core."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from sprouts.cluster.common.errors import InputError
from sprouts.jobs.common.errors import ProofError
from sprouts.jobs.common.family import Family, Template
from sprouts.jobs.common.input_file import InputFile
from sprouts.jobs.common.settings import Resources, Rules, Surfaces, surface_list
from sprouts.jobs.common.units import shorten
from sprouts.jobs.common.watch import ProofProgress, Watch
from sprouts.jobs.formats.proof_file import Claim, ProofFile, proof_format
from sprouts.jobs.proofs.checking import CheckedShare, Proved, check_file, check_share
from sprouts.solver_core import Flag, _checker
from sprouts.solver_core.spelling import in_glop_2

Expected = Mapping[str, str] | Mapping[int, str] | Iterable[tuple[int | str | Family, str]]
MOST_PARTS = 1_000_000
_COUNTS = re.compile(r"([0-9]{1,3})(?:\s*-\s*([0-9]{1,3}))?")
# Texts that the checker would read as lone or dead spots, but that were more likely meant as numbers.
_LIKE_NUMBERS = re.compile(r"[0-9+\s]*|.*[0-9A-Za-z)]\s+[0-9]+")


def verify(
    file: str | os.PathLike[str],
    resources: Resources = Resources(),
    *,
    expect: Expected = (),
    rules: Rules | None = None,
    surfaces: Surfaces = None,
    format: str | None = None,
    stop: Flag | None = None,
    on_progress: Callable[[ProofProgress], None] | None = None,
) -> Proved:
    """What a proof shows. Raises ProofError for the first statement that is false or unsupported, or StoppedError.

    `expect` gives targets and the outcomes that the file must prove for them, like `{21: "win"}`, under `rules` or the
    default ones, on each of any `surfaces`. Every line of a `.spr` file is checked, and those about starts are claims.
    """
    watch = Watch(resources, stop, on_progress, may_use_ray=True)
    source, expected = _read(Path(file), format, expect, rules, surfaces, watch)
    return check_file(source, watch, expected)


def verify_part(
    file: str | os.PathLike[str],
    part: int,
    parts: int,
    resources: Resources = Resources(),
    *,
    expect: Expected = (),
    rules: Rules | None = None,
    surfaces: Surfaces = None,
    format: str | None = None,
    stop: Flag | None = None,
    on_progress: Callable[[ProofProgress], None] | None = None,
) -> CheckedShare:
    """As `verify`, for share `part` of `parts` of the facts. Shares 1 to `parts` of one file together prove it."""
    if not 1 <= part <= parts <= MOST_PARTS:
        raise InputError(f"there is no share {part}/{parts}: shares count from 1 to N, and N is at most {MOST_PARTS:,}")
    watch = Watch(resources, stop, on_progress, may_use_ray=True)
    source, expected = _read(Path(file), format, expect, rules, surfaces, watch)
    return check_share(source, watch, expected, part, parts)


def read_proof(path: Path, format: str | None, watch: Watch) -> ProofFile:
    input_file: InputFile = InputFile(path, proof_format(path, format), lambda: watch.step("reading", 0, input_file.at))
    source = ProofFile(input_file, watch.memory)
    source.read()
    return source


def _read(
    path: Path, format: str | None, expect: Expected, rules: Rules | None, surfaces: Surfaces, watch: Watch
) -> tuple[ProofFile, list[Claim]]:
    """The proof, and the claims that are expected of it."""
    pairs = expect.items() if isinstance(expect, Mapping) else expect
    wanted = rules or Rules()
    on_each = [replace(wanted, surface=surface) for surface in surface_list(surfaces, wanted)]
    texts = [(text, outcome) for target, outcome in pairs for text in _texts(target)]
    expected = [claim for text, outcome in texts for each in on_each for claim in _claims(text, outcome, each)]
    source = read_proof(path, format, watch)
    if rules or expected:
        setting = source.proof().setting
        if (setting.game, setting.misere) != (wanted.game, wanted.misere):
            raise ProofError(f"{path} is a proof for ({Rules(setting.game, setting.misere)}), not for ({wanted})")
    return source, expected


def _texts(target: object) -> Iterable[str]:
    if isinstance(target, Family):
        return target.texts()
    Template(str(target), {}).require_bound()
    return [str(target)]


def _claims(target: str, outcome: str, rules: Rules) -> Iterator[Claim]:
    """Targets are read here and not by the solver's parser, which would otherwise have to be trusted."""
    target, outcome = target.strip(), outcome.strip().lower()
    where = f"--expect {shorten(target)}"
    if outcome not in ("win", "loss"):
        raise InputError(f"{where}: the outcome must be win or loss, not {shorten(outcome)!r}")
    if rules.game == "choice":
        raise InputError("there are no proofs for choice, whose games need not end")
    if counts := _COUNTS.fullmatch(target):
        positions = [_start(spots, rules) for spots in range(int(counts[1]), int(counts[2] or counts[1]) + 1)]
        if not positions:
            raise InputError(f"{where}: a range goes from low to high")
    elif _LIKE_NUMBERS.fullmatch(target):
        raise InputError(f"{where}: write starts side by side like 0*3+0*3, or end a position with !")
    else:
        positions = [in_glop_2(target)]
    for position in positions:
        if rules.surface and position != "!":
            if re.search(r"[|+@]", position):
                raise InputError(f"{where}: a surface can be given only for a position of one region with no @")
            position = f"{position.removesuffix('!')}@{rules.surface}"
        try:
            _checker.number_lands(rules.game, [position.encode(errors="backslashreplace").decode()])
        except _checker.Refusal as error:
            raise InputError(f"{where}: {error}") from error
        yield Claim(position, outcome)


def _start(spots: int, rules: Rules) -> str:
    if spots == 0:
        return "!"
    if rules.start_crossbars:
        return ".".join(["22" * rules.start_crossbars] * spots)
    return "0" if spots == 1 else f"0*{spots}"
