"""Writes the lock file's checksums for any platform, and installs nothing."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from tempfile import TemporaryDirectory
from typing import NamedTuple

from trueup.config.addresses import ProviderSource
from trueup.config.model import Requirement
from trueup.config.versions import newest, normal_form
from trueup.diagnostics import Diagnostic, Error
from trueup.environment import Environment
from trueup.install.cli_config import DEFAULT_REGISTRY, CliConfig, read_cli_config
from trueup.install.observer import InstallObserver
from trueup.install.providers.installer import check_locked, open_package
from trueup.install.providers.lockfile import LOCK_FILE, LockedProvider, locked_names, read_lock, write_lock
from trueup.install.providers.packages import PLATFORM
from trueup.install.providers.sources import Folder, NetworkMirror, PackageSource, Registry, public_names


class LockOptions(NamedTuple):
    only: Collection[ProviderSource] = ()  # all that are required, if none
    platforms: Sequence[str] = ()  # this machine's, if none
    fs_mirror: str | None = None
    net_mirror: str | None = None


def lock_providers(
    required: dict[ProviderSource, Requirement],
    environment: Environment,
    observer: InstallObserver,
    options: LockOptions,
) -> None:
    """As in Terraform, it asks the registry whatever `provider_installation` says, or else the one mirror."""
    if strangers := [str(source) for source in options.only if source.identity not in required]:
        detail = f"This configuration does not require {', '.join(strangers)}."
        raise Error("Invalid provider argument", detail)
    before = read_lock(environment.directory)
    after = {name: locked for name, locked in before.items() if options.only or name.identity in required}
    locker = _Locker(environment, read_cli_config(environment), observer, options)
    errors: list[Diagnostic] = []
    for identity in sorted({source.identity for source in options.only} or required):
        source, constraints, range = required[identity]
        for name in locked_names(before, source) or [source]:
            try:
                after |= locker.lock(name, ", ".join(dict.fromkeys(constraints)), before.get(name))
            except Error as error:
                errors += [d._replace(range=d.range or range) for d in error.diagnostics]
    if errors:
        raise Error.of(errors)
    if after == before:
        observer.step(f"{LOCK_FILE} needs no change.")
    else:
        write_lock(after, environment.directory)
        observer.step(f"Wrote {LOCK_FILE}. Commit it, so that everyone runs the same providers.")


class _Locker(NamedTuple):
    environment: Environment
    config: CliConfig
    observer: InstallObserver
    options: LockOptions

    def lock(
        self, source: ProviderSource, constraints: str, locked: LockedProvider | None
    ) -> dict[ProviderSource, LockedProvider]:
        platforms = list(dict.fromkeys(self.options.platforms or [PLATFORM]))
        if locked:
            check_locked(source, constraints, locked)
        name, version = (
            (source, locked.version) if locked else self._choose(source, constraints, platforms[0])
        )
        hashes = locked.hashes if locked else frozenset[str]()
        for platform in platforms:
            hashes |= self._hashes(name, version, platform)
        return {name: LockedProvider(version, normal_form(constraints), hashes)}

    def _choose(self, source: ProviderSource, constraints: str, platform: str) -> tuple[ProviderSource, str]:
        origin = self._origin(platform)
        is_registry = isinstance(origin, Registry)
        names = (
            [source._replace(host=source.host or DEFAULT_REGISTRY)] if is_registry else public_names(source)
        )
        for name in names:
            if version := newest(origin.versions(name), constraints):
                return name, version
        fitting = f' that fits "{constraints}"' if constraints else ""
        detail = (
            f"{origin.describe(names[0])} has no {source.namespace}/{source.name} for {platform}{fitting}."
        )
        raise Error("No matching provider version", detail)

    def _hashes(self, name: ProviderSource, version: str, platform: str) -> frozenset[str]:
        label = f"{name} {version} for {platform}"
        with TemporaryDirectory(prefix="trueup-") as scratch:
            package = self._origin(platform).fetch(name, version, scratch)
            if not os.path.exists(package.path):
                raise Error("Provider not found", f"{self.options.fs_mirror} has no {label}.")
            _, hashes = open_package(package, name, scratch, label, self.environment.cache_dir)
        self.observer.step(f"Locked {label} ({package.provenance})")
        return package.listed | {hash for hash in hashes if hash.startswith("h1:")}

    def _origin(self, platform: str) -> PackageSource:
        if self.options.fs_mirror:
            return Folder(self.environment.path(self.options.fs_mirror), platform)
        if self.options.net_mirror:
            return NetworkMirror(self.options.net_mirror, self.config, self.observer, platform)
        return Registry(self.config, self.observer, platform)
