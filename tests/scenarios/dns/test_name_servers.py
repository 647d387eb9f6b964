"""A zone's `name_servers` are those of its apex NS record, where the configuration manages that."""

from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"
WHITE_LABEL = (EXAMPLES / "white-label/main.tf").read_text()
BRAND = [f"ns{number}.example.com" for number in (1, 2, 3, 4)]
CHILD = "shop.example.com"
READS_ZONE = "records = aws_route53_zone.child.name_servers"
SETS_APEX = "records         = aws_route53_record.server[*].fqdn"


def without(text, *labels):
    for label in labels:
        start = text.index(f'resource "aws_route53_record" "{label}"')
        text = text[:start] + text[text.index("\n}\n", start) + 3 :]
    return text


def bare(names):
    return sorted(name.rstrip(".") for name in names)


def live(aws, zone, name=CHILD):
    return bare(aws.records(zone, apex=True)[name, "NS"])


def sent(aws, zone):
    """Each change that the zone accepted, with the number of its batch."""
    id = aws.zone_id(zone)
    return [
        (number, action, records.name.rstrip("."), records.type, bare(records.values))
        for number, batch in enumerate(aws.log.batches)
        if batch.zone_id == id
        for action, records in batch.changes
    ]


def delegations(aws, name=CHILD):
    return [c[4] for c in sent(aws, "example.com") if c[1] != "DELETE" and c[2:4] == (name, "NS")]


@pytest.mark.parametrize(
    "extra", ["", "depends_on = [aws_route53_record.apex]"], ids=["implied", "depends_on"]
)
def test_the_parent_only_ever_gets_the_white_label_names(project, aws, extra):
    project.write("main.tf", WHITE_LABEL.replace(READS_ZONE, f"{READS_ZONE}\n{extra}"))
    project.apply()
    assert delegations(aws) == [BRAND] and live(aws, CHILD) == BRAND
    assert project.output("name_servers") == BRAND
    shown = project.run("console", stdin='join(" ", aws_route53_zone.child.name_servers)\n')
    assert shown.stdout.strip() == f'"{" ".join(BRAND)}"'
    project.destroy()
    assert not aws.zones() and not aws.route53.list_reusable_delegation_sets()["DelegationSets"]
    assert project.state()["resources"] == []


def test_the_apex_is_written_before_the_parent_and_that_order_is_not_stored(project, aws):
    project.write("main.tf", WHITE_LABEL)
    project.apply()
    [apex] = {c[0] for c in sent(aws, CHILD) if c[3] == "NS"}
    [delegation] = {c[0] for c in sent(aws, "example.com") if c[3] == "NS"}
    assert apex < delegation
    stored = {r["name"]: r["instances"][0] for r in project.state()["resources"]}
    assert "aws_route53_record.apex" not in stored["delegation"]["dependencies"]
    assert bare(stored["child"]["attributes"]["name_servers"]) == bare(aws.name_servers(CHILD))


def test_a_saved_plan_publishes_them_too(project, aws):
    project.write("main.tf", WHITE_LABEL)
    assert project.run("plan", "-out=saved").code == 0
    assert project.run("apply", "saved").code == 0
    assert delegations(aws) == [BRAND] and project.plan().is_empty


ZONE_MODULE = """
variable "name" {}
resource "aws_route53_zone" "this" { name = "${var.name}.example.com" }
output "zone" { value = aws_route53_zone.this }
output "id" { value = aws_route53_zone.this.zone_id }
output "name_servers" { value = aws_route53_zone.this.name_servers }
"""
APEX = """
resource "aws_route53_record" "apex" {{
  {repetition}
  zone_id = {zone}
  name    = "${{{name}}}.example.com"
  type    = "NS"
  ttl     = 60
  records = [for n in [1, 2] : "${{{name}}}${{n}}.example.net"]
}}
"""
MODULES = """
resource "aws_route53_zone" "parent" { name = "example.com" }
module "zone" {
  source   = "./zone"
  for_each = toset(["a", "b"])
  name     = each.key
}
resource "aws_route53_record" "delegation" {
  for_each = module.zone
  zone_id  = aws_route53_zone.parent.zone_id
  name     = each.key
  type     = "NS"
  ttl      = 60
  records  = each.value.name_servers
}
locals { all = { for name, zone in module.zone : name => zone.zone.name_servers } }
output "all" { value = local.all }
"""


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        (APEX.format(repetition="", zone="aws_route53_zone.this.zone_id", name="var.name"), ""),
        ("", APEX.format(repetition="for_each = module.zone", zone="each.value.id", name="each.key")),
    ],
    ids=["apex in the module", "apex reaches the zone through the module"],
)
def test_zones_in_a_for_each_module_are_read_through_its_outputs(project, aws, inside, outside):
    project.write("zone/main.tf", ZONE_MODULE + inside)
    project.write("main.tf", MODULES + outside)
    project.apply()
    wanted = {name: [f"{name}1.example.net", f"{name}2.example.net"] for name in "ab"}
    assert project.output("all") == wanted
    assert {name: delegations(aws, f"{name}.example.com") for name in "ab"} == {
        n: [v] for n, v in wanted.items()
    }


