"""The comments that `export` writes are a stored format."""

from pathlib import Path

from tests.support.project import ok

EXPORT = Path(__file__).parent / "fixtures" / "0.2.0" / "export.zone"


def test_version_1_is_read(project, aws):
    ok(project, "adopt", "example.com", f"-from={EXPORT}", "-out=zone.tf")
    project.apply()
    sets = {(found["Name"], found["Type"]): found for found in aws.record_sets("example.com")}
    alias = {"DNSName": "www.example.com.", "EvaluateTargetHealth": True}
    assert sets["example.com.", "A"]["AliasTarget"] == alias | {"HostedZoneId": aws.zone_id("example.com")}
    assert [sets["api.example.com.", "TXT"][key] for key in ("SetIdentifier", "Weight", "TTL")] == [
        "blue",
        7,
        60,
    ]
    assert aws.ask("api.example.com", "TXT").answer[0][0].strings == (b"a;b",)
