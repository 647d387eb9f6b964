"""Series of configurations, for trueup and Terraform to go through side by side.

The module in ./m is `MODULE`.
"""

from typing import NamedTuple

MODULE = """
variable "text" { default = "m" }
variable "size" { default = 1 }
resource "terraform_data" "inner" {
  count = var.size
  input = var.text
}
resource "terraform_data" "second" { input = terraform_data.inner[*].output }
output "first" { value = try(terraform_data.inner[0].output, null) }
output "text" { value = var.text }
"""


class Step(NamedTuple):
    text: str
    flags: tuple
    counts: dict
    refused: str
    fails: str


def step(text, *flags, refused="", fails="", **counts):
    """`refused` is the plan's error and `fails` the apply's. A count that is left out must be 0."""
    return Step(text, flags, counts, refused, fails)


def data(name, *lines):
    return f'resource "terraform_data" "{name}" {{\n' + "\n".join(lines) + "\n}\n"


def module(name, *lines):
    return f'module "{name}" {{\nsource = "./m"\n' + "\n".join(lines) + "\n}\n"


def life(*lines):
    return "lifecycle {\n" + "\n".join(lines) + "\n}"


def moved(source, to):
    return f"moved {{\nfrom = {source}\nto = {to}\n}}\n"


def removed(source, destroy):
    return f"removed {{\nfrom = {source}\n{life(f'destroy = {destroy}')}\n}}\n"


def output(name, value, *lines):
    return f'output "{name}" {{\nvalue = {value}\n' + "\n".join(lines) + "\n}\n"


def condition(kind, test):
    return f'{kind} {{\ncondition = {test}\nerror_message = "No."\n}}'


def run(command, *lines):
    return f'provisioner "local-exec" {{\ncommand = "{command}"\n' + "\n".join(lines) + "\n}"


A, B = "terraform_data.a", "terraform_data.b"
FIRST = life("create_before_destroy = true")
CHAIN = data("b", f"input = {A}.id") + data("c", f"input = {B}.output") + data("alone")

GUARDED = (
    f'variable "n" {{\ndefault = 1\n{condition("validation", "var.n > 0")}\n}}\n'
    + data("a", "count = 2", "input = var.n + 0", life(condition("postcondition", "self.output < 3")))
    + data("none", "count = 0", life(condition("precondition", "var.n > 0")))
    + data("alone")
    + output("o", f"{A}[0].output", condition("precondition", f"{A}[0].output > 0"))
    + f'check "c" {{\n{condition("assert", f"{A}[1].output == 1")}\n}}\n'
)

