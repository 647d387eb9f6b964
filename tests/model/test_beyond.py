"""A plan that gives up a target looks for records beyond its state. The targets are the stand-in's."""

import json

import pytest

from tests.model.test_order_features import rules, secret
from tests.support.aws import Aws
from tests.support.project import ok, refused
from tests.support.route53 import Raw, record, resource, write
from trueup.sandbox.faults import DROP

ADDRESS = resource("aws_eip", "web", domain="vpc") + 'output "ip" { value = aws_eip.web.public_ip }\n'
CHILD = resource("aws_route53_zone", "child", name="sub.example.com")
WEBSITE = "s3-website-us-east-1.amazonaws.com"
UNREAD = "Not every zone was searched"


@pytest.fixture
def start(project, stand_in):
    def apply(*blocks):
        write(project, *blocks, zone="")
        project.init(plugins=stand_in.plugins)
        project.apply(check=False)

    return apply


def zone_with(aws, zone, name, type, *values):
    aws.create_zone(zone)
    aws.put(zone, name, type, *values)


def requests(aws):
    return sum(aws.log.counts.get(name, 0) for name in ("ListHostedZones", "ListResourceRecordSets"))


def test_an_address_that_another_zone_holds_warns_and_is_named_at_the_end(project, aws, start):
    start(ADDRESS)
    zone_with(aws, "example.org", "shop.example.org", "A", "192.0.2.200")
    aws.log.clear()
    assert project.plan().is_empty and requests(aws) == 0
    assert "Warning" not in ok(project, "plan", "-destroy")

    aws.put("example.org", "shop.example.org", "A", project.output("ip"))
    planned = ok(project, "plan", "-destroy", "-out=saved")
    assert rules(planned) == {"dangling-unmanaged"} and "shop.example.org A" in planned
    aws.log.clear()
    assert "shop.example.org A" in ok(project, "apply", "saved") and requests(aws) == 0


def test_a_zone_that_a_parent_outside_the_state_delegates_to_stays(project, aws, start):
    start(CHILD)
    zone_with(aws, "example.org", "www.example.org", "A", "192.0.2.1")
    zone_with(aws, "example.com", "sub.example.com", "NS", "ns.example.net")
    assert "Warning" not in ok(project, "plan", "-destroy")

    aws.put("example.com", "sub.example.com", "NS", *aws.name_servers("sub.example.com"))
    aws.log.clear()
    assert rules(refused(project, "destroy", "-auto-approve")) == {"dangling-claimable"}
    assert requests(aws) == 3  # its own records, the listing and the parent
    assert "left dangling" in project.destroy("-rule=dangling-claimable=warning").text


def test_a_zone_that_has_moved_to_another_host_may_go(project, aws, start):
    start(CHILD)
    aws.put("sub.example.com", "sub.example.com", "NS", "ns.example.net")
    zone_with(aws, "example.com", "sub.example.com", "NS", "ns.example.net")
    project.destroy()


def test_a_buckets_zone_is_read_first_and_the_rest_within_the_limit(project, aws, start):
    start(resource("aws_s3_bucket", "files", bucket="files.z.example"))
    for number in range(65):
        zone_with(aws, f"a{number}.example", f"www.a{number}.example", "A", "192.0.2.1")
    zone_with(aws, "z.example", "files.z.example", "CNAME", WEBSITE)
    aws.log.clear()
    said = refused(project, "plan", "-destroy")
    assert rules(said) == {"dangling-claimable"} and requests(aws) == 60
    assert UNREAD in said and "and 2 more" in said

    project.write(".trueup.toml", "thresholds.search_requests = 67")
    assert UNREAD not in refused(project, "plan", "-destroy")
    project.write(".trueup.toml", "thresholds.search_requests = 0")
    aws.log.clear()
    assert "Warning" not in ok(project, "plan", "-destroy") and requests(aws) == 0


def test_the_far_pages_of_the_states_own_zone_are_read(project, aws, start):
    id = aws.create_zone("example.com")
    filler = {"Type": "A", "TTL": 60, "ResourceRecords": [{"Value": "192.0.2.200"}]}
    aws.change(id, *(("CREATE", {"Name": f"m{number}.example.com", **filler}) for number in range(700)))
    start(ADDRESS, record("app", "app", "A", Raw("aws_eip.web.public_ip"), zone_id=id))
    for name in ("b", "z"):
        aws.put(id, f"{name}.example.com", "A", project.output("ip"))
    said = project.plan("-destroy").text
    assert [said.count(f"{name}.example.com A would") for name in ("app", "b", "z")] == [0, 1, 1]


