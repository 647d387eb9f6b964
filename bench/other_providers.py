"""Work that has no DNS in it. CPU time is that of the tool and of the providers that it starts."""

import shutil
from functools import partial
from pathlib import Path

from bench.contenders import PLUGINS, TERRAFORM, Terraform, Trueup
from bench.figures import Figures, Row, Target, medians
from bench.stage import Run, Stage, succeeded

# An empty plan makes twice the calls, and answering those takes the providers a sixth of Terraform's time.
_LIMITS = {"plan": 0.35, "apply": 0.35, "empty plan": 0.5}
_RESOURCES = """
resource "random_id" "suffix" {
  count       = 125
  byte_length = 4
}

resource "random_integer" "port" {
  count = 125
  min   = 1024
  max   = 65535
}

resource "local_file" "settings" {
  count    = 125
  filename = "out/${count.index}.json"
  content = jsonencode({
    name = random_id.suffix[count.index].hex
    port = random_integer.port[count.index].result
  })
}

resource "null_resource" "restart" {
  count    = 125
  triggers = { settings = local_file.settings[count.index].content_sha256 }
}
"""
_SERVICES = """
module "service" {
  source   = "./service"
  for_each = { for n in range(40) : "service${n}" => n }

  name        = each.key
  environment = ["dev", "staging", "prod"][each.value % 3]
  cidr        = cidrsubnet("10.0.0.0/8", 8, each.value)
  zones       = ["us-east-1a", "us-east-1b"]
  tags        = { Team = "team${each.value % 5}", CostCenter = 1000 + each.value }
  ingress     = { web = { rule = "https" }, admin = { rule = "ssh", sources = ["192.0.2.0/24"] } }
  containers = {
    app     = { image = "app:${each.value}", ports = [8080], environment = { MODE = "serve" } }
    sidecar = { image = "proxy:1", essential = false, memory = 64 }
  }
}

output "services" {
  value = { for name, service in module.service : name => service.summary }
}
"""


def _against_terraform(stage: Stage, text: str, count: int) -> Row:
    """Each tool plans the creates, applies them, and plans again, in a folder of its own."""
    template = stage.folder()
    (template / "main.tf").write_text(text)
    shutil.copytree(Path(__file__).with_name("service"), template / "service")
    stage.prepare(template, TERRAFORM, "init", f"-plugin-dir={PLUGINS}")
    tools = Trueup(stage), Terraform(stage)
    for tool in tools:
        shutil.copytree(template, tool.folder, symlinks=True, dirs_exist_ok=True)

    def plan(tool: Trueup) -> Run:
        return succeeded(tool.measure("plan", "-no-color"), f"{count} to add")

    def apply(tool: Trueup) -> Run:
        (tool.folder / "terraform.tfstate").unlink(missing_ok=True)
        return succeeded(tool.apply(insync=0), f"{count} added")

    runs = {
        "plan": medians(*(partial(plan, tool) for tool in tools)),
        "apply": medians(*(partial(apply, tool) for tool in tools), times=3),
        "empty plan": medians(*(tool.empty_plan for tool in tools), times=9),
    }
    for work, (ours, theirs) in runs.items():
        yield Figures(f"{Trueup.name}, {work}", f"{count} resources", ours)
        yield Figures(f"{Terraform.name}, {work}", f"{count} resources", theirs)
        yield Target(f"CPU of the {work}, against Terraform", ours.cpu / theirs.cpu, _LIMITS[work])


def resources(stage: Stage) -> Row:
    return _against_terraform(stage, _RESOURCES, 500)


def modules(stage: Stage) -> Row:
    return _against_terraform(stage, _SERVICES, 480)
