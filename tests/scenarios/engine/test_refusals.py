"""What Terraform refuses is refused, and its near neighbours that Terraform accepts are accepted."""

import pytest

from tests.scenarios.engine.stories import A, data, life, module, output
from tests.support.project import ok, refused
from trueup.config.loader import load
from trueup.engine.graph.build import Graph
from trueup.environment import Environment


def block(head, *lines):
    return head + " {\n" + "\n".join(lines) + "\n}\n"


def rule(kind, condition, message='"No."'):
    return block(kind, f"condition = {condition}", f"error_message = {message}")


def check(condition, message='"No."', inner="", name="c"):
    return block(f'check "{name}"', inner, rule("assert", condition, message))


def remote(*lines):
    return block('data "terraform_remote_state" "d"', 'backend = "local"', *lines)


def importing(to, *lines, id='"x"'):
    return block("import", f"to = {to}", f"id = {id}", *lines)


def settings(*lines):
    return block("terraform", *lines)


def needs(*lines):
    return settings(block("required_providers", *lines))


def validated(condition, message='"No."'):
    return block('variable "w"', "default = []", rule("validation", condition, message))


VARIABLES = 'variable "v" { default = "k" }\n' + block('variable "s"', 'default = "k"', "sensitive = true")
CHILD = data("a") + output("o", "1", 'deprecated = "Old."')
KEYED, COUNTED = data("a", 'for_each = toset(["k"])'), data("a", "count = 1")
EACH = 'for_each = { K = "k" }'
TRUE, FALSE = 'var.v == "k"', 'var.v != "k"'
D = "data.terraform_remote_state.d"
SCOPED = check(f'{D}.backend == "local"', inner=remote())
BUILT_IN = '{ source = "terraform.io/builtin/terraform" }'

# By the title of trueup's error.
REFUSED = {
    "Invalid operand": [
        check("var.v > 0"),
        check(TRUE, "var.v + 1"),
        check(TRUE, inner=remote("config = { path = var.v + 1 }")),
        check(FALSE, "var.v + 1"),
        data("a", 'input = "k"') + check(f"{A}.input > 0"),
        data("a", life(rule("precondition", TRUE, "var.v + 1"))),
    ],
    "Unsupported argument": [check(TRUE, inner=remote("typo = 1"))],
    "Invalid index": [validated("length(var.w) == 0", "var.w[0]")],
    "Invalid condition result": [check("var.v"), check(f"{TRUE} ? null : true")],
    "Invalid error message": [
        check(TRUE, "[var.v]"),
        check(FALSE, "null"),
        output("o", "1", rule("precondition", TRUE, "null")),
    ],
    "Invalid assert expression": [check("true")],
    "Invalid precondition expression": [
        data("a", life(rule("precondition", "true", "var.v"))),
        output("o", "1", rule("precondition", "true")),
    ],
    "Invalid postcondition expression": [data("a", life(rule("postcondition", "true")))],
    "Invalid validation expression": [validated("true")],
    "Invalid variable validation condition": [validated(TRUE, '"${length(var.w)} items"')],
    "Reference to scoped resource": [
        SCOPED + output("o", f"{D}.backend"),
        SCOPED + check(f"{D}.backend != null", name="other"),
        SCOPED + data("a", f"depends_on = [{D}]"),
    ],
    "Invalid import address": [
        KEYED + importing(f"{A}[var.v]"),
        KEYED + importing(f'{A}[lower("K")]'),
        COUNTED + importing(f"{A}[0 + 0]"),
        KEYED + importing(f"{A}[var.v]", EACH),
        KEYED + importing(f"{A}[lower(each.key)]", EACH),
    ],
    "A key cannot be sensitive": [
        KEYED + importing(f"{A}[each.value]", "for_each = { k = var.s }"),
        KEYED + importing(f"{A}[each.value]", 'for_each = sensitive({ k = "k" })'),
    ],
    "Invalid import provider argument": [module("m") + importing(f"module.m.{A}", "provider = terraform")],
    "Invalid provider local name": [
        *(needs(f"{name} = {BUILT_IN}") for name in ("Tf", "t_f", "t--f", "tf-")),
        block('provider "Terraform"'),
        data("a", "provider = Terraform"),
        block('resource "Terraform_data" "a"', "count = 0"),
        settings(block('provider_meta "A_b"')),
    ],
    "Invalid provider source": [
        needs(f'x = {{ source = "{source}" }}')
        for source in (
            "a/terraform-provider-x",
            "a/terraform-x",
            "a_b.test/a/x",
            "a.test:99999/a/x",
            "terraform.io/builtin/x",
        )
    ],
    "Invalid provider alias name": [block('provider "terraform"', f'alias = "{a}"') for a in ("", "1a")],
    "Invalid version constraint": [needs("x = { version = 1 }")],
    "Duplicate required_providers block": [needs(f"a = {BUILT_IN}") + needs(f"b = {BUILT_IN}")],
    "Invalid required_version constraint": [
        settings(f'required_version = "{v}"') for v in ("", ">= 1.0.0-beta1")
    ],
    "Root module output deprecated": [output("o", "1", f'deprecated = "{text}"') for text in ("Old.", "")],
    "Reserved block type name": [
        data("a", "count = 0", "locals {}"),
        remote("locals {}"),
        block('provider "terraform"', "locals {}"),
        block('provider "terraform"', "lifecycle {}"),
        check(TRUE, inner=remote(life(rule("precondition", TRUE)))),
    ],
    "Variables not allowed": [settings(block('provider_meta "terraform"', "x = var.v"))],
    "Function calls not allowed": [settings(block('provider_meta "terraform"', 'x = lower("A")'))],
    "Unsupported block type": [settings(block('provider_meta "terraform"', "x {}"))],
    "Invalid reference": [
        data("a", "count = 1", "input = count"),
        data("a", EACH, "input = each"),
        output("o", "terraform.env"),
        output("o", 'var["v"]'),
        data("a", "count = 1", 'input = count["index"]'),
        data("a") + output("o", 'terraform_data["a"]'),
        remote() + output("o", 'data.terraform_remote_state["d"]'),
    ],
    "Duplicate argument": [data("a", "input = 1", block("_", "input = 2"))],
    "Unsuitable value type": [block('variable "w"', "default = 1", 'const = "x"')],
}

