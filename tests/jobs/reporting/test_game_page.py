"""The page of `analyse --html`, used with mouse and keyboard in a real browser."""

import pytest

from browsers import DESKTOP, PHONE, check_layout, chromium, opened
from random_games import random_record
from sprouts import jobs
from sprouts.jobs.diagrams.record import read_move, read_record

NAMES = '</title></script><img src=x onerror="document.title=1">&amp;{{ 1 }}' + "w" * 80
RECORD = f"4+ ({NAMES}) 1(5)2 1(6)1 3(7)4 3(8)4 II"
DIAGRAMS = read_record(RECORD).diagrams


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    small = jobs.Resources(threads=1, memory=64 << 20)
    return jobs.analyse(RECORD, resources=small, html=folder / "game.html", db=folder / "db"), folder / "game.html"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, game):
    with opened(browser, game[1].as_uri(), **DESKTOP) as page:
        yield page


def step_shown(page):
    """The drawing, the verdict and the list of moves must all be at that step."""
    shown = "parts => parts.filter(part => getComputedStyle(part).visibility != 'hidden')"
    step = page.eval_on_selector("[aria-current=true]", "row => row.sectionRowIndex")
    spots = page.eval_on_selector_all(".spot", f"{shown}.map(spot => [+spot.dataset.spot, +spot.dataset.lives])")
    assert spots == [[spot, DIAGRAMS[step].lives[spot]] for spot in DIAGRAMS[step].spots]
    assert page.eval_on_selector_all(".edge", f"{shown}.length") == 2 * step
    assert page.inner_text("#verdict").strip().startswith(f"Move {step}:" if step else "The start")
    return step


def test_the_keyboard(page):
    assert step_shown(page) == 0
    presses = [("ArrowLeft", 0), ("ArrowRight", 1), ("ArrowDown", 2), ("ArrowUp", 1), ("End", 4), ("ArrowRight", 4)]
    for key, step in [*presses, ("ArrowLeft", 3), ("Home", 0)]:
        page.keyboard.press(key)
        assert step_shown(page) == step
    reached = []
    while "next" not in reached and len(reached) < 12:
        page.keyboard.press("Tab")
        reached.append(page.evaluate("document.activeElement.id"))
    page.keyboard.press("Enter")
    assert step_shown(page) == 1, reached


def test_the_mouse(page):
    for name, step in [("Next", 1), ("End", 4), ("Back", 3), ("1(6)1", 2), ("Start", 0)]:
        page.get_by_role("button", name=name).click()
        assert step_shown(page) == step


def test_the_verdicts(page, game):
    for verdict in game[0].moves:
        page.keyboard.press("ArrowRight")
        text = page.inner_text("#verdict")
        assert f"{verdict.player} played {verdict.move}" in text
        assert f"Player {verdict.winner} is winning." in text
        assert (f"{verdict.better} would have kept it" in text) == ("throws the win away" in text) == verdict.mistake
        assert page.locator(".edge.latest").count() == 2
        assert page.locator("#advice path").count() == 2 * verdict.mistake


def test_the_losing_move_is_named_and_the_better_one_is_drawn(page, game):
    losing = [verdict for verdict in game[0].moves if verdict.mistake][-1]
    named = f"Move {losing.number}, {losing.move}, lost the game: {losing.better} would have won."
    assert page.inner_text("#summary span") == named
    page.get_by_role("button", name="Show it").click()
    assert step_shown(page) == losing.number
    ends = page.eval_on_selector_all(
        "#advice path", "([one, two]) => [one.getPointAtLength(0), two.getPointAtLength(1e9)].map(({x, y}) => [x, y])"
    )
    spots = page.eval_on_selector_all(
        ".spot", "spots => spots.map(spot => (({e, f}) => [e, f])(spot.transform.baseVal[0].matrix))"
    )
    diagram = DIAGRAMS[losing.number - 1]
    wanted = diagram.ends(read_move(diagram, losing.better))
    assert sorted(ends) == [pytest.approx(spot, abs=0.02) for spot in sorted(spots[end - 1] for end in wanted)]


def test_names_stay_text(page):
    for screen in (DESKTOP, PHONE):
        page.set_viewport_size(screen["viewport"])
        check_layout(page)
    assert page.inner_text("h1") == page.title() == f"Sprouts 4+ ({NAMES})"


@pytest.mark.slow
def test_a_long_game_can_be_read_on_a_phone(browser, tmp_path):
    record = next(text for seed in range(0, 200, 2) if (text := random_record(seed, 14)).startswith("14+"))
    jobs.analyse(record, resources=jobs.Resources(threads=1), html=tmp_path / "game.html", db=tmp_path / "db")
    with opened(browser, (tmp_path / "game.html").as_uri(), **PHONE) as page:
        for key in ("Home", "End"):
            page.keyboard.press(key)
            check_layout(page)
