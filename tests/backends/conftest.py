import pytest

pytest.register_assert_rewrite("tests.backends.stage", "tests.backends.stories")

from tests.backends.backends import BACKENDS  # noqa: E402
from tests.backends.seaweedfs import SeaweedFs  # noqa: E402
from tests.backends.stage import Stage  # noqa: E402
from tests.support.processes import ForkServer  # noqa: E402
from tests.support.registry import private_ca  # noqa: E402


@pytest.fixture(scope="session")
def _forks():
    forks = ForkServer("rigged_server.py")
    yield forks
    forks.close()


@pytest.fixture(scope="session")
def seaweedfs(tmp_path_factory):
    with SeaweedFs(tmp_path_factory.mktemp("seaweedfs")) as server:
        yield server


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return private_ca(tmp_path_factory.mktemp("certificates"))


@pytest.fixture
def backend(request):
    """Tests give it the name of a row, as an indirect parameter."""
    backend = BACKENDS[request.param](request.getfixturevalue)
    yield backend
    backend.close()


@pytest.fixture
def stage(project, aws, backend, deadline_clock):
    return Stage(project, aws, backend, deadline_clock)
