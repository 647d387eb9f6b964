"""A plan as text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from trueup.config.addresses import key_text, module_text
from trueup.engine.plans.model import OutputChange, Plan
from trueup.providers.changes import Action, Change
from trueup.render.secrets import concealed, with_names_marked
from trueup.render.style import bold, counted, cyan, green, red, yellow
from trueup.render.text.state import block_head, label
from trueup.render.text.values import (
    ADD,
    CHANGE,
    KEEP,
    REMOVE,
    TO_NULL,
    Lines,
    Place,
    changed_body,
    difference,
    quoted,
    row,
    whole,
    whole_body,
)
from trueup.values.model import Sensitive, Unknown, Value
from trueup.values.ops import children, equal, is_null
from trueup.values.text import one_line

_READ, _FORGET = f" {cyan('<=')} ", f"  {red('.')} "
_DELETE_FIRST, _CREATE_FIRST = f"{red('-')}/{green('+')} ", f"{green('+')}/{red('-')} "
_CREATE_AND_FORGET = f"{green('+')}/{red('.')} "
_LEGEND = {
    ADD: "create",
    CHANGE: "update in-place",
    REMOVE: "destroy",
    _DELETE_FIRST: "destroy and then create replacement",
    _CREATE_FIRST: "create replacement and then destroy",
    _CREATE_AND_FORGET: "create replacement and then forget",
    _READ: "read (data resources)",
    _FORGET: "forget",
}
_SIGNS = {
    Action.NO_OP: KEEP,
    Action.CREATE: ADD,
    Action.UPDATE: CHANGE,
    Action.REPLACE: _DELETE_FIRST,
    Action.DELETE: REMOVE,
    Action.FORGET: _FORGET,
    Action.READ: _READ,
}
_FATES = {
    Action.CREATE: "will be created",
    Action.UPDATE: "will be updated in-place",
    Action.REPLACE: f"must be {red('replaced')}",
    Action.DELETE: f"will be {red('destroyed')}",
    Action.FORGET: "will no longer be managed, but will not be destroyed",
    Action.READ: "will be read during apply",
}
_REPLACEMENTS = {
    "replace_because_tainted": f"is tainted, so must be {red('replaced')}",
    "replace_by_request": f"will be {red('replaced')}, as requested",
    "replace_by_triggers": f"will be {red('replaced')} due to changes in replace_triggered_by",
}
_REASONS = {
    "delete_because_no_resource_config": "because {resource} is not in configuration",
    "delete_because_no_module": "because {module} is not in configuration",
    "delete_because_no_move_target": "because it was moved to an address that is not in configuration",
    "delete_because_wrong_repetition": "because its key does not fit the resource's count or for_each",
    "delete_because_count_index": "because index {key} is out of range for count",
    "delete_because_each_key": "because key {key} is not in for_each map",
    "read_because_config_unknown": "config refers to values not yet known",
    "read_because_dependency_pending": "depends on a resource or a module with changes pending",
    "read_because_check_nested": "config will be reloaded to verify a check block",
}
# Wrappers cut the plan out of the output from these words on.
_TERRAFORMS_OPENING = "Terraform used the selected providers to generate the following execution\nplan. "
# They cut the note on drift out up to these, and some crash without them.
_TERRAFORMS_DRIFT_CLOSING = (
    "Unless you have made equivalent changes to your configuration, or ignored the\n"
    "relevant attributes using ignore_changes, the following plan may include\n"
    "actions to undo or respond to these changes."
)
_NOTHING_TO_DO = {
    "normal": "Your infrastructure matches the configuration.",
    "destroy": "No objects need to be destroyed.",
    "refresh-only": "Your infrastructure still matches the state.",
}


def plan_text(plan: Plan, product: str = "trueup") -> str:
    return "\n" + "\n\n".join(_sections(with_names_marked(plan), product))


def _sections(plan: Plan, product: str) -> Iterator[str]:
    refresh_only = plan.options.mode == "refresh-only"
    held = [change for change in plan.changes if change.held and change.action is Action.NO_OP]
    if plan.is_empty:
        yield from held_lines(held)
        status = "Nothing else is to be done." if held else _NOTHING_TO_DO[plan.options.mode]
        yield f"{bold(green('No changes.'))} {bold(status)}"
        return
    if drift := plan.drift if refresh_only else _relevant_drift(plan):
        yield f"{bold(cyan('Note:'))} {bold(f'Objects have changed outside of {product}')}"
        for change in drift:
            fate = "has been deleted" if change.action is Action.DELETE else "has changed"
            yield _object(change, [f"{bold(label(change.address))} {fate}"])
        if product == "Terraform" and not refresh_only:
            yield _TERRAFORMS_DRIFT_CLOSING
    if refresh_only:
        yield "This is a refresh-only plan: applying it updates the state, and changes nothing else."
    if pending := plan.pending:
        signs = set(map(_sign, pending))
        if legend := [sign + meaning for sign, meaning in _LEGEND.items() if sign in signs]:
            opening = _TERRAFORMS_OPENING if product == "Terraform" else ""
            yield "\n".join([f"{opening}Resource actions are indicated with the following symbols:", *legend])
        yield f"{product} will perform the following actions:"
        yield from (_object(change, _comments(change)) for change in pending)
    yield from held_lines(held)
    for deferred in plan.deferred:
        title = f"{bold(str(deferred.resource))} is deferred, and will be planned after this apply"
        yield f"  # {title}\n  # ({one_line(deferred.reason)})"
    if pending or plan.deferred:
        yield totals_line(plan)
    if outputs := [output for output in plan.outputs if output.action is not Action.NO_OP]:
        width = max(len(output.name) for output in outputs)
        yield "\n".join(["Changes to Outputs:", *(line for o in outputs for line in _output(o, width))])


def summary_lines(plan: Plan) -> Lines:
    """One line for each thing that the plan would do."""
    return [
        *(_comments(change)[0] for change in plan.pending),
        *(f"{deferred.resource} is deferred: {one_line(deferred.reason)}" for deferred in plan.deferred),
        *(
            f"output.{output.name} will change"
            for output in plan.outputs
            if output.action is not Action.NO_OP
        ),
    ]


def held_lines(changes: list[Change]) -> Iterator[str]:
    for change in changes:
        fate = "is held as it is" if change.before is not None else "is held, and not created yet"
        yield f"  # {bold(label(change.address))} {fate}\n  # ({one_line(change.held)})"


def _sign(change: Change) -> str:
    if change.action is Action.REPLACE and change.create_before_destroy:
        return _CREATE_FIRST
    if change.forgets_old:
        return _CREATE_AND_FORGET
    return _SIGNS[change.action]


def _comments(change: Change) -> Lines:
    """What happens to the object, then why."""
    address, name = change.address, bold(label(change.address))
    if change.action is Action.NO_OP:
        moved = change.moved_from and f"{bold(label(change.moved_from))} has moved to {name}"
        return [moved or f"{name} will be imported"]
    notes = []
    if change.reason in _REASONS and change.action is not Action.FORGET:
        resource, module = f"{address.type}.{address.name}", module_text(address.module)
        notes.append(
            _REASONS[change.reason].format(resource=resource, module=module, key=key_text(address.key))
        )
    if address.deposed:
        notes.append("left over from a partially-failed replacement of this instance")
    if change.moved_from:
        notes.append(f"moved from {change.moved_from}")
    if change.import_id is not None:
        notes.append(f"imported from {quoted(change.import_id)}")
        notes += ["this will destroy the imported resource"] if change.action is Action.REPLACE else []
    if change.held:
        notes.append(f"until it has a value: {change.held}")
    # An unknown that an effect puts on the object itself, such as its own address, is only in `after`.
    notes += _because(change.follows, (change.config, change.after))
    fate = _REPLACEMENTS.get(change.reason) if change.action is Action.REPLACE else None
    if change.forgets_old:
        fate = f"must be {red('replaced')}, and the old object will be forgotten, not destroyed"
    return [f"{name} {fate or _FATES[change.action]}", *(f"({one_line(note)})" for note in notes)]


def _because(follows: Iterable[str], value: Value) -> Lines:
    reasons = {*follows, *_reasons(value)}
    return [f"because {reason}" for reason in sorted(reasons) if reason]


def _reasons(value: Value) -> Iterator[str]:
    if isinstance(value, Unknown):
        yield from (origin.reason for origin in value.origins)
    for child in children(value):
        if child and not isinstance(child, str):  # most are null or text, and a plan can be large
            yield from _reasons(child)


def _object(change: Change, comments: Lines) -> str:
    schema = change.schema
    paths = (*change.sensitive_before, *change.sensitive_after)
    before, after = concealed([change.as_replacement.before, change.after], schema, paths)
    if before is None or change.action is Action.READ:
        rows = whole_body(after or {}, ADD, schema)
    elif change.action is Action.DELETE:
        rows = whole_body(before, REMOVE, schema, TO_NULL)
    else:
        place = Place(change.replace_paths, schema, in_full=change.import_id is not None)
        rows = changed_body(before, before if after is None else after, place)
        if change.action is Action.UPDATE and equal(before, after):
            comments = [*comments, "(only what is marked as sensitive changes)"]
    lines = [f"  # {comment}" for comment in comments]
    lines += row(_sign(change), block_head(change.address) + " ", ["{", *rows, "}"])
    return "\n".join(map(str.rstrip, lines))


def _relevant_drift(plan: Plan) -> list[Change]:
    """What may explain the plan. The rest is mostly a provider's own respelling at the first refresh."""
    changing = {change.address for change in plan.pending}
    stored = (plan.prior.objects.get(address) for address in changing)
    read = {name for found in stored if found for name in found.dependencies}
    return [
        change
        for change in plan.drift
        # Where only outputs change, the state cannot tell what they read.
        if (not changing or change.address in changing or str(change.address.resource) in read)
        and _is_notable(change)
    ]


