"""One step holds records of two provider configurations, whose IAM policies differ."""

import re

import pytest

from tests.scenarios.operations.test_history import undo
from tests.support.route53 import Raw, apply, live, record, sent, write

WRITE, OTHER, IP = "ChangeResourceRecordSets", Raw("aws.other"), "192.0.2.1"
ALIAS = 'provider "aws" {\nalias = "other"\naccess_key = "other"\nsecret_key = "dummy"\n}\n'
ADDRESS = record("old", "www", "A", IP)
CNAME = record("new", "www", "CNAME", "host.example.org", provider=OTHER)
APART = "The changes were sent apart"


def deny(aws, *, default="^$", other="^$"):
    """What each configuration's requests may not match."""

    def is_denied(request):
        return bool(re.search(other if request.access_key == "other" else default, request.body.decode()))

    aws.fault(WRITE, "AccessDenied", times=None, match=is_denied)


def attempt(project, aws, *blocks):
    write(project, ALIAS, *blocks)
    aws.log.clear()
    return project.run("apply", "-auto-approve")


@pytest.mark.parametrize("limits", [{"default": "<Type>CNAME<"}, {"other": "<Type>A<"}])
def test_the_configuration_that_may_send_the_whole_batch_does(project, aws, limits):
    apply(project, aws, ALIAS, ADDRESS)
    deny(aws, **limits)
    assert APART not in apply(project, aws, ALIAS, CNAME).text
    assert sent(aws) == [["DELETE www A", "CREATE www CNAME"]]
    undo(project)
    assert live(aws) == {"www A": [IP]}


def test_where_neither_may_each_sends_its_own_part(project, aws):
    apply(project, aws, ALIAS, ADDRESS)
    deny(aws, default="<Type>CNAME<", other="<Type>A<")
    result = attempt(project, aws, CNAME)
    assert result.code == 0 and APART in result.text, result.output
    assert sent(aws) == [["DELETE www A"], ["CREATE www CNAME"]]
    assert project.plan().is_empty
    assert "name-outage" in undo(project)
    assert live(aws) == {"www A": [IP]}


def test_nothing_is_deleted_for_a_part_that_is_denied_too(project, aws):
    apply(project, aws, ALIAS, ADDRESS)
    deny(aws, default="<Type>CNAME<", other=".")
    result = attempt(project, aws, CNAME)
    assert result.code == 1 and "Allow route53:ChangeResourceRecordSets" in result.text
    assert live(aws) == {"www A": [IP]}


def test_policies_by_name_let_a_delegation_replace_the_names_below_it(project, aws):
    apply(project, aws, ALIAS, record("host", "host.sub", "A", IP))
    aws.guard("example.com", "NS_OCCLUSION_CHECK")
    deny(aws, default=r"<Name>sub\.", other=r"<Name>host\.")
    result = attempt(project, aws, record("sub", "sub", "NS", "ns1.example.org", provider=OTHER))
    assert result.code == 0, result.output
    assert sent(aws) == [["DELETE host.sub A"], ["CREATE sub NS"]]


def test_a_record_outside_the_step_gets_no_other_credentials(project, aws):
    apply(project, aws, ALIAS, record("old", "www", "A", IP, provider=OTHER))
    deny(aws, default=r"<Type>A<|<Name>closed\.")
    cname = record("new", "www", "CNAME", "host.example.org")
    assert attempt(project, aws, cname, record("closed", "closed", "TXT", "text")).code == 1
    assert sent(aws) == [["DELETE www A", "CREATE www CNAME"]]
