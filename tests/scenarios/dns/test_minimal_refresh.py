"""`-minimal-refresh` reads only what the edit changes."""

from tests.support.project import ok, refused
from tests.support.route53 import Raw, apply, live, record, resource, write

OTHER_ZONE = resource("aws_route53_zone", "other", name="example.org") + record(
    "far", "far", "A", "192.0.2.9", zone_id=Raw("aws_route53_zone.other.zone_id")
)


def records(address):
    return record("www", "www", "A", address), record("mail", "mail", "A", "192.0.2.5"), OTHER_ZONE


def listings(aws):
    """What was read, apart from the zones' names and the protections of a zone that changes."""
    requests = [request for request in aws.log.requests if request.service == "route53"]
    others = ("GetHostedZone", "ListResourceRecordSetProtections")
    return [request.path.rstrip("/") for request in requests if request.operation not in others]


def test_only_the_edited_record_is_read(project, aws):
    apply(project, aws, *records("192.0.2.1"))
    aws.put("example.com", "www.example.com", "A", "192.0.2.77")
    aws.put("example.com", "mail.example.com", "A", "192.0.2.88")
    aws.log.clear()
    assert project.plan("-minimal-refresh").is_empty
    assert listings(aws) == []

    write(project, *records("192.0.2.2"))
    aws.log.clear()
    shown = project.plan("-minimal-refresh").output
    assert "192.0.2.77" in shown and "192.0.2.88" not in shown
    assert listings(aws) == [f"/2013-04-01/hostedzone/{aws.zone_id('example.com')}/rrset"]
    project.apply("-minimal-refresh")
    assert live(aws) == {"www A": ["192.0.2.2"], "mail A": ["192.0.2.88"]}


def test_the_read_may_show_that_the_edit_is_made_or_the_record_gone(project, aws):
    apply(project, aws, *records("192.0.2.1"))
    write(project, *records("192.0.2.2"))
    aws.put("example.com", "www.example.com", "A", "192.0.2.2")
    assert project.plan("-minimal-refresh").is_empty
    aws.delete("example.com", "www.example.com", "A")
    assert "1 to add, 0 to change" in project.plan("-minimal-refresh").output
    project.destroy("-minimal-refresh")
    assert not aws.zones()


def test_it_excludes_the_other_refresh_options(project):
    for flag in ("-refresh=false", "-refresh-only"):
        assert "cannot be used together" in refused(project, "plan", "-minimal-refresh", flag)


def test_a_delete_still_says_what_it_would_take_away(project, aws):
    apply(project, aws, *records("192.0.2.1"))
    aws.put("example.com", "www.example.com", "A", "192.0.2.77")
    write(project, *records("192.0.2.1")[1:])
    assert "192.0.2.77" in project.plan("-minimal-refresh", "-out=saved").output
    ok(project, "apply", "saved")
    assert list(live(aws)) == ["mail A"]
