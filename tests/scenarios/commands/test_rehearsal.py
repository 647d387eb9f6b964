"""`trueup sandbox -from-live`. The `aws` fixture plays the real account."""

import json
import sys

import pytest

from tests.scenarios.commands.test_sandbox import ASK, contents
from tests.support.hosts import Site, host
from tests.support.route53 import LOOKED_UP, LOOKED_UP_ID, Raw, apply, every_kind, record, resource, write
from tests.unit.state.samples import Remote

S3 = 'terraform {\n backend "s3" {\n bucket = "states"\n key = "dns.tfstate"\n use_lockfile = true\n }\n}\n'


@pytest.fixture
def rehearse(project, aws):
    def rehearse(script, *flags):
        before = contents(project.dir)
        aws.log.clear()
        result = project.run("sandbox", "-from-live", *flags, ".", "--", "sh", "-ec", script)
        assert result.code == 0, result.output
        assert contents(project.dir) == before
        assert aws.log.requests and not aws.log.writes
        assert all(name.startswith(("Get", "List", "Head")) for name in aws.log.counts), aws.log.counts
        return result

    return rehearse


@pytest.mark.parametrize("backend", ["", S3], ids=["local", "s3"])
def test_the_plan_inside_is_the_real_one_and_an_apply_stays_inside(project, aws, rehearse, backend):
    Remote(aws)
    check = aws.route53.create_health_check(
        CallerReference="1", HealthCheckConfig={"Type": "TCP", "IPAddress": "8.8.8.8", "Port": 80}
    )["HealthCheck"]["Id"]
    fixed = [
        backend,
        *every_kind(),
        record(
            "checked",
            "checked",
            "A",
            "192.0.2.7",
            health_check_id=check,
            set_identifier="a",
            multivalue_answer_routing_policy=True,
        ),
        resource("aws_route53_delegation_set", "set"),
        resource(
            "aws_route53_zone",
            "other",
            name="example.org",
            tags={"Team": "dns"},
            comment="Ours",
            delegation_set_id=Raw("aws_route53_delegation_set.set.id"),
        ),
    ]
    apply(project, aws, *fixed, record("www", "www", "A", "192.0.2.1"))
    aws.put("example.com", "a.example.com", "A", "192.0.2.200")
    write(project, *fixed, record("www", "www", "A", "192.0.2.2"))
    real = project.plan().stdout
    project.write("ask.py", ASK)

    said = rehearse(f"trueup plan; trueup apply -auto-approve; {sys.executable} {project.dir}/ask.py").stdout

    assert real[real.index("Resource actions") :] in said
    assert said.endswith("www.example.com. 300 IN A 192.0.2.2\n")
    assert aws.resolve("www.example.com") == ["192.0.2.1"]


def test_a_zone_that_is_only_looked_up_is_copied_and_no_other(project, aws, rehearse):
    aws.put(aws.create_zone("example.com"), "www.example.com", "CNAME", "example.org")
    aws.create_zone("unrelated.example")
    www = record("www", "www", "A", Raw("var.ip"), zone_id=LOOKED_UP_ID)
    write(project, 'variable "ip" {}\n', www, zone=LOOKED_UP)
    said = rehearse("! trueup plan -var ip=192.0.2.1", "-var=ip=192.0.2.1").text
    assert "1 zone," in said and "CNAME" in said


def test_nothing_inside_has_the_real_keys(project, aws, rehearse):
    apply(project, aws)
    project.env |= {"AWS_SECRET_ACCESS_KEY": "real-secret", "AWS_SESSION_TOKEN": "real-token"}
    said = rehearse("env; grep -r real- $TRUEUP_SANDBOX_DIR/.. || true").stdout
    assert "real-secret" not in said and "real-token" not in said and aws.url not in said


@pytest.mark.real
def test_other_types_are_taken_as_stored(project, aws, rehearse):
    site = Site(project, aws, host("web", "tags = { Step = var.step }"))
    site.apply(0)
    said = rehearse("trueup plan -detailed-exitcode; trueup apply -auto-approve -var step=1").text
    assert "No changes." in said and "not rehearsed" in said and "aws_instance.web" in said


@pytest.mark.real
def test_a_record_beside_another_aws_resource_is_rehearsed(project, aws, rehearse):
    queue = resource("aws_sqs_queue", "new", name="new")
    apply(project, aws, record("www", "www", "A", "192.0.2.1"))
    write(project, queue, record("www", "www", "A", "192.0.2.2"))
    project.init()

    result = rehearse("trueup plan -json")

    said = [json.loads(line).get("diagnostic", {}) for line in result.stdout.splitlines()]
    assert [each["address"] for each in said if each.get("summary") == "Not rehearsed"] == [
        "aws_sqs_queue.new"
    ]
    assert "aws_route53_record.www: Plan to update" in result.stdout


def test_arguments_from_the_environment_reach_the_copying_and_the_plan(project, aws, rehearse):
    aws.create_zone("example.com")
    zone = 'variable "zone" { default = "other.example" }\n' + LOOKED_UP.replace('"example.com"', "var.zone")
    write(project, record("www", "www", "A", "192.0.2.1", zone_id=LOOKED_UP_ID), zone=zone)
    project.write("prod.tfvars", 'zone = "example.com"')
    project.env["TF_CLI_ARGS_plan"] = "-var-file prod.tfvars -state=other.tfstate"

    said = rehearse("trueup plan").text

    assert "1 zone," in said and "www.example.com" in said
    assert "-state in TF_CLI_ARGS_plan is left out" in said
