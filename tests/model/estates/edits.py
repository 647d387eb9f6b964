"""Seeded edits of an estate. Each changes a copy, and one that AWS could not hold is drawn again."""

from tests.model.estates.change import Change
from tests.model.estates.estate import KINDS, PLACES, POINTS_AT, VPCS, Estate, Record, Target, Zone, is_within
from tests.model.estates.recorder import Failure

# Few names, so that edits meet each other.
CUTS = ("team", "x.team", "eu")
HOSTS = ("", "www", "api", "mail", "eu", "a.eu", "team", "www.team", "x.team", "www.x.team", "_p.www")
NAMES = (*HOSTS, "*", "*", "*.eu", "*.team")
SETS = {"weighted": ("a", "b", "c"), "geolocation": ("any", "EU", "NA"), "failover": ("PRIMARY", "SECONDARY")}
FEATURES = frozenset({*KINDS, "children", "private", "signing", "power", "attaching", "deferring"})
WEIGHTS = {}


class Impossible(Exception):
    """The estate has nothing that this edit could change."""


def _edit(weight, needs=None):
    def register(method):
        WEIGHTS[method.__name__] = weight, needs
        return method

    return register


def _is_replaceable(thing):
    """A successor that is made first could not have the name or the servers which the old object has."""
    if isinstance(thing, Target):
        return not (thing.creates_first and thing.claim)
    return not (thing.creates_first and thing.servers if isinstance(thing, Zone) else thing.is_deferred)


