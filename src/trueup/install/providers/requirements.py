"""Installs every provider that is needed, and brings the lock file up to date."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from trueup.config.addresses import BUILT_IN, PUBLIC_REGISTRIES, ProviderSource
from trueup.config.model import Config, Requirement
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.environment import Environment
from trueup.install.cli_config import read_cli_config
from trueup.install.observer import InstallObserver
from trueup.install.providers.installer import Installer
from trueup.install.providers.lockfile import LOCK_FILE, LockedProvider, locked_names, read_lock, write_lock
from trueup.install.providers.packages import PLATFORM


def requirements(
    config: Config, stored: Collection[ProviderSource], locked: Iterable[ProviderSource]
) -> dict[ProviderSource, Requirement]:
    """What all the modules and the state ask of each provider, by identity.

    A source without a host gets that of the public registry which the lock file uses, or else the state.
    """
    merged: dict[ProviderSource, Requirement] = {}
    for module in config.root.walk():
        for requirement in module.requirements.values():
            first = merged.get(requirement.source.identity, requirement._replace(constraints=()))
            merged[first.source.identity] = first._replace(
                constraints=first.constraints + requirement.constraints
            )
    for source in stored:
        name = source._replace(host="") if source.host in PUBLIC_REGISTRIES else source
        merged.setdefault(source.identity, Requirement(name))
    merged.pop(BUILT_IN, None)
    hosts = _public_hosts(locked) or _public_hosts(stored)
    host = hosts.pop() if len(hosts) == 1 else ""
    return {
        identity: each._replace(source=each.source._replace(host=each.source.host or host))
        for identity, each in merged.items()
    }


def _public_hosts(sources: Iterable[ProviderSource]) -> set[str]:
    return {source.host for source in sources} & set(PUBLIC_REGISTRIES)


def install_providers(
    required: dict[ProviderSource, Requirement],
    needed: Collection[ProviderSource],
    environment: Environment,
    observer: InstallObserver,
    *,
    plugin_dirs: Sequence[str] = (),
    upgrade: bool = False,
    readonly: bool = False,
) -> None:
    """One that is required but not needed keeps its entry in the lock file, for those who run Terraform."""
    before = read_lock()
    after = {name: locked for name, locked in before.items() if name.identity in required}
    if readonly and (unlocked := [str(s) for s in sorted(needed) if not locked_names(before, s)]):
        detail = f"{LOCK_FILE} lacks {', '.join(unlocked)}. Run init without -lockfile=readonly."
        raise Error("Provider dependency changes detected", detail)
    installer = Installer(environment, read_cli_config(environment), observer, plugin_dirs, upgrade)
    errors: list[Diagnostic] = []
    for identity in sorted(needed):
        source, constraints, range = required[identity]
        try:
            name, locked = installer.install(source, ", ".join(dict.fromkeys(constraints)), before)
            after[name] = locked
        except Error as error:
            errors += [d._replace(range=d.range or range) for d in error.diagnostics]
    if errors:
        raise Error.of(errors)
    if after != before and readonly:
        detail = f"{LOCK_FILE} is out of date. To update it, run init without -lockfile=readonly."
        observer.warn(warning("Provider lock file not updated", detail))
    elif after != before:
        write_lock(after)
        observer.step(f"Wrote {LOCK_FILE}. Commit it, so that everyone runs the same providers.")
        _warn_of_one_platform({n: locked for n, locked in after.items() if locked != before.get(n)}, observer)


def _warn_of_one_platform(changed: dict[ProviderSource, LockedProvider], observer: InstallObserver) -> None:
    if names := [str(name) for name, locked in sorted(changed.items()) if len(locked.hashes) == 1]:
        detail = (
            f"The checksums of {', '.join(names)} cover only {PLATFORM}, so init will fail elsewhere. "
            '"trueup providers lock -platform=OS_ARCH" adds other platforms.'
        )
        observer.warn(warning("Incomplete lock file information for providers", detail))
