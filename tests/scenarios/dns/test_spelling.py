"""Another spelling is no change."""

import pytest

from tests.support.route53 import BALANCER, Raw, alias, apply, live, record, sent, stored, write

KEY = "v=DKIM1; k=rsa; p=" + "A" * 382
FRONT = "front-1.us-east-1.elb.amazonaws.com"

# The name, type and values as first written; then as respelled; then the name that the provider stores.
RESPELLINGS = {
    "case": (("www", "CNAME", "host.example.org"), ("WWW", "CNAME", "Host.Example.ORG"), "www"),
    "dot": (
        ("m.example.com", "MX", "10 mx.example.org"),
        ("m.example.com.", "MX", "10 mx.example.org."),
        "m.example.com",
    ),
    "full": (("short", "A", "192.0.2.1"), ("Short.example.com.", "A", "192.0.2.1"), "short.example.com"),
    "apex": (("example.com", "A", "192.0.2.1"), ("", "A", "192.0.2.1"), ""),
    "octal": (("*.a", "TXT", "café"), ("\\052.a", "TXT", "caf\\303\\251"), "\\052.a"),
    "puny": (
        ("bücher", "CNAME", "straße.example"),
        ("xn--bcher-kva", "CNAME", "xn--strae-oqa.example"),
        "xn--bcher-kva",
    ),
    "order": (("o", "A", "192.0.2.1", "192.0.2.2"), ("o", "A", "192.0.2.2", "192.0.2.1"), "o"),
    "six": (("six", "AAAA", "2001:db8::1"), ("six", "AAAA", "2001:0DB8:0:0:0:0:0:1"), "six"),
}


def test_respelling_updates_only_the_state(project, aws):
    apply(project, aws, *(record(label, *first) for label, (first, _, _) in RESPELLINGS.items()))
    before = live(aws)
    assert before["xn--bcher-kva CNAME"] == ["xn--strae-oqa.example."]

    respelled = [record(label, *second) for label, (_, second, _) in RESPELLINGS.items()]
    write(project, *respelled, zone='resource "aws_route53_zone" "main" { name = "Example.COM." }\n')
    assert project.plan().is_empty
    aws.log.clear()
    project.apply()

    assert (aws.log.writes, live(aws)) == ([], before)
    for label, (_, (_, _, *values), name) in RESPELLINGS.items():
        assert (stored(project, label)["name"], stored(project, label)["records"]) == (name, sorted(values))
    assert stored(project, "full")["id"] == f"{aws.zone_id('example.com')}_short.example.com._A"


def test_a_live_respelling_is_no_drift_and_a_delete_repeats_it(project, aws):
    apply(project, aws, record("www", "www", "CNAME", "host.example.org"))
    aws.delete("example.com", "www.example.com", "CNAME")
    aws.put("example.com", "www.example.com", "CNAME", "HOST.example.org.")
    assert "changed outside" not in project.plan("-refresh-only").text

    apply(project, aws, record("www", "www", "CNAME", "other.example.org"))
    assert [(c.action, *c.record.values) for c in aws.log.batches[0].changes] == [
        ("DELETE", "HOST.example.org."),
        ("CREATE", "other.example.org"),
    ]


def test_text_keeps_its_case(project, aws):
    apply(project, aws, record("t", "t", "TXT", "token"))
    apply(project, aws, record("t", "t", "TXT", "Token"))
    assert live(aws) == {"t TXT": ['"Token"']}


def test_one_value_spelled_twice_is_sent_once(project, aws):
    apply(project, aws, record("six", "six", "AAAA", "2001:db8::1", "2001:DB8:0::1"))
    assert aws.resolve("six.example.com", "AAAA") == ["2001:db8::1"]


def test_dualstack_satisfies_a_configuration_without_it_and_updates_keep_it(project, aws):
    apply(project, aws, record("www", "www", "A", alias=alias(FRONT.upper(), BALANCER)))
    target = {"DNSName": f"dualstack.{FRONT}", "HostedZoneId": BALANCER, "EvaluateTargetHealth": False}
    aws.put("example.com", "www.example.com", "A", AliasTarget=target)
    assert project.plan().is_empty

    apply(project, aws, record("www", "www", "A", alias=alias(FRONT, BALANCER, evaluate=True)))
    assert (len(sent(aws)), live(aws)) == (1, {"www A": [f"ALIAS dualstack.{FRONT}."]})
    other = FRONT.replace("-1.us", "-2.us")
    apply(project, aws, record("www", "www", "A", alias=alias(other, BALANCER)))
    assert live(aws) == {"www A": [f"ALIAS dualstack.{other}."]}
    apply(project, aws, record("renamed", "www", "A", alias=alias(other, BALANCER)))
    assert sent(aws) == []


def test_dualstack_is_a_label_like_any_other_in_the_name_of_a_record(project, aws):
    targets = record("both", "dualstack.api", "A", "192.0.2.1"), record("api", "api", "A", "192.0.2.2")
    apply(project, aws, *targets, record("www", "www", "A", alias=alias("dualstack.api.example.com")))
    apply(project, aws, *targets, record("www", "www", "A", alias=alias("api.example.com")))
    assert aws.resolve("www.example.com") == ["192.0.2.2"]


def test_a_configuration_that_asks_for_dualstack_gets_it(project, aws):
    apply(project, aws, record("www", "www", "A", alias=alias(FRONT, BALANCER)))
    apply(project, aws, record("www", "www", "A", alias=alias(f"dualstack.{FRONT}", BALANCER)))
    assert live(aws) == {"www A": [f"ALIAS dualstack.{FRONT}."]}


@pytest.mark.parametrize("known", [True, False])
def test_a_long_text_is_split_with_a_warning(project, aws, known):
    source = f'resource "terraform_data" "key" {{ input = "{KEY}" }}\n'
    value = KEY if known else Raw("terraform_data.key.output")
    result = apply(project, aws, source, record("dkim", "s._domainkey", "TXT", value))
    assert "Terraform cannot do so" in result.text
    (answer,) = aws.ask("s._domainkey.example.com", "TXT").answer[0]
    assert answer.strings == (KEY[:255].encode(), KEY[255:].encode())


def test_a_long_text_equals_any_live_split_but_a_written_split_is_significant(project, aws):
    apply(project, aws, record("dkim", "k", "TXT", KEY))
    theirs = f'"{KEY[:200]}" "{KEY[200:]}"'
    aws.put("example.com", "k.example.com", "TXT", theirs)
    assert project.plan().is_empty
    apply(project, aws, record("dkim", "k", "TXT", KEY, ttl=60))
    assert live(aws) == {"k TXT": [theirs]}

    apply(project, aws, record("dkim", "k", "TXT", f'{KEY[:200]}""{KEY[200:]}', ttl=60))
    assert sent(aws) == []
    apply(project, aws, record("dkim", "k", "TXT", f'{KEY[:150]}""{KEY[150:]}', ttl=60))
    assert live(aws) == {"k TXT": [f'"{KEY[:150]}""{KEY[150:]}"']}
