"""One change to a zone, on one backend, and what must hold after any run that takes part in it."""

import json
import re
import signal
import threading
from contextlib import contextmanager, suppress
from itertools import count

from tests.backends import faults
from tests.backends.policies import UNRESTRICTED

ZONE = "example.com"
# The change creates, updates and deletes. Only the journal tells the next run that `api` is its own.
OLD = {"www": "192.0.2.1", "ftp": "192.0.2.2"}
NEW = {"www": "192.0.2.3", "api": "192.0.2.4"}

CONFIGURATION = """
variable "hosts" { type = map(string) }
variable "fails" { default = false }

resource "aws_route53_zone" "main" { name = "example.com" }

resource "aws_route53_record" "host" {
  for_each = var.hosts
  zone_id  = aws_route53_zone.main.zone_id
  name     = each.key
  type     = "A"
  ttl      = 60
  records  = [each.value]
}

resource "terraform_data" "failing" {
  count      = var.fails ? 1 : 0
  depends_on = [aws_route53_record.host]
  provisioner "local-exec" { command = "exit 1" }
}
"""


def apply(hosts, *flags):
    return "apply", "-auto-approve", "-input=false", f"-var=hosts={json.dumps(hosts)}", *flags


class Run:
    """A run that a server's thread may signal, even before the test has learned its id."""

    def __init__(self, clock):
        self.clock = clock
        self.signals, self.has_ended, self._has_started = [], False, threading.Event()

    def complete(self, project, command, env):
        self._running = project.start(*command, env=env, stdin="")
        self._has_started.set()
        try:
            return self._running.wait()
        finally:
            self.has_ended = True
            self._running.close()

    def send_signal(self, number):
        self._has_started.wait()
        self.signals.append(number)
        with suppress(ProcessLookupError):
            self._running.send_signal(number)


class Stage:
    def __init__(self, project, aws, backend, clock):
        self.aws, self.backend, self._clock = aws, backend, clock
        self._root, self._numbers = project, count()

    def reset(self, policy=UNRESTRICTED):
        """An empty account, an empty backend and a new folder."""
        self.aws.reset()
        self.policy, self.transcript = policy, ""
        self.project = self.new_folder()
        self.backend.reset(self.project.dir)
        self.backend.enforce(policy)
        if self.backend.needs_init:
            self.succeed("init")

    def move_if_shared(self):
        """Goes on from another machine, where the backend promises that this works."""
        if self.backend.shares_journal and self.policy.takes_journal:
            self.project = self.new_folder()

    def new_folder(self):
        project = self._root.at(str(next(self._numbers)))
        project.env |= self.backend.env
        project.write("main.tf", self.backend.block + CONFIGURATION)
        return project

    def succeed(self, *command):
        result = self.project.run(*command)
        self._note(command, result)
        assert result.code == 0, self.transcript
        assert not self.backend.is_locked(), self.transcript
        return result

    def attempt(self, command, signal_at_write=None, host="", point=None, fault=None):
        """Runs the command, and then those that it names to clear what it left. `points` gets its requests.

        The signal comes after the first write to Route 53 that names the host.
        """
        run = Run(self._clock)
        if signal_at_write:
            self.aws.fault(
                "ChangeResourceRecordSets",
                lambda _: run.send_signal(signal_at_write),
                after=True,
                match=lambda request: f"{host}.{ZONE}".encode() in request.body,
            )
        result = run.complete(self.project, command, self.backend.watch(run, point, fault))
        self.points, has_struck = self.backend.stop_watching()
        self.aws.clear_faults()
        self._note(command, result)
        assert has_struck == bool(fault), f"The fault never struck: {self.points}\n{self.transcript}"
        assert "Traceback" not in result.output and "Unexpected failure" not in result.output, self.transcript
        was_signalled_twice = fault is faults.SIGNAL and signal_at_write in run.signals
        self.was_cut_short = was_signalled_twice or result.code == -signal.SIGKILL
        if not self.was_cut_short:
            assert result.code >= 0, self.transcript
            self._check_leftovers(result, fault)
        with self._as_administrator():
            self._clear_leftovers(result)
        return result

    def _check_leftovers(self, result, fault):
        is_unsaved = (self.project.dir / "errored.tfstate").exists()
        if fault is None or fault is faults.SIGNAL:
            assert not is_unsaved and not self.backend.is_locked(), self.transcript
        if is_unsaved:
            assert result.code == 1 and "errored.tfstate" in result.text, self.transcript
            assert self.backend.is_locked() or not self.backend.stays_locked_if_unsaved, self.transcript
        if self.backend.is_locked():
            assert result.code == 1 and "trueup force-unlock" in result.text, self.transcript

    def _clear_leftovers(self, result):
        push = re.search(r"trueup (state push .*errored.tfstate)", result.output)
        if self.backend.is_locked() and not (push and self.backend.stays_locked_if_unsaved):
            advice = self.project.run("state", "rm", "nothing.here") if self.was_cut_short else result
            lock_id = re.search(r"trueup force-unlock ([\w/-]+)", advice.text)
            assert lock_id, advice.output
            self.succeed("force-unlock", "-force", lock_id[1])
        if push and (self.project.dir / "errored.tfstate").exists():
            self.succeed(*push[1].split())

    @contextmanager
    def _as_administrator(self):
        """Only where the policy is a token's: HCP Terraform keeps force-unlock for a workspace's admins."""
        self.backend.enforce(self.policy if self.backend.shares_journal else UNRESTRICTED)
        yield
        self.backend.enforce(self.policy)

    def _note(self, command, result):
        self.transcript += f"\n$ trueup {' '.join(command)}\n{result.output}[exit {result.code}]\n"

    def published(self):
        records = self.aws.records(ZONE, apex=False) if self.aws.zones() else {}
        return {name.partition(".")[0]: address for (name, _), (address,) in records.items()}

    def stored(self):
        resources = json.loads(self.backend.stored() or "{}").get("resources", ())
        instances = [
            each for resource in resources if resource["name"] == "host" for each in resource["instances"]
        ]
        return {each["index_key"]: each["attributes"]["records"][0] for each in instances}

    def assert_settled(self, hosts):
        assert self.aws.zones() == [ZONE], self.transcript
        assert self.published() == hosts, self.transcript
        assert self.stored() == hosts, self.transcript
