"""What stands in for the account when a check uses none."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from trueup.aws.route53.spelling import bare_id
from trueup.dns import names
from trueup.dns.zone import Zone
from trueup.values.model import Object, Unknown


class FixedZones:
    """Every id is taken for a zone's. Of that zone, it knows only what it was given."""

    def __init__(self, zones: Iterable[Zone] = ()) -> None:
        self._zones = {zone.id: zone for zone in zones}

    def reply(self, action: str, parameters: Mapping[str, Any]) -> Any:
        """As Route 53 would give it, or None for a call that only an account can answer."""
        if action == "get_hosted_zone":
            zone = self._zone(parameters["Id"])
            return {
                "HostedZone": {"Id": zone.id, "Name": zone.name, "Config": {"PrivateZone": zone.is_private}}
            }
        if action == "list_resource_record_sets":
            return {"Page": (list(self._zone(parameters["HostedZoneId"]).records.at_hand()), None)}
        return None

    def look_up(self, config: Object) -> Object:
        """The result of a `data "aws_route53_zone"`. Lookups that ask for the same get the same id."""
        name = names.canonical(config["name"] or "")
        is_private = bool(config["private_zone"] or config["vpc_id"])
        made_up_id = f"{'private ' if is_private else ''}{name}{config['vpc_id'] or ''}{config['tags'] or ''}"
        id = bare_id(config["zone_id"] or made_up_id)
        self._zones.setdefault(id, Zone(id, name, is_private=is_private))
        return config.replace({"id": id, "zone_id": id, "name": name[:-1], "private_zone": is_private})

    def present(self, looked_up: Object) -> Object:
        """To expressions, what only the account could tell is unknown."""
        types = looked_up.type.attributes
        return looked_up.replace(
            {n: Unknown(types[n]) for n, item in looked_up.items() if item in (None, "")}
        )

    def _zone(self, id: str) -> Zone:
        return self._zones.get(id) or Zone(id, names.ROOT)
