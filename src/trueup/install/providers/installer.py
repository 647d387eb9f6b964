"""Chooses a version of each provider, puts it in `.terraform/providers`, and says what to lock."""

from __future__ import annotations

import os
from collections.abc import Sequence
from tempfile import TemporaryDirectory
from typing import NamedTuple

from trueup.config.addresses import ProviderSource
from trueup.config.versions import allows, newest, normal_form
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.install import web
from trueup.install.archives import unpack
from trueup.install.cli_config import DEFAULT_REGISTRY, CliConfig, Method
from trueup.install.observer import InstallObserver
from trueup.install.providers.lockfile import LOCK_FILE, LockedProvider, locked_names
from trueup.install.providers.packages import (
    content_hash,
    file_digest,
    find_binary,
    package_directory,
    remove,
)
from trueup.install.providers.sources import (
    Folder,
    NetworkMirror,
    Package,
    PackageSource,
    Registry,
    implied_folders,
    public_names,
)


class _Offer(NamedTuple):
    origin: PackageSource
    source: ProviderSource  # the name that it has there
    version: str


class Installer:
    def __init__(
        self,
        environment: Environment,
        config: CliConfig,
        observer: InstallObserver,
        plugin_dirs: Sequence[str],
        upgrade: bool,
    ) -> None:
        self._environment = environment
        self._root = os.path.join(environment.data_dir, "providers")
        self._config = config
        self._observer = observer
        self._plugin_dirs = plugin_dirs
        self._upgrade = upgrade

    def install(
        self, source: ProviderSource, constraints: str, locks: dict[ProviderSource, LockedProvider]
    ) -> tuple[ProviderSource, LockedProvider]:
        """The name under which the provider is now installed, and its entry for the lock file."""
        entries = locked_names(locks, source)
        entries.sort(
            key=lambda name: not os.path.isdir(package_directory(self._root, name, locks[name].version))
        )
        locked = locks[entries[0]] if entries else None
        source = entries[0] if entries else source
        wanted = constraints
        if locked and not self._upgrade:
            check_locked(source, constraints, locked)
            wanted = locked.version
        may_reuse = not self._upgrade and bool(locked or not self._plugin_dirs)
        offer = self._at_hand(source, wanted, locked) if may_reuse else None
        offer = offer or self._search(source, wanted)
        known = locked.hashes if locked and locked.version == offer.version else frozenset[str]()
        if known and self._upgrade:
            offer = self._at_hand(source, offer.version, locked) or offer
        name = source if locked else offer.source
        return name, LockedProvider(
            offer.version, normal_form(constraints), known | self._place(offer, name, known)
        )

    def _at_hand(
        self, source: ProviderSource, constraints: str, locked: LockedProvider | None
    ) -> _Offer | None:
        """What an earlier `init` left here or in the plugin cache, unless the lock file disowns it."""
        names = [source] if source.host and not locked else public_names(source)
        for root in filter(None, (self._root, self._config.cache)):
            for name in names:
                version = newest(Folder(root).versions(name), constraints)
                directory = package_directory(root, name, version or "")
                if version and (not locked or not locked.hashes or self._hash(directory) in locked.hashes):
                    return _Offer(Folder(root), name, version)
        return None

    def _search(self, source: ProviderSource, constraints: str) -> _Offer:
        places = self._places(source)
        offers = _offers(places)
        if best := newest(offers, constraints):
            return offers[best]
        where = ", ".join(dict.fromkeys(origin.describe(name) for origin, name in places))
        title = f"{source.namespace}/{source.name}"
        if offers:
            detail = (
                f'No version of {title} in {where} fits "{constraints}". The newest is {newest(offers, "")}.'
            )
            raise Error("No matching provider version", detail)
        detail = (
            f"{title} is not in {where}."
            if places
            else f"provider_installation leaves no way to get {title}."
        )
        raise Error("Provider not found", f"{detail} Check its source in required_providers.")

    def _places(self, source: ProviderSource) -> list[tuple[PackageSource, ProviderSource]]:
        names, config = public_names(source), self._config
        if self._plugin_dirs:
            return [(Folder(root), name) for root in self._plugin_dirs for name in names]
        if config.methods is None:  # a provider that is in a local folder is never downloaded
            local = [
                (folder, name)
                for folder in implied_folders(self._environment)
                for name in names
                if folder.versions(name)
            ]
            if local:
                return list(local)
        places: list[tuple[PackageSource, ProviderSource]] = []
        for method in [Method("direct")] if config.methods is None else config.methods:
            if method.kind == "direct":
                name = source._replace(host=source.host or DEFAULT_REGISTRY)
                # A rule that keeps it from one public registry is meant for the other too.
                barred = not all(map(method._replace(include=()).covers, names))
                if not barred and any(map(method.covers, names)):
                    places.append((Registry(config, self._observer), name))
            else:
                mirror = NetworkMirror(method.location, config, self._observer)
                origin = mirror if method.kind == "network_mirror" else Folder(method.location)
                places += [(origin, name) for name in names if method.covers(name)]
        return places

    def _hash(self, directory: str) -> str:
        return content_hash(directory, self._environment.cache_dir)

    def _place(self, offer: _Offer, name: ProviderSource, known: frozenset[str]) -> frozenset[str]:
        """Checks the package against the known hashes, moves or links it into place, and returns its own."""
        label = f"{name} {offer.version}"
        target = package_directory(self._root, name, offer.version)
        store = self._config.cache or self._root
        os.makedirs(store, exist_ok=True)
        with TemporaryDirectory(dir=store, prefix=".trueup-") as scratch:
            package = offer.origin.fetch(offer.source, offer.version, scratch)
            directory, hashes = open_package(package, name, scratch, label, self._environment.cache_dir)
            if known and not known & hashes:
                raise Error(
                    "Provider does not match the lock file",
                    f"{label} ({package.provenance}) has none of the checksums in {LOCK_FILE}. It may be "
                    "altered, or locked only for other platforms. If you trust it, delete its entry there.",
                )
            own = self._hash(directory)
            if directory != package.path:
                kept = package_directory(store, name, offer.version)
                if not os.path.isdir(kept) or self._hash(kept) != own:  # another run may be using it
                    os.rename(directory, _vacate(kept))
                directory = kept
        if os.path.realpath(directory) != os.path.realpath(target):
            os.symlink(os.path.abspath(directory), _vacate(target))
        reused = package.path == target
        self._observer.step(f"Using {label}" if reused else f"Installed {label} ({package.provenance})")
        return package.listed | {own}


