"""Evaluates provisioners and their connections, and runs them with their secrets hidden."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from trueup.config.addresses import Address
from trueup.config.decode import decode
from trueup.config.model import Provisioner
from trueup.diagnostics import Diagnostic, Error
from trueup.engine.runtime.context import RunContext
from trueup.lang.scope import Scope
from trueup.provisioners.connection import SCHEMA as CONNECTION_SCHEMA
from trueup.provisioners.connection import unsupported
from trueup.provisioners.protocol import Failure, Request
from trueup.provisioners.table import KINDS
from trueup.secrets import Secrets
from trueup.values.marks import is_sensitive, marks_in, plain
from trueup.values.model import SENSITIVE, Object, Unknown, Value
from trueup.values.ops import find, is_known
from trueup.values.text import one_line


def evaluate_provisioner(
    provisioner: Provisioner, scope: Scope, names: Mapping[str, Value], *, is_due: bool = False
) -> tuple[Object, Object | None]:
    """Its arguments and its connection's. If it `is_due`, an unknown is no excuse for what is unsupported."""
    kind = KINDS[provisioner.type]
    config = decode(provisioner.body, kind.schema, scope, names)
    choices = [value for name in kind.one_of if (value := plain(config[name])) is not None]
    if kind.one_of and (not choices or sum(not isinstance(value, Unknown) for value in choices) > 1):
        detail = f"Set exactly one of these arguments: {', '.join(kind.one_of)}."
        raise Error(f"Invalid {provisioner.type} provisioner", detail, provisioner.range)
    body = provisioner.connection
    if body is None or not provisioner.connects:
        return config, None
    connection = decode(body, CONNECTION_SCHEMA, scope, names)
    refusals = [
        Diagnostic(
            "Unsupported feature", f"trueup does not support {what}. {way_out}", body.attributes[name].range
        )
        for name, what, way_out in unsupported(plain(connection))
        if is_due or is_known(plain(connection[name]))
    ]
    if refusals:
        raise Error.of(refusals)
    return config, connection


def check_provisioners(
    context: RunContext, provisioners: Iterable[Provisioner], scope: Scope, names: Mapping[str, Value]
) -> None:
    """At plan time, for those that the apply will run."""
    for provisioner in provisioners:
        if context.environment.sandbox and not context.environment.rehearsed_state:
            detail = "A provisioner could change real things with the sandbox's values. Comment it out."
            raise Error("Provisioner refused in the sandbox", detail, provisioner.range)
        evaluate_provisioner(provisioner, scope, names, is_due=True)


async def provision(
    context: RunContext,
    address: Address,
    provisioners: Iterable[Provisioner],
    scope: Scope,
    names: Mapping[str, Value],
) -> None:
    for provisioner in provisioners:
        await _provision(context, address, provisioner, scope, names)


async def _provision(
    context: RunContext, address: Address, provisioner: Provisioner, scope: Scope, names: Mapping[str, Value]
) -> None:
    scheduler, type = context.scheduler, provisioner.type

    def show(line: str) -> None:
        scheduler.post(partial(context.observer.provisioner_output, address, type, line))

    if context.environment.rehearsed_state:
        show("Not rehearsed")
        return
    written, connection = evaluate_provisioner(provisioner, scope, names, is_due=True)
    config, marks, secrets = plain(written), marks_in(written), _secrets(connection)
    if not provisioner.connects and not (is_known(config) and config["command"]):
        raise Error("Invalid provisioner command", "The command is empty or not known.", provisioner.range)
    if not (is_known(config) and is_known(plain(connection))):
        detail = "One of its arguments, or of its connection's, is not known yet. Apply again."
        raise Error(f"Invalid {type} provisioner", detail, provisioner.range)

    def say(line: str) -> None:
        if not marks:
            show(secrets.hide(line))

    context.observer.provisioner_started(address, type)
    if marks:
        kind = "sensitive" if marks & SENSITIVE else "ephemeral"
        show(f"(output suppressed due to {kind} value in config)")
    request = Request(config, connection, context.environment, say, lambda: scheduler.interrupted)
    failure = None
    try:
        await scheduler.offload(partial(_attempt, KINDS[type].run, request), context.pool.workers)
    except Failure as raised:
        failure = raised
    context.observer.provisioner_finished(address, type, failed=bool(failure))
    is_cut_short = provisioner.connects and scheduler.interrupted
    if failure and (provisioner.on_failure == "fail" or is_cut_short):
        # A host names only a part of a path, which no search would find.
        is_secret = marks or (connection and is_sensitive(connection["script_path"]))
        cause = "" if is_secret else one_line(secrets.hide(failure.cause))
        raise Error(f"{type} provisioner error", f"{failure.summary}\n{cause}".strip(), provisioner.range)


def _attempt(run: Callable[[Request], None], request: Request) -> Failure | None:
    """The scheduler raises an exception that is given back, and takes one that is raised for a bug."""
    try:
        run(request)
    except Failure as failure:
        return failure
    return None


def _secrets(connection: Object | None) -> Secrets:
    """Passwords are hidden whether or not they are marked."""
    hidden = [
        plain(value)
        for name, value in (connection or {}).items()
        if is_sensitive(value) or name.endswith("password")
    ]
    return Secrets(find(tuple(hidden), str))
