"""The order follows from what resolvers answer, also where no reference or list of pairs would give it."""

import pytest

from tests.support.resolver import watching
from tests.support.route53 import (
    Raw,
    alias,
    apply,
    late,
    live,
    record,
    resource,
    sent,
    weighted,
    write,
)

ONE, TWO = "192.0.2.1", "192.0.2.2"
WILDCARD = record("any", "*", "A", ONE)
TEAM = Raw("aws_route53_zone.team.zone_id")
FAILING = """resource "terraform_data" "host" {
  input = "192.0.2.2"
  provisioner "local-exec" { command = "false" }
}
"""


def answers_throughout(project, aws, names, *blocks):
    with watching(aws) as moments:
        result = apply(project, aws, *blocks)
    dark = [
        (step, name)
        for step, world in enumerate(moments)
        for name in names
        if not world.resolve(f"{name}.example.com")
    ]
    assert moments and not dark, sent(aws)
    return result


@pytest.mark.parametrize(
    ("type", "value"),
    [("CNAME", "{}.example.com"), ("MX", "10 {}.example.com"), ("SRV", "0 0 1 {}.example.com")],
)
def test_a_pointer_keeps_its_old_host_if_the_new_one_fails(project, aws, type, value):
    apply(project, aws, record("old", "old", "A", ONE), record("www", "www", type, value.format("old")))
    before = live(aws)
    new = record("new", "new", "A", Raw("terraform_data.host.output"))
    write(project, FAILING, new, record("www", "www", type, value.format("new")))
    assert project.run("apply", "-auto-approve").code == 1
    assert live(aws) == before


def test_a_cname_moves_between_the_create_and_the_delete_of_its_hosts(project, aws):
    apply(project, aws, record("old", "old", "A", ONE), record("www", "www", "CNAME", "old.example.com"))
    source, address = late("host", TWO)
    blocks = source, record("new", "new", "A", address), record("www", "www", "CNAME", "new.example.com")
    answers_throughout(project, aws, ["www"], *blocks)
    assert sent(aws) == [["CREATE new A"], ["DELETE www CNAME", "CREATE www CNAME"], ["DELETE old A"]]


def test_two_names_that_swap_roles_make_no_loop(project, aws):
    apply(project, aws, record("a", "a", "CNAME", "b.example.com"), record("b", "b", "A", ONE))
    source, address = late("host", TWO)
    answers_throughout(
        project, aws, "ab", source, record("a", "a", "A", address), record("b", "b", "CNAME", "a.example.com")
    )


def test_a_name_leaves_a_wildcard_before_a_name_below_it_hides_that(project, aws):
    apply(project, aws, WILDCARD)
    source, address = late("host", TWO)
    blocks = (
        WILDCARD,
        source,
        record("shop", "shop", "A", address),
        record("proof", "_proof.shop", "TXT", "x"),
    )
    answers_throughout(project, aws, ["shop"], *blocks)


def test_names_that_would_hide_a_wildcard_from_each_other_come_in_one_batch(project, aws):
    apply(project, aws, WILDCARD)
    source, address = late("host", TWO)
    blocks = WILDCARD, source, record("a", "a.eu", "A", address), record("b", "b.eu", "A", TWO)
    answers_throughout(project, aws, ["a.eu", "b.eu"], *blocks)


def test_a_name_goes_only_once_the_wildcard_that_takes_over_is_there(project, aws):
    apply(project, aws, record("shop", "shop", "A", ONE))
    source, address = late("host", TWO)
    answers_throughout(project, aws, ["shop"], source, record("any", "*", "A", address))


def test_an_alias_and_its_target_change_their_type_in_one_step(project, aws):
    def blocks(type, value):
        return record("host", "host", type, value), record(
            "www", "www", type, alias=alias("host.example.com")
        )

    apply(project, aws, record("end", "end", "A", ONE), *blocks("A", ONE))
    apply(project, aws, record("end", "end", "A", ONE), *blocks("CNAME", "end.example.com"))
    assert len(sent(aws)) == 1


def test_a_weighted_group_across_provider_configurations_changes_its_ttl_in_one_batch(project, aws):
    def blocks(ttl):
        return (
            'provider "aws" { alias = "west" }\n',
            record("east", "www", "A", ONE, ttl=ttl, **weighted("east")),
            record("west", "www", "A", TWO, ttl=ttl, provider=Raw("aws.west"), **weighted("west")),
        )

    apply(project, aws, *blocks(300))
    apply(project, aws, *blocks(60))
    assert len(sent(aws)) == 1


def test_a_split_waits_for_a_deferred_block(project, aws):
    apply(project, aws, record("app", "app.team", "A", ONE))
    source, label = late("label", "app")
    blocks = (
        resource("aws_route53_zone", "team", name="team.example.com"),
        record("ns", "team", "NS", ttl=300, records=Raw("aws_route53_zone.team.name_servers")),
        source,
        record("moved", Raw("each.key"), "A", ONE, zone_id=TEAM, for_each=Raw(f"toset([{label}])")),
    )
    answers_throughout(project, aws, ["app.team"], *blocks)
    assert sent(aws) == [["CREATE app.team A"], ["CREATE team NS"], ["DELETE app.team A"]]


def test_a_vpc_leaves_one_private_zone_before_it_joins_another_of_that_name(project, aws):
    def blocks(*vpcs):
        return [
            resource("aws_route53_zone", label, name="corp.internal").removesuffix("}\n")
            + "".join(f'vpc {{ vpc_id = "vpc-{id * 17}" }}\n' for id in ids)
            + "}\n"
            for label, ids in zip("ab", vpcs, strict=True)
        ]

    apply(project, aws, *blocks("1", "23"))
    apply(project, aws, *blocks("13", "2"))
    assert [request.operation[:9] for request in aws.log.writes] == ["Disassoci", "Associate"]


@pytest.mark.real
def test_blue_is_released_only_once_its_record_has_moved_to_green(project, aws):
    blue, green = (resource("aws_eip", colour, domain="vpc") for colour in ("blue", "green"))
    write(project, blue)
    project.init()
    apply(project, aws, blue, green, record("www", "www", "A", Raw("aws_eip.blue.public_ip")))
    before = live(aws)
    write(project, green, record("www", "www", "A", Raw("aws_eip.green.public_ip")))
    aws.deny("ChangeResourceRecordSets")
    assert project.run("apply", "-auto-approve").code == 1
    held = [address["PublicIp"] for address in aws.client("ec2").describe_addresses()["Addresses"]]
    assert live(aws) == before and before["www A"][0] in held

    aws.clear_faults()
    aws.log.clear()
    project.apply()
    assert [request.operation for request in aws.log.writes] == ["ChangeResourceRecordSets", "ReleaseAddress"]
