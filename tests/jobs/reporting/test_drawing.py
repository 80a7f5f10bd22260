"""`draw`: the geometry of the SVG that it writes, measured with Shapely."""

import cmath
import re
import time
from itertools import pairwise
from random import Random
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely

from drawn_games import check_regions, line, sampled
from random_games import random_record
from sprouts import jobs
from sprouts.jobs.diagrams.from_position import diagram_of
from sprouts.jobs.diagrams.record import read_record
from sprouts.solver_core import Game

GAME = Game("sprouts", False)
# In pixels. A live spot's radius is 14.
LEAST_SPOT_GAP, LEAST_SPOT_TO_CURVE, LEAST_CURVE_GAP = 34, 20, 12
NESTED_LOOPS = "20+ " + " ".join(f"{spot}({20 + spot}){spot}[{spot + 1}-20]" for spot in range(1, 20))


def read_drawing(path):
    """Each spot's centre and lives, and each edge's ends and points. The y axis is turned to point up."""
    root = ElementTree.parse(path).getroot()
    size = complex(float(root.get("width")), float(root.get("height")))
    spots, lives, edges = {}, {}, []
    for group in root.iterfind(".//{*}g[@data-spot]"):
        circle, number = group.find("{*}circle"), int(group.find("{*}text").text)
        spots[number] = complex(float(circle.get("cx")), -float(circle.get("cy")))
        lives[number] = int(group.get("data-lives"))
    for edge in root.iterfind(".//{*}path"):
        controls = [complex(float(x), -float(y)) for x, y in re.findall(r"([-\d.]+),([-\d.]+)", edge.get("d"))]
        edges.append((int(edge.get("data-from")), int(edge.get("data-to")), sampled(controls)))
    everything = np.concatenate([list(spots.values()), *(points for *_, points in edges)])
    assert 14 < everything.real.min() <= everything.real.max() < size.real - 14
    assert 14 < -everything.imag.max() <= -everything.imag.min() < size.imag - 14
    return spots, lives, edges


def check_drawing(path, diagram):
    spots, lives, edges = read_drawing(path)
    assert lives == {spot: diagram.lives[spot] for spot in diagram.spots}
    assert 2 * len(edges) == diagram.darts
    check_gaps(spots, edges)
    check_regions(spots, [points for *_, points in edges], diagram)


def check_gaps(spots, edges):
    """Nothing crosses, nothing is cramped, and no curve has a corner."""
    lines = np.array([line(points) for *_, points in edges], object)
    centres = np.array(list(spots.values()))
    assert (abs(centres[:, None] - centres) + LEAST_SPOT_GAP * np.eye(len(spots))).min() >= LEAST_SPOT_GAP
    assert shapely.MultiLineString(list(lines)).is_simple
    for (start, end, points), drawn in zip(edges, lines, strict=True):
        assert (points[0], points[-1]) == pytest.approx((spots[start], spots[end]))
        others = [(centre.real, centre.imag) for spot, centre in spots.items() if spot not in (start, end)]
        assert not others or drawn.distance(shapely.MultiPoint(others)) >= LEAST_SPOT_TO_CURVE
        apart = [not {start, end} & {one, other} for one, other, _ in edges]
        assert shapely.distance(drawn, lines[apart]).min(initial=LEAST_CURVE_GAP) >= LEAST_CURVE_GAP
        assert all(abs(cmath.phase(after / before)) < 0.6 for before, after in pairwise(np.diff(points)))


def check_seed(seed, folder):
    """A game's end, a step of it, or that step's bare position. Gives the CPU time that drawing it took."""
    words = random_record(seed, 20).split()
    target = " ".join(words[: None if seed % 3 == 0 else Random(seed).randint(1, len(words))])
    diagram = read_record(target).diagram
    if seed % 5 == 4:
        target, diagram = diagram.position.text.rstrip("!") + "!", diagram_of(diagram.position)
    began = time.process_time()
    jobs.draw(target, folder / "a.svg", overwrite=True)
    seconds = time.process_time() - began
    check_drawing(folder / "a.svg", diagram)
    return seconds


@pytest.mark.parametrize("seed", range(15))
def test_a_random_drawing(seed, tmp_path):
    check_seed(seed, tmp_path)


@pytest.mark.exhaustive
def test_500_random_drawings(tmp_path):
    seconds = [check_seed(seed, tmp_path) for seed in range(500)]
    print(f"CPU seconds: median {np.median(seconds):.2f}, most {max(seconds):.2f}")
    assert max(seconds) < 2


@pytest.mark.parametrize(
    "record", ["1+", "2+", "30+", "1+ 1(2)1", "2- 1(3)2", NESTED_LOOPS], ids=lambda text: text[:12]
)
def test_extreme_records(record, tmp_path):
    jobs.draw(record, tmp_path / "a.svg")
    check_drawing(tmp_path / "a.svg", read_record(record).diagram)


@pytest.mark.parametrize("position", ["!", "1!", "0+0+0+0+0*2", "2222!", "0*3.AB|0*4.AB"])
def test_positions(position, tmp_path):
    jobs.draw(position, tmp_path / "a.svg")
    check_drawing(tmp_path / "a.svg", diagram_of(GAME.read(position)))


def test_the_command_draws_a_record_or_its_file_alike(forked, tmp_path):
    (tmp_path / "game.txt").write_text("A short game\n\n3+ (A - B)\n1. 1(4)1[2]\n")
    assert forked.json("draw", "3+ 1(4)1[2]", "a.svg") == [{"file": "a.svg"}]
    forked.run("draw", "game.txt", "b.svg")
    assert (tmp_path / "a.svg").read_text() == (tmp_path / "b.svg").read_text()
    assert "--force" in forked.refusal("draw", "3", "a.svg")
    forked.run("draw", "-p", "1", "a.svg", "--force")
    assert 2 in read_drawing(tmp_path / "a.svg")[1].values()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["3", "a.png"], "end its name in .svg"),
        (["3", "a.svg", "--surface", "torus"], "Sprouts in the plane"),
        (["3", "a.svg", "--game", "brussels"], "Sprouts in the plane"),
        (["0*3@1", "a.svg"], "cannot be drawn in the plane"),
        (["0.abab", "a.svg"], "cannot be drawn in the plane"),
        (["1-3", "a.svg"], "one target"),
        (["a.svg"], "one target"),
        (["3+ 1(4)2 4(5)4", "a.svg"], "move 2"),
    ],
)
def test_refused_drawings(forked, arguments, reason):
    assert reason in forked.refusal("draw", *arguments)
