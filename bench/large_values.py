"""Expressions that read a large value from each instance, and `base64gzip`."""

import json
import random
from collections.abc import Callable

from bench.contenders import Terraform, Trueup
from bench.figures import Figures, Row, Target, medians
from bench.stage import Failed, Run, Stage, succeeded

SIZE = 300
READS = {
    "conditionals": [
        "lookup(var.on ? local.hosts : {}, each.key, null).ip",
        '(each.key != "" ? local.hosts : local.others)[each.key].ip',
        '(each.key != "" ? { all = local.hosts } : { all = {} }).all[each.key].ip',
        '(each.key != "" ? local.names : [])[each.value.number]',
        "(terraform_data.later.id != each.key ? local.hosts : local.others)[each.key].ip",
    ],
    "try and equality": [
        "try(local.hosts[each.key].absent, local.hosts)[each.key].ip",
        "try(local.hosts.absent, each.key)",
        "can([each.key, local.hosts])",
        'coalesce(each.key == "" ? local.others : null, local.hosts)[each.key].ip',
        "[each.key, local.hosts] == [each.key, local.others]",
        "local.hosts != {}",
    ],
    "maps": [
        "merge(local.hosts, local.others, { extra = null })[each.key].ip",
        "keys(local.groups[each.value.group])[0]",
        "values(local.hosts)[each.value.number].ip",
        "zipmap(local.names, values(local.hosts))[each.key].ip",
        "length(local.hosts) + each.value.number",
        "yamldecode(local.text)[each.key].ip",
    ],
    "searches": [
        "contains(keys(local.hosts), each.key)",
        "contains(values(local.hosts), each.value)",
        "index(local.hosts_in_order[*].number, each.value.number)",
        "length(setintersection(local.names, [each.key]))",
        "length(setsubtract([each.key], local.names))",
        "element(sort(distinct(flatten([local.names, local.names]))), each.value.number)",
        "slice(concat(local.names, local.names), each.value.number, each.value.number + 1)",
    ],
    "loops and splats": [
        "{ for name, host in local.hosts : name => host.ip }[each.key]",
        "element(values(local.hosts)[*].ip, each.value.number)",
        "(local.hosts_in_order[*].tags[var.tag])[each.value.number]",
        "tomap(local.hosts)[each.key].ip",
    ],
    "filters": [
        "[for host in local.hosts_in_order : host.ip if host.number == each.value.number]",
        "{ for name, host in local.hosts : name => host.ip if each.key == lower(name) }",
        "[for name, host in local.hosts : host.ip if host.tags.team != var.tag && name == each.key]",
        "[for host in local.hosts : host.ip if host.ip == each.value.ip && host.number < var.size]",
        "[for key in [each.key] : [for name in local.names : name if name == key]]",
    ],
    "copies": [
        "merge(local.hosts, { (each.key) = 1 })[each.key]",
        'lookup(merge(tomap(local.ips), tomap({ (each.key) = "" })), each.key)',
        "concat([each.key], local.names)[each.value.number]",
        "element(concat(tolist([each.key]), tolist(local.names)), each.value.number)",
    ],
    "marks and unknowns": [
        "lookup(local.secrets, each.key)",
        "length(sensitive(local.hosts)[each.key].ip)",
        "contains(values(local.secrets), each.key)",
        "try(local.unknowns[each.key].absent, local.unknowns)[each.key]",
        "contains(values(local.unknowns), each.key)",
    ],
}
_VALUES = """
variable "on" { default = true }
variable "tag" { default = "team" }
variable "size" {}
resource "terraform_data" "later" {}

locals {
  # `range` gives at most 1,024 numbers.
  numbers = flatten([for tens in range(var.size / 10) : range(10 * tens, 10 * tens + 10)])
  hosts = { for n in local.numbers : "host${n}" => {
    number = n, ip = cidrhost("10.0.0.0/16", n), group = "group${n % 3}", tags = { team = "web" }
  } }
  others         = { for name, host in local.hosts : name => merge(host, { ip = "192.0.2.1" }) }
  names          = keys(local.hosts)
  hosts_in_order = values(local.hosts)
  groups         = { for group in ["group0", "group1", "group2"] : group => {
    for name, host in local.hosts : name => host if host.group == group
  } }
  ips      = { for name, host in local.hosts : name => host.ip }
  secrets  = { for name, host in local.hosts : name => sensitive(host.ip) }
  unknowns = { for name in local.names : name => "${name}.${terraform_data.later.id}" }
  text     = jsonencode({ for name, host in local.hosts : name => { ip = host.ip } })
}
"""
_CALL = """
module "host" {
  source   = "./host"
  for_each = local.hosts
  name     = each.key
  hosts    = each.key != "" ? local.hosts : {}
  settings = { name = each.key, hosts = local.hosts }
}
"""
_MODULE = """
variable "name" {}
variable "hosts" {
  type = map(object({ ip = string, ttl = optional(number, 60) }))
  validation {
    condition     = alltrue([for host in var.hosts : host.ttl > 0])
    error_message = "A TTL must be positive."
  }
}
variable "settings" {
  type = object({ name = string, hosts = map(object({ ip = string, port = optional(number, 80) })) })
}

locals {
  addresses = { for name, host in var.hosts : name => host.ip }
}

resource "terraform_data" "this" {
  input = [local.addresses[var.name], var.settings.hosts[var.name].port]
}

output "hosts" { value = var.hosts }
"""


