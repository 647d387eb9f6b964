"""What the user is told of caches: the timeline, the warnings, and the wait."""

import json
import re
import time
from datetime import UTC, datetime

import pytest

from tests.support.project import ok
from tests.support.route53 import Block, Raw, apply, record, resource, write
from trueup.project.all_rules import RULES

ONE, TWO = "192.0.2.1", "192.0.2.2"
PROVIDER = 'provider "aws" { region = "us-east-1" }\n'


def site(host, ttl):
    return record(host, host, "A", ONE), record("www", "www", "CNAME", f"{host}.example.com", ttl=ttl)


def view(project, *flags):
    return re.sub(" +", " ", ok(project, "plan", "-format=dns", "-drain=5m", *flags))


def seconds_until(text, lead):
    moment = re.search(f"{lead} (.{{19}}) UTC", text)[1]
    return datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp() - time.time()


def test_the_timeline_is_the_same_in_every_form_of_a_saved_plan(project, aws):
    apply(project, aws, *site("old", 60))
    write(project, *site("new", 60))
    timeline = (
        "now switch www.example.com CNAME\n"
        "after 1 minute take down the old aws_route53_record.old; the apply waits for that\n"
        "after 15 minutes every resolver finds new.example.com A\n"
        "after 15 minutes no one gets an old answer\n"
    )
    shown = [view(project, "-out=saved")]
    shown += (ok(project, "show", f"-format={format}", "saved") for format in ("dns", "markdown"))
    for text in shown:
        assert timeline in re.sub("(?m)^ ", "", re.sub(" +", " ", text))
        assert "That a new name was missing may be cached for up to 15 minutes." in text
    events = json.loads(ok(project, "show", "-json", "saved"))["dns_timeline"]["events"]
    assert [(each["event"], each["after_seconds"]) for each in events] == [
        ("switch", 0),
        ("delete", 60),
        ("visible", 900),
        ("settled", 900),
    ]


def test_a_long_ttl_is_better_lowered_first_and_that_takes_its_time(project, aws):
    apply(project, aws, *site("old", 86400))
    write(project, *site("new", 86400))
    text = view(project)
    assert "after 1 day a later apply can take down the old aws_route53_record.old" in text
    assert "first apply only a lower TTL for www.example.com CNAME" in text
    assert seconds_until(text, "will have worked from") == pytest.approx(86400, abs=300)

    write(project, *site("old", 60))
    assert "after 1 day every resolver has the lower TTL of www.example.com CNAME" in view(project)
    ok(project, "apply", "-auto-approve", "-drain=5m")
    write(project, *site("new", 60))
    text = view(project)
    assert "Old answers may be cached for up to 1 day, as a TTL was lowered only lately." in text
    assert "after 1 day no one gets an old answer" in text and "a switch then takes 1 minute" in text


def test_an_alias_is_cached_for_a_minute(project, aws):
    def alias(name):
        block = Block(name=f"{name}.cloudfront.net", zone_id="Z2FDTNDATAQYW2", evaluate_target_health=False)
        zone = Raw("aws_route53_zone.main.zone_id")
        return resource("aws_route53_record", "www", zone_id=zone, name="www", type="A", alias=block)

    apply(project, aws, alias("d1"))
    write(project, alias("d2"))
    assert "Old answers may be cached for up to 1 minute." in view(project)


def test_a_replaced_zone_is_drained_for_the_childs_ns_and_not_warned_of(project, aws):
    apply(
        project,
        aws,
        resource("aws_route53_zone", "child", name="c.example.com"),
        record("ns", "c", "NS", ttl=60, records=Raw("aws_route53_zone.child.name_servers")),
        record("a", "a", "A", ONE, zone_id=Raw("aws_route53_zone.child.zone_id")),
    )
    text = view(project, "-replace=aws_route53_zone.child")
    assert re.search("after 2 days a later apply can take down the old .*aws_route53_zone.child", text)
    assert "Old answers may be cached for up to 2 days." in text and "cached-delegation" not in text
    assert "Rule: cached-delegation" in view(project, "-replace=aws_route53_zone.child", "-drain=off")


@pytest.mark.parametrize("is_delegated", [True, False])
def test_a_zone_that_was_left_to_drain_is_not_warned_of_at_the_next_replacement(project, aws, is_delegated):
    blocks = [
        resource("aws_route53_zone", "child", name="c.example.com" if is_delegated else "example.org"),
        record("a", "a", "A", ONE, zone_id=Raw("aws_route53_zone.child.zone_id")),
    ]
    if is_delegated:
        blocks.append(record("ns", "c", "NS", ttl=60, records=Raw("aws_route53_zone.child.name_servers")))
    apply(project, aws, *blocks)
    flags = "-replace=aws_route53_zone.child", "-drain=1s"
    assert project.run("apply", "-auto-approve", *flags).code == 2
    said = project.run("plan", "-json", *flags).stdout
    assert said.count("Nothing in this plan changes the delegation") == (0 if is_delegated else 1)


def pool(blue, green, **more):
    return [
        record(id, "www", "A", ip, set_identifier=id, weighted_routing_policy=Block(weight=weight), **more)
        for id, ip, weight in (("blue", ONE, blue), ("green", TWO, green))
    ]


def test_a_weighted_change_shows_the_shares(project, aws):
    apply(project, aws, *pool(9, 1))
    write(project, *pool(9, 27))
    assert 'Traffic of www.example.com A: "blue" 90% -> 25%, "green" 10% -> 75%.' in view(project)
    write(project, *pool(0, 0))
    text = view(project)
    assert '"blue" 90% -> 50%, "green" 10% -> 50%' in text and text.count("Rule: zero-weights") == 1


