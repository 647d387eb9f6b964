"""Records of IPv6 addresses, NAT gateways, autoscaling groups and buckets, with the real AWS provider."""

import pytest

from tests.support.hosts import Site, alias, record

pytestmark = pytest.mark.real

IPV6 = """
resource "aws_vpc" "dual" {
  cidr_block                       = "10.5.0.0/16"
  assign_generated_ipv6_cidr_block = true
}
resource "aws_subnet" "dual" {
  vpc_id          = aws_vpc.dual.id
  cidr_block      = "10.5.1.0/24"
  ipv6_cidr_block = cidrsubnet(aws_vpc.dual.ipv6_cidr_block, 8, 1)
}
resource "aws_instance" "dual" {
  ami                         = data.aws_ami.linux.id
  instance_type               = "t3.nano"
  subnet_id                   = aws_subnet.dual.id
  associate_public_ip_address = true
  ipv6_address_count          = 1 + var.step
}
""" + record("dual", "AAAA", "aws_instance.dual.ipv6_addresses")

NAT = """
resource "aws_eip" "nat" { count = 2 }
resource "aws_nat_gateway" "main" {
  subnet_id     = aws_subnet.main.id
  allocation_id = aws_eip.nat[var.step].id
}
""" + record("nat", "A", "[aws_nat_gateway.main.public_ip]")

POOL = """
resource "aws_launch_template" "pool" {
  image_id      = data.aws_ami.linux.id
  instance_type = "t3.nano"
  network_interfaces { associate_public_ip_address = true }
}
resource "aws_autoscaling_group" "pool" {
  min_size                  = 1
  max_size                  = 3
  desired_capacity          = 2 + var.step
  vpc_zone_identifier       = [aws_subnet.main.id]
  wait_for_capacity_timeout = "0"
  launch_template { id = aws_launch_template.pool.id }
}
data "aws_instances" "pool" {
  instance_tags = { "aws:autoscaling:groupName" = aws_autoscaling_group.pool.name }
}
""" + record("pool", "A", "data.aws_instances.pool.public_ips")

BUCKET = """
resource "aws_s3_bucket" "site" {
  bucket = "site.example.com"
  tags   = { Step = var.step }
}
""" + alias("site", "aws_s3_bucket.site.bucket_regional_domain_name", "aws_s3_bucket.site.hosted_zone_id")


@pytest.mark.parametrize("steps", [1, pytest.param(2, marks=pytest.mark.thorough)])
def test_each_record_is_right_after_one_apply(project, aws, steps):
    project.env = {"TRUEUP_SANDBOX": aws.url, "TRUEUP_SANDBOX_DIR": project.dir}
    site, ec2 = Site(project, aws, IPV6, NAT, POOL, BUCKET), aws.client("ec2")
    for step in range(steps):
        project.apply(step=step)

        (interface,) = aws.instance(site.id("dual"))["NetworkInterfaces"]
        addresses = sorted(address["Ipv6Address"] for address in interface["Ipv6Addresses"])
        assert aws.resolve("dual.example.com", "AAAA") == addresses and len(addresses) == 1 + step

        (gateway,) = [g for g in ec2.describe_nat_gateways()["NatGateways"] if g["State"] == "available"]
        (attached,) = [a["PublicIp"] for a in ec2.describe_addresses()["Addresses"] if a.get("AssociationId")]
        assert aws.resolve("nat.example.com") == [gateway["NatGatewayAddresses"][0]["PublicIp"]] == [attached]

        members = aws.client("autoscaling").describe_auto_scaling_instances()["AutoScalingInstances"]
        addresses = sorted(aws.public_ip(member["InstanceId"]) for member in members)
        assert aws.resolve("pool.example.com") == addresses and len(addresses) == 2 + step

        tags = aws.client("s3").get_bucket_tagging(Bucket="site.example.com")["TagSet"]
        assert tags == [{"Key": "Step", "Value": str(step)}]
        assert site.published("site") == ["ALIAS site.example.com.s3.us-east-1.amazonaws.com."]

    # This host can have arrived only through the proxy, as no resolver knows it.
    assert aws.url.replace("http://", "123456789012.") in {r.headers["host"] for r in aws.log.requests}
