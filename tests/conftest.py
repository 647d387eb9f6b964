"""The fixtures that every test may use, in an environment that leads nowhere but to loopback."""

import os
import runpy
import socket
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

pytest.register_assert_rewrite("tests.support", "tests.faults.stage")

from tests.support import tools  # noqa: E402
from tests.support.aws import Aws  # noqa: E402
from tests.support.clock import Clock  # noqa: E402
from tests.support.processes import ForkServer  # noqa: E402
from tests.support.project import Project  # noqa: E402

SITE = Path(__file__).parent / "support" / "site"
FOREIGN = ("AWS_", "BOTO_", "TF_", "TERRAFORM_", "TRUEUP_", "XDG_", "GIT_", "COMP_", "NO_COLOR")

runpy.run_path(str(SITE / "sitecustomize.py"))

# Hypothesis also draws the literals of whichever modules are imported. Then a seed would not fix the cases.
providers._get_local_constants = lambda: providers._local_constants
settings.register_profile(
    "repeatable", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")


def pytest_collection_modifyitems(items):
    """The real provider sleeps for minutes, so its tests start first and the others fill the time."""
    items.sort(key=lambda item: [not item.get_closest_marker(name) for name in ("timeout", "real")])


@pytest.fixture(scope="session", autouse=True)
def _isolation(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with pytest.MonkeyPatch.context() as patch, socket.socket() as closed:
        # Go and git cannot be guarded from inside. Their proxy is a port of ours that takes no calls.
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        proxies = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1,localhost,::1"}
        for name in list(os.environ):
            if name.startswith(FOREIGN) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Or each new process compiles trueup again.
        for name, value in {
            **proxies,
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing-secret",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": proxy,
            "AWS_REGION": "us-east-1",
            "CHECKPOINT_DISABLE": "1",
            "HOME": tmp_path_factory.mktemp("home"),
            "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"],
            "PYTHONPATH": SITE,
            "XDG_CACHE_HOME": shared / "cache",
        }.items():
            patch.setenv(name, str(value))
        yield


@pytest.fixture(scope="session")
def _sandbox():
    with Aws() as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def _forks():
    forks = ForkServer()
    yield forks
    forks.close()


@pytest.fixture
def aws(_sandbox, monkeypatch):
    """An empty account. Code in the test's own process is pointed at it too."""
    _sandbox.reset()
    monkeypatch.setenv("AWS_ENDPOINT_URL", _sandbox.url)
    yield _sandbox
    _sandbox.hang_up()


@pytest.fixture
def _folder(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def project(_folder, aws, _forks):
    yield (project := Project(_folder, aws, _forks))
    project.close()


@pytest.fixture
def deadline_clock(project, tmp_path):
    """The project's runs read the time from it, so a test can set a long limit and say when that is up."""
    clock = Clock(tmp_path / "deadline-clock", "DEADLINE_CLOCK")
    project.env |= clock.environment
    return clock


@pytest.fixture
def terraform(_folder, aws):
    """The real Terraform, in the same folder as `project`."""
    yield (project := Project(_folder, aws, binary=tools.terraform()))
    project.close()


@pytest.fixture
def tofu(_folder, aws):
    """The real OpenTofu, in the same folder as `project`."""
    yield (project := Project(_folder, aws, binary=tools.tofu(), plugins=tools.tofu_plugins))
    project.close()
