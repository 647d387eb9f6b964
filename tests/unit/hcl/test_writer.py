import random

from trueup.diagnostics import Source
from trueup.hcl.parser import parse_expression
from trueup.hcl.writer import Raw, block_text, expression_text
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import StaticScope


def test_any_text_reads_back_as_a_key_and_as_a_value():
    generator = random.Random(1)
    pieces = [*'$$%%{}~"\\\n\r\t\x00\x7f n\u00e9\u2028\U000e0001', "for"]
    for _ in range(3000):
        text = "".join(generator.choices(pieces, k=generator.randint(0, 6)))
        value = {text: (text, 1, None, True)}
        assert evaluate(parse_expression(Source("e", expression_text(value))), StaticScope()) == value


def test_layout():
    attributes = {"a": Raw("b.c"), "long": [1, 2], "tags": {"x": 1, "y z": 2}, "z": ""}
    assert block_text("r", ["t"], attributes, [block_text("alias", [], {"n": False})]) == (
        'r "t" {\n  a    = b.c\n  long = [1, 2]\n  tags = {\n    x     = 1\n    "y z" = 2\n  }\n  z = ""\n\n'
        "  alias {\n    n = false\n  }\n}\n"
    )
