"""The messages that trueup knows by heart are those that a real provider describes."""

import threading

import pytest

from tests.support import tools
from trueup.environment import Environment
from trueup.providers.plugin.connection import Connection
from trueup.providers.plugin.messages import known_service
from trueup.providers.plugin.process import Process

NEWER = {
    "computed",
    "computed_blocks_allowed",
    "planned_private",
    "store_planned_private",
}  # than the provider


def check(ours, theirs, seen):
    for field in ours.fields if (ours, theirs) not in seen else ():
        seen.add((ours, theirs))
        if field.number not in theirs.fields_by_number and field.name in NEWER:
            continue
        real = theirs.fields_by_name[field.name]
        type = field.TYPE_INT32 if real.type == field.TYPE_ENUM else real.type
        assert (field.number, field.type, field.is_repeated) == (real.number, type, real.is_repeated)
        assert bool(field.containing_oneof) <= bool(real.containing_oneof)
        if field.message_type:
            check(field.message_type, real.message_type, seen)


@pytest.mark.real
def test_protocol_5():
    process = Process("null", str(tools.provider("null")), Environment.read())
    try:
        real = Connection(process, threading.Event())._service
    finally:
        process.kill()
    seen = set()
    for method in known_service(5).methods:
        check(method.input_type, real.methods_by_name[method.name].input_type, seen)
        check(method.output_type, real.methods_by_name[method.name].output_type, seen)
    assert len(seen) > 50
