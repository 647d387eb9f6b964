"""The commands that read and edit a local state, and workspaces."""

import json

import pytest

from tests.support.project import ok, refused
from tests.unit.state.samples import FULL, ids, resource, state_text

STATE = "terraform.tfstate"
SAMPLE = state_text(
    resource("one"),
    resource("many", 0, 1, 10, 2),
    resource("keyed", "a", "b.c"),
    resource("x", module="module.plain"),
    resource("x", module="module.plain.module.inner"),
    resource("x", module='module.each["a"]'),
    resource("x", module='module.each["b"]'),
)
DATA = """
resource "terraform_data" "a" { input = terraform.workspace }
output "id" { value = terraform_data.a.id }
output "input" { value = terraform_data.a.output }
"""


def layout(project):
    return {
        (found.get("module"), found["name"], i.get("index_key")): (i["attributes"]["id"], i.get("status"))
        for found in project.state()["resources"]
        for i in found["instances"]
    }


@pytest.mark.real
@pytest.mark.thorough
@pytest.mark.parametrize(
    "command",
    [
        "state list",
        "state list module.each terraform_data.many[1] module.plain",
        "state list -id=many10",
        "state list terraform_data.absent",
        "state mv terraform_data.many module.new.terraform_data.b",
        "state mv terraform_data.one terraform_data.many[3]",
        'state mv terraform_data.keyed["b.c"] terraform_data.single',
        'state mv module.plain module.each["c"]',
        "state mv module.plain module.plain.module.deeper",
        "state mv module.each module.renamed",
        'state mv module.each["a"] module.plain',
        "state mv terraform_data.one terraform_data.many[0]",
        "state mv terraform_data.many terraform_data.b[0]",
        "state mv terraform_data.one null_resource.one",
        "state mv -dry-run terraform_data.one terraform_data.b",
        "state rm module.each terraform_data.many[1]",
        "state rm -dry-run module.plain",
        "state rm terraform_data.absent",
        "taint terraform_data.many[1]",
        "taint terraform_data.many",
        "untaint terraform_data.one",
    ],
)
def test_a_command_does_what_terraform_does(project, terraform, command):
    outcomes = []
    for tool in (project, terraform):
        project.write(STATE, SAMPLE)
        result = tool.run(*command.split())
        said = result.stdout.splitlines() if result.code == 0 else []
        outcomes.append((result.code, said if "list" in command else sorted(said), layout(project)))
    assert outcomes[0] == outcomes[1]


def test_a_move_takes_old_objects_and_dependents_along(project):
    old = resource("a")
    old["instances"] += resource("a", deposed="00c0ffee")["instances"]
    project.write(STATE, state_text(old, resource("user", dependencies=["terraform_data.a"])))
    ok(project, "state", "mv", "terraform_data.a", "terraform_data.b")
    moved, user = project.state()["resources"]
    assert (moved["name"], [i.get("deposed") for i in moved["instances"]]) == ("b", [None, "00c0ffee"])
    assert user["instances"][0]["dependencies"] == ["terraform_data.b"]


def test_every_edit_keeps_its_own_backup(project):
    project.write(STATE, SAMPLE)
    for name in ("one", "many", "keyed"):
        ok(project, "state", "rm", f"terraform_data.{name}")
    backups = sorted(project.dir.glob(f"{STATE}.*.backup"))
    assert [json.loads(path.read_text())["serial"] for path in backups] == [3, 4, 5]
    assert backups[0].read_text() == SAMPLE


def test_objects_move_between_pulled_files_whatever_the_backend(project, aws):
    project.write("main.tf", 'terraform {\n backend "s3" {}\n}')
    paths = (
        project.write("old.tfstate", state_text(resource("a"), resource("b"))),
        project.dir / "new.tfstate",
    )
    ok(project, "state", "mv", "-state=old.tfstate", "-state-out=new.tfstate", *["terraform_data.b"] * 2)
    old, new = (json.loads(path.read_text()) for path in paths)
    assert (ids(old), ids(new)) == (["a"], ["b"])
    assert new["lineage"] not in ("", old["lineage"])
    assert aws.log.requests == []


def test_a_named_file_that_cannot_be_saved_is_not_to_be_pushed(project):
    project.write("other", SAMPLE)
    message = refused(project, "state", "rm", "-state=other", "-backup=absent/backup", "module.each")
    assert message.endswith("cp errored.tfstate other")


def test_replace_provider(project):
    project.write(STATE, FULL.decode())
    arguments = "state", "replace-provider", "registry.opentofu.org/hashicorp/aws", "example.com/fork/aws"
    ok(project, *arguments, stdin="no\n")
    assert ok(project, "state", "pull") == FULL.decode()
    ok(project, *arguments, stdin="yes\n")
    expected = FULL.decode().replace(*arguments[2:]).replace('"serial": 41', '"serial": 42')
    assert ok(project, "state", "pull") == expected


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"lineage": "other"}, "lineage"), ({"serial": 2}, "stored state is newer"), ({}, "the same serial")],
)
def test_push_overwrites_only_what_is_older(project, fields, cause):
    project.write(STATE, SAMPLE)
    project.write("new", state_text(resource("a"), **fields))
    assert cause in refused(project, "state", "push", "new")
    assert (project.dir / STATE).read_text() == SAMPLE
    ok(project, "state", "push", "-force", "new")
    assert ids(project.state()) == ["a"]
    assert project.state()["lineage"] == fields.get("lineage", "first")


