"""One state, shared between machines, backends and tools."""

import json
import signal

import pytest

from tests.support.project import ok, refused
from tests.unit.state.samples import Remote, ids, resource, state_text

DATA = """
variable "run" { default = "1" }
resource "terraform_data" "a" {
  for_each = toset(["x", "<y>"])
  input    = { run = var.run, third = 1 / 3, secret = sensitive("s") }
  lifecycle { create_before_destroy = true }
}
resource "terraform_data" "b" { input = terraform_data.a["x"].id }
output "run" { value = var.run }
"""
ZONE = 'resource "aws_route53_zone" "z" { name = "example.com" }'
FILE_LOCK, TABLE_LOCK = "use_lockfile = true", 'dynamodb_table = "locks"'
BOTH_LOCKS = f"{FILE_LOCK}\n{TABLE_LOCK}"


def backend(type, body=""):
    return f'terraform {{\n backend "{type}" {{\n{body}\n}}\n}}\n'


def s3(more=FILE_LOCK, key="dns.tfstate"):
    return backend("s3", f'bucket = "states"\nkey = "{key}"\nuse_path_style = true\n{more}')


def holding_the_lock(tool, run):
    running = tool.start("apply", f"-var=run={run}")
    running.expect("Enter a value")
    return running


@pytest.fixture
def remote(aws):
    return Remote(aws)


@pytest.fixture(params=["terraform", "tofu"])
def other(request):
    return request.getfixturevalue(request.param)


@pytest.mark.real
@pytest.mark.parametrize("block", ["", s3(FILE_LOCK), s3(TABLE_LOCK)], ids=["local", "lockfile", "dynamodb"])
def test_the_tools_take_turns_and_keep_each_other_out(project, other, remote, block):
    project.write("main.tf", block + DATA)
    ok(other, "init")
    for run, (holder, rival) in enumerate([(other, project), (project, other)]):
        running = holding_the_lock(holder, run)
        message = refused(rival, "plan")
        assert "Error acquiring the state lock" in message and "Who:" in message
        running.type("yes\n")
        assert running.wait().code == 0, running.output
        assert rival.plan(run=run).is_empty
    assert remote.locks() == []


@pytest.mark.real
@pytest.mark.parametrize(
    ("first", "second", "key"),
    [
        ("terraform", "project", ""),
        ("tofu", "project", ""),
        ("project", "terraform", ""),
        # OpenTofu trusts a partial block only by its own checksum, so it needs its own init for one.
        ("project", "tofu", 'key = "dns"'),
    ],
)
def test_the_tools_carry_on_from_each_others_data_folder(request, remote, first, second, key):
    first, second = map(request.getfixturevalue, (first, second))
    role = 'assume_role = { role_arn = "arn:aws:iam::123456789012:role/state" }'
    block = backend("s3", f'bucket = "states"\nuse_path_style = true\n{role}\nmax_retries = 2\n{key}')
    first.write("main.tf", block + DATA)
    ok(first, "init", "-backend-config=key=dns")
    ok(first, "workspace", "new", "blue")
    second.apply(check=False)
    ok(second, "init", "-input=false")
    assert first.plan().is_empty
    assert remote.keys() == ["env:/blue/dns"]


@pytest.mark.real
def test_opentofu_initializes_a_partial_block_again_with_no_migration(project, tofu, remote):
    project.write("main.tf", backend("s3", 'bucket = "states"\nuse_path_style = true'))
    for tool in (project, tofu):
        ok(tool, "init", "-input=false", "-backend-config=key=dns")


@pytest.mark.real
def test_terraform_writes_the_same_bytes(project, terraform):
    project.write("main.tf", DATA)
    project.apply()
    ours = (project.dir / "terraform.tfstate").read_text()
    for command in ("taint", "untaint"):
        ok(terraform, command, "terraform_data.b")
    serial = json.loads(ours)["serial"]
    theirs = (project.dir / "terraform.tfstate").read_text()
    assert theirs == ours.replace(f'"serial": {serial}', f'"serial": {serial + 2}')


