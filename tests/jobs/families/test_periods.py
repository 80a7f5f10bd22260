"""`--period`. The values of most cases are made up, so that their periods are known."""

import random
from dataclasses import replace
from itertools import product

import pytest

from sprouts import jobs
from support import json_lines, plant_nimber, start_outcomes

(BLANK,) = jobs.query("0*99.1", db="nowhere")


def period_of(values):
    """`values` are nimbers, or None, by their points."""
    results = (
        replace(BLANK, family="f", variables=dict(zip("abc", point, strict=False)), nimber=value)
        for point, value in values.items()
    )
    (found,) = jobs.periods(results, "nimber")
    exceptions = [(*each.variables.values(),) for each in found.exceptions]
    return [*found.periods.values()], [*found.from_.values()], exceptions


def of_line(digits, first=0, step=1):
    return period_of({(first + at * step,): None if digit == "?" else int(digit) for at, digit in enumerate(digits)})


def of_starts(last, play):
    return of_line([int(outcome == "win") for outcome in start_outcomes(last, play)], first=1)


def test_the_starts_have_period_6():
    assert all(of_starts(last, "normal") == ([6], [1], []) for last in range(10, 33))
    assert all(of_starts(last, "misere") == ([6], [5], [(1,), (4,)]) for last in range(14, 21))


def test_too_few_values_have_no_period():
    assert all(of_starts(last, "normal") == ([None], [None], []) for last in range(1, 10))
    for digits in ("111", "????????", "0123456789", "01201340561111"):
        assert of_line(digits) == ([None], [None], [])


def test_noise_seldom_has_a_period():
    chance = random.Random(1)
    assert sum(of_line(chance.choices("01", k=40))[0] != [None] for _ in range(200)) <= 4


@pytest.mark.parametrize(
    ("digits", "period", "start", "exceptions"),
    [
        ("1111", 1, 0, []),
        ("0101010101", 2, 0, []),
        ("2220101010101", 2, 3, [0, 1, 2]),
        ("0000000012121212", 2, 8, range(8)),
        ("000001" * 2 + "00000", 6, 0, []),
        ("0?1?0?1?0?1", 4, 0, []),
        ("012?12??20?2", 3, 0, []),
        ("000111" * 4 + "010111", 6, 26, [25]),
        ("000111" * 4 + "000110", 6, None, [29]),
    ],
)
def test_one_variable(digits, period, start, exceptions):
    assert of_line(digits) == ([period], [start], [(point,) for point in exceptions])


def test_a_period_is_in_the_variables_own_units():
    assert of_line("11111", first=3, step=6) == ([6], [3], [])
    assert of_line("2010101", first=-4, step=3) == ([6], [-1], [(-4,)])


def test_each_variable_has_its_own_period():
    values = {(a, b, c): a % 2 + b % 3 + c * c for a, b, c in product(range(8), range(9), range(3))}
    assert period_of(values) == ([2, 3, None], [0, 0, None], [])
    assert period_of(values | {(1, 0, 2): 0, (5, 5, 1): None}) == ([2, 3, None], [2, 1, None], [(1, 0, 2)])


def test_exceptions_on_a_diagonal():
    values = {(a, b): 9 if a == b else (a + b) % 3 for a, b in product(range(15), repeat=2)}
    assert period_of(values) == ([3, 3], [None, None], [(a, a) for a in range(15)])


def test_the_period_of_starts_comes_last(forked, db):
    *results, period = forked.json("solve", "1-12", "--nimber", "--period")
    assert len(results) == 12
    assert (period["periods"], period["from"], period["exceptions"]) == ({"n": 6}, {"n": 1}, [])
    assert (period["field"], period["pattern"], period["proved"]) == ("nimber", [0, 0, 1, 1, 1, 0], False)
    assert forked.json("resume", "--period")[-1] == period
    out = forked.run("query", "1-14", "--nimber", "--period")[0]
    assert all(text in out for text in ("12 of 14 are known", "observed, not proved", "fit the extended conjecture"))
    plant_nimber(db, "0*15", 2)
    assert "AGAINST THE EXTENDED CONJECTURE at n = 15" in forked.run("query", "1-15", "--nimber", "--period")[0]
    assert forked.json("query", "1-15", "--period")[-1]["against_conjecture"] == []


def test_a_table_keeps_standard_output_and_each_surface_has_a_period(forked):
    out, err = forked.run("solve", "1-10", "--period", "--table", "csv")
    assert (len(out.splitlines()), "period 6 in n" in err) == (11, True)
    lines = json_lines(forked.run("query", "1-10", "--surface", "0,1", "--period", "--json")[0])
    assert [(each["surface"], each["periods"]) for each in lines[20:]] == [(0, {"n": 6}), (1, {"n": None})]
