"""The order and its warnings, all under S3 state, a saved plan, a second provider alias and a sensitive zone.

The targets are the stand-in provider's.
"""

import re

import pytest

from tests.scenarios.commands.test_rehearsal import S3
from tests.support import route53
from tests.support.project import ok, refused
from tests.support.route53 import Block, Raw, alias, resource, write
from tests.unit.state.samples import Remote

ONE, TWO = "192.0.2.1", "192.0.2.2"
SECRET = "hush.example"
OTHER = Raw("aws.other")
CHILD_ID = Raw("aws_route53_zone.child.zone_id")
FORGOTTEN = "removed {\n from = aws_route53_record.www\n lifecycle { destroy = false }\n}\n"
FAILING = 'resource "terraform_data" "failing" {\n provisioner "local-exec" { command = "false" }\n}\n'


def secret(text):
    return Raw(f'sensitive("{text}")')


def zone(label, name, **more):
    return resource("aws_route53_zone", label, name=secret(name), **more)


def record(label, type, *values, name=None, **more):
    return route53.record(label, name or label, type, *values, provider=OTHER, **more)


def address(label):
    return resource("aws_eip", label, domain="vpc")


def on_address(label):
    return record("www", "A", Raw(f"aws_eip.{label}.public_ip"))


def located(label, **place):
    return record(label, "A", ONE, name="www", set_identifier=label, geolocation_routing_policy=Block(place))


def rules(text):
    return set(re.findall(r"Rule: ([a-z-]+)", text))


class Estate:
    def __init__(self, project, aws, stand_in):
        self.project, self._aws, self._cloud = project, aws, stand_in.cloud
        Remote(aws)
        self.write(address("any"))
        project.init(plugins=stand_in.plugins)

    def write(self, *blocks):
        write(self.project, S3, 'provider "aws" { alias = "other" }\n', *blocks, zone=zone("main", SECRET))

    def plan(self, *blocks, flags=(), code=0):
        self.write(*blocks)
        return self.run("plan", "-out=saved", *flags, code=code)

    def apply(self, *blocks, flags=(), code=0):
        """Gives what the plan said, and what the apply said."""
        planned = self.plan(*blocks, flags=flags)
        self._aws.log.clear()
        return planned, self.run("apply", "saved", code=code)

    def run(self, *arguments, code=0):
        result = self.project.run(*arguments)
        assert result.code == code and "Unexpected" not in result.text, result.output
        assert "hush" not in result.text, result.output
        return result.text

    def values(self, name, type="A"):
        return self._aws.records(SECRET).get((f"{name}.{SECRET}", type))

    def addresses(self):
        return sorted(self._cloud._targets().values())


@pytest.fixture
def estate(project, aws, stand_in):
    return Estate(project, aws, stand_in)


def test_blue_stays_until_its_record_has_moved(estate, aws):
    estate.apply(address("blue"), on_address("blue"))
    [blue] = estate.values("www")
    aws.deny("ChangeResourceRecordSets")
    estate.apply(address("green"), on_address("green"), code=1)
    assert estate.values("www") == [blue] and blue in estate.addresses()

    aws.clear_faults()
    estate.apply(address("green"), on_address("green"))
    assert estate.values("www") == estate.addresses() != [blue]


def test_a_replaced_address_is_warned_of_and_target_names_the_record_left_on_it(estate):
    blocks = address("web"), on_address("web"), record("shop", "CNAME", f"www.{SECRET}")
    estate.apply(*blocks)
    planned, _ = estate.apply(*blocks, flags=["-replace=aws_eip.web"])
    assert rules(planned) == {"target-outage"} and estate.values("www") == estate.addresses()

    planned, applied = estate.apply(*blocks, flags=["-replace=aws_eip.web", "-target=aws_eip.web"], code=2)
    assert "dangling-untargeted" in rules(planned) and "aws_route53_record.www" in applied


def test_a_failed_apply_moves_the_record_that_waited_for_what_failed(estate):
    estate.apply(address("web"), on_address("web"))
    gated = record("www", "A", Raw("aws_eip.web.public_ip"), depends_on=[Raw("terraform_data.failing")])
    _, applied = estate.apply(address("web"), FAILING, gated, flags=["-replace=aws_eip.web"], code=1)
    assert "Records are put right" in applied and estate.values("www") == estate.addresses()
    assert rules(estate.plan(address("web"), on_address("web"))) == set()
    assert estate.values("www")[0] in estate.run("history")


