"""A saved plan stores fields by name. Renaming or dropping one would make older plans unreadable."""

import json
from pathlib import Path
from types import SimpleNamespace

from trueup.engine.plans import plan_file, serialization
from trueup.project import saved_plans
from trueup.values.model import Unknown

# By tag. Add to it when a release stores a new class or field, and never take anything out.
RELEASED = json.loads((Path(__file__).parent / "fixtures" / "plan-fields.json").read_text())


def test_every_released_tag_and_field_is_still_known():
    tags = {**serialization._VALUE_TAGS, **plan_file._TAGS}
    today = {
        tag: [] if kind in serialization._PARTS else serialization._field_names(kind)
        for kind, tag in tags.items()
    }
    today["Unknown"] = Unknown.__slots__
    # The file has these beside the plan's own fields.
    run = SimpleNamespace(on_empty="hold", name_servers=None, environment=SimpleNamespace(native=True))
    today["SavedPlan"] = [*today["SavedPlan"], *saved_plans._provider_options(run)]
    assert RELEASED.keys() <= today.keys()
    assert [
        f"{tag}.{name}" for tag, names in RELEASED.items() for name in names if name not in today[tag]
    ] == []
