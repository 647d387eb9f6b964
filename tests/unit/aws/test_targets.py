"""What a plan gives up, matched by value, and which deletes can wait."""

import pytest

from trueup.aws.target_types import named_by_host, target_values
from trueup.config.addresses import Address
from trueup.config.schema import Field, Schema
from trueup.dns.recordset import RecordSet
from trueup.dns.rules.spf import senders
from trueup.dns_plan.ordering.late_deletes import LateDeletes
from trueup.dns_plan.ordering.objects import object_targets
from trueup.providers.changes import Action, Change, Move, WholePlan
from trueup.values.json import implied
from trueup.values.types import STRING

IP = "198.18.0.1"


def change(name, action, before=None, after=None):
    before, after = (value and implied(value) for value in (before, after))
    return Change(Address((), "managed", *name.split(".")), None, Schema({}), action, before, after, after)


def deleted(name, /, **before):
    return change(name, Action.DELETE, before)


def created(name, /, **after):
    return change(name, Action.CREATE, None, after)


def kept(name, /, **value):
    return change(name, Action.NO_OP, value, value)


@pytest.mark.parametrize(
    ("host", "further"),
    [
        ("s3-website-us-east-1.amazonaws.com.", {"bucket www.a.com", "website www.a.com"}),
        ("s3-website.eu-central-1.amazonaws.com", {"bucket www.a.com", "website www.a.com"}),
        ("B.c.s3.eu-west-1.amazonaws.com", {"bucket www.a.com", "bucket b.c"}),
        ("www.a.com.s3.amazonaws.com", {"bucket www.a.com"}),
        ("s3.example.com", set()),
        ("s3-1.us-east-1.elb.amazonaws.com", set()),
    ],
)
def test_an_endpoint_of_s3_stands_for_a_bucket(host, further):
    assert set(list(named_by_host(host, "www.a.com."))[1:]) == further


@pytest.mark.parametrize(
    ("host", "target"),
    [
        ("ec2-198-18-0-1.compute-1.amazonaws.com.", IP),
        ("ip-10-0-0-7.eu-west-1.compute.internal", "10.0.0.7"),
        ("dualstack.Front-1.us-east-1.elb.amazonaws.com.", "front-1.us-east-1.elb.amazonaws.com"),
    ],
)
def test_all_spellings_of_a_target_are_one(host, target):
    assert list(named_by_host(host, "www.a.com.")) == [target]


def test_only_a_single_sender_that_is_allowed_counts():
    policy = '"v=spf1 ip4:192.0.2.1 +ip4:192.0.2.2/32 ip4:192.0.2.0/24 -ip4:192.0.2.3 ip6:2001:db8::1 -all"'
    assert list(senders(RecordSet("a.com.", "TXT", values=(policy,)))) == [
        "192.0.2.1",
        "192.0.2.2",
        "2001:db8::1",
    ]


def test_a_type_with_no_row_has_the_hosts_and_public_addresses_that_its_provider_chose():
    computed = {"host": "db.x.example.net", "public": "8.8.4.4", "private": "10.0.0.1", "echo": "www.a.com"}
    fields = {name: Field(STRING, computed=True) for name in computed} | {
        "given": Field(STRING, optional=True)
    }
    value = implied({**computed, "given": "www.a.com"})
    assert target_values("other_thing", Schema(fields), value) == {"db.x.example.net", "8.8.4.4"}


HOST = deleted("aws_instance.a", public_ip=IP, public_dns="ec2-198-18-0-1.compute-1.amazonaws.com")
SITE = deleted("aws_elastic_beanstalk_environment.a", cname="a.x.elasticbeanstalk.com", cname_prefix="a")


