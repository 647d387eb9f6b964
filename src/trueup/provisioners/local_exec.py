"""The local-exec provisioner."""

from __future__ import annotations

from trueup.activity import waiting_for
from trueup.config.schema import Field, Schema
from trueup.provisioners.protocol import Failure, Request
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


def run(request: Request) -> None:
    import subprocess

    config, environment, say = request.config, request.environment, request.say
    command = [*filter(None, config["interpreter"] or ("/bin/sh", "-c")), config["command"]]
    added = {name: value for name, value in (config["environment"] or {}).items() if value is not None}
    words = " ".join(map(go_quote, command))
    say("Executing: Suppressed by quiet=true" if config["quiet"] else f"Executing: [{words}]")
    try:
        with (
            waiting_for("a local-exec provisioner", may_prompt=True),
            subprocess.Popen(
                command,
                cwd=environment.path(config["working_dir"] or ""),
                env={**environment.variables, **added},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            ) as process,
        ):
            for line in process.stdout or ():
                say(line.rstrip("\n"))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise Failure(f"The command could not be started: {reason}.") from None
    if process.returncode:
        raise Failure(f"The command ended with exit status {process.returncode}.")
