"""The adopt command."""

import os
from random import Random

import pytest

from tests.scenarios.operations.zones import VALUES, fill, random_zone
from trueup.operations.adopt.labels import Labels

SEEDS = int(os.environ.get("ADOPT_SEEDS", 4))
VPC = {"VPCRegion": "us-east-1", "VPCId": "vpc-1"}
PRIVATE = {"VPC": VPC, "HostedZoneConfig": {"PrivateZone": True}}


def adopt(project, zone, *flags, out="zone.tf"):
    result = project.run("adopt", zone, f"-out={out}", *flags)
    assert result.code == 0, result.output
    return result


def held(project, type="aws_route53_record"):
    return [r["name"] for r in project.state()["resources"] if r["type"] == type for _ in r["instances"]]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_any_zone_survives_adopt_apply_and_plan(project, aws, seed):
    id = random_zone(aws, Random(seed), attempts=100)
    before = aws.record_sets(id)
    adopt(project, id)
    assert f"{len(before) + 1} imported, 0 added, 0 changed, 0 destroyed" in project.apply().text
    assert len(held(project)) == len(before) > 20
    assert not aws.log.writes and aws.record_sets(id) == before


@pytest.mark.real
def test_terraform_accepts_the_files_and_plans_no_change(project, terraform, aws):
    shared = aws.route53.create_reusable_delegation_set(CallerReference="x")["DelegationSet"]["Id"]
    public = aws.create_zone("example.com", DelegationSetId=shared.rpartition("/")[2])
    private = aws.create_zone("example.com", **PRIVATE)
    aws.route53.associate_vpc_with_hosted_zone(
        HostedZoneId=private, VPC={"VPCRegion": "eu-west-1", "VPCId": "vpc-2"}
    )
    tags = [{"Key": "for", "Value": "${x}"}, {"Key": "a b", "Value": ""}]
    aws.route53.change_tags_for_resource(ResourceType="hostedzone", ResourceId=public, AddTags=tags)
    fill(aws, Random(0), public, "example.com", attempts=150)
    assert {found["Type"] for found in aws.record_sets(public)} == set(VALUES)
    count = len(aws.record_sets(public)) + len(aws.record_sets(private)) + 2

    adopt(project, public, out="public.tf")
    adopt(project, private, out="private.tf")
    assert terraform.run("fmt", "-check", "-diff").output == ""
    terraform.init()
    plan = terraform.plan()
    assert f"Plan: {count} to import, 0 to add, 0 to change, 0 to destroy." in plan.text, plan.output
    assert not aws.log.writes


def test_the_file_is_tidy_and_text_stays_text(project, aws):
    id = aws.create_zone("example.com")
    aws.put(id, "example.com", "SOA", "ns.example.net. admin.example.net. 1 2 3 4 5", ttl=900)
    aws.put(id, "*.example.com", "TXT", '"${a} \\"b\\" é"', SetIdentifier="Blue Sky", Weight=0)
    alias = {"HostedZoneId": id, "DNSName": "*.example.com", "EvaluateTargetHealth": False}
    aws.put(id, "www.example.com", "TXT", AliasTarget=alias)
    assert "Wrote the zone example.com and 4 records to zone.tf." in adopt(project, "Example.COM.").text
    text = (project.dir / "zone.tf").read_text()
    assert '  records = formatlist("%s.", aws_route53_zone.example_com.name_servers)\n' in text
    assert text.replace(id, "ZONE").endswith(r"""
import {
  to = aws_route53_record.wildcard_example_com_txt_blue_sky
  id = "ZONE_*.example.com_TXT_Blue Sky"
}

resource "aws_route53_record" "wildcard_example_com_txt_blue_sky" {
  zone_id        = aws_route53_zone.example_com.zone_id
  name           = "*.example.com"
  type           = "TXT"
  set_identifier = "Blue Sky"
  ttl            = 300
  records        = ["$${a} \\\"b\\\" \\303\\251"]

  weighted_routing_policy {
    weight = 0
  }
}

import {
  to = aws_route53_record.www_example_com_txt
  id = "ZONE_www.example.com_TXT"
}

resource "aws_route53_record" "www_example_com_txt" {
  zone_id = aws_route53_zone.example_com.zone_id
  name    = "www.example.com"
  type    = "TXT"

  alias {
    name                   = "\\052.example.com"
    zone_id                = aws_route53_zone.example_com.zone_id
    evaluate_target_health = false
  }
}
""")


def test_text_that_no_configuration_can_spell_is_not_rewritten(project, aws):
    loose = "e\u0301"
    id = aws.create_zone("example.com", HostedZoneConfig={"Comment": loose})
    tags = [{"Key": loose, "Value": loose}]
    aws.route53.change_tags_for_resource(ResourceType="hostedzone", ResourceId=id, AddTags=tags)
    aws.put(id, "example.com", "CAA", f'0 issue "{loose}"')
    aws.put(id, "example.com", "A", "192.0.2.1", SetIdentifier=loose, Weight=1)
    text = adopt(project, id).text
    assert (
        text.count("A text cannot be written exactly") == 2 and "A record is left out example.com A" in text
    )
    project.apply()
    assert not aws.log.writes


