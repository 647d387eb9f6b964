"""The real Terraform judges the tables that the parser is tested with, and the writer's layout."""

import pytest

from tests.unit.hcl.probes import INVALID, TEXTS, VALID
from trueup.hcl.writer import Raw, block_text

pytestmark = pytest.mark.real


def test_verdicts(terraform):
    texts = [*VALID, *(text for text, _ in INVALID)]
    for index, text in enumerate(texts):
        (terraform.dir / f"p{index}.tf").write_bytes(text.encode())
    output = terraform.run("fmt", "-no-color", "-write=false").stderr
    refused = [text for index, text in enumerate(texts) if f"on p{index}.tf " in output]
    assert refused == [text for text, _ in INVALID]


def test_texts(terraform):
    items = "".join(f"{text}\n,\n" for text, _ in TEXTS)
    terraform.write("main.tf", f'output "texts" {{\nvalue = [\n{items}]\n}}\n')
    terraform.apply()
    assert terraform.output("texts") == [expected for _, expected in TEXTS]


def test_written_blocks_need_no_formatting(terraform):
    attributes = {
        "a": Raw("b.c"),
        "long": ["x" * 50, "y" * 50],
        "tags": {"x": -1, "y z": [{"k": None}], "\u00e9": {}, "for": "${"},
        "z": "",
    }
    text = block_text(
        "r", ["t"], attributes, [block_text("alias", [], {"n": False}), block_text("e", [], {})]
    )
    terraform.write("main.tf", text)
    assert terraform.run("fmt", "-check").code == 0
