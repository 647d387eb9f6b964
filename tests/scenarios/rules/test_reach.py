"""Valid records that do not work. Each fault stands beside its sound neighbours."""

import json
import re

import pytest

from tests.scenarios.operations.test_check_documents import report, save
from trueup.sandbox.route53 import service_zones

RULES = {
    "bucket-name-mismatch",
    "caa-excludes-acm",
    "duplicate-zone",
    "name-not-served",
    "private-validation",
    "registrar-mismatch",
    "split-spf",
}
SERVERS = ["ns-1.awsdns-01.com", "ns-600.awsdns-02.net"]
CDN, API = "d111.cloudfront.net", "d-abc.execute-api.us-east-1.amazonaws.com"
WEBSITE, ACM = "s3-website-us-east-1.amazonaws.com", "_9c2e.acm-validations.aws."
MAIN = 'resource "aws_route53_zone" "main" { name = "example.com" }\n'


def made(address, **after):
    return {"address": address, "change": {"actions": ["create"], "before": None, "after": after}}


def kept(resource):
    after = resource["change"]["after"]
    return {**resource, "change": {"actions": ["no-op"], "before": after, "after": after}}


def zone(id="Z1", name="example.com", **more):
    return kept(made(f"aws_route53_zone.{id}", id=id, zone_id=id, name=name, name_servers=SERVERS, **more))


def record(name, type, *values, zone="Z1", **more):
    label = re.sub(r"\W", "_", name) or "apex"
    data = {"ttl": 300, "records": values} if values else {}
    return made(f"aws_route53_record.{label}", zone_id=zone, name=name, type=type, **data, **more)


def alias(name, target, zone_id=None):
    zone_id = zone_id or service_zones.id_of(target or CDN)
    return record(name, "A", alias=[{"name": target, "zone_id": zone_id, "evaluate_target_health": False}])


def distribution(*aliases, label="cdn", host=CDN, **more):
    return kept(made(f"aws_cloudfront_distribution.{label}", aliases=aliases, domain_name=host, **more))


def website(bucket, label="site"):
    return kept(made(f"aws_s3_bucket_website_configuration.{label}", bucket=bucket, website_domain=WEBSITE))


def registrar(*servers, type="aws_route53domains_registered_domain"):
    return made(f"{type}.main", domain_name="example.com", name_server=[{"name": s} for s in servers])


def certificate(name):
    return kept(made("aws_acm_certificate.main", domain_name=name, subject_alternative_names=[name]))


def caa(*values, name=""):
    return record(name, "CAA", *(f'0 {value.replace(" ", " " + chr(34), 1)}"' for value in values))


API_V1 = kept(made("aws_api_gateway_domain_name.a", domain_name="api.example.com", regional_domain_name=API))
API_V2 = kept(
    made(
        "aws_apigatewayv2_domain_name.a",
        domain_name="api.example.com",
        domain_name_configuration=[{"target_domain_name": API}],
    )
)
COGNITO = kept(made("aws_cognito_user_pool_domain.a", domain="auth.example.com", cloudfront_distribution=CDN))
PRIVATE = zone("Z2", vpc=[{"vpc_id": "vpc-1"}])
VALIDATION = record("_3f.shop", "CNAME", ACM)
HIDDEN = {**record("_3f.shop", "CNAME", ACM, zone="Z2"), "address": "aws_route53_record.hidden"}
OTHER_CA = caa("issue ca.example.net")
NARROWED = distribution("example.com")
NARROWED["change"] |= {"actions": ["update"], "before": {"aliases": ["www.example.com"], "domain_name": CDN}}

