"""The shortcuts for records that stay as they are give what the general path does."""

import random
from dataclasses import astuple, replace

import pytest

from trueup.aws.route53.resources import records
from trueup.aws.route53.resources.record_values import from_set
from trueup.aws.route53.resources.schemas import RECORD_SCHEMA
from trueup.aws.route53.resources.upgrade import upgrade
from trueup.aws.route53.review.claims import claims_by_zone, is_at_rest
from trueup.aws.route53.review.planned_zone import PlannedZone
from trueup.aws.route53.review.zone_review import ZoneReview
from trueup.config.parse_address import parse_address, parse_provider_address
from trueup.dns.recordset import Alias, RecordSet
from trueup.dns.rules.settings import Settings
from trueup.providers.changes import Action, Change, PlanView, Review
from trueup.providers.consistency import with_empty_blocks
from trueup.providers.protocol import Propose, ProviderObject, Refresh
from trueup.state.model import Stored
from trueup.values.json import from_json, to_json
from trueup.values.model import AbsentText

ZONE = "example.com."
ADDRESS = parse_address("aws_route53_record.a")
ME, OTHER = (
    parse_provider_address(f'provider["registry.terraform.io/hashicorp/aws"]{alias}') for alias in ("", ".b")
)
SETS = [
    RecordSet(ZONE, "A", ttl=60, values=("192.0.2.1",)),
    RecordSet(ZONE, "A", ttl=60, values=("192.0.2.1", "192.0.2.2")),
    RecordSet(ZONE, "A", alias=Alias("b.example.com.", "Z1", False)),
    RecordSet(ZONE, "A", "one", 60, ("192.0.2.1",), policy="weighted", routing=(0,)),
    RecordSet(ZONE, "A", "one", 60, ("192.0.2.3",), policy="geoproximity", routing=("", "", 0, "1", "2")),
    RecordSet(ZONE, "CNAME", ttl=0, values=("b.example.com",)),
    RecordSet(ZONE, "TXT", ttl=60, values=('""', '"text"')),
]
NAMES = ["", "example.com", "a", "A.example.com.", "*", "\\052"]


def any_record(rng):
    rest = {"id": "id", "zone_id": rng.choice(["Z1", "/hostedzone/Z1", "Z2"]), "name": rng.choice(NAMES)}
    value = from_set(rng.choice(SETS), rest)
    return value.replace({"set_identifier": value["set_identifier"] or rng.choice([None, ""])})


def any_no_op(rng, number):
    value, provider = any_record(rng), rng.choice([ME, ME, OTHER])
    change = Change(ADDRESS._replace(key=number), provider, RECORD_SCHEMA, Action.NO_OP, value, value)
    change.held = rng.choice([""] * 9 + ["stopped"])
    change.sensitive_before = change.sensitive_after = rng.choice([(), (("name",),), (("records",),)])
    return change


def claims_of(changes):
    """The last one is outside the run."""
    return claims_by_zone(PlanView(changes[:-1], ME, changes[-1:], {}))


def test_a_no_op_makes_the_same_claim_whether_or_not_its_values_are_one_object():
    def described(changes):
        fields = ("mine", "acts", "before", "after", "held", "is_zone_sensitive")
        return {
            key: [[getattr(claim, name) for name in fields] for claim in claims]
            for key, claims in claims_of(changes).items()
        }

    rng = random.Random(1)
    changes = [any_no_op(rng, number) for number in range(100)]
    copies = [replace(change, after=change.after.replace({})) for change in changes]
    assert described(changes) == described(copies)


def test_the_review_has_nothing_to_say_of_a_zone_at_rest():
    rng, skipped, faulted = random.Random(2), 0, 0
    for _ in range(300):
        for key, claims in claims_of([any_no_op(rng, number) for number in range(5)]).items():
            is_skipped, notes = is_at_rest(claims, ZONE), {}
            review = ZoneReview(
                PlannedZone(key, ZONE, None, claims, unseen=False), True, notes, may_grow=False
            )
            said = astuple(review.run("auto")), review.findings, notes
            assert not is_skipped or said == (astuple(Review()), [], {})
            skipped, faulted = skipped + is_skipped, faulted + bool(review.findings)
    assert skipped > 100 and faulted > 20


def test_a_stored_record_is_decoded_as_any_other_object():
    rng = random.Random(3)
    for _ in range(200):
        data = to_json(any_record(rng), RECORD_SCHEMA.type)
        data |= rng.choice([{}, {"ttl": "60"}, {"set_identifier": 1}, {"allow_overwrite": "true"}])
        data |= rng.choice([{}, {"records": []}, {"records": ["b", "a", "b"]}, {"alias": None}, {"old": []}])
        del data[rng.choice(sorted(data))]
        quick = upgrade(Refresh(ADDRESS, Stored(ME, data, RECORD_SCHEMA.version)), RECORD_SCHEMA, ()).value
        general = with_empty_blocks(RECORD_SCHEMA, from_json(data, RECORD_SCHEMA.type))
        assert quick == general
        assert list(map(type, quick.values())) == list(map(type, general.values()))


@pytest.mark.parametrize("had", [None, "", "old-check"])
@pytest.mark.parametrize("ttl", [60, 61])
def test_a_record_that_is_to_get_a_held_health_check_is_held_whatever_else_changes(had, ttl):
    prior = from_set(SETS[3], {"id": "id", "zone_id": "Z1", "name": "a"}).replace({"health_check_id": had})
    check = AbsentText("", "the instance is stopped", temporary=True)
    config = prior.replace({"id": None, "fqdn": None, "ttl": ttl})
    request = Propose(ADDRESS, ProviderObject(prior), config.replace({"health_check_id": check}))
    planned = records.plan(request, lambda _: ZONE, "auto", Settings())
    assert (planned.value, planned.held) == (prior, "the instance is stopped")
    assert "gets its health check once that exists" in planned.diagnostics[0].detail
