"""A history of version 1, as 0.2.0 wrote it for examples/undo."""

import gzip
import json
from pathlib import Path

from tests.support.project import ok, refused

LINES = (Path(__file__).parent / "fixtures" / "0.2.0" / "history.jsonl").read_bytes()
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
    store(project, LINES.replace(b'{"history":1}', b'{"history":2}'))
    assert "newer trueup" in refused(project, "history")
