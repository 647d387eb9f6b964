"""Format 4: what is read comes back unchanged, and what cannot be read is refused."""

import json
import tracemalloc
from decimal import Decimal

import pytest

from tests.unit.state.samples import FULL, resource, state_text
from trueup.config.parse_address import parse_address
from trueup.diagnostics import Error
from trueup.state.format import parse, serialize
from trueup.state.instances import encode_paths
from trueup.state.limits import MAX_DEPTH, too_deep
from trueup.values.types import STRING, ListType, MapType, ObjectType

RECORD = parse_address("aws_route53_record.www[2]")


def refusal(data):
    with pytest.raises(Error) as caught:
        parse(data if isinstance(data, bytes) else data.encode(), "the.tfstate")
    return str(caught.value)


def holding(text):
    return state_text(resource("a")).replace('"input": null', f'"input": {text}').encode()


def test_a_state_comes_back_byte_for_byte():
    assert serialize(parse(FULL, "")) == FULL


def test_every_part_is_understood():
    state = parse(FULL, "")
    stored = state.objects[RECORD]
    assert (stored.tainted, stored.create_before_destroy, stored.private) == (True, True, b"null")
    assert stored.attributes["third"] == Decimal("0." + "3" * 41)
    assert stored.sensitive_paths == (("tags", "k", 0),)
    assert state.objects[RECORD._replace(deposed="00c0ffee")].attributes == {"ttl": 60}
    assert state.objects[RECORD._replace(key="2")].attributes == {}
    assert state.outputs["password"][:2] == ("hunter2", True)


def test_the_order_in_memory_does_not_matter():
    state = parse(FULL, "")
    state.objects = dict(reversed(state.objects.items()))
    state.outputs = dict(reversed(state.outputs.items()))
    assert serialize(state) == FULL


def test_a_change_to_one_object_touches_nothing_else():
    state = parse(FULL, "")
    state.objects[RECORD] = state.objects[RECORD]._replace(schema_version=77)
    assert serialize(state) == FULL.replace(b'"schema_version": 2', b'"schema_version": 77', 1)


def test_sensitive_paths_are_written_as_terraform_writes_them():
    type = ObjectType({"tags": MapType(ListType(STRING))})
    assert encode_paths([("tags", "k", 0)], type) == parse(FULL, "").objects[RECORD].sensitive_attributes


def test_a_sensitive_path_into_a_set_covers_the_set():
    steps = [{"type": "get_attr", "value": "rule"}, {"type": "index", "value": {"value": {"port": 1}}}]
    (stored,) = parse(state_text(resource("a", sensitive_attributes=[steps])).encode(), "").objects.values()
    assert stored.sensitive_paths == (("rule",),)


@pytest.mark.parametrize(
    "number",
    ["0.1", "-0.000000000000000000000001", "9007199254740993", "-18446744073709551617", "1e40", "1E-30"],
)
def test_numbers_are_exact(number):
    written = json.loads(serialize(parse(holding(number), "")), parse_float=Decimal)
    assert written["resources"][0]["instances"][0]["attributes"]["input"] == Decimal(number)


@pytest.mark.parametrize("text", ["\ud800", "\n" + " " * 20, "\x00", "😀"])
def test_odd_strings_survive(text):
    written = json.loads(serialize(parse(holding(json.dumps(text)), "")))
    assert written["resources"][0]["instances"][0]["attributes"]["input"] == text


def test_a_file_saved_on_windows_reads_the_same():
    assert parse(b"\xef\xbb\xbf" + FULL.replace(b"\n", b"\r\n"), "") == parse(FULL, "")


def test_a_provider_address_from_before_0_13_is_read():
    (stored,) = parse(
        state_text({**resource("a"), "provider": "provider.aws.dns"}).encode(), ""
    ).objects.values()
    assert str(stored.provider) == 'provider["registry.terraform.io/hashicorp/aws"].dns'


