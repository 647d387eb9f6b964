"""The version of the AWS provider that the team runs decides the shape of native objects in the state."""

import json

import pytest

from tests.support import tools
from tests.support.project import ok
from tests.support.route53 import BALANCER, POLICIES, Block, alias, record, resource, write

LOCK = ".terraform.lock.hcl"
LOOKUP = 'data "aws_route53_zone" "again" { zone_id = aws_route53_zone.main.id }\n'
WWW = record("www", "www", "A", "192.0.2.1")
EVERY_TYPE = [
    WWW,
    LOOKUP,
    record("front", "", "A", alias=alias("front.us-east-1.elb.amazonaws.com", BALANCER)),
    resource("aws_route53_zone", "tagged", name="example.org", tags={"Team": "dns"}),
    resource("aws_route53_delegation_set", "set"),
    'data "aws_route53_delegation_set" "set" { id = aws_route53_delegation_set.set.id }\n',
]
LATER = {
    "arn",
    "cidr_routing_policy",
    "enable_accelerated_recovery",
    "geoproximity_routing_policy",
    "identity",
    "primary_name_server",
    "tags_all",
    "timeouts",
}
OF_5_58 = {
    "www": {"cidr_routing_policy", "geoproximity_routing_policy"},
    "main": {"arn", "primary_name_server", "tags_all"},
}


def lock(project, version):
    project.write(LOCK, f'provider "registry.terraform.io/hashicorp/aws" {{\nversion = "{version}"\n}}\n')


def instances(project):
    return {(r["mode"], r["type"], r["name"]): r["instances"][0] for r in project.state()["resources"]}


def later_parts(project):
    """Of each managed object, what provider 3.0 did not have."""
    return {
        name: LATER & {*found, *found["attributes"]}
        for (mode, _, name), found in instances(project).items()
        if mode == "managed"
    }


def endpoints(aws):
    services = "".join(f'{service} = "{aws.url}"\n' for service in ("ec2", "iam", "route53", "sts"))
    return f'provider "aws" {{\nendpoints {{\n{services}}}\n}}\n'


@pytest.mark.real
@pytest.mark.parametrize(
    "plugins",
    [
        pytest.param(tools.old_plugins, id="5.58"),
        pytest.param(tools.oldest_plugins, id="3.74", marks=pytest.mark.thorough),
    ],
)
def test_terraform_with_an_old_provider_reads_the_state_as_its_own(project, terraform, aws, plugins):
    write(project, endpoints(aws), *EVERY_TYPE)
    terraform.init(plugins=plugins())
    project.apply()
    assert project.plan("-refresh-only").is_empty
    # Terraform prints every attribute of its provider's schema, and fails on any other.
    shown = json.loads(ok(terraform, "show", "-json"))["values"]["root_module"]["resources"]
    assert {(r["mode"], r["type"], r["name"]): r["values"].keys() for r in shown} == {
        key: found["attributes"].keys() for key, found in instances(project).items()
    }
    assert ok(terraform, "console", stdin="aws_route53_record.www.fqdn").strip() == '"www.example.com"'
    assert terraform.plan().is_empty


@pytest.mark.parametrize("flags", [[], ["-target=aws_route53_zone.main"], ["-refresh=false"]])
def test_an_apply_with_no_change_mends_a_state_that_is_too_new_for_the_lock(project, aws, flags):
    write(project, WWW)
    project.apply(check=False)
    assert all({"timeouts", "identity"} < parts for parts in later_parts(project).values())
    lock(project, "5.58.0")
    aws.log.clear()
    project.apply(*flags)
    assert (later_parts(project), aws.log.writes) == (OF_5_58, [])


def test_without_a_lock_objects_keep_their_shape_and_new_ones_follow(project):
    lock(project, "4.67.0")
    write(project)
    project.apply(check=False)
    (project.dir / LOCK).unlink()
    write(project, WWW, resource("aws_route53_zone", "second", name="example.org"))
    project.apply()
    # The zone shows 4.36 at the least, and no more is assumed for the first record.
    assert later_parts(project) == {"main": OF_5_58["main"], "second": OF_5_58["main"], "www": set()}


def test_without_a_lock_the_constraint_is_the_limit(project):
    write(project, WWW, 'terraform {\nrequired_providers { aws = { version = "~> 5.58.0" } }\n}\n')
    project.apply()
    assert later_parts(project) == OF_5_58


