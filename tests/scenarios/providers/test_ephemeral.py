"""Ephemeral values and write-only arguments. Every secret starts with "hush", to be searched for."""

import json
import re
import signal
import zlib

import pytest

from tests.support.processes import wait_until
from tests.support.project import ok, refused
from tests.support.tiny_provider.plugin_dir import REQUIRED, Tiny

VARIABLE = 'variable "key" {\n  type      = string\n  ephemeral = true\n}\n'


def block(head, *lines):
    return "\n".join([head + " {", *lines, "}\n"])


def token(name, *lines):
    return block(f'ephemeral "tiny_token" "{name}"', f'name = "{name}"', *lines)


def safe(name, *lines):
    return block(f'resource "tiny_safe" "{name}"', f'name = "{name}"', *lines)


def leaks(folder):
    """The files that trueup wrote with a secret in them."""
    found = []
    for path in folder.rglob("*"):
        if path.is_file() and path.suffix not in (".tf", ".tfvars") and "providers" not in path.parts:
            data = path.read_bytes()
            if data.startswith(b"trueup plan "):
                data = zlib.decompress(data.partition(b"\n")[2])
            found += [path.name] if b"hush" in data else []
    return found


@pytest.fixture
def tiny(tmp_path_factory):
    return Tiny(tmp_path_factory.mktemp("tiny"), "secrets_provider.py")


@pytest.fixture
def write(project, tiny):
    def write(*blocks):
        project.write("main.tf", REQUIRED + "".join(blocks))
        if not (project.dir / ".terraform").exists():
            project.init(plugins=tiny.plugins)

    return write


def names(calls):
    return [" ".join(line.split()[:2]) for line in calls]


def test_secrets_reach_the_provider_and_no_file(project, tiny, write, aws):
    project.env |= {"TF_LOG": "trace", "TF_LOG_PROVIDER": "trace", "TF_LOG_PATH": "run.log"}
    project.write(
        "m/main.tf",
        REQUIRED
        + VARIABLE
        + token("inner", "count = 2")
        + block(
            'output "pin"', 'value = "${var.key}+${ephemeral.tiny_token.inner[1].value}"', "ephemeral = true"
        ),
    )
    write(
        VARIABLE,
        block('module "m"', 'source = "./m"', "key = upper(var.key)"),
        block('provider "tiny"', 'alias = "b"', "region = ephemeral.tiny_token.login.value"),
        token("login"),
        safe("a", "provider = tiny.b", "key_wo = var.key", "drawer { pin_wo = module.m.pin }"),
        safe("literal", 'key_wo = join("", ["hu", "sh-literal"])', 'fault = "keep"'),
        block('resource "aws_route53_zone" "z"', 'name = "example.com"', "depends_on = [tiny_safe.a]"),
        block('output "nulled"', "value = ephemeralasnull({ key = var.key, n = 1 })"),
    )
    shown = ok(project, "plan", "-out=saved", "-var=key=hush-planned")
    shown += ok(project, "show", "saved") + ok(project, "show", "-json", "saved")
    assert sorted(names(tiny.calls("open"))) == ["open inner", "open inner", "open login"]
    assert 'variable "key" was set for the plan' in refused(project, "apply", "saved")

    journals = []
    aws.fault(
        "CreateHostedZone",
        lambda *_: journals.extend((p.name, leaks(project.dir)) for p in project.dir.glob("*journal*")),
    )
    shown += ok(project, "apply", "saved", env={"TF_VAR_key": "hush-applied"})
    assert [found for _, found in journals] == [[]]

    made = {line.split()[1]: line.split()[2:] for line in tiny.calls("create")}
    opened_for_apply = [line.split()[2] for line in tiny.calls("open")[3:]]
    assert made["literal"][0] == "hush-literal"
    assert made["a"][0] == "hush-applied"
    assert made["a"][1] in [f"HUSH-APPLIED+{value}" for value in opened_for_apply]
    assert len(tiny.calls("close")) == len(tiny.calls("open")) == 6
    assert project.output("nulled") == {"key": None, "n": 1}
    assert project.plan(key="hush-other").is_empty
    log = (project.dir / "run.log").read_text()
    assert "writing" in log and "configured with" in log
    assert leaks(project.dir) == [] and "hush" not in (shown + log).lower()


def test_a_write_only_argument_alone_is_no_change(project, tiny, write):
    def apply(*lines):
        write(VARIABLE, safe("a", "key_wo = var.key", *lines))
        done = len(tiny.writes)
        project.apply(key=f"hush-{len(lines)}", check=False)
        return [line.split()[:3] for line in tiny.calls("create", "update", "delete")[done:]]

    assert apply() == [["create", "a", "hush-0"]]
    assert apply("# another key") == []
    assert apply("version = 2", "") == [["update", "a", "hush-2"]]
    assert [verb for verb, *_ in apply("version = 2", 'fault = "rekey"')] == ["delete", "create"]


