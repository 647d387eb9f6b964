# A delegation set and a zone for each name in a list, written as it was in 2015.

provider "aws" {
  region = "us-east-1"
}

variable "names" {
  default = "dev,stage,prod"
}

resource "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_delegation_set" "sub" {
  count          = "${length(split(",", var.names))}"
  reference_name = "${element(split(",", var.names), count.index)}"
}

resource "aws_route53_zone" "sub" {
  count             = "${length(split(",", var.names))}"
  name              = "${element(split(",", var.names), count.index)}.example.com"
  delegation_set_id = "${element(aws_route53_delegation_set.sub.*.id, count.index)}"
}

resource "aws_route53_record" "apex" {
  count   = "${length(split(",", var.names))}"
  zone_id = "${element(aws_route53_zone.sub.*.zone_id, count.index)}"
  name    = "${element(split(",", var.names), count.index)}.example.com"
  type    = "NS"
  ttl     = "30"

  records = [
    "${element(aws_route53_delegation_set.sub.*.name_servers.0, count.index)}",
    "${element(aws_route53_delegation_set.sub.*.name_servers.1, count.index)}",
    "${element(aws_route53_delegation_set.sub.*.name_servers.2, count.index)}",
    "${element(aws_route53_delegation_set.sub.*.name_servers.3, count.index)}",
  ]
}

resource "aws_route53_record" "delegation" {
  count   = "${length(split(",", var.names))}"
  zone_id = "${aws_route53_zone.main.zone_id}"
  name    = "${element(split(",", var.names), count.index)}"
  type    = "NS"
  ttl     = "30"
  records = "${aws_route53_zone.sub.*.name_servers[count.index]}"
}

output "first_name_servers" {
  value = "${join(",", aws_route53_zone.sub.0.name_servers)}"
}
