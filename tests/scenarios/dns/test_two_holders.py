"""A zone or a delegation set that two addresses hold is deleted only when both let go."""

import json
import shutil
import signal
from pathlib import Path

import pytest

from tests.faults.stage import Call, Fault, Stage
from tests.support.project import ok
from tests.support.route53 import ZONE, Raw, apply, late, record, refused, resource, stored, write

TITLE = "Another address still holds this object"
KINDS = {
    "aws_route53_zone": {"name": "example.com", "force_destroy": True},
    "aws_route53_delegation_set": {},
}
WEST = 'provider "aws" { alias = "west" }\n'


def block(label, kind="aws_route53_zone", **more):
    return resource(kind, label, **KINDS[kind], **more)


def importing(address, id):
    return f'import {{\nto = {address}\nid = "{id}"\n}}\n'


def hold_twice(project, aws, first, second, kind="aws_route53_zone", prefix=""):
    apply(project, aws, first, zone="")
    id = stored(project, "main")["id"]
    apply(project, aws, first, second, importing(f"{kind}.twin", prefix + id), zone="")
    return id


@pytest.mark.parametrize("kind", KINDS)
def test_neither_an_orphan_nor_a_replacement_nor_a_target_deletes_it(project, aws, kind):
    main, twin = block("main", kind), WEST + block("twin", kind, provider=Raw("aws.west"))
    prefix = "/hostedzone/" if kind == "aws_route53_zone" else "/delegationset/"
    id = hold_twice(project, aws, main, twin, kind, prefix)
    forget = f"removed {{\nfrom = {kind}.twin\nlifecycle {{ destroy = false }}\n}}\n"
    for blocks, flags in (
        ([twin], []),
        ([twin], ["-refresh=false"]),
        ([WEST, forget], []),
        ([WEST], [f"-target={kind}.main"]),
        ([main, twin], [f"-replace={kind}.main"]),
        ([main, twin], ["-destroy", f"-target={kind}.main"]),
    ):
        text = refused(project, aws, *blocks, flags=flags, zone="")
        assert TITLE in text and f"delete {id} for {kind}.main, but {kind}.twin is the same" in text
        assert f"trueup state rm '{kind}.main'" in text

    ok(project, "state", "rm", f"{kind}.main")
    apply(project, aws, twin, zone="")
    assert aws.log.writes == []


def test_a_block_that_is_renamed_with_an_import_keeps_its_zone(project, aws):
    apply(project, aws, zone=block("main"))
    arrival = importing("aws_route53_zone.twin", aws.zone_id("example.com"))
    assert TITLE in refused(project, aws, arrival, zone=block("twin"))


def test_an_import_into_a_deferred_block_keeps_its_zone(project, aws):
    apply(project, aws, zone=block("main"))
    source, count = late("count", 1)
    id = aws.zone_id("example.com")
    write(project, source, importing("aws_route53_zone.twin[0]", id), zone=block("twin", count=count))
    result = project.run("apply", "-auto-approve")
    assert result.code == 1 and TITLE in result.text and list(aws.account.zones) == [id], result.output


def test_a_deposed_object_does_not_take_the_current_one_with_it(project, aws):
    apply(project, aws, zone=block("main"))
    state = project.state()
    instances = state["resources"][0]["instances"]
    instances.append(instances[0] | {"deposed": "00c0ffee"})
    project.write("terraform.tfstate", json.dumps(state))
    text = refused(project, aws, zone=block("main"))
    assert "for the deposed object 00c0ffee of aws_route53_zone.main" in text

    ok(project, "state", "rm", "aws_route53_zone.main")
    ok(project, "import", "aws_route53_zone.main", aws.zone_id("example.com"))
    apply(project, aws, zone=block("main"))
    assert aws.zones() == ["example.com"]


@pytest.mark.parametrize("force", [False, True])
def test_both_holders_of_a_zone_can_be_destroyed_together(project, aws, force):
    twin = resource(
        "aws_route53_zone", "twin", name="example.com", force_destroy=force, provider=Raw("aws.west")
    )
    records = record("a", "a", "A", "192.0.2.1") + record(
        "b", "b", "A", "192.0.2.2", zone_id=Raw("aws_route53_zone.twin.zone_id")
    )
    hold_twice(project, aws, ZONE, WEST + twin + records)
    if force:
        aws.put("example.com", "stray.example.com", "A", "192.0.2.3")
    aws.log.clear()
    project.destroy()
    assert (aws.zones(), project.state()["resources"]) == ([], [])
    assert {request.error for request in aws.log.refused} <= {"NoSuchHostedZone"}


def test_both_holders_of_a_delegation_set_can_be_destroyed_together(project, aws):
    kind = "aws_route53_delegation_set"
    user = block("user", delegation_set_id=Raw(f"{kind}.main.id"))
    hold_twice(project, aws, block("main", kind) + user, block("twin", kind), kind)
    project.destroy()
    assert (aws.route53.list_reusable_delegation_sets()["DelegationSets"], project.state()["resources"]) == (
        [],
        [],
    )


def test_a_plan_that_the_first_release_saved_is_guarded_too(project, aws):
    """It imports the zone as `twin`, and deletes it as `main`."""
    shutil.copytree(Path(__file__).parent / "fixtures" / "two-holders", project.dir, dirs_exist_ok=True)
    before = project.state()
    result = project.run("apply", "saved")
    assert result.code == 1 and TITLE in result.text, result.output
    assert aws.log.writes == [] and project.state() == before


@pytest.mark.real
def test_a_zone_of_the_real_provider_is_guarded_too(project, aws):
    apply(project, aws, zone=block("main"))
    project.env["TRUEUP_NATIVE"] = "0"
    project.init()
    arrival = importing("aws_route53_zone.twin", aws.zone_id("example.com"))
    assert TITLE in refused(project, aws, arrival, zone=block("twin"))
    assert aws.zones() == ["example.com"]


def test_a_record_that_changed_hands_with_no_request_has_an_owner_after_a_crash(project, aws):
    other = resource("aws_route53_zone", "other", name="example.org")
    there = {"zone_id": Raw("aws_route53_zone.other.zone_id")}
    apply(project, aws, other, record("one", "www", "A", "192.0.2.1", **there))
    write(
        project,
        other,
        record("one", "new", "A", "192.0.2.2"),
        record("two", "www", "A", "192.0.2.1", **there),
    )
    moved = Call("ChangeResourceRecordSets", "CREATE new.example.com. A")
    Stage(project, aws).run(fault=Fault(moved, signal.SIGKILL, after=True))

    apply(project, aws, other)

    assert aws.records("example.org", apex=False) == aws.records("example.com", apex=False) == {}
