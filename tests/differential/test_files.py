"""JSON and override files give the state, or the refusal, that the real Terraform gives."""

import json

import pytest

pytestmark = pytest.mark.real

BASE = """
variable "v" {
  type    = string
  default = "1"
}
locals {
  a = "a"
  b = "b"
}
resource "terraform_data" "r" {
  count            = 1
  input            = [var.v, local.a, local.b]
  triggers_replace = "kept"
  lifecycle { create_before_destroy = true }
  provisioner "local-exec" { command = "echo base >> ran" }
}
module "m" {
  source = "./one"
  x      = 1
  y      = 2
}
output "o" { value = module.m.sum }
"""
MODULE = 'variable "x" {}\nvariable "y" {}\noutput "sum" { value = var.x + var.y + %d }\n'
CHECK = '{\ncondition = %s\nerror_message = "No."\n}'


def data(body, **more):
    return {"resource": {"terraform_data": {"r": body}}, **more}


def output(value, **more):
    return {"output": {"o": {"value": value}}, **more}


def variable(body):
    return output("${var.v}", variable={"v": body})


def shell(word):
    return {"local-exec": {"command": f"echo {word} >> ran"}}


JSON = {
    "templates": output(["${1 + 1}", "a${1}", "$${a}", "%{ if true }b%{ endif }", "\\n", "é\n", " ${1}"]),
    "values": output({'${upper("k")}': None, "//": "kept", "n": [1e21, -0.5, 10**30, True, {}]}),
    "comments": {"//": "a", **data({"//": "b", "input": {"//": "c"}}, locals={"//": "d"})},
    "arrays": [{"output": [{"a": [{"value": 1}]}, {"b": {"value": 2}}]}, {"locals": [{"x": 1}, {"y": 2}]}],
    "repeated blocks": '{"output": {"a": {"value": 1}}, "output": {"b": {"value": 2}}}',
    "repeated argument": '{"output": {"a": {"value": 1, "value": 2}}}',
    "repeated key": '{"output": {"a": {"value": {"k": 1, "k": 2}}}}',
    "repeated local": '{"locals": {"a": 1, "a": 2}}',
    "null block": {"locals": None, "output": {"a": None}},
    "null labels": {"output": None},
    "no labels": {"output": {}},
    "no blocks": {"output": {"a": []}},
    "empty labels": {"output": []},
    "null body in a list": {"locals": [None]},
    "body of text": {"output": {"a": "b"}},
    "unknown block": {"outputs": {}},
    "empty file": "",
    "trailing comma": '{"locals": {},}',
    "bad template": output("${"),
    "plain default": variable({"default": {"${a}": "${b}"}, "description": "${c}"}),
    "type": variable({"type": 'list(object({a = optional(string, "x")}))', "default": [{}]}),
    "bare type": variable({"type": "map", "default": {"a": 1}}),
    "quoted attribute": variable({"type": 'object({"a" = string})', "default": None}),
    "call in a type": variable({"type": 'object({a = optional(string, upper("a"))})', "default": None}),
    "wrapped type": variable({"type": "${string}", "default": "a"}),
    "flag as text": variable({"nullable": "false", "default": "a"}),
    "validation": variable(
        {"default": 1, "validation": {"condition": "${var.v > 1}", "error_message": "No."}}
    ),
    "count": data({"count": "2", "input": "${count.index}"}),
    "null count": data({"count": None}),
    "each": data({"for_each": {"a": 1}, "input": "${each.value}"}),
    "lifecycle": data({"lifecycle": {"create_before_destroy": True, "ignore_changes": ['input["a"]']}}),
    "ignore all": data({"lifecycle": [{"ignore_changes": "all"}]}),
    "provisioners": data({"provisioner": [shell("a"), shell("b")]}),
    "provider": data({"provider": "terraform"}),
    "depends_on": {"resource": {"terraform_data": {"a": {}, "b": {"depends_on": ["terraform_data.a"]}}}},
    "attribute in depends_on": {
        "resource": {"terraform_data": {"a": {}, "b": {"depends_on": ["terraform_data.a.id"]}}}
    },
    "wrapped depends_on": {
        "resource": {"terraform_data": {"a": {}, "b": {"depends_on": ["${terraform_data.a}"]}}}
    },
    "triggers": {
        "resource": {
            "terraform_data": {"a": {}, "b": {"lifecycle": {"replace_triggered_by": ["terraform_data.a.id"]}}}
        }
    },
    "module": output("${module.m.sum}", module={"m": {"source": "./one", "x": "${1}", "y": 2}}),
    "backend": output(1, terraform={"backend": {"local": {}}, "required_version": ">= 1"}),
    "moved": data({}, moved={"from": "terraform_data.a", "to": "terraform_data.r"}),
    "import": data({}, **{"import": {"to": "terraform_data.r", "id": '${"a"}'}}),
}

