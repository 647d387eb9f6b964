"""Records that point at what the account no longer has. An audit looks for their targets."""

from trueup.dns.rules.example import Example, record
from trueup.dns.rules.rule import Rule

ADDRESS_RELEASED = Rule(
    "address-released",
    "error",
    "The account no longer has this address",
    "A record points at an EC2 address that the account has given up. Its traffic goes to whoever AWS gives "
    "the address next.",
    Example(),
    "The state shows that the account had the address, and no instance, Elastic IP or network interface "
    "has it now.",
    is_refusal=False,
    is_claimable=True,
)
ADDRESS_NOT_HELD = Rule(
    "address-not-held",
    "warning",
    "The account does not have this EC2 address",
    "A record points at the host name of an EC2 address that the account does not have. Either it was "
    "released, and its traffic goes to whoever AWS gives it next, or another account has it.",
    Example([record("app", "CNAME", "ec2-192-0-2-1.compute-1.amazonaws.com")]),
    is_claimable=True,
)
LOAD_BALANCER_GONE = Rule(
    "load-balancer-gone",
    "error",
    "The account no longer has this load balancer",
    "A record points at a load balancer that has been deleted.",
    Example([record("app", "CNAME", "old-1.us-east-1.elb.amazonaws.com")]),
    "The account's load balancers are listed, and the name does not resolve.",
    is_refusal=False,
)
BUCKET_GONE = Rule(
    "bucket-gone",
    "error",
    "The bucket is gone, and a stranger can claim it",
    "A record points at S3, and no bucket has the record's name. Whoever makes that bucket serves the name.",
    Example([record("files", "CNAME", "files.example.com.s3-website-us-east-1.amazonaws.com")]),
    "S3 says that no account has the bucket.",
    is_refusal=False,
    is_claimable=True,
)
DISTRIBUTION_GONE = Rule(
    "distribution-gone",
    "error",
    "The distribution is gone",
    "A record points at a CloudFront distribution that has been deleted, or that another account has "
    "disabled.",
    Example([record("cdn", "CNAME", "d111111abcdef8.cloudfront.net")]),
    "The account's distributions are listed, and the name has no address.",
    is_refusal=False,
)
ENVIRONMENT_NAME_FREE = Rule(
    "environment-name-free",
    "error",
    "The environment is gone, and a stranger can claim its name",
    "A record points at a Beanstalk name that no environment has. Whoever takes it serves the record's name.",
    Example([record("app", "CNAME", "shop.us-east-1.elasticbeanstalk.com")]),
    "Beanstalk says that the name is available.",
    is_refusal=False,
    is_claimable=True,
)
ENVIRONMENT_GONE = Rule(
    "environment-gone",
    "error",
    "The environment is gone",
    "A record points at a Beanstalk environment that has been terminated, and whose name is not known to be "
    "free.",
    Example([record("app", "CNAME", "shop.eba-abcd1234.us-east-1.elasticbeanstalk.com")]),
    "The account's environments are listed, and the name does not resolve.",
    is_refusal=False,
)
MAIL_IDENTITY_GONE = Rule(
    "mail-identity-gone",
    "error",
    "The SES identity is gone",
    "A DKIM record points at the key of an SES identity that has been deleted.",
    Example([record("abc123._domainkey", "CNAME", "abc123.dkim.amazonses.com")]),
    "The identities of every region are listed, and SES publishes none of the domain's other keys either.",
    is_refusal=False,
)
VALIDATION_UNUSED = Rule(
    "validation-unused",
    "warning",
    "No certificate of the account uses this validation record",
    "An ACM validation record has outlived its certificate, unless another account has that. Nothing shows "
    "whether one does, and it would need the record to renew the certificate.",
    Example([record("_a1.old", "CNAME", "_b2.c3.acm-validations.aws")]),
)
