"""Files of facts: a round trip loses nothing, untidy files read as clean ones, and bad ones are refused."""

import csv
import gzip
import io
import re
from random import Random

import pytest

from sprouts import jobs
from sprouts.cluster.store import FactTable, Store
from sprouts.jobs.common import input_file
from sprouts.jobs.exchange import incoming_facts, origins, spot_check
from sprouts.jobs.formats.text_facts import Speller
from sprouts.solver_core import Fact, masks

SMALL = jobs.Resources(threads=1, memory=64 << 20)
NORMAL, MISERE = jobs.Rules(), jobs.Rules(misere=True)
OURS = ["csv", "jsonl", "msgpack"]
GAMES = {
    "normal": (jobs.Rules(), ["1-8", "0.2", "0*3@1", "0*3@-1"]),
    "misere": (MISERE, ["1-7", "0*4@-1"]),
    "brussels": (jobs.Rules("brussels", surface=-1), [2]),
    "arrows": (jobs.Rules("arrows", misere=True), [5]),
    "choice": (jobs.Rules("choice"), [2]),
    "misere choice": (jobs.Rules("choice", misere=True), [2]),
}
CSV_HEADER = "position,value,ruled_out,outcome,work,groups,game,play,version\n"
# As version 1 was first written. These must be read for ever.
VERSION_1 = {
    "csv": CSV_HEADER + "0*2!,0,,,7,,sprouts,normal,1\n0*3!,,[0 2],,9,,sprouts,normal,1\n",
    "jsonl": """\
{"format":"sprouts-facts","version":1,"game":"sprouts","misere":false}
{"position":"0*2","value":0,"work":7}
{"position":"0*3","ruled_out":[0,2],"work":9}
{"end":3,"sha256":"d628ce5dced31f234ece2516c6f42ef6d19579c716df0814f5af67cfb565dba7"}
""",
}


def facts_in(db, rules=NORMAL):
    with Store(db) as store:
        return {record.key: (record.wins, record.work) for record in FactTable(store, rules.game, rules.misere)}


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    db = tmp_path_factory.mktemp("solved") / "db"
    for rules, targets in GAMES.values():
        jobs.solve(targets, rules, SMALL, db=db)
    return db


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """A small export in each format, as bytes."""
    folder = tmp_path_factory.mktemp("clean")
    jobs.solve([4], resources=SMALL, db=folder / "db")
    for format in ["spr", *OURS]:
        jobs.export(folder / f"a.{format}", db=folder / "db")
    return {format: (folder / f"a.{format}").read_bytes() for format in ["spr", *OURS]}


@pytest.fixture
def read(tmp_path):
    """Imports some bytes into a new store, and gives its facts. A refusal must leave no store."""

    def call(name, content, rules=NORMAL):
        file, db = tmp_path / name, tmp_path / f"db{len(list(tmp_path.iterdir()))}"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        try:
            jobs.import_facts([file], db=db)
        except jobs.InputError:
            assert not db.exists()
            raise
        return facts_in(db, rules)

    return call


@pytest.mark.parametrize("format", ["csv", "jsonl.gz", "msgpack"])
@pytest.mark.parametrize("game", GAMES)
def test_out_and_back_loses_nothing(solved, tmp_path, db, game, format):
    rules, file = GAMES[game][0], tmp_path / f"out.{format}"
    count = jobs.export(file, rules, db=solved)
    (counts,) = jobs.import_facts([file], db=db)
    assert facts_in(db, rules) == facts_in(solved, rules)
    assert counts.new + counts.known == count
    assert counts.new == len(facts_in(db, rules)) > 3


def test_spr_keeps_every_nimber_and_says_what_it_leaves_out(solved, tmp_path, db, caplog):
    jobs.export(tmp_path / "out.spr", db=solved)
    jobs.import_facts([tmp_path / "out.spr"], db=db)
    sent = facts_in(solved)
    nimbers = {key: (wins, 0) for key, (wins, _) in sent.items() if masks.value_of(wins) is not None}
    assert facts_in(db) == nimbers
    assert f"left out {len(sent) - len(nimbers):,} facts" in caplog.text


