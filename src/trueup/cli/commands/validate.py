"""The validate command."""

from __future__ import annotations

from typing import Any

from trueup.cli import options
from trueup.cli.flags import command, switch
from trueup.cli.running import open_project
from trueup.cli.terminal import report, say, say_json
from trueup.diagnostics import has_errors
from trueup.operations.validate import validate_configuration
from trueup.render.validate import valid_text, validation_json

_NO_TESTS = "Test files are never read."


@command(lacking={"-test-directory": _NO_TESTS, "-query": "Query files are never read."})
@switch("-json", "as_json", help="Print the result as JSON.")
@switch("-no-tests", help=_NO_TESTS, expose_value=False)
@options.variables
@options.rules
def validate(as_json: bool, **flags: Any) -> int:
    """Check the configuration, for any values of its variables. It reaches no state and no account."""
    diagnostics = validate_configuration(open_project(**flags))
    if as_json:
        say_json(validation_json(diagnostics), indent=2)
    else:
        report(diagnostics)
        if not has_errors(diagnostics):
            say(valid_text(has_warnings=bool(diagnostics)))
    return 1 if has_errors(diagnostics) else 0
