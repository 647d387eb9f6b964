"""Health checks follow instances as records do, with the real AWS provider."""

import pytest

from tests.support.hosts import RESIZED, Site, instance, power, record

pytestmark = pytest.mark.real


def checked(name, source, address=None):
    """A health check on an instance, and a weighted record that uses it."""
    return f"""
resource "aws_route53_health_check" "{name}" {{
  ip_address       = aws_instance.{source}.public_ip
  port             = 80
  type             = "HTTP"
  request_interval = 30
}}
resource "aws_route53_record" "{name}" {{
  zone_id         = aws_route53_zone.main.zone_id
  name            = "{name}"
  type            = "A"
  ttl             = 60
  set_identifier  = "one"
  health_check_id = aws_route53_health_check.{name}.id
  records         = [{address or f"aws_instance.{source}.public_ip"}]
  weighted_routing_policy {{ weight = 1 }}
}}
"""


def probed(aws):
    """For each record with a health check, its address and the one that the check probes."""
    checks = aws.route53.list_health_checks()["HealthChecks"]
    addresses = {check["Id"]: check["HealthCheckConfig"]["IPAddress"] for check in checks}
    return {
        found["Name"].split(".")[0]: (
            found["ResourceRecords"][0]["Value"],
            addresses[found["HealthCheckId"]],
        )
        for found in aws.record_sets("example.com")
        if "SetIdentifier" in found
    }


def test_a_check_is_held_while_its_instance_is_stopped(project, aws):
    blocks = [
        instance("web"),
        checked("app", "web"),
        record("spf", "TXT", '["v=spf1 ip4:${aws_instance.web.public_ip} -all"]'),
    ]
    site = Site(project, aws, *blocks)
    project.apply(check=False)
    old = aws.public_ip(site.id("web"))
    site.stop("web")

    site.write(*blocks, checked("fixed", "web", '"192.0.2.1"'))
    said = project.apply().text
    assert "aws_route53_health_check.app is held as it is" in said
    assert "aws_route53_health_check.fixed is held, and not created yet" in said
    assert probed(aws) == {"app": (old, old)}  # "fixed" is not published without its check

    aws.client("ec2").start_instances(InstanceIds=[site.id("web")])
    project.apply(check=False)
    new = aws.public_ip(site.id("web"))
    assert new != old
    assert probed(aws) == {"app": (new, new), "fixed": ("192.0.2.1", new)}
    assert site.published("spf", "TXT") == [f'"v=spf1 ip4:{new} -all"']


@pytest.mark.thorough
def test_checks_follow_what_the_apply_does_to_their_instances(project, aws):
    blocks = [
        instance("resized", type=RESIZED),
        checked("resized", "resized"),
        instance("parked"),
        power("parked", "running", "stopped"),
        checked("parked", "parked"),
    ]
    site = Site(project, aws, *blocks)
    project.apply(check=False)
    before = probed(aws)

    site.write(*blocks, checked("late", "parked", '"192.0.2.1"'))
    project.plan("-out=saved", "-on-empty=remove", step=1)
    result = project.run("apply", "saved")
    assert result.code == 0, result.output
    new = aws.public_ip(site.id("resized"))
    assert before["resized"] != (new, new)
    assert probed(aws) == {"resized": (new, new)}
    assert len(aws.account.health_checks) == 2
    assert project.plan("-on-empty=remove", step=1).is_empty

    refused = project.run("plan", "-on-empty=error", "-var=step=1")
    assert refused.code == 1
    assert "A health check's address is absent" in refused.text


@pytest.mark.thorough
def test_a_check_settles_with_its_record(project, aws):
    eip = """
    resource "aws_eip" "web" {
      instance   = aws_instance.web.id
      depends_on = [aws_route53_record.app]
    }
    """
    site = Site(project, aws, instance("web"), checked("app", "web"), eip)
    assert project.apply().text.count("Settling, round") == 1
    (elastic,) = aws.client("ec2").describe_addresses()["Addresses"]
    assert probed(aws) == {"app": (elastic["PublicIp"], aws.public_ip(site.id("web")))}


def test_one_pass_of_a_watch_moves_the_check_and_its_record(project, aws):
    spf = record("spf", "TXT", '["v=spf1 ip4:${aws_instance.web.public_ip} -all"]')
    site = Site(project, aws, instance("web"), checked("app", "web"), spf)
    project.apply(check=False)
    old, watch = aws.public_ip(site.id("web")), ("watch", "-passes=1", "-auto-approve")

    site.stop("web")
    assert "held aws_route53_health_check.app" in project.run(*watch).text
    project.apply(check=False)
    assert probed(aws) == {"app": (old, old)}

    aws.client("ec2").start_instances(InstanceIds=[site.id("web")])
    result, new = project.run(*watch), aws.public_ip(site.id("web"))
    assert result.code == 0 and f"changed aws_route53_health_check.app: {old} -> {new}" in result.text, (
        result.output
    )
    assert probed(aws) == {"app": (new, new)}
    assert site.published("spf", "TXT") == [f'"v=spf1 ip4:{new} -all"']
    assert project.plan().is_empty
