"""How Route 53 and the AWS provider spell ids, names, values and arguments."""

from __future__ import annotations

from trueup.dns import names, rdata, txt
from trueup.dns.recordset import POLICIES, RecordSet

# The argument of aws_route53_record that chooses each routing policy.
MULTIVALUE = "multivalue_answer_routing_policy"
BLOCKS = {policy: f"{policy}_routing_policy" for policy in POLICIES if policy != "multivalue"}

DUALSTACK = "dualstack."


def bare_id(id: str) -> str:
    """Without the /hostedzone/ or /delegationset/ that AWS puts before it."""
    return id.rpartition("/")[2]


def expand_name(text: str, zone: str) -> str:
    """The canonical name of a record in a zone.

    The provider only asks whether the text ends as the zone's name does, so myexample.com is not put
    under example.com. Doing otherwise would make the two programs manage different records.
    """
    name = names.canonical(text)
    if name == ".":
        return zone
    return name if name.endswith(zone) else name + zone


def stored_name(text: str) -> str:
    """A record's `name` as the provider stores it."""
    return text.lower().removesuffix(".")


def stored_domain(text: str) -> str:
    """A zone's name or an alias's target as the provider stores it."""
    return names.canonical(text)[:-1] or text


def make_id(zone_id: str, name: str, type: str, set_id: str | None) -> str:
    """As aws_route53_record has it, and as an import takes it."""
    return f"{zone_id}_{name.lower()}_{type}" + (f"_{set_id}" if set_id else "")


def spelled_as_present(wanted: RecordSet, present: RecordSet | None) -> RecordSet:
    """With what the configuration leaves open taken from the present set: splits, and `dualstack.`."""
    if wanted.type in txt.TYPES:
        values = tuple(_split_as_present(value, present) for value in wanted.values)
        return wanted if values == wanted.values else wanted._replace(values=values)
    if wanted.alias and present and present.alias:
        return wanted._replace(
            alias=wanted.alias._replace(name=target_as_present(wanted.alias.name, present))
        )
    return wanted


def target_as_present(target: str, present: RecordSet) -> str:
    had = present.alias.name if present.alias else ""
    if not had.startswith(DUALSTACK) or target.startswith(DUALSTACK):
        return target
    if not target.endswith((".amazonaws.com.", ".amazonaws.com.cn.")):
        return target  # in a name of the user's own, it is a label like any other
    # Only Classic and Application load balancers are known to answer under the prefix.
    keeps = had == DUALSTACK + target or target.endswith(".elb.amazonaws.com.")
    return DUALSTACK + target if keeps else target


def _split_as_present(value: str, present: RecordSet | None) -> str:
    content = txt.oversized(value)
    if not content:
        return value
    for other in present.values if present and present.type in txt.TYPES else ():
        pieces = rdata.comparable("TXT", other)
        if isinstance(pieces, tuple) and len(pieces) > 1 and b"".join(pieces) == content:
            return other
    return txt.split(content)
