"""`trueup_lost_targets`, in the state: what earlier runs gave up, and could not take a record off.

Without it, the next run would take an instance that trueup stopped for one that someone else stopped.
"""

from __future__ import annotations

from collections.abc import Set

from trueup.config.parse_address import parse_address
from trueup.engine.runtime.lost_values import LostValues
from trueup.state.model import State

_FIELD = "trueup_lost_targets"  # Terraform ignores it, and drops it when it writes the state


def read_lost_targets(state: State) -> LostValues:
    lost = LostValues()
    match state.extra.get(_FIELD):
        case {"version": 1, "owners": dict(owners)}:
            for text, owner in owners.items():
                lost.add(parse_address(str(owner)), ["value"], {"value": text}, {})
    return lost


def write_lost_targets(state: State, lost: LostValues, texts: Set[str]) -> None:
    """Stores only `texts` of them."""
    owners = {text: min(str(owner.resource) for owner in lost.owners([text])) for text in sorted(texts)}
    state.set_extra(_FIELD, {"version": 1, "owners": owners} if owners else None)
