"""What Route 53 is known to accept, or not known to refuse, is applied."""

import pytest

from tests.support.project import refused
from tests.support.route53 import LOOKED_UP, LOOKED_UP_ID, Raw, alias, apply, live, record, sent, write

ONE, TWO = "192.0.2.1", "192.0.2.2"


def test_values_that_live_zones_have(project, aws):
    result = apply(
        project,
        aws,
        record("cdn", "cdn", "A", alias=alias("d1.cloudfront.net", "Z2FDTNDATAQYW2", evaluate=True)),
        record("mx", "mx", "MX", "10\tmail.example.net"),
        record("theirs", "theirs", "A", ONE, health_check_id="0f0e0d0c-0b0a-4908-8706-050403020100"),
        record("ech", "ech", "HTTPS", '1 . alpn="h2" ech="PLACEHOLDER"'),
    )
    assert live(aws) == {
        "cdn A": ["ALIAS d1.cloudfront.net."],
        "mx MX": ["10\tmail.example.net"],
        "theirs A": [ONE],
        "ech HTTPS": ['1 . alpn="h2" ech="PLACEHOLDER"'],
    }
    assert result.text.count("Warning:") == 2
    assert aws.resolve("mx.example.com", "MX") == ["10 mail.example.net."]
    assert aws.resolve("ech.example.com", "HTTPS") == []


def test_an_adopted_text_with_an_empty_value_can_be_edited(project, aws):
    zone = aws.create_zone("example.com")
    aws.put(zone, "t.example.com", "TXT", '""', '"old"')
    imported = f'import {{\nto = aws_route53_record.t\nid = "{zone}_t_TXT"\n}}\n'
    for value in ("old", "new"):
        block = record("t", "t", "TXT", "", value, zone_id=LOOKED_UP_ID)
        assert "Warning" not in apply(project, aws, imported, block, zone=LOOKED_UP).text
    assert live(aws) == {"t TXT": ['""', '"new"']}


def owners(first, second):
    after = Raw("[aws_route53_record.first]")
    return (
        record("first", "mail", "MX", first),
        record("second", "mail", "MX", second, allow_overwrite=True, depends_on=after),
    )


def check_only_that_name_is_blocked(project, aws):
    pair = owners("10 a.example.net", "10 b.example.net")
    write(project, *pair, record("other", "other", "A", ONE))
    aws.log.clear()
    result = project.run("apply", "-auto-approve")
    assert result.code == 2, result.output
    assert (
        "aws_route53_record.first and aws_route53_record.second both manage mail.example.com MX"
        in result.text
    )
    assert (sent(aws), live(aws)["mail MX"]) == ([["CREATE other A"]], ["10 b.example.net"])
    assert "Rule: duplicate-owner" in refused(project, "plan", "-strict")
    apply(project, aws, pair[0])
    assert live(aws) == {"mail MX": ["10 a.example.net"]}


def test_a_record_that_the_state_has_twice_blocks_only_its_own_name(project, aws):
    apply(project, aws, owners("10 b.example.net", "")[0])
    apply(project, aws, *owners("10 b.example.net", "10 b.example.net"))
    check_only_that_name_is_blocked(project, aws)


@pytest.mark.real
@pytest.mark.thorough
def test_also_where_terraform_made_that_state(project, terraform, aws):
    write(terraform, *owners("10 a.example.net", "10 b.example.net"))
    terraform.init()
    terraform.apply(check=False)
    check_only_that_name_is_blocked(project, aws)


def test_owners_in_the_state_who_agree_need_no_allow_overwrite(project, aws):
    apply(project, aws, *(record(label, "www", "A", ONE, allow_overwrite=True) for label in "ab"))
    result = apply(project, aws, *(record(label, "www", "A", TWO, allow_overwrite=False) for label in "ab"))
    assert ("Warning" in result.text, live(aws)) == (False, {"www A": [TWO]})