@pytest.mark.parametrize("denied", ["ListHostedZones", "ListResourceRecordSets"])
def test_a_denial_is_said_and_stops_not_even_a_strict_run(project, aws, start, denied):
    start(ADDRESS)
    zone_with(aws, "example.org", "shop.example.org", "A", project.output("ip"))
    aws.deny(denied)
    assert f"{denied} with AccessDenied" in project.destroy("-strict").text


@pytest.mark.parametrize("fault", ["Throttling", DROP])
def test_an_account_that_does_not_answer_is_asked_no_more(project, aws, start, fault):
    start(ADDRESS)
    for number in range(3):
        zone_with(aws, f"a{number}.example", f"www.a{number}.example", "A", "192.0.2.1")
    asked = set()
    aws.fault("ListResourceRecordSets", lambda request: asked.add(request.path) or fault, times=None)
    assert "a0.example, a1.example, a2.example" in project.destroy("-strict").text and len(asked) == 1


def test_the_search_does_not_wait_as_long_as_a_request_may_take(project, aws, start):
    start(ADDRESS)
    aws.hold("ListHostedZones")
    assert "Route 53 did not answer" in ok(project, "plan", "-destroy")


def test_a_request_that_cannot_be_sent_stops_nothing(project, start):
    start(ADDRESS)
    assert UNREAD in project.destroy(env={"AWS_ENDPOINT_URL_ROUTE_53": "http://127.0.0.1:port"}).text


def test_credentials_that_only_the_plugin_can_use_stop_nothing(project, start):
    start(ADDRESS)
    said = project.destroy(env={"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}).text
    assert "could not sign in" in said and not project.state()["resources"]


def test_the_account_of_another_alias_is_searched(project, start):
    with Aws() as other:
        alias = f'provider "aws" {{\nalias = "dns"\nendpoints {{ route53 = "{other.url}" }}\n}}\n'
        alias += resource("aws_route53_zone", "there", name="example.net", provider=Raw("aws.dns"))
        start(ADDRESS, alias)
        zone_with(other, "example.org", "shop.example.org", "A", project.output("ip"))
        assert "shop.example.org A would" in project.plan("-destroy", "-target=aws_eip.web").text
        write(project, alias, zone="")
        assert "shop.example.org A would" in project.plan().text


@pytest.mark.parametrize("is_bucket", [False, True])
def test_a_sensitive_name_is_not_shown(project, aws, start, is_bucket):
    name = "hush.example.com"
    if is_bucket:
        start(resource("aws_s3_bucket", "files", bucket=secret(name)))
        zone_with(aws, "example.com", name, "CNAME", WEBSITE)
    else:
        start(resource("aws_route53_zone", "child", name=secret(name)))
        zone_with(aws, "example.com", name, "NS", *aws.name_servers(name))
    said = ok(project, "plan", "-destroy", "-out=saved", "-rule=dangling-claimable=warning")
    said += ok(project, "apply", "saved")
    assert "left dangling" in said and "hush" not in said.replace(secret(name), "")


def test_check_looks_beyond_terraforms_plan(project, aws):
    change = {
        "actions": ["delete"],
        "before": {"id": "eipalloc-1", "public_ip": "198.51.100.7"},
        "after": None,
    }
    listed = {"address": "aws_eip.web", "mode": "managed", "type": "aws_eip", "name": "web", "change": change}
    plan = {"format_version": "1.2", "planned_values": {}, "configuration": {}, "resource_changes": [listed]}
    project.write("plan.json", json.dumps(plan))
    zone_with(aws, "example.org", "shop.example.org", "A", "198.51.100.8")
    ok(project, "check", "plan.json")
    aws.put("example.org", "shop.example.org", "A", "198.51.100.7")
    result = project.run("check", "plan.json")
    assert (result.code, rules(result.text)) == (2, {"dangling-unmanaged"})
    assert "Other owners' records" in ok(project, "check", "-offline", "plan.json")
