"""The expressions on which trueup and Terraform are known to differ."""

import re

from tests.differential import oracle
from tests.differential.oracle import ERROR, UNKNOWN
from trueup.diagnostics import Source
from trueup.hcl.parser import parse_expression
from trueup.hcl.syntax import Conditional
from trueup.hcl.walk import children

EXAMPLES = [
    "-0",
    "1e4001",
    'tonumber("1p2")',
    'length("abc") / length("abcdefg")',
    "pow(1.1, 30.5)",
    "1 / (1 % (1 / 0))",
    'cidrsubnet("10.0.0.0/8", -1, 0)',
    'cidrhost("fd00::/126", pow(2, 64))',
    'cidrhost("::ffff:1.2.3.0/120", 1)',
    'cidrsubnets("0.0.0.0/0", 1)',
    'timeadd("9999-12-31T23:00:00Z", "2h")',
    'textencodebase64("a", "UTF-32")',
    'templatestring("a", {})',
    r'regex("\\C", "a")',
    r'jsondecode("\ufeff1")',
    r'csvdecode("\ufeffa\n1")',
    r'csvdecode("a;b\n1;2")',
    r'yamldecode("\u201ca\u201d")',
    'true ? [{a = 1}, {a = "x"}] : tolist([])',
    "true ? [] : [1][*].a",
    'startswith("ab${var.s}", "a")',
    "(var.b ? 1 : 2) > 0",
    'matchkeys(["a"], ["b"], [var.s])',
    "convert(var.s, list(string))",
]

# What marks a generated expression as one of those kinds, by how the two results differ.
_COMPARES_AN_UNKNOWN = r" [=!<>]=? .*var\.|var\..* [=!<>]=? "
_ONLY_WE_FAIL = [r"cidrsubnet\(.*\(-1\)", r"cidrhost\(.*::.*(1e21|\d{30})", r"convert\(.*var\."]
_ONLY_TERRAFORM_FAILS = [
    r'cidrsubnets\("0\.0\.0\.0',
    r'( \? |setproduct\().*(tomap\(\{\}\)|tolist\((null|\[\])\)|\["a", null\])',
    r" % .* / \(0\)",
]
_ONLY_TERRAFORM_KNOWS = [r"(startswith|matchkeys)\(.*var\.", r"var\..* \? ", _COMPARES_AN_UNKNOWN]
_ONLY_WE_KNOW = [r"(try|can)\(.*convert\(.*var\.", r"formatlist\(.*var\.", _COMPARES_AN_UNKNOWN]
_BOTH_KNOW = [
    r"(try|can)\(.*contains\(.*null",
    r"(length|index|signum|timecmp)\(.* / ",
    r"pow\(.*\(-1\)",
    r" \? .*tomap\(\{\}\)",
]


def needs_1_16(expression, theirs):
    """The binary is older, and cannot look for a null."""
    return theirs == ERROR and re.search(r"\bcontains\(.*null", expression)


def explains(expression, theirs, ours, directory):
    if ERROR in (theirs, ours) and UNKNOWN in theirs.value + ours.value:
        return True  # one finds at plan an error that the other finds at apply
    if ours == ERROR:
        marks = _ONLY_WE_FAIL
    elif _has_a_failing_branch(expression, directory):
        return True
    elif theirs == ERROR:
        marks = _ONLY_TERRAFORM_FAILS
    elif ours.value == UNKNOWN != theirs.value:
        marks = _ONLY_TERRAFORM_KNOWS
    elif more := ours.value.count(UNKNOWN) - theirs.value.count(UNKNOWN):
        marks = _ONLY_TERRAFORM_KNOWS if more > 0 else _ONLY_WE_KNOW
    else:
        marks = _BOTH_KNOW
    return any(re.search(mark, expression) for mark in marks)


def _has_a_failing_branch(expression, directory):
    nodes = [parse_expression(Source("test", expression))]
    for node in nodes:
        nodes += children(node)
    branches = [b for node in nodes if isinstance(node, Conditional) for b in (node.if_true, node.if_false)]
    return any(oracle.ours(directory, b.range.text) == ERROR for b in branches if b.range.text != "if")