def test_a_failed_apply_names_the_record_that_it_could_not_write_and_a_watch_follows(estate, aws):
    def blocks(size):
        instance = resource("aws_instance", "web", ami="ami-1", instance_type=size)
        return instance, record("www", "A", Raw("aws_instance.web.public_ip"))

    estate.apply(*blocks("t3.nano"))
    aws.deny("ChangeResourceRecordSets")
    _, applied = estate.apply(*blocks("t3.micro"), code=1)
    assert "moved or gave up: aws_route53_record.www" in applied
    assert estate.values("www") != estate.addresses()

    aws.clear_faults()
    estate.run("watch", "-passes=1", "-auto-approve")
    assert estate.values("www") == estate.addresses()


def test_a_withdrawn_record_returns_with_the_start(estate):
    def blocks(state):
        return (
            resource("aws_instance", "web", ami="ami-1", instance_type="t3.nano"),
            resource("aws_ec2_instance_state", "web", instance_id=Raw("aws_instance.web.id"), state=state),
            record("www", "A", Raw("aws_instance.web.public_ip")),
            record("any", "A", ONE, name="*"),
        )

    estate.apply(*blocks("running"))
    said = "".join(estate.apply(*blocks("stopped")))
    assert rules(said) == {"record-withdrawn"} and estate.values("www") is None
    estate.apply(*blocks("running"))
    assert estate.values("www") == estate.addresses()


def test_a_sensitive_address_is_hidden_where_its_record_would_dangle(estate):
    estate.apply(address("web"), on_address("web"))
    [ip] = estate.values("www")
    estate.apply(address("web"), record("www", "A", secret(ip)))
    said = estate.plan(record("www", "A", secret(ip)), code=1).partition("Error: ")[2]
    assert rules(said) == {"dangling-record"} and "-rule=dangling-record=warning" in said
    assert ip not in said.replace(f'sensitive("{ip}")', "")


def test_undo_leaves_a_sensitive_record_whose_load_balancer_is_gone(estate):
    def blocks(label):
        target = alias(Raw(f"sensitive(aws_lb.{label}.dns_name)"), route53.BALANCER)
        return resource("aws_lb", label, name=label), record("www", "A", alias=target)

    estate.apply(*blocks("blue"))
    estate.apply(*blocks("green"))
    said = estate.run("undo", "-auto-approve", code=2)
    assert rules(said) == {"undo-target-gone"} and ".elb." not in said


def test_undo_goes_back_from_an_elastic_ip_to_a_typed_address(estate):
    estate.apply(record("www", "A", ONE))
    estate.apply(address("web"), on_address("web"))
    estate.run("undo", "-auto-approve")
    assert estate.values("www") == [ONE]


CHILD = zone("child", f"sub.{SECRET}"), record("app", "A", ONE, zone_id=CHILD_ID)
DELEGATION = record("sub", "NS", ttl=300, records=Raw("aws_route53_zone.child.name_servers"))
WWW, WILDCARD = record("www", "A", ONE), record("any", "A", ONE, name="*")
PRIVATE = zone("child", SECRET, vpc=Block(vpc_id="vpc-0123456789abcdef0"))
IN_SET = (
    resource("aws_route53_delegation_set", "set"),
    zone("child", f"sub.{SECRET}", delegation_set_id=Raw("aws_route53_delegation_set.set.id")),
)
LOSSES = {
    "wildcard-hidden": ([WILDCARD], [WILDCARD, record("proof", "TXT", "x", name="proof.shop")]),
    "name-shadowed": ([WWW], [WWW, PRIVATE]),
    "name-outage": ([WWW], [WWW, PRIVATE, record("inner", "A", TWO, name="www", zone_id=CHILD_ID)]),
    "zone-outage": (IN_SET, [IN_SET[0], IN_SET[1].replace('"child"', '"heir"')]),
    "delegation-cut": ([*CHILD, DELEGATION], CHILD),
    "no-default-location": (
        [located("europe", continent="EU"), located("rest", country="*")],
        [located("europe", continent="EU")],
    ),
}


@pytest.mark.parametrize("id", LOSSES)
def test_the_plan_says_what_stops_answering(estate, id):
    before, after = LOSSES[id]
    estate.apply(*before)
    assert rules(estate.apply(*after)[0]) == {id}


