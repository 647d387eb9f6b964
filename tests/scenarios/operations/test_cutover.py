"""A real caching resolver judges the cutovers of examples/cutover."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import tools

DEMO = Path(__file__).parents[3] / "examples" / "cutover" / "demo.py"

pytestmark = [pytest.mark.real, pytest.mark.skipif(sys.platform != "linux", reason="needs 127.0.0.0/8")]


def demo(*flags, drain="5m", **variables):
    """The exit code, and the number of bad answers under each tool."""
    folders = [Path(tools.named()).parent, tools.terraform().parent, os.environ["PATH"]]
    env = {**os.environ, "PATH": os.pathsep.join(map(str, folders)), "TRUEUP_DRAIN": drain, **variables}
    command = [sys.executable, DEMO, f"--plugin-dir={tools.plugins()}", *flags]
    result = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True)
    print(result.stdout)
    counts = re.findall(r"==== (\w+): (\d+) bad answers", result.stdout)
    return result.returncode, {tool: int(count) for tool, count in counts}


def replace_zone(drain):
    return demo("--tool=trueup", "--cutover=zone-replacement", drain=drain, TF_VAR_delegation_ttl="8")


def test_no_client_loses_its_answer_while_a_zone_is_replaced():
    assert replace_zone("5m") == (0, {"trueup": 0})


@pytest.mark.thorough
def test_clients_lose_answers_if_the_old_zone_is_not_drained():
    code, counts = replace_zone("off")
    assert code == 1 and counts["trueup"] > 0


@pytest.mark.thorough
@pytest.mark.timeout(1200)
def test_terraform_loses_answers_in_both_cutovers_and_trueup_none():
    code, counts = demo()
    assert code == 0 and counts["trueup"] == 0 < counts["terraform"]
