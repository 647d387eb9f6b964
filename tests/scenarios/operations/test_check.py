"""`trueup check` on a configuration. test_check_plans.py has Terraform's plans."""

import json

import pytest

from tests.scenarios.commands.test_sandbox import contents
from tests.support.project import ok, refused
from tests.support.route53 import LOOKED_UP, LOOKED_UP_ID, ZONE, Raw, every_kind, record, resource, write

APEX = record("apex", "", "CNAME", "example.org")
S3 = 'terraform {\n backend "s3" {\n bucket = "states"\n key = "dns"\n }\n}\n'


def check(project, *arguments, **options):
    result = project.run("check", "-json", *arguments, **options)
    report = json.loads(result.stdout)
    rules = sorted(found.get("rule") or found["summary"] for found in report["diagnostics"])
    assert result.code == (2 if rules else 0), result.output
    return rules


@pytest.mark.parametrize(("zone", "id"), [(ZONE, {}), (LOOKED_UP, {"zone_id": LOOKED_UP_ID})])
def test_offline_needs_no_account_backend_provider_or_variable(project, aws, zone, id):
    write(
        project,
        S3,
        'variable "address" {}\n',
        resource("aws_instance", "web", ami="ami-1"),
        record("web", "web", "A", Raw("aws_instance.web.public_ip"), **id),
        record("given", "given", "A", Raw("var.address"), **id),
        record("apex", "", "CNAME", "example.org", **id),
        zone=zone,
    )
    before = contents(project.dir)
    keyless = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}
    assert check(project, "-offline", env=keyless) == ["cname-at-apex"]
    assert aws.log.requests == [] and contents(project.dir) == before


def test_an_applied_configuration_does_not_clash_with_its_own_records(project, aws):
    write(project, record("www", "www", "A", "192.0.2.1"), record("mail", "", "MX", "10 www.example.com"))
    project.apply()
    aws.log.clear()
    assert check(project) == check(project, "-offline") == []
    assert not aws.log.writes


def test_only_the_live_zone_shows_that_a_target_is_missing(project, aws):
    aws.put(aws.create_zone("example.com"), "there.example.com", "A", "192.0.2.1")
    mail = [record(n, n, "MX", f"10 {n}.example.com", zone_id=LOOKED_UP_ID) for n in ("there", "absent")]
    write(project, *mail, zone=LOOKED_UP)
    assert check(project, "-offline") == []
    assert len(check(project)) == 1


def test_a_target_that_the_files_lack_may_be_made_elsewhere(project):
    write(project, record("www", "www", "CNAME", "theirs.example.com"))
    assert "Only these files were searched" in project.run("check", "-offline").text


def test_it_says_what_a_plan_says_of_every_kind_of_record(project):
    write(project, *every_kind())
    planned = [line.split()[1] for line in project.plan().output.splitlines() if line.startswith("Rule: ")]
    assert set(check(project, "-offline")) == set(planned)


def test_the_formats(project):
    write(project.at("dns"), APEX)
    annotated = project.run("-chdir=dns", "check", "-offline", "-format=github")
    assert annotated.code == 2 and annotated.stdout.startswith("::error file=dns/main.tf,line=")
    assert "cname-at-apex" in project.run("-chdir=dns", "check", "-offline", "-format=markdown").stdout


def test_a_rule_can_be_turned_off(project):
    write(project, record("port", "db", "CNAME", "db.example.net:5432"))
    (rule,) = check(project, "-offline")
    ok(project, "check", "-offline", f"-rule={rule}=off")


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04\xff", b"[]", b'{"version": 4}', b"Plan: 1 to add"])
def test_what_is_no_json_plan_is_explained(project, content):
    (project.dir / "plan.json").write_bytes(content)
    assert "terraform show -json" in refused(project, "check", "plan.json")


def test_broken_files_are_a_failure_and_no_finding(project):
    write(project, "resource {")
    assert "main.tf" in refused(project, "check", "-offline")
    assert "missing.json" in refused(project, "check", "missing.json")


def test_other_hosts_and_the_live_zones_are_listed_as_not_checked(project):
    write(project, resource("cloudflare_dns_record", "www", name="www"))
    other_host, live_zones = json.loads(project.run("check", "-offline", "-json").stdout)["not_checked"]
    assert other_host.startswith("cloudflare_dns_record.www: ") and "-offline" in live_zones