def test_a_token_waits_for_its_input_and_configures_a_provider_to_the_end(project, tiny, write):
    write(
        safe("first"),
        block('ephemeral "tiny_token" "t"', "name = tiny_safe.first.id"),
        block('provider "tiny"', 'alias = "b"', "token = ephemeral.tiny_token.t.value"),
        safe("second", "provider = tiny.b"),
    )
    project.apply(check=False)
    project.destroy()
    calls = tiny.calls("open", "close", "create", "delete")
    assert names(calls[:4]) == ["create first", "open id-first", "create second", "close id-first"]
    assert names(calls[-4:]) == ["open id-first", "delete second", "delete first", "close id-first"]
    assert calls[2].split()[-1] == calls[1].split()[-1] and calls[-3].split()[-1] == calls[-4].split()[-1]


def test_a_token_is_renewed_and_is_closed_after_an_interrupt(project, tiny, write):
    write(token("t", 'fault = "short"'), safe("a", "key_wo = ephemeral.tiny_token.t.value", 'fault = "slow"'))
    running = project.start("apply", "-auto-approve")
    wait_until(
        lambda: (
            names(tiny.calls("open", "renew", "create"))[-2:]
            in (["create a", "renew t"], ["renew t", "create a"])
        )
    )
    running.send_signal(signal.SIGINT)
    tiny.release()
    running.wait()
    assert tiny.calls("close")[-1] == "close t renewed"
    assert len(tiny.calls("close")) == len(tiny.calls("open")) == 2


def test_failures_name_the_block_and_close_what_was_open(project, tiny, write):
    write(token("t"), token("u", 'fault = "refuse"', "depends_on = [ephemeral.tiny_token.t]"))
    assert 'in ephemeral "tiny_token" "u"' in refused(project, "plan")
    assert names(tiny.calls("open", "close")) == ["open t", "close t"]

    write(token("t", 'fault = "stuck"'), safe("a", "key_wo = ephemeral.tiny_token.t.value", 'fault = "echo"'))
    said = refused(project, "apply", "-auto-approve")
    assert "Cannot take (sensitive value)" in said and "Warning: Cannot close" in said and "hush" not in said

    condition = block("postcondition", 'condition = self.value == ""', "error_message = self.value")
    write(token("t", block("lifecycle", condition)))
    said = refused(project, "plan")
    assert "postcondition failed" in said and "hush" not in said

    write(block('ephemeral "tiny_token" "t"', 'name = ""'), 'ephemeral "tiny_safe" "s" {}')
    said = refused(project, "validate")
    assert "Empty name" in said and 'no ephemeral resource "tiny_safe"' in said


def test_a_target_opens_only_what_it_needs(project, tiny, write):
    write(token("t"), token("other"), safe("a", "key_wo = ephemeral.tiny_token.t.value"))
    project.apply("-target=tiny_safe.a", check=False)
    assert names(tiny.calls("open")) == ["open t"] * 2


def test_applying_and_a_provisioner(project):
    command = 'command = "echo ${var.key} ${terraform.applying} | tee seen"'
    condition = block("assert", "condition = terraform.applying", 'error_message = "Only planning."')
    project.write(
        "main.tf",
        VARIABLE
        + block('resource "terraform_data" "a"', block('provisioner "local-exec"', command))
        + block('check "c"', condition),
    )
    assert "Only planning." in ok(project, "plan", "-var=key=hush-1", "-out=saved")
    project.write("terraform.tfvars", 'key = "hush-2"')
    said = ok(project, "apply", "saved")
    assert "suppressed due to ephemeral value" in said and "hush" not in said and "Only planning" not in said
    assert (project.dir / "seen").read_text() == "hush-2 true\n"
    assert leaks(project.dir) == ["seen"]


def test_a_variable_that_the_plan_lacked_cannot_be_set_for_its_apply(project):
    project.write(
        "main.tf", block('variable "key"', "ephemeral = true", 'default = "a"') + 'output "o" { value = 1 }'
    )
    ok(project, "plan", "-out=saved")
    assert "was not set during planning" in refused(project, "apply", "-var=key=b", "saved")
    ok(project, "apply", "saved")


CALLED = 'variable "v" { default = 1 }\n' + block('output "e"', "value = 1", "ephemeral = true")
STORED = "Invalid use of ephemeral value"
NOT_ALLOWED = "Ephemeral value not allowed"
REFUSALS = [
    ('resource "terraform_data" "a" { input = { a = [var.key] } }', STORED),
    ('resource "terraform_data" "a" { input = terraform.applying ? null : null }', STORED),
    ('resource "terraform_data" "a" { input = nonsensitive(sensitive(var.key)) }', STORED),
    (block('data "terraform_remote_state" "a"', "backend = var.key"), STORED),
    ('resource "terraform_data" "a" { count = length(var.key) }', "Invalid count argument"),
    ('resource "terraform_data" "a" { for_each = toset([var.key]) }', "Invalid for_each argument"),
    (block('module "m"', 'source = "./m"', "v = var.key"), NOT_ALLOWED),
    ('module "m" { source = "./m" }\noutput "o" { value = module.m.e }', NOT_ALLOWED),
    (block('output "o"', "value = var.key", "sensitive = true"), NOT_ALLOWED),
    (block('output "o"', "value = 1", "ephemeral = true"), "Ephemeral output not allowed"),
    ('output "o" { value = ephemeralasnull(sensitive(var.key)) }', "Output refers to sensitive values"),
    (
        block(
            "terraform",
            block("required_providers", 'terraform = { source = "terraform.io/builtin/terraform" }'),
        )
        + 'output "o" { value = provider::terraform::encode_expr(var.key) }',
        NOT_ALLOWED,
    ),
]


