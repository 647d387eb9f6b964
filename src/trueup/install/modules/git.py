"""Clones a module with the user's own git, so that their keys and credential helpers apply."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Mapping
from urllib.parse import parse_qsl, unquote, urlsplit

from trueup.activity import waiting_for
from trueup.diagnostics import Error, redact_urls
from trueup.install import web

# A git hook sets these, and they would point our commands at the user's own repository.
_REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
)


def clone(address: str, folder: str, variables: Mapping[str, str]) -> None:
    url, _, query = address.partition("?")
    options = dict(parse_qsl(query.replace("+", "%2B")))
    ref, depth = options.pop("ref", ""), options.pop("depth", "")
    parts = urlsplit(url)
    for name in options:
        raise Error(
            "Unsupported feature", f'trueup does not support "{name}" in a git source: only ref and depth.'
        )
    # Git and ssh would take a leading dash for an option.
    if parts.scheme not in ("https", "http", "ssh", "git", "file") or re.search(
        "(^|@)-", unquote(parts.netloc)
    ):
        raise Error(
            "Invalid module source address", f"{redact_urls(url)} is not an https, ssh, git or file address."
        )
    if not re.fullmatch(r"(\w[\w./+@-]*)?", ref) or not re.fullmatch("[0-9]*", depth):
        raise Error(
            "Invalid module source address", "ref names a branch, tag or commit, and depth is a number."
        )
    shallow = [f"--depth={depth}"] if depth.strip("0") else []
    _git(
        variables,
        "clone",
        "--quiet",
        *shallow,
        *([f"--branch={ref}"] if shallow and ref else []),
        "--",
        url,
        folder,
    )
    if ref and not shallow:
        _git(variables, "-C", folder, "checkout", "--quiet", ref, "--")
    if os.path.exists(os.path.join(folder, ".gitmodules")):
        _git(variables, "-C", folder, "submodule", "update", "--quiet", "--init", "--recursive")


def _git(variables: Mapping[str, str], *arguments: str) -> None:
    environment = {name: value for name, value in variables.items() if name not in _REPOSITORY_VARIABLES}
    try:
        with waiting_for("git", may_prompt=True):
            done = subprocess.run(
                ["git", *arguments],
                env=environment,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=web.PACKAGE_SECONDS,
            )
    except FileNotFoundError:
        raise Error("Git is not installed", "This module comes from a git repository. Install git.") from None
    except subprocess.TimeoutExpired as error:
        raise Error("Download failed", f"Git did not finish within {error.timeout / 60:g} minutes.") from None
    if done.returncode:
        raise Error("Download failed", f"Git said: {redact_urls(done.stderr.strip())}")
