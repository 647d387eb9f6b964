# Stands in for a zone that was built by hand, as the sandbox starts empty.

resource "aws_route53_zone" "main" {
  name    = "example.com"
  comment = "Built in the console"
}

resource "aws_route53_record" "plain" {
  for_each = {
    mail = { name = "", type = "MX", value = "10 mail.example.net." }
    note = { name = "_note", type = "TXT", value = "it costs $${price}, \\\"or so\\\"" }
    www  = { name = "www", type = "CNAME", value = "example.com." }
  }

  zone_id = aws_route53_zone.main.zone_id
  name    = each.value.name
  type    = each.value.type
  ttl     = 300
  records = [each.value.value]
}

resource "aws_route53_record" "apex" {
  for_each = { blue = 90, green = 10 }

  zone_id        = aws_route53_zone.main.zone_id
  name           = ""
  type           = "A"
  set_identifier = each.key

  alias {
    name                   = "${each.key}-1.us-east-1.elb.amazonaws.com"
    zone_id                = "Z35SXDOTRQ7X7K"
    evaluate_target_health = true
  }

  weighted_routing_policy {
    weight = each.value
  }
}
