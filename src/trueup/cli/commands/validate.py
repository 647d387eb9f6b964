"""The validate command."""

from __future__ import annotations

from typing import Any

from trueup.cli import options
from trueup.cli.flags import command, switch
from trueup.cli.running import new_run
from trueup.cli.terminal import report, say, say_json
from trueup.diagnostics import Error, in_order
from trueup.render.diagnostics import diagnostic_json
from trueup.render.style import bold, green

_NO_TESTS = "Test files are never read."


@command(lacking={"-test-directory": _NO_TESTS, "-query": "Query files are never read."})
@switch("-json", "as_json", help="Print the result as JSON.")
@switch("-no-tests", help=_NO_TESTS, expose_value=False)
@options.variables
@options.rules
def validate(as_json: bool, **flags: Any) -> int:
    """Check the configuration, for any values of its variables. It reaches no state and no account."""
    run = new_run(**flags)
    try:
        with run.engine({}) as engine:
            found = engine.validate()
    except Error as error:
        found = error.diagnostics
    found = in_order([*run.warnings, *found])
    errors = sum(diagnostic.is_error for diagnostic in found)
    if as_json:
        document = {
            "format_version": "1.0",
            "valid": not errors,
            "error_count": errors,
            "warning_count": len(found) - errors,
            "diagnostics": list(map(diagnostic_json, found)),
        }
        say_json(document, indent=2)
    else:
        report(found)
        if not errors:
            ending = ", with the warnings above" if found else ""
            say(("\n" if found else "") + f"{bold(green('Success!'))} The configuration is valid{ending}.")
    return 1 if errors else 0
