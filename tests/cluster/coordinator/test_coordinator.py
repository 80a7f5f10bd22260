"""The coordinator as a state machine: under random schedules, and step by step."""

from random import Random

import pytest

import reference
from simulation import TINY, Simulation
from sprouts.cluster.common.protocol import Hello, Report, State
from sprouts.cluster.coordinator.coordinator import Coordinator
from sprouts.cluster.coordinator.events import (
    Begin,
    Cancel,
    Grant,
    Halt,
    Joined,
    Lost,
    Reported,
    Stored,
)
from sprouts.cluster.coordinator.outline import Branch, Name
from sprouts.cluster.coordinator.policy import Policy
from sprouts.cluster.coordinator.pursuit import Pursuit
from sprouts.cluster.coordinator.seating import reseat
from sprouts.solver_core import MAX_HEAP, ConflictError, Game, LimitError, masks
from support import rows, start_outcomes

GAME = Game("sprouts", False)
TABLES = {False: ("plane_positions.tsv", "nimber"), True: ("misere_positions.tsv", "misere_nimber")}


@pytest.mark.parametrize("misere", [False, True], ids=["normal", "misere"])
@pytest.mark.parametrize(("model", "schedules"), [(True, 1000), (False, 30)], ids=["model", "search"])
def test_random_schedules_give_the_right_answer(misere, model, schedules):
    game, (name, column) = Game("sprouts", misere), TABLES[misere]
    known = [(game.read(row["position"]), int(row[column])) for row in rows(name) if row[column]]
    known = [(position, value) for position, value in known if 5 <= position.lives <= (12 if misere else 10)]
    for seed in range(schedules):
        rng = Random(seed)
        targets, nimber = rng.choices(known, k=rng.choice([1, 1, 4])), rng.random() < 0.5
        positions, workers = [position for position, _ in targets], rng.randint(1, 6)
        answers = Simulation(game, misere, positions, rng, workers, nimber, faults=0.1, model=model).run()
        for (position, value), answer in zip(targets, answers, strict=True):
            assert answer.complete, seed
            assert answer.outcome == ("win" if value else "loss"), seed
            assert answer.nimber in ((value,) if nimber else (value, None)), seed
            assert (answer.winning_move is not None) == bool(value), seed
            if value and position.lives <= 8:
                move = reference.parse(answer.winning_move.text)
                assert (reference.misere_nimber if misere else reference.nimber)(move) == 0, seed


def grants(commands):
    return [command for command in commands if isinstance(command, Grant)]


@pytest.mark.parametrize(("play", "spots"), [("normal", 12), ("misere", 9)])
def test_many_workers_share_a_start(play, spots):
    game = Game("sprouts", play == "misere")
    simulation = Simulation(game, play == "misere", [game.start(spots)], Random(0), workers=4)
    assert simulation.run()[0].outcome == start_outcomes(spots, play)[-1]
    assert {lease.seat for _, lease in grants(simulation.commands)} >= {(place, 4) for place in range(4)}


def test_a_lone_worker_tells_no_news_and_moves_are_still_counted():
    simulation = Simulation(GAME, False, [GAME.start(7)], Random(0), workers=1)
    assert simulation.run()[0].outcome == "loss"
    leases = [lease for _, lease in grants(simulation.commands)]
    assert len({tuple(lease.couples) for lease in leases}) == 1 < len(leases)
    assert not any(lease.news_bytes for lease in leases)
    assert leases[0].budget < leases[-1].budget
    moves = len(GAME.moves(GAME.start(7)))
    assert simulation.ended[0].goal.moves_settled() == (moves, moves)


def begun(starts, threads, policy=TINY, outline=()):
    """A coordinator, and its first grants."""
    coordinator = Coordinator(policy, lambda _: [])
    assert coordinator.handle(*(Begin(n, Pursuit(GAME, GAME.start(n), False, outline)) for n in starts)) == []
    return coordinator, coordinator.handle(*(Joined(n, Hello("here", each, 0)) for n, each in enumerate(threads)))


def after_reports(coordinator, out, expansions=None):
    """The next grants, once these leases have been spent in vain."""
    commands = coordinator.handle(*(Reported(n, Report(lease.id, expansions or lease.budget, [])) for n, lease in out))
    return grants(commands)


