"""`trueup check` on plans that are written by hand, in the form of `terraform show -json`."""

import json

import pytest

from tests.scenarios.operations.test_check import check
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
    offline, broken = report(project, "-offline")["not_checked"]
    assert "force_destroy" in offline and "trueup:ignore" in broken


@pytest.mark.parametrize(
    "part",
    [{"variables": None}, {"variables": {"a": 1}}, {"resource_changes": [change("a", [])]}],
)
def test_a_damaged_plan_is_explained(project, part):
    save(project, **part)
    project.write("main.tf", 'variable "a" {}')
    assert "not as Terraform writes it" in refused(project, "check", "-offline", "plan.json")


@pytest.mark.parametrize(
    "flag", ["-json", "-format=dns", "-format=markdown", "-format=github", "-format=sarif"]
)
def test_no_format_shows_a_sensitive_value(project, flag):
    save(project, create("a", "Z1", "a", "TXT", "v=spf1 hunter2 -all", after_sensitive={"records": [True]}))
    result = project.run("check", "-offline", flag, "plan.json")
    assert result.code == 2 and "invalid-spf" in result.output and "hunter2" not in result.output


@pytest.mark.parametrize("marks", [{"ttl": True}, True], ids=["the TTL", "the whole record"])
def test_a_finding_about_one_record_hides_a_sensitive_number(project, marks):
    after = values("Z1", "a", "A", IP, ttl=-98765)
    save(project, change("a", ["create"], after=after, after_sensitive=marks))
    result = project.run("check", "-offline", "plan.json")
    assert result.code == 2 and "nothing of it is shown" in result.text and "98765" not in result.text


def test_a_record_s_text_stays_in_its_code_block(project):
    save(project, create("a", "Z1", "a", "TXT", "v=spf1 ```<img>@team -all"))
    text = project.run("check", "-offline", "-format=markdown", "plan.json").stdout
    parts = text.split("````")
    assert "<img>" not in "".join(parts[::2]) and all("<img>" in part for part in parts[1::2])
    assert len(parts) == 5


def other(address, *arguments, **more):
    return change("", *arguments, **more) | {"address": address}


def rules(checked):
    return sorted(each["rule"] for each in checked["diagnostics"])


def effects(checked):
    verbs = {(False, True): "create", (True, True): "update", (True, False): "delete"}
    return {(verbs[bool(each["before"]), bool(each["after"])], each["name"]) for each in checked["changes"]}


def test_what_it_cannot_read_is_listed_and_not_passed(project):
    unread = ["cloudflare_dns_record.a", "azurerm_dns_mx_record.a", "aws_route53_traffic_policy_instance.a"]
    save(
        project,
        *(other(address, ["create"], after={}) for address in [*unread, "aws_s3_bucket.a"]),
        other("google_dns_record_set.unchanged", ["no-op"], {}, {}),
        other("aws_s3_bucket.later", ["teleport"]),
        other("ephemeral.random_password.a", ["open"]) | {"mode": "ephemeral"},
        deferred_changes=[
            {"reason": "instance_count_unknown", "resource_change": change("n[*]", ["create"])}
        ],
        complete=False,
    )
    result = project.run("check", "plan.json")
    subjects = [line.split()[2].rstrip(":") for line in result.stdout.splitlines() if "Not checked:" in line]
    assert subjects == ["aws_s3_bucket.later", "aws_route53_record.n[*]", "What", *unread]
    assert result.code == 0 and "No findings." not in result.stdout


@pytest.mark.parametrize("actions", [["forget", "create"], ["create", "forget"]])
def test_a_record_that_is_forgotten_stays_in_the_way_of_the_new_one(project, aws, actions):
    zone = aws.create_zone("example.com")
    aws.put(zone, "www.example.com", "A", IP)
    old = values(zone, "www", "A", IP, id="id", fqdn="www.example.com")
    save(
        project,
        change("www", actions, old, values(zone, "www", "A", "192.0.2.2")),
        change("moves", actions, old | {"name": "a", "fqdn": "a.example.com"}, values(zone, "b", "A", IP)),
    )
    checked = report(project)
    assert rules(checked) == ["record-exists"]
    assert ("create", "b.example.com") in effects(checked)
    assert "a.example.com" not in {each["name"] for each in checked["changes"]}


