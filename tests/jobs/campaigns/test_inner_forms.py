"""The search has more rewrite rules than the keys. Users name real positions, and must still reach its work."""

from functools import partial

import pytest
from test_tree_and_steering import SMALL, work_on

from sprouts import jobs
from sprouts.jobs.exchange import spot_check
from sprouts.solver_core import Game
from support import plant_nimber

GAME = Game("sprouts", False)


def inner_of(position):
    """The text of the search's form of a position of one node, and the xor of their values; or None."""
    parts, offset = GAME.sum_of(position)
    if len(parts) != 1 or (inner := GAME.inner(parts[0]))[0] == parts[0]:
        return None
    return GAME.spell(inner[0]), inner[1] ^ offset


@pytest.fixture(scope="module")
def rewritten():
    """A position, and a move of it that only the search rewrites, to a land with another nimber and fewer lives."""
    waiting = [GAME.start(6)]
    for parent in waiting:
        for child in GAME.moves(parent):
            inner = inner_of(child)
            if inner and inner[1] != GAME.sum_of(child).offset and GAME.read(inner[0]).lives < child.lives - 1:
                return parent.text, child.text, *inner
            waiting.append(child)
    pytest.fail("the search's rules no longer differ from the keys'")


def test_a_fact_about_the_inner_form_answers_for_the_real_position(rewritten, db, tmp_path):
    parent, real, inner, offset = rewritten
    nimber = jobs.solve(real, resources=SMALL, nimber=True, db=tmp_path / "other").results[0].nimber
    plant_nimber(db, inner, nimber ^ offset)
    assert jobs.query([real], db=db)[0].nimber == nimber
    assert {move.position: move.nimber for move in jobs.moves(parent, search=False, db=db).moves}[real] == nimber
    assert jobs.export(tmp_path / "a.csv", positions=[real], source=0, db=db) == 1
    (tmp_path / "false.spr").write_text(f"[Positions+Nimber]\n{real} {nimber ^ 1}\n")
    with pytest.raises(jobs.ConflictError, match="by its own search"):
        jobs.import_facts([tmp_path / "false.spr"], db=db)


def test_an_unchecked_fact_marks_results_as_small_as_its_inner_form(rewritten, db, tmp_path, monkeypatch):
    _, real, inner, _ = rewritten
    monkeypatch.setattr(spot_check, "SECONDS", 0)
    (tmp_path / "a.spr").write_text(f"[Positions+Nimber]\n{real} 3\n")
    jobs.import_facts([tmp_path / "a.spr"], db=db)
    assert jobs.sources(db)[0].unchecked_from["sprouts/normal"] <= GAME.read(inner).lives


def test_a_rewritten_target_has_a_tree_and_its_rewritten_moves_can_be_steered(db, caplog):
    hard = GAME.read("0*3.A|AB2|0*3.B.CD|0*51.CD")
    assert inner_of(hard)
    work_on(partial(jobs.solve, hard.text, db=db), 1_500)
    root, *moves = jobs.tree(depth=1, db=db)
    assert root.least_work_left and sum(move.expansions for move in moves) > 0.5 * root.expansions > 0
    jobs.steer(skip="A2B|0*3.A.CD|BEF|0*51.CD|0*2.EF", db=db)
    assert "may never meet" in caplog.text
    caplog.clear()
    chosen = GAME.read("0*3.A|AB2|0*3.B.CD|0*49.CD.1a1a").text
    assert inner_of(GAME.read(chosen))
    jobs.steer(prefer=chosen, db=db)
    assert not caplog.text
    before = {move.position: move.expansions for move in moves}[chosen]
    work_on(partial(jobs.resume, db=db), 1_500)
    assert {move.position: move.expansions for move in jobs.tree(depth=1, db=db)}[chosen] > before + 1_000
