import signal

import pytest

from sprouts.cluster.common.processes import STOP_SIGNALS
from support import Forked, Sprouts

TIERS = {"slow": "also run the tests that take over a few seconds", "exhaustive": "also run those that take minutes"}


def pytest_addoption(parser):
    for tier, meaning in TIERS.items():
        parser.addoption(f"--{tier}", action="store_true", help=meaning)


def pytest_configure():
    # Under nohup, or in a script's background, commands would inherit ignored signals. A handler is not inherited.
    for number in STOP_SIGNALS:
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_collection_modifyitems(config, items):
    unwanted = {tier for tier in TIERS if not config.getoption(tier)}
    left_out = {item for item in items if any(map(item.get_closest_marker, unwanted))}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture
def db(tmp_path):
    return tmp_path / "sprouts.db"


@pytest.fixture
def sprouts(tmp_path):
    """The command, run in an empty folder, where its default store is `db`."""
    command = Sprouts(tmp_path)
    yield command
    command.kill_started()


@pytest.fixture
def forked(tmp_path):
    """Like `sprouts`, but quicker to start."""
    command = Forked(tmp_path)
    yield command
    command.kill_started()