# The resources beside the zone, and the rule and the resource's name of each finding.
ORIGIN = record("origin", "CNAME", f"www.example.com.{WEBSITE}")
CASES = {
    "aliases lack the name": ([distribution("example.com"), alias("www", CDN)], ["name-not-served www"]),
    "no aliases, and a CNAME": ([distribution(), record("www", "CNAME", CDN)], ["name-not-served www"]),
    "aliases have the name": ([distribution("WWW.example.com"), alias("www", CDN)], []),
    "a wildcard leaves out the apex": (
        [distribution("*.example.com"), alias("www", CDN), alias("", CDN)],
        ["name-not-served apex"],
    ),
    "a wildcard record": ([distribution("a.example.com"), alias("*", CDN)], []),
    "an alias to a served name": (
        [distribution("example.com"), alias("", CDN), alias("www", "example.com", "Z1")],
        ["name-not-served www"],
    ),
    "a step on a served name's way": (
        [distribution("www.example.com"), alias("edge", CDN), record("www", "CNAME", "edge.example.com")],
        [],
    ),
    "a step on the way of a customer's name": ([distribution("shop.example.net"), alias("edge", CDN)], []),
    "a name of another zone in sight": (
        [zone("Z2", "example.net"), distribution("shop.example.net"), alias("edge", CDN)],
        ["name-not-served edge"],
    ),
    "another distribution has the name": (
        [
            distribution(),
            distribution("www.example.com", label="b", host="d2.example.net"),
            alias("www", CDN),
        ],
        [],
    ),
    "a distribution of another state": ([alias("www", CDN)], []),
    "only the aliases change": ([NARROWED, kept(alias("www", CDN))], ["name-not-served www"]),
    "an old fault": ([distribution(), kept(alias("www", CDN)), record("a", "A", "192.0.2.1")], []),
    "a REST API": ([API_V1, alias("api", API), alias("v2", API)], ["name-not-served v2"]),
    "an HTTP API": ([API_V2, alias("api", API), record("v2", "CNAME", API)], ["name-not-served v2"]),
    "an API's domain in another state": ([record("api", "CNAME", API)], []),
    "Cognito": ([COGNITO, alias("auth", CDN), alias("login", CDN)], ["name-not-served login"]),
    "a bucket of another name": ([website("site"), alias("www", WEBSITE)], ["bucket-name-mismatch www"]),
    "a bucket of the name": ([website("www.example.com"), website("x", "x"), alias("www", WEBSITE)], []),
    "a bucket in another state": ([website("example.com"), alias("", WEBSITE), alias("www", WEBSITE)], []),
    "a bucket that is an origin": (
        [website("site"), distribution(origin=[{"domain_name": f"site.{WEBSITE}"}]), alias("www", WEBSITE)],
        [],
    ),
    "CNAMEs to one bucket": (
        [record(name, "CNAME", f"www.example.com.{WEBSITE}") for name in ("www", "shop")],
        ["bucket-name-mismatch shop"],
    ),
    "a bucket for an outsider's name": ([record("edge", "CNAME", f"www.example.org.{WEBSITE}")], []),
    "the same, by an alias": ([website("www.example.org"), alias("edge", WEBSITE)], []),
    "a bucket behind a proxy": ([ORIGIN, record("www", "CNAME", "www.proxy.example.net")], []),
    "a bucket behind a proxy's address": ([ORIGIN, record("www", "A", "192.0.2.1")], []),
    "a bucket behind another host's servers": ([ORIGIN, record("www", "NS", "ns1.example.net")], []),
    "a bucket whose name leads nowhere": (
        [ORIGIN, record("www", "TXT", "a")],
        ["bucket-name-mismatch origin"],
    ),
    "a bucket whose name leads to it another way": (
        [
            ORIGIN,
            record("www", "CNAME", "s3.example.com"),
            record("s3", "CNAME", f"www.example.com.{WEBSITE}"),
        ],
        ["bucket-name-mismatch origin"],
    ),
    "the registrar has other servers": (
        [registrar(SERVERS[0], "ns-9.awsdns-09.org")],
        ["registrar-mismatch main"],
    ),
    "so has a new domain": (
        [registrar("ns-9.awsdns-09.org", type="aws_route53domains_domain")],
        ["registrar-mismatch main"],
    ),
    "the registrar has the zone's": ([registrar(*(f"{server.upper()}." for server in SERVERS))], []),
    "the registrar has another host's": ([registrar("ns1.example.net")], []),
    "validation in private": (
        [zone("Z2", "example.org", vpc=[{"vpc_id": "v"}]), HIDDEN],
        ["private-validation hidden"],
    ),
    "validation in both": ([PRIVATE, HIDDEN, VALIDATION], []),
    "a CAA from above": ([kept(OTHER_CA), VALIDATION], ["caa-excludes-acm _3f_shop"]),
    "a new CAA": ([OTHER_CA, kept(VALIDATION)], ["caa-excludes-acm apex"]),
    "a CAA in the parent zone": (
        [OTHER_CA, zone("Z2", "shop.example.com"), record("_3f", "CNAME", ACM, zone="Z2")],
        ["caa-excludes-acm apex"],
    ),
    "a closer CAA": ([OTHER_CA, caa("issue amazon.com", name="shop"), VALIDATION], []),
    "a CAA with Amazon": ([caa("issue ca.example.net", "issue AmazonTrust.com; a=b"), VALIDATION], []),
    "a CAA that only reports": ([caa("iodef mailto:a@example.com"), VALIDATION], []),
    "a CAA behind a CNAME": ([OTHER_CA, record("shop", "CNAME", "shop.example.net"), VALIDATION], []),
    "no wildcards, and none wanted": ([caa("issue amazon.com", "issuewild ;"), VALIDATION], []),
    "no wildcards, and one wanted": (
        [caa("issue amazon.com", "issuewild ;"), certificate("*.shop.example.com"), VALIDATION],
        ["caa-excludes-acm apex"],
    ),
    "SPF in two values": ([record("", "TXT", "v=spf1", "include:example.net ~all")], ["split-spf apex"]),
    "SPF beside other text": ([record("", "TXT", "v=spf1 mx -all", "MS=ms1", "a note", "all: x")], []),
}


