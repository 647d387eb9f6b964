import os
from collections import Counter

import pytest

from tests.support.project import Project
from trueup.sandbox.route53 import zone_calls

RECORDER = os.environ.get("RECORD_FIXTURES_WITH")


@pytest.fixture
def same_ids_each_time(monkeypatch):
    made = Counter()

    def new_id(prefix):
        made.update(prefix)
        return f"{prefix}0FIXTURE{made[prefix]}"

    monkeypatch.setattr(zone_calls, "new_id", new_id)


@pytest.fixture
def author(project, aws):
    """Who sets the scene."""
    return Project(project.dir, aws, binary=RECORDER) if RECORDER else project
