"""A name never goes dark."""

import json

import pytest

from tests.support.route53 import (
    FOREIGN_CHECK,
    LOOKED_UP_ID,
    SOA,
    Block,
    Raw,
    alias,
    apply,
    labels,
    late,
    live,
    record,
    resource,
    sent,
    weighted,
    write,
)

ONE, TWO, THREE = "192.0.2.1", "192.0.2.2", "192.0.2.3"
WWW = record("www", "www", "A", ONE)
SWAP = [["DELETE www A", "CREATE www CNAME"]]


@pytest.mark.parametrize("label", ["www", "other"])
@pytest.mark.parametrize("lifecycle", [None, Block(create_before_destroy=True)])
def test_a_becomes_cname_in_one_batch(project, aws, label, lifecycle):
    apply(project, aws, record("www", "www", "A", ONE, lifecycle=lifecycle))
    apply(project, aws, record(label, "www", "CNAME", "host.example.org", lifecycle=lifecycle))
    assert (sent(aws), labels(project)) == (SWAP, [label])


def test_simple_becomes_weighted_and_the_group_changes_its_ttl_in_one_batch_each(project, aws):
    def pool(ttl):
        # The second waits for another resource, which alone would put it in a later batch.
        source, value = late(f"step{ttl}", TWO)
        first = record("a", "www", "A", ONE, ttl=ttl, **weighted("a"))
        return source, first, record("b", "www", "A", value, ttl=ttl, **weighted("b"))

    apply(project, aws, WWW)
    apply(project, aws, *pool(300))
    assert sent(aws) == [["DELETE www A", "CREATE www A", "CREATE www A"]]
    apply(project, aws, *pool(60))
    assert sent(aws) == [["DELETE www A"] * 2 + ["CREATE www A"] * 2]
    apply(project, aws, WWW)
    assert (len(sent(aws)), live(aws)) == (1, {"www A": [ONE]})


def test_failover_roles_are_swapped_in_one_batch(project, aws):
    def pair(*roles):
        return [
            record(
                name,
                "www",
                "A",
                ONE,
                set_identifier=name,
                failover_routing_policy=Block(type=role),
                health_check_id=FOREIGN_CHECK,
            )
            for name, role in zip("ab", roles, strict=True)
        ]

    apply(project, aws, *pair("PRIMARY", "SECONDARY"))
    apply(project, aws, *pair("SECONDARY", "PRIMARY"))
    assert len(sent(aws)) == 1


def test_replace_is_one_batch_or_none(project, aws):
    flags = ["-replace=aws_route53_record.www"]
    apply(project, aws, WWW)
    assert "1 added, 0 changed, 1 destroyed" in apply(project, aws, WWW, flags=flags).text
    assert sent(aws) == []
    apply(project, aws, record("www", "www", "A", TWO), flags=flags)
    assert sent(aws) == [["DELETE www A", "CREATE www A"]]


def test_the_pair_runs_at_the_creates_place_without_the_deletes_stored_edges(project, aws):
    old, address = late("old", ONE)
    new, target = late("new", "host.example.org")
    apply(project, aws, old, record("a", "www", "A", address))
    text = apply(project, aws, new, record("c", "www", "CNAME", target)).text
    assert sent(aws) == SWAP
    steps = "terraform_data.new: Creation complete", "record.a: Destroying", "terraform_data.old: Destroying"
    assert sorted(steps, key=text.index) == list(steps)


def test_a_delete_waits_for_creates_whose_names_are_unknown(project, aws):
    source, name = late("name", "www")
    apply(project, aws, WWW)
    apply(project, aws, source, record("c", name, "CNAME", "host.example.org"))
    assert sent(aws) == SWAP


def test_a_replacement_whose_name_turns_out_the_same_writes_nothing(project, aws):
    for step in ("first", "second"):
        source, name = late(step, "www")
        apply(project, aws, source, record("www", name, "A", ONE))
    assert (sent(aws), live(aws)) == ([], {"www A": [ONE]})


def test_a_zone_id_that_turns_out_the_same_leaves_no_gap(project, aws):
    zone = aws.create_zone("example.com")
    for step, value in (("first", ONE), ("second", TWO)):
        source, zone_id = late(step, zone)
        apply(project, aws, source, record("www", "www", "A", value, zone_id=zone_id), zone="")
    assert sent(aws) == [["DELETE www A", "CREATE www A"]]


