"""Records in the state which configurations an apply approved, but could not write yet.

When an apply holds an object, the object differs from its configuration. So does one whose configuration was
edited and never applied. `watch` may finish the first and must leave the second, so an apply stores a promise
for each object that it held: a digest of the evaluated configuration, a colon, and a digest of the stored
object. The promise lapses when either changes.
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
from trueup.values.absent import has_absent
from trueup.values.json import dumps, plain_json
from trueup.values.model import AbsentText, Object
from trueup.values.ops import find, unknowns_to_null

_FIELD = "trueup_promises"  # Terraform ignores it, and drops it when it writes the state


def promised(context: RunContext, state: State) -> set[Address]:
    """The instances whose promises still stand."""
    promises = _read_promises(state)
    found = set()
    for address, config in StateWalk(context, state).configurations(map(parse_address, promises)).items():
        made, now = promises.get(str(address), ""), _digest(state, address, config)
        # A run can die after it withdrew an object, and before it renewed the promise. Then the digest of the
        # object is out of date, and that of the configuration must do.
        withdrawn = address not in state.objects and has_absent(config)
        if made == now or (withdrawn and made.partition(":")[0] == now.partition(":")[0]):
            found.add(address)
    return found


def promise(context: RunContext, state: State, addresses: Iterable[Address]) -> None:
    configs = StateWalk(context, state).configurations(addresses)
    _write_promises(
        state, _read_promises(state) | {str(a): _digest(state, a, config) for a, config in configs.items()}
    )


def renew_promises(
    context: RunContext, state: State, settled: Iterable[Change] | None, held: Collection[Address]
) -> None:
    """Drops the promises of the `settled` changes, or with None all. Then promises what the apply `held`."""
    if promises := _read_promises(state):
        ended = promises.keys() if settled is None else {str(change.address) for change in settled}
        _write_promises(
            state, {address: digest for address, digest in promises.items() if address not in ended}
        )
    if held:
        promise(context, state, held)


def _digest(state: State, address: Address, config: Object) -> str:
    stored = state.objects.get(address)
    # Absent values are all alike, but their causes say what each is waiting for.
    causes = sorted(item.cause for item in find(config, AbsentText))
    parts = [plain_json(unknowns_to_null(config)), causes], stored and stored.attributes
    return ":".join(hashlib.sha256(dumps(part, sort_keys=True).encode()).hexdigest()[:24] for part in parts)


def _read_promises(state: State) -> dict[str, str]:
    match state.extra.get(_FIELD):
        case {"version": 1, "digests": dict(digests)}:
            return {address: str(digest) for address, digest in digests.items()}
    return {}  # without a promise, an object only waits for the next apply


def _write_promises(state: State, digests: dict[str, str]) -> None:
    promises = {"version": 1, "digests": dict(sorted(digests.items()))}
    state.set_extra(_FIELD, promises if digests else None)
