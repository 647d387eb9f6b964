"""Hosted zones, delegation sets and their data sources."""

import pytest

from tests.support.route53 import Block, Raw, apply, live, record, refused, resource, stored, write

WWW = record("www", "www", "A", "192.0.2.1")
SET = resource("aws_route53_delegation_set", "set", reference_name="brand")
SET_ID = Raw("aws_route53_delegation_set.set.id")


def zone(label="main", name="example.com", vpcs=(), **arguments):
    blocks = "".join(f'vpc {{ vpc_id = "{id}" }}\n' for id in vpcs)
    return resource("aws_route53_zone", label, name=name, **arguments).removesuffix("}\n") + blocks + "}\n"


def tags(aws):
    reply = aws.route53.list_tags_for_resource(
        ResourceType="hostedzone", ResourceId=aws.zone_id("example.com")
    )
    return {tag["Key"]: tag["Value"] for tag in reply["ResourceTagSet"]["Tags"]}


def test_comment_and_tags_follow_the_configuration_and_the_providers_settings(project, aws):
    provider = """
    provider "aws" {
      default_tags { tags = { Team = "dns", Stage = "test" } }
      ignore_tags { key_prefixes = ["billing:"] }
    }
    """
    many = {f"k{index}": "v" for index in range(12)}
    apply(project, aws, provider, zone=zone(tags={"Stage": "live", **many}))
    assert tags(aws) == stored(project, "main")["tags_all"] == {"Team": "dns", "Stage": "live", **many}
    assert stored(project, "main")["comment"] == "Managed by Terraform"

    added = [{"Key": "billing:code", "Value": "7"}, {"Key": "Stray", "Value": "x"}]
    aws.route53.change_tags_for_resource(
        ResourceType="hostedzone", ResourceId=aws.zone_id("example.com"), AddTags=added
    )
    apply(project, aws, provider, zone=zone(comment="ours"))
    assert tags(aws) == {"Team": "dns", "Stage": "test", "billing:code": "7"}
    assert aws.route53.list_hosted_zones()["HostedZones"][0]["Config"]["Comment"] == "ours"


def test_a_private_zone_moves_between_vpcs(project, aws):
    def vpcs():
        return sorted(v["VPCId"] for v in aws.route53.get_hosted_zone(Id=aws.zone_id("example.com"))["VPCs"])

    apply(project, aws, WWW, zone=zone(vpcs=["vpc-1", "vpc-2"]))
    assert vpcs() == ["vpc-1", "vpc-2"]
    assert stored(project, "main")["primary_name_server"] == "ns-0.awsdns-00.com."
    assert "0 added, 1 changed" in apply(project, aws, WWW, zone=zone(vpcs=["vpc-3"])).text
    assert vpcs() == ["vpc-3"]
    assert "cannot go between public and private" in refused(project, aws, WWW)
    assert project.run("taint", "aws_route53_zone.main").code == 0
    assert "2 added, 0 changed, 2 destroyed" in apply(project, aws, WWW).text


def test_a_new_name_replaces_the_zone_and_its_records(project, aws):
    apply(project, aws, WWW, zone=zone(name="example.org"))
    apply(project, aws, WWW)
    assert (aws.zones(), list(live(aws))) == (["example.com"], ["www A"])


def test_a_zone_with_records_of_others_needs_force_destroy(project, aws):
    apply(project, aws, WWW)
    aws.put("example.com", "theirs.example.com", "TXT", '"x"')
    assert "would still hold theirs.example.com TXT." in refused(project, aws, WWW, flags=["-destroy"])
    apply(project, aws, WWW, zone=zone(force_destroy=True))
    assert aws.log.writes == []
    project.destroy()
    assert aws.zones() == []


def test_a_zone_deleted_by_hand_is_made_again(project, aws):
    apply(project, aws, WWW)
    aws.delete("example.com", "www.example.com", "A")
    aws.route53.delete_hosted_zone(Id=aws.zone_id("example.com"))
    apply(project, aws, WWW)
    assert list(live(aws)) == ["www A"]


def test_zones_share_a_delegation_set_unless_one_holds_the_other(project, aws):
    blocks = SET, zone(delegation_set_id=SET_ID), zone("org", "example.org", delegation_set_id=SET_ID)
    nested = zone("sub", "sub.example.com", delegation_set_id=SET_ID)
    assert "cannot share a delegation set" in refused(project, aws, *blocks, nested, zone="")
    apply(project, aws, *blocks, zone="")
    servers = sorted(stored(project, "set")["name_servers"])
    assert servers == aws.name_servers("example.com") == stored(project, "org")["name_servers"]
    assert "cannot share a delegation set" in refused(project, aws, *blocks, nested, zone="")
    project.destroy()
    assert aws.route53.list_reusable_delegation_sets()["DelegationSets"] == []


