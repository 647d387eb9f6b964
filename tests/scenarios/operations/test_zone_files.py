"""`export`, `adopt -from`, and what adopt leaves out."""

import os
from random import Random

import dns.zone
import pytest

from tests.scenarios.operations.zones import ZONE_NAMES, fill
from tests.support.project import ok, refused
from trueup.dns import rdata

SEEDS = int(os.environ.get("ADOPT_SEEDS", 4))
KEY = "k" * 300

REGISTRAR = f"""\
; Domain: example.com
$ORIGIN example.com.
@\t600\t IN \tSOA\tns1.registrar.example.\tdns.registrar.example. (
\t\t2026010100 ; serial
\t\t28800 7200 604800 600
\t\t)
@\t3600\t IN \tNS\tns1.registrar.example.
@\t600\t IN \tA\t192.0.2.1
\t600\t IN \tA\t192.0.2.2
WWW\t1h\t IN \tCNAME\t@
@\t3600\t IN \tMX\t10\tmail
_sip._tls.@\t3600\t IN \tSRV\t100\t1\t443\tsip.example.net.
s._domainkey\t3600\t IN \tTXT\t"v=DKIM1; p={KEY}"
note\t3600\t IN \tTXT\t"${{x}} \\"q\\" \\059 \\195\\169 é" "two"
straße\t60\t IN \tA\t192.0.2.3
$GENERATE 1-2 h$ 60 A 192.0.2.$
$ORIGIN sub.example.com.
@\t3600\t IN \tNS\tns.example.net."""

CLOUDFLARE = """\
;; Domain:     example.com.
example.com\t3600\tIN\tSOA\ta.ns.cloudflare.com. dns.cloudflare.com. 2049 10000 2400 604800 3600
example.com.\t86400\tIN\tNS\ta.ns.cloudflare.com.
example.com.\t1\tIN\tA\t192.0.2.1 ; the shop cf_tags=cf-proxied:true
*.example.com.\t1\tIN\tA\t192.0.2.2 ; cf_tags=cf-proxied:false
"""


def adopt_file(project, text, *flags, run=ok, zone="example.com"):
    (project.dir / "db").write_bytes(text if isinstance(text, bytes) else text.encode())
    return " ".join(run(project, "adopt", zone, "-from=db", "-out=zone.tf", *flags).split())


def contents(aws, id, zone):
    """Whatever the zone's id and the spelling of values."""
    sets = {}
    for found in aws.record_sets(id):
        if found["Type"] == "SOA" or (found["Type"], found["Name"]) == ("NS", f"{zone}."):
            continue
        values = {rdata.meaning(found["Type"], each["Value"]) for each in found.pop("ResourceRecords", ())}
        if "AliasTarget" in found:
            found["AliasTarget"]["HostedZoneId"] = found["AliasTarget"]["HostedZoneId"].replace(id, "own")
        if not found.get("GeoProximityLocation", {}).get("Bias", True):
            del found["GeoProximityLocation"]["Bias"]
        sets[found["Name"], found["Type"], found.get("SetIdentifier")] = found, values
    return sets


@pytest.mark.parametrize("seed", range(SEEDS))
def test_any_zone_survives_export_adopt_and_apply(project, aws, seed):
    zone = ZONE_NAMES[seed % len(ZONE_NAMES)]
    id = aws.create_zone(zone)
    fill(aws, Random(seed), id, zone, attempts=100)
    text = ok(project, "export", id)
    assert not aws.log.writes
    assert len(dns.zone.from_text(text, check_origin=False).nodes) > 5 and "; trueup 1 " in text

    adopt_file(project, text, zone=zone)
    project.apply()
    [new] = aws.account.zones.keys() - {id}
    assert contents(aws, new, zone) == contents(aws, id, zone)


