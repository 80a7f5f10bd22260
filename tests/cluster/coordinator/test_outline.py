"""The outline, and steering among several workers."""

from random import Random

from simulation import Simulation
from sprouts.cluster.coordinator.events import Grant, Steer
from sprouts.cluster.coordinator.steering import Wish
from sprouts.solver_core import Game

GAME = Game("sprouts", False)
HARD = GAME.start(45)


def begun(workers):
    simulation = Simulation(GAME, False, [HARD], Random(0), workers)
    simulation.restart()
    return simulation


def leases_granted(simulation, count):
    """The next ones."""
    simulation.commands.clear()
    while len(leases := [command.lease for command in simulation.commands if isinstance(command, Grant)]) < count:
        simulation.in_flight.pop(0)()
    return leases


def test_several_workers_follow_the_steering():
    simulation = begun(4)
    leases_granted(simulation, 20)

    def work_by_move():
        work = {branch.name.key: branch.work for branch in simulation.coordinator.outline(0)}
        return {move.text: work.get(GAME.sum_of(move).parts[-1].key, 0) for move in GAME.moves(HARD)}

    def gains_under(wish):
        simulation.tell(Steer(0, [wish]))
        leases_granted(simulation, 8)
        before = work_by_move()
        leases_granted(simulation, 20)
        return {text: work - before[text] for text, work in work_by_move().items()}

    work = work_by_move()
    idle, favourite = GAME.read(min(work, key=work.get)), GAME.read(max(work, key=work.get))
    gains = gains_under(Wish([HARD, favourite], preferred=False))
    assert gains[favourite.text] == 0 < sum(gains.values())
    gains = gains_under(Wish([HARD, idle], preferred=True))
    assert gains[idle.text] > 0.5 * sum(gains.values())
    (top,) = [branch for branch in simulation.coordinator.outline(0) if branch.is_top]
    assert len(top.workers) > 1
