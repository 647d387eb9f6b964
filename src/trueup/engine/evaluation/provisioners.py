"""The local-exec provisioner."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from trueup.config.addresses import Address
from trueup.config.decode import decode
from trueup.config.model import Provisioner
from trueup.config.schema import Field, Schema
from trueup.diagnostics import Error
from trueup.engine.runtime.context import RunContext
from trueup.environment import Environment
from trueup.lang.scope import Scope
from trueup.values.marks import marks_in, plain
from trueup.values.model import SENSITIVE, Object, Value
from trueup.values.ops import is_known
from trueup.values.text import go_quote
from trueup.values.types import BOOL, STRING, ListType, MapType

SCHEMA = Schema(
    {
        "command": Field(STRING, required=True),
        "environment": Field(MapType(STRING), optional=True),
        "interpreter": Field(ListType(STRING), optional=True),
        "quiet": Field(BOOL, optional=True),
        "working_dir": Field(STRING, optional=True),
    }
)


def check_provisioners(
    context: RunContext, provisioners: Iterable[Provisioner], scope: Scope, names: Mapping[str, Value]
) -> None:
    """At plan time, for those that the apply will run."""
    for provisioner in provisioners:
        if context.environment.sandbox and not context.environment.rehearsed_state:
            detail = "A provisioner could change real things with the sandbox's values. Comment it out."
            raise Error("Provisioner refused in the sandbox", detail, provisioner.range)
        decode(provisioner.body, SCHEMA, scope, names)


async def provision(
    context: RunContext,
    address: Address,
    provisioners: Iterable[Provisioner],
    scope: Scope,
    names: Mapping[str, Value],
) -> None:
    def say(line: str) -> None:
        context.scheduler.post(partial(context.observer.provisioner_output, address, line))

    for provisioner in provisioners:
        if context.environment.rehearsed_state:
            say("Not rehearsed")
            continue
        written = decode(provisioner.body, SCHEMA, scope, names)
        config, secret = plain(written), marks_in(written)
        if not (is_known(config) and config["command"]):
            raise Error(
                "Invalid provisioner command", "The command is empty or not known.", provisioner.range
            )
        context.observer.provisioner_started(address)
        if secret:
            kind = "sensitive" if secret & SENSITIVE else "ephemeral"
            say(f"(output suppressed due to {kind} value in config)")
        failure = await context.scheduler.offload(
            partial(_execute, config, context.environment, (lambda _: None) if secret else say),
            context.pool.workers,
        )
        context.observer.provisioner_finished(address, failed=bool(failure))
        if failure and provisioner.on_failure == "fail":
            raise Error("local-exec provisioner error", failure, provisioner.range)


def _execute(config: Object, environment: Environment, say: Callable[[str], None]) -> str:
    """Gives what went wrong, if anything did."""
    import subprocess

    command = [*filter(None, config["interpreter"] or ("/bin/sh", "-c")), config["command"]]
    added = {name: value for name, value in (config["environment"] or {}).items() if value is not None}
    words = " ".join(map(go_quote, command))
    say("Executing: Suppressed by quiet=true" if config["quiet"] else f"Executing: [{words}]")
    try:
        with subprocess.Popen(
            command,
            cwd=environment.path(config["working_dir"] or ""),
            env={**environment.variables, **added},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as process:
            for line in process.stdout or ():
                say(line.rstrip("\n"))
    except (OSError, ValueError) as error:
        return f"The command could not be started: {getattr(error, 'strerror', None) or error}."
    return f"The command ended with exit status {process.returncode}." if process.returncode else ""
