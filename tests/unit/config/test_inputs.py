import pytest

from trueup.config.inputs import root_values
from trueup.config.variables import prepare
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.values.model import Sensitive


def test_later_sources_win(loaded):
    def setting(names, value):
        return "".join(f'{name} = "{value}"\n' for name in names)

    root = loaded(
        "".join(f'variable "{name}" {{ default = "default" }}\n' for name in "abcdefg"),
        {
            "terraform.tfvars": setting("cdefg", "tfvars") + "typo = 1",
            "terraform.tfvars.json": '{"d": "${json}", "e": "json"}',
            "a.auto.tfvars": setting("efg", "auto"),
            "named": setting("fg", "file"),
        },
    )
    arguments = [("var", "f=flag"), ("var-file", "named"), ("var", "g=a=b")]
    values, warnings = root_values(
        root, arguments, Environment.read(variables={"TF_VAR_b": "env", "TF_VAR_c": "env"}), None
    )
    assert list(values.values()) == ["default", "env", "tfvars", "${json}", "auto", "file", "a=b"]
    assert [w.title for w in warnings] == ["Value for undeclared variable"]


def test_text_is_parsed_only_for_complex_types(loaded):
    root = loaded('variable "a" {}\nvariable "b" { type = list(number) }\nvariable "c" { type = any }')
    assert root_values(root, [], Environment.read(), lambda variable: "[1]")[0] == {
        "a": "[1]",
        "b": (1,),
        "c": (1,),
    }


def test_every_missing_variable_is_named(loaded):
    with pytest.raises(Error) as raised:
        root_values(loaded('variable "a" {}\nvariable "b" {}'), [], Environment.read(), None)
    assert [d.range.line for d in raised.value.diagnostics] == [1, 2]


@pytest.mark.parametrize(
    "value", ["hunter2", '"hunter2', '{ hunter2 = "x" }', "hunter2()", "{a = 1} hunter2"]
)
@pytest.mark.parametrize("way", ["file", "flag"])
def test_errors_do_not_show_a_sensitive_value(loaded, value, way):
    root = loaded('variable "a" {\ntype = map(number)\nsensitive = true\n}', {"vars": f"a = {value}"})
    with pytest.raises(Error) as raised:
        root_values(
            root, [("var-file", "vars") if way == "file" else ("var", f"a={value}")], Environment.read(), None
        )
    for diagnostic in raised.value.diagnostics:
        assert "hunter2" not in diagnostic.detail + (diagnostic.range.source.text if diagnostic.range else "")


def test_optional_attributes_get_their_defaults_at_every_depth(loaded):
    type = 'map(object({a = optional(number, 1), b = optional(object({c = optional(string, "c")}), {})}))'
    variable = loaded(f'variable "v" {{ type = {type} }}').variables["v"]
    value = prepare(variable, {"x": {}, "y": {"a": "2", "b": None}, "z": None}, None)
    assert value == {"x": {"a": 1, "b": {"c": "c"}}, "y": {"a": 2, "b": {"c": "c"}}, "z": None}


def test_null_means_the_default_only_where_not_nullable(loaded):
    root = loaded("""
        variable "a" { default = 1 }
        variable "b" {
          default   = 1
          nullable  = false
          sensitive = true
        }
        variable "c" { nullable = false }""")
    assert [prepare(root.variables[name], None, None) for name in "ab"] == [None, Sensitive(1)]
    with pytest.raises(Error, match="Required variable not set"):
        prepare(root.variables["c"], None, None)
