"""Draws a configuration of three zones, and edits to it and to the live zones. Some parts are sensitive."""

import json
import re
from dataclasses import dataclass, replace
from itertools import count

from tests.support import route53
from tests.support.route53 import Raw

# Every sensitive value is made to match this, and no other value does.
SECRET = re.compile(r"hush|\b77\d{3}\b", re.IGNORECASE)
ZONES = {"main": "example.com", "hidden": "hush.example", "spare": "example.org"}
LASTING = ("main", "hidden")  # each has a record `anchor`, at which CNAMEs point


@dataclass(frozen=True)
class Record:
    zone: str
    name: str
    type: str
    value: str  # for a CNAME, the zone of its target
    ttl: int
    set_id: str = ""
    overwrites: bool = False


class Zones:
    def __init__(self, project, aws, random):
        self.project, self.aws, self.random = project, aws, random
        self._numbers = count(1)
        self.zones = list(ZONES)
        self.records = {f"{zone}_anchor": Record(zone, "anchor", "A", "192.0.2.250", 60) for zone in LASTING}
        for zone in ZONES:
            for secret in self.random.sample(["name", "value", "ttl", "set_id", None], 3):
                self._add(zone, secret)

    def write(self):
        secrets = []

        def given(value):
            if not SECRET.search(str(value)):
                return value
            secrets.append(value)
            return Raw(f"var.secrets[{len(secrets) - 1}]")

        blocks = ['variable "secrets" { sensitive = true }\n']
        for zone in self.zones:
            blocks.append(
                route53.resource("aws_route53_zone", zone, name=given(ZONES[zone]), force_destroy=True)
            )
        for label, record in self.records.items():
            is_cname = record.type == "CNAME"
            value = Raw(f"aws_route53_record.{record.value}_anchor.fqdn") if is_cname else given(record.value)
            arguments = {
                "zone_id": Raw(f"aws_route53_zone.{record.zone}.zone_id"),
                "ttl": given(record.ttl),
                "allow_overwrite": record.overwrites or None,
                **(route53.weighted(given(record.set_id)) if record.set_id else {}),
            }
            blocks.append(route53.record(label, given(record.name), record.type, value, **arguments))
        route53.write(self.project, *blocks, zone="")
        self.project.write("secrets.auto.tfvars.json", json.dumps({"secrets": secrets}))

    def live(self):
        """TTL and value by name, type and set identifier, without each zone's own NS and SOA."""
        with self.aws.unlogged():
            sets = [rrset for zone in self.aws.zones() for rrset in self.aws.record_sets(zone)]
        return {
            (s["Name"][:-1], s["Type"], s.get("SetIdentifier", "")): (s["TTL"], value["Value"])
            for s in sets
            if s["Type"] not in ("NS", "SOA")
            for value in s["ResourceRecords"]
        }

    def stored(self):
        """The same, as the state has it."""
        resources = (r for r in self.project.state()["resources"] if r["type"] == "aws_route53_record")
        records = (instance["attributes"] for resource in resources for instance in resource["instances"])
        return {
            (r["fqdn"], r["type"], r["set_identifier"] or ""): (r["ttl"], _on_the_wire(r["type"], value))
            for r in records
            for value in r["records"]
        }

    def edit(self):
        """Makes one edit, and gives its name."""
        edits = [self.add, self.drop, self.new_value, self.new_ttl, self.rename, self.retype, self.relabel]
        edits += [self.edit_outside, self.delete_outside, self.add_outside, self.take_over, self.toggle_zone]
        edit = self.random.choice(edits)
        labels = [label for label in self.records if not label.endswith("anchor")]
        if not labels:
            edit, labels = self.add, ["main_anchor"]
        label = self.random.choice(labels)
        edit(label, self.records[label])
        return f"{edit.__name__} {label}"

    def add(self, label, record):
        self._add(
            self.random.choice(self.zones), self.random.choice(["name", "value", "ttl", "set_id", None])
        )

    def drop(self, label, record):
        del self.records[label]

    def new_value(self, label, record):
        self.records[label] = replace(record, value=self._value(record.type, "hush" in record.value))

    def new_ttl(self, label, record):
        self.records[label] = replace(record, ttl=self._ttl(record.ttl > 77_000))

    def rename(self, label, record):
        self.records[label] = replace(record, name=self._word("hush" in record.name))

    def retype(self, label, record):
        type = self.random.choice([type for type in ("A", "CNAME", "TXT") if type != record.type])
        value = "main" if type == "CNAME" else self._value(type, is_secret=False)
        # What either side of a resource's change hides is hidden on both, so a secret keeps its type.
        if "hush" not in record.value and record.value != "hidden":
            self.records[label] = replace(record, type=type, value=value)

    def relabel(self, label, record):
        """Another resource takes the record up as it is, which is no change to DNS."""
        self.records[self._word()] = replace(self.records.pop(label), overwrites=True)

    def edit_outside(self, label, record):
        if self._is_live(record):
            routing = {"SetIdentifier": record.set_id, "Weight": 1} if record.set_id else {}
            # Whatever stands in a sensitive attribute is hidden, whoever put it there.
            value = self._value(record.type, "hush" in record.value)
            value = "elsewhere.example.net" if record.type == "CNAME" else value
            name, value = self._fqdn(record), _on_the_wire(record.type, value)
            self.aws.put(ZONES[record.zone], name, record.type, value, ttl=record.ttl, **routing)

    def delete_outside(self, label, record):
        if self._is_live(record):
            self.aws.delete(ZONES[record.zone], self._fqdn(record), record.type, record.set_id or None)

    def add_outside(self, label, record):
        stray = Record(record.zone, self._word(), "A", self._value("A", False), self._ttl(False))
        if ZONES[stray.zone] in self.aws.zones():
            self.aws.put(ZONES[stray.zone], self._fqdn(stray), "A", stray.value, ttl=stray.ttl)
        return stray

    def take_over(self, label, record):
        stray = self.add_outside(label, record)
        self.records[self._word()] = replace(stray, value=self._value("A", False), overwrites=True)

    def toggle_zone(self, label, record):
        if "spare" in self.zones:
            self.add_outside(label, replace(record, zone="spare"))
            self.zones.remove("spare")
            self.records = {label: each for label, each in self.records.items() if each.zone != "spare"}
        else:
            self.zones.append("spare")
            self._add("spare", "value")

    def _add(self, zone, secret):
        type = "TXT" if secret == "value" else self.random.choice(["A", "CNAME", "TXT"])
        has_set_id = secret == "set_id" or self.random.random() < 0.2
        self.records[self._word()] = Record(
            zone,
            self._word(secret == "name"),
            type,
            self._value(type, secret == "value"),
            self._ttl(secret == "ttl"),
            self._word(secret == "set_id") if has_set_id else "",
        )

    def _word(self, is_secret=False):
        return f"{'hush' if is_secret else 'w'}{next(self._numbers)}"

    def _value(self, type, is_secret):
        if type == "CNAME":
            return self.random.choice(LASTING)
        return f"192.0.2.{next(self._numbers) % 250}" if type == "A" else self._word(is_secret)

    def _ttl(self, is_secret):
        return (77_000 if is_secret else 300) + next(self._numbers)

    def _fqdn(self, record):
        return f"{record.name}.{ZONES[record.zone]}"

    def _is_live(self, record):
        return (self._fqdn(record), record.type, record.set_id) in self.live()


def _on_the_wire(type, value):
    return f'"{value}"' if type == "TXT" else value
