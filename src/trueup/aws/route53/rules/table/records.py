"""One record"""

from trueup.aws.route53.rules.rule import Example, Rule, record, routed

_IP = "192.0.2.1"

INVALID_TYPE = Rule(
    "invalid-type",
    "error",
    "Invalid record type",
    "Route 53 has 17 record types, written in capitals.",
    Example([record("www", "ALIAS", "host.example.net")]),
    "The API's model lists the types, and the AWS provider refuses any other.",
    fixed=True,
)
INVALID_NAME = Rule(
    "invalid-name",
    "error",
    "Invalid record name",
    "A name holds up to 255 bytes, in labels of 1 to 63.",
    Example([record("a..b", "A", _IP)]),
    "Route 53 answers `DomainLabelEmpty` or `DomainLabelTooLong`.",
)
INCOMPLETE_RECORD = Rule(
    "incomplete-record",
    "error",
    "The record has no value",
    "A record has a zone, and either values with a TTL or an alias with a target.",
    Example([record("www", "A", _IP, ttl=None)]),
    'Route 53 answers "Expected exactly one of [AliasTarget, all of [TTL, and ResourceRecords]" '
    "(hashicorp/terraform-provider-aws#36411).",
    fixed=True,
)
OUT_OF_RANGE = Rule(
    "out-of-range",
    "error",
    "Invalid number",
    "A TTL, a weight and a bias are whole numbers, each within its range.",
    Example([record("www", "A", _IP, **routed("a", "weighted", weight=256))]),
    "The API's model gives the ranges.",
    fixed=True,
)
EMPTY_VALUE = Rule(
    "empty-value",
    "error",
    "A record value is empty",
    "Only a text record can hold an empty value.",
    Example([record("www", "CNAME", "")]),
    "Route 53 answers `DomainNameEmpty` (harmony-one/harmony-ops#491), or as for `invalid-value`.",
    fixed=True,
)
INVALID_VALUE = Rule(
    "invalid-value",
    "error",
    "Invalid value",
    "Each value must have the fields of its type.",
    Example([record("", "MX", "mail.example.net")]),
    'Route 53 answers "Invalid Resource Record", with a word for the fault such as `MXRRDATANotTwoFields` '
    "or `CharacterStringTooLong` (virtualmin/virtualmin-gpl#355).",
)
TOO_MANY_VALUES = Rule(
    "too-many-values",
    "error",
    "Too many values",
    "A CNAME or an SOA holds one value. Other records hold 400, of 32,000 characters in all.",
    Example([record("www", "CNAME", "a.example.net", "b.example.net")]),
    'Route 53 answers "does not contain exactly one resource record", "Cannot have more than 400 records in '
    'a RRSet" or "character limit of 32000 exceeded" (octodns/octodns#73).',
)
INVALID_ROUTING = Rule(
    "invalid-routing",
    "error",
    "Invalid routing policy",
    "A routed record has one valid policy and a set identifier. A multivalue answer is no alias or CNAME.",
    Example([record("www", "A", _IP, **routed("a", "geolocation", continent="EU", country="DE"))]),
    'Route 53 answers "Expected exactly one of [Weight, Region, ...]" '
    '(hashicorp/terraform-provider-aws#1668), "Cannot find location" or "Multivalue answer rrset should not '
    "be an alias rrset\". The API's model gives the forms of the arguments.",
)
NAME_OUTSIDE_ZONE = Rule(
    "name-outside-zone",
    "error",
    "The name is outside the zone",
    "The zone's name is not added to a name that ends in the same letters, even in the middle of a label.",
    Example([record("myexample.com", "A", _IP)]),
    'Route 53 answers "is not permitted in zone" (amazon-archives/service-discovery-ecs-dns#3).',
)
CNAME_AT_APEX = Rule(
    "cname-at-apex",
    "error",
    "A CNAME cannot be at the apex",
    "A CNAME must be alone at its name, and the apex always has an NS and an SOA.",
    Example([record("", "CNAME", "host.example.net")]),
    'Route 53 answers "is not permitted at apex" (cloudfoundry/bosh-bootloader#310).',
)
DS_AT_APEX = Rule(
    "ds-at-apex",
    "error",
    "A DS cannot be at the apex",
    "A zone's DS record belongs in its parent.",
    Example([record("", "DS", "12345 13 2 " + "AB" * 32)]),
    'Route 53 answers "RRSet of type DS with DNS name ... is not permitted in zone".',
)
SOA_BELOW_APEX = Rule(
    "soa-below-apex",
    "warning",
    "An SOA belongs at the apex",
    "An SOA marks the start of a zone. AWS documents one for each zone, so Route 53 may refuse another.",
    Example([record("sub", "SOA", "ns.example.net. admin.example.net. 1 7200 900 1209600 86400")]),
)
WILDCARD_NS = Rule(
    "wildcard-ns",
    "warning",
    "A wildcard cannot delegate",
    "Resolvers disagree on what a wildcard NS means. AWS's guide forbids it, so Route 53 may refuse it.",
    Example([record("*", "NS", "ns.example.net")]),
)
UNSUPPORTED_FOR_TYPE = Rule(
    "unsupported-for-type",
    "warning",
    "AWS does not document this for the type",
    "AWS lists no alias for NS and SOA, and no routing policy for NS, SOA and DS. Route 53 may refuse them.",
    Example([record("sub", "NS", "ns.example.net", **routed("a", "weighted", weight=1))]),
)
MALFORMED_VALUE = Rule(
    "malformed-value",
    "warning",
    "Clients cannot use the value",
    "The value has its fields, but a digest has the wrong length, a name is in quotes, or service "
    "parameters cannot be read. Route 53 may store it all the same.",
    Example([record("www", "HTTPS", '1 . ech="PLACEHOLDER"')]),
)
EMPTY_TEXT = Rule(
    "empty-text",
    "warning",
    "A text value is empty",
    "An empty text is valid, but more often comes from a variable that was not set. One that the record "
    "already has is not reported.",
    Example([record("proof", "TXT", "")]),
)
LONG_TEXT = Rule(
    "long-text",
    "warning",
    "A long text value is split",
    "A DNS string holds 255 bytes. trueup splits a longer one, and Terraform fails on it.",
    Example([record("proof", "TXT", "x" * 256)]),
)
ZONE_NAME_ADDED = Rule(
    "zone-name-added",
    "warning",
    "The zone's name is added to this name",
    "Unlike in a zone file, `@` is not the apex, and a final dot does not make a name complete.",
    Example([record("@", "A", _IP)]),
)
TARGET_NOT_A_HOST = Rule(
    "target-not-a-host",
    "warning",
    "The target is not a host name",
    "A URL, an address or a name with a port is looked up as a name, and nothing answers it.",
    Example([record("db", "CNAME", "db.example.net:5432")]),
)