@pytest.mark.parametrize(
    ("parts", "arguments", "summary"),
    [
        ({}, ["missing.json"], "Invalid plan file"),
        ({}, ["-format=github", "plan.json"], "Incompatible options"),
        ({"errored": True}, ["plan.json"], "The plan has errors"),
        ({"resource_changes": [change("a", ["teleport"])]}, ["plan.json"], "Unsupported action in the plan"),
    ],
)
def test_a_failure_is_a_json_report_too(project, parts, arguments, summary):
    save(project, **parts)
    result = project.run("check", "-json", *arguments)
    assert result.code == 1
    assert [each["summary"] for each in json.loads(result.stdout)["diagnostics"]] == [summary]


def test_terraform_s_drift_shows_a_revert_and_a_vanished_zone(project, aws):
    zone = aws.create_zone("example.com")
    aws.put(zone, "www.example.com", "A", "192.0.2.2")
    applied, edited = (
        values(zone, "www", "A", ip, id="id", fqdn="www.example.com") for ip in (IP, "192.0.2.2")
    )
    gone = {"name": "example.org", "id": "ZGONE", "zone_id": "ZGONE"}
    unknown = {"id": True, "zone_id": True, "name_servers": True}
    save(
        project,
        change("www", ["update"], edited, applied),
        other("aws_route53_zone.org", ["create"], after={"name": "example.org"}, after_unknown=unknown),
        resource_drift=[
            change("www", ["update"], applied, edited),
            other("aws_route53_zone.org", ["delete"], gone),
        ],
    )
    assert rules(report(project)) == ["edit-reverted", "zone-vanished"]


@pytest.mark.parametrize("is_denied", [False, True])
def test_force_destroy_lists_what_goes_or_says_that_it_could_not(project, aws, is_denied):
    zone = aws.create_zone("example.com")
    aws.put(zone, "example.com", "MX", "10 mail.example.net")
    stored = {"name": "example.com", "id": zone, "zone_id": zone, "force_destroy": True}
    save(project, other("aws_route53_zone.main", ["delete"], stored))
    if is_denied:
        aws.deny("ListResourceRecordSets")
    checked = report(project)
    assert rules(checked) == ([] if is_denied else ["last-mx-removed", "unmanaged-deleted"])
    assert any("force_destroy" in text for text in checked["not_checked"]) == is_denied


def listed(name, type, value):
    return {
        "name": name,
        "type": type,
        "set_identifier": None,
        "ttl": 300,
        "resource_records": [{"value": value}],
    }


def test_records_exclusive_creates_changes_and_deletes(project, aws):
    zone = aws.create_zone("example.com")
    aws.put(zone, "example.com", "MX", "10 mail.example.net")
    for name in ("same", "edited"):
        aws.put(zone, f"{name}.example.com", "A", IP)
    sets = [
        listed("same.example.com", "A", IP),
        listed("edited.example.com", "A", "192.0.2.2"),
        listed("new.example.com", "A", None),
    ]
    unknown = {"resource_record_set": [{}, {}, {"resource_records": [{"value": True}]}]}
    after = {"zone_id": zone, "resource_record_set": sets}
    save(project, other("aws_route53_records_exclusive.all", ["create"], after=after, after_unknown=unknown))
    checked = report(project, "-strict")
    assert rules(checked) == ["last-mx-removed", "unmanaged-deleted", "unmanaged-overwritten"]
    assert effects(checked) == {
        ("delete", "example.com"),
        ("update", "edited.example.com"),
        ("create", "new.example.com"),
    }


def test_a_sensitive_value_of_records_exclusive_is_hidden(project):
    before, after = (
        {"zone_id": "Z1", "resource_record_set": [listed("a.example.com", "TXT", f'"v=spf1 {word} -all"')]}
        for word in ("hunter1", "hunter2")
    )
    marks = {"after_sensitive": {"resource_record_set": True}}
    save(project, other("aws_route53_records_exclusive.all", ["update"], before, after, **marks))
    result = project.run("check", "-offline", "plan.json")
    assert "invalid-spf" in result.output and "hunter" not in result.output


def test_terraform_leaves_an_apex_ns_whose_resource_goes(project, aws):
    zone = aws.create_zone("example.com")
    aws.put(zone, "example.com", "NS", "ns.example.net")
    stored = values(zone, "example.com", "NS", "ns.example.net", id="id", fqdn="example.com")
    save(project, change("apex", ["delete"], stored))
    checked = report(project)
    assert checked["changes"] == checked["diagnostics"] == []


def test_a_sensitive_name_hides_the_domain_that_it_spells(project, aws):
    zone = aws.create_zone("hunter.example")
    save(project, create("a", zone, "www.hunter.example", "A", "192.0.2.256", after_sensitive={"name": True}))
    result = project.run("check", "plan.json")
    assert "invalid-value" in result.output and "hunter" not in result.output
