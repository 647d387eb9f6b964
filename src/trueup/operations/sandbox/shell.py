"""Starts the user's shell with a mark on its prompt, which tells the sandbox from the real account."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

MARK = "(sandbox) "

# It runs before each prompt, since a theme may build the prompt anew every time.
_ADD_MARK = f'case $PS1 in *"{MARK}"*) ;; *) PS1="{MARK}$PS1" ;; esac'

_BASHRC = f"""
if [ -f ~/.bashrc ]; then . ~/.bashrc; fi
PROMPT_COMMAND="${{PROMPT_COMMAND-}}
"{shlex.quote(_ADD_MARK)}
"""

_ZSHENV = f"""
if [[ -f ${{ZDOTDIR:-$HOME}}/.zshenv ]]; then . "${{ZDOTDIR:-$HOME}}/.zshenv"; fi
_trueup_mark() {{
  {_ADD_MARK}
  precmd_functions=(${{precmd_functions:#_trueup_mark}} _trueup_mark)
}}
precmd_functions+=(_trueup_mark)
"""


@contextmanager
def marked_shell(variables: Mapping[str, str]) -> Iterator[tuple[list[str], dict[str, str]]]:
    """Gives the command and its variables. The user's own start-up files are still read."""
    shell = variables.get("SHELL") or "/bin/sh"
    with TemporaryDirectory(prefix="trueup-") as folder:
        if Path(shell).name == "bash":
            (start_up := Path(folder, "bashrc")).write_text(_BASHRC)
            yield [shell, "--rcfile", str(start_up)], dict(variables)
        elif Path(shell).name == "zsh":
            # zsh looks for each start-up file in ZDOTDIR, so the first one hands the rest back.
            own = variables.get("ZDOTDIR")
            restore = f"ZDOTDIR={shlex.quote(own)}" if own else "unset ZDOTDIR"
            Path(folder, ".zshenv").write_text(restore + _ZSHENV, errors="surrogateescape")
            yield [shell], {**variables, "ZDOTDIR": folder}
        else:
            yield [shell], {**variables, "PS1": MARK + variables.get("PS1", "$ ").removeprefix(MARK)}