STORIES = {
    "keys": [
        step(data("a") + data("b", "count = 3") + data("c", "count = 2") + data("d"), add=7),
        step(
            data("a", "count = 2")
            + data("b")
            + data("c", 'for_each = toset(["0", "x"])')
            + data("d", "count = 0"),
            add=3,
            destroy=5,
        ),
        step(
            data("a", "count = 1") + data("c", "for_each = { x = 1, y = 2 }", "input = each.value"),
            add=1,
            change=1,
            destroy=3,
        ),
        step("locals {}", destroy=3),
    ],
    "replacement spreads": [
        step(
            data("a", "triggers_replace = 1")
            + data("b", f"triggers_replace = {A}.id", FIRST)
            + data("c", f"input = {B}.id"),
            add=3,
        ),
        step(
            data("a", "triggers_replace = 2")
            + data("b", f"triggers_replace = {A}.id", FIRST)
            + data("c", f"input = {B}.id"),
            add=2,
            change=1,
            destroy=2,
        ),
        step(
            data("a", "triggers_replace = 2")
            + data("b", f"triggers_replace = {A}.id")
            + data("c", f"input = {B}.id")
        ),
        step(
            data("a", "triggers_replace = 2") + data("b", f"triggers_replace = {A}.id"),
            f"-replace={A}",
            add=2,
            destroy=3,
        ),
    ],
    "a dependency turns round": [
        step(data("a") + data("b", f"triggers_replace = {A}.id"), add=2),
        step(data("a", f"triggers_replace = {B}.id") + data("b"), refused="Cycle"),
        step(data("a") + data("b"), add=1, destroy=1),
        step(data("a", f"triggers_replace = {B}.id") + data("b"), add=1, destroy=1),
        step(data("a", f"triggers_replace = {B}.id") + data("b") + data("c", f"depends_on = [{A}]"), add=1),
    ],
    "triggers": [
        step(
            data("a", "count = 2", f"input = count.index * {n}")
            + data("one", "count = 2", life(f"replace_triggered_by = [{A}[count.index]]"))
            + data("any", life(f"replace_triggered_by = [{A}]"))
            + data("same", life(f"replace_triggered_by = [{A}[1].id]"))
            + data("other", life(f"replace_triggered_by = [{A}[1].input]")),
            **expected,
        )
        for n, expected in ((1, {"add": 7}), (2, {"add": 3, "change": 1, "destroy": 3}))
    ],
    "ignored changes": [
        step(
            data("a", f"input = {n}", life("ignore_changes = [input]"))
            + data("b", f"input = {n}", f"triggers_replace = {n}", life("ignore_changes = all"))
            + data("c", f"input = tomap({{ k = {n}, j = 0 }})", life('ignore_changes = [input["k"]]'))
            + data("d", f"input = {n}", f"triggers_replace = {n}", life("ignore_changes = [input]"))
            + data("e", f"input = {{ k = [{n}, 0] }}", life("ignore_changes = [input.k[0]]")),
            **expected,
        )
        for n, expected in ((1, {"add": 5}), (2, {"add": 1, "destroy": 1}))
    ],
    "moves": [
        step(
            data("a", "count = 2")
            + data("b")
            + data("c")
            + data("taken")
            + module("x")
            + module("y", "count = 1"),
            add=9,
        ),
        step(
            data("z", "count = 2")
            + data("last", 'for_each = toset(["k"])')
            + data("taken")
            + module("w", 'for_each = toset(["k"])')
            + module("v", "count = 1")
            + moved(A, "terraform_data.z")
            + moved(B, "terraform_data.middle")
            + moved("terraform_data.middle", 'terraform_data.last["k"]')
            + moved("terraform_data.c", "terraform_data.taken")
            + moved("module.x", 'module.w["k"]')
            + moved("module.y", "module.v"),
            destroy=1,
        ),
        step(
            data("out")
            + module("u")
            + moved("module.v[0].terraform_data.second", "terraform_data.out")
            + moved("terraform_data.z[1]", "module.u.terraform_data.inner[0]")
            + moved("terraform_data.taken", "terraform_data.nowhere"),
            add=1,
            change=2,
            destroy=6,
        ),
    ],
    "bad moves": [
        step(data("a") + data("b"), add=2),
        step(data("a") + data("c") + moved(A, "terraform_data.c"), refused="Moved object still exists"),
        step(
            data("c") + moved(A, "terraform_data.c") + moved(B, "terraform_data.c"),
            refused="Ambiguous move statements",
        ),
        step(data("c") + moved(A, B) + moved(B, A), refused="Cyclic dependency in move statements"),
        step(
            data("c") + data("b") + moved(A, "terraform_data.c"),
            f"-target={B}",
            refused="Moved resource instances excluded by targeting",
        ),
    ],
    "imports and removals": [
        step(
            data("a", "input = 1")
            + data("b", "count = 2")
            + module("x")
            + f'import {{\nto = {A}\nid = "one"\n}}\n'
            + f'import {{\nfor_each = ["p", "q"]\nto = {B}[each.key]\nid = each.value\n}}\n',
            add=2,
            change=1,
            imported=3,
        ),
        step(removed(A, "false") + removed(B, "true") + removed("module.x", "false"), destroy=2, forget=3),
        step(
            data("a", "count = 1") + f'import {{\nto = {A}[1]\nid = "one"\n}}\n',
            refused="Configuration for import target does not exist",
        ),
    ],
    "modules": [
        step(
            module("x", "for_each = { p = 1, q = 2 }", "size = each.value")
            + module("y", 'text = module.x["p"].first')
            + module("z", "depends_on = [module.y]")
            + data("a", "input = module.y.text")
            + output("all", "module.x"),
            add=10,
            outputs=1,
        ),
        step(
            module("x", "for_each = { p = 0 }", "size = each.value")
            + module("y")
            + output("all", "module.x"),
            change=1,
            destroy=7,
            outputs=1,
        ),
    ],
    "targets": [
        step(
            data("a") + CHAIN + output("a", f"{A}.input") + output("c", "terraform_data.c.id"),
            f"-target={B}",
            add=2,
        ),
        step(data("a") + CHAIN + module("x", "count = 2"), "-target=module.x[1]", add=2),
        step(data("a") + CHAIN + data("n", "count = 3"), "-target=terraform_data.n[1]", add=1),
        step(data("a") + CHAIN, add=2, destroy=3),
        step(data("a") + CHAIN, "-destroy", f"-target={B}", destroy=2),
        step(data("a", "input = 5") + CHAIN + output("n", "1"), "-refresh-only", outputs=1),
        step(data("a") + CHAIN, "-destroy", destroy=2, outputs=1),
    ],
    "secrets": [
        step(
            data("a", 'input = "s"') + data("b", 'input = { k = sensitive("s") }') + output("o", '"s"'),
            add=2,
            outputs=1,
        ),
        step(
            data("a", 'input = sensitive("s")')
            + data("b", 'input = { k = "s" }')
            + output("o", '"s"', "sensitive = true"),
            change=2,
            outputs=1,
        ),
        step(
            data("a", 'input = sensitive("s")') + output("o", f"{A}.input"),
            refused="Output refers to sensitive values",
        ),
    ],
    "outputs": [
        step(output("a", "[1]") + output("b", "null") + output("c", "1") + output("d", "{}"), outputs=3),
        step(
            output("a", "tolist([1])") + output("b", "1") + output("c", "null") + output("e", "toset([])"),
            outputs=5,
        ),
    ],
    "prevent_destroy": [
        step(data("a", "count = 2", life("prevent_destroy = true")), add=2),
        step(data("a", "count = 1", life("prevent_destroy = true")), refused="Instance cannot be destroyed"),
        step(
            data("a", "count = 2", "triggers_replace = 1", life("prevent_destroy = true")),
            refused="Instance cannot be destroyed",
        ),
        step(
            data("a", "count = 2", life("prevent_destroy = true")),
            "-destroy",
            refused="Instance cannot be destroyed",
        ),
        step("locals {}", destroy=2),
    ],
    "conditions": [
        step(
            data("a", life(condition("precondition", "path.module == null"))),
            refused="Resource precondition failed",
        ),
        step(
            data("a", "input = 1", life(condition("postcondition", "self.output == 2")))
            + data("b", f"input = {A}.id"),
            add=2,
            fails="Resource postcondition failed",
        ),
        step(
            data("a", "input = 2") + data("b", life(condition("precondition", f"{A}.output == 3"))),
            add=1,
            change=1,
            fails="Resource precondition failed",
        ),
        step(
            data("a", "input = 3")
            + output("o", f"{A}.output", condition("precondition", f"{A}.output == 4")),
            change=1,
            outputs=1,
            fails="Module output value precondition failed",
        ),
        step(
            data("a", "input = 4") + f'check "c" {{\n{condition("assert", f"{A}.output == 0")}\n}}\n',
            change=1,
        ),
    ],
    "check results": [
        step(GUARDED, add=3, outputs=1),
        step(GUARDED),
        step(GUARDED, "-target=terraform_data.alone"),
        step(GUARDED, f"-target={A}"),
        step(GUARDED, "-refresh-only"),
        step(GUARDED, "-var=n=2", change=2, outputs=1),
        step(GUARDED, "-var=n=0", refused="Invalid value for variable"),
        step(GUARDED, "-var=n=3", change=2, outputs=1, fails="Resource postcondition failed"),
        step(data("alone"), destroy=2, outputs=1),
    ],
    "failed provisioners": [
        step(
            data("a", run("false"))
            + data("b", f"input = {A}.id")
            + data("c", run("false", "on_failure = continue")),
            add=3,
            fails="local-exec provisioner error",
        ),
        step(data("a", run("true"), FIRST) + data("b", f"input = {A}.id"), add=2, destroy=2),
        step(
            data("a", "triggers_replace = 1", run("false"), FIRST) + data("b", f"input = {A}.id"),
            add=1,
            change=1,
            destroy=1,
            fails="local-exec provisioner error",
        ),
        step(
            data("a", "triggers_replace = 1", run("true"), FIRST) + data("b", f"input = {A}.id"),
            add=1,
            change=1,
            destroy=2,
        ),
        step(data("c", "count = 1", run("false", "when = destroy")), add=1, destroy=2),
        step(
            data("c", "count = 0", run("false", "when = destroy")),
            destroy=1,
            fails="local-exec provisioner error",
        ),
        step(
            data("c", "count = 0", run("test ${count.index} = 0 -a -n ${self.id}", "when = destroy")),
            destroy=1,
        ),
    ],
}
