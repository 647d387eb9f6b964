"""No record is left on what a run gives up. The real provider is costly, so each test has several cases."""

import re

import pytest

from tests.support.project import refused
from tests.support.route53 import Block, Raw, alias, apply, live, record, resource, stored, weighted, write

ONE = "192.0.2.1"
FROZEN = Block(ignore_changes=[Raw("records")])
DISTRIBUTION = """resource "aws_cloudfront_distribution" "old" {
  enabled             = false
  wait_for_deployment = false
  origin {
    origin_id   = "main"
    domain_name = "origin.example.net"
    custom_origin_config {
      http_port              = 80
      https_port             = 443
      origin_protocol_policy = "http-only"
      origin_ssl_protocols   = ["TLSv1.2"]
    }
  }
  default_cache_behavior {
    target_origin_id       = "main"
    allowed_methods        = ["GET", "HEAD"]
    cached_methods         = ["GET", "HEAD"]
    viewer_protocol_policy = "allow-all"
    cache_policy_id        = "658327ea-f89d-4fab-a63d-7e88639e58f6"
  }
  restrictions {
    geo_restriction { restriction_type = "none" }
  }
  viewer_certificate { cloudfront_default_certificate = true }
}
"""
ATTACHMENT = resource("terraform_data", "attached", input=Raw("aws_elb.front.id"))


def address(label, **more):
    return resource("aws_eip", label, domain="vpc", **more)


def on_address(label, eip, **more):
    return record(label, label, "A", Raw(f"aws_eip.{eip}.public_ip"), **more)


def balancer(label, name):
    """A classic one, as the provider waits a minute for any other."""
    listener = Block(instance_port=80, instance_protocol="http", lb_port=80, lb_protocol="http")
    return resource("aws_elb", label, name=name, availability_zones=["us-east-1a"], listener=listener)


def on_balancer(label, target):
    return record(
        label, label, "A", alias=alias(Raw(f"aws_elb.{target}.dns_name"), Raw(f"aws_elb.{target}.zone_id"))
    )


def start(project, aws, *blocks):
    write(project, *blocks)
    project.init()
    project.apply(check=False)
    aws.log.clear()


def rules(text):
    return sorted(re.findall(r"Rule: ([a-z-]+)", text))


@pytest.mark.real
def test_a_plan_fails_that_leaves_a_typed_record_on_a_bucket_or_an_address(project, aws):
    project.env["TRUEUP_SANDBOX"] = aws.url  # S3 is otherwise called under host names of its own
    host = "docs.example.com.s3-website-us-east-1.amazonaws.com"
    bucket, docs = (
        resource("aws_s3_bucket", "docs", bucket="docs.example.com"),
        record("docs", "docs", "CNAME", host),
    )
    start(project, aws, bucket, docs, address("web"), on_address("web", "web"))
    [ip] = live(aws)["web A"]
    typed = record("web", "web", "A", ip), record("spf", "", "TXT", f"v=spf1 ip4:{ip}/32 -all")

    write(project, docs, *typed)
    said = refused(project, "apply", "-auto-approve")
    assert "docs.example.com CNAME would go on pointing at the bucket aws_s3_bucket.docs" in said
    assert "web.example.com A would go on pointing at the address aws_eip.web" in said
    assert "example.com TXT would go on pointing at the address aws_eip.web" in said
    assert "-rule=dangling-record=warning" in said and not aws.log.writes

    write(project, bucket.replace('"docs"', '"renamed"'), docs, address("web"), typed[0])
    assert rules(project.plan().text) == ["target-outage"]  # the bucket returns under its name


@pytest.mark.real
@pytest.mark.thorough
def test_a_module_called_data_is_no_data_source(project, aws):
    def looked_up(ip):
        return f'data "aws_eip" "web" {{ public_ip = {ip} }}\n', record(
            "read", "read", "A", Raw("data.aws_eip.web.public_ip")
        )

    project.write("data/main.tf", address("web") + 'output "ip" { value = aws_eip.web.public_ip }\n')
    module, ip = 'module "data" { source = "./data" }\n', Raw("module.data.ip")
    start(project, aws, module, record("typed", "typed", "A", ip), *looked_up(ip))
    [ip] = live(aws)["typed A"]

    write(project, record("typed", "typed", "A", ip), *looked_up(f'"{ip}"'))
    assert rules(refused(project, "plan")) == ["dangling-record", "may-dangle"]


@pytest.mark.real
def test_target_names_the_record_that_it_leaves_out_and_a_failed_create_names_the_delete(project, aws):
    start(project, aws, address("blue"), on_address("www", "blue"))
    write(project, address("green"), on_address("www", "green"))
    aws.deny("AllocateAddress")
    said = refused(project, "apply", "-auto-approve")
    assert "The delete of aws_eip.blue waits for this create" in said
    [command] = re.findall(r"trueup (apply -target=\S+)", said)

    project.plan(command.split()[1], "-out=plan")
    result = project.run("apply", "plan")
    assert result.code == 2 and "aws_route53_record.www" in result.text, result.output
    assert aws.client("ec2").describe_addresses()["Addresses"] == []


