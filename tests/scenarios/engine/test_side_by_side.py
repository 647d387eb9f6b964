"""Work runs side by side, on a bounded number of threads."""

import signal
import subprocess
import sys
from itertools import accumulate

import pytest

from tests.support.processes import wait_until
from trueup.sandbox.wire import Reply

UNTHROTTLED = {"TRUEUP_ROUTE53_REQUEST_RATE": "1e6", "TRUEUP_ROUTE53_CHANGE_RATE": "1e6"}
linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a limit on address space")


def zones(count):
    return f"""
    resource "aws_route53_zone" "all" {{
      for_each = toset([for n in range({count}) : "z${{n}}.example"])
      name     = each.key
    }}
    resource "aws_route53_record" "www" {{
      for_each = aws_route53_zone.all
      zone_id  = each.value.zone_id
      name     = "www"
      type     = "A"
      ttl      = 60
      records  = ["192.0.2.1"]
    }}
    """


def apply_under(project, limits):
    command = ["sh", "-c", f'{limits}; exec "$0" -m trueup apply -auto-approve', sys.executable]
    environment = project.environment(UNTHROTTLED)
    return subprocess.run(command, cwd=project.dir, env=environment, capture_output=True, text=True)


@linux
@pytest.mark.thorough
def test_500_new_zones_fit_in_3_gigabytes_of_address_space(project, aws):
    aws.unthrottle()
    aws.insync_delay = 0.2
    project.write("main.tf", zones(500))
    result = apply_under(project, "ulimit -v 3000000")
    assert result.returncode == 0, result.stderr
    assert (len(aws.zones()), len(aws.log.batches)) == (500, 500)
    assert [len(resource["instances"]) for resource in project.state()["resources"]] == [500, 500]


@linux
def test_a_thread_that_cannot_start_is_an_error(project, aws):
    project.write("main.tf", zones(2))
    result = apply_under(project, "ulimit -s 4000000; ulimit -v 3000000")  # no thread's stack fits
    assert result.returncode == 1
    assert "Could not start a thread" in result.stderr and "Traceback" not in result.stderr
    assert aws.log.writes == []


def test_every_zone_is_written_while_the_others_are_still_pending(project, aws):
    """Nothing is INSYNC until all 40 are sent, so a wait that held a thread would never end."""
    aws.unthrottle()
    project.write("main.tf", zones(40))
    info = "<ChangeInfo><Id>{}</Id><Status>PENDING</Status></ChangeInfo>"

    def hold(request):
        if aws.log.counts["CreateHostedZone"] == 40 and len(aws.log.batches) in (0, 40):
            return None
        body = info.format(request.path.rpartition("/")[2])
        return Reply(200, f"<GetChangeResponse>{body}</GetChangeResponse>".encode())

    aws.insync_delay = 0.01
    aws.fault("GetChange", hold, times=None)
    project.apply(env=UNTHROTTLED, check=False)
    assert len(aws.log.batches) == 40 and aws.log.counts["GetChange"] >= 80


def hooks(command):
    return f"""
    resource "terraform_data" "hook" {{
      count = 6
      provisioner "local-exec" {{ command = "{command}" }}
    }}
    """


def test_provisioners_obey_parallelism(project):
    # The first waits for a second, so two must run at once.
    wait = "until [ $(grep -c + trace) -ge 2 ]; do sleep 0.02; done"
    project.write("main.tf", hooks(f"echo + >>trace; {wait}; sleep 0.1; echo - >>trace"))
    project.apply("-parallelism=2", check=False)
    steps = [1 if sign == "+" else -1 for sign in (project.dir / "trace").read_text().split()]
    assert (len(steps), max(accumulate(steps))) == (12, 2)


@pytest.mark.parametrize("interrupts", [1, 2])
def test_an_interrupt_starts_no_queued_provisioner_and_a_second_ends_the_run(project, interrupts):
    project.write("main.tf", hooks("echo + >>trace; until [ -e go ]; do sleep 0.02; done"))
    running = project.start("apply", "-auto-approve", "-parallelism=1")
    wait_until((project.dir / "trace").exists)
    running.send_signal(signal.SIGINT)
    running.expect("Interrupt")
    if interrupts == 2:
        running.send_signal(signal.SIGINT)
        wait_until(lambda: not running.is_running)
    (project.dir / "go").touch()
    assert running.wait().code == 1
    assert (project.dir / "trace").read_text() == "+\n"
