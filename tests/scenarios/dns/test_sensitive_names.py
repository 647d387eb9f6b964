"""A sensitive name stays hidden where it turns up with no mark: in an `fqdn`, an `id`, or a target."""

import json

import pytest

from tests.support.project import ok, refused
from tests.support.route53 import Raw, record, resource, weighted, write

SECRET = "hush.example"
HIDDEN = "(sensitive value)"
PUBLIC = Raw("aws_route53_zone.public.zone_id")
FQDN = Raw("aws_route53_record.www.fqdn")
ZONES = (
    resource("aws_route53_zone", "main", name=Raw(f'sensitive("{SECRET}")'))
    + resource("aws_route53_zone", "public", name="example.org")
    + 'output "url" { value = "https://${aws_route53_record.www.fqdn}/" }\n'
)
READERS = (
    record("www", "www", "A", "192.0.2.1"),
    record("below", Raw('"a.${aws_route53_record.www.fqdn}"'), "A", "192.0.2.2"),
    record("pointer", "pointer", "CNAME", FQDN, zone_id=PUBLIC),
    record("astray", "astray", "CNAME", Raw('"b.${aws_route53_record.www.fqdn}"'), zone_id=PUBLIC),
    resource("terraform_data", "bucket", input=Raw(f'upper(replace({FQDN}, ".", "-"))')),
)


def unmarked(value, marks):
    """What a reader of Terraform's JSON would show."""
    if marks is True:
        return None
    if isinstance(value, dict):
        return {key: unmarked(item, (marks or {}).get(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [unmarked(item, marks[index] if marks else None) for index, item in enumerate(value)]
    return value


def shown_by_json(project, saved):
    plan = json.loads(ok(project, "show", "-json", saved))
    changes = [*(each["change"] for each in plan["resource_changes"]), *plan["output_changes"].values()]
    sides = [unmarked(c.get(side), c[f"{side}_sensitive"]) for c in changes for side in ("before", "after")]
    resources = plan["planned_values"]["root_module"].get("resources", [])
    resources += plan.get("prior_state", {}).get("values", {}).get("root_module", {}).get("resources", [])
    return json.dumps([sides, [unmarked(each["values"], each["sensitive_values"]) for each in resources]])


def test_a_zone_with_a_sensitive_name(project):
    write(project, *READERS, zone=ZONES)
    said = {"plan": ok(project, "plan", "-out=saved"), "JSON": shown_by_json(project, "saved")}
    said |= {format: ok(project, "show", f"-format={format}", "saved") for format in ("dns", "markdown")}
    said["apply"] = ok(project, "apply", "saved")
    said["state"] = ok(project, "show") + ok(project, "state", "show", "aws_route53_record.pointer")
    said["outputs"] = ok(project, "output")
    said["empty plan"] = ok(project, "plan", "-detailed-exitcode")
    assert project.output("url") == f"https://www.{SECRET}/"
    marked = [r["name"] for r in project.state()["resources"] if r["instances"][0]["sensitive_attributes"]]
    assert marked == ["main"]
    said["destroy plan"] = ok(project, "plan", "-destroy", "-out=saved") + shown_by_json(project, "saved")
    said["destroy"] = ok(project, "destroy", "-auto-approve", "-json")

    assert {name: text for name, text in said.items() if "hush" in text.lower()} == {}
    assert f"b.www.{HIDDEN}" in said["plan"].partition("Warning: ")[2]
    assert f"+ pointer.example.org CNAME www.{HIDDEN}; TTL 300" in " ".join(said["dns"].split())
    assert '"pointer.example.org"' in said["plan"]


def test_a_record_with_a_sensitive_name_hides_no_other(project):
    write(
        project,
        record("www", Raw('sensitive("q")'), "A", "192.0.2.1"),
        record("similar", "faq", "CNAME", FQDN),
        f'output "fqdn" {{ value = {FQDN} }}\n',
    )
    said = ok(project, "plan", "-out=saved") + shown_by_json(project, "saved")
    view = ok(project, "show", "-format=dns", "saved")
    assert "q.example.com" not in (said + view).replace("faq.example.com", "")
    assert '"faq.example.com"' in said and f"faq.example.com CNAME {HIDDEN};" in " ".join(view.split())


def test_a_zone_that_only_a_sensitive_record_name_spells(project, aws):
    aws.create_zone(SECRET)
    zone_id = aws.zone_id(SECRET)
    write(
        project, record("www", Raw(f'sensitive("www.{SECRET}")'), "A", "192.0.2.1", zone_id=zone_id), zone=""
    )
    ok(project, "plan", "-out=saved")
    project.write("plan.json", ok(project, "show", "-json", "saved"))
    said = ok(project, "check", "plan.json") + ok(project, "apply", "-format=dns", "-auto-approve")
    said += ok(project, "history") + ok(project, "audit") + ok(project, "undo", "-auto-approve")
    assert "192.0.2.1" in said and "hush" not in said, said


@pytest.mark.real
def test_terraform_plans_no_change_on_such_a_state(project, terraform):
    write(project, *READERS, zone=ZONES)
    project.apply(check=False)
    terraform.init()
    plan = terraform.plan()
    assert plan.is_empty, plan.output


def test_audit_hides_what_was_marked_since_the_last_apply(project, aws):
    for mark in ("tostring", "sensitive"):
        zone = resource("aws_route53_zone", "main", name=Raw(f'{mark}("{SECRET}")'))
        write(project, record("www", Raw(f'{mark}("covert")'), "TXT", Raw(f'{mark}("token")')), zone=zone)
        if mark == "tostring":
            project.apply(check=False)
    aws.put(SECRET, f"covert.{SECRET}", "TXT", '"edited"')
    said = ok(project, "audit") + ok(project, "audit", "-json")
    assert "drift" in said and [text for text in ("hush", "covert", "token") if text in said] == []


@pytest.mark.parametrize("argument", ["ttl", "weight"])
def test_a_finding_about_one_record_hides_a_sensitive_number(project, argument):
    number = Raw("var.number")
    arguments = {"ttl": number} if argument == "ttl" else weighted("one", number)
    variable = 'variable "number" {\n type = number\n sensitive = true\n}\n'
    write(project, variable, record("www", "www", "A", "192.0.2.1", **arguments))
    said = refused(project, "plan", "-var=number=-98765")
    assert "Rule: " in said and "98765" not in said


def test_a_refusal_during_the_apply_hides_a_short_sensitive_set_identifier(project, aws):
    routed = weighted(Raw('sensitive(lower("Q/7"))'))
    write(project, record("www", "www", "A", "192.0.2.1", **routed))
    project.apply(check=False)
    write(project, record("www", "www", "A", "192.0.2.2", **routed))
    ok(project, "plan", "-out=saved")
    edit = {"Name": "www.example.com", "Type": "A", "SetIdentifier": "q/7", "Weight": 1, "TTL": 5}
    aws.change("example.com", ("UPSERT", edit | {"ResourceRecords": [{"Value": "192.0.2.3"}]}))
    said = refused(project, "apply", "saved")
    assert "Rule: edited-since-plan" in said and "nothing of it is shown" in said and "q/7" not in said
