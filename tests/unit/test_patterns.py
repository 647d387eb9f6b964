"""A lazy pattern that does not compile would fail only for the user who first needs it."""

import re
from importlib import import_module
from pathlib import Path

import trueup
from trueup.patterns import lazy_pattern

SOURCE = Path(trueup.__file__).parent


def test_every_lazy_pattern_compiles():
    lazy, compiled, written = type(lazy_pattern("")), 0, 0
    for path in set(SOURCE.rglob("*.py")) - {SOURCE / "patterns.py"}:
        if calls := path.read_text(encoding="utf-8").count("lazy_pattern("):
            written += calls
            module = import_module(".".join(path.relative_to(SOURCE.parent).with_suffix("").parts))
            for member in vars(module).values():
                for each in member.values() if isinstance(member, dict) else [member]:
                    if type(each) is lazy:
                        compiled += isinstance(each.search.__self__, re.Pattern)
    assert compiled == written > 0


def test_it_keeps_its_flags():
    assert lazy_pattern("^b.", re.MULTILINE | re.DOTALL).findall("a\nb\n") == ["b\n"]