@pytest.mark.parametrize("save", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_registrars_export(project, aws, save):
    assert "Warning" not in adopt_file(project, save(REGISTRAR))
    assert not aws.log.writes
    project.apply()
    assert aws.records("example.com", apex=False) == {
        ("example.com", "A"): ["192.0.2.1", "192.0.2.2"],
        ("example.com", "MX"): ["10 mail.example.com."],
        ("www.example.com", "CNAME"): ["example.com."],
        ("_sip._tls.example.com", "SRV"): ["100 1 443 sip.example.net."],
        ("s._domainkey.example.com", "TXT"): [f'"v=DKIM1; p={KEY[:244]}" "{KEY[244:]}"'],
        ("note.example.com", "TXT"): ['"${x} \\"q\\" ; \\303\\251 \\303\\251" "two"'],
        ("xn--strae-oqa.example.com", "A"): ["192.0.2.3"],
        ("h1.example.com", "A"): ["192.0.2.1"],
        ("h2.example.com", "A"): ["192.0.2.2"],
        ("sub.example.com", "NS"): ["ns.example.net."],
    }
    assert "ns1.registrar.example." not in aws.records("example.com")["example.com", "NS"]


def test_cloudflares_export(project, aws):
    text = adopt_file(project, CLOUDFLARE)
    assert text.count("Warning") == 1 and "A record was proxied on db line 4" in text
    project.apply()
    assert [found["TTL"] for found in aws.record_sets("example.com") if found["Type"] == "A"] == [300, 300]


def test_one_run_names_every_line_that_cannot_be_held(project):
    lines = {
        "@ 60 A Parked": "cannot be read",
        "@ 60 ALIAS host.example.net.": "'ALIAS'",
        "$INCLUDE other.zone": "$INCLUDE is not followed",
        "_dmarc 60 TXT v=DMARC1; p=none": "Quote it",
        '; trueup 2 {"name": "a"}': "A newer trueup",
        '; trueup 1 {"name": "a", "type": "A", "ttl": "long"}': "does not describe a record",
        "$GENERATE 1-70000 h$ 60 A 192.0.2.1": "more than 65,536",
        "@ 60 CNAME host.example.net.": "Rule: cname-at-apex",
        "host 60 HINFO a b": "Rule: invalid-type",
        "www.example.net. 60 A 192.0.2.1": "is not in the zone",
        "* 60 NS ns.example.net.": "Rule: wildcard-ns",
        "long 4294967295 A 192.0.2.1": "Rule: out-of-range",
        "both 60 CNAME a.example.net.": "Rule: cname-conflict",
    }
    text = adopt_file(project, "\n".join([*lines, "both 60 A 192.0.2.1"]), run=refused)
    for number, cause in enumerate(lines.values(), 1):
        assert cause in text.partition(f"db line {number}:")[2].partition("db line")[0], cause
    assert not (project.dir / "zone.tf").exists()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'a 60 A 192.0.2.1\nb 60 TXT "open\nc 60 A 192.0.2.1', "on db line 2"),
        (b"a 60 TXT ( x\n", "no partner"),
        ("a 60 A 192.0.2.1".encode("utf-16-le"), "Save it as UTF-8"),
        (b"; nothing\n", "has no records"),
        (b"a A 192.0.2.1\n", "TTL"),
    ],
)
def test_a_damaged_file_is_named(project, data, cause):
    assert cause in adopt_file(project, data, run=refused)


def test_what_is_doubtful_gets_a_warning(project):
    lines = ["a 60 A 192.0.2.1", "a 30 A 192.0.2.2", "@ 60 MX 1 mx.example.net", "@ 60 DNSKEY 256 3 13 AAAA"]
    text = adopt_file(project, "\n".join([*lines, "@ 60 MX 2 a.b", "a.b 60 A 192.0.2.1"]))
    assert text.count("Warning") == 3 and "get the lowest" in text and "DNSSEC" in text
    assert "It is read as mx.example.net.example.com" in text
    assert "ttl     = 30\n" in (project.dir / "zone.tf").read_text()


def test_a_file_is_graded_as_a_plan_is(project):
    lines = "* 60 NS ns.example.net.\na 60 CNAME b.example.net.\na 60 CNAME c.example.net.\n"
    project.write(".trueup.toml", '[rules]\nwildcard-ns = "error"\n')
    text = adopt_file(project, lines, run=refused)
    assert text.count("Error:") == 2 and "Rule: too-many-values" in text
    project.write(".trueup.toml", "strict = true\n")
    assert "Warning: A wildcard cannot delegate" in adopt_file(project, lines, "-exclude=a")


def test_exclude_takes_full_and_short_names(project):
    lines = ["@ 60 CNAME a.example.net.", "a.dev 60 A 192.0.2.1", "old 60 A 192.0.2.1", "new 60 A 192.0.2.1"]
    text = adopt_file(project, "\n".join(lines), "-exclude=@", "-exclude=*.DEV", "-exclude=old.example.com.")
    assert "and 1 record to" in text and "Left out 3 records for -exclude" in text


def test_records_of_external_dns_stay_with_it(project, aws):
    id = aws.create_zone("example.com")
    markers = ["same", "a-typed", "txt-prefixed", "edns.cname-alias", "aaaa-six", "a-gone"]
    for name in markers:
        aws.put(id, f"{name}.example.com", "TXT", '"heritage=external-dns,external-dns/owner=k8s"')
    for name in ["same", "typed", "prefixed", "alias", "six", "mine", "tmp"]:
        aws.put(id, f"{name}.example.com", "A", "192.0.2.1")
    aws.put(id, "six.example.com", "AAAA", "2001:db8::1")
    aws.put(id, "example.com", "A", "192.0.2.1")

    text = ok(project, "adopt", "example.com", "-out=zone.tf", "-exclude=tmp")
    assert "Records of external-dns are left out" in text and "six.example.com AAAA" in text
    project.apply()
    adopted = {found["name"] for found in project.state()["resources"]}
    apex = {"example_com", "example_com_a", "example_com_ns", "example_com_soa"}
    assert adopted == apex | {"mine_example_com_a", "six_example_com_a"}
