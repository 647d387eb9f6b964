"""Names that stop answering though their records stay, beside changes that only look like that."""

from dataclasses import replace

import pytest

from tests.unit.dns.rules.test_run import IP, MAIL, SERVER, zone
from trueup.dns.changes import ChangeSet, RecordChange, ZoneChange
from trueup.dns.records import ListedRecords
from trueup.dns.recordset import RecordSet
from trueup.dns.rules.run import check_changes
from trueup.dns.rules.settings import Settings
from trueup.dns.zone import Zone

ANY, WWW = f"* A {IP}", f"www A {IP}"
CUT = f"sub NS {SERVER}"


def said(*zones):
    findings = check_changes(ChangeSet(zones), Settings()).findings
    details = {finding.rule.id: finding.detail.replace(".example.com", "") for finding in findings}
    assert len(details) == len(findings)
    return details


def adding(stays, added):
    return zone(stays, f"{stays} | {added}")


def private(before="", after=None, name="example.com.", vpcs=("vpc-1",), **change):
    return replace(zone(before, after, name, is_private=True, vpcs=set(vpcs)), **change)


@pytest.mark.parametrize(
    ("stays", "added", "lost"),
    [
        (ANY, "_acme-challenge.shop TXT x", "shop A,"),
        (ANY, "shop TXT x", "shop A,"),
        (ANY, f"a.b.c A {IP}", "b.c A, c A,"),
        ("* CNAME pages.example.net", "shop TXT x", "shop A,"),
        (f"{ANY} | * MX 1 mx.example.net", f"shop A {IP}", "shop MX,"),
    ],
)
def test_a_hidden_wildcard(stays, added, lost):
    [(rule, detail)] = said(adding(stays, added)).items()
    assert rule == "wildcard-hidden" and f"* no longer answers for {lost}" in detail


@pytest.mark.parametrize(
    ("stays", "added"),
    [
        (ANY, WWW),
        (f"{ANY} | * AAAA ::1", WWW),
        (ANY, "www CNAME pages.example.net"),
        (ANY, "key._domainkey TXT x | _proof TXT x"),
        (ANY, "sub NS ns.example.net"),
        (ANY, f"{WWW} | _acme-challenge.www TXT x"),
        (f"{ANY} | {WWW}", "_acme-challenge.www TXT x"),
    ],
)
def test_a_name_that_is_meant_to_differ_from_the_wildcard(stays, added):
    assert said(adding(stays, added)) == {}


@pytest.mark.parametrize("before", [ANY, WWW, f"{WWW} | www TXT x", "sub NS ns.example.net"])
def test_a_name_that_is_meant_to_go(before):
    assert said(zone(before, "")) == {}


def test_what_leads_to_a_lost_name_is_named_once():
    chain = "store CNAME shop.example.com | buy CNAME store.example.com"
    details = said(adding(f"{ANY} | {chain}", "x.shop TXT x"))
    assert "store" not in details.pop("wildcard-hidden")
    assert (
        "store CNAME points at shop" in details["target-removed"]
        and "too: buy A." in details["target-removed"]
    )
    assert "too: store A, buy A." in said(adding(f"{ANY} | {chain}", "shop TXT x"))["wildcard-hidden"]
    assert {*said(adding(f"{MAIL} | {ANY}", "m TXT x"))} == {"wildcard-hidden", "target-removed"}


def test_a_hidden_name_does_not_give_a_sensitive_one_away():
    secret = {("x.shop.example.com.", "TXT", ""): {"name"}}
    assert "shop" not in said(zone(ANY, f"{ANY} | x.shop TXT x", sensitive_records=secret))["wildcard-hidden"]


@pytest.mark.parametrize("joins", [{"is_new": True}, {"new_vpcs": {"vpc-1", "vpc-2"}}])
def test_a_private_zone_shadows_what_it_lacks(joins):
    public = zone(f"{WWW} | api A {IP} | {MAIL} | m A {IP} | sub NS ns.example.net")
    other = zone("link CNAME www.example.com", name="example.org.")
    [(rule, detail)] = said(public, other, private("api A 10.0.0.1", **joins)).items()
    assert rule == "name-shadowed"
    assert "for example.com MX, m A, sub A, www A. What" in detail and "too: link.example.org A." in detail


def test_a_private_zone_that_takes_nothing_away():
    assert said(zone(WWW), private("", WWW, is_new=True)) == {}
    assert said(zone(WWW), private(name="corp.example.com.", is_new=True)) == {}
    assert said(zone(WWW, f"{WWW} | new A {IP}"), private()) == {}
    assert said(zone(), private(WWW, vpcs=("vpc-1", "vpc-2"), new_vpcs={"vpc-1"})) == {}


def test_a_delegation_that_is_cut_off():
    child = zone(f"{WWW} | api A {IP}", name="sub.example.com.")
    assert "answers for api.sub A, www.sub A." in said(zone(CUT, ""), child)["delegation-cut"]
    assert "answers for api.sub A." in said(zone(CUT, f"www.sub A {IP}"), child)["delegation-cut"]
    assert said(zone(CUT, "sub NS ns.example.net"), child) == {}
    assert said(zone(CUT, ""), zone(WWW, "", name="sub.example.com.", is_deleted=True)) == {}
    assert said(zone(CUT, ""), zone(name="sub.example.com.")) == {}


def located(before, after, policy="geolocation"):
    """Each maps set identifiers to places. One with no identifier is a simple record."""

    def sets(places):
        simple = RecordSet("www.example.com.", "A", ttl=60, values=(IP,))
        return {
            id: simple._replace(
                set_id=id, policy=policy, routing=("", place, "") if policy == "geolocation" else ("c", place)
            )
            if id
            else simple
            for id, place in places.items()
        }

    old, new = sets(before), sets(after)
    edits = [RecordChange(old.get(id), new.get(id)) for id in old | new if old.get(id) != new.get(id)]
    return ZoneChange(Zone("id", "example.com.", ListedRecords(old.values())), edits)


@pytest.mark.parametrize("policy", ["geolocation", "cidr"])
@pytest.mark.parametrize(
    ("before", "after", "clients"),
    [
        ({"a": "FR", "rest": "*"}, {"a": "FR"}, "that no set is meant for"),
        ({"a": "FR", "rest": "*"}, {"a": "FR", "rest": "DE"}, "that no set is meant for"),
        ({"": ""}, {"a": "FR"}, "that no set is meant for"),
        ({"a": "FR", "b": "DE"}, {"a": "FR"}, "in DE"),
        ({"a": "FR", "rest": "*"}, {"rest": "*"}, None),
        ({"a": "FR", "rest": "*"}, {"a": "FR", "others": "*"}, None),
        ({"a": "FR", "rest": "*"}, {}, None),
        ({"a": "FR"}, {"a": "FR", "b": "DE"}, None),
        ({}, {"a": "FR"}, None),
    ],
)
def test_clients_left_without_a_default(before, after, clients, policy):
    details = {id: detail.split(".")[0] for id, detail in said(located(before, after, policy)).items()}
    expected = {"no-default-location": f"Clients {clients} get no more answers for www A"}
    assert details == (expected if clients else {})