def test_renaming_a_resource_writes_nothing(project, aws):
    apply(project, aws, WWW)
    apply(project, aws, record("site", "WWW.example.com", "A", ONE, count=1))
    assert (aws.log.writes, labels(project)) == ([], ["site"])


def test_a_list_that_shifts_under_count_writes_only_the_difference(project, aws):
    def hosts(*names):
        return record("h", Raw(f"{json.dumps(names)}[count.index]"), "A", ONE, count=len(names))

    apply(project, aws, hosts("a", "b", "c"))
    apply(project, aws, hosts("b", "c"))
    assert sent(aws) == [["DELETE a A"]]


def test_a_record_moves_between_provider_configurations(project, aws):
    other = 'provider "aws" { alias = "other" }\n'
    apply(project, aws, other, WWW)
    apply(project, aws, other, record("moved", "www", "A", ONE, provider=Raw("aws.other")))
    assert (sent(aws), labels(project)) == ([], ["moved"])


def test_a_targeted_orphan_is_kept_for_the_resource_that_wants_it(project, aws):
    renamed = record("site", "www", "A", ONE)
    apply(project, aws, WWW)
    write(project, renamed)
    result = project.run("apply", "-auto-approve", "-target=aws_route53_record.www")
    assert result.code == 2 and "aws_route53_record.site takes it over" in result.text
    assert live(aws) == {"www A": [ONE]}
    apply(project, aws, renamed)
    assert (sent(aws), labels(project)) == ([], ["site"])


def test_a_deposed_object_does_not_take_the_current_record_with_it(project, aws):
    apply(project, aws, WWW)
    state = project.state()
    (instances,) = (r["instances"] for r in state["resources"] if r["name"] == "www")
    instances.append({**instances[0], "deposed": "0badc0de"})
    project.write("terraform.tfstate", json.dumps(state))
    apply(project, aws, WWW)
    assert (sent(aws), live(aws)) == ([], {"www A": [ONE]})
    assert "deposed" not in json.dumps(project.state())


def test_an_alias_is_created_after_its_target_and_deleted_before_it(project, aws):
    source, address = late("address", ONE)
    chain = [record(a, a, "A", alias=alias(f"{b}.example.com")) for a, b in ("ab", "bc")]
    apply(project, aws, source, *chain, record("c", "c", "A", address))
    assert [line for batch in sent(aws) for line in batch] == ["CREATE c A", "CREATE b A", "CREATE a A"]
    apply(project, aws)
    assert [line for batch in sent(aws) for line in batch] == ["DELETE a A", "DELETE b A", "DELETE c A"]


@pytest.mark.real
def test_a_health_check_is_deleted_after_its_record_lets_go(project, aws):
    check = resource(
        "aws_route53_health_check", "up", type="TCP", ip_address="198.18.0.1", port=80, request_interval=30
    )
    write(project, check)
    project.init()
    used = Raw("aws_route53_health_check.up.id")
    apply(project, aws, check, record("www", "www", "A", ONE, health_check_id=used, **weighted("a")))
    apply(project, aws, record("www", "www", "A", ONE, **weighted("a")))
    assert [request.operation for request in aws.log.writes] == [
        "ChangeResourceRecordSets",
        "DeleteHealthCheck",
    ]


def hosts(value):
    return [record(name, name, "A", value) for name in "abcde"]


@pytest.mark.parametrize("moment", ["after a saved plan", "as the batch is sent"])
def test_a_rivals_edit_fails_that_name_alone(project, aws, moment):
    def edit(_=None):
        aws.put("example.com", "c.example.com", "A", THREE)
        aws.put("example.com", "new.example.com", "A", THREE)

    apply(project, aws, *hosts(ONE))
    write(project, *hosts(TWO), record("new", "new", "A", TWO))
    project.plan("-out=plan")
    edit() if moment == "after a saved plan" else aws.fault("ChangeResourceRecordSets", edit)
    result = project.run("apply", "plan")
    assert result.code == 1
    assert "c.example.com A was edited after the plan was made" in result.text
    assert "new.example.com A is in the zone" in result.text
    assert live(aws) == {"c A": [THREE], "new A": [THREE]} | {f"{name} A": [TWO] for name in "abde"}


