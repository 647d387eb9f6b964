"""The names of the types that other modules refer to. `handlers.table` says which types are native."""

PROTECTION = "aws_route53_record_set_protection"
ZONE = "aws_route53_zone"
RECORD = "aws_route53_record"
DELEGATION_SET = "aws_route53_delegation_set"
ZONES = "aws_route53_zones"
RECORDS = "aws_route53_records"

# The plugin serves these.
HEALTH_CHECK = "aws_route53_health_check"
DNSSEC = "aws_route53_hosted_zone_dnssec"
SIGNING_KEY = "aws_route53_key_signing_key"
EXCLUSIVE = "aws_route53_records_exclusive"
ASSOCIATION = "aws_route53_zone_association"