def test_zones_are_looked_up(project, aws):
    def lookup(**arguments):
        block = resource("aws_route53_zone", "z", **arguments).replace("resource", "data")
        return block + 'output "id" { value = data.aws_route53_zone.z.zone_id }\n'

    public, twin = aws.create_zone("example.com"), aws.create_zone("example.com")
    private = aws.create_zone("example.com", VPC={"VPCId": "vpc-1", "VPCRegion": "us-east-1"})
    aws.route53.change_tags_for_resource(
        ResourceType="hostedzone", ResourceId=twin, AddTags=[{"Key": "a", "Value": "b"}]
    )
    text = refused(project, aws, lookup(name="example.com"), zone="")
    assert (public in text, twin in text, private in text) == (True, True, False)
    assert "no public zone named example.org" in refused(project, aws, lookup(name="example.org"), zone="")
    for arguments, expected in (
        ({"name": "Example.com.", "tags": {"a": "b"}}, twin),
        ({"name": "example.com", "vpc_id": "vpc-1"}, private),
        ({"zone_id": f"/hostedzone/{public}"}, public),
    ):
        apply(project, aws, lookup(**arguments), zone="")
        assert project.output("id") == expected


def test_a_slow_change_ends_at_its_timeout_and_is_not_made_twice(project, aws):
    aws.insync_delay = 3600
    write(project, zone=zone(timeouts=Block(create="1ms")))
    assert "still pending" in project.run("apply", "-auto-approve").text
    project.apply()
    assert aws.log.counts["CreateHostedZone"] == 1


@pytest.mark.parametrize(
    ("operation", "end"),
    [
        ("CreateHostedZone", "drop"),
        ("CreateHostedZone", "kill"),
        ("CreateReusableDelegationSet", "drop"),
        ("CreateReusableDelegationSet", "kill"),
        ("ChangeTagsForResource", "AccessDenied"),
    ],
)
def test_nothing_is_created_twice(project, aws, operation, end):
    write(project, SET, WWW, zone=zone(delegation_set_id=SET_ID, tags={"a": "b"}))
    aws.fault(
        operation,
        (lambda _: project.running.kill() and "drop") if end == "kill" else end,
        after=end != "AccessDenied",
    )
    running = project.start("apply", "-auto-approve")
    assert (running.wait().code == 0) == (end == "drop")
    project.apply()
    assert (aws.zones(), tags(aws), aws.log.counts["DeleteHostedZone"]) == (["example.com"], {"a": "b"}, 0)
    assert len(aws.route53.list_reusable_delegation_sets()["DelegationSets"]) == 1


def test_sts_is_left_alone_where_the_provider_block_says_so(project, aws):
    apply(project, aws, 'provider "aws" { skip_requesting_account_id = true }\n', WWW)
    assert "GetCallerIdentity" not in aws.log.counts


@pytest.mark.parametrize(
    "block",
    [
        'data "aws_route53_zone" "{label}" {{ zone_id = "{id}" }}\n',
        'import {{\nto = aws_route53_zone.{label}\nid = "{id}"\n}}\n'
        'resource "aws_route53_zone" "{label}" {{ name = "example.com" }}\n',
    ],
    ids=["lookup", "import"],
)
def test_each_missing_zone_has_its_own_error(project, aws, block):
    ids = {"first": "ZFIRST", "sound": aws.create_zone("example.com"), "second": "ZSECOND"}
    text = refused(project, aws, *(block.format(label=label, id=id) for label, id in ids.items()), zone="")
    assert text.count("Error: ") == 2
    assert "ZFIRST" in text and "ZSECOND" in text


def test_zones_and_delegation_sets_are_imported(project, aws):
    shared = aws.route53.create_reusable_delegation_set(CallerReference="a")["DelegationSet"]["Id"]
    shared = shared.rpartition("/")[2]
    id = aws.create_zone("example.com", DelegationSetId=shared, HostedZoneConfig={"Comment": "by hand"})

    def blocks(identity, set_id=shared):
        return (
            resource("aws_route53_delegation_set", "set"),
            zone(comment="by hand", delegation_set_id=SET_ID),
            f'import {{\nto = aws_route53_delegation_set.set\nid = "{set_id}"\n}}\n',
            f"import {{\nto = aws_route53_zone.main\nidentity = {{ {identity} }}\n}}\n",
        )

    assert "No such delegation set" in refused(project, aws, *blocks("", "NONE"), zone="")
    assert "It takes these strings" in refused(project, aws, *blocks(f'id = "{id}"'), zone="")
    assert "another account" in refused(project, aws, *blocks(f'zone_id = "{id}", account_id = "1"'), zone="")
    assert "2 imported, 0 added, 0 changed" in apply(project, aws, *blocks(f'zone_id = "{id}"'), zone="").text