@pytest.mark.real
def test_each_tool_waits_for_the_other_and_then_sees_its_work(project, terraform):
    project.write("main.tf", DATA)
    project.apply()
    for run, holder, waiter, notice in [
        (2, project, terraform, "Acquiring"),
        (3, terraform, project, "Waiting"),
    ]:
        running = holding_the_lock(holder, run)
        waiting = waiter.start("plan", "-lock-timeout=2m", "-detailed-exitcode", f"-var=run={run}")
        waiting.expect(notice)
        running.type("yes\n")
        assert (running.wait().code, waiting.wait().code) == (0, 0), waiting.output


@pytest.mark.real
def test_each_tool_forces_the_others_lock(project, terraform, remote):
    project.write("main.tf", s3(BOTH_LOCKS) + DATA)
    ok(project, "init")
    for dead, alive in [(project, terraform), (terraform, project)]:
        holding_the_lock(dead, 1).kill()
        ok(alive, "force-unlock", "-force", json.loads(remote.get("dns.tfstate.tflock"))["ID"])
        assert remote.locks() == []


def test_a_dead_runs_lock_needs_its_id_and_a_yes(project, remote):
    project.write("main.tf", s3(BOTH_LOCKS) + DATA)
    holding_the_lock(project, 1).kill()
    id = json.loads(remote.get("dns.tfstate.tflock"))["ID"]
    assert f"trueup force-unlock {id}" in refused(project, "plan", "-lock-timeout=100ms")
    assert not project.plan("-lock=false").is_empty
    assert f"is locked with the id {id}" in refused(project, "force-unlock", "-force", "wrong")
    assert "cancelled" in refused(project, "force-unlock", id, stdin="no\n")
    assert len(remote.locks()) == 2
    ok(project, "force-unlock", id, stdin="yes\n")
    project.apply()


def test_a_terminated_run_gives_its_locks_back(project, remote):
    project.write("main.tf", s3(BOTH_LOCKS) + DATA)
    running = holding_the_lock(project, 1)
    running.send_signal(signal.SIGTERM)
    assert running.wait().code == 1
    assert remote.locks() == []


def test_a_local_lock_ends_with_its_process(project):
    project.write("main.tf", DATA)
    holding_the_lock(project, 1).kill()
    assert "blocks nobody" in refused(project, "force-unlock", "any")
    project.apply()


def test_a_failed_upload_leaves_a_state_to_push(project, remote, aws):
    project.write("main.tf", s3() + DATA)
    project.apply()
    aws.fault(
        "PutObject", "AccessDenied", times=None, match=lambda request: request.path.endswith(".tfstate")
    )
    assert "trueup state push errored.tfstate" in refused(project, "apply", "-auto-approve", "-var=run=2")
    assert (project.dir / "errored.tfstate").stat().st_mode & 0o777 == 0o600
    assert remote.locks() == []
    aws.clear_faults()
    ok(project, "state", "push", "errored.tfstate")
    assert project.plan(run=2).is_empty


def test_backend_config_is_remembered_and_kept_private(project, remote, aws):
    project.write("main.tf", backend("s3", 'key = "overridden"') + DATA)
    project.write("team.hcl", 'bucket = "states"\r\naccess_key = "team"\r\nsecret_key = "hunter2"\r\n')
    assert "-backend-config=bucket=" in refused(project, "plan")
    typo = refused(project, "init", "-backend-config=buckett=states")
    assert 'Did you mean "bucket"?' in typo
    assert "NoSuchBucket" in refused(project, "init", "-backend-config=bucket=absent")
    project.write("broken.hcl", 'secret_key = "hunter2" }')
    assert "hunter2" not in refused(project, "init", "-backend-config=broken.hcl")
    aws.log.clear()

    ok(project, "init", "-backend-config=team.hcl", "-backend-config=key=dns.tfstate")
    ok(project, "init")
    project.apply()
    assert remote.keys() == ["dns.tfstate"]
    assert {request.access_key for request in aws.log.requests} == {"team"}
    assert (project.dir / ".terraform/terraform.tfstate").stat().st_mode & 0o777 == 0o600


