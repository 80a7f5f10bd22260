"""Diagrams, and reading and writing the players' notation."""

import re
from functools import reduce
from random import Random

import pytest

from random_games import TOURNAMENT_GAMES, random_game
from sprouts import jobs
from sprouts.jobs.diagrams import record as record_module
from sprouts.jobs.diagrams.curves import curves
from sprouts.jobs.diagrams.from_position import diagram_of
from sprouts.jobs.diagrams.record import Record, read_record
from sprouts.jobs.diagrams.record_text import is_record
from sprouts.jobs.diagrams.writing import moves_to, same_game, write_move
from sprouts.solver_core import Game

GAME = Game("sprouts", False)
SMALL = jobs.Resources(threads=1, memory=64 << 20)
# A record, its position, and who wins from there.
SAMPLES = [
    ("3+ 1(4)1[2]", "0.AB|0.AB", "I"),
    ("4+ 1(5)2 1(6)2[3]", "0.ABCD|0.ADCB", "II"),
    ("5+ 1(6)2 1(7)1[3]", "0*2.1aAa|0.A", "I"),
    ("5+ 1(6)2 1(7)1[3,2]", "0*2.A|0.Aa1a", "I"),
    ("5+ 1(6)2 1(7)1[4-5]", "0*2.A|0.Aa1a", "I"),
    ("5- 1(6)1[2] 1(7@2)6", "0*3+0.2", "I"),
    ("5- 1(6)1[2] 1(7@3)6", "0*3.2+0", "I"),
    ("3+ 1(4)1[2,3] 1(5)4", "0*2", "II"),
    ("5- 1(6)1[2] 1(7)6 2(8)7", "0*3+21", "I"),
    ("5+ 1(6)2 2(7)3 4(8)6 5(9)7", "a1b1bac1c1", "II"),
    ("5+ 1(6)2 2(7)3 4(8)6 5(9)!7", "a1ab1c1cb1", "I"),
    ("2- (A - B*) 1(3)2 1(4)2 1(5)3 2(6)4 I", "!", "I"),
    (TOURNAMENT_GAMES[0], "0*2.A.21|0.A+0*3+0.21+ABCD|ADCB", "II"),
    (TOURNAMENT_GAMES[1], "0*4.1aAa|BCD.A|0.1a1a.B|CD+0.1", "II"),
]
TYPED = [
    "5+ (Ann* - Bob, 2010-06-20) 1(6)2 1(7)1[2,3] 1-0",
    "5+ [Ann (blue) - Bob+Carl*] 1(6)2 1(7)1[3,2] I",
    "Game 3: (Ann - Bob) 5+ 1(6)2 1(7)1[4-5] (I wins)",
    "5+\r\n1. 1(6)2\r\n2. 1(7)1[2-3]\r\nI\r\n",
    "5+\n1\t1(6)2\n2\t1(7)1[2-3]\nResult: I",
    "5+ 6) 1(6)2; 7) 1(7)1[5 4]. I.",
    "5+1.1(6)2,2.1(7)1[2,3,6,]I",
    "5+ 1(6)2? (dubious) 1(7)1[2,3] {best} (I)",
    " 5 +  1 ( 6 ) 2   1 ( 7 ) 1 [ 3 - 2 ]  i ",
    "5+\u00a01(6)2 # the usual opening\n1(7)1[2\u20133] resigns I",
    "5+ 1(6)2 1(7)1[2,3] II resigns. I won by resignation (a close game)",
    "5+ 1(6)2 1(7)1[2,3] I (Bob Two resigned)",
    "5+ 2(6)1[] 1(7)1[1,2,3,7] I",
]


def winner(text, db):
    (result,) = jobs.solve([text], resources=SMALL, db=db).results
    assert (result.target, result.misere) == (text, text.split()[0].endswith("-"))
    return "I" if (result.outcome == "win") == (len(read_record(text).moves) % 2 == 0) else "II"


@pytest.mark.parametrize(("text", "position", "expected"), SAMPLES)
def test_sample_records(text, position, expected, db):
    record = read_record(text)
    assert record.diagram.position.text == GAME.read(position).text
    assert winner(text, db) == expected


@pytest.mark.parametrize("text", TOURNAMENT_GAMES)
def test_tournament_games_are_won_by_their_winners(text, db):
    record = read_record(text)
    assert winner(text, db) == record.winner


