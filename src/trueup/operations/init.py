"""Sets a directory up: its modules, then its backend, then its providers."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from trueup.config.addresses import ProviderSource
from trueup.config.inputs import VariableFlags
from trueup.config.loader import load, load_module
from trueup.config.model import Config, Requirement
from trueup.config.modules.manifest import read_manifest
from trueup.environment import Environment
from trueup.install.modules.installer import install_modules
from trueup.install.providers.lockfile import read_lock
from trueup.install.providers.locking import LockOptions, lock_providers
from trueup.install.providers.requirements import install_providers, requirements
from trueup.project.backends import init_backend, open_backend, registry_host
from trueup.project.catalog import needing_a_binary
from trueup.project.view import View
from trueup.state.model import State


class InitOptions(NamedTuple):
    with_modules: bool = True
    with_backend: bool = True
    backend_config: Sequence[str] = ()
    migrate_state: bool = False
    force_copy: bool = False
    reconfigure: bool = False
    upgrade: bool = False
    plugin_dirs: Sequence[str] = ()
    readonly: bool = False  # the lock file
    lock: bool = True
    lock_timeout: float = 0
    ignore_remote_version: bool = False
    interactive: bool = False
    variables: VariableFlags = ()


def get_modules(
    environment: Environment,
    view: View,
    upgrade: bool,
    variables: VariableFlags,
    backend_config: Sequence[str] = (),
) -> Config:
    def backend_host() -> str | None:
        return registry_host(environment, load_module(environment=environment), backend_config)

    return install_modules(environment, view.installing(), upgrade, variables, backend_host)


def load_installed(environment: Environment, variables: VariableFlags) -> Config:
    return load(modules=read_manifest(environment.data_dir), environment=environment, variables=variables)


def initialize(environment: Environment, view: View, options: InitOptions) -> None:
    if options.with_modules:
        config = get_modules(environment, view, options.upgrade, options.variables, options.backend_config)
    else:
        config = load_installed(environment, options.variables)
    view.diagnostics(config.warnings)
    if not config.files:
        view.nothing_to_initialize()
        return
    os.makedirs(environment.path(environment.data_dir), exist_ok=True)  # scripts look for it
    state = State()
    if options.with_backend:
        init_backend(
            environment,
            view,
            config.root,
            options.backend_config,
            migrate=options.migrate_state,
            force_copy=options.force_copy,
            reconfigure=options.reconfigure,
            interactive=options.interactive,
            lock=options.lock,
            lock_timeout=options.lock_timeout,
            ignore_remote_version=options.ignore_remote_version,
        )
        state = open_backend(environment, config.root).read()
    _get_providers(environment, view, options, config, state)
    view.initialized()


def lock(environment: Environment, view: View, options: LockOptions, variables: VariableFlags) -> None:
    """Locks every provider, even one that trueup would not install: the file is for the whole team."""
    config = load_installed(environment, variables)
    view.diagnostics(config.warnings)
    # As in Terraform, the state has no say, so the backend need not be reached.
    lock_providers(_required(environment, config, State()), environment, view.installing(), options)


def _required(environment: Environment, config: Config, state: State) -> dict[ProviderSource, Requirement]:
    stored = {item.provider.source for item in state.objects.values()}
    return requirements(config, stored, read_lock(environment.directory))


def _get_providers(
    environment: Environment, view: View, options: InitOptions, config: Config, state: State
) -> None:
    required = _required(environment, config, state)
    needed = needing_a_binary(environment, config, state)
    if not needed:
        view.no_provider_needed()
        return
    # Those that nothing uses are installed too, as Terraform will not run here without them.
    used = {r.provider.source.identity for module in config.root.walk() for r in module.resources.values()}
    install_providers(
        required,
        needed | (required.keys() - used),
        environment,
        view.installing(),
        plugin_dirs=options.plugin_dirs,
        upgrade=options.upgrade,
        readonly=options.readonly,
    )
