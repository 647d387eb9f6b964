"""Plans that trueup 0.2.0 saved are still shown and applied.

Today's trueup sets each scene in the sandbox, and then its files are swapped for those of the release.
To record them again, name that release's command in RECORD_FIXTURES_WITH.
"""

import shutil
from pathlib import Path

import pytest

from tests.compatibility.conftest import RECORDER
from tests.support.project import ok
from tests.support.route53 import Raw, live, record, resource, weighted, write

FIXTURES = Path(__file__).parent / "fixtures" / "0.2.0"
pytestmark = pytest.mark.usefixtures("same_ids_each_time")


def save_plan(project, author, folder):
    if RECORDER:
        ok(author, "plan", "-out=saved")
        (FIXTURES / folder).mkdir(exist_ok=True)
    for name in ("saved", "terraform.tfstate"):
        if RECORDER:
            shutil.copyfile(project.dir / name, FIXTURES / folder / name)
        shutil.copyfile(FIXTURES / folder / name, project.dir / name)


def shown(project, *flags):
    return " ".join(ok(project, "show", *flags, "saved").split())


def test_a_plan_that_changes_records(project, author, aws):
    edited = record("edited", "edited", "A", "192.0.2.3")
    write(
        project,
        record("updated", "updated", "A", "192.0.2.1", **weighted("one", 1)),
        record("retyped", "retyped", "A", "192.0.2.2"),
        edited,
    )
    author.apply(check=False)
    aws.put("example.com", "edited.example.com", "A", "192.0.2.9")
    aws.put("example.com", "taken.example.com", "A", "192.0.2.4")
    write(
        project,
        record("updated", "updated", "A", "192.0.2.1", **weighted("one", 2)),
        record("retyped", "retyped", "CNAME", "example.org"),
        edited,
        record("taken", "taken", "A", "192.0.2.5", allow_overwrite=True),
        record("token", "token", "TXT", Raw('sensitive("hush")')),
    )
    save_plan(project, author, "plan")

    view = shown(project, "-format=dns")
    assert "! edited.example.com A 192.0.2.9 -> 192.0.2.3 (reverts an edit made outside)" in view
    assert "! taken.example.com A 192.0.2.4 -> 192.0.2.5 (overwrites" in view
    assert "DNS: 2 to add, 3 to change, 1 to delete." in view
    assert "hush" not in view + shown(project) + shown(project, "-format=markdown")
    assert '"address":"aws_route53_record.token"' in shown(project, "-json").replace(" ", "")
    ok(project, "apply", "saved")
    assert live(aws) == {
        "updated A one": ["192.0.2.1"],
        "retyped CNAME": ["example.org"],
        "edited A": ["192.0.2.3"],
        "taken A": ["192.0.2.5"],
        "token TXT": ['"hush"'],
    }
    assert project.plan().is_empty


def test_a_plan_that_empties_a_zone_says_that_it_lists_only_part(project, author, aws):
    zone = resource("aws_route53_zone", "main", name="example.com", force_destroy=True)
    write(project, record("www", "www", "A", "192.0.2.1"), zone=zone)
    author.apply(check=False)
    aws.put("example.com", "example.com", "MX", "10 mx.example.net")
    write(project, zone="")
    save_plan(project, author, "force-destroy")

    view = shown(project, "-format=dns")
    assert "- www.example.com A 192.0.2.1" in view
    assert "aws_route53_zone.main also deletes any other records of its zone" in view
    ok(project, "apply", "saved")
    assert aws.zones() == []
