"""A promise that an earlier release stored still stands, until the configuration changes."""

from pathlib import Path

import pytest

from trueup.project.project import Project
from trueup.state.format import parse

FIXTURE = Path(__file__).parent / "fixtures" / "promises-v1.json"  # its digests are 0.2.0's
RECORD = """
resource "aws_route53_record" "a" {
  zone_id = "Z1"
  name    = "a.example.com"
  type    = "TXT"
  ttl     = 60
  records = ["TEXT"]
}
"""


@pytest.mark.parametrize(("text", "standing"), [("approved", ["aws_route53_record.a"]), ("edited", [])])
def test_version_1_is_still_read(tmp_path, monkeypatch, text, standing):
    (tmp_path / "main.tf").write_text(RECORD.replace("TEXT", text))
    monkeypatch.chdir(tmp_path)
    with Project(view=None).engine() as engine:
        found = engine.promised(parse(FIXTURE.read_bytes(), FIXTURE.name))
    assert list(map(str, found)) == standing
