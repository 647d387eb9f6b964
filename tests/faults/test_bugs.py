"""An unexpected exception starts nothing new, and loses no write that is under way."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import wait_until
from tests.support.route53 import Raw, apply, labels, live, record, resource, write
from tests.support.tiny_provider.plugin_dir import Things, Tiny, thing

SLOW = resource("aws_route53_zone", "slow", name="slow.example", tags={"Team": "dns"})
LATER = record("later", "later", "A", "192.0.2.9", zone_id=Raw("aws_route53_zone.slow.zone_id"))
HOOK = """
resource "terraform_data" "hook" {
  input = aws_route53_record.www.fqdn
  provisioner "local-exec" { command = "true" }
}
"""


def start(project, target, text, *flags):
    command = [sys.executable, Path(__file__).with_name("bugged.py"), target, text, "apply", "-auto-approve"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(
        [*command, *flags], cwd=project.dir, env=project.environment(), text=True, **pipes
    )


def strike(project):
    (project.dir / "armed").touch()
    wait_until((project.dir / "struck").exists)


def assert_reported(running):
    output = running.communicate()[0]
    assert running.returncode == 1, output
    assert output.count("This is a bug in trueup: KeyError in bugged.py") == 1, output
    assert "Traceback" not in output
    return output


@pytest.mark.parametrize(
    ("target", "text", "written"),
    [
        ("trueup.aws.route53.apply.batch_sender:BatchSender._check", "", False),
        ("trueup.aws.route53.apply.batch_sender:BatchSender._finish", "", True),
        ("trueup.providers.builtin:_apply", "", True),
        ("trueup.render.text.progress:Progress.finished", "_www_A", True),
        ("trueup.render.text.progress:Progress.provisioner_output", "", True),
    ],
    ids=["before a batch", "after a batch", "worker thread", "coroutine", "callback"],
)
def test_a_zone_that_is_being_created_reaches_the_state(project, aws, target, text, written):
    apply(project, aws)
    write(project, SLOW, LATER, record("www", "www", "A", "192.0.2.1"), HOOK)
    aws.fault("CreateHostedZone", lambda _: strike(project), after=True)

    assert_reported(start(project, target, text))

    zones = [r["name"] for r in project.state()["resources"] if r["type"] == "aws_route53_zone"]
    assert zones == ["main", "slow"]
    assert (labels(project), list(live(aws))) == ((["www"], ["www A"]) if written else ([], []))
    assert aws.records("slow.example", apex=False) == {}
    assert not (project.dir / "terraform.tfstate.journal").exists()
    project.apply()
    assert aws.zones() == ["example.com", "slow.example"]


@pytest.mark.parametrize(
    ("target", "text"),
    [
        ("trueup.render.text.progress:Progress.finished", "'create'"),
        ("trueup.cli.terminal:say", "Creating"),
    ],
    ids=["a reply", "waiting"],
)
def test_a_bug_in_showing_progress_loses_no_member_of_a_batch(project, aws, target, text):
    apply(project, aws, record("old", "www", "A", "192.0.2.1"))
    write(project, record("new", "www", "CNAME", "example.org"))
    (project.dir / "armed").touch()

    assert_reported(start(project, target, text))

    # A wait may be announced before the batch has left, which then stays unsent.
    unsent = [(["old"], ["www A"])] * (text == "Creating")
    assert (labels(project), list(live(aws))) in [(["new"], ["www CNAME"]), *unsent]


def test_a_bug_in_one_plugin_call_keeps_the_create_beside_it_and_starts_no_other(project, tmp_path):
    things = Things(project, tiny := Tiny(tmp_path / "tiny"))
    things.write(thing("a", 'fault = "slow"'), thing("b"), thing("c", "depends_on = [tiny_thing.a]"))
    running = start(project, "trueup.providers.plugin.objects:apply", "name='b'", "-parallelism=2")
    wait_until(lambda: tiny.writes)
    strike(project)
    tiny.release()

    assert_reported(running)

    assert (tiny.writes, things.stored) == (["create a"], [("a", "current")])
