"""Finds the provider that `init` installed, whichever tool ran it."""

from __future__ import annotations

import os
from typing import NamedTuple

from trueup.config.addresses import ProviderSource
from trueup.config.versions import allows
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.install.providers.lockfile import LOCK_FILE, locked_names, read_lock
from trueup.install.providers.packages import content_hash, find_binary, package_directory


class Installed(NamedTuple):
    binary: str
    version: str
    source: ProviderSource  # as the lock file names it


def find_installed(
    source: ProviderSource, constraints: str, environment: Environment, user: str
) -> Installed:
    locks = read_lock(environment.directory)
    names = locked_names(locks, source)
    allowed = [name for name in names if not constraints or allows(constraints, locks[name].version)]
    if names and not allowed:
        raise Error(
            "Inconsistent dependency lock file",
            f"{source} is locked at {locks[names[0]].version}, but the configuration asks for {constraints}. "
            'Run "trueup init -upgrade".',
        )
    for name in allowed:
        version, _, hashes = locks[name]
        directory = package_directory(os.path.join(environment.data_dir, "providers"), name, version)
        if binary := find_binary(environment.path(directory), name):
            try:
                matches = (
                    not hashes or content_hash(environment.path(directory), environment.cache_dir) in hashes
                )
            except OSError as error:
                raise Error("Unreadable provider", f'{error}. Run "trueup init".') from None
            if not matches:
                raise Error(
                    "Provider does not match the lock file",
                    f'The package in {directory} matches no checksum in {LOCK_FILE}. Run "trueup init".',
                )
            return Installed(binary, version, name)
    raise Error(
        "Provider not installed", f'{user} needs the provider {source}. Run "trueup init" to install it.'
    )
