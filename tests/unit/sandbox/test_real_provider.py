"""The real Terraform and AWS provider work against the sandbox, which is the proof that it is faithful."""

import pytest

pytestmark = pytest.mark.real

EVERYTHING = """
variable "step" { type = number }

resource "aws_vpc" "main" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true
}
resource "aws_subnet" "main" {
  count             = 2
  vpc_id            = aws_vpc.main.id
  cidr_block        = "10.0.${count.index}.0/24"
  availability_zone = ["us-east-1a", "us-east-1b"][count.index]
}
resource "aws_security_group" "main" {
  count  = 2
  vpc_id = aws_vpc.main.id
}
data "aws_ami" "linux" {
  most_recent = true
  owners      = ["amazon"]
}
resource "aws_instance" "host" {
  for_each                    = toset(["resized", "scripted", "elastic"])
  ami                         = data.aws_ami.linux.id
  instance_type               = each.key != "scripted" && var.step > 0 ? "t3.micro" : "t3.nano"
  user_data                   = each.key == "scripted" ? "#!/bin/sh\\necho ${var.step}" : null
  subnet_id                   = aws_subnet.main[0].id
  vpc_security_group_ids      = [aws_security_group.main[var.step].id]
  associate_public_ip_address = true
}
resource "aws_eip" "main" {}
resource "aws_eip_association" "main" {
  allocation_id = aws_eip.main.id
  instance_id   = aws_instance.host["elastic"].id
}
resource "aws_elb" "classic" {
  subnets = [aws_subnet.main[0].id]
  listener {
    instance_port     = 80
    instance_protocol = "http"
    lb_port           = 80
    lb_protocol       = "http"
  }
}
resource "aws_lb" "modern" { subnets = aws_subnet.main[*].id }

resource "aws_route53_delegation_set" "main" {}
resource "aws_route53_zone" "main" {
  name              = "example.com"
  delegation_set_id = aws_route53_delegation_set.main.id
  tags              = { Step = var.step }
}
resource "aws_route53_zone" "private" {
  name = "example.internal"
  vpc { vpc_id = aws_vpc.main.id }
}
resource "aws_route53_health_check" "main" {
  type              = "HTTPS"
  fqdn              = "www.example.com"
  port              = 443
  request_interval  = 30
  failure_threshold = 2 + var.step
}
resource "aws_route53_record" "weighted" {
  zone_id         = aws_route53_zone.main.zone_id
  name            = "*.shop"
  type            = "TXT"
  ttl             = 60
  records         = ["step ${var.step}"]
  set_identifier  = "one"
  health_check_id = aws_route53_health_check.main.id
  weighted_routing_policy { weight = 1 }
}
resource "aws_route53_record" "alias" {
  for_each = { classic = aws_elb.classic, modern = aws_lb.modern }
  zone_id  = aws_route53_zone.main.zone_id
  name     = each.key
  type     = "A"
  alias {
    name                   = each.value.dns_name
    zone_id                = each.value.zone_id
    evaluate_target_health = true
  }
}

resource "aws_acm_certificate" "main" {
  domain_name       = "www.example.com"
  validation_method = "DNS"
}
resource "aws_route53_record" "proof" {
  zone_id = aws_route53_zone.main.zone_id
  name    = one(aws_acm_certificate.main.domain_validation_options).resource_record_name
  type    = "CNAME"
  ttl     = 60
  records = [one(aws_acm_certificate.main.domain_validation_options).resource_record_value]
}
resource "aws_acm_certificate_validation" "main" {
  certificate_arn         = aws_acm_certificate.main.arn
  validation_record_fqdns = [aws_route53_record.proof.fqdn]
  timeouts { create = "2m" }
}

output "ids" { value = { for name, host in aws_instance.host : name => host.id } }
output "elastic" { value = aws_eip.main.public_ip }
"""


@pytest.mark.thorough
@pytest.mark.timeout(1200)  # The provider sleeps for minutes, and a busy machine doubles the whole.
def test_create_update_and_destroy(terraform, aws):
    def addresses():
        return {name: aws.public_ip(id) for name, id in terraform.output("ids").items()}

    terraform.write("main.tf", EVERYTHING)
    terraform.init()
    terraform.apply("-parallelism=30", step=0)
    before = addresses()
    assert aws.resolve("classic.example.com") and aws.resolve("modern.example.com")

    terraform.apply("-parallelism=30", step=1)
    after = addresses()
    assert [name for name in after if after[name] == before[name]] == ["elastic"]
    assert after["elastic"] == terraform.output("elastic")
    assert aws.resolve("any.shop.example.com", "TXT") == ['"step 1"']

    terraform.destroy("-parallelism=30", step=1)
    assert (aws.zones(), aws.account.health_checks, aws.account.delegation_sets) == ([], {}, {})
    assert not aws.log.refused


def test_the_s3_backend_with_both_locks(terraform, aws):
    s3, dynamodb = aws.client("s3"), aws.client("dynamodb")
    s3.create_bucket(Bucket="states")
    dynamodb.create_table(
        TableName="locks",
        KeySchema=[{"AttributeName": "LockID", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "LockID", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    terraform.write(
        "main.tf",
        """
        terraform {
          backend "s3" {
            bucket         = "states"
            key            = "dns"
            use_lockfile   = true
            use_path_style = true
            dynamodb_table = "locks"
          }
        }
        resource "terraform_data" "a" {}
        """,
    )
    terraform.init()
    terraform.apply()
    assert b"terraform_data" in s3.get_object(Bucket="states", Key="dns")["Body"].read()

    s3.put_object(Bucket="states", Key="dns.tflock", Body=b'{"ID": "in-s3"}')
    assert "in-s3" in terraform.run("plan").stderr
    s3.delete_object(Bucket="states", Key="dns.tflock")
    lock = {"LockID": {"S": "states/dns"}, "Info": {"S": '{"ID": "in-dynamodb"}'}}
    dynamodb.put_item(TableName="locks", Item=lock)
    assert "in-dynamodb" in terraform.run("plan").stderr
