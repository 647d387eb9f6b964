"""The timeout and an interrupt both cancel the wait for a host. That must hold at any moment."""

import subprocess
import sys

from tests.scenarios.ssh.blocks import block, data, remote

# The first attempt fails in the very turn of the event loop in which the wait is cancelled.
RIGGED = """
import asyncio, sys
from trueup.cli import main

async def refuse(loop, *arguments, **options):
    del asyncio.SelectorEventLoop.create_connection
    [work] = (task for task in asyncio.all_tasks() if task.get_coro().__name__ == "connect_and_work")
    loop.call_soon(work.cancel)
    raise ConnectionRefusedError

asyncio.SelectorEventLoop.create_connection = refuse
sys.exit(main())
"""


def test_an_attempt_that_fails_at_that_moment_is_the_last(project, spare_port):
    login = block("connection", host="127.0.0.1", port=spare_port, password="unused", timeout="20s")
    project.write("main.tf", data("a", login, remote(inline=["true"])))
    command = [sys.executable, "-c", RIGGED, "apply", "-auto-approve"]
    result = subprocess.run(
        command, cwd=project.dir, env=project.environment(), capture_output=True, text=True
    )
    assert result.returncode == 1 and "The run was interrupted" in result.stderr
    assert result.stdout.count("Connecting to remote host") == 1
