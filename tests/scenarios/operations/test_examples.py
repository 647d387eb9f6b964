"""The examples that need no provider binary. test_instances.py goes through what examples/watch does."""

from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("adopt", ["8 imported, 0 added, 0 changed, 0 destroyed", "No changes."]),
        ("undo", ["Copied: 3 objects", "Rule: last-mx-removed", "Put back 2 records", "No changes"]),
        ("audit", ["No findings in 2 zones", "3 findings in 2 zones"]),
    ],
)
def test_the_demo_runs(project, name, texts):
    result = project.run("sandbox", EXAMPLES / name, "--", "sh", "demo.sh")
    assert result.code == 0 and all(text in result.text for text in texts), result.output