def test_another_store_gives_every_rule_set_through_a_sort_on_disk(solved, db, monkeypatch):
    monkeypatch.setattr(incoming_facts, "SORT_BYTES", 500)
    (counts,) = jobs.import_facts([solved], db=db)
    assert len(counts.rules) == len(GAMES)
    assert all(facts_in(db, rules) == facts_in(solved, rules) for rules, _ in GAMES.values())


@pytest.mark.parametrize("format", OURS)
def test_misere_nodes_keep_the_way_that_their_trees_were_added(tmp_path, db, format, monkeypatch):
    monkeypatch.setattr(spot_check, "SECONDS", 0)  # The facts are made up.
    lands = ["0*2", "0.2", "1a1a", "0.A|0.A", "1a2a", "0.12", "2222", "1.1.1", "0.1a1a", "122", "2222@-1", "0.1@-1"]
    random, speller, nodes = Random(1), Speller(MISERE), {}
    for _ in range(300):
        position = "+".join(["0*5", *random.choices(lands, k=4)])
        nodes.update([node] if (node := speller.grouped(position, (2, 2))) else [])
    read_again = {speller.sum_of(speller.game.spell(node)).parts[0].key for node in nodes.items()}
    assert len(nodes.keys() - read_again) >= 5
    with Store(tmp_path / "sent", write=True) as store:
        table = FactTable(store, "sprouts", True)
        table.add(Fact(key, witness, 1 << 9, 1) for key, witness in nodes.items())
        table.commit()
    jobs.export(tmp_path / f"out.{format}", MISERE, db=tmp_path / "sent")
    jobs.import_facts([tmp_path / f"out.{format}"], db=db)
    assert facts_in(db, MISERE).keys() == nodes.keys()


@pytest.mark.parametrize("format", VERSION_1)
def test_version_1_is_still_read(read, format):
    assert sorted(read(f"old.{format}", VERSION_1[format]).values()) == [(0b101, 9), (masks.mask_of(0, False), 7)]


def test_no_cell_that_is_read_as_text_looks_like_a_number_a_date_or_a_formula(solved, tmp_path):
    jobs.export(tmp_path / "out.csv", db=solved)
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text())))
    assert {("0!", ""), ("0.2", "0.2!")} <= {(row["position"], row["spelling"]) for row in rows}
    assert all(
        re.fullmatch(r"[0-9A-Za-z].*[*|A-Za-z!].*|[A-Za-z].*", row["spelling"] or row["position"]) for row in rows
    )
    assert all(re.fullmatch(r"(\[[0-9 ]*\])?", row["ruled_out"]) for row in rows)


UNTIDY = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \t\n"),
    "no final newline": lambda text: text.rstrip(),
    "joined": lambda text: 2 * ("\ufeff" + text),
}


@pytest.mark.parametrize("format", ["spr", "csv", "jsonl"])
@pytest.mark.parametrize("change", UNTIDY)
def test_untidy_text_reads_as_the_clean_file(clean, read, format, change):
    assert read(f"b.{format}", UNTIDY[change](clean[format].decode())) == read(f"a.{format}", clean[format])


def test_spr_with_tabs_a_title_and_another_case(clean, read):
    text = "My nimbers\n" + clean["spr"].decode().replace(" ", "\t").replace("Positions+Nimber", "positions + nimber")
    assert read("b.spr", text) == read("a.spr", clean["spr"])


@pytest.mark.parametrize("separator", ",;\t")
def test_csv_saved_again_by_a_spreadsheet(clean, read, separator):
    header, *rows = csv.reader(io.StringIO(clean["csv"].decode()))
    rows = [[cell + ".0" if cell.isdigit() else cell for cell in row] for row in rows[::-1]]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL)
    writer.writerows([["Facts", "", ""], ["Notes", *(name.replace("_", " ").title() for name in header[::-1])]])
    writer.writerows([*(["see\nbelow", *row[::-1], ""] for row in rows), [""] * 10])
    assert read("b.csv", text.getvalue()) == read("a.csv", clean["csv"])