def _is_notable(change: Change) -> bool:
    """Providers often answer a refresh with an empty value where they had stored a null."""
    return not equal(_filled(change.before), _filled(change.after))


def _filled(value: Value) -> Value:
    if isinstance(value, dict):
        return {key: item for key in value if (item := _filled(value[key])) is not None} or None
    if isinstance(value, tuple):
        return tuple(map(_filled, value)) or None
    return None if is_null(value) or value == "" else value


def totals_line(plan: Plan) -> str:
    actions = Counter(change.action for change in plan.changes)
    imports = sum(change.import_id is not None for change in plan.changes)
    parts = [
        *([f"{imports} to import"] if imports else []),
        f"{actions[Action.CREATE] + actions[Action.REPLACE]} to add",
        f"{actions[Action.UPDATE]} to change",
        f"{actions[Action.DELETE] + actions[Action.REPLACE]} to destroy",
    ]
    deferred = yellow(f" {counted(len(plan.deferred), 'block')} deferred.") if plan.deferred else ""
    return f"{bold('Plan:')} {', '.join(parts)}.{deferred}"


def _output(output: OutputChange, width: int) -> Lines:
    before, after = output.before, output.after
    if output.sensitive_before or output.sensitive_after:
        before, after = Sensitive(before), Sensitive(after)
    if output.action is Action.CREATE:
        sign, lines = ADD, whole(after, ADD)
    elif output.action is Action.DELETE:
        sign, lines = REMOVE, whole(before, REMOVE)
        lines[-1] += TO_NULL
    else:
        sign, lines = difference(before, after, Place())
    notes = [f"  # ({one_line(note)})" for note in _because((), output.after)]
    return notes + row(CHANGE if sign == KEEP else sign, f"{output.name:<{width}} = ", lines)
