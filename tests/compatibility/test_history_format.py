"""Histories as each release wrote them. history.jsonl is that of examples/undo."""

import gzip
import json
from pathlib import Path

import pytest

from tests.scenarios.operations.test_history import NEW, OLD, S3, undo, www
from tests.support.project import ok, refused
from tests.support.route53 import labels, live, write
from tests.unit.state.samples import Remote

FIXTURES = Path(__file__).parent / "fixtures"
LINES = (FIXTURES / "0.2.0" / "history.jsonl").read_bytes()
HEADER, FIRST = map(json.loads, LINES.splitlines()[:2])


def store(project, lines):
    (folder := project.dir / "terraform.tfstate.history").mkdir()
    (folder / f"{FIRST['run']['id']}.{FIRST['serial']:08}.gz").write_bytes(gzip.compress(lines))


def test_version_1_is_listed_and_undone(project, aws):
    zone = aws.create_zone("example.com")
    aws.put(zone, "www.example.com", "A", "192.0.2.20")
    store(project, LINES.replace(FIRST["entry"]["write"]["zone"].encode(), zone.encode()))
    assert HEADER == {"history": 1}
    assert "192.0.2.10 -> 192.0.2.20" in ok(project, "history")
    ok(project, "undo", "-auto-approve")
    assert aws.records(zone, apex=False) == {
        ("example.com", "MX"): ["10 mx.example.net"],
        ("www.example.com", "A"): ["192.0.2.10"],
    }


def test_a_later_version_is_named(project):
    store(project, LINES.replace(b'{"history":1}', b'{"history":3}'))
    assert "newer trueup" in refused(project, "history")


@pytest.mark.parametrize(("release", "count"), [("0.2.0", 2), ("0.3.0", 3)])
def test_a_bucket_after_a_failed_apply_opens_whole(project, aws, release, count):
    """An apply moved www, and then its provisioner failed. 0.2.0 put a blank line after each entry.

    With 0.3.0 a second apply finished it by adding an MX, and a third wrote no DNS.
    """
    remote, zone = Remote(aws), aws.create_zone("example.com")
    aws.put(zone, "www.example.com", "A", NEW)
    if release == "0.3.0":
        aws.put(zone, "example.com", "MX", "10 www.example.com")
    for path in (FIXTURES / release / "failed-apply").iterdir():
        data = path.read_bytes().replace(b"ZFIXTURE", zone.encode())
        if path.suffix == ".jsonl":
            remote.put(gzip.compress(data), f"dns.tfstate.history/{path.stem}.gz")
        else:
            remote.put(data, path.name if path.suffix == ".tfstate" else f"dns.tfstate.history/{path.name}")
    project.write("main.tf", S3)

    listed = project.run("history", "-json")

    assert (len(json.loads(listed.stdout)["runs"]), listed.errors) == (count, "")
    undo(project)
    assert live(aws) == {"www A": [OLD]}


def test_the_journal_of_a_killed_0_2_0_apply_is_listed_and_undone(project, aws):
    """It moved www and added an MX, and was killed before Route 53's reply."""
    zone = aws.create_zone("example.com")
    aws.put(zone, "www.example.com", "A", NEW)
    aws.put(zone, "example.com", "MX", "10 www.example.com")
    for path in (FIXTURES / "0.2.0" / "killed-apply").iterdir():
        project.write(path.name, path.read_text().replace("ZFIXTURE", zone))
    write(project, www(OLD))

    assert f"{OLD} -> {NEW} (unconfirmed)" in ok(project, "history")
    undo(project)

    assert live(aws) == {"www A": [OLD]} and labels(project) == ["www"]