def leased():
    """A coordinator whose one worker holds the root of target 8."""
    coordinator, (grant,) = begun([8], [1])
    return coordinator, grant.lease


def test_a_job_takes_on_workers_as_it_grows():
    coordinator, out = begun([30], [64] * 16, Policy())
    counts = []
    for _ in range(4):
        counts.append(len(out))
        assert sorted(lease.seat for _, lease in out) == [(place, len(out)) for place in range(len(out))]
        out = after_reports(coordinator, out)
    assert counts == [1, 4, 16, 16]


def test_a_resumed_job_takes_on_at_once_the_workers_that_it_had_grown_to():
    _, out = begun([30], [64] * 16, Policy(), [Branch(Name(b"key", 0), work=10**6)])
    assert len(out) == 16


def test_a_hard_target_leaves_workers_for_the_others():
    coordinator, out = begun([60, 20], [1] * 4)
    assert len(out) == 2
    out = after_reports(coordinator, out, 10**6)
    assert sorted(masks.lives_of(lease.couples[0].node.key) for _, lease in out) == [60, 60, 180, 180]


def test_a_lone_worker_with_many_threads_takes_several_couples_at_once():
    coordinator, (grant,) = begun([20, 21], [16], Policy())
    assert len(grant.lease.couples) == 2
    assert not coordinator.has_room


def test_reseating_is_fair_and_keeps_workers_where_they_are():
    rng, teams = Random(0), {}
    for _ in range(500):
        workers = rng.sample(range(10), rng.randint(1, 10))
        wanted = {target: rng.choice([1, 2, 8]) for target in sorted(rng.sample(range(6), rng.randint(1, 6)))}
        teams = reseat(teams, wanted, workers)
        assert all(1 <= len(set(teams[target])) == len(teams[target]) <= most for target, most in wanted.items())
        loads = [sum(worker in team for team in teams.values()) for worker in workers]
        assert max(loads) - min(loads) <= 1
        assert sum(loads) == min(sum(wanted.values()), max(len(workers), len(wanted)))
        unsated = [len(team) for target, team in teams.items() if len(team) < wanted[target]]
        assert not unsated or max(map(len, teams.values())) <= min(unsated) + 1
        assert reseat(teams, wanted, workers) == teams


def test_a_lease_is_cancelled_once_its_couple_is_solved_elsewhere():
    coordinator, lease = leased()
    ((node, heap),) = lease.couples
    assert coordinator.handle(Stored([(*node, masks.mask_of(heap, False), 1)])) == [Cancel(0, lease.id)]
    assert not coordinator.has_ended(8)
    assert coordinator.handle(Reported(0, Report(lease.id, 1, []))) == []
    assert coordinator.has_ended(8)


def test_a_lost_workers_lease_is_handed_on():
    coordinator, lease = leased()
    # A lone worker's lease is too long to keep a newcomer waiting for.
    assert coordinator.handle(Joined(1, Hello("there", 1, 0))) == [Cancel(0, lease.id)]
    (grant,) = coordinator.handle(Lost(0))
    assert (grant.worker, grant.lease.couples) == (1, lease.couples)


def test_a_halt_calls_leases_back_and_grants_no_more():
    coordinator, lease = leased()
    assert coordinator.handle(Halt(8)) == [Cancel(0, lease.id)]
    assert coordinator.handle(Reported(0, Report(lease.id, 1, []))) == []
    assert coordinator.has_ended(8)


def test_contradicting_reports_stop_the_run():
    coordinator, lease = leased()
    (((key, _), heap),) = lease.couples
    won, lost = (Report(lease.id, 1, [State(key, heap, masks.mask_of(heap, won), 1)]) for won in (True, False))
    coordinator.handle(Reported(0, lost))
    with pytest.raises(ConflictError, match="contradict"):
        coordinator.handle(Reported(0, won))


def test_folding_a_sum():
    three, open_at_two = masks.mask_of(3, False), 0b1011
    assert masks.fold([], 0) == (False, [])
    assert masks.fold([three], 3) == (False, [])
    assert masks.fold([three, open_at_two], 0) == (True, [])
    assert masks.fold([three, open_at_two], 1) == (None, [(1, 2)])
    assert masks.fold([open_at_two, three, 0], 5) == (None, [(0, 2), (2, 0)])
    with pytest.raises(LimitError):
        masks.fold([0], MAX_HEAP + 1)