def test_labels_are_readable_and_unique():
    labels = Labels(["a_b_org_a"])
    asked = [("a-b.org.", "A"), ("a.b.org.", "A"), ("_dmarc.org.", "TXT"), ("1.org.", "A", "é"), ("\\100.",)]
    assert [labels.new(*each) for each in asked] == [
        "a_b_org_a_2",
        "a_b_org_a_3",
        "dmarc_org_txt",
        "_1_org_a",
        "_",
    ]


HELD = """
resource "aws_route53_zone" "main" { name = "example.com" }
resource "aws_route53_record" "mail_example_com_a" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "WWW"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.1"]
}
"""


@pytest.mark.parametrize("in_module", [False, True])
def test_what_the_state_or_an_import_block_holds_is_left_out(project, aws, in_module):
    project.write("dns/main.tf" if in_module else "main.tf", HELD)
    if in_module:
        project.write("main.tf", 'module "dns" { source = "./dns" }')
    project.apply()
    aws.put("example.com", "mail.example.com", "A", "192.0.2.2")
    aws.log.clear()
    assert (
        "Wrote 3 records of example.com to zone.tf. Left out 1 record" in adopt(project, "example.com").text
    )
    assert ("aws_route53_zone.main.zone_id" in (project.dir / "zone.tf").read_text()) != in_module
    assert "Nothing to adopt" in adopt(project, "example.com", out="again.tf").text
    assert not (project.dir / "again.tf").exists()
    project.apply()
    assert len(held(project)) == 4 and len(held(project, "aws_route53_zone")) == 1 and not aws.log.writes


def test_a_delegation_set_in_the_state_is_referred_to(project, aws):
    project.write("main.tf", 'resource "aws_route53_delegation_set" "main" {}')
    project.apply()
    aws.create_zone(
        "example.com", DelegationSetId=project.state()["resources"][0]["instances"][0]["attributes"]["id"]
    )
    adopt(project, "example.com")
    assert "delegation_set_id = aws_route53_delegation_set.main.id" in (project.dir / "zone.tf").read_text()
    assert "0 added, 0 changed" in project.apply().text


def test_an_apex_record_that_would_move_a_delegation_is_left_out(project, aws):
    parent = aws.create_zone("com")
    project.write(
        "main.tf",
        f"""
        resource "aws_route53_zone" "main" {{ name = "example.com" }}
        resource "aws_route53_record" "delegation" {{
          zone_id = "{parent}"
          name    = "example.com"
          type    = "NS"
          ttl     = 60
          records = aws_route53_zone.main.name_servers
        }}""",
    )
    project.apply()
    aws.put("example.com", "example.com", "NS", "ns.example.net.")
    aws.log.clear()
    assert "A record is left out example.com NS does not hold" in adopt(project, "example.com").text
    project.apply()
    assert not aws.log.writes


def test_an_aliased_provider_and_its_default_tags(project, aws):
    id = aws.create_zone("example.com")
    tags = [{"Key": "team", "Value": "dns"}, {"Key": "own", "Value": "1"}]
    aws.route53.change_tags_for_resource(ResourceType="hostedzone", ResourceId=id, AddTags=tags)
    block = 'provider "aws" {{\n alias = "{}"\n default_tags {{ tags = {{ {} = "dns" }} }}\n}}\n'
    project.write("main.tf", block.format("dns", "team") + block.format("other", "more"))
    assert 'Did you mean "aws.dns"?' in project.run("adopt", id, "-out=x.tf", "-provider=aws.dsn").text
    assert (
        "default_tags has more, which the zone lacks"
        in adopt(project, id, "-provider=aws.other", out="x").text
    )
    assert "Warning" not in adopt(project, id, "-provider=aws.dns").text
    text = (project.dir / "zone.tf").read_text()
    assert text.count("provider = aws.dns") == 3 and "team" not in text
    project.apply()
    assert not aws.log.writes


def test_a_missing_or_ambiguous_zone_names_the_candidates(project, aws):
    def refusal(zone):
        result = project.run("adopt", zone, "-out=zone.tf")
        assert result.code == 1 and not list(project.dir.iterdir())
        return result.text

    assert "It has no zones at all" in refusal("example.com")
    public, private = aws.create_zone("example.com"), aws.create_zone("example.com", **PRIVATE)
    rows = [
        f"{public} example.com (public, 2 record sets)",
        f"{private} example.com (private, 2 record sets)",
    ]
    for zone, cause in {
        "example.com": "has 2 zones named example.com",
        "exmaple.com": 'no hosted zone named "exmaple.com"',
        "Z123": 'no hosted zone with the id "Z123"',
    }.items():
        text = refusal(zone)
        assert all(part in text for part in (cause, *rows)), text
    aws.deny("ListResourceRecordSets")
    assert "denied" in refusal(public)


def test_it_never_overwrites_a_file(project, aws):
    id = aws.create_zone("example.com")
    project.write("mine.tf", "# mine\n")
    (project.dir / "link").symlink_to("nowhere")
    aws.fault("ListResourceRecordSets", lambda _: project.write("late.tf", "# mine\n"))
    for name in ("mine.tf", "link", "late.tf"):
        result = project.run("adopt", id, f"-out={name}")
        assert result.code == 1 and "never overwrites" in result.text
    assert {path.read_text() for path in project.dir.glob("*.tf")} == {"# mine\n"}
    assert not (project.dir / "nowhere").exists()
