"""A state and its outputs, as text."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

from trueup.config.addresses import Address, ProviderAddress
from trueup.config.schema import Schema
from trueup.engine.evaluation.stored_objects import stored_value
from trueup.render.secrets import concealed
from trueup.render.style import printable
from trueup.render.text.values import KEEP, whole, whole_body
from trueup.secrets import Secrets
from trueup.state.model import State, Stored, StoredOutput
from trueup.state.secrets import names_in, paths_naming, shown_outputs
from trueup.values.model import Sensitive
from trueup.values.text import value_text

Schemas: TypeAlias = Callable[[Address, ProviderAddress], Schema]


def block_head(address: Address) -> str:
    return f'{"data" if address.mode == "data" else "resource"} "{address.type}" "{address.name}"'


def label(address: Address) -> str:
    return printable(f"{address} (deposed object {address.deposed})" if address.deposed else str(address))


def object_text(address: Address, stored: Stored, schema: Schema, names: Secrets) -> str:
    value, paths = stored_value(address, stored, schema)
    [value] = concealed([value], schema, (*paths, *paths_naming(value, names)))
    rows = [line.rstrip() for line in whole_body(value, KEEP, schema)]
    title = f"# {label(address)}:{' (tainted)' if stored.tainted else ''}"
    return "\n".join([title, block_head(address) + " {", *rows, "}"])


def state_text(state: State, schemas: Schemas) -> str:
    names = names_in(state)
    parts = [
        object_text(address, stored, schemas(address, stored.provider), names)
        for address, stored in sorted(state.objects.items(), key=lambda item: item[0].order)
    ]
    if state.outputs:
        lines = (
            f"{name} = " + "\n".join(whole(Sensitive(o.value) if o.sensitive else o.value, KEEP))
            for name, o in sorted(shown_outputs(state, names).items())
        )
        parts.append("\n".join(["\nOutputs:\n", *lines]))
    return "\n\n".join(parts) or "The state is empty."


def outputs_text(outputs: Mapping[str, StoredOutput]) -> str:
    lines = (
        f"{name} = {'<sensitive>' if output.sensitive else value_text(output.value)}"
        for name, output in sorted(outputs.items())
    )
    return printable("\n".join(lines))
