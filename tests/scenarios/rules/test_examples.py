"""Each rule's example breaks that rule, and the sandbox agrees with its grade."""

import re

import pytest
from botocore.exceptions import ClientError

from scripts import rules_page
from trueup.aws.route53.api.xml import to_request
from trueup.aws.route53.review import examples
from trueup.dns.rules.example import ZONE_ID
from trueup.project.all_rules import AUDIT_ONLY, FORETOLD, GROUPS, RULES

PLANNED = [id for id, rule in RULES.items() if rule.has_example and id not in FORETOLD | AUDIT_ONLY]
NEEDS_PLUGIN = {
    "record-held",
    "record-withdrawn",
    "dangling-record",
    "dangling-unmanaged",
    "dangling-untargeted",
    "may-dangle",
    "target-outage",
    "cached-ds",
    "cached-target",
    "unseen-ds",
    "ds-without-key",
    "unlisted-record",
}
COSTLY = {"zone-quota", *NEEDS_PLUGIN}
# Route 53 takes these. They are errors because something would be lost.
LOSSES = {"moved-without-glue"}
# One request cannot have two owners, nor tell an outside edit from any other.
NO_REQUEST = {"duplicate-owner", "edit-reverted", "record-relied-on", "stale-state"}
# Whether Route 53 takes it depends on a guardrail of the zone.
GUARDED = {"malformed-name-server"}


def configure(project, records, blocks):
    project.write("main.tf", "\n".join([examples.ZONE_BLOCK, blocks, *examples.to_hcl(records)]))


@pytest.mark.parametrize(
    "id",
    [pytest.param(id, marks=[pytest.mark.thorough] * (id in COSTLY)) for id in PLANNED],
)
def test_the_example_breaks_its_rule_and_no_other(project, aws, id):
    rule = RULES[id]
    example = rule.example
    if id in NEEDS_PLUGIN:
        configure(project, example.records, example.applied_blocks or example.blocks)
        project.init()
    if example.applied or example.applied_blocks or example.live or id in COSTLY:
        configure(project, example.applied, example.applied_blocks)
        project.apply(check=False)
        for arguments in example.live:
            name = "example.com" if arguments["zone_id"] == ZONE_ID else "example.org"
            [found] = examples.to_sets([arguments], aws.zone_id(name), name)
            aws.change(name, ("UPSERT", to_request(found)))
        for name in example.deleted_zones:
            aws.route53.delete_hosted_zone(Id=aws.zone_id(name))
    configure(project, example.records, example.blocks)
    result = project.run("plan", *example.flags)
    assert set(re.findall(r"^Rule: (.*)", result.output, re.MULTILINE)) == {id}, result.output
    assert result.code == (rule.grade == "error"), result.output


@pytest.mark.parametrize(
    "id",
    [id for id in PLANNED if examples.is_batch(RULES[id].example) and id not in NO_REQUEST | GUARDED],
)
def test_the_sandbox_refuses_the_errors_and_takes_the_warnings(aws, id):
    rule, name = RULES[id], "rules.example"
    zone = aws.create_zone(name)
    aws.unguard(zone)  # What a zone's own settings refuse is no fixed grade of a rule.
    for action, found in examples.to_scene(rule.example, zone, name):
        aws.change(zone, (action, to_request(found)))
    batch = [(action, to_request(found)) for action, found in examples.to_batch(rule.example, zone, name)]
    if rule.grade == "error" and id not in LOSSES:
        with pytest.raises(ClientError):
            aws.change(zone, *batch)
    else:
        before = aws.records(zone)
        aws.change(zone, *batch)
        assert aws.records(zone) != before


@pytest.mark.parametrize("id", sorted(id for id in AUDIT_ONLY if RULES[id].has_example))
def test_an_audit_finds_its_example(project, aws, id):
    """Those with none need other name servers, which test_audit_queries.py has."""
    configure(project, RULES[id].example.records, RULES[id].example.blocks)
    project.apply()
    result = project.run("audit")
    code = 2 if RULES[id].grade == "error" else 0
    assert (result.code, re.findall(r"Rule: (.*)", result.output)) == (code, [id]), result.output


def test_ids_are_unique_and_every_error_has_evidence():
    assert len(RULES) == sum(map(len, GROUPS.values()))
    assert [id for id, rule in RULES.items() if rule.grade == "error" and not rule.evidence] == []


def test_the_docs_are_current():
    for path, text in rules_page.pages().items():
        assert path.read_text(encoding="utf-8") == text, "Run `make docs`."