@pytest.mark.parametrize("case", CASES)
def test_check(project, case):
    resources, expected = CASES[case]
    save(project, zone(), *resources)
    diagnostics = report(project, "-offline")["diagnostics"]
    assert all("rule" in each for each in diagnostics), diagnostics
    said = [f"{d['rule']} {d['address'].partition('.')[2]}" for d in diagnostics if d["rule"] in RULES]
    assert said == expected


def test_check_follows_a_reference_to_a_distribution_that_is_still_to_be_made(project):
    cdn, www = made("aws_cloudfront_distribution.cdn", aliases=["example.com"]), alias("www", None)
    cdn["change"]["after_unknown"] = {"domain_name": True}
    www["change"]["after_unknown"] = {"alias": [{"name": True}]}
    name = {"references": [f"{cdn['address']}.domain_name", cdn["address"]]}
    blocks = [
        {
            "mode": "managed",
            "type": "aws_route53_record",
            "name": "www",
            "expressions": {"alias": [{"name": name}]},
        }
    ]
    save(project, zone(), cdn, www, configuration={"root_module": {"resources": blocks}})
    result = project.run("check", "-offline", "plan.json")
    assert rules(result) == ["name-not-served"], result.output


def test_a_sensitive_bucket_is_not_named(project):
    bucket = website("hunter2")
    bucket["change"]["after_sensitive"] = {"bucket": True}
    save(project, zone(), bucket, alias("www", WEBSITE))
    output = project.run("check", "-offline", "plan.json").output
    assert "bucket-name-mismatch" in output and "hunter2" not in output


def rules(result):
    return sorted(re.findall(r"Rule: (.*)", result.output))


def test_a_second_zone_names_the_first_in_plan_check_and_audit(project, aws):
    first = aws.create_zone("example.com")
    project.write("main.tf", MAIN)
    save(project, made("aws_route53_zone.main", name="example.com"))
    for result in (project.run("check", "plan.json"), project.apply(), project.run("audit")):
        assert rules(result) == ["duplicate-zone"] and first in result.output
    aws.log.clear()
    assert rules(project.plan()) == []
    assert "ListHostedZones" not in aws.log.counts


def test_a_second_zone_that_its_parent_names_is_sound(project, aws):
    aws.create_zone("dev.example.com")
    project.write(
        "main.tf",
        MAIN
        + """
        resource "aws_route53_zone" "dev" { name = "dev.example.com" }
        resource "aws_route53_record" "dev" {
          zone_id = aws_route53_zone.main.zone_id
          name    = "dev"
          type    = "NS"
          ttl     = 60
          records = aws_route53_zone.dev.name_servers
        }""",
    )
    assert rules(project.apply()) == rules(project.run("audit")) == []


