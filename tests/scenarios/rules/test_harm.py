"""Changes that Route 53 accepts, and that take a name or its mail down."""

import json
import re
from collections import Counter

import pytest

from tests.support.project import ok, refused
from tests.support.route53 import LOOKED_UP, LOOKED_UP_ID, ZONE, Raw, apply, live, record, resource, write

IP = "192.0.2.1"
MISTAKES = (
    record("mx", "", "MX", "10 mail", "20 gone.example.com"),
    record("www", "www", "CNAME", "@"),
    record("spf", "", "TXT", "v=spf1 a -all", "v=spf1 ip4:999.1.1.1 inlcude:x.example +all"),
    record("dmarc", "_dmarc", "TXT", "v=DMARC1 p=rejct"),
    record("caa", "", "CAA", '0 isue "ca.example.net"'),
    record("l1", "l1", "CNAME", "l2.example.com"),
    record("l2", "l2", "CNAME", "l1.example.com"),
    record("sub", "sub", "NS", "ns.other.example"),
    record("hidden", "www.sub", "A", IP),
    record("db", "db", "CNAME", "db.example.net:5432"),
    record("twice", "a.example.com.example.com", "A", IP),
    record("space", " a", "A", IP),
)
FOUND = {
    "relative-target": 2,
    "target-missing": 1,
    "duplicate-spf": 1,
    "invalid-spf": 2,
    "spf-allows-all": 1,
    "invalid-dmarc": 1,
    "invalid-caa": 1,
    "cname-loop": 2,
    "below-delegation": 1,
    "target-not-a-host": 1,
    "zone-doubled": 1,
    "stray-character": 1,
}


def said(result):
    return Counter(re.findall(r"^ *Rule: (.*)", result.output, re.MULTILINE))


def test_mistakes_are_warned_of_once_and_audit_finds_them_later(project, aws):
    assert said(apply(project, aws, *MISTAKES)) == FOUND
    assert said(apply(project, aws, *MISTAKES, record("new", "new", "A", IP))) == {}
    audit = project.run("audit")
    assert (audit.code, said(audit)) == (0, FOUND)
    assert "No findings in 1 zone; 15 warnings" in audit.text
    strict = project.run("audit", "-strict", "-json", "-rule=cname-loop=off")
    report = json.loads(strict.stdout)
    assert (strict.code, report["warnings"]) == (2, [])
    assert Counter(item["kind"] for item in report["findings"]) == Counter(FOUND) - Counter({"cname-loop": 2})


def test_audit_folds_what_it_cannot_check(project, aws):
    apply(project, aws, record("out", Raw('"h${count.index}"'), "CNAME", "pages.example.net", count=40))
    text = ok(project, "audit")
    assert (text.count("outside target"), "and 37 more" in text, "41 not checked" in text) == (1, True, True)


def test_a_record_moved_to_the_wrong_zone(project, aws):
    def api(zone):
        return record("api", "api.prod.example", "A", IP, zone_id=Raw(f"aws_route53_zone.{zone}.zone_id"))

    zones = "".join(
        resource("aws_route53_zone", name, name=f"{name}.example") for name in ("prod", "staging")
    )
    assert said(apply(project, aws, api("prod"), zone=zones)) == {}
    write(project, api("staging"), zone=zones)
    plan = project.plan()
    assert (said(plan), "the record is api.prod.example.staging.example" in plan.text) == (
        {"wrong-zone": 1},
        True,
    )


FROM_CSV = record(
    "all",
    Raw("each.value.name"),
    Raw("each.value.type"),
    Raw("each.value.value"),
    for_each=Raw('{ for row in csvdecode(file("records.csv")) : row.name => row }'),
)


def test_a_file_that_has_only_its_header(project, aws):
    rows = "".join(f"h{n},A,{IP}\n" for n in range(199))
    project.write("records.csv", f"name,type,value\nexample.com,MX,10 mail.example.net\n{rows}")
    apply(project, aws, FROM_CSV)
    project.write("records.csv", "name,type,value\n")
    plan = project.plan()
    assert said(plan) == {"mass-change": 1, "last-mx-removed": 1}
    assert "deletes 200 of the 200 records in example.com" in plan.text
    project.write(".trueup.toml", 'rules.mass-change = "error"')
    assert "Error: Much of the zone changes" in refused(project, "apply", "-auto-approve")
    assert len(live(aws)) == 200
    project.write(".trueup.toml", "thresholds.mass_change_records = 201")
    assert said(project.plan()) == {"last-mx-removed": 1}


