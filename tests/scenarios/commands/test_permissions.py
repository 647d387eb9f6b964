"""The policies of docs/reference/permissions.md, beside the calls that trueup makes.

That of a watch needs the real provider, and is checked in operations/test_instances.py.
"""

import re
from pathlib import Path

import botocore.session
import pytest
from botocore import xform_name

from tests.support.permissions import POLICIES, calls_beyond, unprefixed
from tests.support.project import ok
from tests.support.route53 import FOREIGN_CHECK, record, resource, write

ROOT = Path(__file__).parents[3]
CALLERS = ("aws", "backends", "dns_plan", "operations")
# IAM's prefix, and botocore's name.
SERVICES = {name: name for name in ("acm", "cloudfront", "dynamodb", "ec2", "elasticbeanstalk")}
SERVICES |= {"elasticloadbalancing": "elbv2", "route53": "route53", "s3": "s3", "ses": "ses"}
ALLOWED_AS = {"s3:HeadBucket": "s3:ListBucket", "s3:ListObjectsV2": "s3:ListBucket"}


def actions_in_the_source():
    files = [path for package in CALLERS for path in (ROOT / "src" / "trueup" / package).rglob("*.py")]
    source = "".join(path.read_text(encoding="utf-8") for path in files)
    words = set(re.findall(r'[".]([a-z0-9]+_\w+)["(]', source))
    session = botocore.session.get_session()
    actions = {
        f"{prefix}:{operation}"
        for prefix, service in SERVICES.items()
        for operation in session.get_service_model(service).operation_names
        if xform_name(operation) in words
    }
    return {ALLOWED_AS.get(action, action) for action in actions}


def test_the_page_has_each_call_in_the_source_and_no_other():
    called = actions_in_the_source()
    assert unprefixed(called) - unprefixed(set().union(*POLICIES.values())) == set()
    # A watch's policy has the provider's calls too, and Route 53 describes a VPC on the caller's behalf.
    own = set().union(*(actions for title, actions in POLICIES.items() if title != "Watch"))
    assert own - called == {"ec2:DescribeVpcs"}


@pytest.fixture
def within(project, aws):
    def run(headings, *command):
        aws.log.clear()
        ok(project, *command)
        assert calls_beyond(aws, *headings) == set(), command

    return run


def test_each_command_stays_within_its_policies(project, within):
    read, apply, audit = ["Plan and check"], ["Plan and check", "Apply and undo"], ["Audit and trace"]
    servers = resource("aws_route53_delegation_set", "servers")
    write(project, servers, record("www", "www", "A", "192.0.2.1"))
    within(apply, "apply", "-auto-approve")
    write(project, servers, record("www", "www", "A", "192.0.2.2", health_check_id=FOREIGN_CHECK))
    within(read, "plan")
    within(read, "sandbox", "-from-live", ".", "--", "true")
    within(apply, "apply", "-auto-approve")
    within(read, "history")
    within(read, "export", "example.com")
    within(audit, "audit", "-account")
    within(audit, "trace", "www.example.com")
    within(apply, "undo", "-auto-approve")
    within(apply, "destroy", "-auto-approve")
    within(["Selftest"], "selftest", "-auto-approve")