@pytest.mark.parametrize("id", ["name-shadowed", "name-outage", "delegation-cut", "no-default-location"])
def test_a_lost_name_that_is_sensitive_stays_hidden(project, id):
    def blocks(side):
        text = "".join(LOSSES[id][side]).replace("provider = aws.other", "")
        text = re.sub(r'sensitive\(("[^"]*")\)', r"\1", text)
        return re.sub(r'name = "(www|app)"', 'name = sensitive("covert")', text)

    main = resource("aws_route53_zone", "main", name=SECRET)
    write(project, blocks(0), zone=main)
    project.apply(check=False)
    write(project, blocks(1), zone=main)
    said = ok(project, "plan")
    assert rules(said) == {id} and "covert" not in said.replace('sensitive("covert")', ""), said


def test_an_edit_of_one_of_two_owners_exits_with_2(estate):
    def owners(*values):
        first = route53.record("first", "www", "A", values[0], allow_overwrite=True)
        return first, record("www", "A", values[1], allow_overwrite=True)

    estate.apply(*owners(ONE, ONE))
    planned, applied = estate.apply(*owners(ONE, TWO), code=2)
    assert rules(planned) == {"duplicate-owner"} and "aws_route53_record.www" in applied
    assert estate.values("www") == [ONE]


def test_another_owners_record_on_an_address_is_named_again_at_the_end(estate):
    estate.apply(address("web"), on_address("web"))
    planned, applied = estate.apply(FORGOTTEN)
    assert rules(planned) == {"dangling-unmanaged"}
    assert "www.(sensitive value) A" in applied and not estate.addresses()


def test_another_owners_record_on_a_bucket_fails_the_plan(estate):
    bucket = resource("aws_s3_bucket", "files", bucket="files")
    estate.apply(bucket, record("www", "CNAME", "files.s3.us-east-1.amazonaws.com"))
    estate.apply(bucket, FORGOTTEN, record("other", "A", ONE))
    said = estate.plan(record("other", "A", ONE), code=1)
    assert rules(said) == {"dangling-claimable"} and "-rule=dangling-claimable=warning" in said


def test_another_owners_delegation_fails_the_plan_unless_the_zone_has_a_successor(project, aws):
    def child(label):
        return resource("aws_route53_zone", label, name="sub.example.com")

    www = route53.record("www", "www", "A", ONE)
    route53.apply(project, aws, www, child("old"))
    aws.put("example.com", "sub.example.com", "NS", *aws.name_servers("sub.example.com"))
    write(project, www)
    assert rules(refused(project, "plan")) == {"dangling-claimable"}
    write(project, www, child("new"))
    assert "dangling-unmanaged" in rules(ok(project, "plan"))


def test_a_strict_team_has_its_record_withdrawn_after_a_failure_too(estate):
    blocks = on_address("web"), record("shop", "CNAME", Raw('"www.${aws_route53_zone.main.name}"'))
    estate.apply(address("web"), *blocks)
    gated = resource("aws_eip", "web", domain="vpc", depends_on=[Raw("terraform_data.failing")])
    estate.write(FAILING, gated, *blocks)
    flags = "-replace=aws_eip.web", "-strict", "-rule=target-outage=off"
    said = estate.run("apply", "-auto-approve", *flags, code=1)
    assert (estate.addresses(), estate.values("www")) == ([], None), said


@pytest.mark.parametrize("flags", [["-destroy"], []], ids=["destroyed", "resized"])
def test_target_names_a_typed_record_whose_instance_loses_its_address(estate, flags):
    def instance(size):
        return resource("aws_instance", "web", ami="ami-1", instance_type=size)

    estate.apply(instance("t3.nano"))
    typed = record("www", "A", *estate.addresses())
    estate.apply(instance("t3.nano"), typed)
    _, applied = estate.apply(instance("t3.micro"), typed, flags=["-target=aws_instance.web", *flags], code=2)
    assert "aws_route53_record.www" in applied


def test_an_association_leaves_one_private_zone_before_it_joins_another_of_that_name(estate, aws):
    def blocks(label):
        frozen = Block(ignore_changes=[Raw("vpc")])
        zones = (
            zone(name, "corp.internal", vpc=Block(vpc_id=f"vpc-{name * 17}"), lifecycle=frozen)
            for name in "ab"
        )
        joined = Raw(f"aws_route53_zone.{label}.zone_id")
        return *zones, resource(
            "aws_route53_zone_association", label, zone_id=joined, vpc_id="vpc-" + "c" * 17
        )

    for label in "aba":
        estate.apply(*blocks(label))
    assert "No changes" in estate.plan(*blocks("a"))
