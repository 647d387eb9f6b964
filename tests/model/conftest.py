from contextlib import closing

import pytest

pytest.register_assert_rewrite("tests.model.series")

from tests.model.estates.recorder import Recorder  # noqa: E402
from tests.model.estates.stand_in import StandIn  # noqa: E402
from tests.support.clock import Clock  # noqa: E402
from tests.support.processes import ForkServer  # noqa: E402


@pytest.fixture(scope="session")
def _forks():
    forks = ForkServer("rigged_server.py")
    yield forks
    forks.close()


@pytest.fixture
def clock(project, tmp_path):
    """With it, the project drains as it does by default."""
    clock = Clock(tmp_path / "clock")
    project.env |= {**clock.environment, "TRUEUP_DRAIN": None}
    return clock


@pytest.fixture
def recorder(aws):
    return Recorder(aws)


@pytest.fixture
def stand_in(aws, recorder, tmp_path):
    with closing(StandIn(aws, recorder, tmp_path / "plugins")) as provider:
        yield provider
