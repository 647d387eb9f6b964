"""The smallest form of each fault that generated estates have shown, before the same judge."""

import pytest

from tests.model.estates.change import Change
from tests.model.estates.estate import VPCS, Estate, Record, Target, Zone
from tests.model.estates.recorder import Failure
from tests.model.estates.series import Series
from tests.support.project import refused

ONE, TWO = "192.0.2.1", "192.0.2.2"
EIP, INSTANCE = Target("eip"), Target("instance")


def estate(**things):
    targets, zones, records = (
        {label: thing for label, thing in things.items() if isinstance(thing, kind)}
        for kind in (Target, Zone, Record)
    )
    return Estate(0, targets, {"top": Zone(""), **zones}, records)


@pytest.fixture
def make(project, recorder, stand_in):
    """Takes an estate from `old` to `old | new`, where None drops a thing. Gives the rules that warned."""

    def make(old, new, way="apply", **more):
        before = estate(**old)
        series = Series(project, recorder, stand_in.plugins, [before])
        if any(record.is_typed for record in before.records.values()):
            series.make([Change(before, before)])  # only now are there values to type
        series.rules.clear()
        series.make([Change(before, estate(**old | new), **more)], way)
        assert not series.findings, "\n\n".join(finding.story for finding in series.findings)
        # An estate does not name its buckets and distributions after its records.
        return series.rules - {"bucket-name-mismatch", "name-not-served"}

    return make


def test_a_bucket_that_returns_under_its_name_is_an_outage(make):
    old = {"t": Target("bucket", claim="docs"), "r": Record("docs", "CNAME", "t")}
    assert make(old, {}, replaced="t") == {"target-outage"}


def test_a_record_that_passes_to_another_provider_configuration_keeps_an_owner(make):
    new = {"r1": None, "r2": Record("www", "A", TWO, place="west")}
    assert not make({"r1": Record("www", "A", ONE)}, new, "fail", failure=Failure(0, lasts=True))


def test_a_record_that_passes_on_unchanged_stays(make):
    assert not make(
        {"r1": Record("www", "A", ONE)}, {"r1": None, "r2": Record("www", "A", ONE, place="west")}
    )


def test_an_undo_leaves_a_typed_record_whose_target_the_run_gave_up(make):
    old = {"blue": EIP, "r": Record("www", "A", "blue", is_typed=True)}
    new = {"blue": None, "green": EIP, "r": Record("www", "A", "green")}
    assert make(old, new, "undo") == {"undo-target-gone"}


def test_an_undo_keeps_the_order_across_zones_and_provider_configurations(make):
    old = {
        "z": Zone("team"),
        "blue": Record("api", "A", ONE),
        "r1": Record("www", "CNAME", "@api", place="west"),
        "r2": Record("www.team", "CNAME", "@api"),
    }
    new = {label: old[label]._replace(to="@mail") for label in ("r1", "r2")}
    assert not make(old, {**new, "blue": None, "green": Record("mail", "A", TWO)}, "undo")


def test_a_location_keeps_its_set_until_no_cname_leads_there(make):
    old = {
        "r1": Record("www", "A", ONE, routing=("geolocation", "EU")),
        "r2": Record("www", "A", TWO, routing=("geolocation", "NA")),
        "r3": Record("api", "CNAME", "@www", is_typed=True),
    }
    new = {"r2": None, "t": EIP, "r4": Record("mail", "A", "t"), "r3": Record("api", "CNAME", "@mail")}
    make(old, new)


def test_every_member_of_a_group_waits_for_their_common_new_host(make):
    def members(host):
        return {id: Record("www", "CNAME", host, is_typed=True, routing=("weighted", id)) for id in "ab"}

    old = {"blue": Record("api", "A", ONE), **members("@api")}
    new = {"blue": None, "t": EIP, "green": Record("mail", "A", "t"), **members("@mail")}
    assert not make(old, new)


def test_a_signed_zone_makes_way_for_its_successor(make):
    zone = Zone("team", creates_first=True, servers=1, key=1)
    old = {"z1": zone, "r": Record("www.team", "A", ONE)}
    assert "zone-outage" in make(old, {"z1": None, "z2": zone})


def test_a_zone_that_creates_first_in_its_own_delegation_set_is_refused_at_plan(make, project, aws):
    make({"z": Zone("team", creates_first=True, servers=1)}, {})
    aws.log.clear()
    said = refused(project, "apply", "-auto-approve", "-replace=aws_route53_zone.e0_z")
    assert "create_before_destroy" in said and not aws.log.writes


def test_a_target_that_was_created_first_still_gives_its_name_up_first(make):
    old = {"blue": Target("lb", creates_first=True, claim="a"), "r": Record("www", "alias", "blue")}
    new = {"blue": None, "green": Target("lb", claim="a"), "r": Record("www", "alias", "green")}
    assert make(old, new) == {"target-outage"}


