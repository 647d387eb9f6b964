import pytest

from tests.support.processes import ForkServer


@pytest.fixture(scope="session")
def _forks():
    forks = ForkServer("rigged_server.py")
    yield forks
    forks.close()
