"""Records that have no address to give, as when their instance is stopped."""

from __future__ import annotations

from trueup.dns import names
from trueup.dns.recordset import RecordSet
from trueup.dns.rules.example import Example
from trueup.dns.rules.rule import Finding, Rule


def _pool(count: int) -> str:
    return f"""resource "aws_instance" "web" {{
  count         = {count}
  ami           = "ami-12c6146b"
  instance_type = "t3.nano"
}}

resource "aws_route53_record" "web" {{
  zone_id = aws_route53_zone.main.zone_id
  name    = "web"
  type    = "A"
  ttl     = 300
  records = aws_instance.web[*].public_ip
}}
"""


RECORD_HELD = Rule(
    "record-held",
    "warning",
    "A record is held",
    "What the record reads has no address for now, as when someone has stopped its instance. The record "
    "keeps its live value, or is not created yet.",
    Example(blocks=_pool(0)),
)
RECORD_WITHDRAWN = Rule(
    "record-withdrawn",
    "warning",
    "A record is withdrawn",
    "The run takes the record's last address away and gives it no other, or `-on-empty=remove` is set. The "
    "record is deleted, so that it does not lead to whoever gets the address next. It returns with "
    "an address.",
    Example(blocks=_pool(0), applied_blocks=_pool(1)),
)


def held(why: str, *, exists: bool, lacks_only_its_check: bool = False) -> Finding:
    if not exists:
        return RECORD_HELD.finding(f"{why}. The record is not created until there is a value.", "records")
    if lacks_only_its_check:
        return RECORD_HELD.finding(
            f"{why}. The record gets its health check once that exists.", "health_check_id"
        )
    return RECORD_HELD.finding(
        f"{why}. The record keeps its live value, and AWS may give that address to someone else.\n"
        "To delete such records meanwhile, pass -on-empty=remove.",
        "records",
    )


def protected(why: str) -> Finding:
    return RECORD_HELD.finding(
        f"{why}. Under prevent_destroy or destroy = false, the record stays on an address "
        "that AWS may give to someone else.\n"
        "Turn that off to have it withdrawn, or pass -on-empty=hold to accept this.",
        "records",
    )


def withdrawn(why: str) -> Finding:
    return RECORD_WITHDRAWN.finding(
        f"{why}. The record is deleted until there is a value.\nTo keep it meanwhile, pass -on-empty=hold.",
        "records",
    )


def value_withdrawn(why: str) -> Finding:
    detail = f"{why}. The value is left out until there is an address, and the record keeps its others."
    return RECORD_WITHDRAWN.finding(detail, "records", title="A value is withdrawn")


def wildcard_answers(rrset: RecordSet, wildcard: RecordSet) -> Finding:
    return RECORD_WITHDRAWN.finding(
        f"While {rrset} is withdrawn, {wildcard} answers for {names.to_text(rrset.name)}.\n"
        "To prevent that, give the name another record, such as a TXT.",
        "records",
        title="A wildcard answers for a withdrawn record",
    )
