"""What the plan must say of a delete that does not wait for caches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from trueup.dns.resolver import Query, Status
from trueup.dns.rules.example import Example
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns_plan.cutover import Cutover
from trueup.dns_plan.ordering.cache_times import record_key
from trueup.dns_plan.ordering.drains import is_succeeded
from trueup.dns_plan.ordering.steps import PlanSteps
from trueup.dns_plan.ordering.timeline import Timeline
from trueup.providers.changes import CacheTime, Drain


def _site(host: str, depends_on: str = "") -> str:
    return f"""resource "terraform_data" "release" {{
  triggers_replace = "{host}"
}}

resource "aws_eip" "{host}" {{
  domain     = "vpc"
  depends_on = [{depends_on}]
}}

resource "aws_route53_record" "www" {{
  zone_id = aws_route53_zone.main.zone_id
  name    = "www"
  type    = "A"
  ttl     = 3600
  records = [aws_eip.{host}.public_ip]
}}
"""


CACHED_TARGET = Rule(
    "cached-target",
    "warning",
    "Caches may still lead to what is deleted",
    "Resolvers keep an old answer for its TTL, and the plan deletes what that answer leads to without "
    "waiting. trueup does so only where a write needs the delete first. `check` reports it of Terraform "
    "where the time is longer than the limit of `-drain`.",
    Example(
        blocks=_site("green"), applied_blocks=_site("blue", "terraform_data.release"), flags=["-drain=5m"]
    ),
)


def dropped_drains(cutover: Cutover, drains: Iterable[Drain]) -> Iterator[Finding]:
    return _findings(
        cutover,
        drains,
        "Its delete cannot wait for that, as another change of this plan needs it first.\n"
        "To avoid that, switch the records in one apply, and delete it in a later one.",
    )


def hidden_hosts(
    steps: PlanSteps, timeline: Timeline, hosts: Iterable[Query], times: Iterable[CacheTime]
) -> Iterator[Finding]:
    """The records that go, and that a step puts out of reach while cached answers still lead to them.

    No write waits for caches. Nor can a delete that is itself the switch, as that of a delegation may be.
    """
    switches = {(each.step, each.key) for each in times}
    for host in hosts:
        after = timeline.reply(host, is_after=True)
        if after.status not in (Status.NO_NAME, Status.NO_DATA):
            continue
        roles = timeline.roles(host)
        zone, events = roles.before.zone, (*roles.switches, *roles.teardowns)
        halves = [half for event in events for half in event.halves]
        for rrset in roles.before.sets:
            assert zone is not None
            owner, left = zone.owners.get(rrset.key), steps.zones[zone.id].after.at(rrset.name)
            is_hidden = any(
                not half.deletes or (half, record_key(zone, rrset)) in switches for half in halves
            )
            # One that stays has a rule of its own.
            if owner and rrset not in left and (is_hidden or is_succeeded(rrset, left)):
                detail = (
                    f"Cached answers may lead clients to {owner}, and another change of this plan takes "
                    "its place without waiting.\n"
                    "To avoid that, switch the records in one apply, and make the rest in a later one."
                )
                yield CACHED_TARGET.finding(detail).at(owner)


def past_the_limit(cutover: Cutover, drains: Iterable[Drain]) -> Iterator[Finding]:
    limit = cutover.limit
    return _findings(
        cutover,
        (d for d in drains if limit is not None and cutover.seconds(cutover.until_unused(d)) > limit),
        "Terraform deletes it without waiting.\n"
        "Keep it in this apply, and delete it once that time has passed. Or lower the TTL first.",
    )


def _findings(cutover: Cutover, drains: Iterable[Drain], consequence: str) -> Iterator[Finding]:
    """One for each block, about the instance that is in use for longest."""
    spans = sorted(
        ((cutover.seconds(cutover.until_unused(drain)), drain.step.address) for drain in drains),
        key=lambda span: span[0],
    )
    for seconds, address in {address.resource: (seconds, address) for seconds, address in spans}.values():
        span = "a sensitive time" if cutover.has_sensitive_ttl else f"up to {span_text(seconds)}"
        detail = f"Cached answers may lead clients to {address} for {span}. {consequence}"
        yield CACHED_TARGET.finding(detail).at(address)


def span_text(seconds: int) -> str:
    hours = f" ({seconds // 3600} hours)" if seconds > 3600 and not seconds % 3600 else ""
    return f"{seconds} seconds{hours}"