@pytest.mark.real
def test_a_resize_fails_only_where_a_typed_address_really_moves(project, aws):
    ec2 = aws.client("ec2")
    image = ec2.describe_images()["Images"][0]["ImageId"]

    def hosts(size):
        return [
            resource("aws_instance", label, ami=image, instance_type=size) for label in ("plain", "elastic")
        ]

    start(project, aws, *hosts("t3.nano"))
    by_hand = ec2.allocate_address()
    ec2.associate_address(AllocationId=by_hand["AllocationId"], InstanceId=stored(project, "elastic")["id"])
    plain = stored(project, "plain")
    records = (
        record("typed", "typed", "A", plain["public_ip"]),
        record("frozen", "frozen", "A", plain["public_ip"], lifecycle=FROZEN),
        record("inner", "inner", "A", plain["private_ip"]),
        record("kept", "kept", "A", by_hand["PublicIp"]),
        record("follows", "follows", "A", Raw("aws_instance.plain.public_ip")),
    )
    write(project, *hosts("t3.micro"), *records)
    said = refused(project, "plan")
    assert rules(said) == ["dangling-record", "may-dangle"], said
    assert "typed.example.com A would go on pointing at the present address of aws_instance.plain" in said


@pytest.mark.real
@pytest.mark.thorough
def test_load_balancers_and_distributions_outlive_their_aliases_or_the_plan_says_so(project, aws):
    others = (
        record("www", "www", "CNAME", "app.example.com"),
        record("shop", "shop", "CNAME", "www.example.com"),
    )
    target = alias(Raw("aws_cloudfront_distribution.old.domain_name"), "Z2FDTNDATAQYW2")
    front = balancer("front", "front"), ATTACHMENT, on_balancer("app", "front")
    start(project, aws, *front, *others, DISTRIBUTION, record("cdn", "cdn", "A", alias=target))

    write(project, balancer("front", "renamed"), on_balancer("app", "front"), *others)
    said = project.plan().text
    assert "aws_elb.front is deleted before app.example.com A can leave it" in said
    assert "leads to it: shop.example.com, www.example.com." in said and "create_before_destroy" in said

    write(project, balancer("next", "front"), on_balancer("app", "next"), *others)
    assert "aws_elb.next needs a name, an address or an attachment that aws_elb.front" in project.plan().text

    write(
        project,
        balancer("next", "next"),
        on_balancer("app", "next"),
        *others,
        on_balancer("cdn", "next"),
    )
    said = project.apply(check=False).text
    assert rules(said) == [] and said.index("app: Modifications") < said.index("attached: Destroying")
    writes = [request.operation for request in aws.log.writes]
    deletes = [place for place, name in enumerate(writes) if name.lower().startswith("delete")]
    assert len(deletes) == 2 and writes.index("ChangeResourceRecordSets") < min(deletes), writes

    before, result = live(aws), project.run("undo", "-auto-approve")
    assert result.code == 2 and live(aws) == before
    assert "The load balancer that it pointed at" in result.text and "The distribution that" in result.text


@pytest.mark.real
def test_a_replaced_health_check_is_made_first(project, aws):
    check = resource("aws_route53_health_check", "up", type="TCP", ip_address="198.18.0.1", port=80)
    used = Raw("aws_route53_health_check.up.id")
    start(project, aws, check, record("www", "www", "A", ONE, health_check_id=used, **weighted("a")))
    assert rules(project.apply("-replace=aws_route53_health_check.up", check=False).text) == []
    order = ["CreateHealthCheck", "ChangeResourceRecordSets", "DeleteHealthCheck"]
    assert [request.operation for request in aws.log.writes if request.operation in order] == order


def test_undo_leaves_a_delegation_to_a_zone_that_a_later_run_destroyed(project, aws):
    def child(label):
        return resource("aws_route53_zone", label, name="sub.example.com")

    def delegation(label):
        return record("ns", "sub", "NS", ttl=300, records=Raw(f"aws_route53_zone.{label}.name_servers"))

    apply(project, aws, child("old"), delegation("old"))
    apply(project, aws, child("old"), child("new"), delegation("new"), record("www", "www", "A", ONE))
    [run] = re.findall(r"^[0-9-]{19}", project.run("history", "www.example.com").stdout, re.MULTILINE)
    apply(project, aws, child("new"), delegation("new"), record("www", "www", "A", ONE))
    servers = live(aws)["sub NS"]
    result = project.run("undo", "-auto-approve", run)
    assert (result.code, rules(result.text)) == (2, ["undo-target-gone"]), result.output
    assert live(aws) == {"sub NS": servers}
