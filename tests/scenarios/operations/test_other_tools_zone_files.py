"""`adopt -from` on the files of cli53, Windows and dig, and `export` as input for diff."""

import pytest

from tests.scenarios.operations.test_zone_files import adopt_file, contents
from tests.support.project import ok, refused

CHECK = "0a1b2c3d-0000-4000-8000-000000000001"

CLI53 = r"""$ORIGIN example.com.
@ 300 IN A 192.0.2.1 ; AWS load balancer, once
www 86400 AWS ALIAS A @ $self false
    86400 AWS ALIAS TXT note $self true
note 60 IN TXT "a ; AWS routing=b"
cdn 86400 AWS ALIAS A d1.cloudfront.net. Z2FDTNDATAQYW2 false
app 60 IN A 192.0.2.1 ; AWS routing="WEIGHTED" weight=100 identifier="live; \"new\""
app 60 IN A 192.0.2.3 ; AWS routing="WEIGHTED" weight=100 identifier="live; \"new\""
app 60 IN A 192.0.2.2 ; AWS routing="WEIGHTED" weight=0 identifier="spare"
;app 60 IN A 192.0.2.9 ; AWS routing="WEIGHTED" weight=1 identifier="retired"
db 86400 AWS ALIAS A app.example.com. $self true ; AWS routing="FAILOVER" failover="PRIMARY" identifier="p"
db 60 IN A 192.0.2.4 ; AWS routing="FAILOVER" failover="SECONDARY" identifier="s"
near 60 IN A 192.0.2.5 ; AWS routing="LATENCY" region="eu-west-1" identifier="eu"
geo 60 IN A 192.0.2.6 ; AWS routing="GEOLOCATION" countryCode="US" subdivisionCode="CA" identifier="ca"
geo 60 IN A 192.0.2.7 ; AWS routing="GEOLOCATION" continentCode="EU" identifier="eu"
geo 60 IN A 192.0.2.8 ; AWS routing="GEOLOCATION" countryCode="*" identifier="rest"
many 60 IN A 192.0.2.9 ; AWS routing="MULTIVALUE" identifier="one"
"""

WINDOWS = """\
;
;  Database file example.com.dns for example.com zone.
;

@                       IN  SOA dc1.example.com. hostmaster.example.com. (
                        \t\t41           ; serial number
                        \t\t900          ; refresh
                        \t\t600          ; retry
                        \t\t86400        ; expire
                        \t\t3600       ) ; default TTL
@                       NS\tdc1.example.com.
@                       0\tWINS\tL2 C900 (
                        \t10.0.0.9 )
                        [AGE:3600001]\t600\tA\t10.0.0.1
; Büro
desk                    [AGE:3600002]\t1200\tA\t10.0.0.5
dc1                     A\t10.0.0.1
                        TXT\t( "a; b" )
"""

TRANSFER = """\
; <<>> DiG 9.18.1 <<>> @ns1.example.net example.com AXFR
example.com. 900 IN SOA ns1.example.net. h.example.net. 7 1 1 1 60
example.com. 900 IN RRSIG SOA 13 2 900 20300101000000 20290101000000 1 example.com. AAAA
example.com. 60 IN NSEC sub.example.com. A SOA RRSIG NSEC DNSKEY TYPE65534
example.com. 60 IN DNSKEY 257 3 13 ( AAAA
    AAAA ) ; KSK; alg = ECDSAP256SHA256
example.com. 0 IN TYPE65534 \\# 5 0D00010001
example.com. 60 IN A 192.0.2.1
example.com. 60 IN TYPE46 \\# 1 00
sub.example.com. 60 IN NS ns.example.net.
sub.example.com. 60 IN DS 1 13 1 00112233445566778899aabbccddeeff00112233
example.com. 900 IN SOA ns1.example.net. h.example.net. 7 1 1 1 60
key. 0 ANY TSIG hmac-sha256. 1 300 3 AAAA 1 NOERROR 0
"""


