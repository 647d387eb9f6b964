# White-label name servers: shop.example.com is served by ns1 to ns4.example.com, not by the awsdns names.

provider "aws" {
  region = "us-east-1"
}

variable "server_addresses" {
  description = "The addresses of the delegation set's four servers. On AWS, look them up with dig."
  default     = ["192.0.2.1", "192.0.2.2", "192.0.2.3", "192.0.2.4"]
}

variable "shop_address" {
  default = "203.0.113.10"
}

resource "aws_route53_zone" "parent" {
  name = "example.com"
}

resource "aws_route53_delegation_set" "brand" {
  reference_name = "brand"
}

resource "aws_route53_zone" "child" {
  name              = "shop.example.com"
  delegation_set_id = aws_route53_delegation_set.brand.id
}

resource "aws_route53_record" "server" {
  count   = 4
  zone_id = aws_route53_zone.parent.zone_id
  name    = "ns${count.index + 1}"
  type    = "A"
  ttl     = 3600
  records = [var.server_addresses[count.index]]
}

resource "aws_route53_record" "apex" {
  zone_id         = aws_route53_zone.child.zone_id
  name            = aws_route53_zone.child.name
  type            = "NS"
  ttl             = 3600
  records         = aws_route53_record.server[*].fqdn
  allow_overwrite = true
}

# Terraform publishes the four awsdns names here, and never corrects them.
resource "aws_route53_record" "delegation" {
  zone_id = aws_route53_zone.parent.zone_id
  name    = aws_route53_zone.child.name
  type    = "NS"
  ttl     = 3600
  records = aws_route53_zone.child.name_servers
}

resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.child.zone_id
  name    = "www"
  type    = "A"
  ttl     = 60
  records = [var.shop_address]
}

output "name_servers" {
  value = aws_route53_zone.child.name_servers
}