def test_an_import_and_a_saved_plan_store_the_same_shape(project, aws):
    lock(project, "5.58.0")
    write(project, WWW)
    ok(project, "import", "aws_route53_zone.main", aws.create_zone("example.com"))
    assert later_parts(project) == {"main": OF_5_58["main"]}
    project.plan("-out=saved")
    project.apply("saved", check=False)
    assert later_parts(project) == OF_5_58


def test_what_an_old_shape_leaves_out_is_no_change_and_can_still_be_read(project):
    lock(project, "3.0.0")
    near = record("near", "near", "A", "192.0.2.1", set_identifier="a", **POLICIES["near"])
    slow = resource(
        "aws_route53_zone", "main", name="example.com", tags={"A": "b"}, timeouts=Block(create="1h")
    )
    write(project, near, 'output "arn" { value = aws_route53_zone.main.arn }', zone=slow)
    project.apply()
    assert project.output("arn").startswith("arn:aws:route53:::hostedzone/")
    assert later_parts(project) == {"main": {"timeouts"}, "near": {"geoproximity_routing_policy"}}
    assert project.plan("-refresh-only").is_empty
    assert "will be updated" not in project.plan("-refresh=false").text


def test_an_output_of_a_whole_zone_is_the_same_with_and_without_a_refresh(project):
    lock(project, "5.58.0")
    write(project, 'output "zone" { value = aws_route53_zone.main }')
    project.apply()
    assert project.run("plan", "-refresh=false", "-detailed-exitcode").code == 0


@pytest.mark.real
def test_an_object_that_is_read_whole_is_what_the_old_provider_gives(project, terraform, aws):
    write(
        project, endpoints(aws), WWW, 'output "o" { value = [aws_route53_zone.main, aws_route53_record.www] }'
    )
    terraform.init(plugins=tools.old_plugins())
    project.apply(check=False)
    ours = project.output("o")
    terraform.apply(check=False)
    assert [each.keys() for each in ours] == [each.keys() for each in terraform.output("o")]
    assert project.plan().is_empty


def test_an_object_that_is_read_whole_keeps_its_shape_through_a_saved_plan(project):
    lock(project, "5.58.0")
    write(project, 'output "o" { value = [for z in [aws_route53_zone.main] : keys(z)][0] }')
    project.plan("-out=saved")
    project.apply("saved", check=False)
    assert {*project.output("o")} & LATER == OF_5_58["main"]
    assert project.plan().is_empty


def test_a_lost_update_is_recovered_while_the_shape_changes(project, aws):
    write(project, WWW)
    project.apply(check=False)
    lock(project, "5.58.0")
    write(project, record("www", "www", "A", "192.0.2.2"))
    aws.fault("ChangeResourceRecordSets", lambda *_: project.running.kill(), after=True)
    with aws.draining():
        running = project.start("apply", "-auto-approve")
        running.wait()
    assert "brought 1 of the objects up to date" in project.apply("-refresh=false").text
    assert later_parts(project) == OF_5_58


@pytest.mark.real
def test_in_the_sandbox_a_provider_that_ignores_aws_endpoint_url_reaches_only_the_sandbox(project, aws):
    project.env = {"TRUEUP_SANDBOX": aws.url, "TRUEUP_SANDBOX_DIR": project.dir}
    project.write(
        "main.tf",
        """
        provider "aws" { region = "eu-west-1" }
        data "aws_caller_identity" "me" {}
        resource "aws_eip" "a" {}
        resource "aws_route53_health_check" "b" {
          type       = "TCP"
          ip_address = "192.0.2.1"
          port       = 443
        }
        """,
    )
    project.init(plugins=tools.oldest_plugins())
    project.apply(check=False)
    assert {"GetCallerIdentity", "AllocateAddress", "CreateHealthCheck"} <= set(aws.log.counts)


@pytest.mark.real
def test_in_the_sandbox_an_old_provider_takes_its_region_from_the_environment(project, aws):
    project.env = {"TRUEUP_SANDBOX": aws.url, "TRUEUP_SANDBOX_DIR": project.dir, "AWS_REGION": "eu-west-2"}
    project.env["XDG_CACHE_HOME"] = project.dir / "cache"  # no schema is remembered from another run
    project.write("main.tf", 'data "aws_region" "r" {}\noutput "name" { value = data.aws_region.r.name }')
    project.init(plugins=tools.oldest_plugins())
    project.apply(check=False)
    assert project.output("name") == "eu-west-2"
