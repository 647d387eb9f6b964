"""Shell completion as Terraform does it: the shell runs the program itself, with COMP_LINE set."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path

import click

from trueup.cli.command_table import COMMANDS
from trueup.cli.flags import Switch, load
from trueup.diagnostics import Error
from trueup.operations.user_files import rewrite


def complete(line: str, point: str) -> int:
    line = line[: int(point)] if point.isdigit() else line
    words = line.split()[1:]
    partial = "" if line.endswith(" ") or not words else words.pop()
    flag, equals, value = partial.partition("=")
    # Shells break words at the equals sign, so only the value is completed.
    for choice in _choices([word for word in words if not word.startswith("-")], flag, bool(equals)):
        if choice.startswith(value if equals else partial):
            print(choice)
    return 0


def _choices(names: list[str], flag: str, in_value: bool) -> list[str]:
    if not names:
        return (
            ["-chdir=", "-help", "-version"]
            if flag.startswith("-")
            else [n for n in COMMANDS if " " not in n]
        )
    if " ".join(names[:2]) in COMMANDS:
        names = [" ".join(names[:2])]
    if names[0] not in COMMANDS:
        return []
    if names[0] == "version":
        return ["-json"]
    command = load(names[0])
    if isinstance(command, click.Group):
        if len(names) == 1 or names[1] not in command.commands:
            return list(command.commands)
        command = command.commands[names[1]]
    options = {p.opts[0]: p for p in command.params if isinstance(p, click.Option) and not p.hidden}
    if not in_value:
        return [*options, "-help", "-no-color"] if flag.startswith("-") else []
    option = options.get(flag)
    if isinstance(option, Switch):
        return ["true", "false"]
    return list(option.type.choices) if option and isinstance(option.type, click.Choice) else []


def set_up(install: bool) -> int:
    line = f"complete -o default -C {shlex.quote(str(Path(sys.argv[0]).absolute()))} trueup\n"
    additions = {".bashrc": line, ".zshrc": f"autoload -U +X bashcompinit && bashcompinit && {line}"}
    files = {Path.home() / name: text for name, text in additions.items() if (Path.home() / name).exists()}
    if not files:
        raise Error("No shell to set up", f"There is no ~/.bashrc or ~/.zshrc. Have your shell run:\n{line}")
    for path, text in files.items():
        content, addition = path.read_bytes(), f"\n{text}".encode()
        if install and addition not in content:
            rewrite(path, content + addition)
        elif not install and addition in content:
            rewrite(path, content.replace(addition, b""))
        print(f"Completion is {'set up in' if install else 'removed from'} {path}.")
    return 0
