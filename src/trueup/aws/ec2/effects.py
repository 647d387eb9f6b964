"""The table of changes that move an instance's public address.

To add a row, name the type that writes, say which of its arguments lead to the instance, and which
attributes of the instance then move. docs/reference/effects.md has an example.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from trueup.config.addresses import Address
from trueup.providers.changes import Action, Change, Effect, PlanView
from trueup.values.model import Object, Unknown, Value
from trueup.values.ops import equal
from trueup.values.types import STRING

INSTANCE = "aws_instance"
POWER = "aws_ec2_instance_state"
ADDRESS = ("public_ip", "public_dns")
CHANGES = frozenset({Action.CREATE, Action.UPDATE, Action.REPLACE, Action.DELETE})


class Row(NamedTuple):
    writer: str
    # Each attribute of the writer that leads to an instance, with the instance's attribute that it matches.
    # Both the old and the new value count.
    finds: Mapping[str, str]
    updates: tuple[str, ...]  # an update counts only if one of these changes
    moves: tuple[str, ...]
    does: str  # completes a sentence that starts with the writer's address
    actions: frozenset[Action] = CHANGES
    # Given the writer, and the instance as the writer will find it, whether nothing moves after all.
    unless: Callable[[Change, Object], bool] = lambda change, instance: False


# The provider stops an instance to change these, and then starts it, whether or not it ran before.
RESTARTS = (
    "capacity_reservation_specification",
    "cpu_options",
    "instance_type",
    "placement_group",
    "placement_group_id",
    "user_data",
    "user_data_base64",
)

TABLE = (
    Row(
        writer="aws_instance",
        finds={"id": "id"},
        updates=RESTARTS,
        moves=ADDRESS,
        does="is stopped and started",
        actions=frozenset({Action.UPDATE}),
        unless=lambda change, instance: instance["instance_state"] != "running",
    ),
    Row(
        writer="aws_instance",
        finds={"id": "id"},
        updates=RESTARTS,
        moves=(*ADDRESS, "instance_state"),
        does="is started by its update",
        actions=frozenset({Action.UPDATE}),
        unless=lambda change, instance: instance["instance_state"] == "running",
    ),
    Row(
        writer=POWER,
        finds={"instance_id": "id"},
        updates=("state",),
        moves=(*ADDRESS, "instance_state"),
        does="stops or starts the instance",
        actions=CHANGES - {Action.DELETE},
        unless=lambda change, instance: _wanted_state(change) == instance["instance_state"],
    ),
    Row(
        writer="aws_eip",
        finds={"instance": "id", "network_interface": "primary_network_interface_id"},
        updates=("instance", "network_interface", "associate_with_private_ip"),
        moves=ADDRESS,
        does="attaches or detaches an Elastic IP",
    ),
    Row(
        writer="aws_eip_association",
        finds={
            "instance_id": "id",
            "network_interface_id": "primary_network_interface_id",
            # An address that is in use is taken from the instance that has it.
            "public_ip": "public_ip",
            "allocation_id": "allocation_id",
        },
        updates=(),
        moves=ADDRESS,
        does="attaches or detaches an Elastic IP",
    ),
)


def effects(plan_view: PlanView) -> Iterator[tuple[Address, Effect]]:
    writers = [
        c for c in plan_view.changes if c.action in CHANGES and c.provider.identity == plan_view.me.identity
    ]
    instances = _Instances([*plan_view.changes, *plan_view.unplanned])
    for row in TABLE:
        unknowns = {name: Unknown(STRING) for name in row.moves}
        for change in writers:
            if change.address.type == row.writer and _counts(row, change):
                for id in _targets(row, change, instances):
                    yield (
                        change.address,
                        Effect(INSTANCE, id, unknowns, row.moves, f"{change.address} {row.does}"),
                    )


def foreseen(
    plan_view: PlanView, effects: Sequence[tuple[Address, Effect]], losing: Set[Value]
) -> list[tuple[Address, Effect]]:
    """Readers know beforehand that the `losing` instances end up stopped, with no address.

    That is not so where an Elastic IP is attached meanwhile.
    """
    attached = {effect.target_id for writer, effect in effects if writer.type not in (INSTANCE, POWER)}
    if any(isinstance(id, Unknown) and not _is_of_new_instance(plan_view, id) for id in attached):
        return list(effects)
    stopped = dict.fromkeys(ADDRESS, "") | {"instance_state": "stopped"}
    sure = losing - attached
    return [
        (writer, effect._replace(attributes={name: stopped[name] for name in effect.moves}))
        if effect.target_id in sure
        else (writer, effect)
        for writer, effect in effects
    ]


def _is_of_new_instance(plan_view: PlanView, id: Unknown) -> bool:
    sources = (plan_view.source(origin) for origin in id.origins)
    return all(each and (each.address.mode, each.address.type) == ("managed", INSTANCE) for each in sources)


def restarts(before: Object, after: Object) -> bool:
    """Whether this update of an instance leaves it running, whatever it did before."""
    return differ(before, after, RESTARTS)


def differ(before: Object, after: Object, names: Iterable[str]) -> bool:
    return any(not equal(before.get(name), after.get(name)) for name in names)


def _wanted_state(change: Change) -> Value:
    return change.after and change.after["state"]


def _counts(row: Row, change: Change) -> bool:
    if change.action not in row.actions:
        return False
    if change.action is Action.UPDATE and change.before and change.after:
        return differ(change.before, change.after, row.updates)
    return True


def _targets(row: Row, change: Change, instances: _Instances) -> Iterator[Value]:
    # The new side is read from the configuration, as a plan also has unknowns that lead nowhere.
    sides = [change.before if change.action is not Action.CREATE else None, change.writes and change.config]
    found = [
        instances.id_by(attribute, side.get(name))
        for side in sides
        if side
        for name, attribute in row.finds.items()
    ]
    for id in dict.fromkeys(filter(None, found)):
        instance = change.before if row.writer == INSTANCE else instances.by_id.get(id)
        if not (instance and row.unless(change, instance)):
            yield id


class _Instances:
    """The instances that a plan knows of, as their own updates will leave them, with today's addresses."""

    def __init__(self, changes: Iterable[Change]) -> None:
        self.by_id: dict[Value, Object] = {}
        self._ids: dict[tuple[str, Value], Value] = {}
        addresses: list[Object] = []
        for change in changes:
            if change.address.type in (INSTANCE, "aws_eip"):
                now = change.before if change.address.mode == "managed" else change.after
                if now and change.address.type == "aws_eip":
                    addresses.append(now)
                elif now and isinstance(now["id"], str):
                    started = change.action is Action.UPDATE and change.after and restarts(now, change.after)
                    self.by_id[now["id"]] = now.replace({"instance_state": "running"}) if started else now
        for id, instance in self.by_id.items():
            # The data source has the second name for it.
            interface = instance.get("primary_network_interface_id") or instance.get("network_interface_id")
            self._ids["primary_network_interface_id", interface] = id
            self._ids["public_ip", instance["public_ip"]] = id
        for address in addresses:
            self._ids["allocation_id", address["id"]] = address.get("instance") or address.get("instance_id")

    def id_by(self, attribute: str, value: Value) -> Value:
        """The id of the instance with that value, or an unknown whose origins may name one, or None."""
        if not value:
            return None
        if isinstance(value, Unknown):
            return value if attribute in ("id", "primary_network_interface_id") and value.origins else None
        return value if attribute == "id" else self._ids.get((attribute, value))