@pytest.mark.parametrize("text", TYPED)
def test_records_as_people_type_them(text):
    record = read_record(text)
    assert is_record(text)
    assert (record.diagram.position.text, record.misere, record.winner) == (GAME.read("0*2.A|0.Aa1a").text, False, "I")


def test_what_is_a_record():
    assert all(map(is_record, ["12+", "12 -", "12\u2212", "12+ 1(13)2", "12+ (A - B)", "12+ II", "1(4)2", "3 1(4)2"]))
    assert not any(map(is_record, ["12", "12+1", "12-14", "3-27:6", "12+II", "1m(1)1m(1)", "1+1m(1)1m(1)", "0*3@-1"]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3+ 1(4)2 4(5)4", "move 2, 4(5)4: a loop needs two lives, and 4 has one"),
        ("3+ 1(4)1[2] 2(5)3", "move 2, 2(5)3: 2 and 3 share no region"),
        ("3+ 1(4)1[2] 2(5)3 9(9)9", "move 2, 2(5)3: 2 and 3 share no region"),
        ("5- 1(6)1[2] 1(7)6", "move 2, 1(7)6: it is ambiguous: write 1(7@2)6 or 1(7@3)6"),
        (
            "6+ 1(7)2 1(8)3 2(9)3 1(10)2[4]",
            "move 4, 1(10)2[4]: it is ambiguous: write 1(10)2[4,7] or 1(10)2[3,4,8,9]",
        ),
        ("5- 1(6)1[2] 1(7)6 2(9)7", "move 3, 2(9)7: the new spot must be 8, not 9"),
        ("3+ 1(5)2", "move 1, 1(5)2: the new spot must be 4, not 5"),
        ("3+ 1(4)4", "move 1, 1(4)4: spot 4 does not exist yet"),
        ("3+ 0(4)1", "spot 0 does not exist"),
        ("3+ 1(4)1[2-9]", "spot 5 does not exist yet"),
        ("3+ 1(4)1[2-999999999]", "spot 999999999 does not exist"),
        ("3+ 1(4)2[3]", "move 1, 1(4)2[3]: joining 1 to 2 splits nothing"),
        ("3+ 1(4)1 1(5)2 1(6)3", "move 3, 1(6)3: spot 1 is dead"),
        ("4+ 1(5)1[2] 3(6)3[2]", "the listed spot 2 is not in the region"),
        ("4+ 1(5)1[2] 3(6@2)4", "2 is in no region that 3 and 4 share"),
        ("6+ 1(7)2 1(8)3 2(9)3 1(10)2[7,8]", "no such curve has all the listed spots on one side"),
        ("3+ 1(4)1[two]", "'two' is not a spot"),
        ("3+ 1(4)2 2(5", "column 10: '2(5' is neither move 2"),
        ("3+\n1(4)2\nI\n2(5)3", "line 4, column 1"),
        ("3+ 1(4)2 7 2(5)3", "column 10"),
        ("3+ 1(4)2 2-5-3", "column 10: '2-5-3' is neither"),
        ("1(4)2", "begins with its start"),
        ("251+", "limit of 250"),
        ("9" * 5000 + "+", "limit of 250"),
    ],
    ids=lambda text: text[:30],
)
def test_refused_records(text, message):
    with pytest.raises(jobs.InputError, match=re.escape(message)):
        read_record(text)


def test_the_mark_before_a_list_mirrors_the_curve():
    plain, marked, swapped = (read_record(f"4+ 1(5)2 {move}").diagram for move in ["1(6)2[3]", "1(6)2![3]", "2(6)1[3]"])

    def walk_beside_3(diagram):
        (region,) = diagram.places[3]
        return "".join(str(corner.spot) for corner in diagram.regions[region][0]) * 2

    # A boundary has its region on the left, so the listed side is on the right of 1, 6, 2.
    assert "261" in walk_beside_3(plain)
    assert "162" in walk_beside_3(marked)
    assert "162" in walk_beside_3(swapped)


