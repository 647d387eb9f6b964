"""Each record has one owner: a resource, or someone outside the configuration."""

from __future__ import annotations

from trueup.aws.route53.spelling import make_id
from trueup.config.addresses import Address
from trueup.dns import names
from trueup.dns.recordset import RecordSet
from trueup.dns.rules.example import IP, Example, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.values.text import one_line


def _resource(label: str, name: str) -> str:
    return f"""resource "aws_route53_record" "{label}" {{
  zone_id = aws_route53_zone.main.zone_id
  name    = "{name}"
  type    = "A"
  ttl     = 300
  records = ["{IP}"]
}}
"""


RECORD_EXISTS = Rule(
    "record-exists",
    "error",
    "The record already exists",
    "A record that is in the zone but not in the state is someone else's. Import it, or set "
    "`allow_overwrite`. The apex NS and SOA of a zone that the configuration manages need neither.",
    Example([record("www", "A", IP)], live=[record("www", "A", "192.0.2.2")]),
    'Route 53 answers "but it already exists" (hashicorp/terraform-provider-aws#6761).',
    fixed=True,
)
CLAIMED_TWICE = Rule(
    "claimed-twice",
    "error",
    "Two resources claim one record",
    "Two resources can share a record only if they are identical and set `allow_overwrite`. It is then "
    "deleted with the last of them.",
    Example([record("www", "A", IP), record("www", "A", "192.0.2.2")]),
    "Route 53 refuses the second create. With `allow_overwrite`, the values of one resource are lost.",
    fixed=True,
)
DUPLICATE_OWNER = Rule(
    "duplicate-owner",
    "warning",
    "A record with two owners is held",
    "The state already has one record under two resources, and they disagree. Terraform would write each "
    "in turn, one on each apply. trueup leaves that record as it is, applies the rest, and exits with 2.",
    Example(
        [record("www", "A", value, allow_overwrite=True) for value in (IP, "192.0.2.2")],
        applied=[record("www", "A", IP, allow_overwrite=True)] * 2,
    ),
)
UNLISTED_RECORD = Rule(
    "unlisted-record",
    "error",
    "A record has two owners",
    "`aws_route53_records_exclusive` deletes every record that it does not list, even one that another "
    "resource manages.",
    Example(
        [record("www", "A", IP)],
        blocks='resource "aws_route53_records_exclusive" "all" {\n'
        "  zone_id = aws_route53_zone.main.zone_id\n}\n",
    ),
    "The apply would end without a record that the configuration has.",
    is_refusal=False,
)
OWNERLESS_RECORD = Rule(
    "ownerless-record",
    "error",
    "A record would be left with no owner",
    "One resource gives up a record, and the one that takes it over is not part of this run.",
    Example(
        blocks=_resource("old", "web") + "\n" + _resource("new", "www"),
        applied_blocks=_resource("old", "www"),
        flags=["-target=aws_route53_record.old"],
    ),
    "The record would have to be deleted while a resource wants it, or stay in the zone and in no state.",
    is_refusal=False,
    fixed=True,
)
STALE_STATE = Rule(
    "stale-state",
    "warning",
    "A record is not as the state has it",
    "Under `-refresh=false`, a plan shows a record as the state has it. One that the plan deletes has been "
    "edited since, so other values go than those shown. For one that it rewrites, see `edit-reverted`.",
    Example(
        applied=[record("www", "A", IP)], live=[record("www", "A", "192.0.2.2")], flags=["-refresh=false"]
    ),
)


def not_ours(rrset: RecordSet, zone_id: str) -> Finding:
    id = make_id(zone_id, names.to_text(rrset.name), rrset.type, rrset.set_id)
    return RECORD_EXISTS.finding(
        f"{rrset} is in the zone, but this configuration does not manage it.\n"
        f'To adopt it, import it with the id "{one_line(id)}". To replace it, set allow_overwrite = true.',
        "name",
    )


def in_traffic_policy(rrset: RecordSet) -> Finding:
    detail = f"{rrset} belongs to traffic policy instance {rrset.traffic_policy}. Delete that first."
    return RECORD_EXISTS.finding(detail, "name")


def claimed_twice(rrset: RecordSet, first: object, second: object) -> Finding:
    return CLAIMED_TWICE.finding(
        f"{first} and {second} both manage {rrset}.\nMerge their values into one resource. "
        "They can share the record only if they are identical and set allow_overwrite = true.",
        "name",
    )


def disputed(rrset: RecordSet, owners: str) -> Finding:
    detail = (
        f"{owners} both manage {rrset}, and disagree. It is left as it is.\n"
        "Merge their values into one resource."
    )
    return DUPLICATE_OWNER.finding(detail, "name")


def unlisted(rrset: RecordSet, exclusive: Address) -> Finding:
    return UNLISTED_RECORD.finding(
        f"{exclusive} does not list {rrset}, and so deletes it. The two resources will undo each other on "
        "every apply.\nList it there too, or remove one of them. To go on all the same, pass "
        "-rule=unlisted-record=warning."
    )


def ownerless(rrset: RecordSet, heir: Address) -> Finding:
    return OWNERLESS_RECORD.finding(
        f"This change gives up {rrset}. {heir} takes it over, but not in this run.\n"
        "Apply the two together, or leave this one out with -target."
    )


def stale(live: RecordSet, author: str) -> Finding:
    return STALE_STATE.finding(
        f"{live} now has {one_line(live.data_as_text())}. That is what this change deletes. {author}".rstrip()
    )