OVERRIDES = {
    "argument": 'resource "terraform_data" "r" { input = "new" }',
    "count": 'resource "terraform_data" "r" { count = 2 }',
    "lifecycle": 'resource "terraform_data" "r" {\nlifecycle { ignore_changes = [input] }\n}',
    "lifecycle flag": 'resource "terraform_data" "r" {\nlifecycle { create_before_destroy = false }\n}',
    "precondition": 'resource "terraform_data" "r" {\nlifecycle {\nprecondition %s\n}\n}'
    % (CHECK % "var.v != 0"),
    "provisioner": 'resource "terraform_data" "r" {\nprovisioner "local-exec" { command = "echo b>>ran" }\n}',
    "depends_on": 'resource "terraform_data" "r" { depends_on = [module.m] }',
    "empty depends_on": 'resource "terraform_data" "r" { depends_on = [] }',
    "no such resource": 'resource "terraform_data" "other" {}',
    "default": 'variable "v" { default = 2 }',
    "type": 'variable "v" { type = number }',
    "unfit type": 'variable "v" { type = list(string) }',
    "any type": 'variable "v" {\ntype = any\ndefault = [1]\n}',
    "sensitive": 'variable "v" { sensitive = true }',
    "null default": 'variable "v" { default = null }',
    "validation": 'variable "v" {\nvalidation %s\n}' % (CHECK % "var.v != 0"),
    "local": 'locals { b = "new" }',
    "local twice": 'locals { b = "new" }\nlocals { b = "newer" }',
    "no such local": "locals { c = 1 }",
    "output": 'output "o" { value = 7 }',
    "sensitive output": 'output "o" { sensitive = true }',
    "output depends_on": 'output "o" { depends_on = [module.m] }',
    "module argument": 'module "m" { y = 5 }',
    "module source": 'module "m" { source = "./two" }',
    "module depends_on": 'module "m" { depends_on = [terraform_data.r] }',
    "version": 'terraform { required_version = "< 1" }',
    "moved": "moved {\nfrom = terraform_data.a\nto = terraform_data.r\n}",
    "check": 'check "c" {\nassert %s\n}' % (CHECK % "var.v != 0"),
}

FOLDERS = {
    **{f"json {name}": {"main.tf.json": text} for name, text in JSON.items()},
    **{f"override {name}": {"main.tf": BASE, "override.tf": text} for name, text in OVERRIDES.items()},
    "json over native": {
        "main.tf": BASE,
        "a_override.tf.json": data(
            {"input": "${local.b}", "provisioner": shell("b"), "lifecycle": {"prevent_destroy": True}},
            locals={"b": "new"},
        ),
    },
    "native over json": {
        "main.tf.json": data({"input": 1, "provisioner": shell("a"), "triggers_replace": "${1}"}),
        "override.tf": OVERRIDES["provisioner"],
    },
    "later overrides win": {
        "main.tf": BASE,
        "override.tf": "locals { a = 1 }",
        "a_override.tf": "locals {\na = 2\nb = 2\n}",
        "Z_override.tf": "locals { b = 3 }",
    },
    "not an override": {"main.tf": BASE, "myoverride.tf": "locals { a = 1 }"},
    "a version is lifted": {
        "main.tf": OVERRIDES["version"],
        "override.tf": 'terraform { required_version = "> 1" }',
    },
    "ignored files": {"main.tf": BASE, ".a.tf": "?", "#a.tf#": "?", "a.tf~": "?", "a.TF": "?"},
    "json variables": {"main.tf": BASE, "a.auto.tfvars.json": {"v": "${a}", "//": "a comment"}},
}


def outcome(tool, files):
    for name, text in {"one/main.tf": MODULE % 10, "two/main.tf": MODULE % 20, **files}.items():
        tool.write(name, text if isinstance(text, str) else json.dumps(text))
    needs_init = any(word in str(files) for word in ("module", "backend"))
    result = (needs_init and tool.run("init")) or None
    if result is None or result.code == 0:
        result = tool.run("apply", "-auto-approve", "-input=false")
    assert "Unexpected failure" not in result.output
    if result.code:
        return "refused", result.text
    state = tool.state() if (tool.dir / "terraform.tfstate").exists() else {"outputs": {}, "resources": []}
    objects = {
        (resource["name"], item.get("index_key")): [
            [item["attributes"][name] for name in ("input", "triggers_replace")],
            [item.get(name) for name in ("dependencies", "create_before_destroy")],
            sorted(map(str, item["sensitive_attributes"])),
        ]
        for resource in state["resources"]
        for item in resource["instances"]
    }
    ran = (tool.dir / "ran").read_text() if (tool.dir / "ran").exists() else ""
    return (state["outputs"], objects, ran), result.text


@pytest.mark.parametrize("name", FOLDERS)
def test_same_outcome(project, terraform, name):
    theirs, said = outcome(terraform.at("theirs"), FOLDERS[name])
    ours, we_said = outcome(project.at("ours"), FOLDERS[name])
    assert ours == theirs, f"{said}\n{we_said}"
