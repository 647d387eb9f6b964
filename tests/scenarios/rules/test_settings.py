"""Grades from the file, from flags and from comments."""

import json

import pytest

from tests.support.project import ok, refused
from tests.support.route53 import ZONE, live, record, write

AT = record("at", "@", "A", "192.0.2.1")
SAID = "Rule: zone-name-added"


def test_a_flag_wins_over_the_file_and_strict_raises_what_is_left(project, aws):
    write(project, AT)
    assert SAID in project.plan().text
    assert SAID in refused(project, "plan", "-strict")
    project.write(".trueup.toml", '\ufeff[rules]\r\nzone-name-added = "error"\r\n')
    assert SAID in refused(project, "plan")
    assert SAID in project.plan("-rule=zone-name-added=warning").text
    assert SAID not in project.plan("-rule=zone-name-added=off", "-strict").text
    project.write(".trueup.toml", "strict = true")
    assert SAID in refused(project, "apply", "-auto-approve")
    assert SAID in project.plan("-strict=false").text
    assert aws.log.writes == []


def test_a_comment_covers_its_own_block(project):
    def at(label, type, value, inside=""):
        return record(label, "@", type, value).replace("{\n", "{\n" + inside, 1)

    write(
        project,
        "# trueup:ignore long-text, zone-name-added It is meant.\n# Another remark.\n" + AT,
        at("inside", "TXT", "a", "// trueup:ignore zone-name-added\n"),
        "# trueup:ignore zone-name-added\n\n" + at("apart", "AAAA", "2001:db8::1"),
    )
    text = refused(project, "plan", "-strict")
    assert (text.count(SAID), "with aws_route53_record.apart," in text) == (1, True)
    assert "The same holds" not in text


def test_a_comment_on_a_module_covers_what_it_holds(project):
    project.write("m/main.tf", ZONE + AT)
    project.write("main.tf", '# trueup:ignore zone-name-added\nmodule "m" { source = "./m" }\n')
    assert SAID not in project.plan("-strict").text


def test_a_placeholder_zone_id_plans_but_does_not_apply(project, aws):
    write(
        project,
        "# trueup:ignore unknown-zone\n",
        record("a", "a", "A", "192.0.2.1", zone_id="ZTODO"),
        zone="",
    )
    assert "1 to add" in project.plan().text
    assert "No such hosted zone" in refused(project, "apply", "-auto-approve")


def test_a_lowered_error_reaches_route_53_also_from_a_saved_plan(project, aws):
    write(project, record("c", "x", "CNAME", "a.example"), record("t", "x", "TXT", "a"))
    project.plan("-out=plan", "-rule=cname-conflict=warning")
    assert "other -rule or -strict settings" in refused(project, "apply", "-strict", "plan")
    assert "conflicts with other records" in refused(project, "apply", "plan")
    assert len(live(aws)) == 1


def test_validate_grades_too_and_names_the_rule_in_json(project):
    write(project, record("t", "t", "TXT", "x" * 256))
    (found,) = json.loads(ok(project, "validate", "-json"))["diagnostics"]
    assert (found["rule"], found["severity"]) == ("long-text", "warning")
    assert "Rule: long-text" in refused(project, "validate", "-strict")


@pytest.mark.parametrize(
    ("file", "flag", "comment", "expected"),
    [
        ("[rules", "", "", ".trueup.toml: It is not valid TOML"),
        ("[rule]", "", "", 'no setting "rule"'),
        ("rules = 1", "", "", "rules must be a table"),
        ("rules.long-text = []", "", "", 'must be "error", "warning" or "off"'),
        ("thresholds.mass_change_percent = 101", "", "", "cannot be 101"),
        ("", "-rule=long-txt=off", "", 'Did you mean "long-text"?'),
        ("", "-rule=long-text", "", 'must be "error", "warning" or "off"'),
        ("", "-rule=record-exists=off", "", "is always an error"),
        ("", "", "# trueup:ignore long-txt\n", "on main.tf line 2"),
        ("", "", "# trueup:ignore\n", 'There is no rule ""'),
    ],
)
def test_a_bad_setting_is_named(project, file, flag, comment, expected):
    project.write(".trueup.toml", file)
    write(project, comment, AT)
    assert expected in refused(project, "plan", *filter(None, [flag]))
