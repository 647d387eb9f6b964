"""The show command."""

from __future__ import annotations

from typing import Any

import click

from trueup.cli import options
from trueup.cli.flags import GIVEN, command, switch
from trueup.cli.running import new_run
from trueup.cli.terminal import say, say_json
from trueup.cli.views import current_view
from trueup.diagnostics import Error
from trueup.engine.plans import plan_file
from trueup.engine.plans.plan_file import SavedPlan
from trueup.render.json.plan import plan_json
from trueup.render.json.state import state_json
from trueup.render.text.state import state_text
from trueup.state.format import parse
from trueup.state.model import State
from trueup.workdir.run import Run
from trueup.workdir.saved_plans import schema_key


@command()
@click.argument("path", metavar="[FILE]", required=False)
@switch("-json", "as_json", help="Print Terraform's JSON format, with sensitive values too.")
@options.plan_format
@options.variables
def show(path: str | None, as_json: bool, **flags: Any) -> None:
    """Print the current state, a state file or a saved plan."""
    if as_json:
        _refuse_format("-json and -format cannot be used together.")
    run = new_run(**flags)
    if path is None:
        _show_state(run, run.backend.read(), as_json)
    elif (data := plan_file.read(path)).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        _show_state(run, parse(data, path), as_json)
    else:
        _show_plan(plan_file.parse(data, path), as_json)


def _refuse_format(why: str) -> None:
    if "-format" in dict(click.get_current_context().meta[GIVEN]):
        raise Error("Incompatible options", why)


def _show_state(run: Run, state: State, as_json: bool) -> None:
    _refuse_format('-format shows a saved plan. For what a zone holds now, use "trueup export".')
    with run.engine({}) as engine:
        if as_json:
            say_json(state_json(state, engine.schema))
        else:
            say(state_text(state, engine.schema))


def _show_plan(saved: SavedPlan, as_json: bool) -> None:
    if as_json:
        config = new_run(saved=saved).config
        say_json(plan_json(saved.plan, config, saved.variables, lambda a, p: saved.schemas[schema_key(a, p)]))
    else:
        current_view().planned(saved.plan)
