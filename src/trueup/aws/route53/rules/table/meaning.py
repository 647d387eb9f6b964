"""Meaning"""

from trueup.aws.route53.rules.rule import Example, Rule, record

_IP = "192.0.2.1"
_DS = "12345 13 2 " + "AB" * 32
_CHILD = 'resource "aws_route53_zone" "sub" {\n  name = "sub.example.com"\n}\n'
_DELEGATION = record("sub", "NS", "ns.example.net")

RELATIVE_TARGET = Rule(
    "relative-target",
    "warning",
    "The target is not a full name",
    "Unlike a zone file, Route 53 takes every target as a full name, and `@` means nothing to it.",
    Example([record("", "MX", "10 mail")]),
)
TARGET_MISSING = Rule(
    "target-missing",
    "warning",
    "The target does not exist",
    "A record, or an SPF policy's `include`, points into a known zone, where no record or wildcard answers. "
    "The host of an MX, NS or SRV needs an address.",
    Example([record("", "MX", "10 mail.example.com")]),
)
TARGET_IS_CNAME = Rule(
    "target-is-cname",
    "warning",
    "The target is a CNAME",
    "The host of an MX, NS or SRV must have an address of its own (RFC 2181 and RFC 2782).",
    Example([record("", "MX", "10 mail.example.com"), record("mail", "CNAME", "mail.example.net")]),
)
CNAME_LOOP = Rule(
    "cname-loop",
    "warning",
    "The CNAME makes a loop",
    "A chain of CNAMEs that comes back to its start has no answer. Route 53 refuses some such loops.",
    Example([record("a", "CNAME", "b.example.com"), record("b", "CNAME", "a.example.com")]),
)
BELOW_DELEGATION = Rule(
    "below-delegation",
    "warning",
    "The record is below a delegation",
    "At and below a delegation, a zone serves only the NS, the DS and the addresses of name servers.",
    Example([_DELEGATION, record("www.sub", "A", _IP)]),
)
ZONE_DOUBLED = Rule(
    "zone-doubled",
    "warning",
    "The name has its zone twice",
    "The zone's name was probably added to a name that already had it.",
    Example([record("www.example.com.example.com", "A", _IP)]),
)
WRONG_ZONE = Rule(
    "wrong-zone",
    "warning",
    "The name belongs to another zone",
    "The name is a full one in another known zone, and this zone's name is added to it.",
    Example(
        [record("www.example.org", "A", _IP)],
        blocks='resource "aws_route53_zone" "other" {\n  name = "example.org"\n}\n',
    ),
)
STRAY_CHARACTER = Rule(
    "stray-character",
    "warning",
    "The name has a stray character",
    "White space, an invisible character, a quote or a separator in a name is usually left over from a "
    "file. A `*` is a wildcard only as the whole first label.",
    Example([record(" www", "A", _IP)]),
)
INVALID_SPF = Rule(
    "invalid-spf",
    "warning",
    "The SPF policy is not valid",
    "One term that receivers cannot read makes the whole policy fail, and no term after `all` counts.",
    Example([record("", "TXT", "v=spf1 inlcude:example.net -all")]),
)
DUPLICATE_SPF = Rule(
    "duplicate-spf",
    "warning",
    "The name has two SPF policies",
    "With more than one policy at a name, every SPF check fails.",
    Example([record("", "TXT", "v=spf1 a -all", "v=spf1 mx -all")]),
)
SPF_LOOKUPS = Rule(
    "spf-lookups",
    "warning",
    "The SPF policy needs too many lookups",
    "A check fails after ten lookups. Only the policy's own terms count here, not those that it includes.",
    Example([record("", "TXT", f"v=spf1 {' '.join(f'a:{n}.example.net' for n in range(11))} -all")]),
)
SPF_ALLOWS_ALL = Rule(
    "spf-allows-all",
    "warning",
    "The SPF policy lets anyone send",
    "`+all`, or `all` alone, approves every server on the internet.",
    Example([record("", "TXT", "v=spf1 +all")]),
)
SPF_TYPE = Rule(
    "spf-type",
    "warning",
    "The SPF policy is not in a TXT record",
    "Receivers read a policy only from TXT (RFC 7208), and this name has it only under the type SPF.",
    Example([record("", "SPF", "v=spf1 -all")]),
)
INVALID_DMARC = Rule(
    "invalid-dmarc",
    "warning",
    "The DMARC policy is not valid",
    "Receivers skip a policy, or a part of one, that is malformed, doubled or not at `_dmarc`.",
    Example([record("_dmarc", "TXT", "v=DMARC1; p=rejct")]),
)
INVALID_DKIM = Rule(
    "invalid-dkim",
    "warning",
    "The DKIM key is not valid",
    "Signatures fail if the key is malformed, cut short, spread over several values, or under 1,024 bits.",
    Example([record("mail._domainkey", "TXT", "v=DKIM1; k=rsa; p=MIIBIjANBgkq")]),
)
MIXED_NULL_MX = Rule(
    "mixed-null-mx",
    "warning",
    "A null MX is not alone",
    "`0 .` says that a name takes no mail, so it must be the only value (RFC 7505).",
    Example([record("", "MX", "0 .", "10 mail.example.net")]),
)
INVALID_CAA = Rule(
    "invalid-caa",
    "warning",
    "The CAA value is not valid",
    "A misspelled tag restricts nothing, and a malformed issuer allows no authority.",
    Example([record("", "CAA", '0 isue "ca.example.net"')]),
)
LAME_DELEGATION = Rule(
    "lame-delegation",
    "warning",
    "The servers do not host the zone",
    "An NS record names Route 53 servers other than those of the known zone. Whoever is given them can "
    "claim the name.",
    Example([record("sub", "NS", "ns-0.awsdns-00.com")], blocks=_CHILD, applied_blocks=_CHILD),
)
DS_WITHOUT_DELEGATION = Rule(
    "ds-without-delegation",
    "warning",
    "The DS has no delegation",
    "A DS means something only beside an NS record.",
    Example([record("sub", "DS", _DS)]),
)
DS_WITHOUT_SIGNING = Rule(
    "ds-without-signing",
    "warning",
    "The DS has no signing behind it",
    "While the parent has a DS, resolvers that validate reject every answer from a child that is not signed.",
    Example([_DELEGATION, record("sub", "DS", _DS)], blocks=_CHILD),
)
DS_WITHOUT_KEY = Rule(
    "ds-without-key",
    "warning",
    "The DS has no key behind it",
    "Resolvers that validate reject a signed child unless the parent has the DS of one of its active keys.",
    Example(
        [_DELEGATION, record("sub", "DS", _DS)],
        blocks=_CHILD + '\nresource "aws_route53_hosted_zone_dnssec" "sub" {\n'
        "  hosted_zone_id = aws_route53_zone.sub.zone_id\n}\n",
    ),
)
