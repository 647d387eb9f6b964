import zlib
from dataclasses import fields, replace
from pathlib import Path

import pytest

from tests.unit.render.samples import ADDRESS, MOVING, saved_plan
from trueup.diagnostics import Error
from trueup.engine.plans import plan_file
from trueup.values.model import AbsentText, Set

FIXTURE = (Path(__file__).parents[3] / "scenarios" / "commands" / "fixtures" / "plan-v1").read_bytes()


def test_every_field_survives(tmp_path):
    original, path = saved_plan(), tmp_path / "plan"
    path.write_text("readable by all")
    plan_file.save(original, str(path))
    saved = plan_file.parse(path.read_bytes(), "plan")
    assert path.stat().st_mode & 0o777 == 0o600
    for field in fields(saved.plan):
        if field.name not in ("stored", "prior"):
            assert repr(getattr(saved.plan, field.name)) == repr(getattr(original.plan, field.name))
    after = saved.plan.changes[0].after
    assert (after["text"].origins, after["text"].not_null) == (MOVING.origins, True)
    assert isinstance(after["set"], Set)
    assert after is saved.plan.changes[0].config
    absent = saved.plan.links[0].attributes["ip"]
    assert (type(absent), absent.cause, absent.temporary) == (AbsentText, "it is stopped", True)


def altered(old, new):
    header, _, body = FIXTURE.partition(b"\n")
    return header + b"\n" + zlib.compress(zlib.decompress(body).replace(old, new))


@pytest.mark.parametrize(
    ("data", "title"),
    [
        (b"", "Not a saved plan"),
        (b"PK\x03\x04...", "Plan saved by another tool"),
        (FIXTURE[:-9], "Damaged plan"),
        (FIXTURE[:200] + bytes([FIXTURE[200] ^ 1]) + FIXTURE[201:], "Damaged plan"),
        (FIXTURE.replace(b"plan 1", b"plan 2", 1), "Plan saved by a newer trueup"),
        (altered(b'"delete_last"', b'"from_the_future"'), "Plan saved by a newer trueup"),
    ],
    ids=["empty", "zip", "short", "flipped", "format", "field"],
)
def test_refusals(data, title):
    with pytest.raises(Error, match=title):
        plan_file.parse(data, "plan")


def test_another_release_of_the_same_format_is_accepted():
    assert plan_file.parse(altered(b'"0.1.0"', b'"9.9.9"'), "plan").written_by == "9.9.9"


def test_only_the_state_that_it_was_made_on_will_do():
    saved, state = saved_plan(), saved_plan().plan.stored
    plan_file.check_state(saved, state)
    edited = {ADDRESS: state.objects[ADDRESS]._replace(tainted=True)}
    for difference in ({"lineage": "other"}, {"serial": 4}, {"objects": edited}):
        with pytest.raises(Error, match=r"stale|another state"):
            plan_file.check_state(saved, replace(state, **difference))
