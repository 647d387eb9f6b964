"""`trueup audit -account`, what an audit costs, and the rules `drift` and `unmanaged`."""

import json

from tests.scenarios.operations.test_audit import MAIN, apply, put, record

MANY = """
resource "aws_route53_zone" "many" {
  count = 30
  name  = "z${count.index}.example.com"
}
resource "aws_route53_record" "many" {
  count   = 30
  zone_id = aws_route53_zone.main.zone_id
  name    = "z${count.index}"
  type    = "NS"
  ttl     = 60
  records = aws_route53_zone.many[count.index].name_servers
}
resource "aws_route53_record" "www" {
  count   = 30
  zone_id = aws_route53_zone.many[count.index].zone_id
  name    = "www"
  type    = "TXT"
  ttl     = 60
  records = ["x"]
}
"""


def audit(project, *flags):
    result = project.run("audit", "-json", *flags)
    report = json.loads(result.stdout)
    assert result.code == (2 if report["findings"] else 0)
    return report


def listed(items):
    return [(item["kind"], item["name"].removesuffix(".example.com")) for item in items]


def test_an_account_is_audited_from_an_empty_folder(project, aws):
    assert "has no hosted zone" in project.run("audit", "-account").text
    for name in ("example.com", "example.org"):
        aws.create_zone(name)
    put(aws, "www", "CNAME", "gone.example.org")
    report = audit(project, "-account")
    assert len(report["zones"]) == 2 and listed(report["findings"]) == [("missing_target", "www")]
    assert not report["information"] and not list(project.dir.iterdir())

    aws.deny("GetHostedZone")
    assert listed(audit(project, "-account")["findings"]) == [("missing_target", "www")]
    aws.deny("ListHostedZones")
    result = project.run("audit", "-account")
    assert result.code == 1 and "ListHostedZones" in result.text


def test_a_denied_zone_may_have_the_target(project, aws):
    aws.create_zone("example.com")
    put(aws, "www", "CNAME", "db.example.com")
    id = aws.create_zone("example.com", VPC={"VPCRegion": "us-east-1", "VPCId": "vpc-1"})
    aws.fault("ListResourceRecordSets", "AccessDenied", times=None, match=lambda request: id in request.path)
    report = audit(project, "-account")
    assert not report["findings"]
    assert {"zone", "outside_target"} <= {item["kind"] for item in report["not_checked"]}


def test_a_configuration_adds_its_owners_and_secrets(project, aws):
    apply(project, MAIN, record("a", 'sensitive("launch.example.org")', type="CNAME"))
    aws.put(aws.create_zone("example.org"), "other.example.org", "TXT", '"x"')
    put(aws, "stray", "TXT", '"x"')
    report = audit(project, "-account")
    assert [item["address"] for item in report["findings"]] == ["aws_route53_record.a"]
    assert listed(report["information"]) == [("unmanaged", "stray")] and "launch" not in json.dumps(report)


def test_an_audit_costs_about_what_a_plan_does(project, aws):
    def requests(*command):
        aws.log.clear()
        assert project.run(*command).code == 0
        return sum(request.service == "route53" for request in aws.log.requests)

    apply(project, MAIN, MANY)
    limit = 1.1 * requests("plan")
    assert requests("audit") <= limit and requests("audit", "-account") <= limit
    for name in ("main.tf", "terraform.tfstate"):
        (project.dir / name).unlink()
    assert requests("audit", "-account") <= limit

    aws.unguard("example.com")
    for zone in ("example.com", "z1.example.com"):
        put(aws, "z1", "NS", *aws.name_servers("z2.example.com"), zone=zone)
    project.env["TRUEUP_ROUTE53_REQUEST_RATE"] = "15"
    result = project.run("audit", "-account", "-json")
    assert listed(json.loads(result.stdout)["findings"]) == [("delegation", "z1")]
    assert "Reading zones: 0 of 31" in result.stderr


def test_drift_and_unmanaged_can_be_raised_and_show_their_values(project, aws):
    ignored = "\n# trueup:ignore drift" + record("ignored", '"192.0.2.5"')
    secret = record("secret", 'sensitive("hunter2-token")', type="TXT")
    apply(project, MAIN, record("a", '"192.0.2.1"'), record("same", '"192.0.2.7"'), secret, ignored)
    raised = ("-rule=unmanaged=error", "-rule=drift=error")
    assert not audit(project, *raised)["findings"]

    for name in ("a", "ignored", "stray"):
        put(aws, name, "A", "192.0.2.2")
    put(aws, "secret", "TXT", '"rotated-token"')
    put(aws, "copy", "TXT", '"hunter2-token"')
    aws.route53.update_hosted_zone_comment(Id=aws.zone_id("example.com"), Comment="by hand")
    drifted = [("drift", "example.com"), ("drift", "a"), ("drift", "secret")]
    strays = [("unmanaged", "copy"), ("unmanaged", "stray")]
    report = audit(project, "-strict")
    assert (report["findings"], listed(report["information"])) == ([], drifted + strays)
    assert "-token" not in json.dumps(report)
    report = audit(project, "-rule=unmanaged=error", "-rule=drift=off")
    assert (listed(report["findings"]), report["information"]) == (strays, [])
    result = project.run("audit", *raised)
    assert result.code == 2 and "-token" not in result.output
    for text in ("and has 192.0.2.2 (TTL 300)", "The state has 192.0.2.1", 'Route 53 has "by hand"'):
        assert text in result.text
