"""Saving a plan with what it was made from, and checking that all of it still holds."""

from __future__ import annotations

from collections.abc import Mapping
from tempfile import TemporaryDirectory
from typing import Any

from trueup.backends.confinement import confine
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
from trueup.project import rule_settings
from trueup.project.project import Project
from trueup.values.model import Value
from trueup.values.ops import equal, is_null
from trueup.values.types import DYNAMIC


def schema_key(address: Address, provider: ProviderAddress) -> tuple[str, Mode, str]:
    return str(provider.source.identity), address.mode, address.type


def save(project: Project, engine: Engine, plan: Plan, path: str) -> None:
    confine(project.environment, path)
    schemas = {schema_key(change.address, change.provider): change.schema for change in plan.changes}
    for address, stored in plan.prior.objects.items():
        if (key := schema_key(address, stored.provider)) not in schemas:
            schemas[key] = engine.schema(address, stored.provider)
    ephemeral = {name for name, variable in project.config.root.variables.items() if variable.ephemeral}
    saved = SavedPlan(
        plan=engine.with_checks(plan),
        files=project.config.files,
        modules=_modules(project),
        variables={name: value for name, value in project.values.items() if name not in ephemeral},
        ephemeral_variables=tuple(n for n in sorted(ephemeral) if not is_null(project.values.get(n))),
        schemas=schemas,
        locks=_locks(project),
        backend=_backend(project),
        workspace=project.workspace,
        provider_options=_provider_options(project) | {"rules": rule_settings.to_json(project.rules)},
        drain=project.environment.drain,
    )
    plan_file.save(saved, path, project.environment.directory)


def _modules(project: Project) -> dict[ModulePath, InstalledModule]:
    """Local ones too: a source that reads a file may lead elsewhere by the time of the apply."""
    local = InstalledModule("./", "", "")
    return {
        module.path: project.modules.get(module.path, local)._replace(directory=module.directory)
        for module in project.config.root.walk()
        if module.path
    }


def check(project: Project, saved: SavedPlan, given: set[str]) -> None:
    """Refuses to apply the plan anywhere, or in any way, but as it was made. `given` names the flags."""
    options: Mapping[str, Any] = saved.provider_options
    if options.keys() - {"rules"} != _provider_options(project).keys():  # 0.1.0 saved no rules
        detail = "It has settings that this release does not know. Upgrade, or plan again."
        raise Error("Plan saved by a newer trueup", detail)
    on_empty, name_servers = options["on_empty"], options["name_servers"]
    then_and_now = {
        "workspace": (saved.workspace, project.workspace),
        "backend": (saved.backend, _backend(project)),
        "set of providers": (_listed(saved.locks), _listed(_locks(project))),
        "TRUEUP_NATIVE setting": (int(options["native"]), int(project.environment.native)),
        "-on-empty setting": (on_empty, project.on_empty if "-on-empty" in given else on_empty),
        "-name-servers setting": (
            name_servers or "none",
            project.name_servers or name_servers or "none",
        ),
    }
    drain = project.environment.drain or saved.drain
    if saved.drain == "off":  # any other plan can be applied with any limit
        then_and_now["-drain setting"] = saved.drain, drain if "-drain" in given else saved.drain
    for what, (then, now) in then_and_now.items():
        if then != now:
            raise Error(
                "Saved plan does not fit this run",
                f"It was made with another {what}: {then}. This run has: {now}.\nMatch it, or plan anew.",
            )
    asked = rule_settings.with_flags(project.rules, project.grades, project.strict)
    if asked != project.rules:
        detail = "It was made with other -rule or -strict settings.\nMatch them, or plan anew."
        raise Error("Saved plan does not fit this run", detail)
    project.values = {**saved.variables, **_ephemeral_values(project, saved)}
    if project.variables:
        _check_variables(project, saved)
    project.on_empty, project.name_servers = on_empty, name_servers
    project.environment = project.environment._replace(drain=drain)


def _ephemeral_values(project: Project, saved: SavedPlan) -> dict[str, Value]:
    """A plan does not hold them, so they are read again, from every place that can set a variable."""
    root = project.config.root
    if not any(variable.ephemeral for variable in root.variables.values()):
        return {}
    optional = {
        name: v._replace(required=False) if v.ephemeral else Variable(name, v.range, DYNAMIC, False, False)
        for name, v in root.variables.items()
    }
    given, _ = root_values(Module((), root.directory, optional), project.variables, project.environment, None)
    values = {name: value for name, value in given.items() if optional[name].ephemeral}
    errors = []
    for name, variable in root.variables.items():
        if name in saved.ephemeral_variables and is_null(values.get(name)):
            detail = (
                f'The ephemeral variable "{name}" was set for the plan, which does not hold it. Set it again.'
            )
            errors.append(Diagnostic("No value for required variable", detail, variable.range))
        elif name not in saved.ephemeral_variables and not is_null(values.get(name)):
            detail = f'The plan was made without "{name}". Leave it out, or plan again with it.'
            errors.append(
                Diagnostic("Ephemeral variable was not set during planning", detail, variable.range)
            )
    if errors:
        raise Error.of(errors)
    return values


def _check_variables(project: Project, saved: SavedPlan) -> None:
    """Scripts often pass the same -var-file to both commands. That is fine while it says the same."""
    variables = project.config.root.variables
    planned = {n: v._replace(required=False, default=saved.variables.get(n)) for n, v in variables.items()}
    with TemporaryDirectory() as empty:  # only the flags count, not the files that load by themselves
        given, _ = root_values(
            Module((), empty, planned), project.variables, project.environment._replace(values={}), None
        )
    for name, variable in variables.items():
        if not variable.ephemeral and not equal(
            prepare(variable, given[name], None), prepare(variable, saved.variables[name], None)
        ):
            detail = f'The plan was made with another value of "{name}". Leave it out, or plan again.'
            raise Error("Cannot change a variable of a saved plan", detail)


def _provider_options(project: Project) -> dict[str, Any]:
    """The names are part of the saved plan's format."""
    return {
        "on_empty": project.on_empty,
        "name_servers": project.name_servers,
        "native": project.environment.native,
    }


def _backend(project: Project) -> str:
    return project.backend.name + (" in the sandbox" if project.environment.sandbox else "")


def _locks(project: Project) -> dict[str, str]:
    return {
        str(source.identity): lock.version
        for source, lock in read_lock(project.environment.directory).items()
    }


def _listed(locks: Mapping[str, str]) -> str:
    return ", ".join(f"{source} {version}" for source, version in sorted(locks.items())) or "none"
