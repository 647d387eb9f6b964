import json
import os

import pytest

from trueup.config.loader import load, load_module
from trueup.environment import Environment
from trueup.values.types import NUMBER


def resource(body):
    return f'resource "a_b" "c" {{\n{body}\n}}'


def providers(root):
    return {str(r.address): str(r.provider) for m in root.walk() for r in m.resources.values()}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('action "a_b" "c" {}', "actions"),
        (resource("lifecycle {\naction_trigger {}\n}"), "actions"),
        (resource("lifecycle { enabled = true }"), "lifecycle.enabled"),
        (resource('provisioner "chef" {}'), '"chef" provisioner'),
        ("terraform {\nencryption {}\n}", "state encryption"),
        ('provider "a" { for_each = {} }', "for_each in a provider"),
    ],
)
def test_refused_by_name(errors, text, named):
    [error] = errors(text)
    assert (error.title, error.range.source.name) == ("Unsupported feature", "main.tf")
    assert named in error.detail


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ('resorce "a" "b" {}', "Unsupported block type"),
        ('resource "a_b" {}', "Wrong number of block labels"),
        ('resource "a_b" "1c" {}', "Invalid resource name"),
        (resource("") + "\n" + resource(""), "Duplicate resource"),
        ("locals { a = 1 }\nlocals { a = 2 }", "Duplicate local value"),
        ('provider "a" {}\nprovider "a" {}', "Duplicate provider configuration"),
        (resource("count = 1\nfor_each = {}"), 'Invalid combination of "count" and "for_each"'),
        (resource("provider = a.west"), "Provider configuration not present"),
        (resource("depends_on = [upper(a.b)]"), "Invalid expression"),
        (resource("lifecycle { prevent_destroy = var.a }"), "Variables not allowed"),
        (resource('lifecycle { ignore_changes = ["*"] }'), "Invalid ignore_changes wildcard"),
        (resource("lifecycle { replace_triggered_by = [var.a] }"), "Invalid replace_triggered_by expression"),
        (
            resource('provisioner "local-exec" {\nwhen = destroy\ncommand = var.a\n}'),
            "Invalid reference from destroy provisioner",
        ),
        ('variable "count" {}', "Invalid variable name"),
        ('variable "a" { type = "string" }', "Invalid type specification"),
        ('variable "a" { default = upper("a") }', "Function calls not allowed"),
        ('variable "a" {\ntype = number\ndefault = "x"\n}', "Invalid default value for variable"),
        ('output "a" {}', "Missing required argument"),
        ('terraform { required_version = "< 1" }', "Unsupported Terraform Core version"),
        ("removed { from = a_b.c[0] }", "Instance keys not allowed"),
        (resource("") + "\nremoved { from = a_b.c }", "Removed resource still exists"),
        ("moved {\nfrom = a_b.c\nto = module.m\n}", 'Invalid "moved" addresses'),
        ('import {\nto = a_b.c\nid = "x"\n}', "Configuration for import target does not exist"),
        ('check "a" {}', "Zero assert blocks"),
        ('module "m" { source = "./" }', "Module calls itself"),
        ('module "m" { source = "./none" }', "Unreadable module directory"),
        ('module "m" { source = "modules/dns" }', "Invalid module source address"),
        ('module "m" { source = "org/dns/aws" }', "Module not installed"),
    ],
)
def test_mistakes(errors, text, title):
    assert [(error.title, error.range.source.name) for error in errors(text)] == [(title, "main.tf")]


def test_tofu_files_are_refused(errors):
    assert ".tofu files" in errors(files={"a.tofu": ""})[0].detail


def test_any_backend_loads(loaded):
    assert loaded('terraform {\nbackend "gcs" {}\n}').backend.type == "gcs"


def test_every_error_comes_at_once(errors):
    main = 'variable "a" { defualt = 1 }\nmodule "m" {\nsource = "./m"\nnme = 1\n}'
    found = errors(main, {"m/main.tf": 'variable "name" {}\noutput "o" {}'})
    assert [str(e.range) for e in found] == ["m/main.tf line 2", *(f"main.tf line {n}" for n in (1, 2, 4))]
    assert 'Did you mean "default"' in found[1].detail


def test_modules_that_nest_for_ever_are_stopped(errors):
    os.symlink(".", "again")
    [error] = errors('module "a" { source = "./again" }\nmodule "b" { source = "./again" }')
    assert error.title == "Too many modules"


def test_quoted_forms_are_accepted_with_a_warning(write):
    write("""
        terraform {
          required_providers { null = "~> 3.0" }
        }
        provider "null" { alias = "b" }
        resource "null_resource" "a" {
          provider   = "null.b"
          depends_on = ["a_b.c"]
          lifecycle { ignore_changes = ["triggers", tags["Name"], rule.0.port] }
          provisioner "local-exec" { when = "destroy" }
        }""")
    config = load(environment=Environment.read())
    [found] = config.root.resources.values()
    assert found.provider.alias == "b"
    assert [reference.steps for reference in found.depends_on] == [("a_b", "c")]
    assert found.lifecycle.ignore_changes == (("triggers",), ("tags", "Name"), ("rule", 0, "port"))
    assert found.provisioners[0].when == "destroy"
    assert config.root.requirements["null"].constraints == ("~> 3.0",)
    assert len(config.warnings) == 4


