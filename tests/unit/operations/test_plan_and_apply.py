"""Whole runs in this process, on a thread that can have no signal handler, with a silent view."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from trueup.engine.plans.model import Options
from trueup.engine.runtime.events import Observer
from trueup.engine.settling import Obstacle
from trueup.environment import Environment
from trueup.operations import plan_and_apply as operations
from trueup.operations.plan_and_apply import Result
from trueup.project.project import Project
from trueup.project.view import Totals, View

# The record's keys are known only once the zone exists, so it takes a further round.
CONFIG = """
variable "ip" {}
resource "aws_route53_zone" "main" { name = "example.com" }
resource "aws_route53_record" "www" {
  for_each = toset([aws_route53_zone.main.zone_id])
  zone_id  = each.key
  name     = "www"
  type     = "A"
  ttl      = 60
  records  = [var.ip]
}
output "ip" { value = var.ip }
"""


class RecordingView(Observer):
    """Notes each call that the protocol has, and gives the answers that it was made with."""

    def __init__(self, **answers):
        self.answers = {"ask_variable": "192.0.2.1", "progress": nullcontext(self), **answers}
        self.calls, self.done = {}, []

    def __getattr__(self, name):
        assert hasattr(View, name)

        def note(*arguments, **options):
            if name != "diagnostics" or arguments[0]:
                self.calls.setdefault(name, []).append((*arguments, *options.values()))
            answer = self.answers.get(name)
            return answer() if callable(answer) else answer

        return note

    def finished(self, address, operation, id):
        self.done.append((operation, address.type))


@pytest.fixture
def start(tmp_path, aws, capfd):
    (tmp_path / "main.tf").write_text(CONFIG)

    def start(**answers):
        return Project(RecordingView(**answers), Environment.read(tmp_path), interactive=True)

    yield start
    assert capfd.readouterr() == ("", "")


def on_a_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def test_a_plan_and_an_apply_with_a_further_round(start, aws):
    planning = start()
    plan = on_a_thread(operations.plan, planning, Options())
    assert planning.view.calls["planned"] == [(plan,)]
    assert aws.zones() == []

    run = start(ask_to_apply=True, ask_to_apply_round=True)
    assert on_a_thread(operations.apply, run, Options(), False) is Result.DONE

    assert list(run.view.calls) == [
        *("ask_variable", "progress", "planned", "ask_to_apply", "applying"),
        *("round_planned", "ask_to_apply_round", "applied", "outputs"),
    ]
    assert run.view.calls["applied"] == [(Totals(0, 2, 0, 0, 0), False, True)]
    assert [type for operation, type in run.view.done if operation == "create"] == [
        "aws_route53_zone",
        "aws_route53_record",
    ]
    assert aws.resolve("www.example.com") == ["192.0.2.1"]
    assert on_a_thread(operations.plan, start(), Options()).is_empty


def test_a_round_that_is_refused_is_left_over(start, aws):
    run = start(ask_to_apply=True, ask_to_apply_round=False)
    assert on_a_thread(operations.apply, run, Options(), False) is Result.WORK_LEFT
    [(further, obstacle, _)] = run.view.calls["work_left_over"]
    assert [change.address.name for change in further.pending] == ["www"]
    assert obstacle is Obstacle.NOT_APPROVED
    assert aws.records("example.com", apex=False) == {}


def test_a_run_is_stopped_without_a_signal(start, aws):
    run = start(applying=lambda: on_a_thread(run.interrupt))
    assert on_a_thread(operations.apply, run, Options(), True) is Result.FAILED
    assert "interrupted" in run.view.calls
    assert aws.zones() == []