def test_sensitive_ttls_names_and_weights_stay_hidden(project, aws):
    def blocks(host, weight):
        return (
            record(host, host, "A", ONE),
            record("c", Raw('sensitive("hush")'), "CNAME", f"{host}.example.com", ttl=Raw("sensitive(7777)")),
            *pool(1, Raw(f"sensitive({weight})")),
        )

    apply(project, aws, *blocks("old", 1))
    write(project, *blocks("new", 3))
    text = view(project, "-out=saved")
    text += json.dumps(json.loads(ok(project, "show", "-json", "saved"))["dns_timeline"])
    assert "a later apply can take down" in text and "Traffic of www.example.com A: (sensitive value)" in text
    assert not re.search("hush|7777|hours|%|UTC", text)


def test_no_wait_gives_a_sensitive_ttl_away_even_once_the_files_have_another(project, aws):
    apply(project, aws, *site("old", Raw("sensitive(7777)")))
    write(project, *site("new", 60))
    first, second = (project.run("apply", "-auto-approve", "-drain=5m").text for _ in range(2))
    assert all("Apply again after a sensitive TTL has run out." in text for text in (first, second))
    write(project, *site("third", 60))
    assert not re.search("7777|hours|UTC", first + second + view(project))


def test_an_undo_keeps_a_sensitive_ttl_to_itself(project, aws):
    ttl = Raw("sensitive(7777)")
    apply(project, aws, *site("old", ttl))
    apply(project, aws, *site("new", ttl))
    text = project.run("undo", "-auto-approve", env={"TRUEUP_DRAIN": "5m"}).text
    assert "may lead to it until a sensitive TTL has run out." in text


def drain_start(project, clock):
    """The message of an apply that waits for a TTL of 200."""
    running = project.start("apply", "-auto-approve", "-json", "-drain=5m")
    running.expect("drain_start")
    clock.advance(201)  # the end is rounded up to a second
    result = running.wait()
    assert result.code == 0, result.output
    [message] = [
        each for each in map(json.loads, result.stdout.splitlines()) if each["type"] == "drain_start"
    ]
    return message


def test_the_end_of_a_wait_is_null_in_json_if_it_is_sensitive(project, aws, deadline_clock):
    apply(project, aws, *site("old", Raw("sensitive(200)")))
    write(project, *site("new", 200))
    message = drain_start(project, deadline_clock)
    assert message["hook"]["until"] is None and "UTC" not in message["@message"]


def test_the_json_stream_says_what_a_wait_is_for_and_when_it_ends(project, aws, deadline_clock):
    apply(project, aws, *site("old", 200))
    write(project, *site("new", 200))
    began = deadline_clock.now()
    hook = drain_start(project, deadline_clock)["hook"]
    assert (hook["resource"]["addr"], hook["cause"]) == ("aws_route53_record.old", "aws_route53_record.www")
    assert began + 200 <= datetime.fromisoformat(hook["until"]).timestamp() <= deadline_clock.now()


@pytest.mark.real
def test_plan_and_check_warn_of_a_registrars_ds_and_check_of_cached_clients(project, terraform, aws):
    key = resource(
        "aws_route53_key_signing_key",
        "key",
        name="key",
        hosted_zone_id=Raw("aws_route53_zone.main.zone_id"),
        key_management_service_arn="arn:aws:kms:us-east-1:123456789012:key/example",
    )
    signed = Raw("aws_route53_key_signing_key.key.hosted_zone_id")
    signing = resource("aws_route53_hosted_zone_dnssec", "main", hosted_zone_id=signed)
    write(project, PROVIDER, key, signing, *site("old", 3600))
    project.init()
    project.apply()
    write(project, PROVIDER, key, *site("new", 3600))
    assert "Rule: unseen-ds" in view(project)
    terraform.init()
    terraform.plan("-out=saved")
    project.write("plan.json", ok(terraform, "show", "-json", "saved"))

    def check(limit):
        report = json.loads(project.run("check", "-json", f"-drain={limit}", "plan.json").stdout)
        return {each["rule"]: each["detail"] for each in report["diagnostics"]}, report["timeline"]["events"]

    said, _ = check("5m")
    assert "Signing stops for example.com" in said["unseen-ds"]
    assert "to aws_route53_record.old for up to 3600 seconds" in said["cached-target"]
    said, events = check("1h")
    assert "cached-target" not in said
    assert ("unreached", ["aws_route53_record.old"], 3600) in [tuple(each.values())[:3] for each in events]


def test_a_name_that_a_wildcard_answered_for_switches(project, aws):
    wildcard = record("all", "*", "A", ONE, ttl=120)
    apply(project, aws, wildcard)
    write(project, wildcard, record("www", "www", "A", TWO))
    text = view(project)
    assert "after 2 minutes no one gets an old answer" in text and "was missing" not in text


def test_a_delegations_sensitive_ttl_stays_hidden(project, aws):
    servers = Raw("aws_route53_zone.child.name_servers")
    child = resource("aws_route53_zone", "child", name="c.example.com")
    apply(project, aws, child, record("ns", "c", "NS", ttl=Raw("sensitive(987654)"), records=servers))
    text = view(project, "-replace=aws_route53_zone.child", "-drain=off")
    assert "Rule: cached-delegation" in text and "987654" not in text


@pytest.mark.real
def test_a_drain_that_a_write_would_wait_for_is_dropped_and_the_plan_says_so(project, aws):
    example = RULES["cached-target"].example
    write(project, example.applied_blocks)
    project.init()
    project.apply()
    write(project, example.blocks)
    text = view(project)
    assert "lead clients to aws_eip.blue for up to 3600 seconds" in text
    assert "take down the old" not in text and re.findall("Rule: (.*)", text) == ["cached-target"]
