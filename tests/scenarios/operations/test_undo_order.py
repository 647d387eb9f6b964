"""The order of an undo's requests, where the reverse of its run is not enough."""

import pytest

from tests.scenarios.operations.test_history import NEW, OLD, undo
from tests.scenarios.operations.test_undo_as_a_plan import rules, secret
from tests.support.route53 import Raw, apply, labels, record, sent, write

OTHER = 'resource "aws_route53_zone" "other" { name = "example.org" }\n'
THIRD = 'resource "aws_route53_zone" "third" { name = "example.net" }\n'
IN_OTHER, IN_THIRD = Raw("aws_route53_zone.other.zone_id"), Raw("aws_route53_zone.third.zone_id")
AFTER_LINK = [Raw("aws_route53_record.link")]
SWITCH = ["DELETE link.example.org. CNAME", "CREATE link.example.org. CNAME"]


def undo_logged(project, aws, *arguments, code=0):
    aws.log.clear()
    return undo(project, *arguments, code=code)


def test_hosts_return_before_their_cnames_where_one_request_cannot_hold_both(project, aws):
    addresses = [f"10.0.{n // 200}.{n % 200}" for n in range(300)]
    for host in ("y", "z"):
        hosts = (record(f"{host}{n}", f"{host}{n}", "A", *addresses) for n in (1, 2))
        links = (record(f"c{n}", f"c{n}", "CNAME", f"{host}{n}.example.com") for n in (1, 2))
        apply(project, aws, *hosts, *links)

    undo_logged(project, aws)

    when = {change: number for number, batch in enumerate(sent(aws)) for change in batch}
    for n in (1, 2):
        assert when[f"CREATE y{n} A"] <= when[f"CREATE c{n} CNAME"] <= when[f"DELETE z{n} A"]


@pytest.mark.parametrize("by_way_of", ["com", "net"], ids=["directly", "through a third zone"])
def test_another_zone_switches_between_the_halves_of_a_rename(project, aws, by_way_of):
    hops = [record(name, name, "CNAME", f"{name}.example.com", zone_id=IN_THIRD) for name in "ab"]

    def blocks(name):
        link = record("link", "link", "CNAME", f"{name}.example.{by_way_of}", zone_id=IN_OTHER)
        return OTHER, THIRD, *hops, link, record("host", name, "A", OLD)

    for name in "ab":
        apply(project, aws, *blocks(name))

    assert "name-outage" not in rules(undo_logged(project, aws))

    assert sent(aws) == [["CREATE a A"], SWITCH, ["DELETE b A"]]
    write(project, *blocks("a"))
    assert project.plan().is_empty
    undo_logged(project, aws)
    assert sent(aws) == [["CREATE b A"], SWITCH, ["DELETE a A"]]
    assert labels(project) == ["a", "b", "host", "link"]


@pytest.mark.parametrize("name", ["link", secret("stealth")], ids=["plain", "sensitive"])
def test_an_undo_that_finds_no_order_says_so(project, aws, name):
    """One request takes the answer from one host and gives it to the other."""
    for lit, dark in ("ab", "ba"):
        hosts = [
            record(host, host, "CNAME", f"{to}.example.com", depends_on=AFTER_LINK)
            for host, to in sorted([(lit, "www"), (dark, "gone")])
        ]
        link = record("link", name, "CNAME", f"{lit}.example.com", zone_id=IN_OTHER)
        apply(project, aws, OTHER, record("www", "www", "A", NEW), link, *hosts)

    said = undo_logged(project, aws, "-rule=name-outage=error", code=1)

    assert "name-outage" in rules(said) and "aws_route53_record.link" in said and not aws.log.writes
    assert ("link.example.org A answers before and after this undo" in said) == (name == "link")
    assert "stealth" not in said.replace('sensitive("stealth")', "")
