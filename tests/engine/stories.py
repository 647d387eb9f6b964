"""Series of configurations, for trueup and Terraform to go through side by side.

A step is a configuration, or a tuple of one and its flags. The module in ./m is `MODULE`.
"""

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

STORIES = {
    "keys": [
        data("a") + data("b", "count = 3") + data("c", "count = 2") + data("d"),
        data("a", "count = 2")
        + data("b")
        + data("c", 'for_each = toset(["0", "x"])')
        + data("d", "count = 0"),
        data("a", "count = 1") + data("c", "for_each = { x = 1, y = 2 }", "input = each.value"),
        "locals {}",
    ],
    "replacement spreads": [
        data("a", "triggers_replace = 1")
        + data("b", f"triggers_replace = {A}.id", FIRST)
        + data("c", f"input = {B}.id"),
        data("a", "triggers_replace = 2")
        + data("b", f"triggers_replace = {A}.id", FIRST)
        + data("c", f"input = {B}.id"),
        data("a", "triggers_replace = 2")
        + data("b", f"triggers_replace = {A}.id")
        + data("c", f"input = {B}.id"),
        (data("a", "triggers_replace = 2") + data("b", f"triggers_replace = {A}.id"), f"-replace={A}"),
    ],
    "a dependency turns round": [
        data("a") + data("b", f"triggers_replace = {A}.id"),
        data("a", f"triggers_replace = {B}.id") + data("b"),
        data("a", f"triggers_replace = {B}.id") + data("b") + data("c", f"depends_on = [{A}]"),
    ],
    "triggers": [
        data("a", "count = 2", f"input = count.index * {step}")
        + data("one", "count = 2", life(f"replace_triggered_by = [{A}[count.index]]"))
        + data("any", life(f"replace_triggered_by = [{A}]"))
        + data("same", life(f"replace_triggered_by = [{A}[1].id]"))
        + data("other", life(f"replace_triggered_by = [{A}[1].input]"))
        for step in (1, 2)
    ],
    "ignored changes": [
        data("a", f"input = {n}", life("ignore_changes = [input]"))
        + data("b", f"input = {n}", f"triggers_replace = {n}", life("ignore_changes = all"))
        + data("c", f"input = tomap({{ k = {n}, j = 0 }})", life('ignore_changes = [input["k"]]'))
        + data("d", f"input = {n}", f"triggers_replace = {n}", life("ignore_changes = [input]"))
        + data("e", f"input = {{ k = [{n}, 0] }}", life("ignore_changes = [input.k[0]]"))
        for n in (1, 2)
    ],
    "moves": [
        data("a", "count = 2")
        + data("b")
        + data("c")
        + data("taken")
        + module("x")
        + module("y", "count = 1"),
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
        data("out")
        + module("u")
        + moved("module.v[0].terraform_data.second", "terraform_data.out")
        + moved("terraform_data.z[1]", "module.u.terraform_data.inner[0]")
        + moved("terraform_data.taken", "terraform_data.nowhere"),
    ],
    "bad moves": [
        data("a") + data("b"),
        data("a") + data("c") + moved(A, "terraform_data.c"),
        data("c") + moved(A, "terraform_data.c") + moved(B, "terraform_data.c"),
        data("c") + moved(A, B) + moved(B, A),
        (data("c") + data("b") + moved(A, "terraform_data.c"), f"-target={B}"),
    ],
    "imports and removals": [
        data("a", "input = 1")
        + data("b", "count = 2")
        + module("x")
        + f'import {{\nto = {A}\nid = "one"\n}}\n'
        + f'import {{\nfor_each = ["p", "q"]\nto = {B}[each.key]\nid = each.value\n}}\n',
        removed(A, "false") + removed(B, "true") + removed("module.x", "false"),
        data("a", "count = 1") + f'import {{\nto = {A}[1]\nid = "one"\n}}\n',
    ],
    "modules": [
        module("x", "for_each = { p = 1, q = 2 }", "size = each.value")
        + module("y", 'text = module.x["p"].first')
        + module("z", "depends_on = [module.y]")
        + data("a", "input = module.y.text")
        + output("all", "module.x"),
        module("x", "for_each = { p = 0 }", "size = each.value") + module("y") + output("all", "module.x"),
    ],
    "targets": [
        (data("a") + CHAIN + output("a", f"{A}.input") + output("c", "terraform_data.c.id"), f"-target={B}"),
        (data("a") + CHAIN + module("x", "count = 2"), "-target=module.x[1]"),
        (data("a") + CHAIN + data("n", "count = 3"), "-target=terraform_data.n[1]"),
        data("a") + CHAIN,
        (data("a") + CHAIN, "-destroy", f"-target={B}"),
        (data("a", "input = 5") + CHAIN + output("n", "1"), "-refresh-only"),
        (data("a") + CHAIN, "-destroy"),
    ],
    "secrets": [
        data("a", 'input = "s"') + data("b", 'input = { k = sensitive("s") }') + output("o", '"s"'),
        data("a", 'input = sensitive("s")')
        + data("b", 'input = { k = "s" }')
        + output("o", '"s"', "sensitive = true"),
        data("a", 'input = sensitive("s")') + output("o", f"{A}.input"),
    ],
    "outputs": [
        output("a", "[1]") + output("b", "null") + output("c", "1") + output("d", "{}"),
        output("a", "tolist([1])") + output("b", "1") + output("c", "null") + output("e", "toset([])"),
    ],
    "prevent_destroy": [
        data("a", "count = 2", life("prevent_destroy = true")),
        data("a", "count = 1", life("prevent_destroy = true")),
        data("a", "count = 2", "triggers_replace = 1", life("prevent_destroy = true")),
        (data("a", "count = 2", life("prevent_destroy = true")), "-destroy"),
        "locals {}",
    ],
    "conditions": [
        data("a", life(condition("precondition", "timestamp() == null"))),
        data("a", "input = 1", life(condition("postcondition", "self.output == 2")))
        + data("b", f"input = {A}.id"),
        data("a", "input = 2") + data("b", life(condition("precondition", f"{A}.output == 3"))),
        data("a", "input = 3") + output("o", f"{A}.output", condition("precondition", f"{A}.output == 4")),
        data("a", "input = 4") + f'check "c" {{\n{condition("assert", f"{A}.output == 0")}\n}}\n',
    ],
    "failed provisioners": [
        data("a", run("false"))
        + data("b", f"input = {A}.id")
        + data("c", run("false", "on_failure = continue")),
        data("a", run("true"), FIRST) + data("b", f"input = {A}.id"),
        data("a", "triggers_replace = 1", run("false"), FIRST) + data("b", f"input = {A}.id"),
        data("a", "triggers_replace = 1", run("true"), FIRST) + data("b", f"input = {A}.id"),
        data("c", "count = 1", run("false", "when = destroy")),
        data("c", "count = 0", run("false", "when = destroy")),
        data("c", "count = 0", run("test ${count.index} = 0 -a -n ${self.id}", "when = destroy")),
    ],
}
