"""Data sources that find instances or their interfaces: when a plan moves them, and why one is empty."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from trueup.aws.ec2.effects import CHANGES, INSTANCE, differ
from trueup.config.addresses import Address, ResourceAddress
from trueup.providers.changes import Action, Change, Effect, PlanView
from trueup.values.model import Object, Unknown, Value
from trueup.values.ops import is_known, origins

POOL = "aws_instances"
INTERFACE = "aws_network_interface"
GROUP = "aws_autoscaling_group"
_MEMBERS = ("ids", "private_ips", "public_ips", "ipv6_addresses")
_CAPACITY = ("desired_capacity", "max_size", "min_size")
# The filters of DescribeInstances, other than tags, that a plan can judge, with the attribute of each.
_FILTERS = {
    "availability-zone": "availability_zone",
    "image-id": "ami",
    "instance-id": "id",
    "instance-type": "instance_type",
    "subnet-id": "subnet_id",
}
_DOES = {Action.CREATE: "is created", Action.DELETE: "is destroyed", Action.REPLACE: "is replaced"}


def effects(
    plan_view: PlanView, on_instances: Sequence[tuple[Address, Effect]]
) -> Iterator[tuple[Address, Effect]]:
    """What follows for them from the effects on instances, and from instances that come and go."""
    lookups = [
        change
        for change in plan_view.changes
        if change.address.mode == "data" and change.address.type in (POOL, INTERFACE) and change.after
    ]
    if not lookups:
        return
    mine = [
        change
        for change in plan_view.changes
        if change.address.mode == "managed"
        and change.address.type in (INSTANCE, GROUP)
        and change.provider.identity == plan_view.me.identity
    ]
    for lookup in lookups:
        is_pool = lookup.address.type == POOL
        nearby = mine if is_pool and lookup.provider.identity == plan_view.me.identity else []
        matching = [c for c in nearby if c.address.type == INSTANCE and _matches(lookup, c.after)]
        ids = {*instance_ids(lookup.after), *(c.after["id"] for c in matching if c.after)}
        addresses = {str(change.address) for change in matching}
        for writer, effect in on_instances:
            named = {origin.address for origin in origins(effect.target_id)}
            if effect.target_id in ids or named & addresses or lookup.action is Action.READ:
                moves = _MEMBERS if "instance_state" in effect.moves else ("public_ips",)
                yield writer, _effect(lookup, moves if is_pool else ("association",), effect.reason)
        for change in nearby:
            if change.action in CHANGES and _joins_or_leaves(lookup, change):
                does = _DOES.get(change.action, "changes which instances are found")
                yield change.address, _effect(lookup, _MEMBERS, f"{change.address} {does}")


def instance_ids(lookup: Object | None) -> tuple[Value, ...]:
    """The instances that a data source found, if it has been read."""
    found = lookup and lookup.get("ids", lookup.get("attachment"))
    items = found if isinstance(found, tuple) else ()
    return tuple(item["instance_id"] if isinstance(item, dict) else item for item in items)


def why_empty(resource: ResourceAddress, objects: Mapping[Address, Object]) -> str:
    if resource.type not in (INSTANCE, POOL, INTERFACE):
        return ""
    if not objects:
        return f"{resource} has no instances"
    return "; ".join(
        f"{address} {lack}" for address, value in objects.items() if (lack := _lack(address, value))
    )


def _lack(address: Address, value: Object) -> str:
    if address.type == INSTANCE:
        state = value["instance_state"]
        return f"is {state}" if isinstance(state, str) and state not in ("", "running") else ""
    if address.type == INTERFACE:
        # An interface does not say whether its instance runs.
        is_bare = address.mode == "data" and not value["association"]
        return "has no public address, as when its instance is stopped" if is_bare else ""
    if not value["ids"]:
        return "finds no instance"
    states = value["instance_state_names"]
    finds_stopped = isinstance(states, tuple) and "stopped" in states
    return "finds no instance with a public address" if finds_stopped and not value["public_ips"] else ""


def _effect(lookup: Change, moves: tuple[str, ...], reason: str) -> Effect:
    types = lookup.schema.type.attributes
    unknowns = {name: Unknown(types[name]) for name in moves if name in types}
    return Effect(lookup.address.type, lookup.address, unknowns, moves, reason, for_settling=True)


def _joins_or_leaves(pool: Change, change: Change) -> bool:
    before, after = change.before, change.after if change.writes else None
    if change.address.type == GROUP:
        resized = not (before and after and change.action is Action.UPDATE) or differ(
            before, after, _CAPACITY
        )
        return resized and any(_matches(pool, _launched_by(group)) for group in (before, after) if group)
    if change.action is Action.UPDATE:
        return _matches(pool, before) != _matches(pool, after)
    return _matches(pool, after) or (before is not None and before["id"] in instance_ids(pool.after))


def _launched_by(group: Object) -> dict[str, Value]:
    """What is known of a group's instances. Its launch template may give them more tags."""
    blocks = group["tag"] if isinstance(group["tag"], tuple) else ()
    tags = {tag["key"]: tag["value"] for tag in blocks if is_known(tag) and tag["propagate_at_launch"]}
    return {"tags": tags | {"aws:autoscaling:groupName": group["name"]}}


def _matches(pool: Change, instance: Mapping[str, Value] | None) -> bool:
    """Whether the plan has grounds to expect it there: a criterion holds, and none is known to fail."""
    if instance is None or pool.after is None:
        return False
    verdicts = [_verdict(instance, name, patterns) for name, patterns in _criteria(pool.after)]
    return False not in verdicts and (True in verdicts or not verdicts)


def _criteria(pool: Object) -> Iterator[tuple[Value, Value]]:
    tags, filters = pool["instance_tags"], pool["filter"]
    if isinstance(tags, dict):
        yield from ((f"tag:{key}", (value,)) for key, value in tags.items())
    for block in filters if isinstance(filters, tuple) else ():
        if isinstance(block, dict) and block["name"] != "instance-state-name":
            yield block["name"], block["values"]


def _verdict(instance: Mapping[str, Value], name: Value, patterns: Value) -> bool | None:
    """None where the plan cannot tell."""
    if not is_known((name, patterns)):
        return None
    if name.startswith("tag:"):
        key, every, own = name.removeprefix("tag:"), instance.get("tags_all"), instance.get("tags")
        if isinstance(every, dict) and key not in every and not key.startswith("aws:"):
            return False
        value = next((tags[key] for tags in (every, own) if isinstance(tags, dict) and key in tags), None)
    else:
        value = instance.get(_FILTERS.get(name, ""))
    if not isinstance(value, str):
        return None
    # EC2's wildcards are * and ?, and a bracket is itself.
    return any(fnmatchcase(value, str(pattern).replace("[", "[[]")) for pattern in patterns or ())
