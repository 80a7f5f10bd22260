"""Every reader, fed mutated files, gives a clean refusal or just the facts that the file states.

What a file states is worked out here again, by other and much stricter means.
"""

import gzip
import io
import json
import re
from collections import Counter
from random import Random

import msgpack
import pytest

from sprouts import jobs
from sprouts.cluster.store import FactTable, Store
from sprouts.jobs.exchange import incoming_facts, spot_check
from sprouts.solver_core import MAX_HEAP, Game, masks

SMALL = jobs.Resources(threads=1, memory=64 << 20)
MUTANTS = 80
WORDS = [
    b"-1",
    b"31",
    b"32",
    b"1e3",
    b"1.5",
    b"9" * 30,
    b"null",
    b"true",
    b"[31]",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"\xc1",
]
WORDS += [bytes([symbol]) for symbol in b'0123Aa*.|+!@,;"[]{} #']


def mutate(content, rng):
    at, lines = rng.randrange(len(content)), content.splitlines(keepends=True)
    line, number = rng.randrange(len(lines)), rng.choice(list(re.finditer(rb"[0-9]+", content)))
    return rng.choice(
        [
            content[:at],
            content[:at] + content[at + rng.randint(1, 4) :],
            content[:at] + bytes([content[at] ^ 1 << rng.randrange(8)]) + content[at + 1 :],
            content[:at] + rng.choice(WORDS) + content[at:],
            content[: number.start()] + rng.choice(WORDS) + content[number.end() :],
            b"".join(lines[:line] + lines[line + 1 :]),
            b"".join([*lines[:line], rng.choice(lines), *lines[line:]]),
        ]
    )


def records_in(content, format):
    if format == "msgpack":
        return set(map(str, msgpack.Unpacker(io.BytesIO(content))))
    return {str(json.loads(line)) for line in content.splitlines() if line.strip()}


def stated_in_text(content, format):
    """For each line that is a fact: its position, and a value or the values ruled out."""
    names = []
    for line in re.split(r"[\r\n]", content.decode()):
        cells = [cell.strip(' "\t\ufeff') for cell in line.split(",")]
        if format == "spr" and (found := re.fullmatch(r"\s*([^#[\s].*?)\s+(-?\d+)\s*", line)):
            yield found[1], int(found[2]), []
        elif format == "csv" and "position" in line.lower():
            names = [cell.lower() for cell in cells]
        elif format == "csv" and re.search(r"sprouts\W+normal", line, re.IGNORECASE) and line.strip()[0] != "#":
            row = {name: cell for name, cell in zip(names, cells, strict=False) if cell}
            if not {"value", "ruled_out"} & row.keys():
                row["value" if row["outcome"].lower() == "loss" else "ruled_out"] = "0"
            ruled_out = [int(heap) for heap in re.findall(r"-?\d+", row.get("ruled_out", ""))]
            yield row.get("spelling", row["position"]), int(row["value"]) if "value" in row else None, ruled_out


def facts_in(db):
    with Store(db) as store:
        return {record.key: record.wins for record in FactTable(store, "sprouts", False)}


def as_stored(stated):
    game, facts = Game("sprouts", False), {}
    for position, value, ruled_out in stated:
        assert all(0 <= number <= MAX_HEAP for number in [value or 0, *ruled_out])
        parts, offset = game.sum_of(game.read(position))
        heaps = set(ruled_out) if value is None else set(range(MAX_HEAP + 2)) - {value}
        wins = sum(1 << (heap ^ offset) for heap in heaps)
        if len(parts) == 1 and wins:
            facts[parts[0].key] = facts.get(parts[0].key, 0) | wins
    return facts


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    jobs.solve([4], resources=SMALL, db=folder / "db")
    for format in ("spr", "csv", "jsonl", "msgpack"):
        jobs.export(folder / f"facts.{format}", db=folder / "db")
        if format != "csv":
            jobs.export_proof(folder / f"proof.{format}", [4], resources=SMALL, db=folder / "db")
    return folder


@pytest.mark.parametrize(
    "name", ["facts.spr", "facts.csv", "facts.jsonl", "facts.msgpack", "proof.jsonl", "proof.msgpack", "facts.spr.gz"]
)
def test_import_refuses_a_mutant_or_stores_what_it_states(samples, tmp_path, monkeypatch, name):
    # With no search, only the readers stand between a mutant and the store.
    monkeypatch.setattr(spot_check, "SECONDS", 0)
    monkeypatch.setattr(incoming_facts, "PART_EXPANSIONS", 0)
    rng, file, format = Random(name), tmp_path / name, name.split(".")[1]
    plain = (samples / name.removesuffix(".gz")).read_bytes()
    clean = gzip.compress(plain, mtime=0) if name.endswith(".gz") else plain
    file.write_bytes(clean)
    jobs.import_facts([file], db=tmp_path / "clean")
    verdicts = Counter()
    for number in range(MUTANTS):
        content, db = mutate(clean, rng), tmp_path / str(number)
        file.write_bytes(content)
        try:
            jobs.import_facts([file], db=db)
        except (jobs.InputError, jobs.ConflictError, jobs.ProofError) as refusal:
            assert name in str(refusal)
            assert not db.exists()
            verdicts["refused"] += 1
            continue
        verdicts["read"] += 1
        stored = facts_in(db)
        assert all(map(masks.is_valid, stored.values())), content
        if name in ("facts.spr", "facts.csv"):
            assert stored == as_stored(stated_in_text(content, format)), content
        else:
            assert stored == facts_in(tmp_path / "clean"), content
    assert verdicts["refused"] > MUTANTS / 4
    assert verdicts["read"] > MUTANTS / 10 or name not in ("facts.spr", "facts.csv")


@pytest.mark.parametrize("format", ["spr", "jsonl", "msgpack"])
def test_verify_refuses_a_mutant_or_accepts_only_what_is_true(samples, tmp_path, db, format):
    rng, file, refused = Random(format), tmp_path / f"proof.{format}", 0
    clean = (samples / file.name).read_bytes()
    for _ in range(MUTANTS):
        file.write_bytes(content := mutate(clean, rng))
        try:
            jobs.verify(file, SMALL)
        except (jobs.InputError, jobs.ProofError) as refusal:
            assert file.name in str(refusal)
            refused += 1
            continue
        if format == "spr":
            stated = stated_in_text(content, format)
            # The checker also takes GLOP's mark for the end of a land after today's notation, which `solve` does not.
            values = {
                (text.rstrip("!") if "}" in text else text.rstrip("]!")) + "!": value for text, value, _ in stated
            }
            solved = jobs.solve(list(values), resources=SMALL, nimber=True, db=db).results
            assert [result.nimber for result in solved] == list(values.values()), content
        else:
            assert records_in(content, format) == records_in(clean, format)
    assert refused > MUTANTS / 2
