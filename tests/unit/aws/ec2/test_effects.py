import pytest

from trueup.aws.ec2.effects import effects
from trueup.aws.ec2.plugin import keep_stopped_instance, with_absences
from trueup.config.addresses import Address, ProviderAddress, ProviderSource
from trueup.config.schema import Schema
from trueup.providers.changes import Action, Change, PlanView
from trueup.providers.protocol import Propose, ProviderObject
from trueup.values.model import AbsentText, Object, Origin, Unknown
from trueup.values.types import STRING, ObjectType

AWS = ProviderAddress((), ProviderSource("", "hashicorp", "aws"))
WEB = Address((), "managed", "aws_instance", "web")
NEW = Unknown(STRING, frozenset({Origin("aws_instance.new", "id")}))
CREATE, UPDATE, REPLACE, DELETE = Action.CREATE, Action.UPDATE, Action.REPLACE, Action.DELETE


def value(attributes):
    return attributes and Object(attributes, ObjectType({}))


def instance(number, state="running", **more):
    address = f"192.0.2.{number}" if state == "running" else ""
    return value(
        {
            "id": f"i-{number}",
            "instance_state": state,
            "public_ip": address,
            "public_dns": address and "host.example",
            "primary_network_interface_id": f"eni-{number}",
            **more,
        }
    )


def change(type, action, before, after):
    address = WEB._replace(type=type)
    before = before and {"id": "old", **before}
    return Change(address, AWS, Schema({}), action, value(before), value(after), value(after))


def found(writer):
    eip = {"id": "eipalloc-2", "instance": "i-2"}
    known = [change("aws_eip", Action.NO_OP, eip, eip)] + [
        change("aws_instance", Action.NO_OP, one, one)
        for one in (instance(1), instance(2), instance(3, "stopped"))
    ]
    return [effect for _, effect in effects(PlanView([writer, *known], AWS, [], {}))]


@pytest.mark.parametrize(
    ("type", "action", "before", "after", "targets"),
    [
        ("aws_instance", UPDATE, instance(1), instance(1, instance_type="big"), ["i-1"]),
        ("aws_instance", UPDATE, instance(1), instance(1, user_data=Unknown()), ["i-1"]),
        ("aws_instance", UPDATE, instance(1), instance(1, tags={"a": "b"}), []),
        ("aws_instance", REPLACE, instance(1), instance(1, instance_type="big"), []),
        ("aws_ec2_instance_state", CREATE, None, {"instance_id": "i-1", "state": "stopped"}, ["i-1"]),
        ("aws_ec2_instance_state", CREATE, None, {"instance_id": "i-1", "state": "running"}, []),
        ("aws_ec2_instance_state", CREATE, None, {"instance_id": NEW, "state": "stopped"}, [NEW]),
        ("aws_ec2_instance_state", DELETE, {"instance_id": "i-3", "state": "stopped"}, None, []),
        ("aws_eip", CREATE, None, {"instance": None}, []),
        ("aws_eip", CREATE, None, {"instance": NEW}, [NEW]),
        ("aws_eip", CREATE, None, {"network_interface": "eni-2"}, ["i-2"]),
        ("aws_eip", UPDATE, {"instance": "i-1"}, {"instance": "i-2"}, ["i-1", "i-2"]),
        ("aws_eip", UPDATE, {"instance": "i-1"}, {"instance": "i-1", "tags": {}}, []),
        ("aws_eip", DELETE, {"instance": "i-1", "network_interface": "eni-1"}, None, ["i-1"]),
        ("aws_eip", Action.FORGET, {"instance": "i-1"}, None, []),
        ("aws_eip_association", REPLACE, {"instance_id": "i-1"}, {"instance_id": "i-2"}, ["i-1", "i-2"]),
        ("aws_eip_association", CREATE, None, {"instance_id": "i-1", "allocation_id": NEW}, ["i-1"]),
        (
            "aws_eip_association",
            CREATE,
            None,
            {"instance_id": "i-1", "public_ip": "192.0.2.2"},
            ["i-1", "i-2"],
        ),
        (
            "aws_eip_association",
            CREATE,
            None,
            {"instance_id": NEW, "allocation_id": "eipalloc-2"},
            [NEW, "i-2"],
        ),
    ],
)
def test_which_instances_move(type, action, before, after, targets):
    moved = found(change(type, action, before, after))
    assert [effect.target_id for effect in moved] == targets
    assert all(isinstance(effect.attributes["public_ip"], Unknown) for effect in moved)


def test_resizing_a_stopped_instance_starts_it():
    stopped = instance(3, "stopped")
    (effect,) = found(change("aws_instance", UPDATE, stopped, {**stopped, "instance_type": "big"}))
    assert effect.moves == ("public_ip", "public_dns", "instance_state")


def test_an_instance_that_its_update_starts_moves_again_when_it_is_stopped():
    stopped = instance(4, "stopped")
    resize = change("aws_instance", UPDATE, stopped, {**stopped, "instance_type": "big"})
    stop = change("aws_ec2_instance_state", CREATE, None, {"instance_id": "i-4", "state": "stopped"})
    writers = [writer.type for writer, _ in effects(PlanView([resize, stop], AWS, [], {}))]
    assert writers == ["aws_instance", "aws_ec2_instance_state"]


@pytest.mark.parametrize(
    ("read", "name", "cause", "temporary"),
    [
        (instance(1, "stopped"), "public_ip", "aws_instance.web is stopped", True),
        (instance(1, "pending"), "public_dns", "is pending", True),
        (instance(1, public_ip="", public_dns=""), "public_dns", "running with no public address", False),
        (instance(1, public_dns=""), "public_dns", "enable_dns_hostnames", False),
    ],
)
def test_an_empty_address_says_why(read, name, cause, temporary):
    shown = with_absences(WEB, read)[name]
    assert (shown, shown.temporary) == ("", temporary)
    assert cause in shown.cause


def test_a_stopped_instance_keeps_its_elastic_ip():
    assert not isinstance(
        with_absences(WEB, instance(1, "stopped", public_ip="192.0.2.9"))["public_ip"], AbsentText
    )


@pytest.mark.parametrize(("state", "planned_with"), [("stopped", False), ("running", True)])
def test_only_a_stopped_instance_is_excused_from_having_an_address(state, planned_with):
    prior = ProviderObject(instance(1, state, associate_public_ip_address=False))
    request = keep_stopped_instance(Propose(WEB, prior, value({"associate_public_ip_address": True})))
    assert request.config["associate_public_ip_address"] is planned_with