def test_a_refusal_that_the_zone_does_not_explain_is_bisected(project, aws):
    apply(project, aws)
    write(project, *hosts(ONE))
    aws.fault(
        "ChangeResourceRecordSets", "InvalidChangeBatch", times=None, match=lambda r: b">d.example" in r.body
    )
    result = project.run("apply", "-auto-approve")
    assert (result.code, result.text.count("Route 53 refused the change")) == (1, 1)
    assert (sorted(live(aws)), labels(project)) == ([f"{name} A" for name in "abce"], list("abce"))


@pytest.mark.real
def test_what_cannot_go_without_a_held_record_is_held_too(project, aws):
    ec2 = aws.client("ec2")
    id = ec2.run_instances(ImageId="ami-12c6146b", MinCount=1, MaxCount=1)["Instances"][0]["InstanceId"]
    ec2.stop_instances(InstanceIds=[id])
    source, hostname = late("name", "late")
    blocks = (
        f'data "aws_instance" "web" {{ instance_id = "{id}" }}\n',
        source,
        record("heir", "www", "CNAME", Raw("data.aws_instance.web.public_dns")),
        record("host", "host", "A", Raw("data.aws_instance.web.public_ip")),
        record("late", hostname, "A", Raw("data.aws_instance.web.public_ip")),
        record("front", "front", "A", alias=alias(Raw("aws_route53_record.host.fqdn"))),
        record("outer", "outer", "A", alias=alias("front.example.com")),
        record("other", "other", "CNAME", Raw("aws_route53_record.host.fqdn")),
    )
    apply(project, aws, WWW)
    write(project, *blocks)
    project.init()
    assert "A record is held" in apply(project, aws, *blocks).text
    assert live(aws) == {"www A": [ONE], "other CNAME": ["host.example.com"]}
    assert labels(project) == ["other", "www"]

    ec2.start_instances(InstanceIds=[id])
    apply(project, aws, *blocks)
    assert any({"DELETE www A", "CREATE www CNAME"} <= set(batch) for batch in sent(aws))
    assert aws.resolve("outer.example.com") == aws.resolve("late.example.com") == [aws.public_ip(id)]


def test_a_swap_across_provider_configurations_is_one_batch(project, aws):
    other = 'provider "aws" { alias = "other" }\n'
    apply(project, aws, other, WWW)
    apply(project, aws, other, record("c", "www", "CNAME", "host.example.org", provider=Raw("aws.other")))
    assert sent(aws) == SWAP


def test_a_zone_that_is_looked_up_only_during_apply_leaves_no_gap(project, aws):
    def lookup(step):
        waits = f"depends_on = [terraform_data.{step}]"
        return late(step, "")[0] + f'data "aws_route53_zone" "main" {{\nname = "example.com"\n{waits}\n}}\n'

    aws.put(aws.create_zone("example.com"), "theirs.example.com", "A", ONE)
    front = record(
        "front", "front", "A", zone_id=LOOKED_UP_ID, alias=alias("theirs.example.com", LOOKED_UP_ID)
    )
    apply(project, aws, front, record("a", "www", "A", ONE, zone_id=LOOKED_UP_ID), zone=lookup("first"))
    swapped = record("c", "www", "CNAME", "host.example.org", zone_id=LOOKED_UP_ID)
    apply(project, aws, front, swapped, zone=lookup("second"))
    assert sent(aws) == SWAP


def test_zone_ids_that_pass_through_one_string_are_not_taken_for_the_new_zones(project, aws):
    def blocks(count):
        zone_id = Raw('element(split(",", join(",", aws_route53_zone.z.*.id)), count.index)')
        zones = resource("aws_route53_zone", "z", count=count, name=Raw('"z${count.index}.example"'))
        soa = record("soa", "", "SOA", SOA, count=count, zone_id=zone_id)
        return zones, soa, record("www", "www", "A", ONE, count=count, zone_id=zone_id)

    apply(project, aws, *blocks(1), zone="")
    apply(project, aws, *blocks(2), zone="")
    assert {batch.zone_id for batch in aws.log.batches} == {aws.zone_id("z1.example")}
