"""`trueup sandbox`."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from trueup.cli import flags, options, process
from trueup.cli.terminal import say
from trueup.diagnostics import Error
from trueup.sandbox import Sandbox
from trueup.sandbox.copies import copy_configuration

_DROPPED = ("AWS_", "BOTO_", "TF_", "TRUEUP_ROUTE53_")
# Any other could name an account, an endpoint or a state.
_KEPT = ("TF_CLI_CONFIG_FILE", "TF_IN_AUTOMATION", "TF_INPUT", "TF_PLUGIN_CACHE_DIR", "TF_VAR_")
_RATES = ("TRUEUP_ROUTE53_CHANGE_RATE", "TRUEUP_ROUTE53_REQUEST_RATE")


@flags.command()
@flags.switch("-from-live", help="Start with a copy of the real state and its zones, which are only read.")
@options.variables
@flags.switch("-throttle", help="Limit Route 53's requests and changes at AWS's rates.")
@click.option("-insync-delay", type=flags.Duration(), default=0, help="Keep each change PENDING this long.")
@click.argument("directory", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("command", metavar="[-- COMMAND]", nargs=-1)
def sandbox(
    from_live: bool,
    variables: Sequence[Any],
    throttle: bool,
    insync_delay: float,
    directory: Path,
    command: Sequence[str],
) -> int:
    """Run a command, or a shell, in a copy of DIR against an embedded AWS. Both are gone when it ends."""
    if not (find_spec("moto") and find_spec("flask")):
        raise Error(
            "The sandbox is not installed",
            'It needs the "sandbox" extra. In a checkout of trueup, run: pip install ".[sandbox]"',
        )
    if variables and not from_live:
        raise Error(
            "Invalid command line",
            "Here -var and -var-file are only for -from-live. Give them to the command inside the sandbox.",
        )
    given = process.environment().variables
    with TemporaryDirectory(prefix="trueup-") as scratch, Sandbox() as aws:
        root = Path(scratch, "copy").resolve()
        copy = copy_configuration(directory, root)
        aws.insync_delay = insync_delay
        environment = _environment(aws, given) | {
            "PATH": f"{_write_launcher(Path(scratch))}{os.pathsep}{given.get('PATH', os.defpath)}",
            "PWD": str(copy),
            "TRUEUP_SANDBOX_DIR": str(root),
        }
        if throttle:
            aws.throttle()
        else:
            environment |= dict.fromkeys(_RATES, "1000000")
        if from_live:
            from trueup.cli.rehearsal import copy_live

            environment = copy_live(directory, variables, aws, copy, environment)
        say(f"Sandbox: a copy of {directory}, with AWS at {aws.url}", stream=sys.stderr)
        if not command:
            hint = f"Ask DNS with: dig @127.0.0.1 -p {aws.dns_port} NAME\nOn exit, all of it is thrown away."
            say(hint, stream=sys.stderr)
        return _run(command or [given.get("SHELL") or "/bin/sh"], copy, environment)


def _environment(aws: Sandbox, given: Mapping[str, str]) -> dict[str, str]:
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


def _run(command: Sequence[str], directory: Path, environment: Mapping[str, str]) -> int:
    # The terminal sends Ctrl-C to the command too, which needs AWS until it has wound down.
    signal.signal(signal.SIGINT, lambda *_: None)
    early: list[int] = []  # the command may be running before `Popen` has returned
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda number, _: early.append(number))
    try:
        child = subprocess.Popen(command, cwd=directory, env=environment)
    except OSError as error:
        raise Error("Cannot run the command", f"{command[0]}: {error.strerror}.") from None
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda number, _: child.send_signal(number))
    for received in early:
        child.send_signal(received)
    code = child.wait()
    return code if code >= 0 else 128 - code