def test_a_value_from_a_file_is_quoted(project):
    project.write("records.csv", "name,type,value\nwww,A,192.0.2.1 \n")
    write(project, FROM_CSV)
    assert 'The value "192.0.2.1 " is not an IPv4 address' in refused(project, "plan")


def test_no_part_of_a_sensitive_value_is_shown(project, aws):
    project.env["TF_VAR_policy"] = "v=spf1 hunter2 -all"
    secret = 'variable "policy" { sensitive = true }\n'
    result = apply(project, aws, secret, record("spf", "", "TXT", Raw("var.policy")))
    audit = project.run("audit")
    assert said(result) == said(audit) == {"invalid-spf": 1}
    assert "hunter2" not in result.output + audit.output


def test_a_create_that_takes_over_shows_the_values_that_go(project, aws):
    zone = aws.create_zone("example.com")
    aws.put(zone, "example.com", "TXT", '"v=spf1 -all"', '"proof"')
    over = {"zone_id": LOOKED_UP_ID, "allow_overwrite": True}
    blocks = record("t", "", "TXT", "proof", **over), record("ns", "", "NS", "ns.example.net", **over)
    write(project, *blocks, zone=LOOKED_UP)
    plan = project.plan()
    assert said(plan) == {"unmanaged-overwritten": 1, "apex-ns-replaced": 1}
    assert 'These values go: "v=spf1 -all" To keep' in plan.text
    assert all(server in plan.text for server in aws.name_servers(zone))


def test_deleting_what_others_point_at(project, aws):
    other = resource("aws_route53_zone", "other", name="example.org")
    stays = other, record("mx", "", "MX", "10 mail.example.com", zone_id=Raw("aws_route53_zone.other.id"))
    assert said(apply(project, aws, *stays, record("mail", "mail", "A", IP))) == {}
    aws.put("example.com", "theirs.example.com", "CNAME", "mail.example.com")
    write(project, *stays)
    plan = project.plan()
    assert said(plan) == {"target-removed": 2}
    assert "example.org MX points at mail.example.com" in plan.text
    assert "theirs.example.com CNAME points at mail.example.com" in plan.text


def test_a_zone_that_is_only_pointed_into_is_read_once_and_may_be_denied(project, aws):
    zone = aws.create_zone("example.org")
    looked_up = ZONE + 'data "aws_route53_zone" "other" { name = "example.org" }\n'
    pointers = record("a", Raw('"a${count.index}"'), "CNAME", Raw('"h${count.index}.example.org"'), count=2)
    aws.put(zone, "h0.example.org", "A", IP)
    write(project, pointers, zone=looked_up)
    aws.log.clear()
    assert said(project.plan()) == {"target-missing": 1}
    assert aws.log.counts["ListResourceRecordSets"] == 1
    aws.fault("ListResourceRecordSets", "AccessDenied")
    assert said(project.plan()) == {}


@pytest.mark.real
def test_signing_that_stops_while_the_parent_has_the_ds(project, aws):
    child = Raw("aws_route53_zone.child.zone_id")
    key = "arn:aws:kms:us-east-1:123456789012:key/0f0e0d0c-0b0a-4908-8706-050403020100"
    stays = (
        resource("aws_route53_zone", "child", name="c.example.com"),
        record("ns", "c", "NS", ttl=60, records=Raw("aws_route53_zone.child.name_servers")),
        resource(
            "aws_route53_key_signing_key",
            "k",
            hosted_zone_id=child,
            key_management_service_arn=key,
            name="ksk",
        ),
    )
    ds = record("ds", "c", "DS", Raw("aws_route53_key_signing_key.k.ds_record"))
    signed = Raw("aws_route53_key_signing_key.k.hosted_zone_id")
    write(project, *stays, ds, resource("aws_route53_hosted_zone_dnssec", "c", hosted_zone_id=signed))
    project.init()
    assert said(project.apply(check=False)) == {}
    write(project, *stays, ds)
    assert said(project.plan())["ds-without-signing"] == 1
    aws.route53.disable_hosted_zone_dnssec(HostedZoneId=aws.zone_id("c.example.com"))
    assert said(project.run("audit")) == {"ds-without-signing": 1}
