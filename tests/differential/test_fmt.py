"""`fmt` gives the real Terraform's bytes, output and exit codes."""

import os
import random
import re
import shutil

import pytest

from tests.differential import grammar
from tests.unit.hcl.probes import TEXTS, VALID
from trueup.hcl.tokens import tokenize

pytestmark = pytest.mark.real

SEED = int(os.environ.get("TRUEUP_TEST_SEED", "1"))
SCALE = int(os.environ.get("TRUEUP_TEST_SCALE", "1"))

FILES = [
    'variable a {\ntype="string"\n}\nvariable "b" {\ntype=list # x\n}\nvariable "c" { type = "map" }\n',
    'variable "a" {\ntype="${string}"\nb {\ntype=set\n}\n}\n'
    'c {\nvariable "d" {\ntype=map\n}\n}\ntype="list"\n',
    'a="${b}"\nc="${d}${e}"\nf="${"${g}"}"\nh=["${i}"]\nj="${~ k ~}" # l\nm= /* n */ "${o}" /* p */\n',
    'a="${\nb ?\nc : d\n}"\ne="${(\nf\n)}"\ng="${{\nh=1\n}}"\ni="${(j)\n+(k)}"\nl="${m # n\n}"\n',
    'a="${<<E\n${b}\nE\n}"\nc="${<<E\nd\nE\n}"\n',
    'a /* 1 */ b /* 2 */ "c" /* 3 */ {\n}\nd /* 4 */ {\n}\ne "\\u00e9\\u0041\\t" {\n}\n',
    "a=1 # one\nlonger=22 // two\n# alone\nb=[ # three\n1, # four\n222 # five\n]\n"
    "c=3 /* six */\ndd=4 /* seven */",
    '\u540d\u524d=1 # a\ne\u0301e\u0301="\U0001f1e9\U0001f1ea" # b\nabc="x" # c\n',
    "a=<<E\n  ${ b }  %{ if c }d%{ endif }\n E \nlonger=<<-E\n\t${\nf(\n1)\n}\n\tE\nb=1 # c\nd=2 # e\n",
    "a=f([{\nb=1\n}],[\n2\n],g(\nh(\n3\n)))\nc=[[\n1\n]\n]\nd={e={\nf=1},\ng=2}\n",
    "a=[for b in[1,-2]:-b if!c]\nd={for e,f in(g):e=>-f...}\nh=i-1- -2\nj=k[*].l[0].*.m\nn=o?-1:-2\n",
    'a="${b}${c}%{if d}${{e=1}}%{else}%{for f in[1]~}${~f}%{~endfor}%{endif}"\n',
    "\ufeffa=1\n\n\n\t\n  b{\n\tc=2   \n  }  \n \t",
    "a=1 # trailing  ",
]
INSIDE_A_TEMPLATE = ("string", "heredoc", "text", "sequence end", "heredoc end")
BREAKS = ["\n", "\n\n", " # note\n", "/* note */"]


def scrambled(text, rng):
    """Other spaces between its tokens, and line breaks and comments where they are surely allowed."""
    parts, brackets = [], []
    tokens = tokenize(text)
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        brackets = [*brackets, token.kind] if token.nesting > 0 else brackets[: token.nesting or None]
        parts.append(token.text)
        if token.kind not in INSIDE_A_TEMPLATE:
            parts.append(rng.choice([" ", " ", "   ", "\t"] + [""] * 4 * (token.kind in "([{,=+")))
        in_a_list = token.kind in ("(", "[", ",") and brackets[-1:] in (["("], ["["])
        if in_a_list and following.kind != "*" and rng.random() < 0.3:
            parts.append(rng.choice(BREAKS))
    return "".join(parts)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_files_come_out_as_terraforms_do(project, terraform):
    rng = random.Random(SEED)
    values = [*(text for text, _ in TEXTS), *grammar.expressions(SEED, rounds=SCALE)]
    lines = [
        f"{'k' * rng.randint(1, 9)}{i} = {value}{rng.choice(['', ' # c'])}\n"
        for i, value in enumerate(values)
    ]
    lines = [line.replace(" # c\n", "\n") if "<<" in line else line for line in lines]
    texts = [*VALID, *FILES, *("b {\n" + "".join(lines[i : i + 8]) + "}\n" for i in range(0, len(lines), 8))]
    # Terraform drops a label that has "$${" in it.
    texts = [text for text in texts if not re.search(r'(?m)^[^=\n]*"[^"]*(\$\$|%%)\{[^=\n]*\{', text)]
    texts += [scrambled(text.lstrip("\ufeff"), rng) for text in texts * SCALE]
    texts += [text.replace("\n", "\r\n") for text in texts[::3] if "\r" not in text]
    ours, theirs = project.at("ours"), terraform.at("theirs")
    for index, text in enumerate(texts):
        (ours.dir / f"{index}.tf").write_bytes(text.encode())
    shutil.copytree(ours.dir, theirs.dir, dirs_exist_ok=True)

    expected, result = theirs.run("fmt"), ours.run("fmt")

    assert len(expected.stdout.split()) > len(texts) / 2
    wanted, got = contents(theirs.dir), contents(ours.dir)
    assert [
        (texts[int(name[:-3])], wanted[name], got[name]) for name in wanted if wanted[name] != got[name]
    ] == []
    assert (result.code, result.stdout) == (expected.code, expected.stdout)


def test_flags_and_targets(project, terraform):
    messy = "a=1\nbb=2"
    names = [
        "a.tf",
        "b.tfvars",
        "c.tftest.hcl",
        "d.hcl",
        ".e.tf",
        "f.tf.json",
        "sub/g.tf",
        ".sub/h.tf",
        "z.tf",
    ]
    for name in names:
        project.write(name, messy)
    project.write("tidy/main.tf", "a = 1\n")
    project.write(".bad/main.tf", "a = {\n")
    for flags in [
        "-check -recursive",
        f"-check -diff a.tf ./sub {project.dir}/z.tf",
        "-check tidy",
        "-check -list=false",
        "-check d.hcl",
        "-check . .bad",
        "missing",
        "-write=false .e.tf .bad",
        "-write=false -list=false a.tf tidy",
        "-",
        "-diff -",
        "-check -diff -",
    ]:
        expected, result = (tool.run("fmt", *flags.split(), stdin=messy) for tool in (terraform, project))
        assert (result.code, result.stdout) == (expected.code, expected.stdout), flags
    assert {(project.dir / name).read_text() for name in names} == {messy}
