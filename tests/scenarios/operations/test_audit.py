"""The audit command."""

import json

import pytest

from trueup.project.all_rules import RULES
from trueup.sandbox.route53 import service_zones

MAIN = 'resource "aws_route53_zone" "main" { name = "example.com" }\n'
CHILD = """
resource "aws_route53_zone" "dev" { name = "dev.example.com" }
resource "aws_route53_record" "dev" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "dev"
  type    = "NS"
  ttl     = 60
  records = aws_route53_zone.dev.name_servers
}
"""


def record(name, value, zone="aws_route53_zone.main.zone_id", type="A"):
    return f"""
resource "aws_route53_record" "{name}" {{
  zone_id = {zone}
  name    = "{name}"
  type    = "{type}"
  ttl     = 60
  records = [{value}]
}}
"""


class Audit:
    def __init__(self, project, aws, *flags):
        aws.log.clear()
        files = {path: path.read_bytes() for path in project.dir.iterdir() if path.is_file()}
        result = project.run("audit", "-json", *flags)
        assert not result.errors
        assert not aws.log.writes
        assert files == {path: path.read_bytes() for path in project.dir.iterdir() if path.is_file()}
        self.report = json.loads(result.stdout)
        assert result.code == (2 if self.report["findings"] else 0)
        assert all(item["evidence"] and item["fix"] for item in self.report["findings"])
        assert all(item["rule"] in RULES for item in (*self.report["findings"], *self.report["warnings"]))
        self.findings, self.not_checked, self.information = (
            {(item["kind"], (item["name"] or "").removesuffix(".example.com")) for item in self.report[part]}
            for part in ("findings", "not_checked", "information")
        )
        self.not_checked.discard(("delegation", "example.com"))  # its registrar's

    def evidence(self, name):
        items = (*self.report["findings"], *self.report["not_checked"], *self.report["information"])
        return next(item["evidence"] for item in items if item["name"] == f"{name}.example.com")


@pytest.fixture
def audit(project, aws):
    def run(*flags):
        return Audit(project, aws, *flags)

    return run


def apply(project, *blocks):
    project.write("main.tf", "".join(blocks))
    project.apply()


def put(aws, name, type, *values, zone="example.com"):
    aws.put(zone, f"{name}.example.com", type, *values)


def test_drift_and_unmanaged_records_are_no_findings(project, aws, audit):
    apply(project, MAIN, CHILD, record("a", '"192.0.2.1"'), record("b", 'sensitive("192.0.2.9")'))
    put(aws, "a", "A", "192.0.2.2")
    put(aws, "b", "A", "192.0.2.8")
    put(aws, "c", "TXT", '"x"')
    aws.route53.update_hosted_zone_comment(Id=aws.zone_id("dev.example.com"), Comment="other")
    found = audit()
    assert not found.findings
    assert found.information == {("drift", "a"), ("drift", "b"), ("drift", "dev"), ("unmanaged", "c")}
    assert found.not_checked == {("outside_target", "a"), ("outside_target", "b")}
    assert found.report["information"][1] == {
        "kind": "drift",
        "rule": "drift",
        "zone_id": aws.zone_id("example.com"),
        "name": "a.example.com",
        "type": "A",
        "set_identifier": None,
        "address": "aws_route53_record.a",
        "evidence": "The state has 192.0.2.1 (TTL 60), and Route 53 has 192.0.2.2 (TTL 300).",
        "fix": 'Run "trueup apply" to put it back, or make the same change in the configuration.',
        "claimable": False,
    }
    text = project.run("audit").text
    assert text.endswith("No findings in 2 zones; 3 not checked.")
    assert not any(secret in text + json.dumps(found.report) for secret in ("192.0.2.8", "192.0.2.9"))


def test_delegations(project, aws, audit):
    apply(project, MAIN, CHILD)
    aws.put("dev.example.com", "dev.example.com", "NS", "ns1.example.net.")
    for name in ("right", "copied", "stale"):
        aws.create_zone(f"{name}.example.com")
    put(aws, "right", "NS", *(server.upper() for server in aws.name_servers("right.example.com")))
    aws.unguard("example.com")
    put(aws, "stale", "NS", *aws.name_servers("right.example.com"))
    for zone in ("example.com", "copied.example.com"):
        put(aws, "copied", "NS", *aws.name_servers("right.example.com"), zone=zone)
    put(aws, "theirs", "NS", "ns1.example.net.")
    found = audit()
    assert found.findings == {("delegation", name) for name in ("dev", "stale", "copied")}
    assert found.not_checked == {("delegation", "theirs")}
    assert all(s in found.evidence("dev") for s in ("ns1.example.net", *aws.name_servers("dev.example.com")))
    result = project.run("audit")
    assert result.code == 2 and "Fix: Set the parent's NS record to ns1.example.net" in result.text

    aws.deny("ListHostedZones")
    found = audit()
    assert found.findings == {("delegation", "dev")}
    assert found.not_checked == {("delegation", name) for name in ("right", "copied", "stale", "theirs")}


