variable "create" {
  type    = bool
  default = true
}

variable "name" {
  type = string
  validation {
    condition     = can(regex("^[a-z][a-z0-9-]*$", var.name))
    error_message = "A name has small letters, digits and hyphens."
  }
}

variable "environment" {
  type = string
  validation {
    condition     = contains(["dev", "staging", "prod"], var.environment)
    error_message = "The environment is dev, staging or prod."
  }
}

variable "namespace" {
  type    = string
  default = "example"
}

variable "delimiter" {
  type    = string
  default = "-"
}

variable "label_order" {
  type    = list(string)
  default = ["namespace", "environment", "name"]
}

variable "name_limit" {
  type    = number
  default = 32
}

variable "cidr" {
  type = string
  validation {
    condition     = can(cidrhost(var.cidr, 0))
    error_message = "This must be a CIDR block."
  }
}

variable "zones" {
  type = list(string)
}

variable "tags" {
  type    = map(string)
  default = {}
}

variable "subnet_tags" {
  type    = map(map(string))
  default = {}
}

variable "tiers" {
  type    = list(string)
  default = ["public", "private"]
}

variable "single_nat_gateway" {
  type    = bool
  default = true
}

variable "enable_nat_gateway" {
  type    = bool
  default = true
}

variable "enable_ipv6" {
  type    = bool
  default = false
}

variable "enable_flow_log" {
  type    = bool
  default = false
}

variable "flow_log_format" {
  type    = string
  default = null
}

variable "log_retention_days" {
  type    = number
  default = 30
}

variable "kms_key_id" {
  type    = string
  default = null
}

variable "cpu" {
  type    = number
  default = 256
}

variable "memory" {
  type    = number
  default = 512
}

variable "desired_count" {
  type    = number
  default = 2
}

variable "min_capacity" {
  type    = number
  default = 1
}

variable "max_capacity" {
  type    = number
  default = 10
}

variable "enable_autoscaling" {
  type    = bool
  default = false
}

variable "enable_execute_command" {
  type    = bool
  default = false
}

variable "health_check" {
  type = object({
    path     = optional(string, "/health")
    interval = optional(number, 30)
    codes    = optional(list(number), [200])
  })
  default = {}
}

variable "ingress" {
  type = map(object({
    rule        = string
    sources     = optional(list(string), ["0.0.0.0/0"])
    description = optional(string)
  }))
  default = {}
  validation {
    condition     = alltrue([for rule in var.ingress : length(rule.sources) > 0])
    error_message = "Each rule needs a source."
  }
}

variable "containers" {
  type    = any
  default = {}
}

variable "container_defaults" {
  type    = any
  default = {}
}

variable "statements" {
  type = list(object({
    effect    = optional(string, "Allow")
    actions   = list(string)
    resources = optional(list(string), ["*"])
  }))
  default = []
}

variable "alarms" {
  type    = map(object({ metric = string, threshold = number, periods = optional(number, 3) }))
  default = {}
}

variable "timeouts" {
  type    = map(string)
  default = {}
}

variable "rules" {
  type = map(list(any))
  default = {
    ftp        = [21, 21, "tcp", "FTP"]
    ssh        = [22, 22, "tcp", "SSH"]
    smtp       = [25, 25, "tcp", "SMTP"]
    dns        = [53, 53, "tcp", "DNS"]
    http       = [80, 80, "tcp", "HTTP"]
    ldap       = [389, 389, "tcp", "LDAP"]
    https      = [443, 443, "tcp", "HTTPS"]
    ldaps      = [636, 636, "tcp", "LDAPS"]
    mssql      = [1433, 1433, "tcp", "MSSQL"]
    nfs        = [2049, 2049, "tcp", "NFS"]
    zookeeper  = [2181, 2181, "tcp", "ZOOKEEPER"]
    etcd       = [2379, 2379, "tcp", "ETCD"]
    grafana    = [3000, 3000, "tcp", "GRAFANA"]
    mysql      = [3306, 3306, "tcp", "MYSQL"]
    rdp        = [3389, 3389, "tcp", "RDP"]
    postgresql = [5432, 5432, "tcp", "POSTGRESQL"]
    amqp       = [5672, 5672, "tcp", "AMQP"]
    redis      = [6379, 6379, "tcp", "REDIS"]
    vault      = [8200, 8200, "tcp", "VAULT"]
    consul     = [8500, 8500, "tcp", "CONSUL"]
    prometheus = [9090, 9090, "tcp", "PROMETHEUS"]
    kafka      = [9092, 9092, "tcp", "KAFKA"]
    search     = [9200, 9200, "tcp", "SEARCH"]
    memcached  = [11211, 11211, "tcp", "MEMCACHED"]
    mongodb    = [27017, 27017, "tcp", "MONGODB"]
  }
}
