"""The show command."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import click

from trueup.cli import options
from trueup.cli.flags import GIVEN, command, switch
from trueup.cli.running import open_project
from trueup.cli.terminal import say, say_json
from trueup.cli.views import current_view
from trueup.config.addresses import Mode
from trueup.config.schema import Schema
from trueup.diagnostics import Error
from trueup.operations.show import read_state_or_plan, state_schemas
from trueup.project.saved_plans import schema_key
from trueup.render.json.plan import plan_json
from trueup.render.json.state import state_json
from trueup.render.text.state import Schemas, state_text
from trueup.state.model import State


@command()
@click.argument("path", metavar="[FILE]", required=False)
@switch("-json", "as_json", help="Print Terraform's JSON format, with sensitive values too.")
@options.plan_format
@options.variables
def show(path: str | None, as_json: bool, **flags: Any) -> None:
    """Print the current state, a state file or a saved plan."""
    if as_json:
        _refuse_format("-json and -format cannot be used together.")
    project = open_project(**flags)
    shown = read_state_or_plan(project, path)
    if isinstance(shown, State):
        _refuse_format('-format shows a saved plan. For what a zone holds now, use "trueup export".')
        schemas = _by_address(state_schemas(project, shown))
        if as_json:
            say_json(state_json(shown, schemas))
        else:
            say(state_text(shown, schemas))
    elif as_json:
        config = open_project(saved=shown).config
        say_json(plan_json(shown.plan, config, shown.variables, _by_address(shown.schemas)))
    else:
        current_view().planned(shown.plan)


def _refuse_format(why: str) -> None:
    if "-format" in dict(click.get_current_context().meta[GIVEN]):
        raise Error("Incompatible options", why)


def _by_address(schemas: Mapping[tuple[str, Mode, str], Schema]) -> Schemas:
    return lambda address, provider: schemas[schema_key(address, provider)]
