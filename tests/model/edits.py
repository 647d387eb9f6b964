"""What a user does to a configuration between applies. Each edit changes the list of resources."""

from tests.model import model
from tests.model.model import BAD, BALANCER, NAMES, POLICIES, VALUES, ZONES, Set
from tests.model.writing import COUNTED, KEYS, LABELS, Resource


def any_set(random, others=(), place=None):
    """Most are at a few names and of a few types, so that they meet."""
    while True:
        zone, name = place or (random.choices(list(ZONES), [8, 1])[0], random.choice([*NAMES, "www", "app"]))
        type = random.choice(["A", "A", "CNAME", random.choice(list(VALUES)), random.choice(list(VALUES))])
        found = _with_data(random, Set(zone, name, type), others)
        if random.random() < 0.4:
            found = _routed(random, found, random.choice([*POLICIES, "Weight", "Weight"]))
        if model.is_sound(found):
            return found


def _with_data(random, found, others):
    targets = [
        s.name for s in others if (s.zone, s.type) == (found.zone, found.type) and s.name != found.name
    ]
    if random.random() < (0.5 if targets else 0.05):
        return found._replace(ttl=None, values=frozenset(), target=random.choice(targets or [BALANCER[1]]))
    rows = random.sample(VALUES[found.type], 1 if found.type in ("CNAME", "SOA") else random.randint(1, 2))
    ttl = random.choice([0, 60, 60, 300]) if found.ttl is None else found.ttl
    return found._replace(ttl=ttl, values=frozenset(row[0] for row in rows), target=None)


def _routed(random, found, policy):
    choice = random.randrange(len(POLICIES[policy][1]))
    return found._replace(policy=policy, choice=choice, set_id=random.choice(["blue", "green", "Old_1"]))


def _home(random, resources):
    free = [home for home in (*LABELS, *KEYS) if home not in {r.home for r in resources}]
    return random.choice([*free, COUNTED, COUNTED, COUNTED])


def _sets(resources):
    return [resource.set for resource in resources]


def _put(random, resources, found, home=None, **options):
    """What is in its way goes too, which makes a swap."""
    resources[:] = [r for r in resources if not model.clash(r.set, found)]
    new = Resource(home or _home(random, resources), found, random.randrange(1000), **options)
    resources.insert(random.randint(0, len(resources)), new)


def _take(random, resources):
    return resources.pop(random.randrange(len(resources)))


def _alter(random, resources, **changes):
    index = random.randrange(len(resources))
    resources[index] = resources[index]._replace(**changes)


def add(random, resources):
    _put(random, resources, any_set(random, _sets(resources)), overwrites=random.random() < 0.15)


def drop(random, resources):
    _take(random, resources)


def supplant(random, resources):
    """Another kind of record at a name that is in use."""
    old = random.choice(resources)
    resources.remove(old)
    found = any_set(random, _sets(resources), old.set[:2])
    _put(random, resources, found, random.choice([old.home, None]))


def add_an_alias(random, resources):
    target = random.choice(resources).set
    found = Set(target.zone, random.choice(list(NAMES)), target.type, target=target.name)
    if model.is_sound(found) and found.name != target.name:
        _put(random, resources, found)


def join_a_group(random, resources):
    old = random.choice(resources).set
    found = _routed(random, _with_data(random, old, _sets(resources)), old.policy or "Weight")
    if model.is_sound(found):
        _put(random, resources, found)


def change_values(random, resources):
    old = _take(random, resources)
    found = _with_data(random, old.set, _sets(resources))
    resources.append(old._replace(set=found) if model.is_sound(found) else old)


def change_routing(random, resources):
    old = _take(random, resources)
    found = _routed(random, old.set, old.set.policy or "Weight")
    _put(random, resources, found if model.is_sound(found) else old.set, old.home)


def change_ttls(random, resources):
    family, ttl = random.choice(resources).set[:3], random.choice([0, 30, 3600])
    resources[:] = [
        r._replace(set=r.set._replace(ttl=ttl)) if r.set[:3] == family and r.set.values else r
        for r in resources
    ]


def move_to_another_name(random, resources):
    old = _take(random, resources)
    found = old.set._replace(**dict(zip(("zone", "name"), any_set(random)[:2], strict=True)))
    _put(
        random,
        resources,
        found if model.is_sound(found) else old.set,
        old.home,
        creates_first=old.creates_first,
    )


def turn_an_alias_round(random, resources):
    for alias in (r for r in resources if r.set.pointer):
        for target in (r for r in resources if r.set[:3] == alias.set.pointer):
            for one, other, name in ((alias, target, target.set.target), (target, alias, alias.set.name)):
                turned = one.set._replace(ttl=other.set.ttl, values=other.set.values, target=name)
                resources[resources.index(one)] = one._replace(set=turned)
            return


def rename(random, resources):
    _alter(random, resources, home=_home(random, resources))


def swap_addresses(random, resources):
    chosen = random.sample(range(len(resources)), min(len(resources), random.randint(2, 3)))
    homes = [resources[index].home for index in chosen]
    for index, home in zip(chosen, [*homes[1:], homes[0]], strict=True):
        resources[index] = resources[index]._replace(home=home)


def respell(random, resources):
    resources[:] = [r._replace(spelling=random.randrange(1000)) for r in resources]


def create_first(random, resources):
    _alter(random, resources, creates_first=random.random() < 0.8)


def learn_late(random, resources):
    _alter(random, resources, late=random.choice(["", "name", "value", "value", "set_identifier"]))


def share(random, resources):
    old = _take(random, resources)._replace(overwrites=True)
    resources.append(old)
    resources.append(old._replace(home=_home(random, resources), spelling=random.randrange(1000)))


def blunder(random, resources):
    """Most of these make the configuration invalid."""
    old = random.choice(resources).set
    alias = old._replace(ttl=None, values=frozenset())
    found = random.choice(
        [
            old,
            any_set(random, (), old[:2]),
            any_set(random)._replace(name=random.choice(["", "www", "\\052"])),
            _routed(random, old._replace(ttl=7 if old.values else None), old.policy or "Weight"),
            Set(old.zone, "_sip._tcp", old.type, ttl=60, values=frozenset([BAD])),
            alias._replace(name=random.choice(list(NAMES)), target=random.choice(list(NAMES))),
        ]
    )
    resources.append(Resource(_home(random, resources), found))


EDITS = {
    edit.__name__: edit
    for edit in (
        add,
        drop,
        supplant,
        add_an_alias,
        join_a_group,
        change_values,
        change_routing,
        change_ttls,
        move_to_another_name,
        turn_an_alias_round,
        rename,
        swap_addresses,
        respell,
        create_first,
        learn_late,
        share,
        blunder,
    )
}
