"""What a later provider or a later API has added is kept, or else left to that provider."""

import json
from types import SimpleNamespace

import msgpack
import pytest

from tests.model.estates.stand_in import UNKNOWN, StandIn
from tests.support.project import ok, refused
from tests.support.route53 import (
    BALANCER,
    LOOKED_UP,
    LOOKED_UP_ID,
    Block,
    Raw,
    alias,
    apply,
    late,
    live,
    record,
    resource,
    sent,
    stored,
    weighted,
    write,
)
from trueup.aws.route53.api import xml
from trueup.aws.route53.resources.schemas import RECORD_SCHEMA, ZONE_SCHEMA
from trueup.values.json import type_to_json

ONE, TWO = "192.0.2.1", "192.0.2.2"
LATER = {"Steering": {"Mode": "<near> & fast"}}


def zone(**arguments):
    return resource("aws_route53_zone", "main", name="example.com", **arguments)


def test_attributes_of_a_later_provider_stay_through_refresh_update_and_undo(project, aws):
    def blocks(host):
        servers = resource("aws_route53_delegation_set", "servers")
        return servers, record("www", "www", "A", alias=alias(f"{host}.example.net", BALANCER))

    def later():
        kept = [stored(project, label).get("tier") for label in ("main", "servers", "www")]
        return [*kept, stored(project, "www")["alias"][0].get("mode")]

    apply(project, aws, *blocks("a"), zone=zone())
    state = project.state()
    for each in state["resources"]:
        attributes = each["instances"][0]["attributes"]
        attributes["tier"] = "ADVANCED"
        for block in attributes.get("alias", ()):
            block["mode"] = "ADVANCED"
    project.write("terraform.tfstate", json.dumps(state))

    aws.route53.update_hosted_zone_comment(Id=aws.zone_id("example.com"), Comment="by hand")
    ok(project, "apply", "-refresh-only", "-auto-approve")
    assert (stored(project, "main")["comment"], later()) == ("by hand", ["ADVANCED"] * 4)
    apply(project, aws, *blocks("b"), zone=zone(comment="new"))
    assert (live(aws), later()) == ({"www A": ["ALIAS b.example.net."]}, ["ADVANCED"] * 4)
    ok(project, "undo", "-auto-approve")
    assert (live(aws), later()) == ({"www A": ["ALIAS a.example.net."]}, ["ADVANCED"] * 4)

    apply(project, aws, blocks("a")[0], zone=zone(comment="new"))
    ok(project, "undo", "-auto-approve")
    assert later() == ["ADVANCED"] * 4
    apply(project, aws, *blocks("a"), zone=zone(), flags=["-replace=aws_route53_delegation_set.servers"])
    assert "tier" not in stored(project, "servers")


def test_an_element_that_botocore_does_not_know_outlives_updates_and_undos(project, aws):
    def www():
        return next(iter(node().values()))

    def node():
        return aws.account.zones[aws.zone_id("example.com")].nodes["www.example.com."]

    apply(project, aws, record("www", "www", "A", ONE))
    node()["A", ""] = www()._replace(later_fields=LATER)
    apply(project, aws, record("www", "www", "A", TWO))
    assert (www().values, www().later_fields) == ((TWO,), LATER)
    ok(project, "undo", "-auto-approve")
    assert (www().values, www().later_fields) == ((ONE,), LATER)

    apply(project, aws)
    assert live(aws) == {}
    ok(project, "undo", "-auto-approve")
    assert (www().values, www().later_fields) == ((ONE,), LATER)


def test_an_undo_puts_back_a_routing_policy_that_no_argument_can_hold(project, aws):
    id = aws.create_zone("example.com")
    affinity = {"LocationType": "AVAILABILITY_ZONE", "LocationId": "use1-az1"}
    aws.put(id, "www.example.com", "A", ONE, SetIdentifier="a", AZAffinity=affinity)
    before = aws.record_sets(id)
    taken = record("www", "www", "A", TWO, zone_id=LOOKED_UP_ID, allow_overwrite=True, **weighted("a"))
    apply(project, aws, taken, zone=LOOKED_UP)
    assert aws.record_sets(id)[-1]["Weight"] == 1
    ok(project, "undo", "-auto-approve")
    assert aws.record_sets(id) == before


