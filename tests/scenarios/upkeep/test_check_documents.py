"""`trueup check` on plans that are written by hand, in the form of `terraform show -json`."""

import json

import pytest

from tests.scenarios.upkeep.test_check import check
from tests.support.project import refused

IP = "192.0.2.1"


def values(zone, name, type, *records, **more):
    return {"zone_id": zone, "name": name, "type": type, "ttl": 300, "records": records, **more}


def change(label, actions, before=None, after=None, **more):
    sides = {"actions": actions, "before": before, "after": after, **more}
    return {"address": f"aws_route53_record.{label}", "change": sides}


def create(label, *arguments, **more):
    unknown = {"allow_overwrite": True, "fqdn": True, "id": True}
    return change(label, ["create"], after=values(*arguments), after_unknown=unknown, **more)


def delete(label, zone, name, *arguments):
    return change(label, ["delete"], values(zone, name, *arguments, id="id", fqdn=f"{name}.example.com"))


def save(project, *changes, encoding="utf-8", **more):
    document = {"format_version": "1.2", "planned_values": {}, "resource_changes": changes, **more}
    text = json.dumps(document, indent=2).replace("\n", "\r\n")
    (project.dir / "plan.json").write_bytes(text.encode(encoding))


def report(project, *flags, **options):
    return json.loads(project.run("check", "-json", *flags, "plan.json", **options).stdout)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_plan_from_windows_with_no_files_at_hand(project, encoding):
    save(project, create("a", "Z1", "a", "A", "192.0.2.256"), encoding=encoding)
    assert check(project, "-offline", "plan.json") == ["invalid-value"]


def test_a_zone_that_is_only_an_id_gets_its_live_name(project, aws):
    zone = aws.create_zone("example.com")
    save(project, create("apex", zone, "", "TXT", "proof"), create("www", zone, "www", "A", IP))
    assert {(each["zone"], each["name"]) for each in report(project)["changes"]} == {
        (f"example.com ({zone})", name) for name in ("example.com", "www.example.com")
    }


def test_offline_the_plan_s_own_records_tell_the_zone_s_name(project):
    save(
        project,
        delete("old", "Z1", "www", "A", IP),
        create("new", "Z1", "www.example.com", "CNAME", "example.org"),
        create("apex", "Z1", "example.com", "CNAME", "example.org"),
    )
    assert check(project, "-offline", "plan.json") == ["cname-at-apex", "dark-name"]


@pytest.mark.parametrize("flags", [[], ["-offline"]])
def test_two_creates_of_one_record(project, aws, flags):
    zone = aws.create_zone("example.com")
    save(project, create("a", zone, "www", "A", IP), create("b", zone, "www", "A", "192.0.2.2"))
    assert check(project, *flags, "plan.json") == ["claimed-twice"]


@pytest.mark.parametrize("denied", ["GetHostedZone", "ListResourceRecordSets", None])
def test_zones_that_cannot_be_read_leave_the_plan_s_own_faults(project, aws, denied):
    zone = aws.create_zone("example.com")
    save(project, create("db", zone, "db", "CNAME", "db.example.net:5432"))
    if denied:
        aws.deny(denied)
    found = report(project, env={} if denied else {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None})
    assert [each.get("rule") for each in found["diagnostics"]] == ["target-not-a-host"]
    assert [text.partition(".")[0] for text in found["not_checked"]] == ["The live zones were not read"]


def test_broken_files_beside_a_plan_are_mentioned(project):
    save(project, create("a", "Z1", "a", "A", IP))
    project.write("main.tf", "resource {")
    (text,) = report(project, "-offline")["not_checked"]
    assert "trueup:ignore" in text


@pytest.mark.parametrize(
    "part",
    [{"variables": None}, {"variables": {"a": 1}}, {"resource_changes": [change("a", [])]}],
)
def test_a_damaged_plan_is_explained(project, part):
    save(project, **part)
    project.write("main.tf", 'variable "a" {}')
    assert "not as Terraform writes it" in refused(project, "check", "-offline", "plan.json")


@pytest.mark.parametrize("flag", ["-json", "-format=dns", "-format=markdown", "-format=github"])
def test_no_format_shows_a_sensitive_value(project, flag):
    save(project, create("a", "Z1", "a", "TXT", "v=spf1 hunter2 -all", after_sensitive={"records": [True]}))
    result = project.run("check", "-offline", flag, "plan.json")
    assert result.code == 2 and "invalid-spf" in result.output and "hunter2" not in result.output


def test_a_record_s_text_stays_in_its_code_block(project):
    save(project, create("a", "Z1", "a", "TXT", "v=spf1 ```<img>@team -all"))
    text = project.run("check", "-offline", "-format=markdown", "plan.json").stdout
    parts = text.split("````")
    assert "<img>" not in "".join(parts[::2]) and all("<img>" in part for part in parts[1::2])
    assert len(parts) == 5
