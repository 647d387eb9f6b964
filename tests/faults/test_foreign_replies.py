"""Replies that do not come from AWS, such as a proxy's own page, say nothing about what AWS did."""

import pytest

from tests.support.project import refused
from tests.unit.state.samples import Remote
from trueup.aws.auth.account import Account, calling
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.sandbox.wire import Reply, xml_reply

HTML = [("Content-Type", "text/html")]
PAGE = b"<!DOCTYPE html><html><body><p>Please try again<br></body></html>"
REPLIES = {
    "page 408": Reply(408, PAGE, HTML),
    "page 200": Reply(200, PAGE, HTML),
    "empty 200": Reply(200, b"", []),
    "empty 403": Reply(403, b"", []),
    "page 502": Reply(502, PAGE, HTML),
    "redirect": Reply(302, b"<html><body>Sign in</body></html>", HTML),
    "xml 200": Reply(200, b"<html><body>Welcome</body></html>", HTML),
    "xml 400": Reply(400, b"<Fault><Code>Timeout</Code></Fault>"),
    "json 200": Reply(200, b"{}", [("Content-Type", "application/json")]),
    "json 404": Reply(404, b'{"message": "no route"}', [("Content-Type", "application/json")]),
}
ZONE = 'resource "aws_route53_zone" "z" { name = "example.com" }\n'
EVERYTHING = """
resource "aws_route53_delegation_set" "s" {}
resource "aws_route53_zone" "z" {
  name              = "example.com"
  delegation_set_id = aws_route53_delegation_set.s.id
  tags              = { team = "dns" }
}
resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.z.zone_id
  name    = "www"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.1"]
}
"""
S3 = """
terraform {
  backend "s3" {
    bucket         = "states"
    key            = "dns.tfstate"
    use_path_style = true
    use_lockfile   = true
    dynamodb_table = "locks"
  }
}
"""


def each_first_try():
    """Chooses a request, lets its repeat through, and so on."""
    struck = set()

    def match(request):
        struck.symmetric_difference_update({key := (request.operation, request.path, request.body)})
        return key in struck

    return match


def delegation_sets(aws):
    return aws.client("route53").list_reusable_delegation_sets()["DelegationSets"]


@pytest.mark.parametrize("kind", ["page 408", "page 200", "empty 200", "xml 400"])
def test_each_request_is_forwarded_and_then_answered_by_a_proxy(project, aws, kind):
    remote = Remote(aws)
    project.write("main.tf", S3 + EVERYTHING)
    fault = aws.fault("*", REPLIES[kind], after=True, times=None, match=each_first_try())
    project.apply()
    assert aws.zones() == ["example.com"] and len(delegation_sets(aws)) == 1
    assert aws.resolve("www.example.com") == ["192.0.2.1"]
    assert aws.log.counts["ChangeResourceRecordSets"] == 1 and fault.fired > 10
    project.destroy()
    assert aws.zones() == [] and delegation_sets(aws) == []
    assert remote.keys() == ["dns.tfstate"] and remote.locks() == []


@pytest.mark.parametrize("kind", ["page 408", "empty 200"])
def test_writes_that_a_proxy_answers_without_forwarding_are_sent_again(project, aws, kind):
    project.write("main.tf", EVERYTHING)
    aws.fault("*", REPLIES[kind], times=None, match=each_first_try())
    project.apply()
    assert aws.resolve("www.example.com") == ["192.0.2.1"]
    project.destroy()
    assert aws.zones() == [] and delegation_sets(aws) == []


def test_the_journal_stays_while_only_the_proxy_answers(project, aws):
    project.write("main.tf", EVERYTHING)

    def from_now_on(request):
        aws.fault("*", REPLIES["page 408"], times=None)
        return REPLIES["page 408"]

    aws.fault("ChangeResourceRecordSets", from_now_on, after=True)
    assert "the reply (HTTP 408) is not one that AWS gives" in refused(project, "apply", "-auto-approve")
    aws.clear_faults()
    assert "Recovered from an interrupted run" in project.apply().output
    assert aws.log.counts["ChangeResourceRecordSets"] == 1


@pytest.mark.parametrize("listing", ["ListObjectsV2", "ListHostedZones"])
def test_an_empty_reply_is_not_an_empty_listing(project, aws, listing):
    remote = Remote(aws)
    project.write("main.tf", S3 + ZONE)
    aws.fault("CreateHostedZone", "drop", after=True, times=None)
    aws.deny("ListHostedZones")
    refused(project, "apply", "-auto-approve")
    left = remote.keys()
    assert any(".journal/" in key for key in left)
    aws.clear_faults()
    aws.fault(listing, REPLIES["empty 200"], times=None)
    assert "Unexpected reply from AWS" in refused(project, "apply", "-auto-approve")
    assert remote.keys() == left
    aws.clear_faults()
    project.apply()
    assert aws.zones() == ["example.com"]


def test_the_second_form_of_a_refused_batch_is_a_refusal(project, aws):
    project.write("main.tf", EVERYTHING)
    reply = xml_reply("InvalidChangeBatch", {"Messages": ["No room for www"]}, 400)
    aws.fault("ChangeResourceRecordSets", reply, times=None)
    message = refused(project, "apply", "-auto-approve")
    assert "Route 53 refused the change" in message and "No room for www" in message
    assert aws.log.counts["ChangeResourceRecordSets"] == 1


ITEM = {"TableName": "locks", "Key": {"LockID": {"S": "a"}}}
OBJECT = {"Bucket": "states", "Key": "a"}


@pytest.mark.parametrize(
    ("service", "action", "parameters"),
    [
        ("route53", "list_hosted_zones", {}),
        ("route53", "get_hosted_zone", {"Id": "Z1"}),
        ("s3", "list_objects_v2", {"Bucket": "states"}),
        ("s3", "get_object", OBJECT),
        ("s3", "put_object", OBJECT),
        ("s3", "delete_object", OBJECT),
        ("dynamodb", "get_item", ITEM),
        ("sts", "get_caller_identity", {}),
        ("sts", "assume_role", {"RoleArn": "arn:aws:iam::123456789012:role/a", "RoleSessionName": "test"}),
        ("ec2", "describe_addresses", {}),
        ("ec2", "describe_instances", {}),
        ("elbv2", "describe_load_balancers", {}),
    ],
)
def test_no_service_takes_a_foreign_reply_for_its_own(aws, service, action, parameters):
    client = Account({"s3_use_path_style": True}, Environment.read()).client(service, retries=False)
    hollow = xml_reply(f"{client.meta.method_to_api_mapping[action]}Response", {})
    for kind, reply in {**REPLIES, "hollow": hollow}.items():
        aws.fault("*", reply)
        with pytest.raises(Error) as caught, calling("ask"):
            getattr(client, action)(**parameters)
        assert caught.value.diagnostics[0].title == "Unexpected reply from AWS", kind
