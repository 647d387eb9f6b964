"""Short series that once went wrong."""

import pytest

from tests.faults.stories import record, zone
from tests.model.model import Set
from tests.model.series import Series
from tests.model.writing import Resource, to_text


def a(name, value="192.0.2.1"):
    return Set("example.com", name, "A", ttl=60, values=frozenset([value]))


def alias(name, target):
    return Set("example.com", name, "A", target=target)


SERIES = {
    "an alias is turned round": [
        [Resource("k0", a("www")), Resource("k1", alias("app", "www"))],
        [Resource("r0", a("app", "192.0.2.2")), Resource("k0", alias("www", "app"))],
        [Resource("r0", alias("app", "www")), Resource("k0", a("www", "192.0.2.3"), late="value")],
    ],
}


@pytest.fixture
def series(project, aws):
    return Series(project, aws)


@pytest.mark.parametrize("name", SERIES)
def test_series(series, name):
    for resources in SERIES[name]:
        series.apply(resources)
    assert series.seen == {"whole": len(SERIES[name])}


def test_a_long_text_that_was_split_by_hand_can_be_shared(series):
    text = Set("example.com", "www", "TXT", ttl=60, values=frozenset(["k" * 300]))
    series.apply([Resource("r0", text)])
    series.put(text)
    series.apply([Resource(home, text, overwrites=True) for home in ("r0", "r1")])


def test_target_leaves_no_record_without_an_owner(series, project):
    series.apply([Resource("r0", a("www")), Resource("r1", a("app"))])
    moved = [Resource("r0", a("")), Resource("r1", a("www"))]
    project.write("main.tf", to_text(moved, 0))
    assert "left with no owner" in project.run("plan", "-target=aws_route53_record.r0").text
    project.write("main.tf", to_text(moved[1:], 0))
    kept = project.run("apply", "-auto-approve", "-target=aws_route53_record.r0")
    assert kept.code == 2 and "A record is kept" in kept.text
    series.apply(moved[1:])


def test_a_record_whose_name_is_unknown_changes_hands(series):
    series.apply([Resource("r0", a("www"), late="name")])
    elsewhere = a("app")._replace(zone="example.org")
    series.apply(
        [Resource("r0", elsewhere, creates_first=True, late="value"), Resource("r1", a("www"), late="name")]
    )


def test_unknown_names_that_follow_from_each_other_do_not_wait_in_a_ring_for_a_delete(project, aws):
    project.write("main.tf", zone() + record("old", "old", "A", "192.0.2.1"))
    project.apply()
    project.write(
        "main.tf",
        zone()
        + 'resource "terraform_data" "first" { input = "a" }\n'
        + record("first", "${terraform_data.first.output}", "A", "192.0.2.1")
        + 'resource "terraform_data" "second" { input = "b.${aws_route53_record.first.fqdn}" }\n'
        + record("second", "${terraform_data.second.output}", "A", "192.0.2.1"),
    )
    project.apply()
    assert [name for name, _ in aws.records("example.com", apex=False)] == [
        "a.example.com",
        "b.a.example.com",
    ]


@pytest.mark.parametrize("late", ["value", "set_identifier"])
def test_a_shared_record_stays_with_one_whose_update_comes_to_nothing(series, late):
    shared = a("www")._replace(set_id="blue", policy="Weight")
    series.apply([Resource(home, shared, overwrites=True) for home in ("r0", "r1")])
    series.apply([Resource("r1", shared, overwrites=True, late=late)])


@pytest.mark.parametrize("alias_learns", ["name", "value"])
def test_an_alias_that_is_partly_unknown_waits_for_its_target(series, alias_learns):
    series.apply([])
    # The target comes a batch later than the alias could.
    chain = [Resource("k0", alias("", "www"), late=alias_learns), Resource("k1", alias("www", "app"))]
    series.apply([*chain, Resource("k2", a("app"), late="value")])