def test_csv_numbers_as_a_spreadsheet_shows_them(read):
    rows = '0*3!,1E+00,,,1.25E+09,,sprouts,normal,1\n0*2!,0,,,"12,345",,sprouts,normal,1\n'
    assert set(read("a.csv", CSV_HEADER + rows).values()) == {
        (masks.mask_of(1, False), 1_250_000_000),
        (masks.mask_of(0, False), 12_345),
    }


@pytest.mark.parametrize("format", ["jsonl", "msgpack", "spr.gz"])
def test_a_file_cut_anywhere_is_refused(clean, read, format):
    whole = gzip.compress(clean["spr"]) if format == "spr.gz" else clean[format]
    ends = [match.end() for match in re.finditer(b"\n", whole[:-1])][:3]
    for end in [*ends, *Random(2).sample(range(2, len(whole) - 1), 25)]:
        with pytest.raises(jobs.InputError, match=rf"cut\.{format}, (line|record) \d+: .*cut off"):
            read(f"cut.{format}", whole[:end])


def test_a_changed_byte_of_msgpack_is_refused(clean, read):
    random = Random(3)
    for place in random.sample(range(len(clean["msgpack"])), 100):
        changed = bytearray(clean["msgpack"])
        changed[place] ^= 1 << random.randrange(8)
        with pytest.raises(jobs.InputError, match=r"bad\.msgpack, record \d+"):
            read("bad.msgpack", bytes(changed))


NIMBERS, LOSSES = "[Positions+Nimber]\n", "[WinLoss_Misere:Losing_Position]\n"


@pytest.mark.parametrize(
    ("format", "content", "message"),
    [
        ("spr", "", "the file is empty"),
        ("spr", "0*2 0\n" + NIMBERS, "line 1: expected the header"),
        ("spr", NIMBERS + "0*2 0\n22\n", "line 3: expected a position, a space and its nimber"),
        ("spr", NIMBERS + "12 1 3\n", "line 2: a line has one nimber"),
        ("spr", LOSSES + "12 1\n", "line 2: under this header, a line has no nimber"),
        ("spr", NIMBERS + "0*2 31\n", "line 2: the nimber 31 is out of range"),
        ("spr", NIMBERS + "0*2 -1\n", "line 2: the nimber -1 is out of range"),
        ("spr", NIMBERS + "\n0.AB|A 1\n", "line 3: position '0.AB|A', column 4"),
        ("spr", "[Misere_Complex:Losing_Position+Rcts]\n", "GLOP's files of game trees"),
        ("spr", "[Rct+Rcts_children]\n", "GLOP's files of game trees"),
        ("spr", NIMBERS.encode("utf-16"), "not UTF-8"),
        ("spr.gz", NIMBERS, "not gzip"),
        ("csv", "position,value\n0*2!,0\n", "line 1: the header lacks the column game"),
        ("csv", CSV_HEADER + "0*2!,0,,,7,,sprouts,norm", "line 2: the row has no version"),
        ("csv", CSV_HEADER + "0,0,,,7,,sprouts,normal,1", "line 2: the position 0 needs a final !"),
        ("csv", CSV_HEADER + "0!,0.5,,,7,,sprouts,normal,1", "line 2: the value must be a whole number"),
        ("csv", CSV_HEADER + "0!,1.5E+00,,,7,,sprouts,normal,1", "line 2: the value must be a whole number"),
        ("csv", "value,game,play,version\n0,sprouts,normal,1\n", "line 1: the header lacks the column position"),
        ("csv", CSV_HEADER + "0!,0,[1],,7,,sprouts,normal,1", "line 2: a fact needs exactly one of"),
        ("csv", CSV_HEADER + "0!,,,draw,7,,sprouts,normal,1", "line 2: the outcome must be"),
        ("csv", CSV_HEADER + "0!,0,,,7,,sprouts,normal,2", "line 2: the file has version 2"),
        ("jsonl", VERSION_1["jsonl"].replace('"value":0', '"value":1'), "line 4: the file has been altered"),
        ("jsonl", VERSION_1["jsonl"].replace('"value":0', '"value":true'), "line 2: the value must be a whole number"),
        ("jsonl", VERSION_1["jsonl"].replace("false", "true"), "line 4: the file has been altered"),
        ("jsonl", '{"position":"0","value":0}\n', "line 1: expected a header"),
        ("msgpack", "", "the file is empty"),
        ("csv", CSV_HEADER + "0*2.A|0.Aa1a,,[31],,,,sprouts,normal,1", "line 2: the ruled_out [31] is out of range"),
        ("csv", CSV_HEADER + f"0!,,{list(range(31))},,,,sprouts,normal,1".replace(", ", " "), "at most 30 values"),
        ("csv", CSV_HEADER + f"0!,0,,,{2**63},,sprouts,normal,1", "line 2: the work 9223372036854775808 is out of"),
        ("csv", CSV_HEADER + "0!,0,,,,[0],sprouts,misere,1", "line 2: the groups [0] is out of range"),
        ("csv", CSV_HEADER + "1+0*4!,30,,,,,sprouts,misere,1", "line 2: the value is out of range"),
        ("csv", "position,value,surface,game,play,version\n", "line 1: the column surface would be ignored"),
        ("csv", (CSV_HEADER + "\n0!,1,,,,,sprouts,misère,1").encode("latin-1"), "line 3: this is not UTF-8"),
        ("spr", (NIMBERS + "0 0\n" * 5000 + "# é").encode("latin-1"), "line 5002: this is not UTF-8"),
        (
            "jsonl",
            VERSION_1["jsonl"].replace('"misere"', '"surface":1,"misere"'),
            "line 1: the record contains unknown",
        ),
        ("jsonl", VERSION_1["jsonl"].replace('"work":7', '"surface":1'), "line 2: the record contains unknown field"),
        ("jsonl", VERSION_1["jsonl"].replace('"version":1', '"version":true'), "line 1: "),
    ],
)
def test_bad_files_are_refused_with_their_place_and_cause(read, format, content, message):
    with pytest.raises(jobs.InputError, match=re.escape(message)) as refusal:
        read(f"bad.{format}", content)
    assert f"bad.{format}" in str(refusal.value)


