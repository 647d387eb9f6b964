"""What Route 53 is known to refuse is said by a plan and by `check`, and the sandbox refuses it too."""

import pytest
from botocore.exceptions import ClientError

from tests.support import project as commands
from tests.support.route53 import (
    BALANCER,
    FOREIGN_CHECK,
    LOOKED_UP,
    LOOKED_UP_ID,
    Block,
    Raw,
    alias,
    apply,
    late,
    live,
    record,
    refused,
    sent,
    write,
)
from trueup.aws.route53 import alias_zones
from trueup.aws.route53.rules.name_servers import is_malformed
from trueup.sandbox.route53 import service_zones

PRIMARY = {"set_identifier": "a", "failover_routing_policy": Block(type="PRIMARY")}
NETWORK = "front-0123456789abcdef.elb.us-east-1.amazonaws.com"
NAPTR = '1 1 "U" "123" "regular" entry.example.com'
CLOUD_MAP = {"ServicePrincipal": "servicediscovery.amazonaws.com", "Description": "namespace/ns-1"}


def test_a_plan_and_a_check_name_each_fault_and_its_way_out(project, aws):
    planned = refused(
        project,
        aws,
        record("primary", "primary", "A", "192.0.2.1", **PRIMARY),
        record("sip", "sip", "NAPTR", NAPTR),
        record("front", "front", "A", alias=alias(NETWORK, BALANCER)),
        record("sub", "sub", "NS", "ns-1025.awsdns-02.og"),
    )
    for said in (planned, project.run("check", "-offline").text):
        assert "Set health_check_id" in said
        assert "has both a regexp and a replacement" in said
        assert 'Network Load Balancers in us-east-1, so write zone_id = "Z26RNL4JYFTOTI"' in said
        assert "Warning: The name server is misspelled" in said


def test_the_sandbox_refuses_a_regexp_beside_a_replacement(aws):
    with pytest.raises(ClientError, match="NAPTRRRDATARegexpAndReplacementError"):
        aws.put(aws.create_zone("example.com"), "sip.example.com", "NAPTR", NAPTR)


def test_a_primary_may_be_an_alias_or_learn_its_check_late(project, aws):
    source, check = late("check", "0f0e0d0c-0b0a-4908-8706-050403020100")
    apply(
        project,
        aws,
        source,
        record("a", "a", "A", alias=alias(NETWORK, "Z26RNL4JYFTOTI"), **PRIMARY),
        record("b", "b", "A", "192.0.2.1", health_check_id=check, **PRIMARY),
    )
    assert set(live(aws)) == {"a A a", "b A a"}


@pytest.mark.parametrize(
    ("host", "id"),
    [
        ("dualstack.Front-1.eu-west-1.elb.amazonaws.com.", "Z32O12XQLNTSW2"),
        ("front-1.elb.eu-west-1.amazonaws.com", "Z2IFOLAFXWLO4F"),
        ("front-1.cn-northwest-1.elb.amazonaws.com.cn", "ZM7IZAIOVVDZF"),
        ("d1.cloudfront.net", "Z2FDTNDATAQYW2"),
        ("s3-website-us-east-1.amazonaws.com", "Z3AQBSTGFYJSTF"),
        ("www.example.com.s3-website.eu-central-1.amazonaws.com", "Z21DNDUVLTQW6Q"),
        ("d-1.execute-api.us-east-1.amazonaws.com", "Z1UJRXOUMOOFQ8"),
        ("shop.eba-1.us-west-2.elasticbeanstalk.com", "Z38NKT9BP95V3O"),
        ("a1.dualstack.awsglobalaccelerator.com", "Z2BJ6XQ5FK7U4H"),
        ("vpce-1.execute-api.us-east-1.vpce.amazonaws.com", "Z7HUB22UULQXV"),
    ],
)
def test_a_host_name_tells_its_zone(host, id):
    assert alias_zones.zone_of(host).id == id
    assert service_zones.is_elsewhere(host.lower(), BALANCER)
    assert not service_zones.is_elsewhere(host.lower(), id)


