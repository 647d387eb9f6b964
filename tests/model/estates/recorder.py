"""Takes a picture of the world after every write to any service, and makes chosen writes fail."""

import re
from collections import Counter
from contextlib import contextmanager
from typing import NamedTuple

from tests.model.estates.world import RecordSet, World, Zone
from trueup.sandbox.core import OBSERVER_KEY
from trueup.sandbox.wire import AwsError

_ESTATE = re.compile(r"\be(\d+)[._]")
_ZONE_ID = re.compile(r"Z0[A-Z0-9]{18}")


class Moment(NamedTuple):
    write: str
    world: World
    estate: int | None = None


class Failure(NamedTuple):
    at: int  # how many of an estate's writes come before it
    lasts: bool  # all its later writes fail too


def plain(text):
    return text.lower().removesuffix(".").replace("\\052", "*")


def moto_targets():
    """What the real provider has made in EC2."""
    from moto.ec2.models import ec2_backends

    ec2 = ec2_backends["123456789012"]["us-east-1"]
    instances = [each for each in ec2.all_instances() if each.state not in ("shutting-down", "terminated")]
    return {
        **{address.allocation_id: address.public_ip for address in ec2.addresses},
        **{each.id: (each.state == "running" and each.public_ip) or "" for each in instances},
    }


class Recorder:
    def __init__(self, aws, targets=moto_targets):
        self._aws, self.targets = aws, targets
        self.prepare = lambda: None  # what happens between two runs
        self._zones = {}  # by id, each with what it was made from
        self._seen = set()
        self._moments, self._failures, self._counts = [], {}, Counter()

    def world(self):
        with self._aws._lock:
            account = self._aws.account
            targets = {**self.targets(), **{id: id for id in account.health_checks}}
            held = set(targets.values())
            self._seen |= held - {""}
            return World(
                tuple(map(self._zone, account.zones.values())), targets, frozenset(self._seen - held)
            )

    @contextmanager
    def recording(self, failures=None):
        """Gives a list of moments, which starts with the present. `failures` are by an estate's number."""
        self.prepare()
        self._moments, self._failures, self._counts = (
            [Moment("start", self.world())],
            failures or {},
            Counter(),
        )
        serve = self._aws._serve

        def serve_and_look(request, *more):
            if not request.is_write or request.access_key == OBSERVER_KEY:
                return serve(request, *more)
            with self.writing(_describe(request)):
                return serve(request, *more)

        self._aws._serve = serve_and_look
        try:
            yield self._moments
        finally:
            del self._aws._serve
            self._failures = {}

    @contextmanager
    def writing(self, write):
        """No other write is served until the picture is taken."""
        with self._aws._lock:
            zones = self._aws.account.zones
            write = _ZONE_ID.sub(
                lambda id: f"{zones[id[0]].name}({id[0][-4:]})" if id[0] in zones else id[0], write
            )
            estate = int(number[1]) if (number := _ESTATE.search(write)) else None
            count, failure = self._counts[estate], self._failures.get(estate)
            self._counts[estate] += 1
            if failure and (count == failure.at or (failure.lasts and count > failure.at)):
                self._moments.append(Moment(f"DENIED {write}", self._moments[-1].world, estate))
                raise AwsError("AccessDenied", "The test denies this write")
            try:
                yield
            except AwsError as error:
                self._moments.append(Moment(f"REFUSED {write}: {error}", self._moments[-1].world, estate))
                raise
            self._moments.append(Moment(write, self.world(), estate))

    def _zone(self, zone):
        keys = [
            key["DSRecord"]
            for key in zone.signing_keys.values()
            if zone.signing and key["Status"] == "ACTIVE"
        ]
        source = list(zone.nodes.values()), list(zone.vpcs), keys
        if zone.id not in self._zones or self._zones[zone.id][0] != source:
            servers = zone.delegation_set.name_servers if zone.delegation_set else ()
            vpcs, sets = frozenset(vpc["VPCId"] for vpc in zone.vpcs), tuple(map(_record_set, zone.records()))
            names = (frozenset(map(plain, each)) for each in (servers, keys))
            self._zones[zone.id] = (
                source,
                Zone(zone.id, plain(zone.name), next(names), vpcs, next(names), sets),
            )
        return self._zones[zone.id][1]


def _record_set(stored):
    place = stored.routing if stored.policy == "GeoLocation" else {}
    return RecordSet(
        name=plain(stored.name),
        type=stored.type,
        values=frozenset(map(plain, [stored.alias.name] if stored.alias else stored.values)),
        id=stored.set_id,
        ttl=stored.ttl,
        alias_zone=stored.alias.zone_id if stored.alias else "",
        location=place.get("ContinentCode") or place.get("CountryCode", ""),
        check=stored.health_check_id or "",
    )


def _describe(request):
    body = request.body.decode()
    words = re.findall(r"<(?:Action|Name|Type|SetIdentifier|Value|DNSName|VPCId|HostedZoneId)>([^<]+)", body)
    return " ".join((request.operation, *_ZONE_ID.findall(request.path), *words))
