"""One provisioner's connection: logging in, through a bastion if there is one, and running commands."""

from __future__ import annotations

import asyncio
import os
import re
import socket
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import asyncssh
from asyncssh import SSHAgentClient, SSHClientConnection, SSHClientProcess, SSHKeyPair

from trueup.provisioners.connection import Connection, Login, describe
from trueup.provisioners.protocol import Failure, Request
from trueup.provisioners.ssh.keys import own_keys, preferred_first, trusted_keys

# In seconds.
_FIRST_PAUSE, _LONGEST_PAUSE = 1, 10  # between two attempts
_ATTEMPT_LIMIT = 60  # a host that is still starting may drop packets
_KEEPALIVE_INTERVAL, _LONGEST_SILENCE = 2, 120
_INTERRUPT_POLL = 0.1

CONNECTION_ERRORS = (OSError, asyncssh.Error)
_LOST = "The connection ended before the command gave an exit status."


def run_session(
    request: Request,
    connection: Connection,
    work: Callable[[Session], Coroutine[Any, Any, None]],
    announce: Callable[[str], None],
) -> None:
    """Blocks until the work is done, or the run is interrupted."""
    session = Session(request, connection)

    async def connect_and_work() -> None:
        try:
            await session.connect_patiently(announce)
            await work(session)
        finally:
            await session.close()

    async def supervise() -> None:
        task = asyncio.create_task(connect_and_work())
        while not (task.done() or request.is_interrupted()):
            await asyncio.wait([task], timeout=_INTERRUPT_POLL)
        task.cancel()
        try:
            await task
        except asyncio.CancelledError:
            raise Failure("The run was interrupted, so the connection was closed.") from None

    asyncio.run(supervise())


class Session:
    def __init__(self, request: Request, connection: Connection) -> None:
        self._request, self._connection = request, connection
        self._logins = [login for login in (connection.bastion, connection.target) if login]
        # Read at once, as no retry mends a bad key.
        self._own_keys = {login: own_keys(login) for login in self._logins}
        self._trusted_keys = {login: trusted_keys(login) for login in self._logins}
        self._agent: SSHAgentClient | None = None
        self._hops: list[SSHClientConnection] = []  # the target's is the last

    async def connect_patiently(self, announce: Callable[[str], None]) -> None:
        """A new host may refuse a login, or show another key, until it has set itself up."""
        pause, last = _FIRST_PAUSE, Failure("There was no answer.")
        with suppress(TimeoutError):
            async with asyncio.timeout(self._connection.timeout):
                while True:
                    assert self._request.connection is not None
                    for line in describe(self._connection, self._request.connection):
                        announce(line)
                    try:
                        await self._connect()
                    except Failure as failure:
                        last = failure
                    else:
                        announce("Connected!")
                        return
                    await asyncio.sleep(pause)
                    pause = min(pause * 2, _LONGEST_PAUSE)
        raise Failure(f"No connection was made before the timeout. {last.summary}", last.cause)

    async def start(self, command: str, **options: Any) -> SSHClientProcess[bytes]:
        """Connects again if need be, as an earlier script may have restarted the server."""
        if self._hops:
            with suppress(*CONNECTION_ERRORS):
                return await self._hops[-1].create_process(command, encoding=None, **options)
        await self._connect()
        try:
            return await self._hops[-1].create_process(command, encoding=None, **options)
        except CONNECTION_ERRORS as error:
            raise Failure("The host refused to start a command.", str(error)) from None

    async def execute(self, command: str, say: Callable[[str], None]) -> int:
        """Gives the exit status. The command has a terminal, which sudo may insist on."""
        process = await self.start(
            command,
            term_type="xterm",
            term_size=(40, 80),
            term_modes={asyncssh.PTY_ECHO: 0},
            stderr=asyncssh.STDOUT,
        )
        with suppress(*CONNECTION_ERRORS):  # it may have ended already
            process.stdin.write_eof()
        try:
            async for chunk in process.stdout:
                for line in re.findall(r"[^\r\n]+", chunk.decode(errors="replace")):
                    say(line.rstrip())
            await process.wait_closed()
        except CONNECTION_ERRORS as error:
            raise Failure(_LOST, str(error)) from None
        if process.returncode is None:
            raise Failure(_LOST)
        return process.returncode if process.returncode >= 0 else 128 - process.returncode

    async def close(self) -> None:
        while self._hops:
            self._hops.pop().close()
        if self._agent:
            self._agent.close()
            self._agent = None
        await asyncio.sleep(0)  # the sockets close on the loop's next turn

    async def _connect(self) -> None:
        await self.close()
        agent_keys = await self._agent_keys()
        for login in self._logins:
            try:
                # Not the library's connect_timeout, which loses a cancellation that comes as an attempt ends.
                async with asyncio.timeout(_ATTEMPT_LIMIT):
                    self._hops.append(await self._log_in(login, agent_keys))
            except (*CONNECTION_ERRORS, ValueError) as error:
                await self.close()
                raise _explained(login, error) from None

    async def _agent_keys(self) -> list[SSHKeyPair]:
        """An agent that is gone offers none, and the other ways to log in remain."""
        if not self._connection.agent:
            return []
        try:
            self._agent = await asyncssh.connect_agent(self._connection.agent)
            keys = list(await self._agent.get_keys())
        except (*CONNECTION_ERRORS, ValueError):
            return []
        identity = self._connection.agent_identity
        return preferred_first(keys, identity, self._request.environment.path(identity))

    async def _log_in(self, login: Login, agent_keys: list[SSHKeyPair]) -> SSHClientConnection:
        methods = ["publickey", "password", "keyboard-interactive"]
        if not self._own_keys[login]:  # or a full agent would use up the attempts before the password
            methods.append(methods.pop(0))
        forwards_agent = bool(agent_keys) and login is self._connection.target
        # Each None turns off something that the library would take from ~/.ssh or from the process.
        return await asyncssh.connect(
            login.host,
            login.port,
            tunnel=self._hops[-1] if self._hops else None,
            config=None,
            username=login.user,
            password=login.password or None,
            client_keys=[*self._own_keys[login], *agent_keys] or None,
            preferred_auth=methods,
            known_hosts=self._trusted_keys[login],
            x509_trusted_certs=None,
            gss_host=None,
            agent_path=None,
            agent_forwarding=forwards_agent and self._connection.agent,
            keepalive_interval=_KEEPALIVE_INTERVAL,
            keepalive_count_max=_LONGEST_SILENCE // _KEEPALIVE_INTERVAL,
        )


def _explained(login: Login, error: Exception) -> Failure:
    if isinstance(error, asyncssh.HostKeyNotVerifiable):
        return Failure(f'The {login.role}\'s key does not match "{login.prefix}host_key".')
    if isinstance(error, asyncssh.PermissionDenied):
        return Failure(f"The {login.role} refused the login. Check the user, and the key or password.")
    if isinstance(error, socket.gaierror):
        return Failure(f"The {login.role}'s name could not be resolved.")
    if isinstance(error, TimeoutError):
        return Failure(f"The {login.role} did not answer.")
    if isinstance(error, OSError) and error.errno:
        return Failure(f"The {login.role} could not be reached: {os.strerror(error.errno)}.")
    return Failure(f"The connection to the {login.role} failed.", str(error))
