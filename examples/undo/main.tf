variable "mail" {
  description = "Whether the zone takes mail."
  default     = true
}

variable "address" {
  default = "192.0.2.10"
}

resource "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "www"
  type    = "A"
  ttl     = 300
  records = [var.address]
}

resource "aws_route53_record" "mail" {
  count = var.mail ? 1 : 0

  zone_id = aws_route53_zone.main.zone_id
  name    = ""
  type    = "MX"
  ttl     = 3600
  records = ["10 mx.example.net"]
}
