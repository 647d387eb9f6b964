"""The remote-exec provisioner."""

from __future__ import annotations

import shlex
from contextlib import suppress
from io import BytesIO
from typing import TYPE_CHECKING

from trueup.config.schema import Field, Schema
from trueup.provisioners.connection import read_connection
from trueup.provisioners.protocol import Failure, Request
from trueup.values.types import STRING, ListType

if TYPE_CHECKING:
    from trueup.provisioners.ssh.session import Session

SCHEMA = Schema(
    {
        "inline": Field(ListType(STRING), optional=True),
        "script": Field(STRING, optional=True),
        "scripts": Field(ListType(STRING), optional=True),
    }
)


def run(request: Request) -> None:
    from random import randrange

    from trueup.provisioners.ssh import scp
    from trueup.provisioners.ssh.session import run_session

    connection, scripts = read_connection(request), _scripts(request)

    async def run_scripts(session: Session) -> None:
        for script in scripts:
            path = connection.script_path.replace("%RAND%", str(randrange(2**31)))
            shebang = b"" if script.startswith(b"#!") else b"#!/bin/sh\n"
            await scp.upload_file(session, BytesIO(shebang + script), path)
            said: list[str] = []
            if await session.execute(f"chmod 0777 {shlex.quote(path)}", said.append):
                raise Failure("The script could not be made executable.", " ".join(said))
            if status := await session.execute(shlex.quote(path), request.say):
                raise Failure(f"The script ended with exit status {status}.")
            # It may hold secrets. But it may also have begun a reboot, so this can fail.
            with suppress(Failure):
                await scp.upload_file(session, BytesIO(), path)

    run_session(request, connection, run_scripts, announce=request.say)


def _scripts(request: Request) -> list[bytes]:
    from trueup.provisioners.ssh.scp import open_source

    config = request.config
    name = next(name for name in SCHEMA.fields if config[name] is not None)
    items = [config[name]] if name == "script" else config[name]
    if not all(items):
        raise Failure(f'"{name}" has an empty or null string.')
    if name == "inline":
        return ["".join(f"{line}\n" for line in items).encode()]
    scripts = []
    for path in items:
        with open_source(request.environment.path(path)) as file:
            scripts.append(file.read())
    return scripts
