"""What Terraform's console and trueup each make of expressions: a value and a type as text, or an error."""

import base64
import os
import re
import subprocess
from typing import NamedTuple

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from tests.differential.grammar import FILES, VARIABLES, texts
from trueup.diagnostics import Error, Source
from trueup.hcl.parser import parse_expression
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Host, StaticScope
from trueup.lang.type_constraints import read_type
from trueup.values.model import Unknown
from trueup.values.ops import KINDS, type_of
from trueup.values.text import value_text
from trueup.values.types import ObjectType, Primitive, TupleType

TEMPLATE = "a is ${a}"
PER_FILE = 25  # Terraform parses a file again for each error that it prints


class Result(NamedTuple):
    value: str
    type: str


ERROR = Result("error", "")
UNKNOWN = "(known after apply)"


def prepare(directory):
    key = rsa.generate_private_key(65537, 2048)
    pem = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    declarations = [f'variable "{name}" {{ type = {type} }}' for name, type in VARIABLES.items()]
    files = {
        **FILES,
        "key.pem": key.private_bytes(*pem, serialization.NoEncryption()),
        "secret.b64": base64.b64encode(key.public_key().encrypt(b"hello", padding.PKCS1v15())),
        "main.tf": "\n".join([*declarations, f"locals {{ template = {texts(TEMPLATE)[0]} }}\n"]).encode(),
    }
    for name, data in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data)


def run(binary, directory, *arguments, stdin=""):
    env = {"HOME": os.path.expanduser("~"), "CHECKPOINT_DISABLE": "1", "TF_CLI_CONFIG_FILE": os.devnull}
    done = subprocess.run(
        [binary, *arguments], cwd=directory, env=env, input=stdin.encode(), capture_output=True, check=False
    )
    return done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")


def theirs(binary, directory, expressions):
    """Expressions that fail are taken out, until the values and the types of the rest can be printed."""

    def console(line):
        return run(binary, directory, "console", "-no-color", stdin=line)

    def write(items):
        starts = range(0, len(items), PER_FILE)
        for n in starts:
            lines = "".join(f"{item}, {{separator = 0}},\n" for item in items[n : n + PER_FILE])
            (directory / f"e{n}.tf").write_text(f"locals {{ e{n} = [\n{lines}] }}\n", encoding="utf-8")
        return f"concat({', '.join(f'local.e{n}' for n in starts)})"

    failed = set()
    while True:  # syntax errors hide all others
        everything = write(["0" if n in failed else item for n, item in enumerate(expressions)])
        values, errors = console(everything)
        places = re.findall(r"^  on e(\d+)\.tf line (\d+)", errors, re.MULTILINE)
        found = {int(start) + int(line) - 2 for start, line in places}
        if found <= failed:
            break
        failed |= found
    types, _ = console(f"type({everything})")
    values = values.removeprefix("[").split(',\n  {\n    "separator" = 0\n  },')[:-1]
    types = _squeezed(types).removeprefix("tuple([").split(",object({separator:number,}),")[:-1]
    assert len(values) == len(types) == len(expressions), errors
    for path in directory.glob("e*.tf"):
        path.unlink()
    pairs = enumerate(zip(values, types, strict=True))
    return [ERROR if n in failed else Result(value.removeprefix("\n  "), type) for n, (value, type) in pairs]


def ours(directory, expression):
    unknowns = {name: Unknown(read_type(_parse(type))[0]) for name, type in VARIABLES.items()}
    names = {"var": unknowns, "local": {"template": TEMPLATE}}
    try:
        value = evaluate(_parse(expression), StaticScope(Host(str(directory), applying=True)), names)
    except Error:
        return ERROR
    return Result(value_text(value, 2), _squeezed(_type_text(type_of(value))))


def _squeezed(type):
    return re.sub(r"\s", "", type).replace(",)", ")")


def _parse(text):
    return parse_expression(Source("test", text))


def _type_text(type):
    if isinstance(type, Primitive):
        return type.value
    if isinstance(type, ObjectType):
        inside = "{" + "".join(f"{k}:{_type_text(t)}," for k, t in sorted(type.attributes.items())) + "}"
    elif isinstance(type, TupleType):
        inside = "[" + "".join(f"{_type_text(t)}," for t in type.elements) + "]"
    else:
        inside = _type_text(type.element)
    return f"{KINDS[type.__class__]}({inside})"
