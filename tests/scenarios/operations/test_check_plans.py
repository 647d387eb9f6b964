"""`trueup check` says beforehand what the real Terraform then does.

The real provider sleeps 30 seconds and more for each record, so trueup sets each scene.
"""

import json

import pytest

from tests.support import hosts, tools
from tests.support.project import ok
from tests.support.route53 import (
    BALANCER,
    MANAGED_ID,
    Block,
    Raw,
    alias,
    body,
    live,
    record,
    resource,
    sent,
    write,
)

pytestmark = pytest.mark.real


def foretold(project, terraform, *flags):
    """The findings in a plan that Terraform saves, as (address, rule)."""
    terraform.plan("-out=saved", *flags)
    project.write("plan.json", ok(terraform, "show", "-json", "saved"))
    result = project.run("check", "-json", "plan.json")
    found = json.loads(result.stdout)["diagnostics"]
    assert result.code == (2 if found else 0), result.output
    assert all(each["range"]["filename"] == "main.tf" for each in found)
    return {(each["address"].removeprefix("aws_route53_record."), each["rule"]) for each in found}


@pytest.mark.parametrize(
    ("plugins", "stale"),
    [
        (tools.old_plugins, ["resized", "elastic"]),
        pytest.param(tools.plugins, ["elastic"], marks=pytest.mark.thorough),
    ],
    ids=["aws-5.58", "aws-6.46, which foresees the resize"],
)
def test_stale_and_empty_addresses(project, terraform, aws, plugins, stale):
    def hosts_and(*more):
        return [
            hosts.instance("resized", type=hosts.RESIZED),
            hosts.instance("tagged", "tags = { Step = var.step }"),
            hosts.instance("asleep", "lifecycle { ignore_changes = [associate_public_ip_address] }"),
            hosts.instance("elastic"),
            *(hosts.record(n, "A", f"[aws_instance.{n}.public_ip]") for n in ("tagged", "asleep", "elastic")),
            "locals { address = aws_instance.resized.public_ip }",
            hosts.record("resized", "A", "[local.address]"),
            *more,
        ]

    site = hosts.Site(project, aws, *hosts_and(), plugins=plugins())
    site.apply(0)
    site.stop("asleep")
    site.write(*hosts_and('resource "aws_eip" "new" { instance = aws_instance.elastic.id }'))
    terraform.init(plugins=plugins())

    found = foretold(project, terraform, "-var=step=1")

    following = [] if "resized" in stale else [("resized", "target-outage")]
    assert found == {*((name, "stale-address") for name in stale), *following, ("asleep", "empty-address")}

    result = terraform.run("apply", "saved")
    assert result.code == 1 and "with aws_route53_record.asleep" in result.text
    running = "resized", "tagged", "elastic"
    assert [name for name in running if site.published(name) != [aws.public_ip(site.id(name))]] == stale


def test_refusals_dark_names_spelling_and_name_servers(project, terraform, aws):
    child = Raw("aws_route53_zone.child.zone_id")
    fixed = [
        'provider "aws" { region = "us-east-1" }\n',
        resource("aws_route53_zone", "child", name="child.example.com"),
        record("cut", "child", "NS", records=Raw("aws_route53_zone.child.name_servers"), ttl=60),
        record("spelled", "spelled", "AAAA", "2001:db8::1"),
    ]
    write(project, *fixed, record("moved", "dark", "A", "192.0.2.1"))
    project.init()
    project.apply()
    assigned = live(aws)["child NS"]
    aws.put("example.com", "taken.example.com", "A", "192.0.2.2")
    aws.put("example.com", "theirs.example.com", "A", "192.0.2.2")
    write(
        project,
        *fixed,
        record("moved", "dark.example.com", "CNAME", "example.org"),
        record("invalid", "invalid", "A", "192.0.2.256"),
        record("clash", "taken", "CNAME", "example.org"),
        record("exists", "theirs", "A", "192.0.2.3"),
        record("apex", "", "NS", "a.example.net", "b.example.net"),
        record("own", "", "NS", "a.example.net", "b.example.net", zone_id=child, allow_overwrite=True),
        record("sound", "sound", "A", alias=alias("lb.us-east-1.elb.amazonaws.com", BALANCER)),
    )
    terraform.init()

    found = foretold(project, terraform)

    assert {("moved", "dark-name"), ("cut", "stale-name-servers")} <= found
    assert {("exists", "record-exists"), ("apex", "record-exists")} <= found
    failing = "invalid", "clash", "exists", "apex"
    assert {address for address, _ in found} == {"moved", "cut", "own", *failing}
    aws.log.clear()
    result = terraform.run("apply", "saved")
    assert all(f"with aws_route53_record.{label}" in result.text for label in failing)
    assert ["DELETE dark A"] in sent(aws) and ["CREATE dark CNAME"] in sent(aws)
    assert live(aws)["child NS"] == assigned


@pytest.mark.parametrize("tool", ["terraform", pytest.param("tofu", marks=pytest.mark.thorough)])
def test_a_spelling_that_differs_for_ever(project, aws, request, tool):
    terraform = request.getfixturevalue(tool)
    front = record(
        "front", "front", "A", alias=alias("*.example.com"), depends_on=[Raw("aws_route53_record.wild")]
    )
    write(
        project, record("wild", "*", "A", "192.0.2.1"), front, record("six", "six", "AAAA", "2001:DB8:0::1")
    )
    project.apply()
    aws.put("example.com", "six.example.com", "AAAA", "2001:db8::1")
    terraform.init()
    assert ("six", "respelling") in foretold(project, terraform)
    assert not terraform.plan().is_empty and project.plan().is_empty


def test_opentofu_s_plan_with_an_ephemeral_resource_drift_and_an_exclusive_resource(project, tofu, aws):
    provider = 'provider "aws" { region = "us-east-1" }\n'
    www = record("www", "www", "A", "192.0.2.1")
    write(project, provider, www)
    project.apply()
    aws.put("example.com", "www.example.com", "A", "192.0.2.2")
    aws.put("example.com", "example.com", "MX", "10 mail.example.net")
    address = {"type": "A", "ttl": 300, "resource_records": Block(value="192.0.2.1")}
    aws.put("example.com", "same.example.com", "A", "192.0.2.1", SetIdentifier="a", Weight=0)
    sets = [
        Block(name="www.example.com", **address),
        Block(name="same.example.com", set_identifier="a", weight=0, **address),
        Block(name="new.example.com", set_identifier="a", geolocation=Block(country_code="*"), **address),
    ]
    blocks = "".join(body({"resource_record_set": block}) for block in sets)
    exclusive = f'resource "aws_route53_records_exclusive" "all" {{\nzone_id = {MANAGED_ID}\n{blocks}}}\n'
    write(project, provider, www, exclusive, 'ephemeral "random_password" "a" { length = 8 }\n')
    tofu.init()

    assert foretold(project, tofu) == {
        ("www", "edit-reverted"),
        ("aws_route53_records_exclusive.all", "last-mx-removed"),
        ("aws_route53_records_exclusive.all", "unmanaged-deleted"),
    }
    assert '["open"]' in (project.dir / "plan.json").read_text()
    changes = json.loads(project.run("check", "-json", "plan.json").stdout)["changes"]
    assert {change["name"] for change in changes} == {"example.com", "www.example.com", "new.example.com"}