def test_a_parent_that_the_configuration_does_not_write_to(project, aws, audit):
    aws.create_zone("example.com")
    names = ("gone", "lost", "right", "wrong", "a.theirs")
    apply(
        project, *(f'resource "aws_route53_zone" "{n[-4:]}" {{ name = "{n}.example.com" }}\n' for n in names)
    )
    for name in ("gone", "right"):
        put(aws, name, "NS", *aws.name_servers(f"{name}.example.com"))
    for name in ("wrong", "theirs"):
        put(aws, name, "NS", "ns1.example.net.")
    aws.route53.delete_hosted_zone(Id=aws.zone_id("gone.example.com"))
    found = audit()
    assert found.findings == {("delegation", name) for name in ("gone", "lost", "wrong")}
    assert found.not_checked == {("delegation", "a.theirs"), ("zone", "")}
    assert "no longer exists" in found.evidence("gone") and "does not delegate" in found.evidence("lost")


def test_missing_names(project, aws, audit):
    apply(project, MAIN, CHILD)
    put(aws, "www", "TXT", '"x"')
    put(aws, "*.wild", "TXT", '"x"')
    put(aws, "x.below.wild", "TXT", '"x"')
    put(aws, "api.dev", "TXT", '"x"', zone="dev.example.com")
    put(aws, "theirs", "NS", "ns1.example.net.")
    fine = {"plain": "WWW", "deep": "a.b.wild", "child": "api.dev"}
    missing = {"none": "nothing", "empty": "below.wild", "hidden": "y.below.wild", "lost": "web.dev"}
    for name, target in (fine | missing | {"far": "x.theirs"}).items():
        put(aws, name, "CNAME", f"{target}.example.com")
    put(aws, "out", "CNAME", "pages.example.net")
    id = aws.zone_id("example.com")
    for name in ("alias", "broken"):
        put(aws, f"{name}-target", "TXT", '"x"')
        alias = {"HostedZoneId": id, "DNSName": f"{name}-target.example.com", "EvaluateTargetHealth": False}
        aws.put(id, f"{name}.example.com", "TXT", AliasTarget=alias)
    aws.delete(id, "broken-target.example.com", "TXT")
    put(aws, "broken-target", "MX", "0 .")
    found = audit()
    assert found.findings == {("missing_target", name) for name in (*missing, "broken")}
    assert found.not_checked == {
        ("outside_target", "far"),
        ("outside_target", "out"),
        ("delegation", "theirs"),
    }


def test_a_private_zone_is_judged_by_what_its_vpc_sees(project, aws, audit):
    private = 'resource "aws_route53_zone" "in" {\n name = "example.com"\n vpc { vpc_id = "vpc-1" }\n}\n'
    apply(project, MAIN, private, record("www", '"x"', type="TXT"))
    (id,) = [zone.id for zone in aws.account.zones.values() if zone.vpcs]
    aws.create_zone("db.example.com", VPC={"VPCRegion": "us-east-1", "VPCId": "vpc-1"})
    put(aws, "a", "CNAME", "www.example.com", zone=id)
    put(aws, "b", "CNAME", "x.db.example.com", zone=id)
    found = audit()
    assert (found.findings, found.not_checked) == ({("missing_target", "a")}, {("outside_target", "b")})

    aws.deny("ListHostedZones")
    found = audit()
    assert (found.findings, found.not_checked) == (set(), {("outside_target", "a"), ("outside_target", "b")})


def test_a_plan_and_an_audit_report_a_missing_target_under_one_rule(project, aws, audit):
    """`b` exists through `a.b`, so the wildcard does not answer for `x.b`."""
    wildcard = record("any", '"x"', type="TXT").replace('name    = "any"', 'name    = "*"')
    below = record("below", '"x"', type="TXT").replace('name    = "below"', 'name    = "a.b"')
    cname = record("www", '"x.b.example.com"', type="CNAME")
    project.write("main.tf", MAIN + wildcard + below + cname)
    assert "Rule: target-missing" in project.apply().output
    [finding] = audit().report["findings"]
    assert (finding["kind"], finding["rule"]) == ("missing_target", "target-missing")
    [warning] = audit("-rule=target-missing=warning").report["warnings"]
    assert warning == finding
    assert not audit("-rule=target-missing=off").findings
    assert not audit("-elsewhere=x.b.*").findings