def refusal(tool, text):
    tool.write("m/main.tf", CALLED)
    tool.write("main.tf", VARIABLE + text)
    if "module" in text:
        tool.run("get")
    said = refused(tool, "plan", "-var=key=hush")
    assert "hush" not in said
    return said


@pytest.mark.parametrize(("text", "title"), REFUSALS)
def test_what_would_store_an_ephemeral_value_is_refused(project, text, title):
    assert f"Error: {title}" in refusal(project, text)


@pytest.mark.real
@pytest.mark.thorough
def test_terraform_refuses_the_same(terraform):
    for text, title in REFUSALS:
        assert f"Error: {title}" in refusal(terraform, text), text


def test_an_import_id_cannot_be_ephemeral(project):
    text = 'resource "terraform_data" "a" {}\n' + block("import", "to = terraform_data.a", "id = var.key")
    assert "cannot be ephemeral" in refusal(project, text)


EXPRESSIONS = """
    "a${e}" ¦ "%{ for x in [e] }${x}%{ endfor }" ¦ n + 1 ¦ -n ¦ n > 1 || false ¦ e == "a" ¦ [e] != []
    true ? "a" : e ¦ l[0] ¦ ["a", "b"][n] ¦ l[*] ¦ [for x in l : 1] ¦ [for x in [1] : x if n > 0]
    { (e) = 1 } ¦ { for x in [1] : e => x } ¦ upper(e) ¦ toset([e]) ¦ tolist([e, "b"])
    flatten([l, ["b"]]) ¦ concat(l, ["b"]) ¦ zipmap([e], [1]) ¦ max(n, 1) ¦ coalesce(l...) ¦ try(e, 1)
    can(e) ¦ lookup({ a = e }, "a") ¦ lookup({}, "a", e) ¦ merge({ a = e }, { b = 1 }) ¦ length([e])
    length(l) ¦ jsonencode({ a = e }) ¦ issensitive(e) ¦ issensitive(sensitive(e)) ¦ sensitive(e)
    "${sensitive("a")}${e}" ¦ nonsensitive("${sensitive("a")}${e}") ¦ ephemeralasnull(e)
    ephemeralasnull([e, 1]) ¦ ephemeralasnull({ a = sensitive(e), b = sensitive(1), c = l })
    terraform.applying ¦ values({ a = e }) ¦ element(l, 0)
"""


@pytest.mark.real
def test_the_mark_spreads_as_in_terraform(project, terraform):
    values = {"e": '"a"', "n": "1", "l": '["a"]'}
    project.write(
        "main.tf",
        "".join(block(f'variable "{n}"', "ephemeral = true", f"default = {v}") for n, v in values.items()),
    )
    items = [
        re.sub(r"\b([enl])\b", r"var.\1", item.strip())
        for item in re.split("[¦\n]", EXPRESSIONS)
        if item.strip()
    ]
    typed = "{" + ", ".join(f"x{number:02} = {item}" for number, item in enumerate(items)) + "}\n"
    assert ok(project, "console", stdin=typed) == ok(terraform, "console", stdin=typed)


REAL = """
variable "secure" { default = false }
locals {
  prefix    = join("", ["hu", "sh"])
  algorithm = ephemeral.tls_public_key.k.algorithm
}
ephemeral "random_password" "p" {
  length  = 20
  special = false
}
ephemeral "tls_private_key" "k" { algorithm = "ED25519" }
ephemeral "tls_public_key" "k" { private_key_pem = ephemeral.tls_private_key.k.private_key_pem }
resource "aws_ssm_parameter" "unset" {
  name             = "unset"
  type             = "String"
  insecure_value   = var.secure ? null : "x"
  value_wo         = var.secure ? "x" : null
  value_wo_version = var.secure ? 1 : null
}
resource "aws_ssm_parameter" "secret" {
  name             = "secret"
  type             = "SecureString"
  value_wo         = "${local.prefix} ${ephemeral.random_password.p.result} ${local.algorithm}"
  value_wo_version = 1
}
"""


@pytest.mark.real
def test_the_real_providers_and_terraform_on_the_same_state(project, terraform, aws):
    project.write("main.tf", REAL)
    terraform.init()
    ok(project, "plan", "-out=saved")
    ok(project, "apply", "saved")
    stored = aws.client("ssm").get_parameter(Name="secret", WithDecryption=True)["Parameter"]["Value"]
    prefix, password, algorithm = stored.split()
    assert (prefix, len(password), algorithm) == ("hush", 20, "ED25519")
    assert leaks(project.dir) == [] and password not in json.dumps(project.state())
    assert terraform.plan().is_empty
