# main.tf.next moves the record to green, and gives up the blue address.

resource "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_eip" "blue" {
  domain = "vpc"
}

resource "aws_eip" "green" {
  domain = "vpc"
}

resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "www"
  type    = "A"
  ttl     = 5
  records = [aws_eip.blue.public_ip]
}
