"""`trueup trace`, mostly from a folder with no configuration."""

import json

import pytest

from tests.support.aws import Aws
from tests.support.project import ok, refused
from tests.support.route53 import BALANCER, Raw, apply, record
from tests.support.terminal import Terminal

IP = "192.0.2.1"


def traced(project, subject):
    return json.loads(ok(project, "trace", "-json", subject))


def outline(steps, depth=0):
    """A line for each step, with its status unless that is the usual one."""
    lines = []
    for step in steps:
        label = step.get("target") or f"{step['name']} {step['type']}"
        status = "" if step["status"] in ("followed", "outside") else f" {step['status']}"
        lines += ["  " * depth + label + status, *outline(step.get("steps", ()), depth + 1)]
    return lines


def forward(project, subject):
    return outline(traced(project, subject)["leads_to"])


def backward(project, subject):
    return outline(traced(project, subject)["led_to_by"])


def put_alias(aws, zone, name, target, zone_id=None):
    target = {"DNSName": target, "HostedZoneId": zone_id or zone, "EvaluateTargetHealth": False}
    aws.put(zone, name, "A", AliasTarget=target)


def private_zone(aws, name):
    vpc = aws.client("ec2").create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    return aws.create_zone(name, VPC={"VPCRegion": "us-east-1", "VPCId": vpc})


def test_both_ways_across_zones_and_on_to_the_object(project, aws):
    address = aws.client("ec2").allocate_address()
    ip, com, org = address["PublicIp"], aws.create_zone("example.com"), aws.create_zone("example.org")
    aws.put(com, "lb.example.com", "A", ip)
    put_alias(aws, com, "app.example.com", "lb.example.com")
    aws.put(com, "*.apps.example.com", "CNAME", "app.example.com")
    aws.put(com, "own.apps.example.com", "A", IP)
    aws.put(org, "www.example.org", "CNAME", "shop.apps.example.com")
    aws.put(org, "other.example.org", "CNAME", "own.apps.example.com")
    aws.put(org, "mail.example.org", "MX", "10 lb.example.com")
    aws.put(org, "_sip._tcp.example.org", "SRV", "1 1 5060 lb.example.com")
    aws.put(org, "old.example.org", "CNAME", f"ec2-{ip.replace('.', '-')}.compute-1.amazonaws.com")
    aws.put(org, "spf.example.org", "TXT", f'"v=spf1 ip4:{ip}/24 include:app.example.com -all"')
    aws.put(com, "news.example.com", "TXT", '"v=spf1 include:spf.example.org" " -all"')

    assert forward(project, "WWW.example.org.") == [
        "www.example.org CNAME",
        "  *.apps.example.com CNAME",
        "    app.example.com A",
        "      lb.example.com A",
        f"        {ip}",
    ]
    assert backward(project, ip) == [
        "lb.example.com A",
        "  app.example.com A",
        "    *.apps.example.com CNAME",
        "      www.example.org CNAME",
        "  _sip._tcp.example.org SRV",
        "  mail.example.org MX",
        "old.example.org CNAME",
        "spf.example.org TXT",
        "  news.example.com TXT",
    ]
    assert forward(project, "news.example.com")[-1] == "    app.example.com no_data"
    assert backward(project, "*.apps.example.com") == ["www.example.org CNAME"]
    shown = ok(project, "trace", "www.example.org")
    assert f"{ip}: Elastic IP {address['AllocationId']}" in shown
    assert "(answers for shop.apps.example.com)" in shown
    assert not aws.log.writes and not list(project.dir.iterdir())