def test_unknown_elements_go_back_where_they_stood_and_no_other_value_is_kept():
    def rrset(ttl, first, inner="", outer=""):
        values = f"<ResourceRecord><Value>{first}</Value></ResourceRecord>"
        values += f"<ResourceRecord><Value>{TWO}</Value>{inner}</ResourceRecord>"
        parts = (
            f"<Name>a.</Name><Type>A</Type>{outer}<TTL>{ttl}</TTL><ResourceRecords>{values}</ResourceRecords>"
        )
        return f"<ResourceRecordSet>{parts}</ResourceRecordSet>".encode()

    later = "<Rank>2</Rank>", "<Steering><Value>é</Value></Steering>"
    page = b"<P><ResourceRecordSets>%s</ResourceRecordSets><IsTruncated>false</IsTruncated></P>"
    [listed] = xml.parse_page(page % rrset(60, ONE, *later)).sets
    assert listed.values == (ONE, TWO) and ONE not in listed.verbatim
    body = xml.with_verbatim(rrset(1, ONE) + rrset(5, "192.0.2.3"), ["", listed.verbatim])
    assert body == rrset(1, ONE) + rrset(5, "192.0.2.3", *later)


class LaterProvider(StandIn):
    """Version 6.99, whose zones and records have a `tier`. It can create them."""

    def __init__(self, aws, folder):
        super().__init__(aws, SimpleNamespace(), folder)
        self._aws = aws
        [package] = folder.rglob("6.46.0")
        package.rename(package.with_name("6.99.0"))

    def GetProviderSchema(self, request):
        def later(schema):
            types = {name: json.dumps(type_to_json(type)) for name, type in schema.type.attributes.items()}
            attributes = [
                {"name": name, "type": type.encode(), "optional": True, "computed": name in ("id", "zone_id")}
                for name, type in (types | {"tier": '"string"'}).items()
            ]
            return {"version": schema.version, "block": {"attributes": attributes}}

        schemas = {"aws_route53_zone": later(ZONE_SCHEMA), "aws_route53_record": later(RECORD_SCHEMA)}
        return super().GetProviderSchema(request) | {"resource_schemas": schemas}

    def ReadResource(self, request):
        return {"new_state": {"msgpack": request.current_state.msgpack}}

    def PlanResourceChange(self, request):
        new = msgpack.unpackb(request.proposed_new_state.msgpack)
        new |= {name: new[name] or UNKNOWN for name in ("id", "zone_id")}
        return {"planned_state": {"msgpack": msgpack.packb(new)}, "legacy_type_system": True}

    def ApplyResourceChange(self, request):
        new = msgpack.unpackb(request.planned_state.msgpack)
        if request.type_name == "aws_route53_zone":
            new["id"] = new["zone_id"] = self._aws.create_zone(new["name"])
        else:
            self._aws.put(new["zone_id"], f"{new['name']}.example.com", new["type"], *new["records"])
            new["id"] = new["name"]
        return {"new_state": {"msgpack": msgpack.packb(new)}, "legacy_type_system": True}


@pytest.fixture
def later_provider(aws, tmp_path):
    provider = LaterProvider(aws, tmp_path / "later")
    yield provider
    provider.close()


