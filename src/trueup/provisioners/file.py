"""The file provisioner."""

from __future__ import annotations

import os
from io import BytesIO
from typing import TYPE_CHECKING

from trueup.config.schema import Field, Schema
from trueup.provisioners.connection import read_connection
from trueup.provisioners.protocol import Failure, Request
from trueup.values.types import STRING

if TYPE_CHECKING:
    from trueup.provisioners.ssh.session import Session

SCHEMA = Schema(
    {
        "content": Field(STRING, optional=True),
        "destination": Field(STRING, required=True),
        "source": Field(STRING, optional=True),
    }
)


def run(request: Request) -> None:
    from trueup.provisioners.ssh import scp
    from trueup.provisioners.ssh.session import run_session

    connection, config = read_connection(request), request.config
    destination = config["destination"]
    if destination is None:
        raise Failure('"destination" is null.')

    async def upload(session: Session) -> None:
        if config["content"] is not None:
            await scp.upload_file(session, BytesIO(config["content"].encode()), destination)
        elif os.path.isdir(source := _source(request)):
            await scp.upload_directory(session, source, destination)
        else:
            with scp.open_source(source) as file:
                await scp.upload_file(session, file, destination)

    run_session(request, connection, upload, announce=lambda line: None)


def _source(request: Request) -> str:
    source = request.config["source"]
    if not source:
        raise Failure('"source" is empty.')
    if source == "~" or source.startswith("~/"):
        source = (request.environment.first("HOME") or os.path.expanduser("~")) + source[1:]
    return request.environment.path(source)
