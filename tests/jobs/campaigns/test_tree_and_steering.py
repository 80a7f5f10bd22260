"""`status --tree`, the estimate and `steer`, on stopped and live runs."""

import shutil
import signal
from functools import partial
from itertools import pairwise

import pytest

from sprouts import jobs
from sprouts.cluster.coordinator.policy import Policy
from sprouts.jobs.campaigns.explorer import Option
from support import contents, json_lines, wait_for

SMALL = jobs.Resources(threads=1, memory="128M")
# Far beyond every budget here, whatever the search.
HARD = 63


def work_on(call, expansions):
    """Stops the call once it has spent this much, give or take a lease."""
    stop = jobs.Flag()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sprouts.jobs.solving.run.PROGRESS_SECONDS", 0)
        patch.setattr(
            "sprouts.cluster.driver.Policy", partial(Policy, most_budget_by_lives=0, walk_moves_by_expansions=40)
        )
        solution = call(
            resources=SMALL, stop=stop, on_progress=lambda run: run.sitting_expansions >= expansions and stop.set()
        )
    assert not solution.finished


@pytest.fixture(scope="module")
def stopped_store(tmp_path_factory):
    store = tmp_path_factory.mktemp("stopped") / "db"
    work_on(partial(jobs.solve, ["1-9", HARD], db=store), 6_000)
    return store


@pytest.fixture
def stopped(stopped_store, db):
    shutil.copytree(stopped_store, db)
    return db


def open_moves(db):
    return [node for node in jobs.tree(depth=1, db=db) if node.depth and node.outcome == "unknown"]


def unsplit_child(position):
    return min((child.canonical for child in jobs.Position(position).children() if len(child.lands) == 1), key=len)


def test_a_tree_has_every_move_and_the_work_under_it(stopped, forked):
    before = contents(stopped)
    root, *below = forked.json("status", "--tree", 3)
    moves = [node for node in below if node["depth"] == 1]
    assert (root["depth"], root["position"], root["outcome"], root["workers"]) == (0, f"0*{HARD}", "unknown", [])
    assert sorted(node["position"] for node in moves) == sorted(c.canonical for c in jobs.Position(HARD).children())
    assert 0.8 * root["expansions"] < sum(node["expansions"] for node in moves)
    assert root["expansions"] <= jobs.status(stopped)[0].expansions
    assert {node["depth"] for node in below} == {1, 2, 3}
    assert moves[0]["trying"] in {node["position"] for node in below if node["parent"] == moves[0]["position"]}
    assert [node["outcome"] for node in below] == [
        r.outcome for r in jobs.query([n["position"] for n in below], db=stopped)
    ]
    assert root["least_work_left"] > 0
    assert root["least_work_left"] == forked.json("status")[0]["least_work_left"]
    text = forked.run("status", "--tree")[0]
    assert all(words in text for words in ("work left", "trying", moves[0]["position"]))
    assert contents(stopped) == before


def test_a_stored_win_brings_back_no_more_work_than_it_took(db, tmp_path):
    (won,) = jobs.solve(21, resources=SMALL, db=db).results
    # A table that is fed this win takes up the work, and so does the tree.
    jobs.export(tmp_path / "facts.jsonl", positions=[21], db=db)
    (work,) = [row["work"] for row in json_lines((tmp_path / "facts.jsonl").read_text()) if "position" in row]
    assert won.expansions / 32 < work <= won.expansions / 16 + 1
    assert won.expansions / 2 < jobs.tree(depth=0, db=db)[0].expansions <= won.expansions + 16


def test_a_deep_tree_follows_only_the_costly_lines(stopped):
    root, *below = jobs.tree(depth=5, db=stopped)
    work = [node.expansions for node, after in pairwise(below) if after.depth > node.depth >= 4]
    assert work and min(work) > root.expansions / 50


def test_a_deep_tree_lists_the_moves_under_a_couple_once(stopped, monkeypatch):
    """One couple stands for a land in every sum that has it."""
    listed, children = [], Option.children

    def noting(option):
        if len(option.line) > 2:
            listed.append(frozenset(branch.name for branch in option.branches))
        return children(option)

    monkeypatch.setattr(Option, "children", noting)
    jobs.tree(depth=5, db=stopped)
    assert len(set(listed)) == len(listed) > 10


def test_a_tree_says_what_the_analogue_did(db):
    outcomes = {move.position: move.outcome for move in jobs.moves(9, resources=SMALL, db=db).moves}
    stop = jobs.Flag()
    stop.set()
    jobs.solve(15, db=db, stop=stop)
    root, *moves = jobs.tree(depth=1, db=db)
    assert (root.target, root.analogue, root.analogue_outcome) == ("15", "0*9", "win")
    assert all(move.analogue_outcome == outcomes[move.analogue] for move in moves)
    assert {move.analogue_outcome for move in moves} == {"win", "loss"}


def test_a_finished_run_has_a_settled_tree_and_no_steering(db, forked):
    assert jobs.tree(db=db) == []
    jobs.solve([3, 7], resources=SMALL, db=db)
    root, *moves = jobs.tree(db=db)
    assert (root.target, root.outcome, root.work_left, {move.outcome for move in moves}) == ("7", "loss", None, {"win"})
    assert "finished" in forked.refusal("steer", "--prefer", moves[0].position)
    assert "no run 5" in forked.refusal("status", 5, "--tree")