def test_the_rules_of_an_audit_can_be_graded_and_ignored(project, aws, audit):
    ignored = "\n# trueup:ignore address-not-held" + record("a", f'"{name_of("192.0.2.1")}"', type="CNAME")
    apply(project, MAIN, ignored, record("b", f'"{name_of("192.0.2.2")}"', type="CNAME"))
    aws.create_zone("sub.example.com")
    put(aws, "sub", "NS", "ns.example.net.")
    assert audit("-rule=address-not-held=error").findings == {("address", "b"), ("delegation", "sub")}
    project.write(".trueup.toml", '[rules]\ndelegation-mismatch = "off"\n')
    report = audit().report
    assert (report["findings"], [item["kind"] for item in report["warnings"]]) == ([], ["address"])


def test_only_what_is_sensitive_is_hidden(project, aws, audit):
    zone = 'resource "aws_route53_zone" "hidden" { name = sensitive("merger.example.com") }\n'
    named = record("a", '"gone.example.com"', type="CNAME").replace('= "a"', '= sensitive("launch")')
    apply(project, MAIN, zone, named, record("b", 'sensitive("example")', type="TXT"))
    put(aws, "merger", "NS", "ns.example.net.")
    put(aws, "b", "TXT", '"edited"')
    put(aws, "open", "CNAME", "nothing.merger.example.com")
    put(aws, "launch-day", "TXT", '"x"', zone="example.com")
    found = audit()
    assert {kind for kind, _ in found.findings} == {"delegation", "missing_target"}
    assert ("missing_target", "open") in found.findings and ("drift", "b") in found.information
    assert ("unmanaged", "launch-day") in found.information
    text = project.run("audit").output + json.dumps(found.report)
    assert not any(secret in text for secret in ("merger", "launch.", "edited"))


def instance(aws, region="us-east-1"):
    ec2 = aws.client("ec2", region)
    (made,) = ec2.run_instances(ImageId="ami-12345678", MinCount=1, MaxCount=1)["Instances"]
    return ec2.describe_instances(InstanceIds=[made["InstanceId"]])["Reservations"][0]["Instances"][0]


def name_of(ip, region="compute-1"):
    return f"ec2-{ip.replace('.', '-')}.{region}.amazonaws.com"


def test_ec2_addresses(project, aws, audit):
    apply(project, MAIN)
    running, stopped, far = instance(aws), instance(aws), instance(aws, "eu-west-1")
    ips = {"running": running, "stopped": stopped, "far": far}
    ips = {name: found["PublicIpAddress"] for name, found in ips.items()}
    ips |= {"elastic": aws.client("ec2").allocate_address()["PublicIp"], "foreign": "203.0.113.1"}
    for name, ip in ips.items():
        put(aws, name, "A", ip)
    for name in ("running", "stopped", "elastic"):
        put(aws, f"{name}-dns", "CNAME", name_of(ips[name]))
    put(aws, "far-dns", "CNAME", name_of(ips["far"], "eu-west-1.compute"))
    aws.client("ec2").stop_instances(InstanceIds=[stopped["InstanceId"]])
    found = audit()
    assert not found.findings and [item["rule"] for item in found.report["warnings"]] == ["address-not-held"]
    assert audit("-rule=address-not-held=error").findings == {("address", "stopped-dns")}
    assert found.not_checked == {("outside_target", name) for name in ("stopped", "far", "foreign")}
    assert not audit("-elsewhere=EC2-*", "-rule=address-not-held=error").findings

    state = project.state()
    for name, region in (("stopped", "us-east-1"), ("far", "eu-west-1")):
        attributes = {"public_ip": ips[name], "arn": f"arn:aws:ec2:{region}:123456789012:instance/i-1"}
        instances = [{"schema_version": 1, "attributes": attributes}]
        state["resources"].append(
            state["resources"][0] | {"type": "aws_instance", "name": name, "instances": instances}
        )
    project.write("terraform.tfstate", json.dumps(state))
    found = audit()
    assert found.findings == {("address", "stopped"), ("address", "stopped-dns")}
    assert found.not_checked == {("outside_target", "foreign")}
    assert "public_ip of aws_instance.stopped" in found.evidence("stopped")
    assert aws.log.counts["DescribeInstances"] == 2

    aws.deny("DescribeAddresses")
    found = audit()
    assert not found.findings and {("address", "stopped"), ("address", "stopped-dns")} <= found.not_checked
    assert "AccessDenied" in found.evidence("stopped")