def test_sub_zones_by_count_as_written_in_2015(project, aws):
    project.write("main.tf", (EXAMPLES / "sub-zones/main.tf").read_text())
    assert "Warning" not in project.apply().output
    for name in ("dev.example.com", "stage.example.com", "prod.example.com"):
        assert [live(aws, name, name)] == delegations(aws, name) == [bare(aws.name_servers(name))]
    assert bare(project.output("first_name_servers").split(",")) == bare(aws.name_servers("dev.example.com"))
    project.destroy()
    assert not aws.zones()


def test_an_apex_edited_by_hand_does_not_count(project, aws):
    project.write("main.tf", without(WHITE_LABEL, "apex"))
    project.apply()
    aws.put(CHILD, CHILD, "NS", "ns1.example.net.")
    assert project.plan().is_empty
    assert bare(project.output("name_servers")) == bare(aws.name_servers(CHILD))


def test_the_apex_reads_the_assigned_four_so_a_host_can_be_added_and_removed(project, aws):
    apex = "records = concat(aws_route53_zone.child.name_servers, var.more)"
    project.write("main.tf", WHITE_LABEL.replace(SETS_APEX, apex) + 'variable "more" { type = list(string) }')
    for more in (["a.example.net", "b.example.net"], ["a.example.net"], []):
        project.apply(more=more)
        assert live(aws, CHILD) == live(aws, "example.com") == bare([*aws.name_servers(CHILD), *more])


def test_what_the_apex_depends_on_reads_the_assigned_four(project, aws):
    text = WHITE_LABEL.replace(SETS_APEX, f"{SETS_APEX}\ndepends_on = [terraform_data.seen]")
    project.write(
        "main.tf", text + 'resource "terraform_data" "seen" { input = aws_route53_zone.child.name_servers }'
    )
    project.apply()
    [seen] = (r for r in project.state()["resources"] if r["name"] == "seen")
    assert bare(seen["instances"][0]["attributes"]["input"]["value"]) == bare(aws.name_servers(CHILD))


def test_each_plan_warns_that_terraform_would_revert_it(project):
    project.write("main.tf", WHITE_LABEL)
    first = project.apply()
    for result in (first, project.plan()):
        assert "Terraform" in result.text and "aws_route53_record.apex.records" in result.text
    project.write("main.tf", WHITE_LABEL.replace(READS_ZONE, "records = aws_route53_record.apex.records"))
    assert "Warning" not in project.apply().output


def test_assigned_gives_terraforms_meaning(project, aws):
    project.write("main.tf", WHITE_LABEL)
    assert "Warning" not in project.apply("-name-servers=assigned").output
    assert live(aws, "example.com") == bare(project.output("name_servers")) == bare(aws.name_servers(CHILD))
    assert "aws_route53_record.apex" in project.apply().output.partition("will be updated")[2]
    assert live(aws, "example.com") == BRAND


def test_changing_another_kind_of_resource_needs_a_choice(project, aws):
    registrar = 'resource "terraform_data" "registrar" { input = aws_route53_zone.child.name_servers }'
    project.write("main.tf", WHITE_LABEL + registrar)
    project.apply("-name-servers=assigned")
    aws.log.clear()
    refused = project.run("apply", "-auto-approve")
    assert refused.code == 1 and not aws.log.writes
    assert all(word in refused.text for word in ("registrar", "-name-servers=assigned", "-name-servers=apex"))
    project.apply("-name-servers=apex")
    assert project.plan().is_empty


