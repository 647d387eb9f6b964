"""Acting beside a running watch."""

from contextlib import ExitStack, contextmanager

from tests.support.processes import wait_until
from trueup.backends.local import LocalBackend
from trueup.state.locks import Locked


@contextmanager
def between_passes(project):
    """Holds the state's lock. -lock-timeout looks too seldom to find the gap between two slow passes."""

    def take_lock():
        try:
            held.enter_context(LocalBackend(project.dir / "terraform.tfstate").lock("apply"))
        except Locked:
            return False
        return True

    with ExitStack() as held:
        wait_until(take_lock)
        yield