@pytest.mark.parametrize(
    ("changes", "given_up"),
    [
        ([HOST], ["aws_instance.a"]),
        ([HOST, kept("aws_eip.a", public_ip=IP)], []),
        ([HOST, deleted("aws_eip_association.a", public_ip=IP)], []),
        ([HOST, deleted("aws_eip.a", public_ip=IP)], ["aws_eip.a"]),
        ([kept("aws_instance.a", public_ip=IP), deleted("aws_eip.a", public_ip=IP)], ["aws_eip.a"]),
        ([deleted("aws_nat_gateway.a", public_ip=IP)], []),
        ([deleted("aws_s3_bucket.a", bucket="a"), created("aws_s3_bucket.b", bucket="a")], []),
        (
            [deleted("aws_s3_bucket.a", bucket="a"), created("aws_s3_bucket.b", bucket="b")],
            ["aws_s3_bucket.a"],
        ),
        ([SITE, created("aws_elastic_beanstalk_environment.b", cname_prefix="a")], []),
        ([SITE], ["aws_elastic_beanstalk_environment.a"]),
    ],
)
def test_a_value_that_another_object_keeps_is_not_given_up(changes, given_up):
    targets = object_targets(WholePlan(changes, (), ()))
    assert [str(target.resource.address) for target in targets if target.values - target.kept] == given_up


@pytest.mark.parametrize(("others", "given_up"), [([], {IP}), ([kept("aws_eip.a", public_ip=IP)], set())])
def test_a_move_gives_up_an_address_that_is_not_elastic(others, given_up):
    host = kept("aws_instance.a", public_ip=IP, private_ip="10.0.0.7")
    stop = created("aws_ec2_instance_state.a", state="stopped")
    [target] = object_targets(
        WholePlan([host, stop, *others], (), (), moves=[Move(stop, host, ("public_ip",))])
    )
    assert (target.values - target.kept, target.mover) == (given_up, stop)


@pytest.mark.parametrize(
    ("new", "holder"),
    [
        (created("aws_elb.new", name="Front"), "aws_lb.old"),
        (created("aws_lb.new", name="front", region="eu-west-1"), None),
        (created("aws_lb.new", name="other"), None),
        (created("aws_subnet.new", vpc_id="vpc-1", cidr_block="10.0.0.128/25"), "aws_subnet.old"),
        (created("aws_subnet.new", vpc_id="vpc-2", cidr_block="10.0.0.0/24"), None),
        (created("aws_subnet.new", vpc_id="vpc-1", cidr_block="10.0.1.0/24"), None),
        (created("aws_security_group.new", name="web", vpc_id="vpc-1"), "aws_security_group.old"),
        (created("aws_iam_role.new", name="unrelated"), None),
    ],
)
def test_a_delete_is_in_the_way_of_a_create_that_wants_what_it_or_its_dependencies_hold(new, holder):
    old = deleted("aws_lb.old", name="front", region="us-east-1")
    changes = [
        old,
        deleted("aws_subnet.old", vpc_id="vpc-1", cidr_block="10.0.0.0/24"),
        deleted("aws_security_group.old", vpc_id="vpc-1", name="web"),
        deleted("aws_iam_role.old", name="unrelated"),
        new,
    ]
    needs = {old.address: ["aws_subnet.old", "aws_security_group.old"]}
    late = LateDeletes(WholePlan(changes, (), (), dependencies=lambda address: needs.get(address, ())))
    assert [str(going.address) for going, _ in late.in_the_way(old)] == ([holder] if holder else [])


def test_a_listener_is_a_part_of_its_own_load_balancer_and_holds_its_target_group():
    def listener(make, name, balancer):
        return make(name, load_balancer_arn=balancer, default_action=[{"target_group_arn": f"of {balancer}"}])

    old = deleted("aws_lb.old", arn="one", dns_name="one.elb.amazonaws.com")
    own, other = (
        listener(deleted, "aws_lb_listener.own", "one"),
        listener(deleted, "aws_lb_listener.other", "two"),
    )
    new = listener(created, "aws_alb_listener.new", "one")
    dependencies = {old.address: [], own.address: ["aws_lb.old"], other.address: ["aws_lb.old"]}
    plan = WholePlan([old, own, other, new], (), (), dependencies=dependencies.__getitem__)
    [target] = object_targets(plan)
    assert target.parts == [(own, [(own, new)])]
