"""`trueup audit -query`. A second sandbox plays the public DNS, with the registry's zone in it."""

import copy
import json

import pytest

from tests.support.aws import Aws
from tests.support.route53 import apply, record

DS = "12345 13 2 " + "AB" * 32


@pytest.fixture
def world(project, aws):
    apply(project, aws, record("www", "www", "A", "192.0.2.1"), record("txt", "", "TXT", 'a""b'))
    with Aws() as world:
        world.account = copy.deepcopy(aws.account)
        world.put(world.create_zone("com"), "example.com", "NS", *aws.name_servers("example.com"))
        project.env["TRUEUP_SANDBOX_DNS_PORT"] = world.dns_port
        yield world


def audit(project, *flags):
    result = project.run("audit", "-json", *flags)
    report = json.loads(result.stdout)
    assert result.code == (2 if report["findings"] else 0), result.output
    return report


def test_a_sound_delegation_is_no_longer_unchecked(project, world):
    assert "delegation" in [item["kind"] for item in audit(project)["not_checked"]]
    report = audit(project, "-query")
    assert report["findings"] == [] and [item["kind"] for item in report["not_checked"]] == ["outside_target"]


@pytest.mark.parametrize(
    ("change", "kind", "text"),
    [
        (("com", "example.com", "NS", "ns.old-host.example"), "delegation", "ns.old-host.example"),
        (("com", "example.com", "DS", DS), "ds", "the zone is not signed"),
        (("example.com", "www.example.com", "A", "192.0.2.66"), "answer", "192.0.2.66"),
    ],
)
def test_what_the_servers_say_otherwise_is_found(project, world, change, kind, text):
    world.put(*change)
    (finding,) = audit(project, "-query")["findings"]
    assert finding["kind"] == kind and text in str(finding)


def test_a_missing_delegation(project, world):
    world.delete("com", "example.com", "NS")
    del world.account.zones[world.zone_id("example.com")]  # or the one port would answer from it
    (finding,) = audit(project, "-query")["findings"]
    assert "does not delegate it" in str(finding)


def test_servers_that_do_not_host_the_zone_are_lame(project, world):
    del world.account.zones[world.zone_id("example.com")]
    assert [finding["kind"] for finding in audit(project, "-query")["findings"]] == ["lame"]


def test_a_referral_to_a_zone_in_between_is_no_missing_delegation(project, aws, world):
    for account in (aws, world):
        account.create_zone("a.b.example.com")
    world.create_zone("b.example.com")
    world.put("b.example.com", "a.b.example.com", "NS", *aws.name_servers("a.b.example.com"))
    for account in (aws, world):
        account.put("example.com", "b.example.com", "NS", *world.name_servers("b.example.com"))
    report = audit(project, "-query", "-account")
    assert "delegation" not in [finding["kind"] for finding in report["findings"]]
    assert any("only referred" in item["evidence"] for item in report["not_checked"])
