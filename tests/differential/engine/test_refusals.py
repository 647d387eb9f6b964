"""Where an error elsewhere in the configuration stops a delete, and where it does not."""

import pytest

from tests.differential.engine.runs import Run

pytestmark = pytest.mark.real


def block(name, body=""):
    return f'resource "terraform_data" "{name}" {{\n{body}\n}}\n'


def condition(kind):
    return f'{kind} {{\ncondition = terraform_data.a.id == ""\nerror_message = "No."\n}}\n'


A, NO_B = block("a"), block("b", "count = 0")
TRIGGERED = NO_B + block("c", "lifecycle { replace_triggered_by = [terraform_data.b[0]] }")
IMPORT = 'import {\nto = terraform_data.b[0]\nid = "x"\n}\n'
REFUSED = {
    "an import without an instance": NO_B + IMPORT,
    "a trigger without an instance": TRIGGERED,
    "a moved object that is still declared": "moved {\nfrom = terraform_data.a\nto = terraform_data.z\n}\n",
    "an index without an instance": NO_B + block("c", "input = terraform_data.b[0].id"),
    "an output that fails": 'output "o" { value = tonumber(terraform_data.a.id) }',
    "a data source that cannot be read": 'data "terraform_remote_state" "d" {\nbackend = "local"\n'
    'config = { path = "missing" }\n}\n',
}
PASSED = {
    "conditions": block("b", f"lifecycle {{\n{condition('precondition')}{condition('postcondition')}}}"),
    "an output's condition": f'output "o" {{\nvalue = 1\n{condition("precondition")}}}',
    "an import": block("b", "count = 1") + IMPORT,
}
CASES = [
    *(pytest.param(text, [], True, id=name) for name, text in REFUSED.items()),
    *(pytest.param(text, [], False, id=name) for name, text in PASSED.items()),
    pytest.param(TRIGGERED, ["-refresh=false"], False, id="no refresh"),
    pytest.param(TRIGGERED, ["-target=terraform_data.a"], False, id="a mistake outside the targets"),
]


@pytest.mark.parametrize(("text", "flags", "is_refused"), CASES)
def test_a_destroy_is_refused_where_terraform_refuses_it(project, terraform, text, flags, is_refused):
    state = Run(project.at("first"), {"main.tf": A}, None, []).state
    for tool in (terraform.at("theirs"), project.at("ours")):
        run = Run(tool, {"main.tf": A + text}, state, ["-destroy", *flags])
        assert (run.result.code, bool(run.state["resources"])) == (is_refused, is_refused), run.result.output


@pytest.mark.parametrize("mode", ["-destroy", "-replace=terraform_data.b[0]"])
@pytest.mark.parametrize(("reader", "code"), [('output "o" { value', 1), ("locals { unread", 0)])
def test_an_index_that_the_targets_leave_unmade_stops_a_delete(project, terraform, mode, reader, code):
    state = Run(project.at("first"), {"main.tf": block("b", "count = 1")}, None, []).state
    files = {"main.tf": block("b", "count = 2") + reader + " = terraform_data.b[1].id }"}
    for tool in (terraform.at("theirs"), project.at("ours")):
        run = Run(tool, files, state, [mode, "-target=terraform_data.b[0]"])
        assert (run.result.code, len(run.deleted)) == (code, 1 - code), run.result.output


@pytest.mark.parametrize("edit", ["count = 0", "count = 1\ntriggers_replace = 1"])
def test_a_destroy_stops_where_an_apply_would_delete_what_is_protected(project, terraform, edit):
    dependent = block("c", "depends_on = [terraform_data.a]")
    state = Run(project.at("first"), {"main.tf": block("a", "count = 1") + dependent}, None, []).state
    files = {"main.tf": block("a", edit + "\nlifecycle { prevent_destroy = true }") + dependent}
    for tool in (terraform.at("theirs"), project.at("ours")):
        run = Run(tool, files, state, ["-destroy", "-target=terraform_data.c"])
        assert "Instance cannot be destroyed" in run.result.stderr
        assert not run.deleted
