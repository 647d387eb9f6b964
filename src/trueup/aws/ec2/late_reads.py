"""EC2 is eventually consistent. This tells whether a read has caught up with what an apply did."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trueup.aws.ec2.effects import INSTANCE, POWER, restarts
from trueup.aws.ec2.lookups import INTERFACE, POOL, instance_ids
from trueup.config.addresses import Address
from trueup.providers.changes import Action, Change
from trueup.providers.protocol import Lag
from trueup.values.model import Object, Value

_ELASTIC = ("aws_eip", "aws_eip_association")


class _Shown(NamedTuple):
    """What a read says, whichever type it is of."""

    holders: set[Value]  # the ids of instances and interfaces
    public: set[Value]
    private: set[Value]


def lag(target: Address, value: Object, writes: Sequence[Change]) -> Lag | None:
    shown = _shown(target, value)
    found = [*_elastic_ips(shown, writes), *_released(shown, writes)]
    if target.type == INSTANCE:
        found += _instance(value, writes)
    elif target.type == POOL and set(value["instance_state_names"] or ["running"]) == {"running"}:
        found += _members(shown, writes)
    return max(found, key=lambda each: each.is_sure, default=None)


def _shown(target: Address, value: Object) -> _Shown:
    if target.type == POOL:
        return _Shown(
            set(instance_ids(value)), set(value["public_ips"] or ()), set(value["private_ips"] or ())
        )
    if target.type == INTERFACE:
        holders = {value["id"], *instance_ids(value)}
        return _Shown(
            holders, {each["public_ip"] for each in value["association"] or ()}, {value["private_ip"]}
        )
    holders = {value["id"], value.get("primary_network_interface_id") or value.get("network_interface_id")}
    return _Shown(holders - {None, ""}, {value["public_ip"]}, {value["private_ip"]})


def _elastic_ips(shown: _Shown, writes: Sequence[Change]) -> Iterator[Lag]:
    changes = [change for change in writes if change.address.type in _ELASTIC]
    now: dict[Value, Object | None] = {c.before["public_ip"]: None for c in changes if c.before}
    now |= {c.after["public_ip"]: c.after for c in changes if c.after}
    for address, attachment in now.items():
        names = ("instance", "instance_id", "network_interface", "network_interface_id")
        if attachment is None or shown.holders.isdisjoint(filter(None, map(attachment.get, names))):
            if address and address in shown.public:
                yield Lag(f"it still has {address}, which was detached")
        elif address and address not in shown.public:
            # One that is attached to a secondary address never shows.
            private = attachment.get("private_ip") or attachment.get("private_ip_address")
            if not private or private in shown.private:
                yield Lag(f"it does not have {address}, which was attached")


def _released(shown: _Shown, writes: Sequence[Change]) -> Iterator[Lag]:
    """The provider reads an instance after updating it, so it may have seen the address change."""
    elastic = {c.after["public_ip"] for c in writes if c.address.type in _ELASTIC and c.after}
    for change in writes:
        if (
            change.address.type == INSTANCE
            and change.action is Action.UPDATE
            and change.before
            and change.after
        ):
            old = change.before["public_ip"]
            if old and old != change.after["public_ip"] and old in shown.public - elastic:
                yield Lag(f"it still has {old}, which was released")


def _states(writes: Sequence[Change]) -> dict[Value, str]:
    """The state in which the writes leave each instance. A state resource runs after an update."""
    states = {}
    for change in (change for change in writes if change.address.type == INSTANCE):
        before, after = change.before, change.after
        if before and change.deletes:
            states[before["id"]] = "terminated"
        elif before and after and restarts(before, after):
            states[after["id"]] = "running"
    return states | {
        c.after["instance_id"]: c.after["state"] for c in writes if c.address.type == POWER and c.after
    }


def _instance(value: Object, writes: Sequence[Change]) -> Iterator[Lag]:
    wanted, state = _states(writes).get(value["id"]), value["instance_state"]
    if wanted and wanted != state:
        yield Lag(f"it is {state}, and should be {wanted}")
    elif state == "running" and not value["public_ip"]:
        # Only an instance that had an address before its restart is sure to get one.
        had = any(c.address.type == INSTANCE and c.before and c.before["public_ip"] for c in writes)
        detaches = any(change.address.type in _ELASTIC for change in writes)
        yield Lag("it has no public address", is_sure=had and not detaches)


def _members(shown: _Shown, writes: Sequence[Change]) -> Iterator[Lag]:
    states = _states(writes)
    created = (c.after["id"] for c in writes if c.address.type == INSTANCE and c.after)
    for id, state in (dict.fromkeys(created, "running") | states).items():
        if state != "running" and id in shown.holders:
            yield Lag(f"it still finds {id}, which is {state}")
        elif state == "running" and id not in shown.holders:
            yield Lag(f"it does not find {id}", is_sure=False)  # a filter may rule it out
