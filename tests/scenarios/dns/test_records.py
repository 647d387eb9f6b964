"""aws_route53_record, from creation to import."""

import json

import pytest

from tests.support.route53 import (
    BALANCER,
    Block,
    Raw,
    alias,
    apply,
    every_kind,
    live,
    record,
    refused,
    sent,
    stored,
    weighted,
    write,
)

ONE, TWO = "192.0.2.1", "192.0.2.2"


def test_every_kind_of_record_is_created_imported_and_destroyed(project, aws):
    apply(project, aws, *every_kind())
    assert aws.resolve("anything.wild.example.com") == [ONE, TWO]
    assert aws.resolve("txt.example.com", "TXT") == ['"a \\"quote\\""', '"plain text"', '"two" "strings"']
    assert len(live(aws)) == len(every_kind())

    before = project.state()["resources"]
    (project.dir / "terraform.tfstate").unlink()
    (project.dir / "terraform.tfstate.backup").unlink(missing_ok=True)
    imports = [
        f'import {{\nto = {r["type"]}.{r["name"]}\nid = "{r["instances"][0]["attributes"]["id"]}"\n}}\n'
        for r in before
    ]
    apply(project, aws, *every_kind(), *imports)
    assert aws.log.writes == []
    for old in before:
        if old["type"] == "aws_route53_record":
            assert stored(project, old["name"]) == old["instances"][0]["attributes"]
    project.destroy()
    assert aws.zones() == []


def test_cidr_routing(project, aws):
    id = aws.route53.create_cidr_collection(Name="offices", CallerReference="a")["Collection"]["Id"]
    policy = Block(collection_id=id, location_name="*")
    apply(project, aws, record("www", "www", "A", ONE, set_identifier="rest", cidr_routing_policy=policy))
    assert aws.record_sets("example.com")[-1]["CidrRoutingConfig"] == {
        "CollectionId": id,
        "LocationName": "*",
    }


def test_drift_is_shown_and_put_right(project, aws):
    blocks = record("edited", "edited", "A", ONE), record("gone", "gone", "A", ONE)
    apply(project, aws, *blocks)
    target = {"DNSName": "front.example.net", "HostedZoneId": BALANCER, "EvaluateTargetHealth": False}
    aws.put("example.com", "edited.example.com", "A", AliasTarget=target)
    aws.delete("example.com", "gone.example.com", "A")
    assert "front.example.net" in apply(project, aws, *blocks).text
    assert live(aws) == {"edited A": [ONE], "gone A": [ONE]}


def test_values_become_an_alias_and_the_set_identifier_changes_in_place(project, aws):
    apply(project, aws, record("www", "www", "A", ONE, **weighted("blue")))
    result = apply(
        project, aws, record("www", "www", "A", alias=alias("a.example.net", BALANCER), **weighted("green"))
    )
    assert "0 added, 1 changed, 0 destroyed" in result.text
    assert (len(sent(aws)), live(aws)) == (1, {"www A green": ["ALIAS a.example.net."]})
    assert stored(project, "www")["id"].endswith("_www_A_green")


def test_arguments_that_only_the_state_holds_send_nothing(project, aws):
    apply(project, aws, record("www", "www", "A", ONE))
    apply(project, aws, record("www", "www", "A", ONE, allow_overwrite=True, timeouts=Block(create="5m")))
    assert (aws.log.writes, stored(project, "www")["allow_overwrite"]) == ([], True)


def test_ignored_changes_stay(project, aws):
    def blocks(ttl):
        lifecycle = Block(ignore_changes=Raw("[records]"))
        front = record(
            "front",
            "f",
            "A",
            alias=alias("a.example.net", BALANCER),
            lifecycle=Block(ignore_changes=Raw("all")),
        )
        return record("www", "www", "A", ONE, ttl=ttl, lifecycle=lifecycle), front

    apply(project, aws, *blocks(300))
    aws.put("example.com", "www.example.com", "A", TWO)
    apply(project, aws, *blocks(60))
    assert (live(aws)["www A"], stored(project, "www")["ttl"]) == ([TWO], 60)


