"""`trueup_taken_over` in a record's private data."""

import base64
import json
from pathlib import Path

import pytest

from tests.support.project import ok
from tests.support.route53 import apply, record, write

VERSION_1 = (Path(__file__).parent / "fixtures" / "0.3.0" / "taken-over.json").read_text()


@pytest.mark.parametrize(
    ("private", "warns"),
    [(VERSION_1, True), (VERSION_1.replace(": 1,", ": 2,"), False), ('{"trueup_taken_over": [', False)],
)
def test_version_1_is_read_and_anything_else_is_no_mark(project, aws, private, warns):
    apply(project, aws, record("www", "www", "A", "192.0.2.1"))
    state = project.state()
    [www] = (each for each in state["resources"] if each["name"] == "www")
    www["instances"][0]["private"] = base64.b64encode(private.encode()).decode()
    project.write("terraform.tfstate", json.dumps(state))
    write(project, record("www", "www", "A", "192.0.2.2"))
    assert ("record-relied-on" in ok(project, "plan")) == warns
