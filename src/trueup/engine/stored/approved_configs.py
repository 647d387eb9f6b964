"""Notes in the state on configurations that were approved, but that their objects do not show yet.

A held object looks just like one whose edit was never applied. A promise tells the two apart. It is a digest
of the configuration, evaluated on the state, and of the stored object, so it lapses when either changes.
"""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterable

from trueup.config.addresses import Address
from trueup.config.parse_address import parse_address
from trueup.engine.runtime.context import RunContext
from trueup.engine.stored.state_walk import StateWalk
from trueup.providers.changes import Change
from trueup.state.model import State
from trueup.values.json import dumps, plain_json
from trueup.values.model import AbsentText, Object
from trueup.values.ops import contains, find, unknowns_to_null

_FIELD = "trueup_promises"  # Terraform ignores it, and drops it when it writes the state


def promised(context: RunContext, state: State) -> set[Address]:
    """The instances whose promises still stand."""
    noted = _noted(state)
    found = set()
    for address, config in StateWalk(context, state).configurations(map(parse_address, noted)).items():
        made, now = noted.get(str(address), ""), _digest(state, address, config)
        # A run can die between withdrawing an object and noting that.
        withdrawn = address not in state.objects and contains(config, AbsentText)
        if made == now or (withdrawn and made.partition(":")[0] == now.partition(":")[0]):
            found.add(address)
    return found


def promise(context: RunContext, state: State, addresses: Iterable[Address]) -> None:
    configs = StateWalk(context, state).configurations(addresses)
    _note(state, _noted(state) | {str(a): _digest(state, a, config) for a, config in configs.items()})


def renew_promises(
    context: RunContext, state: State, settled: Iterable[Change] | None, held: Collection[Address]
) -> None:
    """After an apply, which settled these changes or with None everything, only what it held is promised."""
    if noted := _noted(state):
        over = noted.keys() if settled is None else {str(change.address) for change in settled}
        _note(state, {address: digest for address, digest in noted.items() if address not in over})
    if held:
        promise(context, state, held)


def _digest(state: State, address: Address, config: Object) -> str:
    stored = state.objects.get(address)
    # Absent values are all alike, but their causes say what each is waiting for.
    causes = sorted(item.cause for item in find(config, AbsentText))
    parts = [plain_json(unknowns_to_null(config)), causes], stored and stored.attributes
    return ":".join(hashlib.sha256(dumps(part, sort_keys=True).encode()).hexdigest()[:24] for part in parts)


def _noted(state: State) -> dict[str, str]:
    match state.extra.get(_FIELD):
        case {"version": 1, "digests": dict(digests)}:
            return {address: str(digest) for address, digest in digests.items()}
    return {}  # without a promise, an object only waits for the next apply


def _note(state: State, digests: dict[str, str]) -> None:
    others = {name: value for name, value in state.extra.items() if name != _FIELD}
    noted = {"version": 1, "digests": dict(sorted(digests.items()))}
    state.extra = others | ({_FIELD: noted} if digests else {})
