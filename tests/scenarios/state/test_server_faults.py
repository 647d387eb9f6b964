"""State servers that fail, lose their replies or lie, and signals that come in the middle of a request."""

import io
import json
import signal
import zipfile

import pytest

from tests.scenarios.state.test_shared_state import DATA, ZONE, holding_the_lock
from tests.scenarios.state.test_state_servers import cloud, gitlab, hcp, http, remote
from tests.support.project import ok, refused
from tests.unit.state.samples import state_text

__all__ = ["gitlab", "hcp"]

PAGE = (200, b"<!DOCTYPE html><html>Sign in</html>", ("Content-Type", "text/html"))
SAVE = {"http": ("POST", "/state"), "remote": ("POST", "/state-versions")}
LOCK = {"http": ("POST", "/lock"), "remote": ("POST", "/lock")}
UNLOCK = {"http": ("DELETE", "/lock"), "remote": ("POST", "/unlock")}


class Place:
    """Where the project keeps its state."""

    def __init__(self, kind, project, gitlab, hcp):
        self.kind, self._gitlab, self.workspace = kind, gitlab, hcp.add("dns")
        self.server = gitlab if kind == "http" else hcp
        project.write("backend.tf", http(gitlab) if kind == "http" else remote(hcp))
        project.write("main.tf", DATA)

    def fault(self, request, what, times=1):
        self.server.fault(*request[self.kind], what, times)

    @property
    def is_locked(self):
        return bool(self._gitlab.lock or self.workspace.holder)

    @property
    def resources(self):
        return json.loads(self._gitlab.state or self.workspace.state)["resources"]


@pytest.fixture(params=["http", "remote"])
def place(request, project, gitlab, hcp):
    return Place(request.param, project, gitlab, hcp)


only_hcp = pytest.mark.parametrize("place", ["remote"], indirect=True)
only_http = pytest.mark.parametrize("place", ["http"], indirect=True)


def journals(project):
    return list(project.dir.glob(".terraform/trueup/*/journal"))


def fail_the_save_after_a_zone(project, place, aws, reply):
    project.write("main.tf", ZONE)
    aws.fault("CreateHostedZone", lambda *_: place.fault(SAVE, reply, times=9), after=True)
    message = refused(project, "apply", "-auto-approve")
    place.server.mend()
    return message


@pytest.mark.parametrize("what", [(503, b""), "drop"], ids=["503", "drop"])
def test_one_fault_at_the_lock_the_save_and_the_unlock_does_no_harm(project, place, what):
    for request in (LOCK, SAVE, UNLOCK):
        place.fault(request, what)
    project.apply(check=False)
    assert place.resources and not place.is_locked


@pytest.mark.parametrize("reply", [PAGE, (200, b"")], ids=["page", "empty"])
def test_a_save_that_is_answered_and_not_stored_keeps_the_journal(project, place, aws, reply):
    message = fail_the_save_after_a_zone(project, place, aws, reply)
    assert "trueup state push errored.tfstate" in message and "The journal is kept" in message
    assert journals(project) and place.is_locked == (place.kind == "remote")
    ok(project, "state", "push", "errored.tfstate")
    project.apply()
    assert aws.zones() == ["example.com"] and not journals(project) and not place.is_locked


@only_hcp
def test_a_kept_lock_yields_only_to_a_push_that_is_stored(project, place, aws):
    assert "stays locked" in fail_the_save_after_a_zone(project, place, aws, (403, b""))
    assert "could not save its state" in refused(project, "plan")
    project.write("other.tfstate", state_text(lineage="another"))
    refused(project, "state", "push", "other.tfstate")
    assert place.is_locked
    place.workspace.reason = "another run, with the same token"
    assert "locked by another run" in refused(project, "state", "push", "errored.tfstate")


@only_hcp
def test_a_server_that_gives_no_reasons_is_cleared_by_the_commands_that_are_named(project, place, aws):
    place.server.gives_reasons = False
    message = fail_the_save_after_a_zone(project, place, aws, (403, b""))
    for command in ("state push -lock=false errored.tfstate", "force-unlock acme/dns"):
        assert f"trueup {command}" in message and place.is_locked
        ok(project, *command.split(), stdin="yes\n")
    project.apply()
    place.fault(LOCK, "drop")
    assert "may have left the state locked" in refused(project, "plan")


@only_hcp
def test_the_lock_of_another_run_with_the_same_token_is_not_released(project, place):
    running = holding_the_lock(project, 1)
    place.workspace.reason = "another run"
    running.type("yes\n")
    assert "Another run has taken the lock" in running.wait().text
    assert place.is_locked and place.workspace.state is None


@only_hcp
def test_a_watch_is_not_shut_out_by_the_lock_that_it_kept(project, place, aws):
    fail_the_save_after_a_zone(project, place, aws, (403, b""))
    ok(project, "force-unlock", "-force", "acme/dns")
    place.fault(SAVE, (403, b""))
    watch = project.start("watch", "-auto-approve", "-interval=1s")
    watch.expect("Failed to save the state")
    watch.expect("The errors have ended")
    watch.send_signal(signal.SIGTERM)
    watch.wait()
    assert place.resources and not place.is_locked


@only_http
def test_a_lock_that_is_never_answered_is_named(project, place):
    place.fault(LOCK, "drop", times=9)
    message = refused(project, "plan")
    assert f"trueup force-unlock {place.server.lock['ID']}" in message


@only_http
@pytest.mark.parametrize("request_", [LOCK, UNLOCK], ids=["lock", "unlock"])
def test_a_page_is_not_taken_for_a_lock_or_its_release(project, place, request_):
    place.fault(request_, PAGE)
    assert "sign-in" in refused(project, "plan")