REFUSED = [
    (b"", "it has 0 bytes"),
    (b"\n", "not valid JSON"),
    (b"\0" * 100, "not valid JSON"),
    (FULL[:900], "not valid JSON (line"),
    (FULL + FULL, "not valid JSON"),
    (b"<<<<<<< HEAD\n" + FULL, "not valid JSON (line 1)"),
    (FULL.decode().encode("utf-16"), "not valid UTF-8"),
    (FULL.decode().encode("latin-1"), "not valid UTF-8"),
    (holding("NaN"), "not valid JSON"),
    (holding("1e999999999"), "not valid JSON"),
    ("null", "not a JSON object"),
    ("{}", "no format version"),
    ('{"version": 4, "lineage": "x"}', '"resources" is missing'),
    (state_text(version="4"), "no format version"),
    (state_text(version=3), "has format 3"),
    (state_text(version=5), "has format 5"),
    ('{"serial": 1, "encrypted_data": "AAAA", "encryption_version": "v0"}', "Encrypted state"),
    (state_text(serial=-1), "serial"),
    (state_text(terraform_version="latest"), "not a version"),
    (state_text(outputs={"o": {"value": "hunter2", "type": "number"}}), 'the output "o"'),
    (state_text(resource("a"), resource("a")), "terraform_data.a appears twice"),
    (state_text(resource("a"), {**resource("b"), "mode": "other"}), 'in resources[1], "mode"'),
    (state_text({**resource("a"), "instances": None}), '"instances"'),
    (state_text({**resource("a"), "provider": "aws"}), '"provider"'),
    (state_text(resource("a", module="site")), '"module"'),
    (state_text(resource("a", 1.5)), '"index_key"'),
    (state_text(resource("a", status="gone")), '"status"'),
    (state_text(resource("a", deposed="x")), '"deposed"'),
    (state_text(resource("a", attributes=None)), '"attributes"'),
    (state_text(resource("a", private="hunter2")), '"private"'),
    (state_text(resource("a", dependencies=[1])), '"dependencies"'),
    (state_text(resource("a", sensitive_attributes=["hunter2"])), '"sensitive_attributes"'),
    (holding("[" * MAX_DEPTH + "]" * MAX_DEPTH), "more than 500 levels"),
    (holding("[[]," * MAX_DEPTH + "1" + "]" * MAX_DEPTH), "more than 500 levels"),
    (b"[" * 1_000_000, "more than 500 levels"),
]


@pytest.mark.parametrize(("data", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_what_cannot_be_read_is_refused(data, cause):
    text = refusal(data)
    assert cause in text and "the.tfstate" in text
    assert "hunter2" not in text


def test_a_provider_for_each_instance_is_refused():
    found = resource("a", "k", provider='provider["registry.opentofu.org/hashicorp/aws"].by["k"]')
    del found["provider"]
    assert "Providers with for_each" in refusal(state_text(found))


def test_the_deepest_state_allowed_can_be_written_again():
    depth = MAX_DEPTH - 6
    state = parse(holding("[" * depth + "]" * depth), "")
    assert parse(serialize(state), "").objects == state.objects


def test_brackets_in_strings_are_not_nesting():
    assert not too_deep(json.dumps(["\\", '"' + "[" * 600, "{" * 600 + "]" * 600]).encode())


def test_a_large_state_needs_little_memory_beside_the_size_of_its_file():
    attributes = {f"attribute_{number}": [] if number % 2 else "some text" for number in range(20)}
    document = json.loads(state_text(resource("a", *range(21_000), attributes=attributes)))
    data = json.dumps(document, indent=2).encode()
    tracemalloc.start()
    try:
        state = parse(data, "")
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(state.objects) == 21_000
    assert kept < 1.25 * len(data)
    assert peak < 2.5 * len(data)


def test_sharing_the_repeats_of_a_large_state_changes_no_value():
    alike = (
        '{"a": 1, "b": true, "c": "1", "d": 1.5, "e": [], "f": {}, "g": "", "h": 0, "i": false, "j": [[]]}'
    )
    for data in FULL, holding(f"[{alike}, {alike}]"):
        assert serialize(parse(data + b" " * (1 << 24), "")) == serialize(parse(data, ""))


@pytest.mark.parametrize("backslashes", range(1, 5))
@pytest.mark.parametrize("padding", range(65528, 65537))
def test_an_escape_is_read_whole_wherever_it_lies_in_a_large_state(padding, backslashes):
    text = "x" * padding + "\\" * (backslashes // 2) + '"' * (backslashes % 2)
    assert not too_deep(json.dumps([text + "[" * 600]).encode())
    assert too_deep(json.dumps([text]).encode() + b"[" * 600)