def test_a_resumed_search_goes_back_to_the_same_replies(stopped):
    """The sitting is too short to make up the earlier work on them, so a total can only rise if that was restored."""
    before = jobs.tree(db=stopped)
    work_on(partial(jobs.resume, db=stopped), 1_000)
    after = {node.position: node.expansions for node in jobs.tree(db=stopped)}
    (run,) = jobs.status(stopped)
    costly = [node for node in before if node.depth and node.expansions > run.sitting_expansions]
    assert any(after.get(node.position, 0) > node.expansions for node in costly)


def test_totals_cover_all_sittings(stopped):
    (first,) = jobs.status(stopped)
    work_on(partial(jobs.resume, db=stopped), 500)
    (second,) = jobs.status(stopped)
    assert second.expansions == first.expansions + second.sitting_expansions > first.expansions
    assert second.seconds == pytest.approx(first.seconds + second.sitting_seconds, abs=0.01)


def test_a_preferred_reply_gets_the_work_after_a_resume_elsewhere(stopped, tmp_path):
    move = open_moves(stopped)[-1]
    reply = unsplit_child(move.position)
    assert move.expansions == 0
    assert jobs.steer(prefer=reply, db=stopped) == jobs.Steering(1, [reply], [])
    jobs.backup(tmp_path / "copy", db=stopped)
    work_on(partial(jobs.resume, db=tmp_path / "copy"), 1_500)
    (node,) = [node for node in jobs.tree(db=tmp_path / "copy") if node.preferred and node.parent == move.position]
    assert node.position == reply
    assert node.expansions > 1_000


def test_a_skipped_move_gets_none_until_the_steering_is_cleared(stopped, forked):
    favourite = open_moves(stopped)[0]
    assert forked.json("steer", 1, "--skip", favourite.position)[0]["skipped"] == [favourite.position]
    work_on(partial(jobs.resume, db=stopped), 1_500)
    (node,) = [node for node in open_moves(stopped) if node.skipped]
    assert (node.position, node.expansions) == (favourite.position, favourite.expansions)
    assert "not steered" in forked.run("steer", "--clear")[0]
    assert not any(node.skipped for node in jobs.tree(db=stopped))


@pytest.mark.parametrize("misere", [False, True])
def test_skipped_winning_moves_are_still_found(db, tmp_path, misere):
    rules, stop = jobs.Rules(misere=misere), jobs.Flag()
    winning = [m.position for m in jobs.moves(10, rules, SMALL, db=tmp_path / "other").moves if m.outcome == "loss"]
    stop.set()
    jobs.solve(10, rules, db=db, stop=stop)
    jobs.steer(skip=winning, db=db)
    (result,) = jobs.resume(resources=SMALL, db=db).results
    assert result.winning_move in winning


@pytest.mark.parametrize(
    ("position", "reason"),
    [
        *((text, "not under the targets") for text in ("0*70", "70", "0*62.1", "0*5@1", "0*40.abab", "0*61.1.1.22")),
        ("0*63", "a target itself"),
        ("0*3.AB", "column"),
    ],
)
def test_a_position_that_is_not_under_the_run_is_refused(stopped, forked, position, reason):
    assert reason in forked.refusal("steer", "--prefer", open_moves(stopped)[0].position, "--skip", position)


def test_other_refusals(stopped, forked):
    move = open_moves(stopped)[0].position
    assert "both" in forked.refusal("steer", "--prefer", move, "--skip", move)
    assert "no run 2" in forked.refusal("steer", 2, "--clear")
    assert "no run" in forked.refusal("steer", "--clear", "--db", "nowhere")
    assert "--tree" in forked.refusal("status", "--tree", 101)


def test_a_position_too_deep_to_place_is_taken(stopped, monkeypatch, caplog):
    monkeypatch.setattr("sprouts.jobs.campaigns.descent.MOST_SECONDS", 0)
    assert jobs.steer(skip="0*5.A|0*2.A.1.1", db=stopped).skipped == [jobs.Position("0*5.A|0*2.A.1.1").canonical]
    assert "wherever the search meets it" in caplog.text


@pytest.mark.slow
def test_a_live_run_is_watched_and_steered(sprouts, forked, db):
    process = sprouts.start("solve", HARD, "--threads", 1)
    wait_for(lambda: any(node.workers for node in jobs.tree(db=db) if node.depth))
    watcher = sprouts.start("status", "--tree", 0, "--watch", "--json")
    assert json_lines(watcher.stdout.readline())[0]["workers"] == [0]
    move = open_moves(db)[-1].position
    forked.run("steer", "--prefer", move)
    wait_for(lambda: any(node.preferred and node.workers and node.expansions for node in open_moves(db)))
    assert forked.json("moves", HARD, "--no-search")
    process.send_signal(signal.SIGTERM)
    sprouts.finish(process, 75)
    sprouts.finish(watcher)
    assert [run.state for run in jobs.status(db)] == ["stopped"]
    assert not list(db.glob("steer*"))


def test_a_run_takes_steering_that_is_left_at_its_snapshot(stopped, tmp_path):
    """On a cluster, that is all of it that the user can reach."""
    shared, stop, move = tmp_path / "shared", jobs.Flag(), open_moves(stopped)[-1].position
    jobs.backup(shared, db=stopped)

    def steer_once(_):
        if not jobs.steer(db=stopped).preferred:
            jobs.steer(prefer=move, db=shared)
        else:
            stop.set()

    jobs.resume(resources=SMALL, db=stopped, snapshot=shared, stop=stop, on_progress=steer_once)
    assert jobs.steer(db=stopped).preferred == [move]


def test_the_report_shows_an_unfinished_run(stopped, tmp_path):
    jobs.report(tmp_path / "a.html", db=stopped)
    page = (tmp_path / "a.html").read_text("utf-8")
    assert all(words in page for words in ("Work left", *(move.position for move in open_moves(stopped))))