def test_a_state_moves_to_s3_to_another_key_and_back(project, remote):
    project.write("main.tf", DATA)
    project.apply()
    project.apply(env={"TF_WORKSPACE": "blue"}, run=2)
    before = project.state()

    project.write("backend.tf", s3(BOTH_LOCKS))
    assert "Backend initialization required" in refused(project, "plan")
    assert "-force-copy" in refused(project, "init", "-input=false")
    assert remote.keys() == []
    ok(project, "init", stdin="yes\n")
    assert remote.keys() == ["dns.tfstate", "env:/blue/dns.tfstate"]
    assert remote.state() == before
    assert not (project.dir / "terraform.tfstate").exists()
    assert json.loads((project.dir / "terraform.tfstate.backup").read_text()) == before

    project.write("backend.tf", s3(key="moved"))
    assert "has changed" in refused(project, "plan")
    assert "-migrate-state" in refused(project, "init")
    ok(project, "init", "-force-copy")
    assert remote.state("moved") == before

    (project.dir / "backend.tf").unlink()
    assert "was removed" in refused(project, "plan")
    ok(project, "init", "-migrate-state", stdin="yes\n")
    assert project.state() == before
    assert project.plan(env={"TF_WORKSPACE": "blue"}, run=2).is_empty
    assert remote.locks() == []


def test_a_state_at_the_destination_is_overwritten_only_on_a_yes(project, remote):
    remote.put(state_text(resource("theirs"), lineage="other").encode())
    project.write("terraform.tfstate", state_text(resource("ours")))
    project.write("main.tf", s3())
    assert "OVERWRITES" in ok(project, "init", stdin="no\n")
    assert ok(project, "state", "list") == "terraform_data.theirs\n"
    assert ids(project.state()) == ["ours"]


def test_reconfigure_copies_nothing(project, remote):
    remote.put(state_text(resource("a")).encode())
    project.write("main.tf", s3())
    ok(project, "init")
    project.write("main.tf", s3(key="new"))
    ok(project, "init", "-reconfigure")
    assert "s3://states/new" in refused(project, "state", "list")


def test_workspaces_in_s3(project, remote):
    project.write("main.tf", s3(BOTH_LOCKS))
    ok(project, "workspace", "new", "blue")
    ok(project, "workspace", "select", "default")
    assert ok(project, "workspace", "list").split() == ["*", "default", "blue"]
    ok(project, "workspace", "delete", "blue")
    assert (remote.keys(), remote.items()) == ([], {})


@pytest.mark.parametrize(
    ("block", "name"),
    [
        (backend("gcs"), '"gcs" backend'),
        (s3('role_arn = "x"'), "assume_role"),
        (s3("acl = var.run"), "var.run"),
    ],
    ids=["type", "argument", "variable"],
)
def test_a_backend_that_cannot_be_honoured_is_refused_at_its_line(project, aws, block, name):
    project.write("main.tf", block + DATA)
    message = refused(project, "apply", "-auto-approve")
    assert name in message and "main.tf line" in message
    assert aws.log.requests == [] and not (project.dir / "terraform.tfstate").exists()


def test_remote_states_are_read_without_a_lock(project, remote, aws):
    def with_output(value):
        return state_text(outputs={"names": {"value": [value], "type": ["list", "string"]}})

    remote.put(with_output("s3").encode(), "env:/blue/dns.tfstate")
    project.write("../network.tfstate", with_output("local"))
    project.write(
        "main.tf",
        """
        variable "workspace" { default = "blue" }
        data "terraform_remote_state" "far" {
          backend   = "s3"
          workspace = var.workspace
          config    = { bucket = "states", key = "dns.tfstate", use_lockfile = true }
        }
        data "terraform_remote_state" "near" {
          backend  = "local"
          config   = { path = "../network.tfstate" }
          defaults = { names = [], more = 1 }
        }
        output "both" {
          value = [data.terraform_remote_state.far.outputs, data.terraform_remote_state.near.outputs]
        }
        """,
    )
    project.apply()
    assert project.output("both") == [{"names": ["s3"]}, {"names": ["local"], "more": 1}]
    assert set(aws.log.counts) == {"GetObject"}
    assert "Unable to find remote state" in refused(project, "plan", "-var=workspace=red")
