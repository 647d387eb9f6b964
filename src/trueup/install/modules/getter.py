"""Fetches a module's package from wherever its address points."""

from __future__ import annotations

import hashlib
import html
import os
import posixpath
import re
from urllib.parse import unquote, urljoin, urlsplit

from trueup.config.module_source import ModuleSource, parse_module_source
from trueup.diagnostics import Error, redact_urls
from trueup.environment import Environment
from trueup.install import web
from trueup.install.archives import FORMATS, unpack
from trueup.install.modules.git import clone
from trueup.install.observer import InstallObserver

_MAX_HOPS = 10
_META = re.compile(r"<meta\b(?=[^>]*\bname=[\"']terraform-get[\"'])[^>]*\bcontent=[\"']([^\"']*)", re.I)


def fetch(source: ModuleSource, folder: str, observer: InstallObserver, environment: Environment) -> str:
    """Creates the folder, and returns the module's place in it. Its parent serves for scratch files."""
    subdirectory = source.subdirectory
    for _ in range(_MAX_HOPS):
        try:
            further = _fetch_one(source.address, folder, observer, environment)
        except ValueError:
            raise Error("Invalid module source address", "The URL is malformed.") from None
        if further is None:
            return subdirectory
        source = further
        subdirectory = posixpath.join(source.subdirectory, subdirectory)
    raise Error("Download failed", f"{redact_urls(source.address)} keeps pointing at other addresses.")


def pointed_at(location: str, url: str) -> ModuleSource:
    """The package that a server names in answer to a request for the URL."""
    if location.startswith(("/", "./", "../")):
        path, slashes, folder = location.partition("//")  # joining would take the double slash out
        location = urljoin(url, path) + slashes + folder if path else urljoin(url, location)
    source = parse_module_source(location)
    if source.kind != "remote" or source.address.startswith("file:"):
        raise Error(
            "Download failed", f"{redact_urls(url)} points at something that is not a remote package."
        )
    return source


def _fetch_one(
    address: str, folder: str, observer: InstallObserver, environment: Environment
) -> ModuleSource | None:
    getter, url = (
        address.split("::", 1) if re.match(r"\w+::", address) else (urlsplit(address).scheme, address)
    )
    if getter == "git":
        clone(url, folder, environment.variables)
        return None
    if getter not in ("http", "https", "file"):
        detail = (
            f'trueup does not support "{getter}" module sources. Use git, an HTTPS archive or a registry.'
        )
        raise Error("Unsupported feature", detail)
    url, format = _without_option(url, "archive")
    url, checksum = _without_option(url, "checksum")
    path = unquote(urlsplit(url).path)
    format = format or next((ending for ending in FORMATS if path.endswith(f".{ending}")), "")
    if format in FORMATS:
        if getter != "file":
            name, path = posixpath.basename(path), f"{folder}.archive"
            web.download(url, path, name, observer)
        if checksum:
            _verify(path, checksum)
        unpack(path, format, folder, redact_urls(url))
    elif format or checksum:
        raise Error("Unsupported feature", f"An archive must be one of: {', '.join(FORMATS)}.")
    elif getter == "file":
        if not os.path.isdir(path):
            raise Error("Unreadable module directory", f"There is no folder at {path}.")
        os.symlink(path, folder)
    else:
        return _ask(url)
    return None


def _ask(url: str) -> ModuleSource:
    reply = web.get(f"{url}{'&' if '?' in url else '?'}terraform-get=1")
    tag = _META.search(reply.body.decode(errors="replace"))
    location = reply.location or (html.unescape(tag[1]) if tag else "")
    if not location:
        detail = f"{redact_urls(url)} sent no X-Terraform-Get header. If it is an archive, add ?archive=zip."
        raise Error("Download failed", detail)
    return pointed_at(location, reply.url)


def _without_option(url: str, name: str) -> tuple[str, str]:
    """The URL without one parameter, and its value. The others keep their spelling, as they may be signed."""
    address, _, query = url.partition("?")
    pairs = query.split("&")
    kept = "&".join(pair for pair in pairs if not pair.startswith(f"{name}="))
    value = next((pair.partition("=")[2] for pair in pairs if pair.startswith(f"{name}=")), "")
    return f"{address}?{kept}" if kept else address, unquote(value)


def _verify(path: str, checksum: str) -> None:
    algorithm, _, digest = checksum.lower().partition(":")
    if algorithm not in ("md5", "sha1", "sha256", "sha512"):
        raise Error(
            "Unsupported feature", "Write a checksum as md5, sha1, sha256 or sha512, a colon and hex digits."
        )
    with open(path, "rb") as file:
        if hashlib.file_digest(file, algorithm).hexdigest() != digest:
            raise Error("Checksum mismatch", "The archive does not have the checksum that its source gives.")
