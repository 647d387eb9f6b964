"""Each rule's example breaks that rule, and the sandbox agrees with its grade."""

import re

import pytest
from botocore.exceptions import ClientError

from scripts import rules_page
from trueup.aws.route53.api.xml import to_request
from trueup.aws.route53.review import examples
from trueup.aws.route53.rules.registry import FORETOLD, GROUPS, RULES

NEEDS_PLUGIN = {"cached-ds", "ds-without-key"}
COSTLY = {"zone-quota", *NEEDS_PLUGIN}
# Route 53 takes these. They are errors because something would be lost.
LOSSES = {"moved-without-glue"}
# One request cannot have two owners.
NO_REQUEST = {"duplicate-owner"}


def configure(project, records, blocks):
    project.write("main.tf", "\n".join([examples.ZONE_BLOCK, blocks, *examples.to_hcl(records)]))


@pytest.mark.parametrize(
    "id",
    [pytest.param(id, marks=[pytest.mark.thorough] * (id in COSTLY)) for id in RULES if id not in FORETOLD],
)
def test_the_example_breaks_its_rule_and_no_other(project, aws, id):
    rule = RULES[id]
    example = rule.example
    if id in NEEDS_PLUGIN:
        configure(project, example.records, example.blocks)
        project.init()
    if example.applied or example.applied_blocks or example.live or id in COSTLY:
        configure(project, example.applied, example.applied_blocks)
        project.apply(check=False)
        for found in examples.to_sets(example.live, aws.zone_id("example.com")):
            aws.change("example.com", ("UPSERT", to_request(found)))
    configure(project, example.records, example.blocks)
    result = project.run("plan")
    assert set(re.findall(r"^Rule: (.*)", result.output, re.MULTILINE)) == {id}, result.output
    assert result.code == (rule.grade == "error"), result.output


@pytest.mark.parametrize(
    "id",
    [id for id, rule in RULES.items() if examples.is_batch(rule.example) and id not in NO_REQUEST | FORETOLD],
)
def test_the_sandbox_refuses_the_errors_and_takes_the_warnings(aws, id):
    rule, name = RULES[id], "rules.example"
    zone = aws.create_zone(name)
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


def test_ids_are_unique_and_every_error_has_evidence():
    assert len(RULES) == sum(map(len, GROUPS.values()))
    assert [id for id, rule in RULES.items() if rule.grade == "error" and not rule.evidence] == []


def test_the_docs_are_current():
    assert rules_page.PAGE.read_text(encoding="utf-8") == rules_page.page(), "Run `make docs`."
