"""`trueup check` plays a plan of the real Terraform and the real provider through."""

import json

import pytest

from tests.support.project import ok
from tests.support.route53 import Block, Raw, record, resource, weighted, write

pytestmark = pytest.mark.real

PROVIDER = 'provider "aws" { region = "us-east-1" }\n'


def findings(project, terraform):
    """In a plan that Terraform saves: the detail of each, by its rule and the label of its resource."""
    terraform.init()
    terraform.plan("-out=saved")
    project.write("plan.json", ok(terraform, "show", "-json", "saved"))
    result = project.run("check", "-json", "plan.json")
    assert result.code == 2, result.output
    return {
        (each["rule"], each["address"].partition(".")[2]): each["detail"]
        for each in json.loads(result.stdout)["diagnostics"]
    }


def test_blue_to_green_and_a_weighted_group_s_new_ttl(project, terraform, aws):
    def site(color, ttl):
        return [
            PROVIDER,
            resource("aws_eip", "green", domain="vpc"),
            record("www", "www", "A", Raw(f"aws_eip.{color}.public_ip")),
            *(record(id, "pool", "A", "192.0.2.1", ttl=ttl, **weighted(id)) for id in "ab"),
        ]

    write(project, *site("blue", 300), resource("aws_eip", "blue", domain="vpc"))
    project.init()
    project.apply()
    write(project, *site("green", 60))

    said = findings(project, terraform)

    assert said.keys() == {("target-outage", "www"), ("refused-request", "a"), ("refused-request", "b")}
    outage = said["target-outage", "www"]
    assert outage.startswith("Terraform deletes aws_eip.blue before it updates aws_route53_record.www.")
    assert "Use two applies, and keep aws_eip.blue in the first." in outage
    assert "weighted records must share one TTL. No order gets through." in said["refused-request", "a"]


def test_zones_and_signing_that_go(project, terraform, aws):
    def zone(label, name, **more):
        servers = Raw(f"aws_route53_zone.{label}.name_servers")
        return resource("aws_route53_zone", label, name=f"{name}.example.com", **more) + record(
            f"{name}_ns", name, "NS", records=servers, ttl=3600
        )

    key = "aws_route53_key_signing_key.signed"
    servers = Raw("aws_route53_delegation_set.brand.id")
    creating_first = Block(create_before_destroy=True)
    staying = [
        PROVIDER,
        resource("aws_route53_delegation_set", "brand"),
        zone("signed", "signed"),
        resource(
            *key.split("."),
            name="key",
            hosted_zone_id=Raw("aws_route53_zone.signed.zone_id"),
            key_management_service_arn="arn:aws:kms:us-east-1:123456789012:key/example",
        ),
    ]
    frozen = Block(ignore_changes=Raw("[records]"))
    write(
        project,
        *staying,
        zone("moved", "moved", lifecycle=creating_first),
        zone("old", "renewed", delegation_set_id=servers),
        zone("dropped", "dropped"),
        resource("aws_route53_hosted_zone_dnssec", "signed", hosted_zone_id=Raw(f"{key}.hosted_zone_id")),
        record("ds", "signed", "DS", Raw(f"{key}.ds_record")),
    )
    project.init()
    project.apply()
    write(
        project,
        *staying,
        zone("moved", "moved", lifecycle=creating_first, delegation_set_id=servers),
        zone("new", "renewed", delegation_set_id=servers),
        record("dropped_ns", "dropped", "NS", "ns.example.net", ttl=3600, lifecycle=frozen),
    )

    said = findings(project, terraform)

    assert said.keys() >= {
        ("cached-delegation", "moved"),
        ("zone-outage", "old"),
        ("dangling-delegation", "dropped_ns"),
        ("cached-ds", "ds"),
    }, said