def test_push_from_the_input(project):
    project.write(STATE, SAMPLE)
    assert "damaged" in refused(project, "state", "push", "-force", "-", stdin="")
    ok(project, "state", "push", "-", stdin=state_text(resource("a"), serial=9))
    assert (ids(project.state()), project.state()["serial"]) == (["a"], 9)


def test_a_damaged_state_stops_every_command_until_it_is_restored(project):
    project.write("main.tf", DATA)
    project.write(STATE, SAMPLE[:200])
    for command in (
        "plan",
        "apply -auto-approve",
        "output",
        "show",
        "state pull",
        "state rm module.each",
        "init",
    ):
        assert "The state is damaged" in refused(project, *command.split())
    assert sorted(path.name for path in project.dir.rglob("*") if path.is_file()) == ["main.tf", STATE]
    assert (project.dir / STATE).read_text() == SAMPLE[:200]
    ok(project, "state", "push", "-force", "-", stdin=SAMPLE)
    assert len(ids(project.state())) == 11


def test_an_emptied_state_beside_its_backup_is_not_taken_for_none(project):
    project.write("main.tf", DATA)
    project.write(STATE, "")
    assert not project.plan().is_empty
    project.write(f"{STATE}.backup", SAMPLE)
    assert f"{STATE} is empty, but {STATE}.backup is not" in refused(project, "apply", "-auto-approve")
    (project.dir / STATE).unlink()
    project.apply()


def test_edits_wait_for_an_interrupted_run_to_be_finished(project):
    project.write(STATE, SAMPLE)
    project.write(f"{STATE}.journal", '{"version":1,"lineage":"first","serial":3,"entry":{}}\n')
    for command in ("state rm module.each", "state mv module.plain module.b", "taint terraform_data.one"):
        assert "An interrupted run is unfinished" in refused(project, *command.split())


def test_a_tainted_instance_is_replaced(project):
    project.write("main.tf", DATA)
    project.apply()
    first = project.output("id")
    ok(project, "taint", "terraform_data.a")
    assert "(tainted)" in ok(project, "state", "show", "terraform_data.a")
    ok(project, "untaint", "terraform_data.a")
    assert project.plan().is_empty
    ok(project, "taint", "-allow-missing", "terraform_data.b")
    ok(project, "taint", "terraform_data.a")
    project.apply()
    assert project.output("id") != first


def test_show_hides_what_is_sensitive(project):
    project.write(
        "main.tf", 'resource "terraform_data" "a" { triggers_replace = ["open", sensitive("hunter2")] }'
    )
    project.apply()
    shown = ok(project, "state", "show", "terraform_data.a")
    assert '"open"' in shown and "hunter2" not in shown
    assert "No instance found" in refused(project, "state", "show", "terraform_data.a[0]")


def test_each_workspace_has_its_own_state(project):
    project.write("main.tf", DATA)
    project.apply()
    ok(project, "workspace", "new", "staging")
    project.apply()
    assert (project.dir / "terraform.tfstate.d/staging" / STATE).exists()
    assert ok(project, "workspace", "list").splitlines() == ["  default", "* staging", ""]
    assert project.output("input") == "staging"
    assert ok(project, "output", "-raw", "input", env={"TF_WORKSPACE": "default"}) == "default"

    assert "active workspace" in refused(project, "workspace", "delete", "staging")
    ok(project, "workspace", "select", "default")
    assert "terraform_data.a" in refused(project, "workspace", "delete", "staging")
    project.destroy(env={"TF_WORKSPACE": "staging"})
    ok(project, "workspace", "delete", "staging")
    assert ok(project, "workspace", "list").split() == ["*", "default"]


def test_mistakes_with_workspaces(project):
    project.write("copy", SAMPLE)
    ok(project, "workspace", "new", "-state=copy", "staging")
    assert len(ok(project, "state", "list").split()) == 11
    assert "already exists" in refused(project, "workspace", "new", "staging")
    assert 'Did you mean "staging"?' in refused(project, "workspace", "select", "stagin")
    assert "TF_WORKSPACE" in refused(
        project, "workspace", "select", "default", env={"TF_WORKSPACE": "staging"}
    )
    assert "Invalid workspace name" in refused(project, "workspace", "new", "..")
    assert "Invalid workspace name" in refused(project, "state", "list", env={"TF_WORKSPACE": "../x"})
    ok(project, "workspace", "select", "-or-create", "other")
    assert "nothing manages them now" in ok(project, "workspace", "delete", "-force", "staging")


def test_the_data_folder_can_be_elsewhere(project):
    project.env["TF_DATA_DIR"] = "../data"
    project.write("main.tf", 'terraform {\n backend "local" {}\n}\n' + DATA)
    ok(project, "init", "-backend-config=workspace_dir=spaces")
    ok(project, "workspace", "new", "blue")
    project.apply()
    assert sorted(path.name for path in project.dir.iterdir()) == ["main.tf", "spaces"]
    assert ok(project, "workspace", "show", env={"TF_DATA_DIR": None}) == "default\n"