def test_dead_ends_loops_and_delegations(project, aws):
    parent, child = aws.create_zone("example.com"), aws.create_zone("dev.example.com")
    aws.put(child, "api.dev.example.com", "A", IP)
    aws.put(parent, "api.example.com", "CNAME", "api.dev.example.com")
    aws.put(parent, "a.example.com", "CNAME", "b.example.com")
    aws.put(parent, "b.example.com", "CNAME", "a.example.com")
    aws.put(parent, "away.example.com", "NS", "ns.example.net")

    assert forward(project, "a.example.com")[-1] == "    a.example.com CNAME loop"
    assert forward(project, "x.away.example.com") == ["away.example.com NS", "  ns.example.net"]
    assert forward(project, "api.example.com")[-1] == "  api.dev.example.com no_name"
    assert backward(project, IP) == ["api.dev.example.com A not_reached"]

    aws.put(parent, "dev.example.com", "NS", *aws.name_servers(child))
    assert backward(project, IP) == ["api.dev.example.com A", "  api.example.com CNAME"]
    assert backward(project, "dev.example.com") == ["dev.example.com NS"]


def test_a_private_record_leads_only_where_its_vpc_looks(project, aws):
    public, private = aws.create_zone("example.com"), private_zone(aws, "example.com")
    for zone, address in ((public, IP), (private, "10.0.0.1")):
        aws.put(zone, "db.example.com", "A", address)
    aws.put(private, "inner.example.com", "CNAME", "db.example.com")

    assert forward(project, "db.example.com")[1::2] == [f"  {IP}", "  10.0.0.1"]
    assert backward(project, IP) == ["db.example.com A"]
    assert backward(project, "10.0.0.1") == ["db.example.com A", "  inner.example.com CNAME"]


def test_a_host_is_found_by_its_other_spellings(project, aws):
    zone, balancer = aws.create_zone("example.com"), "front-1.us-east-1.elb.amazonaws.com"
    website = "s3-website-us-east-1.amazonaws.com"
    aws.client("s3").create_bucket(Bucket="docs.example.com")
    put_alias(aws, zone, "www.example.com", f"dualstack.{balancer}", BALANCER)
    put_alias(aws, zone, "docs.example.com", website, "Z3AQBSTGFYJSTF")

    assert backward(project, balancer) == ["www.example.com A"]
    assert "no load balancer of the account" in ok(project, "trace", "www.example.com")
    bucket = traced(project, f"docs.example.com.{website}")
    assert outline(bucket["led_to_by"]) == ["docs.example.com A"]
    assert bucket["leads_to"][0]["object"]["text"] == "bucket docs.example.com"


def test_a_configuration_adds_the_resource_its_line_and_the_last_run(project, aws):
    secret = record("inner", "inner", "CNAME", Raw('sensitive("backstage.example.com")'))
    policy = record("spf", "spf", "TXT", Raw(f'sensitive("v=spf1 ip4:{IP} a:backstage.example.net -all")'))
    apply(project, aws, record("www", "www", "A", IP), secret, policy)
    aws.put("example.com", "backstage.example.com", "A", IP)
    [run] = json.loads(ok(project, "history", "-json"))["runs"]

    stray, _, www = traced(project, IP)["led_to_by"]

    assert (www["resource"], www["file"], www["line"]) == ("aws_route53_record.www", "main.tf", 2)
    assert www["last_run"]["id"] == run["id"] and stray["resource"] is stray["last_run"] is None
    shown = ok(project, "trace", IP)
    assert "aws_route53_record.www, main.tf line 2" in shown and f"Last run: {run['id']}" in shown
    inner = ok(project, "trace", "inner.example.com") + ok(project, "trace", "-json", "spf.example.com")
    assert "backstage" not in shown + inner + json.dumps(stray) and IP not in inner

    state = project.state()
    address = {"instances": [{"attributes": {"id": "eipalloc-1", "public_ip": IP}}], "type": "aws_eip"}
    state["resources"].append(state["resources"][0] | address | {"name": "front"})
    project.write("terraform.tfstate", json.dumps(state))
    assert traced(project, IP)["leads_to"][0]["resource"] == "aws_eip.front"

    project.write("broken.tf", "<<<<<<< HEAD\n")
    assert "aws_route53_record.www" in ok(project, "trace", IP)