def test_an_alias_and_its_target_swap_roles_during_a_resize(make):
    old = {"t": INSTANCE, "r1": Record("api", "alias", "@www", is_typed=True), "r2": Record("www", "A", "t")}
    new = {
        "t": INSTANCE._replace(size=1),
        "r1": Record("api", "A", "t"),
        "r2": Record("www", "alias", "@api", is_typed=True),
    }
    assert make(old, new) == {"target-outage"}


def test_a_record_is_withdrawn_first_though_a_new_instance_gets_an_address(make):
    new = {"t1": INSTANCE._replace(power="stopped"), "t2": INSTANCE, "t3": Target("eip", instance="t2")}
    assert make({"t1": INSTANCE, "r": Record("www", "A", "t1")}, new) == {"record-withdrawn"}


def test_each_name_that_rests_on_a_dropped_wait_is_named(make):
    old = {"r1": Record("www", "A", ONE), "r2": Record("api", "A", ONE), "r3": Record("mail", "A", ONE)}
    new = {
        "z": Zone("", vpcs=VPCS[:1]),
        "r4": Record("*", "A", TWO, zone="z"),
        "r5": Record("mail", "CNAME", "@www", zone="z"),
    }
    assert make(old, new) == {"name-outage"}


def test_a_vpc_that_joins_with_its_zone_is_judged_apart_from_one_that_joins_later(make):
    new = {"z": Zone("", vpcs=VPCS[:2], associates=True), "r2": Record("www", "A", TWO, zone="z")}
    assert make({"r1": Record("www", "A", ONE)}, new) == {"name-outage"}


def test_a_closer_wildcard_comes_before_the_name_above_it(make):
    new = {"t": EIP, "r2": Record("eu", "A", TWO), "r3": Record("*.eu", "A", "t")}
    assert not make({"r1": Record("*", "A", ONE)}, new)


def test_two_records_swap_their_reference_while_their_zone_is_replaced(make):
    zone = Zone("eu", servers=1)
    old = {"z1": zone, "r1": Record("a.eu", "A", ONE), "r2": Record("eu", "alias", "@a.eu")}
    new = {"z1": None, "z2": zone, "r1": Record("a.eu", "alias", "@eu"), "r2": Record("eu", "A", ONE)}
    assert make(old, new) == {"zone-outage"}


def test_a_location_gets_its_own_set_before_the_default_loses_its_host(make):
    default = Record("www", "CNAME", "@api", is_typed=True, routing=("geolocation", "any"))
    own = Record("www", "CNAME", "t", routing=("geolocation", "EU"))
    make(
        {"r1": default, "r2": Record("api", "A", ONE)}, {"r2": None, "t": Target("cdn", claim="a"), "r3": own}
    )


def test_the_locations_of_a_name_take_over_from_a_wildcard_at_once(make):
    new = {
        "t": EIP,
        "r2": Record("www", "A", TWO, routing=("geolocation", "EU")),
        "r3": Record("www", "A", "t", routing=("geolocation", "any")),
    }
    assert not make({"r1": Record("*", "A", ONE)}, new)


@pytest.mark.parametrize("kind", ["MX", "CNAME"])
def test_a_reference_into_a_new_zone_waits_for_its_delegation(make, kind):
    old = {"r1": Record("api", "A", ONE), "r2": Record("www", kind, "@api", is_typed=True)}
    new = {
        "z": Zone("team"),
        "t": EIP,
        "r1": None,
        "r2": Record("www", kind, "@a.team"),
        "r3": Record("a.team", "A", TWO),
        "r4": Record("b.team", "A", "t"),
    }
    assert not make({**old, "r4": Record("b.team", "A", ONE)}, new, "fail", failure=Failure(0, lasts=False))


def test_a_name_leaves_an_mx_before_that_loses_its_host(make):
    old = {
        "r1": Record("api", "A", ONE),
        "r2": Record("", "MX", "@api"),
        "r3": Record("www", "CNAME", "@", is_typed=True),
    }
    new = {
        "t": EIP,
        "r2": Record("", "MX", "@shop"),
        "r3": Record("www", "MX", "@mail"),
        "r4": Record("mail", "A", "t"),
    }
    assert "target-missing" in make(old, new)


def test_an_undo_leaves_a_ds_whose_key_is_gone(make):
    assert "undo-target-gone" in make({"z": Zone("team", key=1)}, {"z": Zone("team", key=2)}, "undo")


def test_a_private_zone_is_emptied_before_it_goes_whatever_rests_on_it(make):
    old = {
        "z": Zone("", vpcs=VPCS[:1]),
        "r1": Record("*", "A", ONE),
        "r2": Record("mail", "CNAME", "@x.team", zone="z"),
        "r3": Record("*", "A", TWO, zone="z"),
        "r4": Record("x.team", "A", ONE),
    }
    new = {"z": None, "r2": None, "r3": None, "child": Zone("x.team"), "r4": Record("mail", "A", ONE)}
    assert "name-outage" in make(old, new)


