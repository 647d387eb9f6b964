"""The stand-in provider with zones and records too, so that the real Terraform can apply an estate.

It refuses nothing of Route 53's. So every step shows its values, and `replay` can try other orders.
"""

from itertools import count
from threading import Lock

import msgpack

from tests.model.estates.files import KEY, RECORD, ZONE
from tests.model.estates.stand_in import UNKNOWN, StandIn

SERVERS, DNSSEC = "aws_route53_delegation_set", "aws_route53_hosted_zone_dnssec"
ASSOCIATION, CHECK = "aws_route53_zone_association", "aws_route53_health_check"
_TYPES = {
    "ttl": '"number"',
    "weight": '"number"',
    "evaluate_target_health": '"bool"',
    "force_destroy": '"bool"',
    "records": '["set","string"]',
    "name_servers": '["list","string"]',
}
_COMPUTED = {RECORD: ("id", "fqdn"), ZONE: ("id", "zone_id", "name_servers"), SERVERS: ("id", "name_servers")}
_LIST, _SET = 2, 3


def _block(arguments, computed=(), nesting=_LIST, **blocks):
    attributes = [
        {
            "name": name,
            "type": _TYPES.get(name, '"string"').encode(),
            "optional": name not in computed,
            "computed": name in computed,
        }
        for name in (*arguments.split(), *computed)
    ]
    nested = [{"type_name": name, "block": _block(text), "nesting": nesting} for name, text in blocks.items()]
    return {"attributes": attributes, "block_types": nested}


_BLOCKS = {
    RECORD: _block(
        "zone_id name type ttl records set_identifier health_check_id",
        _COMPUTED[RECORD],
        alias="name zone_id evaluate_target_health",
        weighted_routing_policy="weight",
        failover_routing_policy="type",
        geolocation_routing_policy="continent country",
    ),
    ZONE: _block("name delegation_set_id force_destroy", _COMPUTED[ZONE], _SET, vpc="vpc_id"),
    SERVERS: _block("", _COMPUTED[SERVERS]),
}


def _values(*packed):
    return [msgpack.unpackb(each.msgpack) if each.msgpack else None for each in packed]


def _packed(value):
    return {"msgpack": msgpack.packb(value)}


class WholeStandIn(StandIn):
    def __init__(self, aws, recorder, folder):
        super().__init__(aws, recorder, folder)
        self.replaces_for_type = True  # as the real provider does from 6.0 to 6.52
        self.effects = {}  # by an object's id and whether it was deleted: the targets that this changed
        self._recorder, self._lock, self._numbers = recorder, Lock(), count(1)
        self.objects = {}  # those of DNS, by id

    def GetProviderSchema(self, request):
        schema = super().GetProviderSchema(request)
        schema["resource_schemas"] |= {type: {"block": block} for type, block in _BLOCKS.items()}
        return schema

    def ReadResource(self, request):
        if not _is_dns(request.type_name):
            return super().ReadResource(request)
        (prior,) = _values(request.current_state)
        value = self.objects[prior["id"]]
        if request.type_name == ZONE:
            joined = [o for o in self.objects.values() if "vpc_id" in o and o["zone_id"] == value["id"]]
            value = value | {"vpc": [*value["vpc"], *({"vpc_id": each["vpc_id"]} for each in joined)]}
        return {"new_state": _packed(value)}

    def PlanResourceChange(self, request):
        prior, new = _values(request.prior_state, request.proposed_new_state)
        if (type := request.type_name) not in _BLOCKS:
            reply = super().PlanResourceChange(request)
            if prior and new and prior.get("instance_type") != new.get("instance_type"):
                # The real provider foresees that a resize moves the address.
                reply["planned_state"] = _packed(new | dict.fromkeys(("public_ip", "public_dns"), UNKNOWN))
            return reply
        if new and not prior:
            new |= dict.fromkeys(_COMPUTED[type], UNKNOWN)
        fixed = {RECORD: ["zone_id", "name"], ZONE: ["name", "delegation_set_id"], SERVERS: []}[type]
        if type == RECORD and self.replaces_for_type:
            fixed.append("type")
        forced = [name for name in fixed if prior and new and prior[name] != new[name]]
        return {
            "planned_state": _packed(new),
            "requires_replace": [{"steps": [{"attribute_name": name}]} for name in forced],
            "legacy_type_system": True,
        }

    def ApplyResourceChange(self, request):
        type = request.type_name
        prior, new = _values(request.prior_state, request.planned_state)
        with self._lock:
            if not _is_dns(type):
                return self._apply_to_target(request, prior, new)
            if new is None:
                del self.objects[prior["id"]]
            else:
                new = new if prior else self._created(type, new)
                self.objects[new["id"]] = new
        return {"new_state": _packed(new), "legacy_type_system": True}

    def _apply_to_target(self, request, prior, new):
        before = self._recorder.world().targets
        reply = super().ApplyResourceChange(request)
        after = self._recorder.world().targets
        value = prior or msgpack.unpackb(reply["new_state"]["msgpack"])
        changed = {id: after.get(id) for id in {*before, *after} if before.get(id) != after.get(id)}
        self.effects[value["id"], new is None] = changed
        return reply

    def _created(self, type, new):
        number = next(self._numbers)
        id, servers = f"Z0{number:018}", [f"ns-{number}.awsdns-01.{top}" for top in ("com", "net")]
        if type == ZONE and new["delegation_set_id"]:
            servers = self.objects[new["delegation_set_id"]]["name_servers"]
        computed = {
            RECORD: {"fqdn": new.get("name")},
            ZONE: {"zone_id": id, "name_servers": servers},
            SERVERS: {"name_servers": servers},
            KEY: {"ds_record": f"{number} 13 2 {number:064}"},
        }
        return new | {"id": id} | computed.get(type, {})


def _is_dns(type):
    return type.startswith("aws_route53_") and type != CHECK
