import random

import pytest

from tests.unit.hcl.probes import INVALID, TEXTS, VALID
from trueup.diagnostics import Error, Source
from trueup.hcl import source, static
from trueup.hcl.body import find_range
from trueup.hcl.parser import parse_expression, parse_file, parse_template
from trueup.hcl.source import decode
from trueup.hcl.walk import children
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import StaticScope


def parse(text):
    return parse_file(decode("main.tf", text.encode()))


def problems(text):
    with pytest.raises(Error) as caught:
        parse(text)
    return caught.value.diagnostics


def outline(body):
    attributes = [
        (a.range.text, type(a.expression), a.expression.range.text, static.as_steps(a.expression))
        for a in body.attributes.values()
    ]
    return attributes, [(b.type, b.labels, b.range.text, outline(b.body)) for b in body.blocks]


@pytest.mark.parametrize("text", VALID)
def test_valid(text):
    assert (outline(parse(text)) == ([], [])) == (text == "")


@pytest.mark.parametrize(("text", "title"), INVALID)
def test_invalid(text, title):
    assert problems(text)[0].title == title


@pytest.mark.parametrize(("text", "expected"), TEXTS)
@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_text(text, expected, mark, newline):
    body = parse(f"{mark}a = {text}\n".replace("\n", newline))
    if text.startswith("<<"):  # As in Terraform, a heredoc keeps the file's line ends.
        expected = expected.replace("\n", newline)
    assert evaluate(body.attributes["a"].expression, StaticScope()) == expected


def test_simple_lines_read_as_they_do_token_by_token():
    text = 'a "b" "c" {\n d = "e"\n f = 12\n g = h.i-j\n k = ["l"]\n m = null\n n {\n }\n}\n'
    assert outline(parse(text)) == outline(parse(text.replace("\n", " # note\n")))


@pytest.mark.parametrize("key", ["k", "null", '"k.l"', '""'])
@pytest.mark.parametrize("value", ['"v"', "007", "1.5", "true", "a.b", "a[0]", '["v", "w"]', "1 + 2", "{}"])
@pytest.mark.parametrize("end", ["}", " }", ", }", "\n}", "\r\n}", " # note\n}"])
def test_simple_pairs_read_as_they_do_token_by_token(key, value, end):
    def read(separator):
        node = parse(f"a = {{ {key} {separator} {value}{end}\n").attributes["a"].expression
        nodes = [node, *node.pairs[0]]
        result = evaluate(node, StaticScope(), {"a": {"b": 1, "0": 2}})
        return result, [(type(each), each.range[1:]) for each in nodes]

    assert read("=") == read(":")


def test_each_broken_block_is_reported():
    text = 'a {\n  b = \n}\nc "d" {\n  e = 1\n  e = 2\n}\nf {\n  g = [1 2]\n}\n'
    assert [d.range.line for d in problems(text)] == [2, 6, 9]


def test_an_unclosed_block_is_reported_where_it_opens():
    assert [d.range.line for d in problems("a {\n}\nb {\n  c = 1\n\nd {\n}\n")] == [3]


@pytest.mark.parametrize(("encoding", "line"), [("utf-16", 1), ("utf-32", 1), ("latin-1", 2)])
def test_other_encodings_are_refused(encoding, line):
    with pytest.raises(Error, match="not valid UTF-8") as caught:
        decode("main.tf", 'a = 1\r\nb = "\u00e9"'.encode(encoding))
    assert caught.value.diagnostics[0].range.line == line


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_wide_text_that_happens_to_be_valid_utf8_does_not_parse(encoding):
    assert problems(decode("main.tf", "a = 1\n".encode(encoding)).text)


def test_size_limit():
    with pytest.raises(Error, match="File too large"):
        decode("main.tf", bytes(source.MAX_BYTES + 1))


@pytest.mark.parametrize("opener", ["(", "[", "{a=", "-", '"${', "f(", "a[", "1?1:", "<<E\n${", "[for a in "])
def test_deep_expressions_are_refused(opener):
    assert problems("a = " + opener * 5000)[0].title == "Nested too deeply"


@pytest.mark.parametrize("text", ["a {\n" * 5000, "a = b" + "[*]" * 5000, 'a = "' + "%{if a}" * 5000 + '"'])
def test_other_deep_nesting_is_refused(text):
    assert problems(text)[0].title == "Nested too deeply"


def test_a_template_file_has_no_escapes_but_the_doubled_signs():
    template = parse_template(Source("t", '"\\n" $${a} ${1}\r\n'))
    assert evaluate(template, StaticScope()) == '"\\n" ${a} 1\r\n'


def test_static_forms():
    def read(text):
        return parse_expression(Source("e", text))

    assert static.as_steps(read('a.b["c"].0')) == ("a", "b", "c", 0)
    assert static.as_steps(read("a[b]")) is None
    assert static.as_traversal(read("a[*].b")) is None
    assert [static.as_keyword(read(text)) for text in ("all", "null", "a.b", '"a"')] == [
        "all",
        "null",
        None,
        None,
    ]
    pairs = static.as_pairs(read("{aws = aws.a, aws.b = aws}"))
    assert [static.as_steps(key) for key, _ in pairs] == [("aws",), ("aws", "b")]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (("a",), "a = [1, {b = 2}]"),
        (("a", 1, "b"), "2"),
        (("a", 7), "a = [1, {b = 2}]"),
        (("c", 1, "d"), "d = 4"),
        (("c", 0, "absent"), "c"),
        (("e", 3, "f"), "f = 5"),
    ],
)
def test_find_range(path, text):
    body = parse('a = [1, {b = 2}]\nc { d = 3 }\nc { d = 4 }\ndynamic "e" {\n content { f = 5 }\n}\n')
    assert find_range(body, path).text == text


def test_damaged_files_give_errors_with_places():
    generator = random.Random(1)
    samples = [*VALID, *(text for text, _ in INVALID), *(f"a = {text}\n" for text, _ in TEXTS)]
    for _ in range(8000):
        text = "".join(generator.choices(samples, k=2))
        for _ in range(generator.randint(1, 3)):
            at, other = generator.randint(0, len(text)), generator.choice(samples)
            start = generator.randint(0, len(other))
            text = text[:at] + other[start : start + 3] + text[at + generator.randint(0, 2) :]
        for parser in (parse_file, parse_template):
            try:
                parser(Source("f", text))
            except Error as error:
                assert all(0 <= d.range.start <= d.range.end <= len(text) for d in error.diagnostics), text


@pytest.mark.parametrize(
    "text",
    [
        '{ a = "x", "b c" = 007, null = null, a = true }',
        '{\n  # one\n  a = { b = ["x, y", ""] } # two\n  c = {},\n}',
        "{ a = 1 }.a",
        "{ a = { b = 1 }.b }",
        "{ for = 1 }",
        "{ a = 1 b = 2 }",
        "{ a = 1\n, b = 2 }",
        *("{ a = " * levels + '["x"]' + " }" * levels for levels in (98, 99)),
    ],
)
def test_plain_data_reads_as_it_does_node_by_node(text, monkeypatch):
    def described(node):
        return type(node), node.range[1:], getattr(node, "constant", 0), list(map(described, children(node)))

    def read():
        try:
            return described(parse(f"a = {text}\n").attributes["a"].expression)
        except Error as error:
            return [(found.title, found.range[1:]) for found in error.diagnostics]

    quick = read()
    monkeypatch.setattr("trueup.hcl.plain.read_object", lambda *_: None)
    assert read() == quick