# By something that both tools print.
ACCEPTED = {
    "1 to import": [
        data("a") + importing(A, id="var.s"),
        KEYED + importing(f"{A}[each.key]", "for_each = { k = var.s }", id="each.value"),
        KEYED + importing(f"{A}[each.key]", 'for_each = sensitive({ k = "x" })', id="each.value"),
        KEYED + importing(f"{A}[each.key]", "for_each = toset([var.s])"),
        COUNTED + importing(f"{A}[each.key + 0]", "for_each = [var.s]", id="each.value"),
        KEYED + importing(f'{A}["${{each.value}}"]', EACH),
    ],
    "Warning: Check block assertion failed": [check(FALSE), check(FALSE, "var.s")],
    "Warning: Unable to find remote state": [check(TRUE, inner=remote('config = { path = "none" }'))],
    "1 to add": [
        data("a", 'input = [for each in [{ k = 1 }] : each["k"]]'),
        COUNTED + output("o", f"{A}[0].id"),
        module("m"),
        data("a", life(rule("precondition", 'path.module == "."'))),
    ],
    "No changes.": [
        validated("length(var.w) == 0", "null"),
        needs(f"tü = {BUILT_IN}"),
        settings(block('provider_meta "terraform"', "x = 1")),
    ],
}


def cases(table):
    return [pytest.param(key, text, id=f"{key} {n}") for key in table for n, text in enumerate(table[key])]


def written(tool, text):
    tool.write("main.tf", VARIABLES + text)
    if 'module "m"' in text:
        tool.write("m/main.tf", CHILD)
        tool.run("get")
    return tool


@pytest.mark.parametrize(("title", "text"), cases(REFUSED))
def test_refused(project, title, text):
    assert title in refused(written(project, text), "plan")


@pytest.mark.parametrize(("said", "text"), cases(ACCEPTED))
def test_accepted(project, said, text):
    result = written(project, text).run("plan")
    assert result.code == 0 and said in result.output, result.output


@pytest.mark.real
@pytest.mark.thorough
@pytest.mark.parametrize(("title", "text"), cases(REFUSED))
def test_terraform_refuses_it_too(terraform, title, text):
    assert "Error: " in refused(written(terraform, text), "plan")


@pytest.mark.real
@pytest.mark.thorough
@pytest.mark.parametrize(("said", "text"), cases(ACCEPTED))
def test_terraform_accepts_it_too(terraform, said, text):
    assert said in ok(written(terraform, text), "plan")


def test_an_override_file_may_have_its_own_required_providers(project):
    project.write("override.tf", needs(f"b = {BUILT_IN}"))
    assert written(project, needs(f"a = {BUILT_IN}")).plan().is_empty


def test_the_files_in_a_saved_plan_are_spared_what_the_first_release_accepted():
    text = check("true") + output("o", "terraform.env", 'deprecated = "Old."') + needs(f"T_f = {BUILT_IN}")
    assert list(Graph(load(files={"main.tf": text}, environment=Environment.read())).root.outputs) == ["o"]