def test_a_fault_after_many_open_choices_is_found_with_bounded_work(monkeypatch):
    """Each path's middle spot may be met from either side, and the last move fits none of those readings."""
    moves, new = ["1(100)1[2]"], 101
    for first in range(3, 95, 4):
        moves += [f"{first}({new}){first + 1}", f"{first}({new + 1}){first + 2}"]
        moves += [f"{first + 3}({new + 2}){new}"]
        new += 3
    played = []
    monkeypatch.setattr(record_module, "MOST_DEAD_ENDS", 50)
    monkeypatch.setattr(record_module, "candidates", counted(record_module.candidates, played))
    with pytest.raises(jobs.InputError, match=rf"move {len(moves) + 1}, .*2 and 99 share no region"):
        read_record(f"99+ {' '.join(moves)} 2({new})99")
    assert len(played) < 300


def counted(call, calls):
    return lambda *arguments: calls.append(arguments) or call(*arguments)


def check_game(seed):
    diagrams, played = random_game(seed, 12)
    moves = [write_move(*step) for step in zip(diagrams, played, strict=False)]
    text = " ".join([f"{len(diagrams[0].spots)}+", *map(str, moves)])
    record = read_record(text)
    assert [each.position.text for each in record.diagrams] == [each.position.text for each in diagrams], text
    # No move needs the later ones to be read rightly, so any part of the record reads the same.
    assert reduce(Record.after, moves, Record.start(len(diagrams[0].spots), misere=False)) == record, text
    for diagram in diagrams:
        children = {same_game(diagram.play(curve).position.text) for curve in curves(diagram)}
        assert children == {same_game(child.text) for child in GAME.moves(diagram.position)}, text


@pytest.mark.parametrize("seed", [136, *range(0, 2000, 50)])
def test_a_random_game_reads_back_and_has_the_cores_moves(seed):
    check_game(seed)


@pytest.mark.exhaustive
@pytest.mark.parametrize("first", range(0, 2000, 100))
def test_2000_random_games(first):
    for seed in range(first, first + 100):
        check_game(seed)


@pytest.mark.parametrize("seed", range(8))
def test_each_offered_move_reads_back_to_its_position(seed):
    rng, record = Random(seed), Record.start(3 + seed % 4, misere=False)
    while children := [child.text for child in GAME.moves(record.diagram.position)]:
        offered = moves_to(record.diagram, children)
        for child, (move, position) in offered.items():
            assert read_record(f"{record} {move}").diagram.position.text == position.text
            assert same_game(position.text) == same_game(child)
        record = record.after(offered[rng.choice(children)].move)
    assert read_record(str(record)).diagrams == record.diagrams


def test_a_child_that_no_curve_reaches_gets_a_move_to_the_same_game():
    """The spot with two lives and the one with one life are on separate boundaries, which the core merges."""
    diagram = read_record("3+ 2(4)3 1(5)1 5(6@2)1 4(7)3 3(8)7").diagram
    assert diagram.position.text == GAME.read("21").text
    offered = moves_to(diagram, [child.text for child in GAME.moves(diagram.position)])
    assert {child: option.position.text for child, option in offered.items()} == {"1": "1", "AB|AB": "1"}


def test_a_position_gets_a_diagram_that_reduces_to_it():
    positions = [diagram.position for seed in range(8) for diagram in random_game(seed, 14)[0]]
    positions += [GAME.read(text) for text in ["!", "0*250", "0+0+0+0+0+1+0.2", "2" * 9, "1" * 9]]
    for position in positions:
        assert diagram_of(position).position.text == position.text


@pytest.mark.parametrize("text", ["0.abab", "0*3.zy.zy", "0*2@1", "0*2@-1", "0.A.B|0.A.B", "0.ABCD|0.ACBD"])
def test_a_position_that_is_not_planar_has_no_diagram(text):
    with pytest.raises(jobs.InputError, match="cannot be drawn in the plane"):
        diagram_of(GAME.read(text))


@pytest.mark.parametrize(
    "texts", [("1", "AB|AB"), ("21", "222"), ("0.A|A1", "0.A|A22"), ("A1|A1", "A22|A1", "A22|A22")]
)
def test_spellings_that_are_taken_for_one_game_have_one_game_tree(texts):
    def tree(position):
        return frozenset(map(tree, GAME.moves(position)))

    positions = [GAME.read(text) for text in texts]
    assert len({same_game(position.text) for position in positions}) == len(set(map(tree, positions))) == 1
