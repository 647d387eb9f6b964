"""A plan that passes is not refused by Route 53."""

import pytest

from tests.support.processes import without_progress
from tests.support.route53 import (
    LOOKED_UP,
    LOOKED_UP_ID,
    SOA,
    VALUES,
    Block,
    Raw,
    alias,
    apply,
    labels,
    late,
    live,
    record,
    refused,
    resource,
    sent,
    weighted,
    write,
)

ONE, TWO = "192.0.2.1", "192.0.2.2"


def test_an_invalid_address_fails_at_its_line_with_nothing_sent(project, aws):
    text = refused(project, aws, record("good", "good", "A", ONE), record("bad", "bad", "A", "192.0.2.300"))
    assert "Invalid A value with aws_route53_record.bad, on main.tf line 14" in text
    assert project.run("validate").code == 1


def test_one_run_reports_a_bad_value_of_every_type_in_a_stable_order(project, aws):
    types = [*VALUES, "SOA"]
    blocks = [record(type, "" if type == "SOA" else type, type, 'no " good') for type in types]
    text = refused(
        project, aws, *blocks, record("c", "x", "CNAME", "a.example"), record("t", "x", "TXT", "a")
    )
    places = [text.index(f"Invalid {type} value") for type in types]
    assert (len(places), places) == (17, sorted(places))
    assert "A CNAME cannot share its name" in text
    first, second = (project.run("apply", "-auto-approve", fresh=fresh) for fresh in (False, True))
    assert without_progress(first.output) == without_progress(second.output)


def failover(set_id):
    return {"set_identifier": set_id, "failover_routing_policy": Block(type="SECONDARY")}


def test_rules_between_records_hold_in_a_zone_that_does_not_exist_yet(project, aws):
    text = refused(
        project,
        aws,
        resource("aws_route53_zone", "other", name="example.org"),
        record("outside", "myexample.com", "A", ONE),
        record("apex", "", "CNAME", "a.example"),
        record("simple", "mixed", "A", ONE),
        record("routed", "mixed", "A", ONE, **weighted("a")),
        record("quick", "ttl", "A", ONE, ttl=5, **weighted("a")),
        record("slow", "ttl", "A", ONE, **weighted("b")),
        record("first", "f", "A", ONE, **failover("a")),
        record("second", "f", "A", ONE, **failover("b")),
        record("dangling", "d", "AAAA", alias=alias("f.example.com")),
        record("there", "there", "A", alias=alias("back.example.com")),
        record("back", "back", "A", alias=alias("there.example.com")),
        record("across", "x", "A", alias=alias("example.org", Raw("aws_route53_zone.other.id"))),
        record("crowd", "crowd", "A", ONE, count=101, **weighted(Raw("count.index"))),
    )
    for expected in (
        "myexample.com is not under example.com",
        "A CNAME cannot be at the apex",
        "One name and type takes one routing policy",
        "Weighted records must share one TTL",
        "Two records have one failover type",
        "f.example.com has no AAAA",
        "The alias makes a loop",
        "Use a CNAME to cross zones",
        "Too many routed records",
    ):
        assert expected in text


def test_rules_hold_against_records_that_are_not_ours(project, aws):
    zone = aws.create_zone("example.com")
    aws.put(zone, "shop.example.com", "CNAME", "shops.example.net")
    aws.put(zone, "pool.example.com", "A", ONE, SetIdentifier="theirs", Weight=1, ttl=60)
    aws.put(zone, "www.example.com", "A", ONE)
    text = refused(
        project,
        aws,
        record("spf", "shop", "TXT", "v=spf1 -all", zone_id=zone),
        record("pool", "pool", "A", TWO, zone_id=zone, **weighted("ours")),
        record("www", "WWW", "A", TWO, zone_id=zone),
        record("checked", "c", "A", TWO, zone_id=zone, health_check_id="none-such"),
        record("lost", "www", "A", TWO, zone_id="ZNOWHERE"),
        zone="",
    )
    assert "type CNAME, which this configuration does not manage" in text
    assert "Another has a TTL of 60" in text
    assert f'import it with the id "{zone}_www.example.com_A". To replace it, set allow_overwrite' in text
    assert "No such health check" in text
    assert 'no hosted zone with the id "ZNOWHERE"' in text


def test_allow_overwrite_takes_a_record_over(project, aws):
    aws.put(aws.create_zone("example.com"), "www.example.com", "A", ONE)
    apply(
        project,
        aws,
        record("www", "www", "A", TWO, zone_id=LOOKED_UP_ID, allow_overwrite=True),
        zone=LOOKED_UP,
    )
    assert (sent(aws), live(aws)) == ([["DELETE www A", "CREATE www A"]], {"www A": [TWO]})


@pytest.mark.parametrize(("value", "overwrite"), [(ONE, None), (TWO, True)])
def test_two_claims_on_one_record_are_both_named(project, aws, value, overwrite):
    first = record("a", "www", "A", ONE, allow_overwrite=overwrite)
    second = record("b", "WWW.example.com.", "A", value, allow_overwrite=overwrite)
    expected = "aws_route53_record.a and aws_route53_record.b both manage www.example.com A"
    assert expected in refused(project, aws, first, second)
    apply(project, aws, first)
    assert expected in refused(project, aws, first, second, flags=["-target=aws_route53_record.b"])