def test_a_zone_s_successor_is_sound_and_so_is_a_denied_listing(project, aws):
    project.write("main.tf", MAIN)
    project.apply()
    assert "duplicate-zone" not in rules(project.plan("-replace=aws_route53_zone.main"))
    aws.deny("ListHostedZones")
    project.write("main.tf", MAIN + MAIN.replace("main", "other").replace(".com", ".org"))
    assert rules(project.plan()) == []


def test_an_audit_reads_live_records_and_stored_services(project, aws):
    project.write("main.tf", MAIN)
    project.apply()
    aws.put("example.com", "example.com", "CAA", '0 issue "ca.example.net"')
    aws.put("example.com", "example.com", "TXT", '"v=spf1"', '"mx -all"')
    for name, value in {"_3f": ACM, "www": CDN, "shop": CDN, "files": f"site.{WEBSITE}"}.items():
        aws.put("example.com", f"{name}.example.com", "CNAME", value)
    state = project.state()
    for resource in (distribution("www.example.com"), registrar("ns-9.awsdns-09.org")):
        type, name = resource["address"].split(".")
        instances = [{"schema_version": 0, "attributes": resource["change"]["after"]}]
        state["resources"].append(
            {**state["resources"][0], "type": type, "name": name, "instances": instances}
        )
    (project.dir / "terraform.tfstate").write_text(json.dumps(state))
    said = [rule for rule in rules(project.run("audit")) if rule in RULES]
    assert said == sorted(RULES - {"duplicate-zone", "private-validation"})


@pytest.mark.thorough
def test_a_plan_follows_references_to_what_is_still_to_be_made(project):
    def pointing(name, target):
        return f"""
        resource "aws_route53_record" "{name}" {{
          zone_id = aws_route53_zone.main.zone_id
          name    = "{name}"
          type    = "A"
          alias {{
            name                   = {target}
            zone_id                = "Z2FDTNDATAQYW2"
            evaluate_target_health = false
          }}
        }}"""

    def validating(zone):
        return f"""
        resource "aws_route53_record" "{zone}" {{
          for_each = {{ for o in aws_acm_certificate.{zone}.domain_validation_options : o.domain_name => o }}
          zone_id  = aws_route53_zone.{zone}.zone_id
          name     = each.value.resource_record_name
          type     = each.value.resource_record_type
          ttl      = 60
          records  = [each.value.resource_record_value]
        }}
        resource "aws_acm_certificate" "{zone}" {{
          domain_name       = "shop.${{aws_route53_zone.{zone}.name}}"
          validation_method = "DNS"
        }}"""

    blocks = """
        resource "aws_route53_zone" "inner" {
          name = "example.org"
          vpc { vpc_id = "vpc-0123456789abcdef0" }
        }
        resource "aws_route53_record" "caa" {
          zone_id = aws_route53_zone.main.zone_id
          name    = ""
          type    = "CAA"
          ttl     = 60
          records = ["0 issue \\"ca.example.net\\""]
        }
        resource "aws_s3_bucket_website_configuration" "site" {
          bucket = "www.example.com"
          index_document { suffix = "index.html" }
        }
        resource "aws_apigatewayv2_domain_name" "api" {
          domain_name = "api.example.com"
          domain_name_configuration {
            certificate_arn = aws_acm_certificate.main.arn
            endpoint_type   = "REGIONAL"
            security_policy = "TLS_1_2"
          }
        }
        resource "aws_route53domains_registered_domain" "main" {
          domain_name = "example.com"
          name_server { name = "ns-9.awsdns-09.org" }
        }"""
    site, api = "aws_s3_bucket_website_configuration.site", "aws_apigatewayv2_domain_name.api"
    records = [pointing(name, f"{site}.website_domain") for name in ("www", "files")]
    records += [
        pointing(name, f"{api}.domain_name_configuration[0].target_domain_name") for name in ("api", "v2")
    ]
    project.write("main.tf", "\n".join([MAIN, blocks, *records, validating("main"), validating("inner")]))
    project.init()
    result = project.plan()
    assert rules(result) == sorted(RULES - {"duplicate-zone", "split-spf"}), result.output
