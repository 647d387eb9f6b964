"""Values that come out other than planned, and reads that answer late, with the real AWS provider."""

import pytest

from tests.support.hosts import Site, host, instance, record

pytestmark = pytest.mark.real

LATER_EIP = 'resource "aws_eip" "web" {\n count = var.step\n instance = aws_instance.web.id\n}'


def test_records_follow_an_elastic_ip_that_moves_and_shows_late(project, aws):
    site = Site(
        project,
        aws,
        host("a"),
        host("b"),
        'resource "aws_eip" "e" { instance = var.step == 0 ? aws_instance.a.id : aws_instance.b.id }',
        # The provider plans no change of private_ip.
        record("inside", "A", "[aws_eip.e.private_ip]"),
        record("edited", "A", "[aws_eip.e.private_ip]").replace("60", "60 + var.step"),
    )
    project.apply(check=False)
    elastic = site.address("a")

    lag = aws.lag("DescribeInstances", after="AssociateAddress", times=2)
    site.apply(1, rounds=1)
    assert lag.fired == 4
    assert site.address("b") == elastic != site.address("a")
    assert site.published("inside") == site.published("edited") == [site.stored("b")["private_ip"]]
    assert [sent.name for sent in site.sent].count("edited.example.com.") == 1


@pytest.mark.thorough
def test_an_apply_says_so_when_ec2_never_catches_up(project, aws):
    site = Site(project, aws, host("web"), LATER_EIP)
    project.apply(check=False)
    site.write(host("web"), LATER_EIP, record("new", "A", "[aws_instance.web.public_ip]"))

    aws.log.clear()
    aws.lag("DescribeInstances", after="AssociateAddress")
    result = project.run("apply", "-auto-approve", "-var=step=1", env={"TRUEUP_EFFECT_TIMEOUT": "1"})
    (elastic,) = aws.client("ec2").describe_addresses()["Addresses"]
    assert result.code == 2, result.output
    assert f"it does not have {elastic['PublicIp']}, which was attached" in result.text
    assert not site.sent

    aws.clear_faults()
    site.apply(1)
    assert site.published("new") == [site.address("web")] == [elastic["PublicIp"]]


@pytest.mark.thorough
def test_a_pool_waits_for_an_elastic_ip_to_show(project, aws):
    pool = 'data "aws_instances" "web" { instance_tags = { Role = "web" } }'
    fleet = record("fleet", "A", "data.aws_instances.web.public_ips")
    site = Site(project, aws, instance("web", 'tags = { Role = "web" }'), LATER_EIP, pool, fleet)
    project.apply(check=False)
    lag = aws.lag("DescribeInstances", after="AssociateAddress", seconds=6)
    site.apply(1, saved=True)
    assert lag.fired
    (elastic,) = aws.client("ec2").describe_addresses()["Addresses"]
    assert site.published("fleet") == [elastic["PublicIp"]]
