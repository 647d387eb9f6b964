"""Installs the modules that a configuration calls, into `.terraform/modules`."""

from __future__ import annotations

import os
import posixpath
import shutil
from collections.abc import Callable
from functools import cached_property
from glob import escape, glob
from tempfile import TemporaryDirectory

from trueup.config.addresses import ModulePath
from trueup.config.inputs import VariableFlags
from trueup.config.loader import is_current, load_with
from trueup.config.model import Config
from trueup.config.module_source import ModuleSource
from trueup.config.modules.manifest import InstalledModule, read_manifest, write_manifest
from trueup.config.modules.module_tree import CallOutline, local_directory
from trueup.config.versions import canonical, for_modules, newest
from trueup.diagnostics import Error, redact_urls
from trueup.environment import Environment
from trueup.install import web
from trueup.install.archives import is_inside
from trueup.install.cli_config import DEFAULT_REGISTRY, CliConfig, read_cli_config
from trueup.install.modules.getter import fetch, pointed_at
from trueup.install.observer import InstallObserver
from trueup.install.providers.packages import remove

_GENERIC_HOST = "localterraform.com"  # stands for the host of a cloud block or a remote backend


def install_modules(
    environment: Environment,
    observer: InstallObserver,
    upgrade: bool = False,
    variables: VariableFlags = (),
    backend_host: Callable[[], str | None] = lambda: None,
) -> Config:
    """Loads the configuration in the working directory, fetching each module as it is reached."""
    data_dir = environment.data_dir
    before = read_manifest(data_dir)
    installer = _Installer(environment, observer, dict(before), upgrade, backend_host)
    try:
        config = load_with(installer.locate, environment=environment, variables=variables)
        called = {module.path for module in config.root.walk()}
        installer.manifest = {path: module for path, module in installer.manifest.items() if path in called}
        return config
    finally:  # what was fetched before an error need not be fetched again
        if installer.manifest != before:
            write_manifest(installer.manifest, data_dir)


class _Installer:
    def __init__(
        self,
        environment: Environment,
        observer: InstallObserver,
        manifest: dict[ModulePath, InstalledModule],
        upgrade: bool,
        backend_host: Callable[[], str | None],
    ) -> None:
        self.manifest = manifest
        self._environment = environment
        self._root = os.path.join(environment.data_dir, "modules")
        self._observer = observer
        self._upgrade = upgrade
        self._backend_host = backend_host
        self._packages: dict[ModulePath, str] = {}  # the fetched folder that each module sits in
        self._fetched: dict[
            str, tuple[str, str]
        ] = {}  # by address: the folder, and the package's place in it

    @cached_property
    def _config(self) -> CliConfig:
        return read_cli_config(self._environment)

    def locate(self, path: ModulePath, call: CallOutline, caller: str) -> str:
        try:
            module = (
                self._local(path, call, caller) if call.source.kind == "local" else self._remote(path, call)
            )
        except Error as error:
            # The header, because the line with the source may hold a password.
            raise Error.of(d._replace(range=call.block.range) for d in error.diagnostics) from None
        self.manifest[path] = module
        return module.directory

    def _local(self, path: ModulePath, call: CallOutline, caller: str) -> InstalledModule:
        directory = local_directory(call, caller)
        if package := self._packages.get(path[:-1]):
            self._packages[path] = package
            if not is_inside(directory, package):
                raise Error(
                    "Local module path escapes module package",
                    "A fetched module can call only its own folders.",
                )
        return InstalledModule(str(call.source), "", directory)

    def _remote(self, path: ModulePath, call: CallOutline) -> InstalledModule:
        key = ".".join(path)
        folder = self._packages[path] = os.path.normpath(os.path.join(self._root, key))
        old = self.manifest.get(path)
        if old and not self._upgrade and is_current(old, call) and os.path.isdir(old.directory):
            return old
        version, source = self._resolve(call) if call.source.kind == "registry" else ("", call.source)
        subdirectory = self._fetch(source._replace(subdirectory=""), folder, path)
        parts = [subdirectory, source.subdirectory, call.source.subdirectory if version else ""]
        pattern = posixpath.join("", *parts)
        found = [os.path.normpath(match) for match in glob(os.path.join(escape(folder), pattern))]
        if len(found) != 1 or not os.path.isdir(found[0]) or not is_inside(found[0], folder):
            raise Error("Module folder not found", f"The package does not hold exactly one folder {pattern}.")
        origin = f"{call.source.address} {version}" if version else redact_urls(str(source))
        self._observer.step(f"Installed module {key} ({origin})")
        return InstalledModule(str(call.source), version, found[0])

    def _fetch(self, source: ModuleSource, folder: str, path: ModulePath) -> str:
        """The old copy stays until the new one is whole."""
        os.makedirs(self._root, exist_ok=True)
        with TemporaryDirectory(dir=self._root, prefix=".trueup-") as scratch:
            fresh = os.path.join(scratch, "package")
            if source.address in self._fetched:
                first, subdirectory = self._fetched[source.address]
                shutil.copytree(first, fresh, symlinks=True)
            else:
                subdirectory = fetch(source, fresh, self._observer, self._environment)
            self.manifest.pop(path, None)
            remove(folder)
            os.rename(fresh, folder)
        self._fetched[source.address] = folder, subdirectory
        return subdirectory

    def _resolve(self, call: CallOutline) -> tuple[str, ModuleSource]:
        """Asks the registry for the newest version that fits, and where its package is."""
        host, name, constraints = (
            call.source.host or DEFAULT_REGISTRY,
            call.source.address,
            call.block.version,
        )
        if host == _GENERIC_HOST:
            host = self._backend_host() or host
        url, token = self._config.service(host, "modules.v1") + name, self._config.token(host)
        with web.expecting(url):
            try:
                listed = web.get(f"{url}/versions", token).json()["modules"][0]["versions"]
            except web.NotFound:
                detail = f'{host} has no module {name}. For a folder, start the source with "./".'
                raise Error("Module not found", detail) from None
            versions = [entry["version"] for entry in listed]
            version = newest(versions, for_modules(constraints))
            if version is None:
                detail = f'No version of {name} fits "{constraints}". The newest is {newest(versions, "")}.'
                raise Error("No matching module version", detail)
            try:  # Terraform asks for 1.0.0 where v1.0.0 is listed
                reply = web.get(f"{url}/{canonical(version)}/download", token)
            except (web.NotFound, web.Forbidden):
                if version == canonical(version):
                    raise
                reply = web.get(f"{url}/{version}/download", token)
            return canonical(version), pointed_at(reply.location or reply.json()["location"], reply.url)