def test_a_state_that_cannot_be_read_gives_no_sensitive_value_away(project, aws):
    apply(project, aws, record("key", "key", "TXT", Raw('sensitive("hush")')))
    project.write("terraform.tfstate", "{")
    said = refused(project, "trace", "key.example.com")
    assert "cannot tell which records are sensitive" in said and "hush" not in said


def test_it_does_what_it_can_without_permissions(project, aws):
    com, org = aws.create_zone("example.com"), aws.create_zone("example.org")
    aws.put(com, "www.example.com", "A", IP)
    aws.put(com, "shop.example.com", "CNAME", "shop.example.org")
    aws.fault("ListResourceRecordSets", "AccessDenied", times=None, match=lambda request: org in request.path)
    aws.fault("DescribeInstances", "UnauthorizedOperation", times=None)

    result = traced(project, IP)

    assert outline(result["led_to_by"]) == ["www.example.com A"]
    assert result["leads_to"][0]["object"]["status"] == "not_checked"
    assert result["zones_read"] == 1 and org in result["not_read"][0]
    assert forward(project, "shop.example.com")[-1] == "  shop.example.org unread"
    aws.fault("ListHostedZones", "AccessDenied", times=None)
    assert "list the hosted zones" in refused(project, "trace", IP)


def test_trace_and_audit_cross_accounts_and_name_the_one_that_is_denied(project, aws):
    with Aws() as other:
        parent, child = aws.create_zone("example.com"), other.create_zone("dev.example.com")
        other.put(child, "api.dev.example.com", "A", IP)
        aws.put(parent, "dev.example.com", "NS", *other.name_servers(child))
        aws.put(parent, "api.example.com", "CNAME", "api.dev.example.com")
        dev = f'provider "aws" {{\nalias = "dev"\nendpoints {{ route53 = "{other.url}" }}\n}}\n'
        project.write("main.tf", 'provider "aws" {}\n' + dev)
        assert backward(project, IP) == ["api.dev.example.com A", "  api.example.com CNAME"]

        other.deny("ListHostedZones")
        unknown = 'The zones of provider["registry.terraform.io/hashicorp/aws"].dev'
        assert unknown in ok(project, "trace", "api.example.com")
        assert f"  zone: {unknown}" in ok(project, "audit", "-account")


def test_400_zones_take_a_request_each_and_show_their_progress(project, aws):
    for number in range(400):
        aws.create_zone(f"example{number}.com")
    aliases = 'provider "aws" {}\nprovider "aws" { alias = "again" }\n'
    project.write("main.tf", aliases)

    result = project.run("trace", "example7.com", env={"TRUEUP_ROUTE53_REQUEST_RATE": 200})

    assert "Read 400 zones." in result.stdout
    assert "Reading zones: 0 of 400, about 2 s left" in result.stderr
    assert aws.log.counts == {"ListHostedZones": 2 * 4, "ListResourceRecordSets": 400}


def test_a_terminal_gets_one_line_that_is_erased(project, aws):
    for number in range(4):
        aws.create_zone(f"example{number}.com")
    with Terminal(project, "trace", "example1.com", env={"TRUEUP_ROUTE53_REQUEST_RATE": 2}) as terminal:
        terminal.expect("Reading zones: 0 of 4, about 2 s left")
        terminal.expect("\r\x1b[J")
        assert terminal.wait() == 0


def test_a_name_without_its_zone_gets_a_hint(project, aws):
    aws.create_zone("corp")
    assert "as in www.example.com" in project.run("trace", "www").stderr
    for subject in ("corp", "www.example.org", "2001:db8::1"):
        assert "full name" not in project.run("trace", subject).output


@pytest.mark.parametrize("subject", ["", "https://example.com/", "192.0.2.300", "a..example.com"])
def test_what_is_no_name_or_address_is_refused(project, aws, subject):
    assert "Invalid name or address" in refused(project, "trace", subject) and not aws.log.counts
