"""The plan of an apply that comes before a destroy leaves Route 53 out."""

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

    more = 'data "aws_route53_zone" "d" { name = "example.com" }\n'
    more += record("clash", "data.aws_route53_zone.d", '"192.0.2.2"')
    more += record("invalid", "aws_route53_zone.z", '"no address"')
    project.write("main.tf", applied + more)
    assert project.run("plan").code == 1
    assert requests() == needed > 0
    assert project.run("destroy", "-auto-approve").code == 0
    assert aws.zones() == []
