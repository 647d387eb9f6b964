"""Writes the table of rules and the page of their examples, from the registry. `make docs` runs it."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from trueup.aws.route53.review.examples import to_hcl
from trueup.dns.rules.example import Arguments, Example
from trueup.dns.rules.rule import Rule
from trueup.project.all_rules import GROUPS, RULES

INDEX = Path(__file__).parent.parent / "docs" / "reference" / "rules.md"
EXAMPLES = INDEX.with_name("rule-examples.md")
MARK = "<!-- The rest is written by `make docs`. -->\n"
_INTRODUCTION = """\
# Rules by example

<!-- This page is written by `make docs`. -->

Here is each of [the rules](rules.md) with its reason, its evidence, and a configuration that breaks it.
In the examples, `aws_route53_zone.main` is the zone example.com."""
_SHOWN = 2  # of an example's many records or values
_LONGEST = 90


def pages() -> dict[Path, str]:
    return {INDEX: _index(), EXAMPLES: _examples()}


def _index() -> str:
    rows = ["| Subject | Rule | Grade | Finding |", "|---|---|---|---|"]
    titles = Counter(rule.title for rule in RULES.values())
    for heading, rules in GROUPS.items():
        for rule in rules:
            subject = f"**{heading}**" if rule is rules[0] else ""
            link = f"[`{rule.id}`]({EXAMPLES.name}#{rule.id})"
            finding = rule.title if titles[rule.title] == 1 else rule.reason.removesuffix(".")
            rows.append(f"| {subject} | {link} | {_grade(rule)} | {finding} |")
    introduction = INDEX.read_text(encoding="utf-8").partition(MARK)[0]
    return "\n".join([introduction + MARK, *rows, ""])


def _examples() -> str:
    parts = [_INTRODUCTION]
    for heading, rules in GROUPS.items():
        parts += [f"## {heading}", *(part for rule in rules for part in _entry(rule))]
    return "\n\n".join(parts) + "\n"


def _grade(rule: Rule) -> str:
    if rule.is_information:
        return "Information"
    return "Always an error" if rule.fixed else rule.grade.capitalize()


def _entry(rule: Rule) -> Iterator[str]:
    yield f"### `{rule.id}`"
    yield _wrapped(f"**{_grade(rule)}.** {rule.reason}")
    if rule.evidence:
        yield _wrapped(f"Evidence: {rule.evidence}")
    if rule.has_example:
        yield f"```hcl\n{_example(rule.example)}```"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 120, break_long_words=False, break_on_hyphens=False)


def _example(example: Example) -> str:
    earlier = {
        "In the zone, and not in the configuration": _blocks(example.live, ""),
        "Applied before": _blocks(example.applied, example.applied_blocks),
    }
    parts = [f"# {title}:\n{text}" for title, text in earlier.items() if text]
    parts += [f"# Someone has deleted the zone {name}.\n" for name in example.deleted_zones]
    now = _blocks(example.records, example.blocks)
    if parts:
        now = f"# Now:\n{now}" if now else "# Now: nothing.\n"
    flags = [f"# Plan with {' '.join(example.flags)}.\n"] if example.flags else []
    return "\n".join([*parts, now, *flags])


def _blocks(records: Sequence[Arguments], more: str) -> str:
    shown = records if len(records) <= 2 * _SHOWN else records[:_SHOWN]
    blocks = list(to_hcl([_shortened(arguments) for arguments in shown]))
    if len(shown) < len(records):
        blocks.append(f"# And {len(records) - len(shown)} more like these.\n")
    return "\n".join(filter(None, [more, *blocks]))


def _shortened(arguments: Arguments) -> Arguments:
    values = arguments.get("records", ())
    short = [v if len(v) <= _LONGEST else f"{v[:20]}... ({len(v)} characters)" for v in values[:_SHOWN]]
    rest = [f"... ({len(values) - _SHOWN} more)"] if len(values) > _SHOWN else []
    return {**arguments, "records": short + rest} if values else arguments


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
