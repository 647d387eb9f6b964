"""Marking what must not be shown."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from trueup.config.decode import sensitive_paths
from trueup.config.schema import Schema
from trueup.engine.plans.model import OutputChange, Plan
from trueup.providers.changes import Change
from trueup.secrets import Secrets
from trueup.state.secrets import has_name, paths_naming
from trueup.values.marks import mark
from trueup.values.model import Path, Sensitive, Value
from trueup.values.ops import equal, find, rebuild

_TELLING = 6  # a shorter secret could be part of another text by chance


def marked(value: Value, schema: Schema, paths: Iterable[Path]) -> Value:
    hidden = (*paths, *sensitive_paths(schema, value))
    return mark(value, _by_attribute(value, hidden)) if hidden and value is not None else value


def concealed(values: list[Value], schema: Schema, paths: Iterable[Path]) -> list[Value]:
    """Versions of one object, in each of which everything is hidden that any of them hides.

    Providers copy arguments into other attributes, such as `id`, without the mark. Those are hidden too.
    """
    everywhere = [*paths, *(path for value in values for path in sensitive_paths(schema, value))]
    if not everywhere:
        return values
    values = [marked(value, schema, everywhere) for value in values]
    secrets = [secret.value for value in values for secret in find(value, Sensitive) if secret.value]
    texts = {text.lower() for secret in secrets for text in find(secret, str) if text}
    telling = Secrets((text for secret in secrets for text in find(secret, str)), _TELLING)
    # The secret part of a map may be its keys.
    others = [s for s in secrets if isinstance(s, dict) or (type(s) is int and len(str(s)) >= _TELLING)]

    def hide(value: Value) -> Value:
        if isinstance(value, str):
            return Sensitive(value) if value.lower() in texts or telling.are_in(value) else value
        if any(equal(value, other) for other in others):
            return Sensitive(value)
        return rebuild(value, hide) if isinstance(value, dict | tuple) else value

    return list(map(hide, values))


def _by_attribute(value: Value, paths: tuple[Path, ...]) -> Iterable[Path]:
    return [(name,) for name in value] if () in paths else paths


def with_names_marked(plan: Plan) -> Plan:
    """For showing only: whatever holds the sensitive name of a zone or a record is sensitive too."""
    names = Secrets(plan.secret_names())
    if not names:
        return plan

    def marked_change(change: Change) -> Change:
        return replace(
            change,
            sensitive_before=(*change.sensitive_before, *paths_naming(change.as_replacement.before, names)),
            sensitive_after=(*change.sensitive_after, *paths_naming(change.after, names)),
            import_id=change.import_id and names.hide(change.import_id),
        )

    def marked_output(output: OutputChange) -> OutputChange:
        return output._replace(
            sensitive_before=output.sensitive_before or has_name(output.before, names),
            sensitive_after=output.sensitive_after or has_name(output.after, names),
        )

    return replace(
        plan,
        changes=list(map(marked_change, plan.changes)),
        drift=list(map(marked_change, plan.drift)),
        outputs=list(map(marked_output, plan.outputs)),
    )
