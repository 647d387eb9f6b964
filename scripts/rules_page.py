"""Writes the list of rules in docs/rules.md, from the registry. `make docs` runs it."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from trueup.aws.route53.review.examples import to_hcl
from trueup.aws.route53.rules.registry import GROUPS
from trueup.aws.route53.rules.rule import Arguments, Example, Rule

PAGE = Path(__file__).parent.parent / "docs" / "rules.md"
MARK = "<!-- The rest is written by `make docs`, from src/trueup/aws/route53/rules/table. -->\n"
_SHOWN = 2  # of an example's many records or values
_LONGEST = 90


def page() -> str:
    parts = [PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK.rstrip()]
    for heading, rules in GROUPS.items():
        parts += [f"## {heading.rstrip('.')}", *(part for rule in rules for part in _entry(rule))]
    return "\n\n".join(parts) + "\n"


def _entry(rule: Rule) -> Iterator[str]:
    grade = "Always an error." if rule.fixed else "An error." if rule.grade == "error" else "A warning."
    yield f"### `{rule.id}`"
    yield _wrapped(f"**{grade}** {rule.reason}")
    if rule.evidence:
        yield _wrapped(f"Evidence: {rule.evidence}")
    yield f"<details><summary>Example</summary>\n\n```hcl\n{_example(rule.example)}```\n\n</details>"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 120, break_long_words=False, break_on_hyphens=False)


def _example(example: Example) -> str:
    earlier = {
        "In the zone, and not in the configuration": _blocks(example.live, ""),
        "Applied before": _blocks(example.applied, example.applied_blocks),
    }
    parts = [f"# {title}:\n{text}" for title, text in earlier.items() if text]
    now = _blocks(example.records, example.blocks)
    if parts:
        now = f"# Now:\n{now}" if now else "# Now: nothing.\n"
    return "\n".join([*parts, now])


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
    PAGE.write_text(page(), encoding="utf-8")
