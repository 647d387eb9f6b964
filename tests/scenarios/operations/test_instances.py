"""Watch and audit on instances that are stopped and started by hand, with the real AWS provider."""

import json
import signal

import pytest

from tests.support.permissions import calls_beyond
from tests.support.processes import wait_until
from tests.support.watch import between_passes

pytestmark = pytest.mark.real

HOSTS = """
provider "aws" { region = "us-east-1" }
resource "aws_route53_zone" "main" { name = "example.com" }
resource "aws_instance" "host" {
  count         = 2
  ami           = "%s"
  instance_type = "t3.nano"
}
data "aws_instance" "host" { instance_id = aws_instance.host[0].id }
"""


def record(name, values="[aws_instance.host[0].public_ip]", type="A", more=""):
    return f"""
resource "aws_route53_record" "{name}" {{
  zone_id = aws_route53_zone.main.zone_id
  name    = "{name}"
  type    = "{type}"
  ttl     = 60
  records = {values}
  {more}
}}
"""


def test_records_follow_instances_through_stops_and_starts(project, terraform, aws):
    def write(*more, hosts=HOSTS):
        records = record("a"), record("dns", "[data.aws_instance.host.public_dns]", "CNAME")
        pool = record("pool", "aws_instance.host[*].public_ip")
        project.write("next", "".join((hosts % image, *records, pool, *more))).replace(
            project.dir / "main.tf"
        )

    def live():
        return {name.partition(".")[0]: v for (name, _), v in aws.records("example.com", apex=False).items()}

    def following(*names):
        ips = [aws.public_ip(id) for id in ids]
        wanted = {"dns": [aws.instance(ids[0])["PublicDnsName"]], "pool": sorted(ips)}
        return wanted | dict.fromkeys(("a", *names), ips[:1])

    def by_hand(action, ids):
        """The provider reads an instance in several calls, which must not fall on both sides of this."""
        with between_passes(project):
            action(InstanceIds=ids)

    def stop(running):
        running.send_signal(signal.SIGTERM)
        assert running.wait().code == 0
        assert " error " not in running.output

    ec2 = aws.client("ec2")
    image = ec2.describe_images(Owners=["amazon"])["Images"][0]["ImageId"]
    write()
    project.init()
    project.apply(check=False)
    (hosts,) = [r for r in project.state()["resources"] if (r["mode"], r["name"]) == ("managed", "host")]
    ids = [instance["attributes"]["id"] for instance in hosts["instances"]]
    first = live()

    # Held by the watch, while the pool moves on and so stores the instance as stopped.
    aws.log.clear()
    ec2.stop_instances(InstanceIds=ids[:1])
    running = project.start("watch", "-interval=1s", "-auto-approve")
    running.expect("changed   pool.example.com")
    greetings = aws.log.counts["GetCallerIdentity"]
    assert (
        "held      a.example.com A (aws_route53_record.a): aws_instance.host[0] is stopped" in running.output
    )
    assert live() == first | {"pool": [aws.public_ip(ids[1])]}
    by_hand(ec2.start_instances, ids[:1])
    wait_until(lambda: live() == following())
    assert running.output.count("held ") == 2 and "unapplied" not in running.output
    stop(running)
    assert {request.operation for request in aws.log.writes} == {"ChangeResourceRecordSets"}
    assert aws.log.counts["GetCallerIdentity"] == greetings > 0, "the provider was restarted"
    assert calls_beyond(aws, "Watch") == set()

    # Held by an apply, which also leaves a record uncreated.
    ec2.stop_instances(InstanceIds=ids[:1])
    applied = record("late"), record("edited"), record("taken", more="allow_overwrite = true")
    write(*applied)
    project.apply(check=False)
    result = project.run("audit", "-json")
    findings = {item["name"]: item["evidence"] for item in json.loads(result.stdout)["findings"]}
    assert (result.code, set(findings)) == (2, {"a.example.com", "dns.example.com"})
    assert "aws_route53_record.a took it from aws_instance.host" in findings["a.example.com"]

    # Removed and brought back, amid edits that nobody applied.
    edits = record("edited", "[aws_instance.host[0].public_ip]").replace("60", "5"), record("new")
    write(applied[0], applied[2], *edits, hosts=HOSTS.replace("nano", "micro"))
    aws.put("example.com", "taken.example.com", "A", "203.0.113.1")
    aws.log.clear()
    running = project.start("watch", "-interval=1s", "-auto-approve", "-on-empty=remove")
    wait_until(lambda: set(live()) == {"pool", "taken"})
    by_hand(ec2.start_instances, ids[:1])
    wait_until(lambda: live() == following("late") | {"taken": ["203.0.113.1"]})
    running.expect("edited    taken.example.com")
    settled = live()
    by_hand(ec2.terminate_instances, ids[1:])
    running.expect("blocked   pool.example.com A (aws_route53_record.pool): What it reads is gone.")
    stop(running)
    assert live() == settled
    assert {request.operation for request in aws.log.writes} == {"ChangeResourceRecordSets"}

    write(applied[0])
    assert "trueup_promises" in project.state()
    assert "aws_route53_record.late" in terraform.run("state", "list").stdout
    assert project.plan("-refresh=false").is_empty