def _instances(expressions: list[str]) -> str:
    items = "".join(f"    {expression},\n" for expression in expressions)
    return f'resource "terraform_data" "host" {{\n  for_each = local.hosts\n  input = [\n{items}  ]\n}}\n'


def large_reads(stage: Stage) -> Row:
    """Both the value and the number of instances grow tenfold."""

    def plan(trueup: Trueup, size: int) -> Run:
        return succeeded(trueup.measure("plan", f"-var=size={size}"), f"{size + 1} to add")

    blocks = {kind: _instances(expressions) for kind, expressions in READS.items()}
    for kind, block in (blocks | {"typed variables": _CALL}).items():
        trueup = Trueup(stage)
        (trueup.folder / "main.tf").write_text(_VALUES + block)
        (trueup.folder / "host").mkdir()
        (trueup.folder / "host" / "main.tf").write_text(_MODULE)
        small, large = plan(trueup, SIZE), plan(trueup, 10 * SIZE)
        yield Figures(f"trueup, {kind}", f"{SIZE:,}", small)
        yield Figures(f"trueup, {kind}", f"{10 * SIZE:,}", large)
        yield Target(f"{kind}: CPU", large.cpu / small.cpu, 11)


_SCRIPTS = """
resource "terraform_data" "script" {
  for_each = fileset(path.module, "*.sh")
  input    = base64gzip(file(each.key))
}
"""
_LINES = [
    "apt-get install -y --no-install-recommends {word}-{other}",
    "mkdir -p /var/lib/{word}/{other} && chown {word}:{word} /var/lib/{word}",
    'echo "{other}_limit = {number}" >> /etc/{word}/{word}.conf',
    "systemctl enable --now {word}-{other}.service",
    "curl -fsS http://{word}.internal:{number}/{other} || exit 1",
    "# Set up the {other} of the {word}.",
]
_WORDS = "agent backup cache daemon exporter gateway index journal metrics proxy queue worker".split()  # noqa: SIM905


def script(seed: int) -> str:
    """400 lines. No two scripts are the same, so no result can be used twice."""
    choice = (generator := random.Random(seed)).choice
    lines = (
        choice(_LINES).format(word=choice(_WORDS), other=choice(_WORDS), number=generator.randrange(10_000))
        for _ in range(399)
    )
    return "\n".join(["#!/bin/sh", *lines, ""])


def gzip(stage: Stage) -> Row:
    def planning(tool: Trueup) -> Callable[[], Run]:
        (tool.folder / "main.tf").write_text(_SCRIPTS)
        for seed in range(100):
            (tool.folder / f"{seed}.sh").write_text(script(seed))
        return lambda: succeeded(tool.measure("plan", "-no-color", "-out=saved"), "100 to add")

    trueup, terraform = Trueup(stage), Terraform(stage)
    ours, theirs = medians(planning(trueup), planning(terraform), times=11)
    if _planned_inputs(trueup) != _planned_inputs(terraform):
        raise Failed("The two plans do not have the same bytes.")
    yield Figures(trueup.name, "100 scripts", ours)
    yield Figures(terraform.name, "100 scripts", theirs)
    yield Target("CPU, against Terraform", ours.cpu / theirs.cpu, 2)


def _planned_inputs(tool: Trueup) -> dict[str, str]:
    plan = json.loads(succeeded(tool.measure("show", "-json", "saved")).output)
    return {each["address"]: each["change"]["after"]["input"] for each in plan["resource_changes"]}
