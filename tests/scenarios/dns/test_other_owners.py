"""Two owners of one thing, and imports that must replace nothing."""

import pytest

from tests.support.project import ok
from tests.support.route53 import (
    LOOKED_UP,
    MANAGED_ID,
    Block,
    Raw,
    alias,
    apply,
    live,
    record,
    refused,
    resource,
    write,
)

PROVIDER = 'provider "aws" { region = "us-east-1" }\n'


def vpc(aws):
    return aws.client("ec2").create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]


def zone(**arguments):
    return resource("aws_route53_zone", "main", name="example.com", **arguments)


def imported(address, id):
    return f'import {{\n to = {address}\n id = "{id}"\n}}\n'


@pytest.mark.real
def test_a_vpc_of_an_association_is_not_detached(project, aws):
    def attached():
        return {each["VPCId"] for each in aws.route53.get_hosted_zone(Id=aws.zone_id("example.com"))["VPCs"]}

    inline, associated, stray = vpc(aws), vpc(aws), vpc(aws)
    association = PROVIDER + resource(
        "aws_route53_zone_association", "b", zone_id=MANAGED_ID, vpc_id=associated
    )
    write(project, association, zone=zone(vpc=Block(vpc_id=inline)))
    project.init()
    project.apply()
    assert attached() == {inline, associated}

    aws.route53.associate_vpc_with_hosted_zone(
        HostedZoneId=aws.zone_id("example.com"), VPC={"VPCId": stray, "VPCRegion": "us-east-1"}
    )
    write(project, association, zone=zone(vpc=Block(vpc_id=inline), comment="New"))
    project.plan("-out=saved")
    ok(project, "apply", "saved")
    assert attached() == {inline, associated} and project.plan().is_empty

    apply(project, aws, PROVIDER, zone=zone(vpc=Block(vpc_id=inline), comment="New"))
    assert attached() == {inline}


@pytest.mark.real
def test_an_exclusive_resource_lists_what_it_deletes_and_names_a_clash(project, aws):
    mail = record("mx", "", "MX", "10 mx.other.example")
    apply(project, aws, PROVIDER, mail)
    for name in ("www", "by-hand"):
        aws.put("example.com", f"{name}.example.com", "A", "192.0.2.1")
    www = Block(name="WWW.example.com", type="A", ttl=60, resource_records=Block(value="192.0.2.1"))
    exclusive = resource("aws_route53_records_exclusive", "x", zone_id=MANAGED_ID, resource_record_set=www)
    write(project, PROVIDER, mail, exclusive)
    project.init()

    stopped = project.run("plan")
    said = project.plan("-rule=unlisted-record=warning").text

    assert stopped.code == 1 and "-rule=unlisted-record=warning" in stopped.text
    assert "also deletes by-hand.example.com A." in said and "www.example.com A" not in said
    assert "with aws_route53_record.mx" in said and "does not list example.com MX" in said
    assert all(f"Rule: {id}" in said for id in ("unlisted-record", "unmanaged-deleted", "last-mx-removed"))


def test_an_import_replaces_nothing(project, aws):
    made = aws.route53.create_reusable_delegation_set(CallerReference="main-terraform-2024")["DelegationSet"]
    set_id = made["Id"].rpartition("/")[2]
    id = aws.create_zone("example.com", DelegationSetId=set_id)
    imports = imported("aws_route53_delegation_set.set", set_id) + imported("aws_route53_zone.main", id)

    def named(name):
        return resource("aws_route53_delegation_set", "set", reference_name=name)

    assert "2 imported, 0 added, 1 changed, 0 destroyed" in apply(project, aws, imports, named("main")).text
    apply(project, aws, named("main"), zone=zone(comment="Later"))
    assert list(aws.account.zones) == [id]
    write(project, named("other"))
    assert "aws_route53_delegation_set.set must be replaced" in project.plan().text


def test_taking_out_the_delegation_set_of_a_zone_made_with_it_still_replaces(project, aws):
    shared = resource("aws_route53_delegation_set", "set")
    apply(project, aws, shared, zone=zone(delegation_set_id=Raw("aws_route53_delegation_set.set.id")))
    write(project, shared)
    assert "aws_route53_zone.main must be replaced" in project.plan().text


def test_replace_turns_a_public_zone_private(project, aws):
    www = record("www", "www", "A", "192.0.2.1")
    apply(project, aws, www)
    private = zone(vpc=Block(vpc_id=vpc(aws)))
    said = apply(project, aws, www, zone=private, flags=["-replace=aws_route53_zone.main"]).text
    (made,) = aws.account.zones.values()
    assert made.is_private and live(aws) == {"www A": ["192.0.2.1"]}
    assert "Incompletely" not in said and "not replaced" not in said


def test_a_lookup_of_a_zone_that_the_plan_creates_names_that_resource(project, aws):
    # Through a local, the lookup waits until the zone is planned, and is not put off to the apply.
    name = "locals { name = aws_route53_zone.main.name }\n"
    lookup = LOOKED_UP.replace('"example.com"', "local.name")
    assert "aws_route53_zone.main has yet to create it" in refused(project, aws, name, lookup)


def test_dualstack_is_a_label_like_any_other_in_a_name_of_the_zone(project, aws):
    hosts = record("a", "api", "A", "192.0.2.1"), record("b", "dualstack.api", "A", "192.0.2.2")
    for label, address in (("b", "192.0.2.2"), ("a", "192.0.2.1")):
        apply(
            project,
            aws,
            *hosts,
            record("www", "www", "A", alias=alias(Raw(f"aws_route53_record.{label}.fqdn"))),
        )
        assert aws.resolve("www.example.com") == [address]


@pytest.mark.real
def test_a_vpc_that_goes_from_an_association_to_a_block_stays_attached(project, aws):
    first, second = vpc(aws), vpc(aws)
    association = resource("aws_route53_zone_association", "b", zone_id=MANAGED_ID, vpc_id=second)
    write(project, PROVIDER, association, zone=zone(vpc=Block(vpc_id=first)))
    project.init()
    project.apply()

    ignoring = zone(vpc=Block(vpc_id=first), lifecycle=Block(ignore_changes=[Raw("vpc")]))
    write(project, PROVIDER, zone=ignoring)
    assert "1 to destroy" in project.plan().text

    both = zone(vpc=Block(vpc_id=first)).replace("vpc {", f'vpc {{ vpc_id = "{second}" }}\nvpc {{')
    apply(project, aws, PROVIDER, zone=both)
    assert not aws.log.writes
