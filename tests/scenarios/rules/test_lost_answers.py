"""The plan says what stops answering, and reads little to find that out."""

from tests.scenarios.rules.test_harm import IP, said
from tests.support.route53 import LOOKED_UP, LOOKED_UP_ID, Block, apply, record, resource, write

PRIVATE = resource("aws_route53_zone", "inner", name="example.com", vpc=Block(vpc_id="vpc-0123456789abcdef0"))


def test_a_record_hides_a_wildcard(project, aws):
    stays = record("any", "*", "A", IP), record("store", "store", "CNAME", "shop.example.com")
    assert said(apply(project, aws, *stays)) == {}
    write(project, *stays, record("proof", "_acme-challenge.shop", "TXT", "token"))
    plan = project.run("plan", "-strict")
    assert (plan.code, said(plan)) == (1, {"wildcard-hidden": 1, "target-removed": 1})
    assert "no longer answers for shop.example.com A" in plan.text and "aws_route53_record.proof" in plan.text
    assert "store.example.com CNAME points at shop.example.com" in plan.text


def test_an_undo_hides_a_wildcard(project, aws):
    wildcard = record("any", "*", "A", IP)
    apply(project, aws, wildcard, record("proof", "proof.shop", "TXT", "token"))
    assert said(apply(project, aws, wildcard)) == {}
    assert said(project.run("undo", "-auto-approve")) == {"wildcard-hidden": 1}


def test_a_private_zone_shadows_records_that_nobody_here_manages(project, aws):
    aws.put(aws.create_zone("example.com"), "theirs.example.com", "A", IP)
    write(project, PRIVATE, zone=LOOKED_UP)
    plan = project.plan()
    assert said(plan) == {"name-shadowed": 1} and "answers for theirs.example.com A." in plan.text


def test_new_names_in_a_large_zone_cost_few_requests(project, aws):
    zone = aws.create_zone("example.com")
    rest = {"Type": "A", "TTL": 60, "ResourceRecords": [{"Value": IP}]}
    for start in range(0, 3000, 1000):
        hosts = (f"host{number}.example.com" for number in range(start, start + 1000))
        aws.change(zone, *(("CREATE", {"Name": host, **rest}) for host in hosts))

    def requests(count):
        proofs = (record(f"p{n}", f"proof.host{n}", "TXT", "x", zone_id=LOOKED_UP_ID) for n in range(count))
        write(project, *proofs, zone=LOOKED_UP)
        aws.log.clear()
        assert said(project.plan()) == {}
        return aws.log.counts["ListResourceRecordSets"]

    assert requests(1) <= 4
    assert requests(100) <= 3 * 11  # passes over its pages: for the names, their parents and the wildcards