def test_removing_the_apex_restores_then_updates_readers_then_deletes_the_hosts(project, aws):
    project.write("main.tf", WHITE_LABEL)
    project.apply()
    aws.log.clear()
    project.write("main.tf", without(WHITE_LABEL, "apex", "server"))
    project.apply()
    assigned = bare(aws.name_servers(CHILD))
    assert live(aws, CHILD) == live(aws, "example.com") == bare(project.output("name_servers")) == assigned
    [restore] = {c[0] for c in sent(aws, CHILD)}
    [update] = {c[0] for c in sent(aws, "example.com") if c[3] == "NS"}
    assert restore < update < min(c[0] for c in sent(aws, "example.com") if c[3] == "A")


def test_a_targeted_run_reads_the_apex_from_the_state(project, aws):
    project.write("main.tf", WHITE_LABEL)
    project.apply()
    assert project.plan("-target=aws_route53_record.delegation").is_empty
    assert project.plan("-refresh=false").is_empty
    assert project.plan("-refresh-only").is_empty


def test_servers_known_only_after_apply_are_waited_for(project, aws):
    later = 'resource "terraform_data" "hosts" { input = ["a.example.net", "b.example.net"] }'
    project.write("main.tf", WHITE_LABEL.replace(SETS_APEX, "records = terraform_data.hosts.output") + later)
    assert "Settling" not in project.apply().output
    assert delegations(aws) == [["a.example.net", "b.example.net"]]


def test_servers_that_turn_out_unchanged_are_not_taken_back(project, aws):
    later = """
    variable "n" { default = 0 }
    resource "terraform_data" "hosts" {
      input            = ["a.example.net", "b.example.net"]
      triggers_replace = var.n
    }
    """
    project.write("main.tf", WHITE_LABEL.replace(SETS_APEX, "records = terraform_data.hosts.output") + later)
    project.apply()
    aws.log.clear()
    project.apply(n=1)
    assert not aws.log.writes


def test_a_zone_that_is_only_looked_up_has_them_too(project, aws):
    aws.create_zone(CHILD)
    text = WHITE_LABEL.replace("aws_route53_zone.child", "data.aws_route53_zone.child")
    text = text.replace('resource "aws_route53_zone" "child"', 'data "aws_route53_zone" "child"')
    project.write("main.tf", text.replace("delegation_set_id = aws_route53_delegation_set.brand.id", ""))
    project.apply()
    assert delegations(aws) == [BRAND]


INSIDE = WHITE_LABEL.replace(
    'zone_id = aws_route53_zone.parent.zone_id\n  name    = "ns',
    'zone_id = aws_route53_zone.child.zone_id\n  name = "ns',
)
GLUE = """
resource "aws_route53_record" "glue" {
  count   = 4
  zone_id = aws_route53_zone.parent.zone_id
  name    = "ns${count.index + 1}.shop"
  type    = "A"
  ttl     = 3600
  records = [var.server_addresses[count.index]]
}
"""


def test_a_new_delegation_without_glue_gets_a_warning(project):
    project.write("main.tf", INSIDE)
    assert "glue" in project.apply().text


def test_a_live_delegation_is_not_replaced_by_one_without_glue(project, aws):
    project.write("main.tf", without(INSIDE, "apex"))
    project.apply()
    aws.log.clear()
    project.write("main.tf", INSIDE)
    refused = project.run("apply", "-auto-approve")
    assert refused.code == 1 and "glue" in refused.text and not aws.log.writes
    project.write("main.tf", INSIDE + GLUE)
    project.apply()
    assert live(aws, "example.com") == [f"ns{number}.{CHILD}" for number in (1, 2, 3, 4)]


def test_the_demo_ends_with_dns_answers(project):
    result = project.run("sandbox", EXAMPLES / "white-label", "--", "sh", "demo.sh", fresh=True)
    assert result.code == 0, result.output
    answers = result.stdout.partition("What the parent zone says")[2]
    assert all(name in answers for name in (*BRAND, "203.0.113.20")) and "awsdns" not in answers
