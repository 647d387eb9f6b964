# A module in the style of the public registry's: many switches, merged tags, and `try` around every read.
# `null_resource` stands in for the cloud's types, so that no server's time is measured.

locals {
  labels    = { namespace = var.namespace, environment = var.environment, name = var.name }
  full_name = join(var.delimiter, compact([for label in var.label_order : lower(replace(local.labels[label], "/[^a-zA-Z0-9-]/", ""))]))
  name      = length(local.full_name) > var.name_limit ? "${substr(local.full_name, 0, var.name_limit - 6)}-${substr(md5(local.full_name), 0, 5)}" : local.full_name
  tags      = merge({ for label, text in local.labels : title(label) => text if text != "" }, var.tags, { Name = local.name })

  subnets = { for index, pair in setproduct(var.tiers, var.zones) : join("-", pair) => {
    tier = pair[0]
    zone = pair[1]
    cidr = cidrsubnet(var.cidr, 4, index)
  } if var.create }
  private_subnets = [for subnet in null_resource.subnet : subnet.id if subnet.triggers.tier == "private"]
  nat_count       = var.create && var.enable_nat_gateway ? (var.single_nat_gateway ? 1 : length(var.zones)) : 0

  ingress = merge([for name, rule in var.ingress : {
    for source in rule.sources : "${name}-${source}" => {
      from        = var.rules[rule.rule][0]
      to          = var.rules[rule.rule][1]
      protocol    = var.rules[rule.rule][2]
      source      = source
      description = coalesce(rule.description, var.rules[rule.rule][3])
    }
  }]...)

  statements = concat(
    [{ effect = "Allow", actions = ["logs:CreateLogStream", "logs:PutLogEvents"], resources = ["log-group:${local.name}:*"] }],
    var.enable_execute_command ? [{ effect = "Allow", actions = ["ssmmessages:*"], resources = ["*"] }] : [],
    var.kms_key_id != null ? [{ effect = "Allow", actions = ["kms:Decrypt"], resources = [var.kms_key_id] }] : [],
    var.statements,
  )

  containers = [for name, container in var.containers : { for key, value in {
    name         = name
    image        = container.image
    essential    = try(container.essential, var.container_defaults.essential, true)
    cpu          = try(container.cpu, var.container_defaults.cpu, null)
    memory       = try(container.memory, var.container_defaults.memory, null)
    command      = try(container.command, var.container_defaults.command, null)
    user         = try(container.user, var.container_defaults.user, null)
    stopTimeout  = try(container.stop_timeout, var.container_defaults.stop_timeout, 120)
    portMappings = [for port in try(container.ports, []) : { containerPort = port, protocol = "tcp" }]
    environment  = [for key, text in lookup(container, "environment", {}) : { name = key, value = text }]
    logConfiguration = merge(
      { logDriver = "awslogs", options = { group = local.name, prefix = name, days = tostring(var.log_retention_days) } },
      try(container.logging, {}),
    )
  } : key => value if value != null }]
}

resource "random_id" "this" {
  count       = var.create ? 1 : 0
  byte_length = 4
  keepers     = { name = local.name }
}

resource "null_resource" "network" {
  count    = var.create ? 1 : 0
  triggers = merge(local.tags, { cidr = var.cidr, ipv6 = var.enable_ipv6, timeout = lookup(var.timeouts, "create", "10m") })
}

resource "null_resource" "subnet" {
  for_each = local.subnets
  triggers = merge(local.tags, lookup(var.subnet_tags, each.value.tier, {}), each.value, {
    Name    = format("%s-%s", local.name, each.key)
    network = try(null_resource.network[0].id, "")
  })
}

resource "null_resource" "nat" {
  count = local.nat_count
  triggers = merge(local.tags, {
    Name   = format("%s-nat-%02d", local.name, count.index + 1)
    subnet = null_resource.subnet["public-${element(var.zones, count.index)}"].id
  })
}

resource "null_resource" "flow_log" {
  count    = var.create && var.enable_flow_log ? 1 : 0
  triggers = merge(local.tags, { network = null_resource.network[0].id, format = var.flow_log_format })
}

resource "null_resource" "ingress" {
  for_each = { for key, rule in local.ingress : key => rule if var.create }
  triggers = merge(each.value, { network = null_resource.network[0].id })
}

resource "null_resource" "policy" {
  count = var.create && length(local.statements) > 0 ? 1 : 0
  triggers = {
    name = "${local.name}-${random_id.this[0].hex}"
    document = jsonencode({
      Version   = "2012-10-17"
      Statement = [for each in local.statements : { Effect = each.effect, Action = sort(distinct(each.actions)), Resource = each.resources }]
    })
  }
}

resource "null_resource" "task" {
  count = var.create && length(var.containers) > 0 ? 1 : 0
  triggers = merge(local.tags, {
    containers = jsonencode(local.containers)
    cpu        = var.cpu
    memory     = max(var.memory, sum([for container in local.containers : try(container.memory, 0)]))
    policy     = try(null_resource.policy[0].id, null)
  })
}

resource "null_resource" "service" {
  count = length(null_resource.task)
  triggers = merge(local.tags, {
    task    = null_resource.task[count.index].id
    subnets = join(",", local.private_subnets)
    count   = var.environment == "prod" ? max(var.desired_count, length(var.zones)) : var.min_capacity
    health  = "${var.health_check.path} every ${var.health_check.interval}s: ${join(",", var.health_check.codes)}"
  })

  lifecycle {
    precondition {
      condition     = var.min_capacity <= var.max_capacity
      error_message = "The least capacity is above the most."
    }
  }
}

resource "null_resource" "scaling" {
  count    = var.create && var.enable_autoscaling ? 1 : 0
  triggers = { service = null_resource.service[0].id, min = var.min_capacity, max = var.max_capacity }
}

resource "null_resource" "alarm" {
  for_each = var.create ? var.alarms : {}
  triggers = merge(local.tags, each.value, { service = null_resource.service[0].id })
}
