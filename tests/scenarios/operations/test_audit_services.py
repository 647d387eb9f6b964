"""`trueup audit` on records that point at AWS's services and at outside names."""

import copy
import json

import pytest

from tests.support.aws import Aws

ZONE = "example.com"


@pytest.fixture
def audit(project, aws):
    """Gives the rules that each record breaks, and the kinds that were not checked, by the record's label."""
    aws.create_zone(ZONE)

    def run(*flags):
        result = project.run("audit", "-account", "-json", *flags)
        assert result.code != 1, result.stderr
        report = json.loads(result.stdout)
        assert result.code == (2 if report["findings"] else 0) and not aws.log.writes
        broken = {
            label(item): item["rule"] + "!" * item["claimable"]
            for item in (*report["findings"], *report["warnings"])
        }
        return broken, {label(item): item["kind"] for item in report["not_checked"] if item["name"] != ZONE}

    return run


def label(item):
    return item["name"].removesuffix(f".{ZONE}")


def point(aws, targets):
    for name, target in targets.items():
        aws.put(ZONE, f"{name}.{ZONE}", "CNAME", target)


def publish(aws, name, type, value):
    """As AWS does for an object of another account."""
    aws.put(aws.create_zone(name), name, type, value)


def test_buckets(aws, audit):
    website = "s3-website-us-east-1.amazonaws.com"
    aws.client("s3").create_bucket(Bucket=f"here.{ZONE}")
    aws.client("s3", "eu-west-1").create_bucket(
        Bucket=f"far.{ZONE}", CreateBucketConfiguration={"LocationConstraint": "eu-west-1"}
    )
    point(aws, {name: f"{name}.{ZONE}.{website}" for name in ("here", "gone", "theirs")})
    point(aws, {"far": f"far.{ZONE}.s3.amazonaws.com", "*": website, "cn": "s3.cn-north-1.amazonaws.com.cn"})
    alias = {"HostedZoneId": "Z3AQBSTGFYJSTF", "DNSName": website, "EvaluateTargetHealth": False}
    aws.put(ZONE, f"alias.{ZONE}", "A", AliasTarget=alias)
    aws.fault("HeadBucket", "AccessDenied", times=None, match=lambda request: "theirs" in request.path)
    broken, unchecked = audit()
    assert broken == {"gone": "bucket-gone!", "alias": "bucket-gone!"}
    assert unchecked == dict.fromkeys(("theirs", "*", "cn"), "bucket")


def test_a_buckets_name_stays_out_of_the_host_name(project, aws, audit):
    project.env["AWS_ENDPOINT_URL"] = aws.url.replace("127.0.0.1", "localhost")
    point(aws, {"gone": "s3.amazonaws.com"})
    assert audit()[0] == {"gone": "bucket-gone!"}
    assert [request.path for request in aws.log.requests if request.service == "s3"] == [f"/gone.{ZONE}"]


def test_distributions(aws, audit):
    config = {
        "CallerReference": "a",
        "Comment": "",
        "Enabled": True,
        "Origins": {"Quantity": 1, "Items": [{"Id": "a", "DomainName": "a.s3.amazonaws.com"}]},
        "DefaultCacheBehavior": {"TargetOriginId": "a", "ViewerProtocolPolicy": "allow-all"},
    }
    ours = aws.client("cloudfront").create_distribution(DistributionConfig=config)["Distribution"]
    publish(aws, "d2.cloudfront.net", "A", "198.51.100.1")
    point(aws, {"ours": ours["DomainName"], "theirs": "d2.cloudfront.net", "gone": "d3.cloudfront.net"})
    broken, unchecked = audit()
    assert broken == {"gone": "distribution-gone"}
    assert unchecked["theirs"] == "distribution" and "ours" not in unchecked

    aws.fault("*", "AccessDenied", times=None, match=lambda request: request.service == "cloudfront")
    broken, unchecked = audit()
    assert not broken and {"ours", "theirs", "gone"} <= unchecked.keys()


def test_environments(aws, audit):
    beanstalk = aws.client("elasticbeanstalk", "eu-west-1")
    beanstalk.create_application(ApplicationName="shop")
    for name in ("live", "ended", "made-up", "made-up-ended"):
        chosen = {} if name.startswith("made-up") else {"CNAMEPrefix": name}
        made = beanstalk.create_environment(ApplicationName="shop", EnvironmentName=name, **chosen)
        point(aws, {name: made["CNAME"]})
        if name.endswith("ended"):
            beanstalk.terminate_environment(EnvironmentName=name)
    assert audit() == ({"ended": "environment-name-free!", "made-up-ended": "environment-gone"}, {})

    aws.deny("DescribeEnvironments")  # which leaves it as blind as it is to another account's
    broken, unchecked = audit()
    assert broken == {"ended": "environment-name-free!"}
    assert unchecked == dict.fromkeys(("live", "made-up", "made-up-ended"), "environment")


