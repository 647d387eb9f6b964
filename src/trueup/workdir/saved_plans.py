"""Saving a plan with what it was made from, and checking that all of it still holds."""

from __future__ import annotations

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
from trueup.workdir.catalog import is_native
from trueup.workdir.confinement import confine, in_sandbox
from trueup.workdir.run import Run


def schema_key(address: Address, provider: ProviderAddress) -> tuple[str, Mode, str]:
    return str(provider.source.identity), address.mode, address.type


def save(run: Run, engine: Engine, plan: Plan, path: str) -> None:
    confine(path)
    schemas = {schema_key(change.address, change.provider): change.schema for change in plan.changes}
    for address, stored in plan.prior.objects.items():
        if (key := schema_key(address, stored.provider)) not in schemas:
            schemas[key] = engine.schema(address, stored.provider)
    saved = SavedPlan(
        plan=plan,
        files=run.config.files,
        modules=run.modules,
        variables=run.values,
        schemas=schemas,
        locks=_locks(),
        backend=_backend(run),
        workspace=run.workspace,
        on_empty=run.on_empty,
        name_servers=run.name_servers,
        native=is_native(),
    )
    plan_file.save(saved, path)


def check(run: Run, saved: SavedPlan, given: set[str]) -> None:
    """Refuses to apply the plan anywhere, or in any way, but as it was made. `given` names the flags."""
    then_and_now = {
        "workspace": (saved.workspace, run.workspace),
        "backend": (saved.backend, _backend(run)),
        "set of providers": (_listed(saved.locks), _listed(_locks())),
        "TRUEUP_NATIVE setting": (int(saved.native), int(is_native())),
        "-on-empty setting": (saved.on_empty, run.on_empty if "-on-empty" in given else saved.on_empty),
        "-name-servers setting": (
            saved.name_servers or "none",
            run.name_servers or saved.name_servers or "none",
        ),
    }
    for what, (then, now) in then_and_now.items():
        if then != now:
            raise Error(
                "Saved plan does not fit this run",
                f"It was made with another {what}: {then}. This run has: {now}.\nMatch it, or plan anew.",
            )
    if run.variables:
        _check_variables(run, saved)
    run.on_empty, run.name_servers = saved.on_empty, saved.name_servers


def _check_variables(run: Run, saved: SavedPlan) -> None:
    """Scripts often pass the same -var-file to both commands. That is fine while it says the same."""
    variables = run.config.root.variables
    planned = {n: v._replace(required=False, default=saved.variables[n]) for n, v in variables.items()}
    with TemporaryDirectory() as empty:  # only the flags count, not the files that load by themselves
        given, _ = root_values(Module((), empty, planned), run.variables, {}, None)
    for name, variable in variables.items():
        if not equal(prepare(variable, given[name], None), prepare(variable, saved.variables[name], None)):
            detail = f'The plan was made with another value of "{name}". Leave it out, or plan again.'
            raise Error("Cannot change a variable of a saved plan", detail)


def _backend(run: Run) -> str:
    return run.backend.name + (" in the sandbox" if in_sandbox() else "")


def _locks() -> dict[str, str]:
    return {str(source.identity): lock.version for source, lock in read_lock(".").items()}


def _listed(locks: Mapping[str, str]) -> str:
    return ", ".join(f"{source} {version}" for source, version in sorted(locks.items())) or "none"
