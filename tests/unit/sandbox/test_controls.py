"""The log, the throttle, the delay and the faults, as a client meets them."""

import socket

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ConnectionClosedError

SESSION = boto3.Session("client", "unused")


@pytest.fixture
def client(aws):
    once = Config(retries={"total_max_attempts": 1})
    return SESSION.client("route53", "us-east-1", endpoint_url=aws.url, config=once)


@pytest.fixture
def put(client, zone):
    def put(name, action="CREATE"):
        data = {"TTL": 1, "ResourceRecords": [{"Value": "192.0.2.1"}]}
        change = {"Action": action, "ResourceRecordSet": {"Name": f"{name}.example.com", "Type": "A", **data}}
        return client.change_resource_record_sets(HostedZoneId=zone, ChangeBatch={"Changes": [change]})

    return put


def test_the_log_holds_what_clients_sent(aws, client, put, refusal):
    put("A")
    refusal(put, "a")
    client.list_hosted_zones()
    assert aws.log.counts == {"ChangeResourceRecordSets": 2, "ListHostedZones": 1}
    assert (len(aws.log.writes), len(aws.log.refused)) == (2, 1)
    assert [[record.name for _, record in batch.changes] for batch in aws.log.batches] == [["a.example.com."]]


def test_both_buckets(aws, client, put, refusal):
    aws.throttle(requests=(4, 0), changes=(3, 0))
    put("a", "UPSERT")
    assert "Throttling" in refusal(put, "b", "UPSERT")
    put("b")
    client.list_hosted_zones()
    assert "Throttling" in refusal(client.list_hosted_zones)
    assert aws.log.throttled == 2


def test_a_change_is_listed_while_it_is_pending(aws, client, put):
    aws.insync_delay = 3600
    slow = put("a")["ChangeInfo"]["Id"]
    aws.insync_delay = 0
    quick = put("b")["ChangeInfo"]["Id"]
    assert [client.get_change(Id=id)["ChangeInfo"]["Status"] for id in (slow, quick)] == ["PENDING", "INSYNC"]
    assert len(aws.records("example.com", apex=False)) == 2


@pytest.mark.parametrize("after", [False, True])
def test_a_dropped_connection(aws, put, after):
    aws.fault("ChangeResourceRecordSets", "drop", after=after, skip=1)
    put("a")
    with pytest.raises(ConnectionClosedError):
        put("b")
    put("c")
    assert bool(aws.resolve("b.example.com")) == after


def test_a_denied_call(aws, client, refusal):
    aws.deny("ListHostedZones")
    assert "AccessDenied" in refusal(client.list_hosted_zones)
    aws.clear_faults()
    assert client.list_hosted_zones()["HostedZones"] == []


def test_the_suites_guard_is_in_other_processes_too(project):
    """The event alone is raised, so nothing would be sent if the guard were missing."""
    probe = "import sys; sys.audit('socket.connect', None, ('192.0.2.1', 443))"
    with pytest.raises(ConnectionRefusedError):
        exec(probe)
    assert socket.getaddrinfo("127.0.0.1", 0)
    project.write("probe/click.py", probe)
    result = project.run("validate", env={"PYTHONPATH": project.dir / "probe", "TRUEUP_DEBUG": "1"})
    assert "Tests stay on loopback" in result.stderr
