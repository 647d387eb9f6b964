"""What a run takes from its process: every TRUEUP_* and TF_* setting, and the working directory.

`Environment.read` is called once, on the way in, and the result is passed down.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from trueup.diagnostics import Error


class Environment(NamedTuple):
    """Text that is unset is empty. Numbers stay text, so that a bad one stops only a command that uses it."""

    variables: Mapping[str, str]  # all of them: for child processes, and those of AWS and the system
    directory: str  # the working directory, absolute; the process itself may be elsewhere
    started_in: str  # `path.cwd`, which -chdir does not change

    cli_args: Mapping[str, str]  # by the variable's whole name
    cli_config_file: str
    data_dir: str
    force_local_backend: bool
    input: bool
    log: str
    log_path: str
    log_provider: str
    plugin_cache_dir: str
    tokens: Mapping[str, str]  # by host
    values: Mapping[str, str]  # of input variables, by name
    workspace: str

    aws_timeout: str
    backend_timeout: str
    cache_dir: str  # trueup's own
    color: bool
    debug: bool
    drain: str  # -drain takes its place
    effect_timeout: str
    native: bool
    provider_start_timeout: str
    route53_change_rate: str
    route53_request_rate: str
    terraform_version: str
    sandbox: str  # its URL
    sandbox_dir: str
    sandbox_dns_port: str
    rehearsed_state: str  # in a rehearsal, a file with the state as it was copied

    @classmethod
    def read(cls, directory: str = ".", variables: Mapping[str, str] | None = None) -> Environment:
        """`variables` stand in for those of the process."""
        given = dict(os.environ if variables is None else variables)

        def text(name: str) -> str:
            return given.get(name, "")

        def family(prefix: str) -> dict[str, str]:
            return {name.removeprefix(prefix): given[name] for name in given if name.startswith(prefix)}

        try:
            started_in, directory = os.getcwd(), os.path.realpath(directory)
        except FileNotFoundError:  # it was deleted; whatever needs a file there will say so
            started_in = "."
        return cls(
            variables=MappingProxyType(given),
            directory=directory,
            started_in=started_in,
            cli_args=MappingProxyType({n: given[n] for n in given if n.startswith("TF_CLI_ARGS")}),
            cli_config_file=text("TF_CLI_CONFIG_FILE") or text("TERRAFORM_CONFIG"),
            data_dir=text("TF_DATA_DIR") or ".terraform",
            force_local_backend=bool(text("TF_FORCE_LOCAL_BACKEND")),
            input=text("TF_INPUT").lower() not in ("0", "f", "false"),
            log=text("TF_LOG"),
            log_path=text("TF_LOG_PATH"),
            log_provider=text("TF_LOG_PROVIDER"),
            plugin_cache_dir=text("TF_PLUGIN_CACHE_DIR"),
            tokens=MappingProxyType({_host(name): token for name, token in family("TF_TOKEN_").items()}),
            values=MappingProxyType(family("TF_VAR_")),
            workspace=text("TF_WORKSPACE"),
            aws_timeout=text("TRUEUP_AWS_TIMEOUT"),
            backend_timeout=text("TRUEUP_BACKEND_TIMEOUT"),
            cache_dir=os.path.join(text("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "trueup"),
            color=not text("NO_COLOR") and text("TERM") != "dumb",
            debug=text("TRUEUP_DEBUG") == "1",
            drain=text("TRUEUP_DRAIN"),
            effect_timeout=text("TRUEUP_EFFECT_TIMEOUT"),
            terraform_version=text("TRUEUP_TERRAFORM_VERSION"),
            native=text("TRUEUP_NATIVE") != "0",
            provider_start_timeout=text("TRUEUP_PROVIDER_START_TIMEOUT"),
            route53_change_rate=text("TRUEUP_ROUTE53_CHANGE_RATE"),
            route53_request_rate=text("TRUEUP_ROUTE53_REQUEST_RATE"),
            sandbox=text("TRUEUP_SANDBOX"),
            sandbox_dir=text("TRUEUP_SANDBOX_DIR"),
            sandbox_dns_port=text("TRUEUP_SANDBOX_DNS_PORT"),
            # Outside the sandbox, changes that are only pretended would reach a real state.
            rehearsed_state=text("TRUEUP_SANDBOX") and text("TRUEUP_SANDBOX_STATE"),
        )

    @property
    def drain_limit(self) -> float | None:
        """The longest that an apply waits for caches, in seconds. None if it takes no heed of them."""
        from trueup.durations import nanoseconds

        if self.drain == "off":
            return None
        total = nanoseconds(self.drain or "5m")
        if total is None or total < 0:
            detail = (
                f'"{self.drain}" is not a duration such as 30s or 1h, nor "off". Mend -drain or TRUEUP_DRAIN.'
            )
            raise Error("Invalid drain limit", detail)
        return total / 10**9

    @property
    def skips_waits(self) -> bool:
        """No resolver caches a sandbox's answers, unless its user says so by giving a limit."""
        return bool(self.rehearsed_state or (self.sandbox and not self.drain))

    def path(self, *names: str | os.PathLike[str]) -> str:
        """Where to open a path that the user wrote. What is shown or stored stays as they wrote it."""
        return os.path.join(self.directory, *names)

    def first(self, *names: str) -> str:
        """The first of these variables that is not empty."""
        return next((self.variables[name] for name in names if self.variables.get(name)), "")

    def __repr__(self) -> str:
        return f"Environment({self.directory!r})"  # the variables hold keys and tokens


def whole_seconds(variable: str, text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", text):
        raise Error("Invalid environment variable", f"{variable} must be a whole number of seconds.")
    return int(text)


def split_arguments(variable: str, text: str) -> list[str]:
    """The words of TF_CLI_ARGS or its like."""
    import shlex

    try:
        return shlex.split(text)
    except ValueError as error:
        raise Error("Invalid command line", f"{variable} cannot be read: {error}.") from None


def _host(spelled: str) -> str:
    """A variable's name can hold neither dots nor hyphens."""
    return spelled.replace("__", "-").replace("_", ".").lower()