def test_mail_identities(aws, audit):
    def add(name, tokens):
        point(aws, {f"{token}._domainkey.{name}": f"{token}.dkim.amazonses.com" for token in tokens})

    def domains(items):
        return {name.rpartition(".")[2] for name in items if "._domainkey." in name}

    for name, region in {"here": "us-east-1", "far": "eu-west-1", "gone": "us-east-1"}.items():
        add(name, aws.client("ses", region).verify_domain_dkim(Domain=f"{name}.{ZONE}")["DkimTokens"])
    aws.client("ses").delete_identity(Identity=f"gone.{ZONE}")
    add("theirs", ["signing", "next"])
    publish(aws, "signing.dkim.amazonses.com", "TXT", '"p=key"')
    broken, unchecked = audit()
    assert (domains(broken), list(broken.values())) == ({"gone"}, ["mail-identity-gone"] * 3)
    assert domains(unchecked) == {"theirs"}

    aws.deny("DescribeRegions")
    broken, unchecked = audit()
    assert not broken and domains(unchecked) == {"far", "gone", "theirs"}


def test_certificates(aws, audit):
    regions = {"here": "us-east-1", "far": "eu-west-1", "gone": "us-east-1", "served": "us-east-1"}
    for name, region in regions.items():
        acm = aws.client("acm", region)
        arn = acm.request_certificate(DomainName=f"{name}.{ZONE}", ValidationMethod="DNS")["CertificateArn"]
        [option] = acm.describe_certificate(CertificateArn=arn)["Certificate"]["DomainValidationOptions"]
        aws.put(ZONE, option["ResourceRecord"]["Name"], "CNAME", option["ResourceRecord"]["Value"])
        if name in ("gone", "served"):
            acm.delete_certificate(CertificateArn=arn)
    point(aws, {"www.served": "pages.example.net", "_a.theirs": "_b.c.acm-validations.aws"})
    point(aws, {"bare": "pages.example.net", "_a.www.bare": "_d.c.acm-validations.aws"})
    publish(aws, "_b.c.acm-validations.aws", "TXT", '"x"')
    broken, unchecked = audit()
    by_domain = {name.rpartition(".")[2]: rule for name, rule in broken.items()}
    assert by_domain == {"gone": "validation-unused"}
    assert unchecked["_a.www.bare"] == "certificate"
    assert unchecked["_a.theirs"] == "certificate"

    aws.deny("ListCertificates")
    assert not audit("-query")[0]


def test_outside_names(project, aws, audit):
    point(
        aws,
        {
            "live": "www.host.net",
            "text": "text.host.net",
            "dead": "gone.host.net",
            "lapsed": "www.lapsed.net",
            "chain": "chain.host.net",
            "azure": "shop.azurewebsites.net",
            "unserved": "wiki.internal",
            "_proof": "token.host.net",
            "one._domainkey": "text.host.net",
            "two._domainkey": "next.host.net",
            "one._domainkey.old": "old.host.net",
        },
    )
    aws.put(ZONE, f"mail.{ZONE}", "MX", "10 www.host.net")
    aws.put(ZONE, f"no-mail.{ZONE}", "MX", "10 text.host.net")
    aws.put(ZONE, f"spf.{ZONE}", "TXT", '"v=spf1 include:lapsed.net -all"')
    private = aws.create_zone(f"in.{ZONE}", VPC={"VPCRegion": "us-east-1", "VPCId": "vpc-1"})
    aws.put(private, f"db.in.{ZONE}", "CNAME", "gone.host.net")
    aws.put(ZONE, f"lost.{ZONE}", "NS", "ns-1.awsdns-01.org")
    aws.put(ZONE, f"kept.{ZONE}", "NS", "ns.host.net")
    with Aws() as world:
        world.account = copy.deepcopy(aws.account)
        for name in ("net", "host.net", "azurewebsites.net", f"kept.{ZONE}"):
            world.create_zone(name)
        world.put("host.net", "www.host.net", "A", "192.0.2.1")
        world.put("host.net", "text.host.net", "TXT", '"x"')
        world.put("host.net", "chain.host.net", "CNAME", "www.lapsed.net")
        project.env["TRUEUP_SANDBOX_DNS_PORT"] = world.dns_port
        assert not audit()[0]
        broken, unchecked = audit("-query")
        assert broken == {
            **dict.fromkeys(("dead", "no-mail", "one._domainkey.old"), "target-unresolved"),
            **dict.fromkeys(("lapsed", "chain", "azure", "spf"), "target-claimable!"),
            "lost": "delegation-dangling!",
        }
        assert not broken.keys() & unchecked.keys() and {"unserved", "db.in", "kept"} <= unchecked.keys()
        assert audit("-query", "-elsewhere=*.net", "-elsewhere=lost.*")[0] == {}
        text = project.run("audit", "-account", "-query").stdout
    assert "8 findings in 2 zones; 5 that a stranger can claim" in text
    assert text.rindex("Risk: A stranger") < text.index("Rule: target-unresolved")
