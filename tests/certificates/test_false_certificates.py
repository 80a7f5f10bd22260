"""Seeded changes that make a certificate false. The reference says which do, and the small checker must reject each."""

import re
from collections import Counter
from random import Random

import pytest

from sprouts import jobs
from statements import RECORDS, first_false
from support import ROOT

# Where each record has a tree or a value, among its words.
TREES = {"tree": slice(3, None, 2), "sum": slice(1, 4), "small": slice(3, 4), "rule": slice(4, 5)}
TEXTS = {"small": [2], "rule": [2, 3], "fact": [3], "claim": [1]}


def near_text(text, rng):
    """A position that is much like it, and no larger."""
    spot = r"(?:[12A-Za-l]|\[\d\])"
    if "@" in text and rng.random() < 0.5:
        return re.sub(r"@-?\d+", rng.choice(["", "@1", "@-1", "@-2"]), text, count=1)
    pattern, replacement = rng.choice(
        [
            (r"(?<![*\[@-])1", "2"),
            (r"(?<![*\[@-])1", "22"),
            (r"(?<![*\[@-])2(?=[12A-Za-l\[])", ""),
            (r"(?<![*\[])0(?!\*)", "1"),
            (r"(?<=\*)\d", lambda match: str(int(match[0]) - 1)),
            (f"(?<![*\\[])({spot})({spot})", r"\2\1"),
            (f"(?<![*\\[]){spot}\\.(?={spot})", lambda match: match[0][:-1]),
        ]
    )
    if not (matches := list(re.finditer(pattern, text))):
        return text
    match = rng.choice(matches)
    new = replacement(match) if callable(replacement) else match.expand(replacement)
    return text[: match.start()] + new + text[match.end() :]


def change(lines, kind, rng):
    """Changes what one record of this kind states, and leaves its steps."""
    lines = list(lines)
    at = rng.choice([index for index, line in enumerate(lines) if line.startswith(f"{kind} ")])
    words = lines[at].split()
    trees = 2 + sum(line.startswith("tree ") for line in lines[:at])
    places = range(4, len(lines[at].partition(" label")[0].split())) if kind == "fact" else []
    places = range(len(words))[TREES[kind]] if kind in TREES else places
    if kind in TEXTS and rng.random() < 0.5:
        place = rng.choice(TEXTS[kind])
        old, words[place] = words[place], near_text(words[place], rng)
        # Its label changes with it, so that the moves must show the fault.
        lines = [re.sub(rf"^(land \d+) {re.escape(old)}$", rf"\1 {words[place]}", line) for line in lines]
    elif kind == "tree" and rng.random() < 0.5:
        place = rng.choice(places)
        words[place - 1 : place + 1] = rng.choice([[], [str(int(words[place - 1]) ^ 1), words[place]]])
    elif places and (kind != "fact" or rng.random() < 0.5):
        words[rng.choice(places)] = str(rng.randrange(trees))
    else:
        words[2] = rng.choice(["0", "1", "2", "3", *(["win", "loss"] if kind == "claim" else [])])
    lines[at] = " ".join(words)
    return lines


@pytest.mark.parametrize("play", ["normal", "misere"])
def test_it_rejects_500_false_certificates(check, tmp_path, play):
    kinds = rejected(check, ROOT / f"tests/data/certificates/{play}.jsonl", tmp_path, Random(play), 500)
    assert len(kinds) == len(RECORDS) - 1 and min(kinds.values()) >= 10, kinds


@pytest.mark.parametrize("misere", [False, True])
def test_it_rejects_false_certificates_on_surfaces(check, tmp_path, db, misere):
    proof, rules = tmp_path / "proof.jsonl", jobs.Rules(misere=misere)
    jobs.export_proof(proof, [2, "1.121"], rules, jobs.Resources(1), surfaces="-2..1", nimber=True, db=db)
    kinds = rejected(check, proof, tmp_path, Random(misere), 60)
    assert kinds["claim"] and kinds["small" if misere else "fact"], kinds


def rejected(check, proof, folder, rng, count):
    """Makes this many false certificates from a true one, and counts them by the kind of their false record."""
    jobs.certify(proof, folder / "certificate")
    lines = (folder / "certificate").read_text().splitlines()
    assert first_false(lines) is None
    assert check("\n".join(lines)).claims
    seen, kinds = set(), Counter()
    present = [kind for kind in RECORDS if kind != "land" and any(line.startswith(f"{kind} ") for line in lines)]
    while len(seen) < count:
        kind = rng.choice(present)
        changed = change(lines, kind, rng)
        text, false = "\n".join(changed), first_false(changed)
        if false is None or text in seen:
            continue
        seen.add(text)
        kinds[kind] += 1
        # The false record itself must fail, whether or not a later one would.
        end = next(index for index in range(false + 1, len(lines)) if not changed[index].startswith(("draw", "pick")))
        verdict = check(text)
        assert verdict.fault and verdict.line <= end + 1, changed[false]
    return kinds
