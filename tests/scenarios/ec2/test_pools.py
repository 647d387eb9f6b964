"""Records that find their instances through a data source, with the real AWS provider."""

import pytest

from tests.support.hosts import RESIZED, Site, instance, power, record
from tests.support.project import refused

pytestmark = pytest.mark.real

TAGGED = 'tags = { Role = "web" }'
POOL = 'data "aws_instances" "web" { instance_tags = { Role = "web" } }'
FLEET = record("fleet", "A", "data.aws_instances.web.public_ips")


def test_a_pool_follows_a_resize_and_obeys_on_empty(project, aws):
    web = instance("web", TAGGED, type=RESIZED)
    site = Site(project, aws, web, POOL, FLEET)
    project.apply(check=False)
    old = aws.public_ip(site.id("web"))
    assert [sent.values for sent in site.sent] == [(old,)]

    interface = site.stored("web")["primary_network_interface_id"]
    blocks = [
        web,
        POOL,
        FLEET,
        f'data "aws_network_interface" "web" {{ id = "{interface}" }}',
        "locals { addresses = [for each in data.aws_network_interface.web.association : each.public_ip] }",
        record("all", "A", "local.addresses"),
        record("first", "A", "[data.aws_network_interface.web.association[0].public_ip]"),
        record("fallback", "A", '[try(data.aws_instances.web.public_ips[0], "192.0.2.1")]'),
        record("running", "A", "compact([aws_instance.web.public_ip])"),
    ]
    names = "fleet", "all", "first", "running", "fallback"
    site.write(*blocks)
    assert "because aws_instance.web is stopped and started" in site.apply(1, saved=True)
    new = aws.public_ip(site.id("web"))
    assert new != old
    assert [site.published(name) for name in names] == [[new]] * 5

    site.stop("web")
    said = project.apply("-on-empty=remove", step=1, check=False).text
    assert "data.aws_instances.web finds no instance" in said
    assert [site.published(name) for name in names] == [None, None, None, None, ["192.0.2.1"]]


@pytest.mark.thorough
def test_a_pool_that_the_apply_empties_is_withdrawn_and_a_typed_empty_list_is_not(project, aws):
    blocks = instance("web", TAGGED), power("web", "running", "stopped"), POOL, FLEET
    site = Site(project, aws, *blocks)
    site.apply(0)
    assert "A record is withdrawn" in site.apply(1, saved=True)
    assert site.published("fleet") is None

    assert "A record value is absent" in refused(project, "plan", "-var=step=1", "-on-empty=error")
    site.write(*blocks, record("typed", "A", "[]"))
    assert "aws_route53_record.typed" in refused(project, "plan", "-var=step=1").partition("Error")[2]


@pytest.mark.thorough
def test_a_pool_follows_instances_that_join_and_leave(project, aws):
    site = Site(
        project,
        aws,
        instance("leaver", f"count = 1 - var.step\n{TAGGED}"),
        instance("joiner", f"count = var.step\n{TAGGED}"),
        instance("retagged", 'tags = { Role = var.step == 0 ? "db" : "web" }'),
        'resource "aws_eip" "joiner" {\n count = var.step\n instance = aws_instance.joiner[0].id\n}',
        POOL,
        FLEET,
    )
    site.apply(0)
    assert site.published("fleet") == [aws.public_ip(site.id("leaver"))]
    site.apply(1, saved=True)
    assert site.published("fleet") == sorted(aws.public_ip(site.id(name)) for name in ("joiner", "retagged"))


@pytest.mark.thorough
def test_a_pool_that_no_record_reads_is_planned_as_terraform_plans_it(project, aws):
    counter = 'resource "terraform_data" "each" { for_each = toset(data.aws_instances.web.ids) }'
    Site(project, aws, instance("web", TAGGED), POOL, counter)
    assert "deferred" not in project.plan().text
