"""Fills a sandbox from the real state and account."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from trueup.cli import process
from trueup.cli.running import new_run
from trueup.cli.terminal import say
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.render.style import counted
from trueup.sandbox import Sandbox
from trueup.sandbox.route53 import seeding
from trueup.state.files import write_private
from trueup.state.format import serialize
from trueup.upkeep.live_copy import LiveCopy, read_live
from trueup.workdir.backends import open_backend, select_workspace


def copy_live(
    directory: Path, variables: Sequence[Any], aws: Sandbox, copy: Path, inside: Mapping[str, str]
) -> dict[str, str]:
    """`copy` is the folder in the sandbox. Gives the variables for inside, with those of a rehearsal."""
    stored = Path(inside["TRUEUP_SANDBOX_DIR"]).with_name("stored.json")
    run = new_run(variables=variables)
    # This run has the real credentials, so no plugin of it may be configured, or read a data source.
    run.environment = process.environment()._replace(
        directory=os.path.realpath(directory), rehearsed_state=str(stored), native=True
    )
    run.require_files()
    write_private(stored, serialize(run.backend.read()))
    with run.engine() as engine, run.stoppable(engine.interrupt):
        state, recovered = engine.recover(run.backend)
        live = read_live(engine, state)
        if engine.interrupted:
            raise Error("Interrupted", "Nothing was changed.")
        run.view.diagnostics(list(map(engine.secrets().hide_in, [*recovered, *live.warnings])))
    _seed(aws, live)
    inside = {**inside, "TRUEUP_SANDBOX_STATE": str(stored)}
    environment = Environment.read(str(copy), inside)
    select_workspace(environment, run.workspace)
    if state.lineage:
        open_backend(environment, run.config.root).put(state)
    counts = [
        counted(len(state.objects), "object"),
        counted(len(live.zones), "zone"),
        counted(len(aws.account.delegation_sets), "delegation set"),
        counted(len(live.health_checks), "health check"),
    ]
    say(f"Copied: {counts[0]} of the state, {counts[1]}, {counts[2]} and {counts[3]}", stream=sys.stderr)
    return dict(inside)


def _seed(aws: Sandbox, live: LiveCopy) -> None:
    aws.sts.account_id = live.account_id or aws.sts.account_id
    for described in live.delegation_sets.values():
        seeding.add_delegation_set(aws.account, described)
    for described in live.health_checks.values():
        seeding.add_health_check(aws.account, described)
    for described in live.zones.values():
        seeding.add_zone(aws.account, described)
