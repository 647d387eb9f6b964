"""What is known of the live zones. Each part is read once, in as few requests as will do."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache, cached_property
from itertools import groupby
from typing import Any

from trueup.activity import counting
from trueup.aws.route53.api.authors import Authors
from trueup.aws.route53.api.client import PAGE, Client, Refused
from trueup.aws.route53.api.dnssec import read_signing
from trueup.aws.route53.api.optional_listings import read_protections
from trueup.aws.route53.batching import BatchItem
from trueup.aws.route53.guardrails import NS_OCCLUSION
from trueup.aws.route53.spelling import bare_id
from trueup.concurrency import map_or_raise
from trueup.diagnostics import Error
from trueup.dns import names
from trueup.dns.records import NameTree
from trueup.dns.recordset import RecordKey, RecordSet
from trueup.dns.zone import Signing, Zone

_LANES = 8
_MANY = 10  # zones, from which reading them in bulk pays
_MANY_PAGES = 3
_TAG_SETS_A_CALL = 10
_ZONES_A_PAGE = 100
_LAST = "\x7f"  # sorts after every name


def _places(name: str) -> tuple[str, str]:
    """Where it sorts as one text, which is how AWS describes a listing, and where label by label.

    They differ on `a-b` against `a`, which no page would show if it began at one and passed over the other.
    """
    place = names.order(name)
    return place, place.replace(".", "\0")


class LiveZone:
    def __init__(self, client: Client, description: Any, *, is_listed: bool = False) -> None:
        """`description` is the reply to GetHostedZone or CreateHostedZone, or else holds a listing's item."""
        self._client = client
        self._description = description
        self.is_partial = client.fixed_zones is not None  # whether it may have sets that cannot be read
        self.is_listed = is_listed  # then its servers and VPCs cost a further request
        self.hosted = description["HostedZone"]
        self._is_new, self._is_assumed = "ChangeInfo" in description, False
        self.id = bare_id(description["HostedZone"]["Id"])
        self.name = names.canonical(description["HostedZone"]["Name"])
        self.count: int = description["HostedZone"].get("ResourceRecordSetCount", 2)
        self.private = bool(description["HostedZone"].get("Config", {}).get("PrivateZone"))
        self.writing = threading.Lock()  # held from checking a batch until it is answered
        self._lock = threading.RLock()
        self._sets: dict[str, list[RecordSet]] = {}
        # In these, a plain name that was not listed has no sets.
        self._spans: list[tuple[tuple[str, str], tuple[str, str]]] = []
        self._read_below: set[str] = set()  # names whose page went past all that is below them
        self._is_sorted = True  # as far as its pages have shown
        self._complete = False
        self._tree: NameTree | None = None

    @property
    def description(self) -> Any:
        if self.is_listed:
            self._description = self._client.call("get_hosted_zone", f"read zone {self.id}", Id=self.id)
            self.is_listed = False
        return self._description

    @property
    def assigned(self) -> list[str]:
        """The servers that AWS gave a public zone, in its order."""
        return list(self.description.get("DelegationSet", {}).get("NameServers", ()))

    def servers(self) -> set[str]:
        return set(map(names.canonical, self.assigned))

    def signing(self) -> Signing:
        return Signing(*(read_signing(self._client, self.id) or ()))

    @cached_property
    def guardrails(self) -> set[str]:
        """The names of those that are on. A listing of zones may leave them out."""
        features = self.hosted.get("Features", {})
        if "ChangeGuardrails" not in features:
            with suppress(Refused):
                features = self.description["HostedZone"].get("Features", {})
        return {each["Name"] for each in features.get("ChangeGuardrails", ()) if each["Status"] == "ENABLED"}

    def refuses_occlusion(self) -> bool:
        return NS_OCCLUSION in self.guardrails

    @cached_property
    def protections(self) -> dict[tuple[str, str], str]:
        """Their comments by name and type, as far as Route 53 will say."""
        return read_protections(self._client, self.id)

    @property
    def has_history(self) -> bool:
        status = self.hosted.get("Features", {}).get("ChangeHistory", {}).get("Status")
        tier = self.hosted.get("Config", {}).get("HostedZoneTier")
        return bool(status == "ENABLED" or tier == "ADVANCED")

    def author_of(self, key: RecordKey) -> str:
        """A sentence on who last changed or deleted the set, and when. Nothing if that cannot be told."""
        return self._authors.sentence(key, self.get(key)) if self.has_history else ""

    @cached_property
    def _authors(self) -> Authors:
        return Authors(self._client, self.id)

    def as_zone(self) -> Zone:
        """It goes on reading through this."""
        return Zone(self.id, self.name, self, self.private, servers=self.servers, signing=cache(self.signing))

    @cached_property
    def tags(self) -> dict[str, str]:
        reply = self._client.call(
            "list_tags_for_resource",
            f"read the tags of zone {self.id}",
            ResourceType="hostedzone",
            ResourceId=self.id,
        )
        return _tags(reply["ResourceTagSet"])

    @property
    def knows_tags(self) -> bool:
        return "tags" in vars(self)

    def assume_empty_if_new(self) -> None:
        """Spares a zone that this run made its first listing. Its NS and SOA are there, without values."""
        with self._lock:
            if self._is_new and not (self._sets or self.private):
                self._sets = {self.name: [RecordSet(self.name, "NS"), RecordSet(self.name, "SOA")]}
                self._complete = self._is_assumed = True
            self._is_new = False

    def stop_assuming(self) -> None:
        if self._is_assumed:
            self.reload(())

    def at(self, name: str) -> Sequence[RecordSet]:
        """Call `load` first for many names, which can then share pages."""
        with self._lock:
            if not self._knows(name):
                self.load([name])
            return self._sets.get(name, [])

    def get(self, key: RecordKey) -> RecordSet | None:
        for rrset in self.at(key[0]):
            if rrset.key == key:
                return rrset
        return None

    @property
    def is_read_whole(self) -> bool:
        return self._complete and not self._is_assumed

    def at_hand(self) -> list[RecordSet]:
        """Those that have been read so far."""
        with self._lock:
            return [rrset for sets in self._sets.values() for rrset in sets]

    def names_below(self, name: str) -> Iterator[str]:
        """Those at hand come first. More are read only if the caller goes on past them."""
        self.load([name])
        given = set()
        for below in self._at_hand_below(name):
            given.add(below)
            yield below
        cursor: RecordKey | None = (name, "", "")
        while cursor and names.within(cursor[0], name) and not self._knows_below(name):
            listed, cursor = self._client.page(self.id, cursor)
            owners = {rrset.name for rrset in listed if names.within(rrset.name, name)} - given - {name}
            self.load(owners)
            given |= owners
            yield from sorted(owners)
        if not self._is_sorted:  # reading has just shown it, and has then scanned the zone
            yield from (below for below in self._at_hand_below(name) if below not in given)

    def _at_hand_below(self, name: str) -> Iterator[str]:
        with self._lock:
            if self._tree is None or len(self._tree) != len(self._sets):
                self._tree = NameTree(self._sets)
            sets = self._sets
            return (below for below in self._tree.below(name) if sets.get(below))

    def _knows_below(self, name: str) -> bool:
        """A listing has the names below a name right after it, so pages that go past them show them all."""
        if self._complete or name in self._read_below:
            return True
        text, labels = _places(name)
        return "\\" not in name and any(
            low[0] <= text and text + _LAST <= high[0] and low[1] <= labels and labels + _LAST <= high[1]
            for low, high in self._spans
        )

    def everything(self) -> list[RecordSet]:
        with self._lock:
            if not self._complete:
                self._scan()
            ordered = sorted(self._sets, key=names.order)
            return [rrset for name in ordered for rrset in sorted(self._sets[name], key=lambda s: s.key)]

    def load(self, wanted: Iterable[str]) -> None:
        """Each page starts at the first name still wanted, so this is a scan or point reads, as suits."""
        with self._lock:
            if self._complete:
                return
            missing = sorted({name for name in wanted if not self._knows(name)}, key=names.order)
            escaped = [name for name in missing if "\\" in name]
            is_large = self.count > max(1, len(escaped)) * PAGE
            if missing and is_large:
                map_or_raise(self._walk, _lanes([name for name in missing if "\\" not in name]))
                self._walk(escaped)
            if missing and not (is_large and self._is_sorted):
                self._scan()

    def reload(self, wanted: Iterable[str]) -> None:
        with self._lock:
            self._sets, self._spans, self._read_below, self._tree = {}, [], set(), None
            self._complete = self._is_new = self._is_assumed = False
            self.load(wanted)

    def record(self, steps: Iterable[BatchItem]) -> None:
        """Takes in a batch that Route 53 accepted."""
        with self._lock:
            for action, changed in steps:
                self.count += 1 if action == "CREATE" else -1
                if self._knows(changed.name):
                    others = [s for s in self._sets.get(changed.name, ()) if s.key != changed.key]
                    self._sets[changed.name] = [*others, changed] if action == "CREATE" else others

    def _knows(self, name: str) -> bool:
        if self._complete or name in self._sets:
            return True
        if not self._spans or "\\" in name:
            return False
        text, labels = _places(name)
        return any(low[0] <= text < high[0] and low[1] <= labels < high[1] for low, high in self._spans)

    def _scan(self) -> None:
        sets: dict[str, list[RecordSet]] = defaultdict(list)
        start = None
        with self._counting_pages() as advance:
            while True:
                listed, start = self._client.page(self.id, start)
                for rrset in listed:
                    sets[rrset.name].append(rrset)
                advance(len(listed))
                if start is None:
                    break
        self._sets, self._complete, self.count = dict(sets), True, sum(map(len, sets.values()))
        self._tree = None

    def _counting_pages(self) -> AbstractContextManager[Callable[[int], None]]:
        """A small zone is only a part of some larger count."""
        pages = -(-self.count // PAGE)
        if pages < _MANY_PAGES:
            return nullcontext(lambda _: None)
        return counting("Listing the records of large zones", self.count, self._client.seconds_for(pages))

    def _walk(self, wanted: list[str]) -> None:
        cursor: RecordKey | None = None
        begun: list[RecordSet] = []  # the sets of a name that runs on into the next page
        for name in wanted:
            while self._is_sorted and not self._knows(name):
                if cursor is None or cursor[0] != name:
                    cursor, begun = (name, "", ""), []
                listed, cursor = self._client.page(self.id, cursor)
                sets: dict[str, list[RecordSet]] = defaultdict(list, {name: []})
                for rrset in (*begun, *listed):
                    sets[rrset.name].append(rrset)
                seen = [name, *(rrset.name for rrset in listed), *(cursor[:1] if cursor else ())]
                plain = [each for each, _ in groupby(seen) if "\\" not in each]
                if plain != sorted(plain, key=names.order):
                    self._is_sorted = False
                    return
                begun = sets.pop(cursor[0], []) if cursor else []
                self._sets.update(sets)
                if not (cursor and names.within(cursor[0], name)):
                    self._read_below.add(name)
                if "\\" not in name:
                    self._spans.append((_places(name), _places(plain[-1]) if cursor else (_LAST, _LAST)))


def _tags(tag_set: Any) -> dict[str, str]:
    return {tag["Key"]: tag.get("Value", "") for tag in tag_set.get("Tags", ())}


def _lanes(wanted: list[str]) -> list[list[str]]:
    """Parts to read side by side. Each ends just short of a page's end, to leave room for other sets."""
    pages = max(3, -(-len(wanted) // (PAGE * _LANES)))
    length = pages * PAGE - 2 * pages
    return [wanted[start : start + length] for start in range(0, len(wanted), length)]


class LiveZones:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._zones: dict[str, LiveZone | None] = {}
        self._locks: dict[str, threading.Lock] = {}
        self._listing_lock = threading.Lock()
        self._listing: list[Any] | None = None

    def find(self, zone_id: str) -> LiveZone | None:
        if zone_id in self._zones:
            return self._zones[zone_id]
        id = bare_id(zone_id)
        with self._locks.setdefault(id, threading.Lock()):
            if id not in self._zones:
                self._zones[id] = self._fetch(id) if id else None
            return self._zones[id]

    def preload(self, zone_ids: Iterable[str]) -> None:
        """Finds many zones in the account's listing, for as long as its pages save requests.

        What is not there, or denied, is left to `find`.
        """
        wanted = {bare_id(id) for id in zone_ids} - self._zones.keys()
        if len(wanted) < _MANY:
            return
        patience = _ZONES_A_PAGE * (1 + len(wanted) // _MANY)  # in zones that are passed over
        with suppress(Refused):
            for hosted in self._listing or self._list():
                if (id := bare_id(hosted["Id"])) in wanted:
                    self._zones.setdefault(id, LiveZone(self._client, {"HostedZone": hosted}, is_listed=True))
                    wanted.remove(id)
                    patience += _ZONES_A_PAGE
                patience -= 1
                if not (wanted and patience):
                    return

    def seconds_for(self, pages: int) -> float:
        return self._client.seconds_for(pages)

    def preload_tags(self, zone_ids: Iterable[str]) -> None:
        """What a refusal leaves out is read zone by zone."""
        existing = filter(None, map_or_raise(self.find, set(zone_ids)))
        zones = {zone.id: zone for zone in existing if not zone.knows_tags}
        ids = sorted(zones) if len(zones) >= _MANY else []

        def read(start: int) -> None:
            some = {"ResourceType": "hostedzone", "ResourceIds": ids[start : start + _TAG_SETS_A_CALL]}
            reply = self._client.call("list_tags_for_resources", "read the tags of zones", **some)
            for tag_set in reply["ResourceTagSets"]:
                zones[bare_id(tag_set["ResourceId"])].tags = _tags(tag_set)

        starts = range(0, len(ids), _TAG_SETS_A_CALL)
        with suppress(Refused):
            for part in (starts[:1], starts[1:]):  # the first shows whether IAM allows it
                map_or_raise(read, part)

    def need(self, zone_id: str) -> LiveZone:
        if zone := self.find(zone_id):
            return zone
        raise Error(
            "No such hosted zone",
            f'This account has no hosted zone with the id "{zone_id}". Check the id and the credentials.',
            path=("zone_id",),
        )

    def has_found(self, zone_id: str) -> bool:
        return self._zones.get(zone_id) is not None

    def asked_for(self) -> set[str]:
        """The ids of the zones that have been found so far."""
        return {id for id, zone in self._zones.items() if zone}

    def listing(self) -> list[Any]:
        """Every zone of the account, as ListHostedZones describes it."""
        with self._listing_lock:
            if self._listing is None:
                self._listing = list(self._list())
            return self._listing

    def all(self) -> list[LiveZone]:
        """Every zone of the account, from the listing alone. `find` then gives them with no request."""
        zones = []
        for hosted in self.listing():
            id = bare_id(hosted["Id"])
            zone = self._zones.get(id) or LiveZone(self._client, {"HostedZone": hosted}, is_listed=True)
            self._zones[id] = zone
            zones.append(zone)
        return zones

    def _list(self) -> Iterable[Any]:
        return self._client.listing("list_hosted_zones", "list the hosted zones", "HostedZones")

    def add(self, description: Any) -> LiveZone:
        """Takes in a zone that was just created."""
        zone = LiveZone(self._client, description)
        self.changed(zone.id)
        self._zones[zone.id] = zone
        return zone

    def changed(self, zone_id: str) -> None:
        """After a write to the zone itself."""
        self._zones.pop(zone_id, None)
        self.forget_listing()

    def forget_listing(self) -> None:
        with self._listing_lock:
            self._listing = None

    def _fetch(self, id: str) -> LiveZone | None:
        try:
            return LiveZone(self._client, self._client.call("get_hosted_zone", f"read zone {id}", Id=id))
        except Refused as refusal:
            if refusal.code == "NoSuchHostedZone":
                return None
            raise
