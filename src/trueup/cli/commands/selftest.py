"""The selftest command."""

from __future__ import annotations

from typing import Any

from trueup.cli import options
from trueup.cli.flags import command, switch
from trueup.cli.running import open_project
from trueup.cli.views.selftest import HumanSelftestView
from trueup.operations.native import provider_address
from trueup.operations.selftest.run import run_selftest


@command()
@switch("-auto-approve", help="Do not ask for approval.")
@options.provider
@options.variables
@options.interactive
def selftest(auto_approve: bool, provider: str, **flags: Any) -> int:
    """Test Route 53 against what trueup assumes, in a throwaway zone. Exits with 2 if they disagree."""
    project, view = open_project(needs="settings", **flags), HumanSelftestView()
    address = provider_address(project.config.root, provider)
    test = run_selftest(project, address, view, auto_approve=auto_approve)
    if test is None:
        view.cancelled()
        return 1
    view.finished(test)
    return 2 if test.disagreements else 0