def test_providers_are_inherited_passed_and_spelled_one_way(loaded):
    root = loaded(
        """
        provider "aws" { alias = "west" }
        resource "aws_x" "a" {}
        module "inherits" { source = "./inner" }
        module "passed" {
          source    = "./outer"
          providers = { aws = aws.west, aws.other = aws }
        }""",
        {
            "inner/main.tf": 'resource "aws_x" "a" {}',
            "outer/main.tf": """
                terraform {
                  required_providers {
                    aws = {
                      source                = "registry.opentofu.org/hashicorp/aws"
                      configuration_aliases = [aws.other]
                    }
                  }
                }
                provider "aws" {}
                resource "aws_x" "a" { provider = aws.other }
                module "deep" { source = "../inner" }""",
        },
    )
    default = 'provider["registry.opentofu.org/hashicorp/aws"]'
    assert providers(root) == {
        "aws_x.a": default,
        "module.inherits.aws_x.a": default,
        "module.passed.aws_x.a": default,
        "module.passed.module.deep.aws_x.a": f"{default}.west",
    }
    assert load_module("outer", ("passed",), environment=Environment.read()).calls.keys() == {"deep"}


@pytest.mark.parametrize(
    ("call", "title"),
    [
        ("count = 1", "Module is incompatible with count, for_each, and depends_on"),
        ("providers = { aws = aws }", "Cannot override provider configuration"),
        ("providers = { dns = aws }", "Provider type mismatch"),
    ],
)
def test_a_module_with_its_own_provider(errors, call, title):
    found = errors(
        f'module "m" {{\nsource = "./m"\n{call}\n}}', {"m/a.tf": 'provider "aws" { region = "x" }'}
    )
    assert [error.title for error in found] == [title]


def test_json_reads_like_native_syntax(loaded):
    body = {
        "count": 2,
        "provider": "a.x",
        "depends_on": ["a_b.d"],
        "lifecycle": {"ignore_changes": "all"},
        "v": 1,
    }
    document = {
        "//": "a comment",
        "terraform": {"required_providers": {"a": {"source": "org/a"}}},
        "provider": {"a": [{}, {"alias": "x"}]},
        "variable": {"v": {"type": "list(string)", "default": ["${kept}"]}},
        "resource": {"a_b": {"c": body}},
        "module": {"m": {"source": "./m", "providers": {"a": "a.x"}}},
        "moved": [{"from": "a_b.old[0]", "to": 'a_b.c["k"]'}],
    }
    inner = 'terraform {\nrequired_providers { a = { source = "org/a" } }\n}\n' + resource("")
    root = loaded(files={"a.tf.json": json.dumps(document), "m/main.tf": inner})
    [found] = root.resources.values()
    assert set(providers(root).values()) == {'provider["registry.terraform.io/org/a"].x'}
    assert (list(found.body.attributes), found.lifecycle.ignore_all) == (["v"], True)
    assert root.variables["v"].default == ("${kept}",)
    assert str(root.moved[0].destination) == 'a_b.c["k"]'


def test_override_files(loaded):
    root = loaded(
        """
        terraform {
          required_version = "< 1"
          required_providers {
            a = "1.0"
            b = "1.0"
          }
          backend "gcs" {}
        }
        variable "v" { default = "1" }
        locals { l = 1 }
        resource "a_b" "c" {
          kept = 1
          rule {}
          dynamic "rule" {}
          other {}
          lifecycle { prevent_destroy = true }
        }""",
        {
            "override.tf": """
                terraform {
                  required_version = ">= 1"
                  required_providers { a = "2.0" }
                  backend "local" {}
                }
                variable "v" { type = number }
                locals { l = 2 }""",
            "z_override.tf.json": json.dumps(
                {"resource": {"a_b": {"c": {"rule": {}, "lifecycle": {"create_before_destroy": True}}}}}
            ),
        },
    )
    [found] = root.resources.values()
    assert (list(found.body.attributes), [b.type for b in found.body.blocks]) == (["kept", "rule"], ["other"])
    assert found.lifecycle.prevent_destroy and found.lifecycle.create_before_destroy
    assert (root.variables["v"].type, root.variables["v"].default) == (NUMBER, 1)
    assert {name: r.constraints for name, r in root.requirements.items()} == {"a": ("2.0",), "b": ("1.0",)}
    assert (root.locals["l"].value, root.backend.type) == (2, "local")


def test_an_override_needs_something_to_override(errors):
    assert errors(files={"override.tf": resource("")})[0].title == "Missing block to override"


def test_saved_files_stand_in_for_the_disk(write):
    write('module "m" { source = "./m" }', {"m/main.tf": resource(""), ".hidden.tf": "junk"})
    files = load(environment=Environment.read()).files
    write("junk", {"m/main.tf": "junk"})
    assert list(providers(load(files=files, environment=Environment.read()).root)) == ["module.m.a_b.c"]
