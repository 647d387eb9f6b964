"""The arguments of a `connection` block, and their defaults."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from trueup.config.schema import Field, Schema
from trueup.durations import nanoseconds
from trueup.provisioners.protocol import Failure, Request
from trueup.secrets import HIDDEN
from trueup.values.marks import is_sensitive, plain
from trueup.values.model import Object
from trueup.values.types import BOOL, NUMBER, STRING

_LOGIN = ("user", "password", "private_key", "certificate", "host_key")
_PROXY = ("proxy_scheme", "proxy_host", "proxy_port", "proxy_user_name", "proxy_user_password")
_WINRM = ("https", "insecure", "cacert", "use_ntlm")
_NAMES = (
    *("type", "port", "timeout", "script_path", "target_platform", "agent", "agent_identity"),
    *_LOGIN,
    *(f"bastion_{name}" for name in ("host", "port", *_LOGIN)),
    *_PROXY,
    *_WINRM,
)
_TYPES = dict.fromkeys(("port", "bastion_port", "proxy_port"), NUMBER)
_TYPES |= dict.fromkeys(("agent", "https", "insecure", "use_ntlm"), BOOL)
SCHEMA = Schema(
    {
        "host": Field(STRING, required=True),
        **{name: Field(_TYPES.get(name, STRING), optional=True) for name in _NAMES},
    }
)
_DEFAULT_TIMEOUT = 300  # seconds


class Login(NamedTuple):
    """One server, and how to log in to it. Text that is unset is empty."""

    role: str  # what a message calls it
    prefix: str  # of its arguments' names
    host: str
    port: int
    user: str
    password: str
    private_key: str
    certificate: str
    host_key: str

    def __repr__(self) -> str:
        return f"Login({self.role})"


class Connection(NamedTuple):
    target: Login
    bastion: Login | None
    agent: str  # the path of its socket, if it is used
    agent_identity: str
    timeout: float
    script_path: str


def unsupported(arguments: Object) -> Iterator[tuple[str, str, str]]:
    """Each argument that asks for what trueup lacks, what that is, and a way out. An unknown may ask."""
    if arguments["type"] not in (None, "", "ssh"):
        what = "WinRM" if arguments["type"] == "winrm" else 'a connection whose type is not known to be "ssh"'
        yield "type", what, "Connect over SSH, or use local-exec."
        return
    if arguments["target_platform"] not in (None, "", "unix"):
        yield "target_platform", 'a target_platform other than "unix"', "Use local-exec."
    for name in _PROXY:
        if arguments[name]:
            yield name, f'"{name}" in a connection', "Use bastion_host in place of a proxy."
    for name in _WINRM:
        if arguments[name]:
            yield name, f'"{name}" in a connection', "Only WinRM uses it, so remove it."


def read_connection(request: Request) -> Connection:
    if request.connection is None:
        raise Failure("It has no connection. Add a connection block to the provisioner or its resource.")
    arguments = plain(request.connection)
    if not arguments["host"]:
        raise Failure('The connection\'s "host" is empty. An instance that is stopped has no public address.')
    defaults = Login("host", "", "", 22, "root", "", "", "", "")
    target = _login(arguments, defaults)
    bastion = None
    if arguments["bastion_host"]:
        defaults = target._replace(role="bastion", prefix="bastion_", host_key="")
        if arguments["bastion_private_key"] not in (None, "", target.private_key):
            defaults = defaults._replace(certificate="")  # it is for another key
        bastion = _login(arguments, defaults)
    agent = "" if arguments["agent"] is False else request.environment.first("SSH_AUTH_SOCK")
    if arguments["agent"] and not agent:
        raise Failure('"agent" is true, but SSH_AUTH_SOCK is not set. Start an agent, or set it to false.')
    timeout = nanoseconds(arguments["timeout"] or "5m")
    if timeout is None:
        request.say('The timeout is no duration such as "30s", so it is 5 minutes.')
    return Connection(
        target,
        bastion,
        agent,
        arguments["agent_identity"] or "",
        _DEFAULT_TIMEOUT if timeout is None else timeout / 10**9,
        arguments["script_path"] or "/tmp/terraform_%RAND%.sh",
    )


def _login(arguments: Object, defaults: Login) -> Login:
    prefix = defaults.prefix
    given = {name: arguments[prefix + name] for name in ("host", "port", *_LOGIN) if arguments[prefix + name]}
    login = defaults._replace(**given)
    if not isinstance(login.port, int) or not 0 < login.port < 2**16:
        raise Failure(f'"{prefix}port" must be a whole number from 1 to 65535.')
    return login._replace(host=login.host.strip("[]"))


def describe(connection: Connection, arguments: Object) -> Iterator[str]:
    """The lines that Terraform prints before it connects. `arguments` tell which values to hide."""

    def lines(login: Login) -> Iterator[str]:
        for label, name, value in (("Host", "host", login.host), ("User", "user", login.user)):
            source = login.prefix + name if plain(arguments[login.prefix + name]) else name
            yield f"  {label}: {HIDDEN if is_sensitive(arguments[source]) else value}"
        for label, setting in (
            ("Password", login.password),
            ("Private key", login.private_key),
            ("Certificate", login.certificate),
            ("SSH Agent", connection.agent),
            ("Checking Host Key", login.host_key),
        ):
            yield f"  {label}: {'true' if setting else 'false'}"

    yield "Connecting to remote host via SSH..."
    yield from lines(connection.target)
    yield "  Target Platform: unix"
    if connection.bastion:
        yield "Using configured bastion host..."
        yield from lines(connection.bastion)
