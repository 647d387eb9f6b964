"""Fills a sandbox from the real state and account."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from trueup.diagnostics import interrupted
from trueup.environment import Environment
from trueup.operations.sandbox import cli_args
from trueup.operations.sandbox.launch import Inside
from trueup.operations.sandbox.live_copy import LiveCopy, read_live
from trueup.project.backends import open_backend, select_workspace
from trueup.project.project import Project
from trueup.sandbox import Sandbox
from trueup.sandbox.route53 import seeding
from trueup.state.files import write_private
from trueup.state.format import serialize


class Copied(NamedTuple):
    objects: int  # of the state
    zones: int
    delegation_sets: int
    health_checks: int


def copy_live(project: Project, directory: Path, inside: Inside) -> Copied:
    """Points the project, which must not be loaded yet, at `directory`. Adds to the variables of `inside`."""
    stored = Path(inside.variables["TRUEUP_SANDBOX_DIR"]).with_name("stored.json")
    carried = cli_args.carry(project.environment.cli_args)
    project.variables = [*cli_args.input_variables(project.environment.cli_args), *project.variables]
    # This run has the real credentials, so no plugin of it may be configured, or read a data source.
    project.environment = project.environment._replace(
        directory=os.path.realpath(directory), rehearsed_state=str(stored), native=True
    )
    project.require_files()
    write_private(stored, serialize(project.backend.read()))
    with project.engine() as engine, project.stoppable(engine.interrupt):
        state, recovered = engine.recover(project.backend)
        live = read_live(engine, state)
        if engine.interrupted:
            raise interrupted("Nothing was changed.")
        project.view.diagnostics(
            list(map(engine.secrets().hide_in, [*recovered, *live.warnings, *carried.warnings]))
        )
    _seed(inside.aws, live)
    inside.variables.update(carried.variables, TRUEUP_SANDBOX_STATE=str(stored))
    environment = Environment.read(str(inside.directory), inside.variables)
    select_workspace(environment, project.workspace)
    if state.lineage:
        open_backend(environment, project.config.root).put(state)
    delegation_sets = len(inside.aws.account.delegation_sets)
    return Copied(len(state.objects), len(live.zones), delegation_sets, len(live.health_checks))


def _seed(aws: Sandbox, live: LiveCopy) -> None:
    aws.sts.account_id = live.account_id or aws.sts.account_id
    for described in live.delegation_sets.values():
        seeding.add_delegation_set(aws.account, described)
    for described in live.health_checks.values():
        seeding.add_health_check(aws.account, described)
    for described in live.zones.values():
        seeding.add_zone(aws.account, described)
