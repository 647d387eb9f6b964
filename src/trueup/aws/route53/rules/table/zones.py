"""Records together, and zones"""

from trueup.aws.route53.rules.rule import Example, Rule, alias, record, routed

_IP, _OTHER_IP = "192.0.2.1", "192.0.2.2"
_OTHER_ZONE = 'resource "aws_route53_zone" "other" {\n  name = "example.org"\n}\n'


def _two(policy: str, **block: object) -> Example:
    return Example([record("www", "A", _IP, **routed(set_id, policy, **block)) for set_id in "ab"])


def _texts(letter: str) -> list[str]:
    return [f"{number}{letter * 250}" for number in range(64)]


RECORD_EXISTS = Rule(
    "record-exists",
    "error",
    "The record already exists",
    "A record that is in the zone but not in the state is someone else's. Import it, or set "
    "`allow_overwrite`. The apex NS and SOA of a zone that the configuration manages need neither.",
    Example([record("www", "A", _IP)], live=[record("www", "A", _OTHER_IP)]),
    'Route 53 answers "but it already exists" (hashicorp/terraform-provider-aws#6761).',
    fixed=True,
)
CLAIMED_TWICE = Rule(
    "claimed-twice",
    "error",
    "Two resources claim one record",
    "Two resources can share a record only if they are identical and set `allow_overwrite`. It is then "
    "deleted with the last of them.",
    Example([record("www", "A", _IP), record("www", "A", _OTHER_IP)]),
    "Route 53 refuses the second create. With `allow_overwrite`, the values of one resource are lost.",
    fixed=True,
)
DUPLICATE_OWNER = Rule(
    "duplicate-owner",
    "warning",
    "A record with two owners is held",
    "The state already has one record under two resources, and they disagree. Terraform would write each "
    "in turn, one on each apply. trueup leaves that record as it is, and applies the rest.",
    Example(
        [record("www", "A", value, allow_overwrite=True) for value in (_IP, _OTHER_IP)],
        applied=[record("www", "A", _IP, allow_overwrite=True)] * 2,
    ),
)
CNAME_CONFLICT = Rule(
    "cname-conflict",
    "error",
    "A CNAME cannot share its name",
    "A name with a CNAME can have no record of another type.",
    Example([record("shop", "TXT", "proof")], live=[record("shop", "CNAME", "shops.example.net")]),
    'Route 53 answers "a conflicting RRSet of type CNAME with the same DNS name already exists" '
    "(boto/boto3#1475).",
)
MIXED_ROUTING = Rule(
    "mixed-routing",
    "error",
    "One name and type takes one routing policy",
    "The records of one name and type are all routed in the same way, or there is only one.",
    Example([record("www", "A", _IP), record("www", "A", _IP, **routed("a", "weighted", weight=1))]),
    'Route 53 answers "a non-weighted set exists with the same name and type" '
    "(kubernetes-sigs/external-dns#3141).",
)
WEIGHTED_TTL = Rule(
    "weighted-ttl",
    "error",
    "Weighted records must share one TTL",
    "The weighted records of one name and type have the same TTL, so change them in one apply.",
    Example([record("www", "A", _IP, ttl=n, **routed(str(n), "weighted", weight=1)) for n in (60, 300)]),
    'Route 53 answers "weighted sets must contain the same TTL" (aws/aws-sdk-go-v2#518).',
)
DUPLICATE_ROUTE = Rule(
    "duplicate-route",
    "error",
    "Two records have one region",
    "A name and type has one latency record for each region, and one record for each failover type.",
    _two("latency", region="eu-west-1"),
    'Route 53 answers "a latency RRSet with the same name, type and region already exists" '
    "(hashicorp/terraform-provider-aws#1668), and refuses a second primary (boto/boto3#1347).",
)
DUPLICATE_LOCATION = Rule(
    "duplicate-location",
    "warning",
    "Two records have one location",
    "AWS documents one record for each location, and one CIDR collection for each name and type. "
    "Route 53 may refuse more.",
    _two("geolocation", country="DE"),
)
TOO_MANY_WEIGHTED = Rule(
    "too-many-weighted",
    "error",
    "Too many routed records",
    "A name and type has up to 100 weighted records.",
    Example([record("www", "A", _IP, **routed(str(n), "weighted", weight=1)) for n in range(101)]),
    'Route 53 answers "Exceeded limit on number of weighted RRSets" (airbnb/zonify#16).',
)
TOO_MANY_ROUTED = Rule(
    "too-many-routed",
    "warning",
    "Too many routed records",
    "AWS documents a limit of 30 geoproximity records for a name and type, and of 100 for other policies.",
    Example(
        [
            record("www", "A", _IP, set_identifier=str(n), multivalue_answer_routing_policy=True)
            for n in range(101)
        ]
    ),
)
ALIAS_WITHOUT_TARGET = Rule(
    "alias-without-target",
    "error",
    "The alias has no target",
    "An alias within a zone needs a record of its own type in that zone.",
    Example([alias("www", "A", "host.example.com")]),
    'Route 53 answers "that target was not found" (barnybug/cli53#227) or "the alias target name does not '
    'lie within the target zone" (barnybug/cli53#213).',
)
ALIAS_LOOP = Rule(
    "alias-loop",
    "error",
    "The alias makes a loop",
    "Following an alias must end at a record with values.",
    Example([alias("www", "A", "www.example.com")], applied=[record("www", "A", _IP)]),
    'Route 53 answers "it creates a CNAME or alias loop in the zone" (DNSControl/dnscontrol#2107).',
)
ALIAS_ACROSS_ZONES = Rule(
    "alias-across-zones",
    "warning",
    "The alias crosses zones",
    "AWS documents an alias to a record only within one zone, so Route 53 may refuse another.",
    Example([alias("www", "A", "example.org", "aws_route53_zone.other.zone_id")], blocks=_OTHER_ZONE),
)
MISSING_GLUE = Rule(
    "missing-glue",
    "warning",
    "The delegation has no glue",
    "Resolvers cannot find a server inside the zone that it serves, unless the parent has its address.",
    Example([record("sub", "NS", "ns.sub.example.com")]),
)
MOVED_WITHOUT_GLUE = Rule(
    "moved-without-glue",
    "error",
    "The delegation has no glue",
    "This is `missing-glue`, where the change replaces a live delegation.",
    Example([record("sub", "NS", "ns.sub.example.com")], applied=[record("sub", "NS", "ns.example.net")]),
    "Route 53 accepts it, and every name in the child zone is lost to resolvers.",
    is_refusal=False,
)
UNKNOWN_HEALTH_CHECK = Rule(
    "unknown-health-check",
    "warning",
    "No such health check",
    "The account has no health check with this id. That is right only if it is another account's.",
    Example([record("www", "A", _IP, health_check_id="0f0e0d0c-0b0a-4908-8706-050403020100")]),
)
CHANGE_TOO_LARGE = Rule(
    "change-too-large",
    "error",
    "The change is too large to be atomic",
    "What must change together goes in one request, which holds 1,000 values and 32,000 characters. "
    "The old values count too.",
    Example([record("big", "TXT", *_texts("b"))], applied=[record("big", "TXT", *_texts("a"))]),
    'Route 53 answers "Number of records limit of 1000 exceeded" (DNSControl/dnscontrol#1114) or '
    '"character limit of 32000 exceeded" (octodns/octodns#73).',
    fixed=True,
)
ZONE_QUOTA = Rule(
    "zone-quota",
    "error",
    "Too many records for the zone",
    "A zone holds 10,000 record sets, unless AWS has raised its quota.",
    Example(
        blocks='resource "aws_route53_record" "host" {\n  count   = 9999\n'
        '  zone_id = aws_route53_zone.main.zone_id\n  name    = "host${count.index}"\n  type    = "A"\n'
        '  ttl     = 300\n  records = ["192.0.2.1"]\n}\n'
    ),
    "Route 53 itself gives the zone's limit, through `GetHostedZoneLimit`.",
)
UNKNOWN_ZONE = Rule(
    "unknown-zone",
    "error",
    "No such hosted zone",
    "The account has no zone with this id. Lower the grade to plan with a placeholder id, which cannot be "
    "applied.",
    Example([record("www", "A", _IP, zone_id="ZPLACEHOLDER")]),
    "Route 53 has just answered `NoSuchHostedZone`.",
)
INVALID_ZONE = Rule(
    "invalid-zone",
    "error",
    "Invalid hosted zone",
    "A zone needs a valid name, a comment and tags within their limits, and no delegation set if private.",
    Example(blocks='resource "aws_route53_zone" "other" {\n  name = "example..org"\n}\n'),
    "The API's model gives the limits and the error `InvalidDomainName`. The AWS provider refuses a "
    "delegation set beside `vpc`.",
)
PRIVATE_RECOVERY = Rule(
    "private-recovery",
    "warning",
    "Accelerated recovery is for public zones",
    "AWS documents it for public zones only, so Route 53 may refuse it for a private one.",
    Example(
        blocks='resource "aws_route53_zone" "other" {\n  name                        = "example.org"\n'
        '  enable_accelerated_recovery = true\n  vpc {\n    vpc_id = "vpc-0123456789abcdef0"\n  }\n}\n'
    ),
)
ZONE_CONFLICT = Rule(
    "zone-conflict",
    "error",
    "The zones conflict",
    "Zones of one name cannot share a VPC or a delegation set, and nor can a zone and its child share a set.",
    Example(
        blocks='resource "aws_route53_zone" "twin" {\n  count = 2\n  name  = "example.org"\n'
        '  vpc {\n    vpc_id = "vpc-0123456789abcdef0"\n  }\n}\n'
    ),
    "The API's model gives the errors `ConflictingDomainExists` and `DelegationSetNotAvailable` for these.",
)
ZONE_NOT_EMPTY = Rule(
    "zone-not-empty",
    "error",
    "A zone with records cannot be deleted",
    "A zone can be deleted once it has only its NS and SOA, or with `force_destroy`.",
    Example(
        blocks="removed {\n  from = aws_route53_record.kept\n  lifecycle {\n    destroy = false\n  }\n}\n",
        applied_blocks=_OTHER_ZONE + '\nresource "aws_route53_record" "kept" {\n'
        '  zone_id = aws_route53_zone.other.zone_id\n  name    = "www"\n  type    = "A"\n'
        '  ttl     = 300\n  records = ["192.0.2.1"]\n}\n',
    ),
    "The API's model gives the error `HostedZoneNotEmpty` for this.",
)
