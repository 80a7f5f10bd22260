"""The page of `play`, used by mouse, finger and keyboard in a real browser."""

import re
from contextlib import closing, contextmanager
from itertools import pairwise
from random import Random

import numpy as np
import pytest

from browsers import DESKTOP, PHONE, check_layout, chromium, opened
from drawn_games import check_frame, neat_stroke, new_match
from random_games import random_curve
from sprouts.jobs.diagrams.record import read_move, read_record
from sprouts.jobs.diagrams.writing import live_part, write_move
from sprouts.jobs.playing.match import Terms
from sprouts.jobs.playing.server import serving
from sprouts.jobs.playing.table import Table
from sprouts.jobs.reporting.viewer.view import Frame

SHOWN_FRAME = """() => {
    const numbers = (part, name) => part.getAttribute(name).match(/-?[\\d.]+/g).map(Number);
    return [[...document.querySelectorAll('.spot:not(.absent)')].flatMap(spot => numbers(spot, 'transform')),
        [...document.querySelectorAll('.edge:not(.absent)')].map(edge => numbers(edge, 'd'))];
}"""

# How much of the last curve is drawn, and where each spot is on the screen.
GLIMPSE = """[document.querySelector('.edge:last-child').style.strokeDasharray,
    ...[...document.querySelectorAll('.spot')].slice(0, -1).map(spot => spot.getScreenCTM())
        .flatMap(({e, f}) => [e, f])]"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


class Player:
    """Uses the page as a person does. It looks at the server's table only to plan its curves, and to check."""

    def __init__(self, page, table):
        self.page, self.table = page, table
        self.devices = page.context.new_cdp_session(page)
        self.wait()

    @property
    def record(self):
        return self.table.match.record

    def wait(self):
        self.page.wait_for_selector("body[aria-busy=false]")

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.wait()

    def text(self, selector):
        return self.page.inner_text(selector)

    def on_screen(self, points):
        scale, x, y = self.page.evaluate("(({a, e, f}) => [a, e, f])(document.getElementById('paper').getScreenCTM())")
        return np.conj(points) * scale + complex(x, y)

    def spot(self, number):
        return self.on_screen(self.table.sketch.points[number - 1] * 34)

    def drag(self, points, pointer="mouse"):
        kinds = ["mousePressed", *["mouseMoved"] * (len(points) - 1), "mouseReleased"]
        for kind, point in zip(kinds, [*points, points[-1]], strict=True):
            event = {"type": kind, "x": point.real, "y": point.imag, "button": "left", "pointerType": pointer}
            self.devices.send("Input.dispatchMouseEvent", event)
        self.wait()

    def touch(self, *fingers):
        for step, points in enumerate([*zip(*fingers, strict=True), ()]):
            kind = "touchStart" if step == 0 else "touchMove" if points else "touchEnd"
            places = [{"x": point.real, "y": point.imag, "id": finger} for finger, point in enumerate(points)]
            self.devices.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": places})
        self.wait()

    def type(self, move):
        self.page.keyboard.insert_text(move)
        self.page.keyboard.press("Enter")
        self.wait()

    def tab_to(self, selector):
        for _ in range(30):
            if self.page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
            self.page.keyboard.press("Tab")
        pytest.fail(f"the keyboard cannot reach {selector}")

    def move(self, way, curve):
        before = self.record
        if way == "keyboard":
            self.type(str(write_move(before.diagram, curve)))
        else:
            # A finger lands a little off its spot.
            points = self.on_screen(neat_stroke(self.table, curve))
            self.drag(points) if way == "mouse" else self.touch([points[0] + 4 - 3j, *points[1:]])
        assert self.text("#message") == ""
        assert live_part(self.record.diagrams[len(before.diagrams)]) == live_part(before.diagram.play(curve))

    def check_drawing(self, step=-1):
        check_frame(Frame(*self.page.evaluate(SHOWN_FRAME)), self.record.diagrams[step])
        assert self.page.locator("#moves td button").all_inner_texts() == str(self.record).split()


@contextmanager
def sitting(browser, record, terms=None, **options):
    with closing(new_match(read_record(record), terms)) as match:
        table = Table(match)
        with serving(table, 0) as address, opened(browser, address, **options) as page:
            yield Player(page, table)


@pytest.mark.slow
@pytest.mark.parametrize(("way", "screen"), [("mouse", DESKTOP), ("touch", PHONE), ("keyboard", DESKTOP)])
def test_whole_games_in_both_plays(browser, way, screen):
    """The second game is at the other size. The solver has a win in each: 3+ as first player, and 3- as second."""
    with sitting(browser, "1+", **screen) as player:
        page, rng = player.page, Random(way)
        for play, starts in (("normal", "solver"), ("misere", "you")):
            if way == "keyboard":
                player.tab_to("#open-new")
                for key in ["Enter", "Control+a", "3", "Tab", "End" if play == "misere" else "Home", "Tab"]:
                    page.keyboard.press(key)
                page.keyboard.press("t" if starts == "solver" else "Home")
                player.tab_to("#new .main")
                page.keyboard.press("Enter")
                player.wait()
                player.tab_to("#move")
            else:
                player.click("New game")
                page.fill("[name=spots]", "3")
                page.select_option("[name=play]", play)
                page.select_option("#new [name=starts]", starts)
                page.click("#new .main")
                player.wait()
            assert player.record.opening == ("3-" if play == "misere" else "3+")
            while curve := random_curve(player.record.diagram, rng):
                assert player.text("#status").startswith("Your move")
                player.check_drawing()
                player.move(way, curve)
            page.wait_for_selector("#summary")
            assert player.text("#status") == "No move is left. The solver wins."
            assert "decided from the start" in player.text("#summary")
            assert "proved" in player.text("#moves") and "guess" not in player.text("#moves")
            player.check_drawing()
            check_layout(page)
            page.set_viewport_size((PHONE if screen is DESKTOP else DESKTOP)["viewport"])


