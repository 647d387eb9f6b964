"""Triggers, `removed` blocks and provisioners. Each value is the one that Terraform 1.15 gives."""

import pytest

from tests.scenarios.engine.stories import FIRST, A, B, data, life, module, removed, run
from tests.support.project import refused

KEEP = "module.m.terraform_data.keep"


def triggered(project, trigger):
    project.write(
        "main.tf",
        'variable "keys" {\ntype = map(number)\ndefault = { x = 1, y = 1 }\n}\n'
        + data("a", "for_each = var.keys", "input = { k = each.value }")
        + data("server", life(f"replace_triggered_by = [{trigger}]")),
    )
    project.apply(check=False)


@pytest.mark.parametrize(
    ("trigger", "keys", "summary"),
    [
        (A, {"x": 1, "y": 1, "z": 1}, "1 to add, 0 to change, 0 to destroy"),
        (A, {"x": 1}, "0 to add, 0 to change, 1 to destroy"),
        (A, {"x": 1, "y": 2}, "1 to add, 1 to change, 1 to destroy"),
        (f'{A}["y"]', {"x": 1}, "0 to add, 0 to change, 1 to destroy"),
        (f'{A}["y"].input.k', {"x": 1, "y": 2}, "1 to add, 1 to change, 1 to destroy"),
        (f'{A}["y"].input.other', {"x": 1, "y": 2}, "0 to add, 1 to change, 0 to destroy"),
    ],
)
def test_only_an_update_or_a_replacement_fires_a_trigger(project, trigger, keys, summary):
    triggered(project, trigger)
    assert summary in project.plan(keys=keys).stdout


def test_a_misspelt_attribute_in_a_trigger_is_an_error(project):
    triggered(project, f'{A}["x"].inptu')
    text = refused(project, "plan", "-var=keys={ x = 2 }")
    assert "Unsupported attribute" in text and '"input"' in text


@pytest.mark.parametrize("trigger", [f"{A}[2]", f'{A}["0"]', f"{A}.id", "terraform_data.none"])
def test_a_trigger_that_names_no_instance_is_an_error(project, trigger):
    server = data("server", life(f"replace_triggered_by = [{trigger}]"))
    project.write("main.tf", data("a", "count = 2") + data("none", "count = 0") + server)
    assert "There is no instance" in refused(project, "plan")


@pytest.mark.parametrize(
    ("blocks", "destroyed"),
    [
        (removed("module.m", "true") + removed(KEEP, "false"), ["other"]),
        (removed(KEEP, "false") + removed("module.m", "true"), ["other"]),
        (removed(KEEP, "true") + removed("module.m", "false"), []),
    ],
    ids=["wide first", "narrow first", "wide keeps"],
)
def test_a_removed_block_that_keeps_wins(project, blocks, destroyed):
    project.write("m/main.tf", data("keep") + data("other"))
    project.write("main.tf", module("m"))
    project.apply(check=False)
    project.write("main.tf", blocks)
    text = project.apply().stdout
    assert [name for name in ("keep", "other") if f"{name}: Destroying" in text] == destroyed
    assert project.state()["resources"] == []


def test_a_zone_that_is_forgotten_is_not_read(project, aws):
    project.write("main.tf", 'resource "aws_route53_zone" "z" { name = "example.com" }')
    project.apply()
    project.write("main.tf", removed("aws_route53_zone.z", "false"))
    aws.deny("GetHostedZone")
    aws.log.clear()
    project.apply()
    assert aws.log.requests == []
    assert project.state()["resources"] == []
    assert aws.zones() == ["example.com"]


def logged(name):
    return run(f"echo +{name} >> log") + "\n" + run(f"echo -{name} >> log", "when = destroy")


def log_of(project, *flags):
    project.write("log", "")
    project.apply(*flags, check=False)
    return (project.dir / "log").read_text().split()


@pytest.mark.parametrize(
    ("lifecycle", "flag", "log"),
    [
        (FIRST, f"-replace={A}", ["+a"]),
        (FIRST, f"-replace={B}", ["+b"]),
        (FIRST, "-destroy", ["-a", "-b"]),
        ("", f"-replace={A}", ["-a", "+a"]),
    ],
)
def test_no_destroy_provisioner_follows_a_replacement_that_creates_first(project, lifecycle, flag, log):
    project.write(
        "main.tf", data("a", f"depends_on = [{B}]", logged("a"), lifecycle) + data("b", logged("b"))
    )
    project.apply(check=False)
    assert log_of(project, flag) == log


@pytest.mark.real
def test_a_provider_deletes_only_once_what_configures_it_is_replaced(project):
    provider = 'provider "tls" {\nproxy { url = "http://127.0.0.1:9/${terraform_data.a.id}" }\n}\n'
    key = f'resource "tls_private_key" "k" {{\nalgorithm = "ED25519"\n{logged("k")}\n}}\n'
    project.write("main.tf", provider + data("a", logged("a")) + key)
    project.init()
    project.apply(check=False)
    assert log_of(project, f"-replace={A}", "-replace=tls_private_key.k") == ["-a", "+a", "-k", "+k"]
    assert log_of(project, "-destroy") == ["-k", "-a"]

    project.apply(check=False)
    project.write("main.tf", provider + data("a", logged("a"), "triggers_replace = 1"))
    assert log_of(project, "-target=tls_private_key.k") == ["-a", "+a"]