def test_identical_claims_share_a_record_which_goes_with_the_last(project, aws):
    def shared(value, *names):
        return [record(name, "proof", "TXT", value, allow_overwrite=True) for name in names]

    apply(project, aws, *shared("one", "a", "b"))
    assert sent(aws) == [["CREATE proof TXT"]]
    apply(project, aws, *shared("two", "a", "b", "c"))
    assert sent(aws) == [["DELETE proof TXT", "CREATE proof TXT"]]
    apply(project, aws, *shared("two", "c"))
    assert (sent(aws), labels(project)) == ([], ["c"])
    apply(project, aws)
    assert live(aws) == {}


def test_the_apex_ns_and_soa_of_a_managed_zone_need_no_leave_and_are_never_deleted(project, aws):
    apply(project, aws, record("ns", "", "NS", "ns1.example.org"), record("soa", "example.com", "SOA", SOA))
    assert aws.records("example.com") == {
        ("example.com", "NS"): ["ns1.example.org"],
        ("example.com", "SOA"): [SOA],
    }
    apply(project, aws)
    assigned = [f"{server}." for server in aws.name_servers("example.com")]
    assert aws.records("example.com") == {("example.com", "NS"): assigned, ("example.com", "SOA"): [SOA]}
    assert labels(project) == []


def test_the_apex_ns_of_another_zone_needs_allow_overwrite(project, aws):
    aws.create_zone("example.com")
    block = record("ns", "", "NS", "ns1.example.org", zone_id=LOOKED_UP_ID)
    assert "allow_overwrite" in refused(project, aws, block, zone=LOOKED_UP)


def test_limits(project, aws):
    def texts(letter):
        return Raw(f'[for i in range(100) : "${{i}}{letter * 200}"]')

    addresses = Raw('[for i in range(401) : cidrhost("10.0.0.0/8", i)]')
    assert "at most 400" in refused(project, aws, record("many", "m", "A", ttl=1, records=addresses))
    apply(project, aws, record("big", "b", "TXT", ttl=1, records=texts("a")))
    assert "too large to be atomic" in refused(
        project, aws, record("big", "b", "TXT", ttl=1, records=texts("b"))
    )
    crowd = record("crowd", Raw('"h${count.index}"'), "A", ONE, count=9_999)
    assert "its quota is 10000" in refused(project, aws, crowd)


@pytest.mark.parametrize("saved", [False, True])
def test_values_learned_during_apply_get_the_same_checks(project, aws, saved):
    mine = record("mine", "mine", "A", ONE)
    apply(project, aws, mine)
    aws.put("example.com", "theirs.example.com", "A", ONE)
    sources = {name: late(name, name) for name in ("theirs", "mine", "twice", "fine")}
    name = {label: value for label, (_, value) in sources.items()}
    write(
        project,
        mine,
        *(block for block, _ in sources.values()),
        record("value", "v", "A", name["fine"]),
        record("clash", name["theirs"], "CNAME", "a.example"),
        record("rival", name["mine"], "A", TWO, allow_overwrite=True),
        record("first", name["twice"], "A", ONE, allow_overwrite=True),
        record("second", name["twice"], "A", TWO, allow_overwrite=True),
        record("fine", name["fine"], "A", ONE),
    )
    assert project.plan("-out=plan").code == 2
    result = project.run("apply", "plan" if saved else "-auto-approve")
    for expected in (
        "Invalid A value",
        "A CNAME cannot share its name",
        "aws_route53_record.mine and aws_route53_record.rival both manage",
        "both manage twice.example.com A",
    ):
        assert expected in result.text
    assert (result.code, aws.log.refused) == (1, [])
    assert [live(aws)[f"{name} A"] for name in ("mine", "theirs", "fine")] == [[ONE]] * 3


def test_an_alias_target_learned_during_apply_must_exist(project, aws):
    source, name = late("nowhere", "nowhere")
    write(project, source, record("dangling", "d", "A", alias=alias(Raw(f'"${{{name}}}.example.com"'))))
    assert project.plan().code == 2
    result = project.run("apply", "-auto-approve")
    assert "The alias has no target" in result.text
    assert (result.code, aws.log.refused, aws.log.batches) == (1, [], [])


def test_a_delegation_into_the_child_needs_glue(project, aws):
    def delegation(server):
        return record("child", "child", "NS", server)

    assert "has no glue" in apply(project, aws, delegation("ns1.child.example.com")).text
    assert "take a live delegation down" in refused(project, aws, delegation("ns2.child.example.com"))
    result = apply(project, aws, delegation("ns2.child.example.com"), record("glue", "ns2.child", "A", ONE))
    assert "glue" not in result.text.replace("aws_route53_record.glue", "").replace('"glue"', "")
    assert sent(aws) == [["CREATE ns2.child A"], ["DELETE child NS", "CREATE child NS"]]


def test_deleting_the_target_of_an_alias_warns(project, aws):
    pointer = record("www", "www", "A", alias=alias("host.example.com"))
    apply(project, aws, pointer, record("host", "host", "A", ONE))
    assert "An alias loses its target" in apply(project, aws, pointer).text


def test_an_error_does_not_show_a_secret_value(project, aws):
    project.env["TF_VAR_secret"] = "hunter2-not-an-address"
    blocks = 'variable "secret" { sensitive = true }\n', record("bad", "bad", "A", Raw("var.secret"))
    text = refused(project, aws, *blocks)
    assert "Invalid A value" in text
    assert "hunter2" not in text
