import pytest

pytest.register_assert_rewrite("tests.faults.stage")

from tests.support.processes import ForkServer  # noqa: E402


@pytest.fixture(scope="session")
def _forks():
    forks = ForkServer("rigged_server.py")
    yield forks
    forks.close()