def test_cli53s_routing_and_aliases(project, aws):
    adopt_file(project, CLI53)
    project.apply()
    sets = contents(aws, aws.zone_id("example.com"), "example.com")
    settings = {}
    for (name, type, set_id), (rrset, values) in sets.items():
        rest = {key: rrset[key] for key in rrset.keys() - {"Name", "Type", "SetIdentifier", "TTL"}}
        if alias := rest.pop("AliasTarget", None):
            values = (alias["DNSName"], alias["HostedZoneId"], alias["EvaluateTargetHealth"])
        settings[name.split(".")[0], type, set_id] = values, rest
    assert settings == {
        ("example", "A", None): ({"192.0.2.1"}, {}),
        ("www", "A", None): (("example.com.", "own", False), {}),
        ("www", "TXT", None): (("note.example.com.", "own", True), {}),
        ("note", "TXT", None): ({(b"a ; AWS routing=b",)}, {}),
        ("cdn", "A", None): (("d1.cloudfront.net.", "Z2FDTNDATAQYW2", False), {}),
        ("app", "A", 'live; "new"'): ({"192.0.2.1", "192.0.2.3"}, {"Weight": 100}),
        ("app", "A", "spare"): ({"192.0.2.2"}, {"Weight": 0}),
        ("db", "A", "p"): (("app.example.com.", "own", True), {"Failover": "PRIMARY"}),
        ("db", "A", "s"): ({"192.0.2.4"}, {"Failover": "SECONDARY"}),
        ("near", "A", "eu"): ({"192.0.2.5"}, {"Region": "eu-west-1"}),
        ("geo", "A", "ca"): ({"192.0.2.6"}, {"GeoLocation": {"CountryCode": "US", "SubdivisionCode": "CA"}}),
        ("geo", "A", "eu"): ({"192.0.2.7"}, {"GeoLocation": {"ContinentCode": "EU"}}),
        ("geo", "A", "rest"): ({"192.0.2.8"}, {"GeoLocation": {"CountryCode": "*"}}),
        ("many", "A", "one"): ({"192.0.2.9"}, {"MultiValueAnswer": True}),
    }


def test_cli53s_health_check(project):
    comment = f'AWS routing="FAILOVER" failover="PRIMARY" healthCheckId="{CHECK}" identifier="p"'
    adopt_file(project, f"db 60 IN A 192.0.2.1 ; {comment}")
    assert f'health_check_id = "{CHECK}"' in (project.dir / "zone.tf").read_text()


def test_nothing_is_read_in_part(project):
    lines = {
        'a 60 A 192.0.2.1 ; AWS routing="CIDR" identifier="a"': "routing must be one of",
        'b 60 A 192.0.2.1 ; AWS routing="WEIGHTED" identifier="a"': "has no weight",
        'c 60 A 192.0.2.1 ; AWS routing="WEIGHTED" weight=1': "has no identifier",
        'd 60 A 192.0.2.1 ; AWS routing="MULTIVALUE" identifier="a" bias=1': "has no bias",
        'e 60 A 192.0.2.1 ; AWS routing="WEIGHTED" weight=x identifier="a"': "whole number",
        'f 60 A 192.0.2.1 ; AWS routing="WEIGHTED" weight=256 identifier="a"': "Rule: out-of-range",
        'g 60 A 192.0.2.1 ; AWS routing="MULTIVALUE" identifier="a': "no partner",
        '; AWS routing="MULTIVALUE" identifier="a"': "has no record",
        "h 60 AWS ALIAS A www $self": "An alias needs",
        '_dmarc 60 TXT v=DMARC1; p=none; rua="mailto:a@example.com"': "Quote it",
        "i 60 TXT v=DMARC1 ; p=none": "Quote it",
        "j 60 TXT ( one;two\n)": "Quote it",
        'k 60 TXT v=spf1 "-all"': "Quote it",
        "l 60 CAA 0 issue ca.example.net; account=1": "Quote it",
        "m 60 TXT \u201cword\u201d": "curly quotes",
        "n\u00a0 60 A 192.0.2.1": "U+00A0",
        "@ 60 SOA a. b. 1 1 1 1 1 o 60 A 192.0.2.1": "more than seven fields",
    }
    for line, cause in lines.items():
        assert cause in adopt_file(project, line, run=refused), line


