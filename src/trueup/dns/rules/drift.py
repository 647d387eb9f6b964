"""What was changed outside, and what a plan does about it."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.dns import names
from trueup.dns.changes import ZoneChange
from trueup.dns.rules.example import IP, Example, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.values.text import one_line

EDIT_REVERTED = Rule(
    "edit-reverted",
    "warning",
    "An edit made outside is reverted",
    "Someone changed or deleted the record since the last apply, perhaps to mend an outage, and the plan "
    "puts it back.",
    Example(
        [record("www", "A", IP)], applied=[record("www", "A", IP)], live=[record("www", "A", "192.0.2.2")]
    ),
)
_OTHER_ZONE = 'resource "aws_route53_zone" "other" {\n  name = "example.org"\n}\n'
ZONE_VANISHED = Rule(
    "zone-vanished",
    "warning",
    "A zone has vanished",
    "The state has a zone that the account lacks. The plan makes a new one, with other name servers, and the "
    "state forgets the old one. Most often the credentials are those of another account.",
    Example(blocks=_OTHER_ZONE, applied_blocks=_OTHER_ZONE, deleted_zones=["example.org"]),
)


def check(zone: ZoneChange) -> Iterator[Finding]:
    if zone.vanished_id:
        detail = (
            f"The state has {names.to_text(zone.before.name)} as {zone.vanished_id}, and this account has no "
            "such zone. A new one gets other name servers, so nothing will lead to it.\n"
            "Check that the credentials are those of the right account."
        )
        yield ZONE_VANISHED.finding(detail).about(zone.before)
    for change in zone.records:
        if change.reverts_edit:
            now = f" It now has {one_line(change.before.data_as_text())}." if change.before else ""
            detail = (
                f"Someone {'changed' if change.before else 'deleted'} {change.rrset} since the last apply, "
                f"and this plan undoes that.{now}\nTo keep their edit, make it in the configuration too."
            )
            yield EDIT_REVERTED.finding(detail).about(zone.before, change.key, change.owner)
