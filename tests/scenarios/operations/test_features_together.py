"""The model of DNS where it meets a second provider alias, a failed run, S3 and a sensitive value."""

from tests.scenarios.commands.test_rehearsal import S3
from tests.scenarios.operations.test_history import NEW, OLD, undo, www
from tests.scenarios.operations.test_undo_as_a_plan import history, rules, secret
from tests.support.project import ok, refused
from tests.support.route53 import Raw, apply, live, record, resource, write
from tests.unit.state.samples import Remote

ALIAS = 'provider "aws" { alias = "other" }\n'
OTHER = Raw("aws.other")
FAILING = """resource "terraform_data" "failing" {
  depends_on = [aws_route53_record.key]
  provisioner "local-exec" { command = "false" }
}
"""


def test_undo_sees_a_target_that_another_alias_needs(project, aws):
    zone = resource("aws_route53_zone", "other", name="example.org", provider=OTHER)
    zone_id = Raw("aws_route53_zone.other.zone_id")
    link = record("link", "link", "CNAME", secret("www.example.com"), zone_id=zone_id, provider=OTHER)
    apply(project, aws, ALIAS, zone, link)
    apply(project, aws, ALIAS, zone, link, www(OLD))
    said = undo(project, "-strict", code=1)
    assert rules(said) == {"target-removed"} and "nothing of it is shown" in said
    assert live(aws) == {"www A": [OLD]}


def test_a_failed_run_on_s3_is_listed_and_undone_with_its_secret_hidden(project, aws):
    Remote(aws)
    apply(project, aws, S3, record("key", "key", "TXT", secret("first-secret")))
    write(project, S3, record("key", "key", "TXT", secret("second-secret")), FAILING)
    said = refused(project, "apply", "-auto-approve", "-format=dns")
    said += history(project) + ok(project, "audit") + undo(project) + history(project)
    assert "key.example.com" in said and "-secret" not in said
    assert live(aws) == {"key TXT": ['"first-secret"']}


def test_force_destroy_through_an_alias_lists_what_goes_and_hides_the_zone(project, aws):
    zone = resource(
        "aws_route53_zone", "main", name=secret("example.com"), force_destroy=True, provider=OTHER
    )
    apply(project, aws, ALIAS, zone=zone)
    aws.put("example.com", "example.com", "MX", "10 mail.example.com")
    write(project, ALIAS, zone="")
    assert {"last-mx-removed", "unmanaged-deleted"} <= rules(strict := refused(project, "plan", "-strict"))
    view = ok(project, "apply", "-auto-approve", "-format=dns")
    listed = history(project)
    assert " MX " in view and " MX " in listed
    assert "example.com" not in strict + view + listed


def test_history_and_undo_hide_a_value_that_was_marked_since_the_last_apply(project, aws):
    apply(project, aws, www(OLD))
    apply(project, aws, www(NEW))
    write(project, www(secret(NEW)))
    project.write(".trueup.toml", "not toml")
    said = history(project) + undo(project)
    assert "www.example.com" in said and NEW not in said


def test_audit_and_undo_pass_over_instances_that_the_files_have_dropped(project, aws):
    by_key = record("by_key", Raw("each.key"), "A", Raw("each.value"), for_each=Raw("var.hosts"))
    name = Raw("keys(var.hosts)[count.index]")
    counted = record("counted", name, "TXT", "x", count=Raw("length(var.hosts)"))
    apply(project, aws, f'variable "hosts" {{ default = {{ a = "{OLD}" }} }}\n', by_key, counted)
    write(project, 'variable "hosts" { default = {} }\n', by_key, counted)
    assert "No findings" in ok(project, "audit")
    undo(project)
    assert live(aws) == {}
