"""Saving a plan with what it was made from, and checking that all of it still holds."""

from __future__ import annotations

import os
from collections.abc import Mapping
from tempfile import TemporaryDirectory

from trueup.config.addresses import Address, Mode, ProviderAddress
from trueup.config.blocks.variables import prepare
from trueup.config.inputs import root_values
from trueup.config.model import Module
from trueup.diagnostics import Error
from trueup.engine.engine import Engine
from trueup.engine.plans import plan_file
from trueup.engine.plans.model import Plan
from trueup.engine.plans.plan_file import SavedPlan
from trueup.install.providers.lockfile import read_lock
from trueup.values.ops import equal
from trueup.workdir.backends import confine
from trueup.workdir.catalog import is_native
from trueup.workdir.run import Session


def schema_key(address: Address, provider: ProviderAddress) -> tuple[str, Mode, str]:
    return str(provider.source.identity), address.mode, address.type


def save(session: Session, engine: Engine, plan: Plan, path: str) -> None:
    confine(path)
    schemas = {schema_key(change.address, change.provider): change.schema for change in plan.changes}
    for address, stored in plan.prior.objects.items():
        if (key := schema_key(address, stored.provider)) not in schemas:
            schemas[key] = engine.schema(address, stored.provider)
    saved = SavedPlan(
        plan=plan,
        files=session.config.files,
        modules=session.modules,
        variables=session.values,
        schemas=schemas,
        locks=_locks(),
        backend=_backend(session),
        workspace=session.workspace,
        on_empty=session.on_empty,
        name_servers=session.name_servers,
        native=is_native(),
    )
    plan_file.save(saved, path)


def check(session: Session, saved: SavedPlan, given: set[str]) -> None:
    """Refuses to apply the plan anywhere, or in any way, but as it was made. `given` names the flags."""
    then_and_now = {
        "workspace": (saved.workspace, session.workspace),
        "backend": (saved.backend, _backend(session)),
        "set of providers": (_listed(saved.locks), _listed(_locks())),
        "TRUEUP_NATIVE setting": (int(saved.native), int(is_native())),
        "-on-empty setting": (saved.on_empty, session.on_empty if "-on-empty" in given else saved.on_empty),
        "-name-servers setting": (
            saved.name_servers or "none",
            session.name_servers or saved.name_servers or "none",
        ),
    }
    for what, (then, now) in then_and_now.items():
        if then != now:
            raise Error(
                "Saved plan does not fit this run",
                f"It was made with another {what}: {then}. This run has: {now}.\nMatch it, or plan anew.",
            )
    if session.variables:
        _check_variables(session, saved)
    session.on_empty, session.name_servers = saved.on_empty, saved.name_servers


def _check_variables(session: Session, saved: SavedPlan) -> None:
    """Scripts often pass the same -var-file to both commands. That is fine while it says the same."""
    variables = session.config.root.variables
    planned = {n: v._replace(required=False, default=saved.variables[n]) for n, v in variables.items()}
    with TemporaryDirectory() as empty:  # only the flags count, not the files that load by themselves
        given, _ = root_values(Module((), empty, planned), session.variables, {}, None)
    for name, variable in variables.items():
        if not equal(prepare(variable, given[name], None), prepare(variable, saved.variables[name], None)):
            detail = f'The plan was made with another value of "{name}". Leave it out, or plan again.'
            raise Error("Cannot change a variable of a saved plan", detail)


def _backend(session: Session) -> str:
    return session.backend.name + (" in the sandbox" if os.environ.get("TRUEUP_SANDBOX") else "")


def _locks() -> dict[str, str]:
    return {str(source.identity): lock.version for source, lock in read_lock(".").items()}


def _listed(locks: Mapping[str, str]) -> str:
    return ", ".join(f"{source} {version}" for source, version in sorted(locks.items())) or "none"