def test_fqdn_is_known_before_the_zone_exists(project, aws):
    write(project, record("www", "*.WWW", "A", ONE), 'output "name" { value = aws_route53_record.www.fqdn }')
    assert 'name = "*.www.example.com"' in project.plan().text.partition("Outputs")[2]


@pytest.mark.parametrize(("name", "way_out"), [("@", "For the apex"), ("www.example.org.", "Use the zone")])
def test_a_name_that_a_zone_file_would_read_otherwise_gets_a_warning(project, aws, name, way_out):
    write(project, record("www", name, "A", ONE))
    assert way_out in project.plan().text.partition("The zone's name is added to this name")[2]


def test_import_by_identity(project, aws):
    zone = aws.create_zone("example.com")
    aws.put(zone, "_a_b.example.com", "TXT", '"x"', SetIdentifier="one_A", Weight=1)
    block = record("t", "_a_b", "TXT", "x", zone_id=zone, **weighted("one_A"))

    def importing(set_id):
        identity = f'zone_id = "{zone}", name = "_a_b.example.com", type = "TXT", set_identifier = "{set_id}"'
        return f"import {{\nto = aws_route53_record.t\nidentity = {{ {identity} }}\n}}\n"

    assert 'At that name it has: _a_b.example.com TXT "one_A"' in refused(
        project, aws, block, importing("two"), zone=""
    )
    apply(project, aws, block, importing("one_A"), zone="")
    assert aws.log.writes == []


def test_the_records_data_source_sees_this_applys_writes(project, aws):
    lookup = """
    data "aws_route53_records" "some" {
      zone_id    = aws_route53_zone.main.zone_id
      name_regex = "^w"
      depends_on = [aws_route53_record.www, aws_route53_record.other]
    }
    output "found" {
      value = [for s in data.aws_route53_records.some.resource_record_sets : [s.name, s.weight]]
    }
    """
    apply(
        project,
        aws,
        record("www", "www", "A", ONE, **weighted("a", 7)),
        record("other", "o", "A", ONE),
        lookup,
    )
    assert project.output("found") == [["www.example.com.", 7]]


@pytest.mark.parametrize(("after", "fault"), [(True, "drop"), (False, "drop"), (True, "InternalFailure")])
def test_a_lost_reply_is_checked_before_anything_is_resent(project, aws, after, fault):
    apply(project, aws, record("www", "www", "A", ONE))
    aws.fault("ChangeResourceRecordSets", fault, after=after)
    apply(project, aws, record("new", "new", "A", ONE), record("www", "www", "A", TWO))
    assert aws.log.counts["ChangeResourceRecordSets"] == (1 if after else 2)
    assert live(aws) == {"new A": [ONE], "www A": [TWO]}


@pytest.mark.parametrize("after", [False, True])
def test_a_run_killed_during_a_batch_is_carried_on(project, aws, after):
    apply(project, aws, record("a", "www", "A", ONE))
    blocks = record("c", "www", "CNAME", "host.example.org"), record("new", "new", "A", ONE)
    write(project, *blocks)
    aws.fault("ChangeResourceRecordSets", lambda _: project.running.kill() and "drop", after=after)
    running = project.start("apply", "-auto-approve")
    assert running.wait().code < 0
    apply(project, aws, *blocks)
    assert len(sent(aws)) == (0 if after else 1)
    assert live(aws) == {"www CNAME": ["host.example.org"], "new A": [ONE]}


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        ({"ttl": "soon"}, "Damaged object in the state"),
        ({"zone_id": None}, "it has no zone_id"),
        ({"alias": [None]}, "Damaged object in the state"),
        ({"records": [None]}, "Damaged object in the state"),
    ],
)
def test_a_damaged_record_in_the_state_is_named(project, aws, damage, expected):
    apply(project, aws, record("www", "www", "A", ONE))
    state = project.state()
    (found,) = (r for r in state["resources"] if r["name"] == "www")
    found["instances"][0]["attributes"] |= damage
    project.write("terraform.tfstate", json.dumps(state))
    assert expected in refused(project, aws)