@only_http
def test_a_server_may_store_the_json_and_not_its_bytes(project, place):
    def reformat():
        place.server.state = json.dumps(json.loads(place.server.state), sort_keys=True).encode()

    project.write("main.tf", ZONE)
    place.fault(SAVE, reformat, times=9)
    project.apply()


def signalled(project, place, request, *arguments, signals=(signal.SIGTERM,)):
    """Runs the command, and signals it when the server has done the request and not yet answered."""

    def strike():
        running = project.running
        running.send_signal(signals[0])
        running.expect("Interrupted. Waiting")
        for number in signals[1:]:
            running.send_signal(number)

    place.fault(request, strike)
    return project.start(*arguments).wait()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_while_the_lock_is_taken_releases_it(project, place, number):
    result = signalled(project, place, LOCK, "apply", "-auto-approve", signals=[number])
    assert result.code == 1 and not place.is_locked and "force-unlock" not in result.text


def test_a_signal_ends_the_wait_for_a_lock_and_leaves_it_alone(project, place):
    holder = holding_the_lock(project, 1)
    waiting = project.start("state", "rm", "-lock-timeout=10m", "terraform_data.a")
    waiting.expect("Waiting for the state lock")
    waiting.send_signal(signal.SIGTERM)
    assert waiting.wait().code == 1 and "force-unlock" not in waiting.output and place.is_locked
    holder.type("yes\n")
    assert holder.wait().code == 0


def test_a_second_signal_abandons_a_save_and_names_the_file(project, place):
    project.apply(check=False)
    result = signalled(project, place, SAVE, "state", "rm", "terraform_data.a", signals=[signal.SIGINT] * 2)
    assert result.code == 1 and "trueup state push errored.tfstate" in result.text
    ok(project, "state", "push", "errored.tfstate")
    assert not place.is_locked


def test_a_second_signal_abandons_the_lock_and_names_it(project, place):
    result = signalled(project, place, LOCK, "plan", signals=[signal.SIGTERM] * 2)
    assert result.code == 1 and place.is_locked and "trueup force-unlock" in result.text


def test_a_signal_while_an_edit_is_saved_lets_it_end(project, place):
    project.apply(check=False)
    result = signalled(project, place, SAVE, "state", "rm", *ok(project, "state", "list").split())
    assert result.code == 1 and place.resources == [] and not place.is_locked
    assert "The state was saved" in result.text and not list(project.dir.glob("errored*"))


def test_a_signal_while_the_lock_is_released_does_not_fail_an_apply(project, place):
    assert signalled(project, place, UNLOCK, "apply", "-auto-approve").code == 0
    assert place.resources and not place.is_locked


def test_a_workspace_is_deleted_safely_unless_forced(project, hcp):
    project.write("main.tf", remote(hcp, 'prefix = "d-"'))
    for name in ("empty", "filling", "forced"):
        hcp.add(f"d-{name}")
    ok(project, "workspace", "delete", "empty")

    def fill():
        hcp.workspaces["d-filling"].state = b'{"resources": [{"mode": "managed"}]}'

    hcp.fault("POST", "/unlock", fill)
    assert "still managing resources" in refused(project, "workspace", "delete", "filling")
    assert not any(method == "DELETE" for method, _ in hcp.requests)
    hcp.fault("DELETE", "", "drop")
    ok(project, "workspace", "delete", "-force", "forced")
    assert list(hcp.workspaces) == ["d-filling"]


@pytest.mark.parametrize(
    ("mode", "version", "fits"),
    [
        ("local", "0.13.0", True),
        ("remote", "latest", True),
        ("remote", "1.15.0", True),
        ("remote", ">= 1.5", True),
        ("remote", "1.5.0", False),
        ("remote", "1.16.0", False),
        ("remote", "~> 1.5.0", False),
    ],
)
def test_an_edit_checks_the_version_of_a_workspace_that_runs_remotely(project, hcp, mode, version, fits):
    hcp.add("dns", mode, version=version)
    project.write("main.tf", remote(hcp))
    assert project.run("taint", "-allow-missing", "a_b.c").code == (0 if fits else 1)
    ignored = ok(project, "taint", "-ignore-remote-version", "-allow-missing", "a_b.c")
    assert ("Incompatible Terraform version" in ignored) != fits


def test_a_state_moves_to_a_workspace_of_another_version_only_on_request(project, hcp):
    project.write("main.tf", DATA)
    project.apply(check=False)
    workspace = hcp.add("dns", "remote", version="1.5.7")
    project.write("backend.tf", remote(hcp))
    assert "-ignore-remote-version" in refused(project, "init", "-force-copy") and not workspace.state
    ok(project, "init", "-force-copy", "-ignore-remote-version")
    assert workspace.state


@pytest.mark.parametrize("block", [cloud, remote])
def test_localterraform_com_is_the_host_of_the_backend(project, hcp, block):
    hcp.services["modules.v1"] = "/modules/"
    hcp.fault("GET", "/acme/zone/aws/versions", (200, {"modules": [{"versions": [{"version": "1.0.0"}]}]}))
    hcp.fault("GET", "/1.0.0/download", (204, b"", ("X-Terraform-Get", "/zone.zip")))
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("main.tf", 'output "name" { value = "fetched" }')
    hcp.fault("GET", "/zone.zip", (200, archive.getvalue()))
    module = 'module "zone" { source = "localterraform.com/acme/zone/aws" }\n'
    project.write("main.tf", block(hcp) + module + 'output "name" { value = module.zone.name }')
    ok(project, "init")
    project.apply(check=False)
    assert project.output("name") == "fetched"
