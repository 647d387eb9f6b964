"""One configuration that uses every kind of block, in both syntaxes."""

CHILD = """
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", configuration_aliases = [aws.dns] }
  }
}
variable "name" { default = "a" }
output "name" { value = var.name }
"""

NATIVE = """
terraform {
  required_version = ">= 1.0"
  backend "local" { path = "a.tfstate" }
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.0" }
  }
  provider_meta "aws" { a = 1 }
}
provider "aws" {
  alias = "west"
  assume_role { role_arn = "a" }
}
variable "hosts" {
  type = map(object({ ttl = optional(number, 60), tags = tuple([string]) }))
  default = { www = { tags = ["a"] } }
  sensitive = false
  validation {
    condition = length(var.hosts) > 0
    error_message = "None."
  }
}
locals {
  names = [for name, host in var.hosts : "${name}.%{ if host.ttl > 1 }a%{ endif }"]
}
resource "aws_route53_record" "a" {
  provider = aws.west
  for_each = var.hosts
  depends_on = [module.child]
  dynamic "alias" {
    for_each = local.names
    iterator = each_name
    content { name = each_name.value }
  }
  lifecycle {
    ignore_changes = [ttl, alias[0].name]
    replace_triggered_by = [terraform_data.b[each.key].id]
    prevent_destroy = true
  }
  provisioner "local-exec" {
    when = destroy
    command = "echo ${self.id}"
  }
}
module "child" {
  source = "./child"
  count = 2
  providers = { aws.dns = aws.west }
  name = "b"
}
output "name" {
  type = string
  value = module.child[0].name
}
moved {
  from = aws_route53_record.old["a"]
  to = module.child[0].aws_route53_record.new
}
removed {
  from = aws_route53_record.gone
  lifecycle { destroy = false }
}
import {
  to = aws_route53_record.a["www"]
  id = "a"
}
check "up" {
  data "aws_route53_zone" "z" { name = "a" }
  assert {
    condition = data.aws_route53_zone.z.id != ""
    error_message = "Down."
  }
}
"""

JSON = {
    "terraform": {
        "required_version": ">= 1.0",
        "backend": {"local": {"path": "a.tfstate"}},
        "required_providers": {"aws": {"source": "hashicorp/aws", "version": "~> 6.0"}},
    },
    "provider": {"aws": [{"alias": "west", "assume_role": {"role_arn": "a"}}]},
    "variable": {
        "hosts": {
            "type": "map(object({ttl = optional(number, 60)}))",
            "default": {"www": {}},
            "validation": {"condition": "${length(var.hosts) > 0}", "error_message": "None."},
        }
    },
    "locals": {"names": "${keys(var.hosts)}"},
    "resource": {
        "aws_route53_record": {
            "a": {
                "provider": "aws.west",
                "for_each": "${var.hosts}",
                "depends_on": ["module.child"],
                "dynamic": {"alias": {"for_each": "${local.names}", "content": {"name": "${alias.value}"}}},
                "lifecycle": {"ignore_changes": ["ttl"], "replace_triggered_by": ["terraform_data.b"]},
                "provisioner": [{"local-exec": {"when": "destroy", "command": "echo ${self.id}"}}],
            }
        }
    },
    "module": {"child": {"source": "./child", "count": 2, "providers": {"aws.dns": "aws.west"}}},
    "output": {"name": {"value": "${module.child[0].name}"}},
    "moved": [{"from": "aws_route53_record.old", "to": "aws_route53_record.new"}],
    "removed": {"from": "aws_route53_record.gone", "lifecycle": {"destroy": False}},
    "import": {"to": 'aws_route53_record.a["www"]', "id": "a"},
    "check": {"up": {"assert": {"condition": "${local.names != []}", "error_message": "Down."}}},
}
