"""Types docs/getting-started.md into a shell, and compares what comes back with what the page shows.

A `sh` block is typed, and a `text` block is the output of the one before it. A command must exit with 0,
unless the prose after it says "The exit code is N".
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.processes import without_progress

PAGE = Path(__file__).parents[3] / "docs" / "getting-started.md"
VARYING = r"Z[0-9A-Z]{12,}|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"


def steps():
    for section in PAGE.read_text(encoding="utf-8").split("```sh\n")[1:]:
        commands, _, rest = section.partition("```\n")
        shown = re.search(r"```text\n(.*?)```", rest, re.DOTALL)
        code = re.search(r"The exit code is (\d)", rest)
        yield commands, shown and shown[1], code[1] if code else "0"


def is_shown_as(output, shown):
    lines = re.sub(VARYING, "*", shown).splitlines()
    pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in lines)
    return re.fullmatch(pattern, re.sub(VARYING, "*", output).strip("\n") + "\n")


def test_the_tutorial_does_what_it_shows(project):
    bash = shutil.which("bash")  # It reads no further than its command, so the sandbox's shell gets the rest.
    environment = project.environment({"SHELL": bash, "TRUEUP_DRAIN": None})
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    typed = "".join(f'{commands}echo "[exit $?]"\n' for commands, _, _ in steps())
    printed = subprocess.run(
        [bash],
        input=typed,
        cwd=project.dir,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=True,
    ).stdout
    results = re.findall(r"(.*?)\[exit (\d+)\]\n", without_progress(printed), re.DOTALL)
    for (commands, shown, expected), (output, code) in zip(steps(), results, strict=True):
        assert code == expected, commands + output
        assert not shown or is_shown_as(output, shown), commands + output
    assert list((project.dir / "tutorial").iterdir()) == []
