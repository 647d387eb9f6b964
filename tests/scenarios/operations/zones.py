"""Random zones. Much of what is tried is refused: the sandbox decides what a zone can hold."""

from botocore.exceptions import ClientError

ZONE_NAMES = ["example.com", "1-2.example", "xn--bcher-kva.example", "0\\05725.2.0.192.in-addr.arpa"]
LABELS = [
    "www",
    "WWW",
    "a-b",
    "a_b",
    "a",
    "b",
    "_dmarc",
    "_a",
    "a_",
    "1",
    "*",
    "x*",
    "\\100",
    "$\\173x}",
    "a\\056b",
]
LABELS += ["\\303\\251", 'q"q', "sp\\040ace", "example.com", "a_A_b", "back\\134slash", "%{", "wildcard"]
PIECES = [
    "${x}",
    "$${x}",
    "%{ if }",
    "%%{",
    "$",
    '\\"',
    "\\\\",
    "é",
    "e\u0301",
    "\\377",
    "\\000",
    "\\012",
    " ",
]
PIECES += ["v=spf1 -all", "<&>", "#", "/*", "'", "\\n", "\t", "x" * 120, "😀", ""]
SET_IDS = ["a", "b", "A", "a_b", "a b", "x_TXT_y", "_", "${x}", 'q"\\', "é", " a ", "1", "a\tb"]
HOSTS = ["host.example.net", "Host.Example.NET.", "\\052.example.net.", "a\\100b.example.net", "host"]
TARGETS = [
    ("Z35SXDOTRQ7X7K", "web-1.us-east-1.elb.amazonaws.com"),
    ("Z35SXDOTRQ7X7K", "dualstack.Web-1.us-east-1.elb.amazonaws.com."),
    ("Z2FDTNDATAQYW2", "d111.cloudfront.net."),
    ("Z3AQBSTGFYJSTF", "\\052.s3-website-us-east-1.amazonaws.com"),
]
VALUES = {
    "A": ["192.0.2.1", "192.0.2.10", "10.0.0.1"],
    "AAAA": ["2001:db8::1", "2001:0DB8:0:0:0:0:0:1", "::ffff:192.0.2.1"],
    "CAA": [
        '0 issue "ca.example.net"',
        '128 iodef "mailto:${x}@example.com"',
        '0 issue ";"',
        '0 x "e\u0301"',
    ],
    "CNAME": HOSTS,
    "DS": ["1 13 2 " + "AB" * 32, "2 8 1 " + "ab" * 20],
    "HTTPS": ['1 . alpn="h2,h3"', "0 host.example.net.", "2 host.example.net port=8443"],
    "MX": ["0 .", *(f"10 {host}" for host in HOSTS), "010  host.example.org"],
    "NAPTR": ['10 20 "U" "E2U+sip" "!^.*$!sip:\\\\1@example.com!" .', '1 2 "" "" "" host.example.net.'],
    "NS": HOSTS,
    "PTR": HOSTS,
    "SOA": ["ns.example.net. admin.example.net. 7 1 2 3 4"],
    "SPF": [],
    "SRV": ["0 0 0 .", "1 2 443 Host.example.net"],
    "SSHFP": ["4 2 " + "ab" * 32, "1 1 " + "AB" * 20],
    "SVCB": ["1 host.example.net. ipv4hint=192.0.2.1"],
    "TLSA": ["3 1 1 " + "ab" * 32],
    "TXT": [],
}
ROUTING = {
    "Weight": [0, 1, 255],
    "Region": ["us-east-1", "eu-west-1"],
    "Failover": ["PRIMARY", "SECONDARY"],
    "MultiValueAnswer": [True],
    "GeoLocation": [
        {"CountryCode": "*"},
        {"ContinentCode": "EU"},
        {"CountryCode": "US", "SubdivisionCode": "WA"},
    ],
    "GeoProximityLocation": [
        {"AWSRegion": "us-east-1"},
        {"LocalZoneGroup": "us-west-2-den-1", "Bias": -5},
        {"Coordinates": {"Latitude": "49.22", "Longitude": "-74.01"}, "Bias": 0},
    ],
}


def text(random):
    strings = (
        "".join(random.choices(PIECES, k=random.randrange(4))) for _ in range(random.choice([1, 1, 3]))
    )
    return random.choice([" ", " ", "", "  "]).join(f'"{string}"' for string in strings)


def random_zone(aws, random, attempts, name=None):
    """Gives its id."""
    name = name or random.choice(ZONE_NAMES)
    options = {
        "HostedZoneConfig": {
            "Comment": random.choice(["", "Managed by Terraform", *SET_IDS, "a\nb", "e\u0301"])
        }
    }
    match random.randrange(3):
        case 0:
            options["VPC"] = {"VPCRegion": "us-east-1", "VPCId": f"vpc-{random.getrandbits(32):08x}"}
            options["HostedZoneConfig"]["PrivateZone"] = True
        case 1:
            made = aws.route53.create_reusable_delegation_set(CallerReference=str(random.random()))
            options["DelegationSetId"] = made["DelegationSet"]["Id"].rpartition("/")[2]
    id = aws.create_zone(name, **options)
    if keys := random.sample(["Name", "for", "a b", "1", "aws:x/y", "é", "${x}"], random.randrange(4)):
        tags = [{"Key": key, "Value": random.choice(["", *SET_IDS])} for key in keys]
        aws.route53.change_tags_for_resource(ResourceType="hostedzone", ResourceId=id, AddTags=tags)
    fill(aws, random, id, name, attempts)
    return id


def fill(aws, random, id, zone, attempts):
    check = {"Type": "TCP", "IPAddress": "198.51.100.1", "Port": 80}
    made = aws.route53.create_health_check(CallerReference=str(random.random()), HealthCheckConfig=check)
    collection = aws.route53.create_cidr_collection(Name=id, CallerReference=id)["Collection"]["Id"]
    routing = ROUTING | {"CidrRoutingConfig": [{"CollectionId": collection, "LocationName": "*"}]}
    accepted = []
    for _ in range(attempts):
        type = random.choice([*VALUES, "A", "TXT", "TXT"])
        depth = 0 if type == "SOA" else random.choice([0, 1, 1, 1, 2])
        found = {"Name": ".".join([*random.choices(LABELS, k=depth), zone]), "Type": type}
        if random.random() < 0.25:
            target = random.choice(TARGETS)
            if accepted and random.random() < 0.5:
                other = random.choice(accepted)
                target, found["Type"] = (id, other["Name"]), other["Type"]
            parts = *target, random.random() < 0.3
            found["AliasTarget"] = dict(
                zip(("HostedZoneId", "DNSName", "EvaluateTargetHealth"), parts, strict=True)
            )
        else:
            pool = VALUES[type] or [text(random) for _ in range(3)]
            values = dict.fromkeys(random.choices(pool, k=random.choice([1, 1, 3])))
            found |= {
                "TTL": random.choice([0, 60, 2**31 - 1]),
                "ResourceRecords": [{"Value": v} for v in values],
            }
        members = [{}]
        if random.random() < 0.35:
            policy = random.choice(list(routing))
            members = [
                {"SetIdentifier": set_id, policy: random.choice(routing[policy])}
                | random.choice([{}, {"HealthCheckId": made["HealthCheck"]["Id"]}])
                for set_id in random.sample(SET_IDS, 2)
            ]
        for member in members:
            try:
                aws.change(id, ("UPSERT", found | member))
                accepted.append(found)
            except ClientError as refusal:
                assert refusal.response["Error"]["Code"] in ("InvalidChangeBatch", "InvalidInput")
