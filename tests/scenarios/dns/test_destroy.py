"""The plan of an apply that comes before a destroy asks Route 53 only for its data sources."""

import pytest

from tests.support.project import ok, refused

ZONE = 'resource "aws_route53_zone" "z" { name = "example.com" }\n'


def record(name, zone, value):
    return f"""resource "aws_route53_record" "{name}" {{
      zone_id = {zone}.zone_id
      name    = "www.example.com"
      type    = "A"
      ttl     = 60
      records = [{value}]
    }}
    """


def test_a_destroy_neither_reviews_nor_reads_what_an_apply_would(project, aws):
    def requests():
        before = len(aws.log.requests)
        result = project.run("plan", "-destroy")
        assert result.code == 0, result.output
        return len(aws.log.requests) - before

    applied = ZONE + record("a", "aws_route53_zone.z", '"192.0.2.1"')
    project.write("main.tf", applied)
    project.apply()
    needed = requests()

    project.write("main.tf", applied + record("b", "aws_route53_zone.z", 'tonumber("x")'))
    assert project.run("plan", "-destroy").code == 1

    more = record("clash", "aws_route53_zone.z", '"192.0.2.2"')
    more += record("invalid", "aws_route53_zone.z", '"no address"')
    project.write("main.tf", applied + more)
    assert project.run("plan").code == 1
    assert requests() == needed > 0
    assert project.run("destroy", "-auto-approve").code == 0
    assert aws.zones() == []


@pytest.mark.parametrize(
    "name", ["project", pytest.param("terraform", marks=[pytest.mark.real, pytest.mark.thorough])]
)
def test_a_destroy_that_cannot_find_its_zone_keeps_the_state(project, aws, request, name):
    """So it looks in the wrong account."""
    zone_id = aws.create_zone("example.com")
    lookup = f'data "aws_route53_zone" "d" {{ zone_id = "{zone_id}" }}\n'
    project.write("main.tf", lookup + record("a", "data.aws_route53_zone.d", '"192.0.2.1"'))
    project.apply()
    for path in (project.dir / "main.tf", project.dir / "terraform.tfstate"):
        path.write_text(path.read_text().replace(zone_id, "ZELSEWHERE"))
    tool = request.getfixturevalue(name)
    tool.init()
    assert "data.aws_route53_zone.d" in refused(tool, "destroy", "-auto-approve")
    assert "aws_route53_record.a" in ok(project, "state", "list")
    project.destroy("-refresh=false")
    assert ok(project, "state", "list") == ""
