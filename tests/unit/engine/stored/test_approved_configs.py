"""A promise that an earlier release stored still stands, until the configuration changes."""

from pathlib import Path

import pytest

from trueup.state.format import parse
from trueup.workdir.run import Run

FIXTURE = Path(__file__).parent / "fixtures" / "promises-v1.json"


@pytest.mark.parametrize(("text", "standing"), [("approved", ["terraform_data.a"]), ("edited", [])])
def test_version_1_is_still_read(tmp_path, monkeypatch, text, standing):
    (tmp_path / "main.tf").write_text(f'resource "terraform_data" "a" {{ input = "{text}" }}')
    monkeypatch.chdir(tmp_path)
    with Run(view=None).engine() as engine:
        found = engine.promised(parse(FIXTURE.read_bytes(), FIXTURE.name))
    assert list(map(str, found)) == standing
