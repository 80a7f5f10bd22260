import pytest

from support import Sprouts


@pytest.fixture
def db(tmp_path):
    return tmp_path / "sprouts.db"


@pytest.fixture
def sprouts(tmp_path):
    """The command, run in an empty folder, where its default store is `db`."""
    command = Sprouts(tmp_path)
    yield command
    command.kill_started()
