"""Starts the embedded AWS, and makes the folder and the variables that lead a command to it."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from trueup.diagnostics import Error
from trueup.sandbox import Sandbox
from trueup.sandbox.copies import copy_configuration

_DROPPED = ("AWS_", "BOTO_", "TF_", "TRUEUP_ROUTE53_")
# Any other could name an account, an endpoint or a state.
_KEPT = ("TF_CLI_CONFIG_FILE", "TF_IN_AUTOMATION", "TF_INPUT", "TF_PLUGIN_CACHE_DIR", "TF_VAR_")
_RATES = ("TRUEUP_ROUTE53_CHANGE_RATE", "TRUEUP_ROUTE53_REQUEST_RATE")


class Inside(NamedTuple):
    """Where and how to start a command in the sandbox."""

    aws: Sandbox
    directory: Path
    variables: dict[str, str]


@contextmanager
def launch(
    directory: Path, given: Mapping[str, str], *, throttle: bool, insync_delay: float
) -> Iterator[Inside]:
    """`given` has the variables outside. The copy and the account are gone at the end."""
    if not (find_spec("moto") and find_spec("flask")):
        raise Error(
            "The sandbox is not installed",
            'It needs the "sandbox" extra. In a checkout of trueup, run: pipx install --force ".[sandbox]"\n'
            'In a virtual environment, run: pip install ".[sandbox]"\n'
            "If you have a wheel, put its path in place of the dot.",
        )
    with TemporaryDirectory(prefix="trueup-") as scratch, Sandbox() as aws:
        root = Path(scratch, "copy").resolve()
        data_dir = given.get("TF_DATA_DIR", "")
        copy, data = copy_configuration(directory, data_dir or ".terraform", root)
        aws.insync_delay = insync_delay
        variables = _variables(aws, given) | {
            "PATH": f"{_write_launcher(Path(scratch))}{os.pathsep}{given.get('PATH', os.defpath)}",
            "PWD": str(copy),
            "TRUEUP_SANDBOX_DIR": str(root),
        }
        if data_dir:
            variables["TF_DATA_DIR"] = str(data) if os.path.isabs(data_dir) else os.path.relpath(data, copy)
        if throttle:
            aws.throttle()
        else:
            variables |= dict.fromkeys(_RATES, "1000000")
        yield Inside(aws, copy, variables)


def _variables(aws: Sandbox, given: Mapping[str, str]) -> dict[str, str]:
    direct = ",".join(filter(None, ["127.0.0.1", given.get("no_proxy") or given.get("NO_PROXY")]))
    region = given.get("AWS_REGION") or given.get("AWS_DEFAULT_REGION") or "us-east-1"
    kept = {name: given[name] for name in given if name.startswith(_KEPT) or not name.startswith(_DROPPED)}
    return kept | {
        "AWS_ACCESS_KEY_ID": "sandbox",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_DEFAULT_REGION": region,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": aws.url,
        "AWS_REGION": region,
        "AWS_SECRET_ACCESS_KEY": "sandbox",
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": direct,
        "TRUEUP_SANDBOX": aws.url,
        "TRUEUP_SANDBOX_DNS_PORT": str(aws.dns_port),
        "no_proxy": direct,
    }


def _write_launcher(scratch: Path) -> Path:
    """A folder for PATH, so that `trueup` inside is this one however it was started."""
    (folder := scratch / "bin").mkdir()
    (folder / "trueup").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m trueup "$@"\n')
    (folder / "trueup").chmod(0o755)
    return folder
