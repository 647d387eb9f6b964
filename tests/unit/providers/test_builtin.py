import pytest

from trueup.config.addresses import Address
from trueup.diagnostics import Error
from trueup.providers.builtin import REMOTE_STATE, BuiltIn
from trueup.providers.protocol import ReadData
from trueup.state.model import State, StoredOutput
from trueup.values.json import from_json
from trueup.values.model import Unknown

call = BuiltIn(None).call


def remote(state, **arguments):
    config = from_json({"backend": "local"}, REMOTE_STATE.type).replace(arguments)
    request = ReadData(Address((), "data", "terraform_remote_state", "a"), config)
    (replies,) = BuiltIn(lambda *where: state).query([request])
    return replies[0]


def test_remote_outputs_win_over_defaults():
    state = State("lineage", outputs={"a": StoredOutput("stored")})
    assert remote(state, defaults={"a": 1, "b": 2}).value["outputs"] == {"a": "stored", "b": 2}


def test_remote_state_that_is_absent_or_badly_named():
    assert "Unable to find remote state" in str(remote(State(), defaults={"a": 1}))
    assert "config must be an object" in str(remote(State("lineage"), config="path"))


def test_tfvars_are_written_as_terraform_writes_them_and_read_back():
    value = {"a": 1, "bbb": ("x", {"a b": 2, "k": None}), "c": {}, "dd": "a\n${x}"}
    text = call("encode_tfvars", [value])
    assert text == 'a = 1\nbbb = ["x", {\n  "a b" = 2\n  k     = null\n}]\nc  = {}\ndd = "a\\n$${x}"\n'
    assert call("decode_tfvars", [text]) == value
    assert call("encode_expr", [(True, None)]) == "[true, null]"
    assert isinstance(call("encode_expr", [(Unknown(),)]), Unknown)


@pytest.mark.parametrize(
    ("name", "arguments", "text"),
    [
        ("encode_tfvar", [{}], 'Did you mean "encode_tfvars"'),
        ("encode_expr", [], "exactly one"),
        ("encode_tfvars", ["text"], "takes an object"),
        ("encode_tfvars", [{"a b": 1}], "valid variable name"),
        ("decode_tfvars", [None], "takes a string"),
        ("decode_tfvars", ["a = var.b"], "not a valid variables file"),
        ("decode_tfvars", ["a {}"], "holds a block"),
    ],
)
def test_bad_calls(name, arguments, text):
    with pytest.raises(Error, match=text):
        call(name, arguments)
