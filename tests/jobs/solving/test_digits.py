"""Positions of digits alone, which could be taken for numbers of starting spots."""

import re

import pytest

from sprouts import jobs

SMALL = jobs.Resources(threads=1, memory=64 << 20)
BRUSSELS = jobs.Rules("brussels", crossbars=1)


@pytest.mark.parametrize(
    ("line", "advice"),
    [("1", ["0*1", "1!"]), ("21", ["0*21", "21!"]), ("\t0 # one", ["0*0", "0!"]), ("1+2", ["0*1+0*2", "1+2!"])],
)
def test_a_line_that_could_be_either_is_refused_with_both_spellings(forked, line, advice):
    message = forked.refusal("solve", "--positions", "-", stdin=f"0*2\n{line}\n")
    assert "line 2" in message
    assert re.findall(r"write (.*?)(?:\. |\n)", message) == advice
    start, position = forked.json("query", "--positions", "-", stdin="\n".join(advice))
    assert start["position"] != position["position"]


def test_the_spelling_of_a_start_of_stars_is_that_start(forked):
    message = forked.refusal("query", "--game", "brussels", "--positions", "-", stdin="22\n")
    spelling = re.findall(r"write (.*?)\. ", message)[0]
    (start,) = forked.json("query", "--game", "brussels", "--positions", "-", stdin=spelling)
    assert start["position"] == ".".join(["2222"] * 22)


def test_a_line_with_one_reading_is_read(tmp_path, db):
    (tmp_path / "list").write_text("14\n10\n4-5\n2222\n")
    assert [each.position for each in jobs.query(tmp_path / "list", db=db)] == ["0*14", "0*10", "0*4", "0*5", "2222!"]


@pytest.mark.parametrize(("root", "rules"), [("0.2", jobs.Rules()), (2, jobs.Rules()), ("2222!", BRUSSELS)])
def test_every_position_that_is_given_out_reads_back_as_itself(root, rules, tmp_path, db):
    analysis = jobs.moves(root, rules, SMALL, db=db)
    line = jobs.moves(root, rules, SMALL, line=True, db=db).moves
    results = jobs.solve([root, *(move.position for move in analysis.moves + line)], rules, SMALL, db=db).results
    texts = [each.position for each in (*analysis.moves, *line, *results, *jobs.tree(1, 3, db=db))]
    texts += [result.winning_move for result in results if result.winning_move]
    texts += [child.canonical for child in jobs.Position(root, rules).children()]
    texts += [move.position for move in jobs.analyse("2+ 1(3)1[2] 1(4@2)3 2(5)4", resources=SMALL, db=db).moves]
    texts = [text for text in texts if rules.game == "sprouts" or not set(text) - set("2.+!")]
    assert any(re.fullmatch(r"[0-9+]+!", text) for text in texts)
    (tmp_path / "list").write_text("\n".join(texts))
    for targets in (texts, tmp_path / "list"):
        assert [result.position for result in jobs.query(targets, rules, db=db)] == texts


def test_a_target_given_as_a_position_reads_back_and_resumes_as_one(forked):
    for command in (["solve", "-p", 21, "-p", "1+2", 2], ["resume"]):
        assert [result["target"] for result in forked.json(*command)] == ["21!", "1+2!", "2"]
    assert forked.run("query", "-p", 21, "--table", "csv")[0].splitlines()[1].startswith("21!,")
