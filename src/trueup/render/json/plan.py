"""A plan in Terraform's JSON output format."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from trueup import TERRAFORM_LEVEL
from trueup.aws.route53.types import RECORD
from trueup.config.addresses import ResourceAddress, module_text
from trueup.config.model import Config
from trueup.engine.graph.build import Graph
from trueup.engine.graph.nodes import Node
from trueup.engine.plans.model import OutputChange, Plan
from trueup.providers.changes import Action, Change
from trueup.providers.store_block import without_unused_store
from trueup.render.json.checks import checks_json
from trueup.render.json.config import config_json
from trueup.render.json.state import (
    Document,
    identity_json,
    module_tree,
    naming,
    output_json,
    sensitive_json,
    state_json,
    without_empty,
)
from trueup.render.secrets import marked, with_names_marked
from trueup.render.text.state import Schemas
from trueup.secrets import Secrets
from trueup.state.model import Stored
from trueup.values.json import plain_json
from trueup.values.model import Unknown, Value
from trueup.values.ops import is_known

_STAYING = (Action.NO_OP, Action.UPDATE)  # the object keeps its identity


def plan_json(plan: Plan, config: Config, variables: Mapping[str, Value], schemas: Schemas) -> Document:
    names = Secrets(plan.secret_names())
    plan = with_names_marked(plan)
    # A data source that was read while planning is part of the prior state, and no change.
    changes = [c for c in plan.changes if c.address.mode == "managed" or c.action is Action.READ]
    values = {name: variables.get(name, variable.default) for name, variable in config.root.variables.items()}
    prior = state_json(plan.prior, schemas, names)
    prior.pop("checks", None)  # the plan has its own
    blocks = {change.address.resource: change.schema for change in plan.changes}
    optional = {
        "variables": {name: {"value": plain_json(values[name])} for name in sorted(values)},
        "planned_values": _planned_values(changes, plan),
        "resource_drift": [_resource_change(change, None) for change in plan.drift],
        "resource_changes": [_resource_change(c, plan.prior.objects.get(c.address)) for c in changes],
        "deferred_blocks": [{"address": str(d.resource), "reason": d.reason} for d in plan.deferred],
        "dns_timeline": _dns_timeline(plan),
        "output_changes": {output.name: _output_change(output) for output in plan.outputs},
        "prior_state": prior if "values" in prior else None,
    }
    return {
        "format_version": "1.2",
        "terraform_version": TERRAFORM_LEVEL,
        **without_empty(optional),
        "configuration": config_json(config, blocks),
        **without_empty({"relevant_attributes": _relevant(plan, config), "checks": checks_json(plan.checks)}),
        "timestamp": plan.time,
        "applyable": not plan.is_empty,
        "complete": not plan.deferred and not plan.options.targets,
        "errored": False,
    }


def _dns_timeline(plan: Plan) -> Document | None:
    if not (plan.cache_times or plan.drains or any(c.address.type == RECORD for c in plan.pending)):
        return None
    from trueup.render.dns.timeline import TimelineView, plan_cutover

    timeline = TimelineView(plan_cutover(plan)).to_json()
    return timeline if any(timeline.values()) else None


def _relevant(plan: Plan, config: Config) -> list[Document]:
    """What the changes are computed from. The graph knows blocks, so each instance of one is listed."""
    graph = Graph(config)
    readers: list[Node | None] = [
        *(graph.blocks.get(c.address.resource) for c in plan.changes if c.action is not Action.NO_OP),
        *(
            graph.names.named.get(("output", (), o.name))
            for o in plan.outputs
            if o.action is not Action.NO_OP
        ),
    ]
    read: dict[ResourceAddress, set[str]] = {}
    for reader in filter(None, set(readers)):
        for block, attribute in reader.reads:
            read.setdefault(block.address, set()).add(attribute or "")
    return [
        {"resource": str(change.address), "attribute": [name] if name else []}
        for change in plan.changes
        if change.config is not None
        for name in sorted(read.get(change.address.resource, ()))
    ]


def _planned_values(changes: list[Change], plan: Plan) -> Document:
    resources = (
        (
            change.address,
            naming(change.address, change.provider)
            | {
                "schema_version": change.schema.version,
                "values": _known(without_unused_store(change.address, after)),
                "sensitive_values": sensitive_json(marked(after, change.schema, change.sensitive_after)),
            }
            | identity_json(plan.prior.objects.get(change.address) if change.action in _STAYING else None),
        )
        for change in sorted(changes, key=lambda change: str(change.address))
        if (after := _after(change)) is not None
    )
    planned = {
        o.name: output_json(o.after, o.sensitive_after)
        if is_known(o.after)
        else {"sensitive": o.sensitive_after}
        for o in plan.outputs
        if o.action is not Action.DELETE
    }
    return without_empty({"outputs": planned}) | {"root_module": module_tree(resources)}


def _after(change: Change) -> Value:
    """What will exist. `change.after` is what expressions read, which for a held object is more."""
    if change.action in (Action.DELETE, Action.FORGET):
        return None
    return change.before if change.held else change.after


def _resource_change(change: Change, prior: Stored | None) -> Document:
    address, before, after = change.address, change.before, _after(change)
    actions = [change.action.value]
    if change.action is Action.REPLACE:
        actions = ["create", "delete"] if change.create_before_destroy else ["delete", "create"]
    if change.forgets_old:
        actions, before = ["create", "forget"], change.forgotten
    details = {
        "actions": actions,
        "before": plain_json(without_unused_store(address, before)),
        "after": _known(without_unused_store(address, after)),
        "after_unknown": {} if is_known(after) else _unknown(after),
        "before_sensitive": sensitive_json(marked(before, change.schema, change.sensitive_before)),
        "after_sensitive": sensitive_json(marked(after, change.schema, change.sensitive_after)),
    }
    if prior and prior.identity is not None:
        details["before_identity"] = prior.identity
        if change.action in _STAYING:
            details["after_identity"] = prior.identity
    if change.replace_paths:
        details["replace_paths"] = [list(path) for path in change.replace_paths]
    if change.import_id is not None:
        details["importing"] = without_empty({"id": change.import_id})
    optional = {
        "previous_address": str(change.moved_from or ""),
        "module_address": module_text(address.module),
        "deposed": address.deposed,
        "action_reason": change.reason,
        "held": change.held,
    }
    return naming(address, change.provider) | without_empty(optional) | {"change": details}


def _output_change(output: OutputChange) -> Document:
    sensitive = output.sensitive_before or output.sensitive_after
    return {
        "actions": [output.action.value],
        "before": plain_json(output.before),
        **({} if isinstance(output.after, Unknown) else {"after": _known(output.after)}),
        "after_unknown": not is_known(output.after) and _unknown(output.after),
        "before_sensitive": sensitive,
        "after_sensitive": sensitive,
    }


def _known(value: Value) -> Any:
    """Unknowns are left out of objects, and are null in arrays."""
    if isinstance(value, dict):
        return {key: _known(value[key]) for key in sorted(value) if not isinstance(value[key], Unknown)}
    if isinstance(value, tuple):
        return list(map(_known, value))
    return None if isinstance(value, Unknown) else plain_json(value)


def _unknown(value: Value) -> Any:
    """The value's shape, with true where it is unknown. Objects leave out what would be false."""
    if isinstance(value, dict):
        return {key: flag for key in sorted(value) if (flag := _unknown(value[key])) is not False}
    return list(map(_unknown, value)) if isinstance(value, tuple) else isinstance(value, Unknown)
