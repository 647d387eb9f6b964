"""What Terraform will get wrong. Only `trueup check` reports these, on a plan of Terraform's"""

from trueup.aws.route53.rules.rule import Example, Rule, record

_IP = "192.0.2.1"
_INSTANCE = """resource "aws_instance" "web" {
  ami           = "ami-12c6146b"
  instance_type = "t3.nano"
}

resource "aws_route53_record" "web" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "web"
  type    = "A"
  ttl     = 300
  records = [aws_instance.web.public_ip]
}
"""
_ELASTIC = '\nresource "aws_eip" "web" {\n  instance = aws_instance.web.id\n}\n'
_STOPPED = """
resource "aws_ec2_instance_state" "web" {
  instance_id = aws_instance.web.id
  state       = "stopped"
}
"""
_WHITE_LABEL = """resource "aws_route53_zone" "sub" {
  name = "sub.example.com"
}

resource "aws_route53_record" "own" {
  zone_id         = aws_route53_zone.sub.zone_id
  name            = "sub.example.com"
  type            = "NS"
  ttl             = 300
  records         = ["ns.example.net"]
  allow_overwrite = true
}

resource "aws_route53_record" "delegation" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "sub"
  type    = "NS"
  ttl     = 300
  records = aws_route53_zone.sub.name_servers
}
"""

STALE_ADDRESS = Rule(
    "stale-address",
    "warning",
    "Terraform will leave the old address in this record",
    "The plan moves an instance's public address in a way that Terraform does not foresee.",
    Example(blocks=_INSTANCE + _ELASTIC, applied_blocks=_INSTANCE),
)
EMPTY_ADDRESS = Rule(
    "empty-address",
    "warning",
    "Terraform will send an empty address",
    "An instance that is not running has no public address, and Terraform takes that for a value.",
    Example(blocks=_INSTANCE + _STOPPED, applied_blocks=_INSTANCE + _STOPPED),
)
STALE_NAME_SERVERS = Rule(
    "stale-name-servers",
    "warning",
    "Terraform will delegate to other servers than the zone names",
    "In Terraform, `name_servers` is always the four that AWS assigned, whatever the zone's NS record says.",
    Example(blocks=_WHITE_LABEL),
)
RESPELLING = Rule(
    "respelling",
    "warning",
    "Terraform will send a change that changes nothing",
    "Only the spelling differs. Where Route 53 keeps its own, every later plan shows the change again.",
    Example([record("www", "CNAME", "example.net.")], applied=[record("www", "CNAME", "example.net")]),
)
DARK_NAME = Rule(
    "dark-name",
    "warning",
    "Terraform will leave the name without an answer",
    "Terraform deletes one record and creates the other in separate requests, and resolvers cache the gap.",
    Example([record("www", "CNAME", "example.net")], applied=[record("www", "A", _IP)]),
)