@pytest.mark.parametrize("threads", [1, 3])
def test_the_first_bad_line_is_named_however_the_file_is_batched(tmp_path, db, monkeypatch, threads):
    monkeypatch.setattr(origins, "BATCH_LETTERS", 40)
    lines = ["0*2 0"] * 60
    lines[30], lines[34], lines[36] = "0.A 1", "0.B 1", "0*2"
    (tmp_path / "a.spr").write_text(NIMBERS + "\n".join(lines))
    with pytest.raises(jobs.InputError, match=r"line 32: position '0\.A'"):
        jobs.import_facts(tmp_path / "a.spr", None, jobs.Resources(threads=threads), db=db)


@pytest.mark.parametrize("game", GAMES)
def test_tiny_blocks_and_batches_on_several_threads_give_the_same_store(solved, tmp_path, db, monkeypatch, game):
    monkeypatch.setattr(input_file, "BLOCK_BYTES", 7)
    monkeypatch.setattr(origins, "BATCH_LETTERS", 40)
    monkeypatch.setattr(incoming_facts, "SORT_BYTES", 300)
    monkeypatch.setattr(incoming_facts, "BATCH", 1)
    monkeypatch.setattr(incoming_facts, "WRITTEN_BATCH", 1)
    monkeypatch.setattr(spot_check, "SECONDS", 0)
    rules, file = GAMES[game][0], tmp_path / "a.csv"
    count = jobs.export(file, rules, db=solved)
    header, *rows = file.read_text().replace("misere", "misère").splitlines()
    for row in csv.DictReader([header, *rows]):
        position = Speller(rules).game.read(row["spelling"] or row["position"])
        assert (row["position"].rstrip("!"), int(row["lives"])) == (position.text.rstrip("!"), position.lives)
    file.write_bytes("\r\n".join([header, *Random(0).sample(2 * rows, 2 * count), ""]).encode())
    (counts,) = jobs.import_facts(file, None, jobs.Resources(threads=3), db=db)
    assert facts_in(db, rules) == facts_in(solved, rules)
    assert (counts.new, counts.new + counts.known) == (len(facts_in(db, rules)), 2 * count)
