output "id" {
  value = try(random_id.this[0].hex, null)
}

output "name" {
  value = local.name
}

output "tags" {
  value = local.tags
}

output "network_id" {
  value = try(null_resource.network[0].id, null)
}

output "network_cidr" {
  value = try(null_resource.network[0].triggers.cidr, null)
}

output "subnet_ids" {
  value = { for key, subnet in null_resource.subnet : key => subnet.id }
}

output "public_subnets" {
  value = [for subnet in null_resource.subnet : subnet.id if subnet.triggers.tier == "public"]
}

output "private_subnets" {
  value = local.private_subnets
}

output "subnet_cidrs" {
  value = compact(values(null_resource.subnet)[*].triggers.cidr)
}

output "nat_ids" {
  value = null_resource.nat[*].id
}

output "flow_log_id" {
  value = one(null_resource.flow_log[*].id)
}

output "rule_ids" {
  value = values(null_resource.ingress)[*].id
}

output "policy" {
  value = try(null_resource.policy[0].triggers.document, null)
}

output "containers" {
  value = local.containers
}

output "task_id" {
  value = try(null_resource.task[0].id, null)
}

output "service_id" {
  value = element(concat(null_resource.service[*].id, [""]), 0)
}

output "scaling_id" {
  value = try(null_resource.scaling[0].id, null)
}

output "alarm_ids" {
  value = { for key, alarm in null_resource.alarm : key => alarm.id }
}

output "summary" {
  value = { name = local.name, service = one(null_resource.service[*].id), subnets = local.private_subnets }
}
