"""The places that a provider can come from: folders, network mirrors and registries."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import NamedTuple, Protocol
from urllib.parse import urljoin, urlsplit

from trueup.config.addresses import PUBLIC_REGISTRIES, ProviderSource
from trueup.diagnostics import Error, redact_urls, warning
from trueup.environment import Environment
from trueup.install import web
from trueup.install.cli_config import DEFAULT_REGISTRY, CliConfig
from trueup.install.observer import InstallObserver
from trueup.install.providers.packages import PLATFORM, file_digest, find_binary, package_directory
from trueup.install.providers.signatures import signer


class Package(NamedTuple):
    path: str  # a folder or a zip file
    provenance: str  # for the user
    listed: frozenset[str] = frozenset()  # the hashes of every platform's package, by its author's list
    claimed: frozenset[str] = frozenset()  # hashes of which it must have one


class PackageSource(Protocol):
    def describe(self, source: ProviderSource) -> str: ...

    def versions(self, source: ProviderSource) -> list[str]: ...

    def fetch(self, source: ProviderSource, version: str, scratch: str) -> Package:
        """Anything downloaded goes in the scratch folder."""


class Folder(NamedTuple):
    """Holds packages unpacked, or as the zip files that a registry serves."""

    root: str
    platform: str = PLATFORM

    def describe(self, source: ProviderSource) -> str:
        return self.root

    def versions(self, source: ProviderSource) -> list[str]:
        folder = os.path.join(self.root, str(source))
        names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
        before, after = os.path.basename(self._zip(source, "*")).split("*")
        packed = [name for name in names if name.startswith(before) and name.endswith(after)]
        unpacked = [v for v in names if find_binary(self._unpacked(source, v), source)]
        return unpacked + [name[len(before) : -len(after)] for name in packed]

    def fetch(self, source: ProviderSource, version: str, scratch: str) -> Package:
        directory = self._unpacked(source, version)
        return Package(
            directory if os.path.isdir(directory) else self._zip(source, version), f"from {self.root}"
        )

    def _unpacked(self, source: ProviderSource, version: str) -> str:
        return package_directory(self.root, source, version, self.platform)

    def _zip(self, source: ProviderSource, version: str) -> str:
        return os.path.join(
            self.root, str(source), f"terraform-provider-{source.name}_{version}_{self.platform}.zip"
        )


class NetworkMirror(NamedTuple):
    url: str
    config: CliConfig
    observer: InstallObserver
    platform: str = PLATFORM

    def describe(self, source: ProviderSource) -> str:
        return redact_urls(self.url)

    def versions(self, source: ProviderSource) -> list[str]:
        with suppress(web.NotFound), web.expecting(self.url):
            return [str(version) for version in self._get(source, "index").json()["versions"]]
        return []

    def fetch(self, source: ProviderSource, version: str, scratch: str) -> Package:
        reply, path = self._get(source, version), os.path.join(scratch, "package.zip")
        with web.expecting(reply.url):
            if self.platform not in reply.json()["archives"]:
                raise _not_for_platform(source, version, self.platform)
            archive = reply.json()["archives"][self.platform]
            url, claimed = urljoin(reply.url, archive["url"]), frozenset(archive.get("hashes") or ())
        web.download(url, path, f"{source.name} {version}", self.observer)
        return Package(path, f"from {self.describe(source)}", claimed=claimed)

    def _get(self, source: ProviderSource, name: str) -> web.Reply:
        if not self.url.startswith("https://"):
            raise Error("Invalid CLI configuration", "The url of a network_mirror must start with https://.")
        token = self.config.token(urlsplit(self.url).netloc.lower())
        return web.get(f"{self.url.removesuffix('/')}/{source}/{name}.json", token)


class Registry(NamedTuple):
    """The one that the provider's address names."""

    config: CliConfig
    observer: InstallObserver
    platform: str = PLATFORM

    def describe(self, source: ProviderSource) -> str:
        return source.host

    def versions(self, source: ProviderSource) -> list[str]:
        url = self._url(source, "versions")
        with suppress(web.NotFound), web.expecting(url):
            listed = web.get(url, self.config.token(source.host)).json()["versions"]
            return [
                str(entry["version"])
                for entry in listed or ()
                if _speaks_our_protocol(entry.get("protocols"))
            ]
        return []

    def fetch(self, source: ProviderSource, version: str, scratch: str) -> Package:
        try:
            url = self._url(source, f"{version}/download/{self.platform.replace('_', '/')}")
            reply = web.get(url, self.config.token(source.host))
        except web.NotFound:
            raise _not_for_platform(source, version, self.platform) from None
        with web.expecting(url):
            about = reply.json()
            package_url, sums_url, signature_url = (
                urljoin(reply.url, about[key])
                for key in ("download_url", "shasums_url", "shasums_signature_url")
            )
            filename, digest = str(about["filename"]), about["shasum"].lower()
            keys = [
                str(k["ascii_armor"]) for k in (about.get("signing_keys") or {}).get("gpg_public_keys") or ()
            ]
        label = f"{source} {version}"
        document = web.get(sums_url).body
        if keys or source.host != DEFAULT_REGISTRY:
            provenance = f"signed, key ID {signer(document, web.get(signature_url).body, keys, label)}"
        else:  # this registry lists providers whose authors have given it no key
            provenance = "not signed"
            detail = f"{source.host} has no signing key for {label}, so only its checksum was checked."
            self.observer.warn(warning("Provider is not signed", detail))
        listed = re.findall(r"^([0-9a-f]{64}) [ *](.+?)\r?$", document.decode(errors="replace"), re.M)
        sums = {name: checksum for checksum, name in listed}
        if sums.get(filename) != digest:
            raise Error(
                "Checksum mismatch", f"The registry's checksum for {label} is not in its author's list."
            )
        path = os.path.join(scratch, "package.zip")
        web.download(package_url, path, f"{source.name} {version}", self.observer)
        if file_digest(path) != digest:
            raise Error("Checksum mismatch", f"The download of {label} is damaged or was altered. Try again.")
        return Package(path, provenance, frozenset(f"zh:{d}" for d in sums.values()))

    def _url(self, source: ProviderSource, rest: str) -> str:
        return f"{self.config.service(source.host, 'providers.v1')}{source.namespace}/{source.name}/{rest}"


def _speaks_our_protocol(protocols: list[str] | None) -> bool:
    return not protocols or any(protocol.partition(".")[0] in ("5", "6") for protocol in protocols)


def _not_for_platform(source: ProviderSource, version: str, platform: str) -> Error:
    return Error("Incompatible provider version", f"{source} {version} has no package for {platform}.")


def public_names(source: ProviderSource) -> list[ProviderSource]:
    """The names that a folder or a mirror may have it under, its own first."""
    hosts = [source.host, *PUBLIC_REGISTRIES] if source.identity.host in PUBLIC_REGISTRIES else [source.host]
    return [source._replace(host=host) for host in dict.fromkeys(hosts) if host]


def implied_folders(environment: Environment) -> list[Folder]:
    """Where both tools look when the CLI configuration says nothing."""
    home = os.path.expanduser("~")
    data = [
        environment.first("XDG_DATA_HOME") or os.path.join(home, ".local", "share"),
        *(environment.first("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":"),
    ]
    roots = ["terraform.d", os.path.join(home, ".terraform.d")]
    roots += [os.path.join(folder, tool) for folder in data for tool in ("terraform", "opentofu")]
    roots += [os.path.join(top, "Library", "Application Support", "io.terraform") for top in (home, "/")]
    return [Folder(path) for root in roots if os.path.isdir(path := os.path.join(root, "plugins"))]