def test_a_vpc_leaves_an_association_for_a_new_zone_of_that_name(make):
    zone = Zone("team", vpcs=VPCS[:2], associates=True)
    make({"z1": zone}, {"z1": zone._replace(vpcs=VPCS[:1]), "z2": Zone("team", vpcs=VPCS[1:2])})


def test_a_ds_that_moves_to_a_new_parent_goes_before_the_zone_that_it_vouches_for(make):
    zone = Zone("x.team", creates_first=True, servers=1, key=1)
    old = {
        "z1": zone,
        "r1": Record("x.team", "A", ONE),
        "r2": Record("*.team", "A", ONE),
        "r3": Record("*", "A", ONE),
    }
    new = {"z1": None, "z2": zone, "z3": Zone("team"), "r4": Record("team", "A", TWO)}
    assert "zone-outage" in make(old, new)


def test_a_private_zone_waits_until_no_wildcard_leads_into_it(make):
    old = {"r1": Record("www.team", "A", ONE), "r2": Record("*", "CNAME", "@www.team", is_typed=True)}
    new = {"r1": None, "r2": Record("*", "A", "t"), "t": EIP, "z": Zone("team", vpcs=VPCS[:1])}
    assert not make(old, new)


def test_a_private_zone_waits_until_no_chain_leads_into_it(make):
    old = {
        "r1": Record("www.team", "A", ONE),
        "r2": Record("api", "CNAME", "@www.team", is_typed=True),
        "r3": Record("www", "CNAME", "@api", is_typed=True),
    }
    new = {"r1": None, "r2": None, "r3": Record("www", "A", "t"), "t": EIP, "z": Zone("team", vpcs=VPCS[:1])}
    assert not make(old, new)


def test_clients_of_one_place_leave_a_host_before_it_loses_their_set(make):
    europe, america, others = (("geolocation", place) for place in ("EU", "NA", "any"))
    old = {
        "z": Zone("team"),
        "r1": Record("api", "A", ONE, routing=america),
        "r2": Record("api", "A", TWO, routing=europe),
        "r3": Record("www.team", "CNAME", "@api", is_typed=True),
    }
    new = {
        "t": INSTANCE,
        "r1": None,
        "r3": old["r3"]._replace(routing=europe),
        "r4": Record("www.team", "CNAME", "@mail", routing=others),
        "r5": Record("mail", "A", "t"),
    }
    assert make(old, new) == {"no-default-location"}


def test_an_instance_stops_after_its_record_has_left_for_one_that_moves(make):
    old = {"blue": INSTANCE, "green": INSTANCE, "r": Record("www", "A", "blue")}
    new = {
        "blue": INSTANCE._replace(power="stopped"),
        "green": INSTANCE._replace(size=1),
        "r": Record("www", "A", "green"),
    }
    assert not make(old, new)


def test_an_alias_may_get_its_target_from_a_deferred_block(make):
    old = {"r1": Record("www", "alias", "@api"), "r2": Record("api", "A", ONE)}
    new = {
        "r1": Record("www", "alias", "@mail"),
        "r2": None,
        "r3": Record("mail", "A", TWO, is_deferred=True),
    }
    assert not make(old, new)


def test_an_undo_does_not_repeat_the_outage_of_its_run(make):
    """The split could not wait for the new instance. On the way back nothing stands in the way."""
    backup = Record("x.team", "A", "t", place="west", routing=("failover", "SECONDARY"))
    old = {
        "t": Target("instance", place="module"),
        "r1": Record("x.team", "A", ONE, routing=("failover", "PRIMARY")),
        "r2": backup,
    }
    new = {"t": old["t"]._replace(version=1), "r1": None, "r2": None, "z": Zone("team"), "r3": backup}
    assert "undo-target-gone" in make(old, new, "undo")


def test_an_undo_gives_a_name_back_to_its_wildcard_in_one_step(make):
    old = {
        "t": Target("instance", place="module"),
        "z": Zone("eu"),
        "r1": Record("*.eu", "CNAME", "@mail"),
        "r2": Record("mail", "A", ONE),
        "r3": Record("mail", "MX", "@www", is_typed=True),
        "r4": Record("_p.www", "MX", "@_p.www", place="west", is_typed=True),
    }
    new = {
        "t": old["t"]._replace(version=1),
        "r1": None,
        "r2": None,
        "r4": Record("a.eu", "MX", "@a.eu", place="west", is_typed=True),
        "r5": Record("a.eu", "A", "t", place="module"),
    }
    make(old, new, "undo")


def test_a_key_is_rotated_while_its_ds_moves_to_a_new_parent(make):
    make({"z1": Zone("x.team", key=1)}, {"z1": Zone("x.team", key=2), "z2": Zone("team")})


def test_a_wildcard_waits_for_the_deferred_host_that_it_would_itself_answer_for(make):
    old = {"r1": Record("*.team", "CNAME", "@eu"), "r2": Record("eu", "A", ONE)}
    host = Record("x.team", "A", TWO, is_deferred=True)
    make(old, {"r1": Record("*.team", "CNAME", "@x.team"), "r2": None, "r3": host})
