"""Opens what `show` prints: the current state, a state file or a saved plan."""

from __future__ import annotations

from trueup.config.addresses import Mode
from trueup.config.schema import Schema
from trueup.engine.plans import plan_file
from trueup.engine.plans.plan_file import SavedPlan
from trueup.project.project import Project
from trueup.project.saved_plans import schema_key
from trueup.state.format import parse
from trueup.state.model import State

_BEFORE_JSON = b"\xef\xbb\xbf \t\r\n"  # a byte order mark, and white space


def read_state_or_plan(project: Project, path: str | None) -> State | SavedPlan:
    if path is None:
        return project.backend.read()
    data = plan_file.read(path)
    if data.lstrip(_BEFORE_JSON).startswith(b"{"):
        return parse(data, path)
    return plan_file.parse(data, path)


def state_schemas(project: Project, state: State) -> dict[tuple[str, Mode, str], Schema]:
    """By `schema_key`, as a saved plan has them."""
    with project.engine({}) as engine:
        return {
            schema_key(address, stored.provider): engine.schema(address, stored.provider)
            for address, stored in state.objects.items()
        }
