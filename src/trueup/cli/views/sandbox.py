"""What `sandbox` says. It goes to standard error, as the output belongs to the command inside."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from trueup.cli.terminal import say
from trueup.render.style import counted

if TYPE_CHECKING:
    from trueup.operations.sandbox.launch import Inside
    from trueup.operations.sandbox.rehearsal import Copied


def show_copied(copied: Copied) -> None:
    say(
        f"Copied: {counted(copied.objects, 'object')} of the state, {counted(copied.zones, 'zone')}, "
        f"{counted(copied.delegation_sets, 'delegation set')} and "
        f"{counted(copied.health_checks, 'health check')}",
        stream=sys.stderr,
    )


def show_started(original: Path, inside: Inside, *, is_shell: bool) -> None:
    say(f"Sandbox: a copy of {original}, with AWS at {inside.aws.url}", stream=sys.stderr)
    if is_shell:
        say(f"Ask DNS with: dig @127.0.0.1 -p {inside.aws.dns_port} NAME", stream=sys.stderr)
        say('This is a new shell. Type "exit" to leave it, which throws all of it away.', stream=sys.stderr)


def show_left(*, is_nested: bool) -> None:
    """Not every shell's prompt gets the mark, so this says which account the next command will reach."""
    now = "You are still in the sandbox that you started it from."
    if not is_nested:
        now = "Commands now use your own files and AWS account."
    say(f"Left the sandbox, and its copy and account are gone. {now}", stream=sys.stderr)
