"""Records that a state found in place, and values that it did not write."""

import re

import pytest

from tests.support.project import ok
from tests.support.route53 import LOOKED_UP, LOOKED_UP_ID, Raw, late, record, write

ONE, TWO = "192.0.2.1", "192.0.2.2"
PROOF = "_proof.acm-validations.aws."


def rules(project, *command):
    return set(re.findall(r"Rule: ([a-z-]+)", ok(project, *command)))


def configure(project, *blocks):
    write(project, *blocks, zone=LOOKED_UP)


def apply(project, *blocks):
    """Through a saved plan. Gives the rules that it and the apply named."""
    configure(project, *blocks)
    return rules(project, "plan", "-out=saved") | rules(project, "apply", "saved")


def www(*values, label="www", name="www", type="A", **more):
    return record(label, name, type, *values, zone_id=LOOKED_UP_ID, allow_overwrite=True, **more)


@pytest.fixture(autouse=True)
def _zone(aws):
    aws.create_zone("example.com")


@pytest.mark.parametrize("is_name_late", [False, True])
def test_the_second_state_with_a_validation_record_warns_as_it_deletes_it(project, is_name_late):
    certificate, name = late("certificate", "_token") if is_name_late else ("", "_token")
    twins = [www(PROOF, label=label, name=name, type="CNAME") for label in ("apex", "wildcard")]
    first, second = project.at("first"), project.at("second")
    assert apply(first, certificate, *twins) == apply(second, certificate, *twins) == set()
    assert rules(first, "plan", "-destroy") == set()
    assert apply(second, certificate, twins[1]) == set()
    said = second.destroy().text
    assert "found _token.example.com CNAME in place" in said and "Rule: record-relied-on" in said


def test_the_mark_outlasts_an_edit_an_undo_and_a_new_label(project, aws):
    aws.put("example.com", "www.example.com", "A", ONE)
    assert apply(project, www(ONE)) == apply(project, www(ONE, TWO, ttl=60)) == set()
    ok(project, "undo", "-auto-approve")
    assert apply(project, www(ONE, label="renamed")) == set()
    assert apply(project, www(TWO, label="renamed")) == {"record-relied-on"}
    assert apply(project, www(ONE, label="renamed")) == set()
    assert apply(project) == {"record-relied-on"}


def test_a_record_that_the_state_made_stays_its_own_under_a_new_label(project):
    assert apply(project, www(ONE)) == apply(project, www(ONE, label="renamed")) == apply(project) == set()


def test_editing_an_imported_record_is_silent(project, aws):
    aws.put("example.com", "www.example.com", "A", ONE)
    configure(project, www(ONE))
    ok(project, "import", "aws_route53_record.www", f"{aws.zone_id('example.com')}_www.example.com_A")
    assert apply(project, www(TWO)) == apply(project) == set()


def test_a_delete_warns_of_values_that_someone_added(project, aws):
    apply(project, www(ONE))
    aws.put("example.com", "www.example.com", "A", ONE, ttl=60)
    assert rules(project, "plan", "-destroy") == set()
    aws.put("example.com", "www.example.com", "A", ONE, TWO)
    assert f"values that go with it: {TWO}" in project.plan("-destroy").text


def test_the_apply_warns_of_values_lost_at_a_name_that_the_plan_did_not_know(project, aws):
    aws.put("example.com", "www.example.com", "A", ONE)
    source, name = late("source", "www")
    assert apply(project, source, www(TWO, name=name)) == {"unmanaged-overwritten"}


def test_a_sensitive_value_is_not_shown(project, aws):
    aws.put("example.com", "www.example.com", "TXT", '"hush"')
    apply(project, www(Raw('sensitive("hush")'), type="TXT"))
    configure(project, www(Raw('sensitive("other")'), type="TXT"))
    said = project.plan().text
    assert "record-relied-on" in said and "hush" not in said


@pytest.mark.real
@pytest.mark.thorough
def test_terraform_keeps_the_mark_and_check_reads_it(project, terraform, aws):
    aws.put("example.com", "www.example.com", "A", ONE)
    apply(project, www(ONE))
    terraform.init()
    assert "No changes" in terraform.apply(check=False).text
    ok(terraform, "plan", "-destroy", "-out=theirs")
    project.write("plan.json", ok(terraform, "show", "-json", "theirs"))
    assert "record-relied-on" in project.run("check", "-state=terraform.tfstate", "plan.json").text
