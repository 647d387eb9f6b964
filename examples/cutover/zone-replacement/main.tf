# A delegated zone, written as carefully as Terraform allows: its successor is made and filled, then the
# delegation moves, and only then does the old zone go.

# The AWS provider pauses after each change, which would hide a TTL of a few seconds.
variable "delegation_ttl" {
  default = 30
}

resource "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_zone" "shop" {
  name = "shop.example.com"

  lifecycle {
    create_before_destroy = true
  }
}

# Route 53 gives these two days, and a resolver may keep them in place of the parent's.
resource "aws_route53_record" "apex" {
  zone_id         = aws_route53_zone.shop.zone_id
  name            = "shop.example.com"
  type            = "NS"
  ttl             = var.delegation_ttl
  records         = aws_route53_zone.shop.name_servers
  allow_overwrite = true

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.shop.zone_id
  name    = "www"
  type    = "A"
  ttl     = 2
  records = ["192.0.2.1"]

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_route53_record" "delegation" {
  zone_id    = aws_route53_zone.main.zone_id
  name       = "shop"
  type       = "NS"
  ttl        = var.delegation_ttl
  records    = aws_route53_zone.shop.name_servers
  depends_on = [aws_route53_record.apex, aws_route53_record.www]
}
