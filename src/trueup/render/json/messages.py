"""The messages of Terraform's machine-readable UI, which `-json` writes one to a line."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from trueup.config.addresses import Address, module_text
from trueup.engine.plans.model import Plan
from trueup.project.view import Totals
from trueup.providers.changes import Action, Change
from trueup.render.json.state import Document, outputs_json, without_empty
from trueup.render.style import plain
from trueup.render.text.outcome import totals_text
from trueup.state.model import StoredOutput

_ACTIONS = {Action.NO_OP: "noop", Action.FORGET: "remove"}
_REASONS = {
    "replace_because_tainted": "tainted",
    "replace_by_request": "requested",
    "replace_because_cannot_update": "cannot_update",
    "replace_by_triggers": "replace_triggered_by",
}


def resource_json(address: Address) -> Document:
    current = address._replace(deposed="")
    return {
        "addr": str(current),
        "module": module_text(address.module),
        "resource": str(current._replace(module=())),
        "implied_provider": address.type.partition("_")[0],
        "resource_type": address.type,
        "resource_name": address.name,
        "resource_key": address.key,
    }


def plan_messages(plan: Plan) -> Iterator[Document]:
    for change in plan.drift:
        document = _change(change)
        text = f"{document['resource']['addr']}: Drift detected ({document['action']})"
        yield {"@message": text, "change": document, "type": "resource_drift"}
    yield from change_messages(plan)
    actions = Counter(change.action for change in plan.changes)
    totals = Totals(
        imported=sum(change.import_id is not None for change in plan.changes),
        added=actions[Action.CREATE] + actions[Action.REPLACE],
        changed=actions[Action.UPDATE],
        destroyed=actions[Action.DELETE] + actions[Action.REPLACE],
        forgotten=actions[Action.FORGET] + sum(change.forgets_old for change in plan.changes),
    )
    imports = f"{totals.imported} to import, " if totals.imported else ""
    text = f"Plan: {imports}{totals.added} to add, {totals.changed} to change, {totals.destroyed} to destroy."
    yield _summary(text, totals, "plan")
    if plan.outputs:
        yield _outputs(
            {
                o.name: {"sensitive": o.sensitive_before or o.sensitive_after, "action": _action(o.action)}
                for o in plan.outputs
            }
        )


def change_messages(plan: Plan) -> Iterator[Document]:
    for change in plan.pending:
        document = _change(change)
        text = f"{document['resource']['addr']}: Plan to {document['action']}"
        yield {"@message": text, "change": document, "type": "planned_change"}
    for deferred in plan.deferred:
        yield {"@message": f"{deferred.resource} is deferred: {deferred.reason}", "type": "log"}


def totals_message(totals: Totals, destroy: bool, complete: bool) -> Document:
    text = plain(totals_text(totals._replace(forgotten=0), destroy, complete))
    return _summary(text, totals, "destroy" if destroy else "apply")


def outputs_message(outputs: Mapping[str, StoredOutput]) -> Document:
    documents = outputs_json(outputs)
    for document in documents.values():
        if document["sensitive"]:
            del document["value"]
    return _outputs(documents)


def _action(action: Action) -> str:
    return _ACTIONS.get(action, action.value)


def _change(change: Change) -> Document:
    action = _action(change.as_replacement.action)
    if change.action is Action.NO_OP:
        action = "move" if change.moved_from else "import"
    optional = {
        "previous_resource": change.moved_from and resource_json(change.moved_from),
        "reason": _REASONS.get(change.reason, change.reason),
        "held": change.held,
    }
    if change.import_id is not None:
        optional["importing"] = {"id": change.import_id}
    return {"resource": resource_json(change.address), "action": action, **without_empty(optional)}


def _summary(text: str, totals: Totals, operation: str) -> Document:
    changes = {
        "add": totals.added,
        "change": totals.changed,
        "import": totals.imported,
        "remove": totals.destroyed,
        "action_invocation": 0,
        "operation": operation,
    }
    return {"@message": text, "changes": changes, "type": "change_summary"}


def _outputs(outputs: Document) -> Document:
    return {"@message": f"Outputs: {len(outputs)}", "outputs": outputs, "type": "outputs"}
