"""Saving a plan with what it was made from, and checking that all of it still holds."""

from __future__ import annotations

from collections.abc import Mapping
from tempfile import TemporaryDirectory
from typing import Any

from trueup.config.addresses import Address, Mode, ModulePath, ProviderAddress
from trueup.config.inputs import root_values
from trueup.config.model import Module, Variable
from trueup.config.modules.manifest import InstalledModule
from trueup.config.variables import prepare
from trueup.diagnostics import Diagnostic, Error
from trueup.engine.engine import Engine
from trueup.engine.plans import plan_file
from trueup.engine.plans.model import Plan
from trueup.engine.plans.plan_file import SavedPlan
from trueup.install.providers.lockfile import read_lock
from trueup.values.model import Value
from trueup.values.ops import equal, is_null
from trueup.values.types import DYNAMIC
from trueup.workdir import rule_settings
from trueup.workdir.confinement import confine
from trueup.workdir.run import Run


def schema_key(address: Address, provider: ProviderAddress) -> tuple[str, Mode, str]:
    return str(provider.source.identity), address.mode, address.type


def save(run: Run, engine: Engine, plan: Plan, path: str) -> None:
    confine(run.environment, path)
    schemas = {schema_key(change.address, change.provider): change.schema for change in plan.changes}
    for address, stored in plan.prior.objects.items():
        if (key := schema_key(address, stored.provider)) not in schemas:
            schemas[key] = engine.schema(address, stored.provider)
    ephemeral = {name for name, variable in run.config.root.variables.items() if variable.ephemeral}
    saved = SavedPlan(
        plan=engine.with_checks(plan),
        files=run.config.files,
        modules=_modules(run),
        variables={name: value for name, value in run.values.items() if name not in ephemeral},
        ephemeral_variables=tuple(n for n in sorted(ephemeral) if not is_null(run.values.get(n))),
        schemas=schemas,
        locks=_locks(run),
        backend=_backend(run),
        workspace=run.workspace,
        provider_options=_provider_options(run) | {"rules": rule_settings.to_json(run.rules)},
    )
    plan_file.save(saved, path, run.environment.directory)


def _modules(run: Run) -> dict[ModulePath, InstalledModule]:
    """Local ones too: a source that reads a file may lead elsewhere by the time of the apply."""
    local = InstalledModule("./", "", "")
    return {
        module.path: run.modules.get(module.path, local)._replace(directory=module.directory)
        for module in run.config.root.walk()
        if module.path
    }


def check(run: Run, saved: SavedPlan, given: set[str]) -> None:
    """Refuses to apply the plan anywhere, or in any way, but as it was made. `given` names the flags."""
    options: Mapping[str, Any] = saved.provider_options
    if options.keys() - {"rules"} != _provider_options(run).keys():  # 0.1.0 saved no rules
        detail = "It has settings that this release does not know. Upgrade, or plan again."
        raise Error("Plan saved by a newer trueup", detail)
    on_empty, name_servers = options["on_empty"], options["name_servers"]
    then_and_now = {
        "workspace": (saved.workspace, run.workspace),
        "backend": (saved.backend, _backend(run)),
        "set of providers": (_listed(saved.locks), _listed(_locks(run))),
        "TRUEUP_NATIVE setting": (int(options["native"]), int(run.environment.native)),
        "-on-empty setting": (on_empty, run.on_empty if "-on-empty" in given else on_empty),
        "-name-servers setting": (
            name_servers or "none",
            run.name_servers or name_servers or "none",
        ),
    }
    for what, (then, now) in then_and_now.items():
        if then != now:
            raise Error(
                "Saved plan does not fit this run",
                f"It was made with another {what}: {then}. This run has: {now}.\nMatch it, or plan anew.",
            )
    asked = rule_settings.with_flags(run.rules, run.grades, run.strict)
    if asked != run.rules:
        detail = "It was made with other -rule or -strict settings.\nMatch them, or plan anew."
        raise Error("Saved plan does not fit this run", detail)
    run.values = {**saved.variables, **_ephemeral_values(run, saved)}
    if run.variables:
        _check_variables(run, saved)
    run.on_empty, run.name_servers = on_empty, name_servers


def _ephemeral_values(run: Run, saved: SavedPlan) -> dict[str, Value]:
    """A plan does not hold them, so they are read again, from every place that can set a variable."""
    root = run.config.root
    if not any(variable.ephemeral for variable in root.variables.values()):
        return {}
    optional = {
        name: v._replace(required=False) if v.ephemeral else Variable(name, v.range, DYNAMIC, False, False)
        for name, v in root.variables.items()
    }
    given, _ = root_values(Module((), root.directory, optional), run.variables, run.environment, None)
    values = {name: value for name, value in given.items() if optional[name].ephemeral}
    found = []
    for name, variable in root.variables.items():
        if name in saved.ephemeral_variables and is_null(values.get(name)):
            detail = (
                f'The ephemeral variable "{name}" was set for the plan, which does not hold it. Set it again.'
            )
            found.append(Diagnostic("No value for required variable", detail, variable.range))
        elif name not in saved.ephemeral_variables and not is_null(values.get(name)):
            detail = f'The plan was made without "{name}". Leave it out, or plan again with it.'
            found.append(Diagnostic("Ephemeral variable was not set during planning", detail, variable.range))
    if found:
        raise Error.of(found)
    return values


def _check_variables(run: Run, saved: SavedPlan) -> None:
    """Scripts often pass the same -var-file to both commands. That is fine while it says the same."""
    variables = run.config.root.variables
    planned = {n: v._replace(required=False, default=saved.variables.get(n)) for n, v in variables.items()}
    with TemporaryDirectory() as empty:  # only the flags count, not the files that load by themselves
        given, _ = root_values(
            Module((), empty, planned), run.variables, run.environment._replace(values={}), None
        )
    for name, variable in variables.items():
        if not variable.ephemeral and not equal(
            prepare(variable, given[name], None), prepare(variable, saved.variables[name], None)
        ):
            detail = f'The plan was made with another value of "{name}". Leave it out, or plan again.'
            raise Error("Cannot change a variable of a saved plan", detail)


def _provider_options(run: Run) -> dict[str, Any]:
    """The names are part of the saved plan's format."""
    return {"on_empty": run.on_empty, "name_servers": run.name_servers, "native": run.environment.native}


def _backend(run: Run) -> str:
    return run.backend.name + (" in the sandbox" if run.environment.sandbox else "")


def _locks(run: Run) -> dict[str, str]:
    return {
        str(source.identity): lock.version for source, lock in read_lock(run.environment.directory).items()
    }


def _listed(locks: Mapping[str, str]) -> str:
    return ", ".join(f"{source} {version}" for source, version in sorted(locks.items())) or "none"
