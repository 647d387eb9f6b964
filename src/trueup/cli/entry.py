"""The way in: global options, the choice of command, and what becomes of exceptions.

`trueup version` runs nothing but this, so everything else is imported where it is used.
"""

import gc
import os
import sys

from trueup.cli import streams
from trueup.cli.command_table import COMMANDS, LACKING, usage


def main() -> int:
    # A large plan makes millions of objects that live to the end. Looking for cycles often only costs time.
    gc.set_threshold(3_000_000, 10, 20)
    streams.take_over()
    code = _report_errors(sys.argv[1:])
    if not streams.are_whole():
        code = 1
        if fault := streams.fault():
            from trueup.cli.terminal import report
            from trueup.diagnostics import Diagnostic

            detail = f"{fault} Do not rely on it. Whatever the command changed stays changed."
            report([Diagnostic("The output could not be written", detail)])
    gc.freeze()  # or Python frees them one by one at exit
    return code


def _report_errors(arguments: list[str]) -> int:
    try:
        return _dispatch(arguments)
    except streams.OutputLost:
        return 1
    except (Exception, KeyboardInterrupt) as exception:
        from trueup.cli.views import current_view

        current_view().failed(exception)
        if isinstance(exception, KeyboardInterrupt):
            os._exit(1)  # an ordinary exit would wait for the calls that were just abandoned
        return 1


def _dispatch(arguments: list[str]) -> int:
    shell = os.environ  # noqa: TID251 - `version` does not wait for the settings to be imported
    if "COMP_LINE" in shell:
        from trueup.cli.completion import complete

        return complete(shell["COMP_LINE"], shell.get("COMP_POINT", ""))

    passed_on = []
    while arguments and arguments[0].startswith("-"):
        argument = arguments.pop(0)
        flag, _, value = argument.lstrip("-").partition("=")
        if flag == "chdir":
            _change_directory(value)
        elif flag in ("v", "version"):
            arguments.insert(0, "version")
        elif flag in ("h", "help", "no-color"):
            passed_on.append(argument)
        elif flag in ("install-autocomplete", "uninstall-autocomplete"):
            from trueup.cli.completion import set_up

            return set_up(install=flag == "install-autocomplete")
        else:
            raise _error("Unknown option", f'Only -chdir goes before the command. Put "-{flag}" after it.')

    if not arguments or arguments == ["help"]:
        asked = bool(arguments or passed_on)
        print(usage(), file=sys.stdout if asked else sys.stderr)
        return 0 if asked else 1
    name, rest = arguments[0], passed_on + arguments[1:]
    if f"{name} {''.join(arguments[1:2])}" in COMMANDS:
        name, rest = f"{name} {arguments[1]}", passed_on + arguments[2:]
    if name == "version":
        from trueup.cli.commands.version import version

        return version(rest)
    if name in LACKING:
        raise _error(
            "Unsupported command",
            f'trueup has no "{name}" command. Run it with Terraform or OpenTofu, on the same files.',
        )
    if name not in COMMANDS:
        from trueup.diagnostics import did_you_mean

        hint = did_you_mean(name, COMMANDS) or ' "trueup -help" lists the commands.'
        raise _error("Unknown command", f'trueup has no command named "{name}".{hint}')

    from trueup.cli.flags import run

    return run(name, rest)


def _change_directory(directory: str) -> None:
    if not directory:
        raise _error("Invalid -chdir option", "Write it with an equals sign, as in -chdir=DIR.")
    from trueup.cli.process import change_directory

    try:
        change_directory(directory)
    except OSError as error:
        raise _error("Invalid -chdir option", f"Cannot enter {directory}: {error.strerror}.") from None


def _error(title: str, detail: str) -> Exception:
    from trueup.diagnostics import Error

    return Error(title, detail)
