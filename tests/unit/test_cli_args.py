"""What a rehearsal takes from TF_CLI_ARGS and its like."""

import pytest

from trueup.operations.sandbox.cli_args import carry, input_variables


@pytest.mark.parametrize(
    ("given", "inside", "warnings"),
    [
        ("-var 'a=b c' -refresh=false", "-var 'a=b c' -refresh=false", 0),
        ("--state other -lock=false -backup=old", "-lock=false", 2),
        ("-var -state=x", "-var -state=x", 0),
        ("-backend-config=bucket=real", "", 1),
    ],
)
def test_only_flags_that_name_a_state_are_left_out(given, inside, warnings):
    carried = carry({"TF_CLI_ARGS": given, "TF_CLI_ARGS_init": "-backend-config=real.hcl"})
    assert carried.variables == {"TF_CLI_ARGS": inside}
    assert len(carried.warnings) == warnings


def test_the_copying_gets_the_variables_of_plan_or_else_of_apply():
    given = {"TF_CLI_ARGS": "-var=a=all", "TF_CLI_ARGS_apply": "-auto-approve -var-file apply.tfvars"}
    assert input_variables(given) == [("var-file", "apply.tfvars"), ("var", "a=all")]
    given["TF_CLI_ARGS_plan"] = "-var a=plan"
    assert input_variables(given) == [("var", "a=plan"), ("var", "a=all")]
