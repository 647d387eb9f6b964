"""A model's resources as a configuration, in one of its many spellings."""

import json
from random import Random
from typing import NamedTuple

from tests.model.model import BALANCER, NAMES, POLICIES, VALUES, ZONES, Set, full
from tests.support.route53 import FOREIGN_CHECK

LABELS = [f"r{number}" for number in range(8)]
KEYS = ["k0", "k1", "k2", "k3"]
COUNTED = "counted"
_BLOCKS = {
    "alias": ["name", "zone_id", "evaluate_target_health"],
    **{
        f"{block}_routing_policy": sorted({name for arguments, _ in choices for name in arguments})
        for block, choices in POLICIES.values()
        if block
    },
}
_ARGUMENTS = [
    "zone_id",
    "name",
    "type",
    "ttl",
    "records",
    "set_identifier",
    "allow_overwrite",
    "health_check_id",
]
_MULTIVALUE = "multivalue_answer_routing_policy"


class Resource(NamedTuple):
    home: str  # A block of its own, a key of the block with for_each, or the block with count.
    set: Set
    spelling: int = 0
    overwrites: bool = False
    creates_first: bool = False
    late: str = ""  # An argument that is known only during apply.

    def __str__(self):
        options = "overwrites " * self.overwrites + "creates first " * self.creates_first
        return f"{self.set} {options}{self.late and 'late '}{self.late}"


def addresses(resources):
    counted = iter(range(len(resources)))
    for resource in resources:
        if resource.home == COUNTED:
            yield f"aws_route53_record.counted[{next(counted)}]"
        elif resource.home in KEYS:
            yield f'aws_route53_record.keyed["{resource.home}"]'
        else:
            yield f"aws_route53_record.{resource.home}"


def to_text(resources, step):
    """Each new `step` makes the late arguments unknown again."""
    counted = [_object(_arguments(r, ())) for r in resources if r.home == COUNTED]
    keyed = {r.home: _object(_arguments(r, ())) for r in resources if r.home in KEYS}
    single = [r for r in resources if r.home in LABELS]
    return "\n".join(
        [
            *(
                f'resource "aws_route53_zone" "{label}" {{ name = "{zone}" }}'
                for zone, label in ZONES.items()
            ),
            f'resource "terraform_data" "late" {{ input = {{ step = {step}, nothing = "" }} }}',
            f"locals {{\ncounted = [{', '.join(counted)}]\nkeyed = {_object(keyed)}\n}}",
            _repeated("counted", "count = length(local.counted)", "local.counted[count.index]"),
            _repeated("keyed", "for_each = local.keyed", "each.value"),
            *(_single(r, single) for r in single),
            "",
        ]
    )


def _single(resource, others):
    lines = [
        f"{name} {{\n{_lines(value)}\n}}" if name in _BLOCKS else f"{name} = {value}"
        for name, value in _arguments(resource, others).items()
    ]
    lines += ["lifecycle { create_before_destroy = true }"] * resource.creates_first
    return _block(resource.home, lines)


def _repeated(label, repetition, item):
    lines = [f'{name} = lookup({item}, "{name}", null)' for name in (*_ARGUMENTS, _MULTIVALUE)]
    for block, names in _BLOCKS.items():
        content = _lines({name: f'lookup({block}.value, "{name}", null)' for name in names})
        items = f'[for name, value in {item} : value if name == "{block}"]'
        lines.append(f'dynamic "{block}" {{\nfor_each = {items}\ncontent {{\n{content}\n}}\n}}')
    return _block(label, [repetition, *lines])


def _block(label, lines):
    return "\n".join([f'resource "aws_route53_record" "{label}" {{', *lines, "}"])


def _lines(arguments):
    return "\n".join(f"{name} = {value}" for name, value in arguments.items())


def _object(arguments):
    items = (f"{name} = {_object(v) if isinstance(v, dict) else v}" for name, v in arguments.items())
    return f"{{ {', '.join(items)} }}"


def _arguments(resource, others):
    """As expressions. An alias may name one of the others in place of its target."""
    found, random = resource.set, Random(resource.spelling)

    def text(value, argument=""):
        prefix = "${terraform_data.late.output.nothing}" if argument and argument == resource.late else ""
        return f'"{prefix}{json.dumps(value, ensure_ascii=False)[1:]}'

    def spelled(name):
        return random.choice([name, *NAMES[name]])

    zone_id, name = f"aws_route53_zone.{ZONES[found.zone]}.zone_id", spelled(found.name)
    arguments = {
        "zone_id": zone_id,
        "name": text(random.choice([name, full(name, found.zone), full(name, found.zone) + "."]), "name"),
        "type": text(found.type),
    }
    if found.target is None:
        rows = [next((r for r in VALUES[found.type] if r[0] == v), [v]) for v in sorted(found.values)]
        values = [text(random.choice(row), "value") for row in random.sample(rows, len(rows))]
        arguments |= {"ttl": found.ttl, "records": f"[{', '.join(values)}]"}
    elif found.pointer:
        named = [f"aws_route53_record.{r.home}.fqdn" for r in others if r.set[:3] == found.pointer]
        target = random.choice([text(full(spelled(found.target), found.zone), "value"), *named])
        arguments["alias"] = {"name": target, "zone_id": zone_id, "evaluate_target_health": "false"}
    else:
        target = text(random.choice([found.target, found.target.upper() + "."]), "value")
        arguments["alias"] = {"name": target, "zone_id": text(BALANCER[0]), "evaluate_target_health": "true"}
    if found.policy:
        block, choices = POLICIES[found.policy]
        arguments["set_identifier"] = text(found.set_id, "set_identifier")
        routing = {name: json.dumps(value) for name, value in choices[found.choice][0].items()}
        arguments |= {f"{block}_routing_policy": routing} if block else {_MULTIVALUE: "true"}
    if found.policy == "Failover" and found.target is None:
        arguments["health_check_id"] = text(FOREIGN_CHECK)  # A primary with values needs one.
    return arguments | ({"allow_overwrite": "true"} if resource.overwrites else {})