@pytest.mark.slow
def test_refusals_hints_undo_verdicts_and_the_record(browser):
    with sitting(browser, "4+", Terms(two_players=True), **DESKTOP) as player:
        page = player.page
        player.drag(np.linspace(player.spot(2), player.spot(3), 5), "pen")
        assert str(player.record) == "4+ 2(5)3"
        assert "winning" not in player.text("#words") + player.text("#moves")
        # This passes between 2 and 5.
        crossing = (player.spot(2) + player.spot(5)) / 2
        player.drag(np.array([player.spot(1), crossing, player.spot(4)]))
        assert player.text("#message") == "A curve may not cross another."
        ring = page.locator("#fault circle").bounding_box()
        assert abs(complex(ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2) - crossing) < 3
        page.fill("#move", "<b>1</b>")
        player.click("Play")
        assert player.text("#message").startswith("'<b>1</b>' is not one move")

        player.click("Hint")
        assert page.locator("#advice path").count() == 2
        hinted = page.input_value("#move")
        assert player.text("#message") == f"Hint: {hinted} is proved to win."
        player.click("Play")
        assert (len(player.record.moves), page.locator("#advice path").count()) == (2, 0)
        player.click("Undo")
        assert str(player.record) == "4+ 2(5)3"

        player.click("Record")
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        player.click("Copy")
        page.wait_for_selector("text=Copied")
        assert page.evaluate("navigator.clipboard.readText()") == "4+ 2(5)3"
        page.fill("textarea", "3+ 1(4)9")
        player.click("Load")
        assert "spot 9 does not exist" in player.text("#record .refusal")
        page.fill("textarea", "A title\n2+ (<i>A</i> - B)\n1. 1(3)1 2. 1(4)3[2]")
        player.click("Load")
        page.get_by_role("switch").check()
        page.wait_for_selector("#lands li:has-text('*')")
        frame = page.evaluate(SHOWN_FRAME)
        page.reload()
        page.wait_for_selector("#lands li:has-text('*')")
        assert page.evaluate(SHOWN_FRAME) == frame
        assert str(player.record) == "2+ 1(3)1 1(4)3[2]"
        assert page.locator("#lands li").all_inner_texts() == ["Spots 2,4: *1"]
        assert "Player I is winning" in player.text("#verdict")
        player.check_drawing()


@pytest.mark.slow
def test_the_end_shows_the_losing_move_and_draws_the_better_one(browser):
    with sitting(browser, "4+", **PHONE) as player:
        player.move("touch", read_move(player.record.diagram, "1(5)2"))
        player.page.focus("#move")
        while curve := random_curve(player.record.diagram, Random(1)):
            player.move("keyboard", curve)
        player.page.wait_for_selector("#advice path", state="attached")
        assert re.match(r"Move 1, 1\(5\)2, lost the game: \S+ would have won", player.text("#summary"))
        player.check_drawing(step=1)
        assert player.page.locator(".blunder .latest").count() == 2


@pytest.mark.slow
def test_zooming_and_no_jumps(browser):
    with sitting(browser, "3+", Terms(two_players=True), **PHONE, reduced_motion="no-preference") as player:
        page, apart = player.page, abs(player.spot(1) - player.spot(2))
        middle = (player.spot(1) + player.spot(2)) / 2
        player.touch(np.linspace(middle - 40j, middle - 60j, 3), np.linspace(middle + 40j, middle + 60j, 3))
        assert abs(player.spot(1) - player.spot(2)) == pytest.approx(1.5 * apart, rel=0.01)
        player.touch(np.linspace(player.spot(1), player.spot(2), 4))
        assert str(player.record) == "3+ 1(4)2"
        page.mouse.move(middle.real, middle.imag)
        page.mouse.wheel(0, -100)
        page.wait_for_function(
            "scale => document.getElementById('paper').getScreenCTM().a > scale",
            arg=1.6 * apart / abs(np.diff(player.table.sketch.points[:2])[0] * 34),
        )
        # The page's clock is stepped by hand, so that a slow machine drops no frames.
        page.clock.install()
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1000)
        page.evaluate("document.activeElement.blur()")
        page.keyboard.press("0")
        places = []
        for _ in range(12):
            page.clock.run_for(48)
            places.append(player.spot(1))
        steps = [abs(after - before) for before, after in pairwise(places)]
        assert 0 < max(steps) < sum(steps) / 4
        assert abs(player.spot(1) - player.spot(2)) == pytest.approx(apart, rel=0.15)

        # A typed loop is drawn bit by bit. The spots and the camera glide to make room for it.
        page.fill("#move", "1-1[3]")
        page.keyboard.press("Enter")
        page.wait_for_selector(".spot >> nth=4", state="attached")
        seen = []
        while page.get_attribute("body", "aria-busy") == "true":
            page.clock.run_for(48)
            seen.append(page.evaluate(GLIMPSE))
        assert len({dashes for dashes, *_ in seen}) > 4
        assert 0 < abs(np.diff([spots for _, *spots in seen], axis=0)).max() < 25
        player.check_drawing()
