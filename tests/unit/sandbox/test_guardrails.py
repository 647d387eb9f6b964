"""The sandbox's guardrails, tiers, protections and change history, as boto3 sees them."""

import pytest
from botocore.exceptions import ClientError

ZONE, IP = "example.com", "192.0.2.1"


def refused(text):
    return pytest.raises(ClientError, match=text)


@pytest.fixture
def zone(aws):
    return aws.create_zone(ZONE)


@pytest.mark.parametrize(
    "server", ["ns-1.awsdns-01.og", "ns-1.awsdns-01", "ns-1.awsdns-01.org.example.com", "ns-1.awdns-01.org"]
)
def test_a_misspelled_server_is_refused(aws, zone, server):
    with refused("NS_FORMAT_CHECK"):
        aws.put(zone, f"sub.{ZONE}", "NS", server)


def test_servers_of_a_deleted_child_are_refused(aws, zone):
    child = aws.create_zone(f"sub.{ZONE}")
    servers = aws.name_servers(child)
    aws.put(zone, f"sub.{ZONE}", "NS", *servers)
    aws.route53.delete_hosted_zone(Id=child)
    with refused("NS_DELEGATION_AUTHORITY_CHECK"):
        aws.put(zone, f"sub.{ZONE}", "NS", *servers, ttl=60)


def test_only_glue_and_ds_may_stand_under_a_delegation(aws, zone):
    aws.guard(zone, "NS_OCCLUSION_CHECK")
    aws.put(zone, f"sub.{ZONE}", "NS", f"ns.sub.{ZONE}")
    aws.put(zone, f"ns.sub.{ZONE}", "A", IP)
    aws.put(zone, f"sub.{ZONE}", "DS", "12345 13 2 " + "AB" * 32)
    for name in ("sub", "www.sub"):
        with refused("NS_OCCLUSION_CHECK"):
            aws.put(zone, f"{name}.{ZONE}", "A", IP)


def test_the_last_target_of_an_alias_stays(aws, zone):
    aws.guard(zone, "ALIAS_TARGET_CHECK")
    for set_id in "ab":
        aws.put(zone, f"app.{ZONE}", "A", IP, SetIdentifier=set_id, Weight=1)
    target = {"DNSName": f"app.{ZONE}", "HostedZoneId": zone, "EvaluateTargetHealth": False}
    aws.put(zone, f"www.{ZONE}", "A", AliasTarget=target)
    aws.delete(zone, f"app.{ZONE}", "A", "a")
    with refused("ALIAS_TARGET_CHECK"):
        aws.delete(zone, f"app.{ZONE}", "A", "b")


def test_a_query_counts_for_a_cname_and_for_a_childs_delegation(aws, zone):
    child = aws.create_zone(f"sub.{ZONE}")
    aws.guard(zone, "ACTIVE_RECORD_CHECK", "ACTIVE_DELEGATION_CHECK")
    aws.put(zone, f"app.{ZONE}", "A", IP)
    aws.put(zone, f"www.{ZONE}", "CNAME", f"app.{ZONE}")
    aws.put(zone, f"sub.{ZONE}", "NS", *aws.name_servers(child))
    aws.ask(f"www.{ZONE}")
    aws.ask(f"a.sub.{ZONE}")
    aws.delete(zone, f"app.{ZONE}", "A")
    with refused("ACTIVE_RECORD_CHECK"):
        aws.delete(zone, f"www.{ZONE}", "CNAME")
    with refused("ACTIVE_DELEGATION_CHECK"):
        aws.delete(zone, f"sub.{ZONE}", "NS")


def test_the_tier_decides_what_a_zone_has(aws, zone):
    setting = {"Name": "ALIAS_TARGET_CHECK", "Status": "ENABLED"}
    with refused("ADVANCED"):
        aws.route53.update_hosted_zone_features(HostedZoneId=zone, ChangeGuardrails=[setting])
    with refused("FeatureNotEnabled"):
        aws.route53.list_hosted_zone_change_batches(HostedZoneId=zone)
    aws.guard(zone, setting["Name"])
    aws.put(zone, f"www.{ZONE}", "A", IP)
    assert setting in aws.route53.get_hosted_zone(Id=zone)["HostedZone"]["Features"]["ChangeGuardrails"]
    [batch] = aws.route53.list_hosted_zone_change_batches(HostedZoneId=zone)["ChangeBatchSummaries"]
    assert batch["ChangeCount"] == 1
    with refused("ADVANCED"):
        aws.route53.update_hosted_zone_tier(HostedZoneId=zone, HostedZoneTier="STANDARD")


def test_a_protection_keeps_its_name_and_its_zone_until_it_is_deleted(aws, zone):
    aws.protect(zone, f"www.{ZONE}", "A", "Reserved")
    with refused("Reserved"):
        aws.put(zone, f"www.{ZONE}", "A", IP)
    with refused("protections"):
        aws.route53.delete_hosted_zone(Id=zone)
    key = {"RecordName": f"WWW.{ZONE}.", "RecordType": "A"}
    aws.route53.delete_resource_record_set_protections(HostedZoneId=zone, Protections=[key])
    aws.route53.delete_hosted_zone(Id=zone)