@pytest.mark.parametrize(
    "host",
    ["front-1.xx-north-9.elb.amazonaws.com", "shop.elasticbeanstalk.com", "cloudfront.net.example.com"],
)
def test_a_host_of_no_listed_service_or_region_is_not_judged(host):
    assert alias_zones.zone_of(host) is None
    assert not service_zones.is_elsewhere(host, BALANCER)


def test_only_a_name_that_resembles_a_route_53_server_can_be_malformed():
    wrong = [
        "ns-1025.awsdns-02.og",
        "ns1.awsdns-02.org",
        "ns-1.awsdns02.com",
        "ns-1.awsdns-02.org.example.com.",
    ]
    right = [
        "NS-1.AWSDNS-02.co.uk.",
        "ns-1.awsdns-cn-02.biz",
        "ns-1.awsdns-us-gov-02.org",
        "awsdns.example.net",
    ]
    assert [name for name in wrong + right if is_malformed(name)] == wrong


def test_a_write_to_a_cloud_map_zone_fails_the_plan(project, aws):
    zone = aws.create_zone("example.com")
    aws.put(zone, "api.example.com", "A", "192.0.2.1")
    aws.account.zones[zone].copied["LinkedService"] = CLOUD_MAP
    with pytest.raises(ClientError, match="can only be managed through servicediscovery"):
        aws.put(zone, "www.example.com", "A", "192.0.2.1")

    said = refused(project, aws, record("www", "www", "A", "192.0.2.1", zone_id=LOOKED_UP_ID), zone=LOOKED_UP)
    for text in (said, project.run("check").text):
        assert "belongs to servicediscovery.amazonaws.com (namespace/ns-1)" in text and "IAM" not in text

    imported = f'import {{\nto = aws_route53_record.api\nid = "{zone}_api_A"\n}}\n'
    apply(
        project, aws, imported, record("api", "api", "A", "192.0.2.1", zone_id=LOOKED_UP_ID), zone=LOOKED_UP
    )
    write(project, zone=LOOKED_UP)
    assert "Rule: linked-zone" in commands.refused(project, "plan")


def test_a_ttl_that_ignore_changes_keeps_may_be_left_out(project, aws):
    apply(project, aws, record("www", "www", "A", "192.0.2.1", ttl=60))
    kept = Block(ignore_changes=[Raw("ttl")])
    assert "has no TTL" in refused(project, aws, record("www", "www", "A", "192.0.2.2", ttl=None))
    apply(project, aws, record("www", "www", "A", "192.0.2.2", ttl=None, lifecycle=kept))
    assert live(aws) == {"www A": ["192.0.2.2"]}
    assert {change.record.ttl for change in aws.log.batches[0].changes} == {60}


def test_what_ignore_changes_keeps_from_route_53_is_not_refused(project, aws):
    def blocks(ttl, value, **more):
        return (
            record(
                "a", "a", "A", "192.0.2.1", ttl=ttl, lifecycle=ignoring("health_check_id"), **PRIMARY, **more
            ),
            record("b", "b", "A", value, ttl=ttl, lifecycle=ignoring("records")),
        )

    def ignoring(name):
        return Block(ignore_changes=[Raw(name)])

    apply(project, aws, *blocks(60, "192.0.2.2", health_check_id=FOREIGN_CHECK))
    apply(project, aws, *blocks(30, "set by the deployment"))
    assert sorted(sent(aws)[0]) == ["CREATE a A", "CREATE b A", "DELETE a A", "DELETE b A"]


def test_a_live_alias_outweighs_the_table_of_zone_ids(project, aws):
    apply(project, aws, record("front", "front", "A", alias=alias(NETWORK, "Z26RNL4JYFTOTI")))
    node = aws.account.zones[aws.zone_id("example.com")].nodes["front.example.com."]
    node["A", ""] = node["A", ""]._replace(alias=node["A", ""].alias._replace(zone_id=BALANCER))
    write(project, record("front", "front", "A", alias=alias(NETWORK, BALANCER)))
    assert project.plan().is_empty
    write(project, record("front", "front", "A", alias=alias(NETWORK, BALANCER, evaluate=True)))
    assert "wrong-alias-zone" not in project.plan().text


def test_a_block_with_no_instances_is_not_refused(project, aws):
    apply(project, aws, record("a", "a", "A", "192.0.2.1", count=0, **PRIMARY))
    assert live(aws) == {}