def _offers(places: list[tuple[PackageSource, ProviderSource]]) -> dict[str, _Offer]:
    """Each version, from the first place that has it."""
    found: list[_Offer] = []
    refusals = []
    for origin, name in places:
        try:
            found += [_Offer(origin, name, version) for version in origin.versions(name)]
        except web.Forbidden as error:
            refusals.append((origin, error))
    # A mirror is asked under both registries' names, and a bucket answers 403 for the one that it lacks.
    for origin, refusal in refusals:
        if not any(offer.origin is origin for offer in found):
            raise refusal
    return {offer.version: offer for offer in reversed(found)}


def check_locked(source: ProviderSource, constraints: str, locked: LockedProvider) -> None:
    if constraints and not allows(constraints, locked.version):
        raise Error(
            "Inconsistent dependency lock file",
            f"{source} is locked at {locked.version}, but the configuration asks for {constraints}. "
            'Run "trueup init -upgrade".',
        )


def open_package(
    package: Package, name: ProviderSource, scratch: str, label: str, cache_dir: str
) -> tuple[str, set[str]]:
    """The package as a folder, and the hashes by which a lock file may know it."""
    if os.path.isdir(package.path):
        return package.path, {content_hash(package.path, cache_dir)}
    directory = os.path.join(scratch, "unpacked")
    unpack(package.path, "zip", directory, label)
    binary = find_binary(directory, name)
    if binary is None:
        raise Error("Invalid provider package", f"{label} holds no terraform-provider-{name.name} program.")
    os.chmod(binary, 0o755)  # a zip made on Windows has no modes
    hashes = {content_hash(directory, cache_dir), f"zh:{file_digest(package.path)}"}
    if package.claimed and not package.claimed & hashes:
        raise Error("Checksum mismatch", f"{label} does not have the checksum that its mirror lists.")
    return directory, hashes


def _vacate(path: str) -> str:
    remove(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    return path
