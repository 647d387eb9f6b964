"""Delegations"""

from trueup.aws.route53.rules.rule import Example, Rule


def _child(label: str = "child", more: str = "") -> str:
    return f'resource "aws_route53_zone" "{label}" {{\n  name = "sub.example.com"\n{more}}}\n'


def _record(type: str, records: str) -> str:
    return f"""resource "aws_route53_record" "{type.lower()}" {{
  zone_id = aws_route53_zone.main.zone_id
  name    = "sub"
  type    = "{type}"
  ttl     = 3600
  records = {records}
}}
"""


_DELEGATION = _record("NS", "aws_route53_zone.child.name_servers")
_SET = 'resource "aws_route53_delegation_set" "brand" {}\n'
_IN_SET = "\n  delegation_set_id = aws_route53_delegation_set.brand.id\n"
_KEY_ADDRESS = "aws_route53_key_signing_key.child"
_KEY = f"""{_child()}{_DELEGATION}resource "aws_route53_key_signing_key" "child" {{
  name                       = "key"
  hosted_zone_id             = aws_route53_zone.child.zone_id
  key_management_service_arn = "arn:aws:kms:us-east-1:123456789012:key/example"
}}
"""
_SIGNING = f"""resource "aws_route53_hosted_zone_dnssec" "child" {{
  hosted_zone_id = {_KEY_ADDRESS}.hosted_zone_id
}}
"""
_FROZEN = "\n\n  lifecycle {\n    ignore_changes = [records]\n  }"

ZONE_OUTAGE = Rule(
    "zone-outage",
    "warning",
    "The zone's names will go unanswered",
    "A zone that is replaced without `create_before_destroy` is deleted before its successor is made.",
    Example(blocks=_SET + _child(more=_IN_SET), applied_blocks=_child()),
)
CACHED_DELEGATION = Rule(
    "cached-delegation",
    "warning",
    "Caches may still ask the old servers",
    "Names move out of a zone that the same plan deletes. A resolver may keep that zone's name servers for "
    "the TTL of the delegation or of the zone's own NS record, whichever is longer.",
    Example(
        blocks=_child("new") + _DELEGATION.replace(".child.", ".new."), applied_blocks=_child() + _DELEGATION
    ),
)
DANGLING_DELEGATION = Rule(
    "dangling-delegation",
    "warning",
    "A delegation outlives its zone",
    "The plan deletes a zone and leaves an NS record that points at its servers. Whoever is next given one "
    "of those servers for that name can answer for it.",
    Example(
        blocks=_record("NS", '["ns.example.net"]' + _FROZEN),
        applied_blocks=_child() + _DELEGATION,
    ),
)
CACHED_DS = Rule(
    "cached-ds",
    "warning",
    "Caches may still hold the DS",
    "One plan takes out a DS record and stops the signing that it vouches for. A resolver that still has "
    "the DS refuses the zone's answers until that expires.",
    Example(blocks=_KEY, applied_blocks=_KEY + _SIGNING + _record("DS", f"[{_KEY_ADDRESS}.ds_record]")),
)