def test_load_balancers(project, aws, audit):
    def classic(name):
        listener = {"Protocol": "http", "LoadBalancerPort": 80, "InstancePort": 80}
        return aws.client("elb").create_load_balancer(
            LoadBalancerName=name, Listeners=[listener], AvailabilityZones=["us-east-1a"]
        )["DNSName"]

    def modern(name, region):
        subnets = [subnet["SubnetId"] for subnet in aws.client("ec2", region).describe_subnets()["Subnets"]]
        made = aws.client("elbv2", region).create_load_balancer(Name=name, Subnets=subnets[:2])
        return made["LoadBalancers"][0]["DNSName"]

    apply(project, MAIN)
    theirs = "theirs-1.us-east-1.elb.amazonaws.com"
    aws.put(aws.create_zone(theirs), theirs, "A", "198.51.100.1")
    targets = {
        "classic": classic("classic"),
        "far": modern("far", "eu-west-1"),
        "modern": "dualstack." + modern("Web", "us-east-1"),
        "deleted": classic("deleted"),
        "network": "gone-0123456789abcdef.elb.us-east-1.amazonaws.com",
        "theirs": theirs,
    }
    for name, target in targets.items():
        alias = {
            "HostedZoneId": service_zones.id_of(target),
            "DNSName": target,
            "EvaluateTargetHealth": False,
        }
        aws.put("example.com", f"{name}.example.com", "A", AliasTarget=alias)
    aws.client("elb").delete_load_balancer(LoadBalancerName="deleted")
    found = audit()
    assert found.findings == {("load_balancer", "deleted"), ("load_balancer", "network")}
    assert found.not_checked == {("load_balancer", "theirs")}

    aws.deny("DescribeLoadBalancers")
    found = audit()
    assert not found.findings and found.not_checked == {("load_balancer", name) for name in targets}


def test_a_zone_that_is_only_written_to_is_audited_even_before_an_apply(project, aws, audit):
    aws.create_zone("example.com")
    aws.put(aws.create_zone("example.org"), "a.example.org", "CNAME", "nothing.example.org")
    put(aws, "a", "CNAME", "nothing.example.com")
    lookup = 'data "aws_route53_zone" "main" { name = "example.com" }\n'
    project.write("main.tf", lookup + record("b", '"x"', "data.aws_route53_zone.main.zone_id", "TXT"))
    assert audit().findings == {("missing_target", "a")}
    project.apply()
    assert audit().findings == {("missing_target", "a")}


def test_a_denied_zone_is_not_checked_and_a_failure_is_an_error(project, aws, audit):
    project.write("main.tf", "")
    result = project.run("audit")
    assert result.code == 1 and "No zones to audit" in result.text

    apply(project, 'provider "aws" { max_retries = 0 }\n', MAIN, CHILD)
    put(aws, "a", "CNAME", "nothing.dev.example.com")
    id = aws.zone_id("dev.example.com")
    aws.fault("ListResourceRecordSets", "AccessDenied", times=None, match=lambda request: id in request.path)
    found = audit()
    assert not found.findings
    assert found.not_checked == {("zone", ""), ("delegation", "dev"), ("outside_target", "a")}
    for code, text in {"AccessDenied": "No zone could be read", "ExpiredToken": "have expired"}.items():
        aws.clear_faults()
        aws.fault("*", code, times=None)
        result = project.run("audit", "-json")
        assert (result.code, result.stdout) == (1, "") and text in result.text


def test_a_deleted_zone_keeps_its_sensitive_name_hidden(project, aws, audit):
    zone = 'resource "aws_route53_zone" "hidden" { name = sensitive("merger.example.com") }\n'
    apply(project, MAIN, zone, record("a", '"x"', "aws_route53_zone.hidden.zone_id", "TXT"))
    put(aws, "merger", "NS", *aws.name_servers("merger.example.com"))
    aws.delete("merger.example.com", "a.merger.example.com", "TXT")
    aws.route53.delete_hosted_zone(Id=aws.zone_id("merger.example.com"))
    report = audit().report
    assert [item["rule"] for item in report["findings"]] == ["delegation-mismatch"]
    drifted = [item["address"] for item in report["information"] if item["kind"] == "drift"]
    assert drifted == ["aws_route53_zone.hidden", "aws_route53_record.a"]
    assert "merger" not in json.dumps(report)
