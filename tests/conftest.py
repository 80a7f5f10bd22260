import pytest

from support import Forked, Sprouts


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