def test_a_remark_is_no_part_of_a_value(project, aws):
    lines = ["a 60 TXT word ; a remark", 'b 60 HTTPS 1 . alpn="h2" ; "odd', 'a 60 TXT "word"']
    assert "Left out: a.example.com TXT (1). An earlier line" in adopt_file(project, "\n".join(lines))
    project.apply()
    assert aws.records("example.com", apex=False) == {
        ("a.example.com", "TXT"): ['"word"'],
        ("b.example.com", "HTTPS"): ['1 . alpn="h2"'],
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_windows_export(project, aws, encoding):
    text = adopt_file(project, WINDOWS.replace("\n", "\r\n").encode(encoding))
    assert "WINS (1)" in text and "aging stamps (2)" in text and "SOA (1), NS (1)" in text
    project.apply()
    sets = contents(aws, aws.zone_id("example.com"), "example.com")
    assert {key[:2]: (rrset["TTL"], values) for key, (rrset, values) in sets.items()} == {
        ("example.com.", "A"): (600, {"10.0.0.1"}),
        ("desk.example.com.", "A"): (1200, {"10.0.0.5"}),
        ("dc1.example.com.", "A"): (3600, {"10.0.0.1"}),
        ("dc1.example.com.", "TXT"): (3600, {(b"a; b",)}),
    }


def test_what_windows_leaves_ambiguous_is_not_guessed(project):
    text = adopt_file(project, (WINDOWS + 'a TXT "Büro"\nb\\040c A 10.0.0.2').encode("cp1252"), run=refused)
    assert text.count("Error:") == 2 and "Save the file as UTF-8" in text and "octal or decimal" in text


def test_the_transfer_of_a_signed_zone(project, aws):
    text = adopt_file(project, TRANSFER)
    assert text.count("Warning") == 1 and "RRSIG (2), NSEC (1), DNSKEY (1), TYPE65534 (1)" in text
    assert "SOA (2)" in text and "TSIG (1)" in text
    project.apply()
    kept = {("example.com", "A"), ("sub.example.com", "NS"), ("sub.example.com", "DS")}
    assert aws.records("example.com", apex=False).keys() == kept


def test_a_transfer_that_broke_off(project):
    start = "\n".join(TRANSFER.splitlines()[:-2])
    assert "The transfer is not complete" in adopt_file(project, start, run=refused)


@pytest.mark.parametrize(
    ("target", "alias", "zone_id"),
    [
        ("d1.cloudfront.net.", "d1.cloudfront.net.", "Z2FDTNDATAQYW2"),
        (
            "example.com.s3-website-us-east-1.amazonaws.com.",
            "s3-website-us-east-1.amazonaws.com.",
            "Z3AQBSTGFYJSTF",
        ),
    ],
)
def test_an_apex_cname_is_offered_an_alias(project, target, alias, zone_id):
    line = f"example.com. AWS ALIAS A {alias} {zone_id} false"
    assert line in adopt_file(project, f"@ 60 CNAME {target}", run=refused)
    adopt_file(project, line)
    assert f'= "{zone_id}"' in (project.dir / "zone.tf").read_text()


def test_exports_of_equal_zones_differ_only_in_their_servers(project, aws):
    lines = [f"a 60 A 192.0.2.{host}" for host in (2, 3, 1)]
    lines += [f'b 60 A 192.0.2.{host} ; AWS routing="WEIGHTED" weight=1 identifier="w"' for host in (5, 4)]
    adopt_file(project, "\n".join(lines))
    project.apply()
    first = aws.zone_id("example.com")
    second = aws.create_zone("example.com")
    aws.put(second, "a.example.com", "A", "192.0.2.3", "192.0.2.2", "192.0.2.1", ttl=60)
    one, other = (ok(project, "export", id).splitlines() for id in (first, second))
    assert '"records": ["192.0.2.4", "192.0.2.5"]' in one[-1]
    assert one[-4:-1] == other[-3:] == [f"a.example.com.\t60\tIN\tA\t192.0.2.{host}" for host in (1, 2, 3)]
