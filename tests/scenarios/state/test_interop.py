"""The real Terraform and trueup take turns on one state."""

import json

import pytest

from tests.support import tools
from tests.support.route53 import POLICIES, Block, Raw, apply, every_kind, record, resource, write
from trueup.aws.route53.handlers.table import HANDLERS
from trueup.values.json import type_to_json

pytestmark = pytest.mark.real

REST = [
    'provider "aws" {\ndefault_tags { tags = { Team = "dns" } }\n}\n',
    resource("aws_route53_delegation_set", "set", reference_name="brand"),
    resource(
        "aws_route53_zone",
        "branded",
        name="Example.ORG.",
        comment="",
        tags={"A": "b"},
        delegation_set_id=Raw("aws_route53_delegation_set.set.id"),
    ),
    resource("aws_route53_zone", "private", name="example.internal", vpc=Block(vpc_id="vpc-1")),
    record("escaped", "0/25.a@b", "CNAME", "host.example.org"),
    """
    data "aws_route53_zone" "public" { zone_id = aws_route53_zone.branded.id }
    data "aws_route53_zone" "private" { zone_id = aws_route53_zone.private.id }
    data "aws_route53_delegation_set" "set" { id = aws_route53_delegation_set.set.id }
    """,
]
LISTS = """
data "aws_route53_zones" "all" {}
data "aws_route53_records" "all" { zone_id = aws_route53_zone.main.id }
"""
# Terraform waits a quarter of a minute after each write, so let it make them all at once.
AT_ONCE = "-parallelism=50"


def objects(project):
    """Null and empty are one to the provider, which turns the first into the second as it refreshes."""
    return {
        (r["mode"], r["type"], r["name"], name): value or None
        for r in project.state()["resources"]
        for found in r["instances"]
        for name, value in {**found["attributes"], "schema_version": found["schema_version"]}.items()
    }


def test_trueup_plans_no_change_on_terraforms_state_and_reads_the_same(project, terraform, aws):
    # An alias to a record would cost Terraform another round of waiting.
    write(project, *REST, *(block for block in every_kind() if '"inner"' not in block))
    terraform.init()
    terraform.apply(AT_ONCE, check=False)
    project.write("lists.tf", LISTS)
    terraform.apply("-refresh-only", check=False)
    theirs = objects(project)

    aws.log.clear()
    assert project.plan().is_empty
    assert project.plan("-refresh-only").is_empty
    project.apply()
    assert objects(project) == theirs
    assert aws.log.writes == []


def test_terraform_plans_no_change_on_trueups_state_even_after_a_respelling(project, terraform, aws):
    apply(project, aws, *REST, *every_kind(), record("short", "short", "A", "192.0.2.1"))
    apply(project, aws, *REST, *every_kind(), record("short", "Short.example.com.", "A", "192.0.2.1"))
    ours = objects(project)
    terraform.init()
    assert terraform.plan(AT_ONCE).is_empty
    terraform.apply("-refresh-only", AT_ONCE, check=False)
    assert objects(project) == ours


@pytest.mark.thorough
def test_a_state_of_an_older_provider_opens(project, terraform, aws):
    zone = aws.create_zone("example.com")
    write(
        project,
        resource("aws_route53_zone", "old", name="example.org"),
        record("text", "*.T", "TXT", "a", zone_id=zone),
        record("near", "near", "A", "192.0.2.1", zone_id=zone, set_identifier="a", **POLICIES["near"]),
        zone="",
    )
    terraform.init(plugins=tools.old_plugins())
    terraform.apply(check=False)
    aws.log.clear()
    project.apply()
    assert aws.log.writes == []
    project.destroy()
    assert (aws.zones(), aws.records(zone, apex=False)) == (["example.com"], {})


def test_the_schemas_are_the_providers(terraform):
    def ours(schema):
        flags = ("required", "optional", "computed")
        return (
            {
                n: (type_to_json(f.type), [k for k in flags if getattr(f, k)])
                for n, f in schema.fields.items()
            },
            {n: (b.nesting, b.max_items, ours(b.schema)) for n, b in schema.blocks.items()},
        )

    def theirs(block):
        flags = ("required", "optional", "computed")
        nested = block.get("block_types", {}).items()
        return (
            {n: (a["type"], [k for k in flags if a.get(k)]) for n, a in block["attributes"].items()},
            {n: (b["nesting_mode"], b.get("max_items", 0), theirs(b["block"])) for n, b in nested},
        )

    write(terraform)
    terraform.init()
    (real,) = json.loads(terraform.run("providers", "schema", "-json").stdout)["provider_schemas"].values()
    for (mode, type), handler in HANDLERS.items():
        schema = handler.schema
        found = real["resource_schemas" if mode == "managed" else "data_source_schemas"][type]
        assert (schema.version, ours(schema)) == (found["version"], theirs(found["block"])), type
