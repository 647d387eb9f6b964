"""An apply that changed more than DNS reads again whatever its records are computed from."""

import pytest

from tests.support.hosts import record
from tests.support.tiny_provider.plugin_dir import Things, Tiny, thing

ZONE = 'resource "aws_route53_zone" "main" { name = "example.com" }'
# Nothing that is written refers to the data source, and the record reaches it through a module and a local.
LISTED = (
    ZONE,
    'module "finder" { source = "./finder" }',
    'locals { text = "found ${module.finder.found}" }',
    record("list", "TXT", "[local.text]"),
)
FINDER = """
terraform {
  required_providers {
    tiny = { source = "example.com/test/tiny" }
  }
}
data "tiny_things" "all" { prefix = "new" }
output "found" { value = data.tiny_things.all.found }
"""


@pytest.fixture
def things(project, tmp_path_factory):
    project.write("finder/main.tf", FINDER)
    return Things(project, Tiny(tmp_path_factory.mktemp("tiny")))


def reads(things, *blocks, flags=()):
    """How often one apply read a data source, and a resource."""
    things.write(*blocks)
    before = len(things.tiny.calls("ReadDataSource")), len(things.tiny.calls("ReadResource"))
    things.output = things.run("apply", "-auto-approve", *flags)
    return len(things.tiny.calls("ReadDataSource")) - before[0], len(
        things.tiny.calls("ReadResource")
    ) - before[1]


def test_what_a_record_reads_is_read_again_unless_only_dns_changed(things, aws):
    unread = 'data "tiny_things" "unread" { prefix = "" }'
    blocks = *LISTED, unread, thing("new1"), record("id", "TXT", "[tiny_thing.new1.id]")
    assert reads(things, *blocks) == (2 + 1, 1)
    assert things.output.count("Settling, round") == 1
    assert aws.resolve("list.example.com", "TXT") == ['"found new1"']

    assert reads(things, *blocks, record("more", "A", '["192.0.2.1"]')) == (2, 1)  # the plan's own

    assert reads(things, *blocks, thing("new2"), flags=["-target=tiny_thing.new2"]) == (0, 0)
    assert aws.resolve("list.example.com", "TXT") == ['"found new1"']


def test_a_block_with_no_instances_and_a_chain_of_data_sources_are_checked_too(things, aws):
    chained = """
    data "tiny_things" "first" { prefix = "new" }
    data "tiny_things" "second" { prefix = coalesce(data.tiny_things.first.found, "none") }
    resource "aws_route53_record" "each" {
      for_each = toset(compact([data.tiny_things.second.found]))
      zone_id  = aws_route53_zone.main.zone_id
      name     = each.key
      type     = "A"
      ttl      = 60
      records  = ["192.0.2.1"]
    }
    """
    things.apply(ZONE, chained, thing("new1"))
    assert aws.resolve("new1.example.com") == ["192.0.2.1"]


def test_a_saved_plan_names_the_record_that_it_leaves_behind(things):
    things.write(*LISTED, thing("new1"))
    things.run("plan", "-out=saved")
    left = things.run("apply", "saved", code=2).partition("Work is left over")[2]
    assert "aws_route53_record.list will be updated" in left


def test_a_source_that_cannot_be_read_again_is_no_success(things):
    things.apply(ZONE, thing("a", 'fault = "unreadable"'), record("id", "TXT", "[tiny_thing.a.id]"), code=2)
    assert "these may be out of date: aws_route53_record.id" in things.output


@pytest.mark.thorough
def test_a_source_that_a_provisioner_removed_is_no_success(things):
    blocks = ZONE, thing("a"), record("id", "TXT", "[tiny_thing.a.id]")
    things.apply(*blocks)
    remover = f"""
    resource "terraform_data" "remover" {{
      provisioner "local-exec" {{ command = "rm '{things.tiny.folder}/a.json'" }}
    }}
    """
    things.apply(*blocks, remover, code=2)
    assert "tiny_thing.a is gone after this apply" in things.output
