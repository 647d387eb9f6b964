import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.ports import reserved_port
from tests.support.sshd import Host


@pytest.fixture(autouse=True)
def _no_agent(monkeypatch):
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)


@pytest.fixture(scope="session")
def _host():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own are too long for a socket's path
        host = Host(Path(folder))
        with reserved_port() as host.port, host.serving(host.port) as host.log:
            yield host


@pytest.fixture
def host(_host):
    shutil.rmtree(_host.home)
    _host.home.mkdir()
    return _host


@pytest.fixture
def spare_port():
    with reserved_port() as port:
        yield port
