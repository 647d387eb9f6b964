# Stands in for edits in the console.

data "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_record" "edit" {
  for_each = {
    dev  = { type = "NS", value = "ns1.example.net." }
    docs = { type = "CNAME", value = "wiki.example.com." }
    shop = { type = "CNAME", value = "shop-1234567890.us-east-1.elb.amazonaws.com." }
  }

  zone_id         = data.aws_route53_zone.main.zone_id
  name            = each.key
  type            = each.value.type
  ttl             = 300
  records         = [each.value.value]
  allow_overwrite = true
}