class Editor:
    def __init__(self, random, features=FEATURES, most_edits=5, kinds=WEIGHTS):
        self._random, self._features, self._most_edits = random, features, most_edits
        self._weights = {name: WEIGHTS[name][0] for name in kinds if WEIGHTS[name][1] in (None, *features)}
        self._estate = None

    def new_estate(self, number):
        estate = Estate(number)
        seeds = ["add_child", "add_private_zone", "sign", "add_member", "add_member"]
        chosen = [name for name in seeds if name in self._weights and self._chance(0.4)]
        for name in ["add_record"] * 3 + chosen + ["add_record"] * 3:
            estate = self._try(estate, name) or estate
        return estate

    def change(self, before):
        """Some edits. The estate is valid after each."""
        after, names, count = before, [], self._random.randint(1, self._most_edits)
        while len(names) < count:
            (name,) = self._random.choices(list(self._weights), list(self._weights.values()))
            if (new := self._try(after, name)) and not Change(before, new).waits_for_an_address():
                after = new
                names.append(name)
        old, new = before.things, after.things
        replaceable = [
            label for label in new if label in old and label != "top" and _is_replaceable(new[label])
        ]
        replaced = self._pick(replaceable) if replaceable and self._chance(0.2) else ""
        if Change(before, after, replaced).waits_for_an_address():
            replaced = ""
        changed = [label for label in {**old, **new} if old.get(label) != new.get(label)]
        failure = Failure(int(self._random.expovariate(0.45)), lasts=self._chance(0.3))
        return Change(
            before, after, replaced, replaced or self._pick(changed or ["top"]), failure, tuple(names)
        )

    def _try(self, estate, name):
        for _ in range(4):
            self._estate = new = estate.copy()
            try:
                getattr(self, name)()
            except Impossible:
                continue
            is_small = len(new.records) <= 10 and len(new.targets) <= 5
            if new != estate and is_small and new.is_valid():
                return new
        return None

    def _chance(self, probability):
        return self._random.random() < probability

    def _pick(self, choices):
        if not (choices := list(choices)):
            raise Impossible
        return self._random.choice(choices)

    def _place(self):
        return self._pick(("root", *PLACES))

    def _targets(self, *kinds):
        return [label for label, target in self._estate.targets.items() if target.kind in kinds]

    def _change(self, table, label, **parts):
        table[label] = table[label]._replace(**parts)

    def _new_target(self, kinds):
        label = self._estate.new_label("t")
        kind = self._pick(kind for kind in kinds if kind in self._features)
        claim = label if kind in ("lb", "cdn", "bucket") else ""
        self._estate.targets[label] = Target(
            kind, self._place(), creates_first=self._chance(0.3), claim=claim
        )
        return label

    def _destination(self, kind, zone):
        if kind == "TXT" or (kind == "A" and self._chance(0.3)):
            return f"192.0.2.{self._random.randrange(1, 250)}"
        if kind in ("MX", "SRV") or (kind != "A" and self._chance(0.65)):
            types = ("A", "CNAME") if kind == "CNAME" else ("A",)
            records = self._estate.records.values()
            name = self._pick(r.name for r in records if r.type in types and r.zone in (zone, ""))
            return "@" + name.replace("*", "shop")
        known = self._targets(*POINTS_AT[kind])
        return self._pick(known) if known and self._chance(0.5) else self._new_target(POINTS_AT[kind])

    def _new_record(self, **given):
        private = [label for label, zone in self._estate.zones.items() if zone.vpcs]
        parts = {
            "name": self._pick(NAMES),
            "kind": self._pick(
                ("A", "A", "A", "alias", "alias", "CNAME", "CNAME", "CNAME", "MX", "SRV", "TXT")
            ),
            "zone": self._pick(private) if private and self._chance(0.35) else "",
            "place": self._place(),
            "is_typed": self._chance(0.5),
            "is_deferred": "deferring" in self._features and self._chance(0.1),
            **given,
        }
        record = Record(to=self._destination(parts["kind"], parts["zone"]), **parts)
        self._estate.records[label := self._estate.new_label("r")] = record
        return label

    def _group(self, record):
        key = record.zone, record.name, record.type
        return [label for label, r in self._estate.records.items() if (r.zone, r.name, r.type) == key]

    def _redirect(self, old, new):
        """With no `new`, the records that pointed at `old` go too."""
        for label, record in list(self._estate.records.items()):
            if record.to == old and new:
                self._change(self._estate.records, label, to=new)
            elif record.to == old:
                del self._estate.records[label]
            elif record.check == old:
                self._change(self._estate.records, label, check=new)

    def _give_up(self, label, successor=""):
        self._redirect(label, successor)
        del self._estate.targets[label]
        for other, target in self._estate.targets.items():
            if target.instance == label:
                self._change(self._estate.targets, other, instance="")

    @_edit(8)
    def add_record(self):
        self._new_record()

    @_edit(4)
    def drop_record(self):
        record = self._estate.records.pop(self._pick(self._estate.records))
        if self._chance(0.5):
            self._redirect("@" + record.name, "")

    @_edit(4)
    def repoint_record(self):
        label = self._pick(self._estate.records)
        record = self._estate.records[label]
        self._change(self._estate.records, label, to=self._destination(record.kind, record.zone))

    @_edit(4)
    def change_type(self):
        label, kind = self._pick(self._estate.records), self._pick(POINTS_AT)
        zone = self._estate.records[label].zone
        self._change(self._estate.records, label, kind=kind, to=self._destination(kind, zone))

    @_edit(3)
    def rename_record(self):
        label, name = self._pick(self._estate.records), self._pick(NAMES)
        self._redirect("@" + self._estate.records[label].name, "@" + name.replace("*", "shop"))
        self._change(self._estate.records, label, name=name)

    @_edit(3)
    def supplant_record(self):
        """Another resource takes the name."""
        record = self._estate.records.pop(self._pick(self._estate.records))
        if self._chance(0.5):
            self._new_record(name=record.name, zone=record.zone)
        else:
            self._estate.records[self._estate.new_label("r")] = record._replace(place=self._place())

    @_edit(4)
    def replace_host(self):
        """What pointed at a name points at a new one, and the old one goes."""
        pointer = self._pick(record for record in self._estate.records.values() if record.host is not None)
        for label in self._estate.hosts_of(pointer):
            del self._estate.records[label]
        new = self._new_record(name=self._pick(HOSTS), kind="A", zone=pointer.zone)
        self._redirect(pointer.to, "@" + self._estate.records[new].name)

    @_edit(1)
    def swap_roles(self):
        records = self._estate.records
        label = self._pick(label for label, record in records.items() if record.kind in ("alias", "CNAME"))
        host = self._pick(self._estate.hosts_of(records[label]))
        pointer, end = records[label], records[host]
        self._change(records, label, kind=end.kind, to=end.to)
        self._change(records, host, kind=pointer.kind, to="@" + pointer.name.replace("*", "shop"))

    @_edit(1)
    def retype_value(self):
        label = self._pick(self._estate.records)
        self._change(self._estate.records, label, is_typed=not self._estate.records[label].is_typed)

    @_edit(2)
    def change_ttl(self):
        ttl = self._pick((60, 300, 3600))
        for label in self._group(self._pick(self._estate.records.values())):
            self._change(self._estate.records, label, ttl=ttl)

    @_edit(3)
    def add_member(self):
        records = self._estate.records
        label = self._pick(label for label, record in records.items() if record.kind in POINTS_AT)
        if not records[label].routing:
            policy = self._pick(SETS)
            self._change(records, label, routing=(policy, SETS[policy][0]))
        first = records[label]
        routing = first.routing[0], self._pick(SETS[first.routing[0]])
        self._new_record(name=first.name, kind=first.kind, zone=first.zone, ttl=first.ttl, routing=routing)

    @_edit(2)
    def change_policy(self):
        records, policy = self._estate.records, self._pick((*SETS, ""))
        group = self._group(self._pick(record for record in records.values() if record.routing))
        routings = [(policy, id) for id in SETS[policy]] if policy else [()]
        for label in group[len(routings) :]:
            del records[label]
        for label, routing in zip(group, routings, strict=False):
            self._change(records, label, routing=routing, check=records[label].check if routing else "")

    @_edit(2, "check")
    def change_health_check(self):
        label = self._pick(label for label, record in self._estate.records.items() if record.routing)
        if old := self._estate.records[label].check:
            self._give_up(old)
        if not old or self._chance(0.5):
            self._change(self._estate.records, label, check=self._new_target(["check"]))

    @_edit(5)
    def blue_to_green(self):
        blue = self._pick(self._estate.targets)
        old = self._estate.targets[blue]
        green = self._new_target(next((k for k in POINTS_AT.values() if old.kind in k), [old.kind]))
        if self._estate.targets[green].kind == old.kind and self._chance(0.2):
            self._change(self._estate.targets, green, claim=old.claim)
        self._give_up(blue, green)

    @_edit(2)
    def drop_target(self):
        self._give_up(self._pick(self._estate.targets))

    @_edit(3)
    def replace_target(self):
        label = self._pick(self._targets("instance", "lb", "bucket", "check"))
        target = self._estate.targets[label]
        claim = target.claim and self._estate.new_label("c")
        self._change(self._estate.targets, label, version=target.version + 1, claim=claim)

    @_edit(2, "instance")
    def resize(self):
        label = self._pick(self._targets("instance"))
        self._change(self._estate.targets, label, size=1 - self._estate.targets[label].size)

    @_edit(2, "power")
    def stop_or_start(self):
        label = self._pick(self._targets("instance"))
        is_stopped = self._estate.targets[label].power == "stopped"
        self._change(self._estate.targets, label, power="running" if is_stopped else "stopped")

    @_edit(2, "attaching")
    def attach_or_detach(self):
        targets = self._estate.targets
        label = self._pick(self._targets("eip"))
        beside = [
            other for other in self._targets("instance") if targets[other].place == targets[label].place
        ]
        self._change(targets, label, instance=self._pick(["", *beside]))

    def _children(self):
        return [label for label, zone in self._estate.zones.items() if zone.name and not zone.vpcs]

    @_edit(2, "children")
    def add_child(self):
        zone = Zone(self._pick(CUTS), self._place(), self._chance(0.4), self._pick((0, 0, 1, 2)))
        self._estate.zones[self._estate.new_label("z")] = zone

    @_edit(3, "children")
    def drop_child(self):
        name = self._estate.zones.pop(self._pick(self._children())).name
        if self._chance(0.3):
            self._estate.records = {
                label: r for label, r in self._estate.records.items() if r.zone or not is_within(r.name, name)
            }

    @_edit(2, "children")
    def change_servers(self):
        label = self._pick(self._children())
        self._change(self._estate.zones, label, servers=self._random.randrange(3))

    @_edit(2, "signing")
    def sign(self):
        label = self._pick(self._children())
        self._change(self._estate.zones, label, key=self._random.randrange(3))

    @_edit(1)
    def supplant_zone(self):
        old = self._pick(label for label in self._estate.zones if label != "top")
        self._estate.zones[new := self._estate.new_label("z")] = self._estate.zones.pop(old)
        for label, record in self._estate.records.items():
            if record.zone == old:
                self._change(self._estate.records, label, zone=new)

    @_edit(1, "private")
    def add_private_zone(self):
        vpcs = tuple(self._random.sample(VPCS, self._pick((1, 1, 2))))
        zone = Zone(self._pick(("", "", "team")), self._place(), vpcs=vpcs, associates=self._chance(0.4))
        self._estate.zones[label := self._estate.new_label("z")] = zone
        for record in list(self._estate.records.values()):
            if (
                not record.zone
                and not record.routing
                and is_within(record.name, zone.name)
                and self._chance(0.3)
            ):
                self._new_record(name=record.name, zone=label)

    @_edit(2, "private")
    def drop_private_zone(self):
        zone = self._pick(label for label, zone in self._estate.zones.items() if zone.vpcs)
        del self._estate.zones[zone]
        self._estate.records = {label: r for label, r in self._estate.records.items() if r.zone != zone}

    @_edit(2, "private")
    def move_vpc(self):
        """It leaves the zones that it can leave, and may join another."""
        zones, vpc = self._estate.zones, self._pick(VPCS)
        chosen = self._pick(label for label, zone in zones.items() if zone.vpcs)
        for label, zone in zones.items():
            if vpc in zone.vpcs[1:]:
                self._change(zones, label, vpcs=tuple(other for other in zone.vpcs if other != vpc))
            elif label == chosen and vpc not in zone.vpcs:
                self._change(zones, label, vpcs=(*zone.vpcs, vpc))