@pytest.mark.parametrize("tier", ["ADVANCED", Raw("terraform_data.tier.output")])
def test_a_zone_with_a_later_argument_goes_to_the_provider(project, aws, later_provider, tier):
    records = record("a", "a", "A", ONE), record("b", "b", "A", TWO), late("tier", "ADVANCED")[0]
    write(project, *records, zone=zone(tier=tier))
    assert 'run "trueup init' in refused(project, "plan")

    project.init(plugins=later_provider.plugins)
    assert 'only the installed provider knows "tier"' in project.run("check", "-offline").text
    said = apply(project, aws, *records, zone=zone(tier=tier)).text
    assert "The AWS provider serves aws_route53_zone" in said
    assert stored(project, "main")["tier"] == "ADVANCED"
    assert sent(aws) == [["CREATE a A", "CREATE b A"]]  # Records are still native.

    write(project, *records, record("c", "a", "CNAME", "example.net"), zone=zone(tier=tier))
    assert "A CNAME cannot share its name" in refused(project, "plan")
    write(project, *records, zone=zone(teir=tier))
    assert 'Did you mean "tier"?' in refused(project, "plan")


def test_a_record_with_a_later_argument_goes_to_the_provider(project, aws, later_provider):
    write(project, record("a", "a", "A", ONE, tier="ADVANCED", lifecycle=Block(ignore_changes=[Raw("tier")])))
    project.init(plugins=later_provider.plugins)
    assert "DNS changes are not checked" in project.apply().text
    assert (live(aws), stored(project, "a")["tier"]) == ({"a A": [ONE]}, "ADVANCED")
    assert ONE in ok(project, "export", "example.com")
    assert "aws_route53_record.a" in ok(project, "trace", "a.example.com")
    aws.put("example.com", "a.example.com", "A", TWO)
    assert TWO in ok(project, "audit")
    aws.put("example.com", "theirs.example.com", "A", ONE)
    ok(project, "adopt", "example.com", "-out=adopted.tf")
    assert "theirs" in (project.dir / "adopted.tf").read_text()


MODULE = """
variable "tier" { default = null }
variable "records" { type = map(object({ to = string, tier = optional(string), near = optional(string) })) }
locals { records = { for name, record in var.records : name => record } }

resource "aws_route53_zone" "main" {
  name = "example.com"
  tier = var.tier
}
resource "aws_route53_record" "all" {
  for_each = local.records
  zone_id  = aws_route53_zone.main.zone_id
  name     = each.key
  type     = "A"
  tier     = each.value.tier
  dynamic "alias" {
    for_each = [each.value]
    content {
      name                   = alias.value.to
      zone_id                = "Z35SXDOTRQ7X7K"
      evaluate_target_health = false
      mode                   = alias.value.tier
    }
  }
  dynamic "later_routing_policy" {
    for_each = each.value.near == null ? [] : [each.value.near]
    content { near = later_routing_policy.value }
  }
}
"""
CALLER = """
variable "more" {
  type    = map(string)
  default = {}
}
module "dns" {
  for_each = toset(["one"])
  source   = "./dns"
  records  = { a = { to = terraform_data.host.output }, b = merge({ to = "b.example.net" }, var.more) }
}
"""


def test_later_arguments_that_a_module_leaves_unset_hand_nothing_over(project, aws, later_provider):
    project.write("dns/main.tf", MODULE)
    write(project, CALLER, late("host", "a.example.net")[0], zone="")
    project.init(plugins=later_provider.plugins)
    said = ok(project, "plan", "-out=saved") + ok(project, "apply", "saved")
    assert "provider serves" not in said + project.run("check", "-offline").text
    assert live(aws) == {"a A": ["ALIAS a.example.net."], "b A": ["ALIAS b.example.net."]}
    assert project.plan().is_empty and "a.example.net" in ok(project, "export", "example.com")
    for name in ("tier", "near"):
        said = project.run("check", "-offline", f'-var=more={{{name}="x"}}').text
        assert "only the installed provider knows" in said
    ok(project, "undo", "-auto-approve")
    assert live(aws) == {}


def test_a_null_argument_that_the_installed_provider_lacks_is_refused(project, aws):
    write(project, zone=zone(tier=Raw("null")))
    assert 'An argument named "tier" is not expected' in refused(project, "plan")
