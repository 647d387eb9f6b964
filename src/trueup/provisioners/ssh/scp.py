"""Uploads, by the protocol of `scp -t`. As with Terraform, a host needs scp and need not have SFTP."""

from __future__ import annotations

import os
import posixpath
import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import BinaryIO

from asyncssh import SSHClientProcess

from trueup.provisioners.protocol import Failure
from trueup.provisioners.ssh.session import CONNECTION_ERRORS, Session

_CHUNK = 2**16
_NOT_FOUND = 127  # a shell's exit status
_FAILED = "The upload failed."


def open_source(path: str) -> BinaryIO:
    try:
        return open(path, "rb")
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from None


async def upload_file(session: Session, file: BinaryIO, destination: str) -> None:
    async with _sink(session, "-t", posixpath.dirname(destination)) as sink:
        await sink.send_file(posixpath.basename(destination.rstrip("/")), file)


async def upload_directory(session: Session, source: str, destination: str) -> None:
    """With a final slash, only what the directory holds."""
    if source.endswith("/"):
        # scp would give a missing directory's name to the first entry. If this fails, so does the upload.
        await session.execute(f"mkdir -p -- {shlex.quote(destination)}", lambda line: None)
    async with _sink(session, "-rt", destination) as sink:
        await (sink.send_entries(source) if source.endswith("/") else sink.send_directory(source))


@asynccontextmanager
async def _sink(session: Session, flags: str, directory: str) -> AsyncIterator[_Sink]:
    directory = f"./{directory}" if directory.startswith("-") else directory or "."
    process = await session.start(f"scp {flags} {shlex.quote(directory)}")
    try:
        sink = _Sink(process)
        await sink.expect_consent()
        yield sink
        process.stdin.write_eof()
        await sink.expect_success()
    except CONNECTION_ERRORS as error:
        raise Failure(_FAILED, str(error)) from None
    finally:
        process.close()


class _Sink:
    """The receiving scp, which answers each message with a zero byte, or with an error and its text."""

    def __init__(self, process: SSHClientProcess[bytes]) -> None:
        self._process = process

    async def send_file(self, name: str, file: BinaryIO) -> None:
        left = file.seek(0, os.SEEK_END)
        file.seek(0)
        await self._announce(f"C0644 {left}", name)
        while left:
            chunk = file.read(min(left, _CHUNK))
            if not chunk:
                raise Failure("A file became shorter while it was uploaded.", name)
            self._process.stdin.write(chunk)
            await self._process.stdin.drain()
            left -= len(chunk)
        await self._send(b"\0")

    async def send_directory(self, path: str) -> None:
        await self._announce("D0755 0", os.path.basename(path))
        await self.send_entries(path)
        await self._send(b"E\n")

    async def send_entries(self, directory: str) -> None:
        try:
            names = sorted(os.listdir(directory))
        except OSError as error:
            raise _unreadable(directory, error) from None
        for name in names:
            if os.path.isdir(path := os.path.join(directory, name)):
                await self.send_directory(path)
            else:
                with open_source(path) as file:
                    await self.send_file(name, file)

    async def expect_consent(self) -> None:
        reply = await self._process.stdout.read(1)
        if not reply:
            await self.expect_success()
            raise Failure(_FAILED, "scp ended early.")
        if reply != b"\0":
            text = (reply + await self._process.stdout.readline()).lstrip(b"\1\2")
            raise Failure(_FAILED, text.decode(errors="replace").strip())

    async def expect_success(self) -> None:
        _, errors = await self._process.communicate()
        if self._process.returncode == _NOT_FOUND:
            raise Failure("The host has no scp, which uploads need. Install it there.")
        if self._process.returncode != 0:
            raise Failure(_FAILED, (errors or b"").decode(errors="replace").strip())

    async def _announce(self, header: str, name: str) -> None:
        if "\n" in name:  # the rest would be read as another message
            raise Failure("scp cannot upload a name with a line break.", name)
        await self._send(os.fsencode(f"{header} {name}\n"))

    async def _send(self, message: bytes) -> None:
        self._process.stdin.write(message)
        await self.expect_consent()


def _unreadable(path: str, error: Exception) -> Failure:
    return Failure(f"A local file could not be read: {getattr(error, 'strerror', None) or error}.", path)
