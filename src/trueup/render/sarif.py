"""Findings as SARIF 2.1.0. Section numbers are the standard's."""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias
from urllib.parse import quote

from trueup import __version__
from trueup.diagnostics import Range
from trueup.dns.rules.rule import Rule
from trueup.project.all_rules import RULES
from trueup.render.style import printable

_Json: TypeAlias = dict[str, Any]
Level: TypeAlias = Literal["error", "warning", "note"]
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


class Result(NamedTuple):
    """A finding, or with no rule something said about the run. Its texts hold nothing sensitive."""

    rule: str
    level: Level
    text: str
    range: Range | None = None
    address: str = ""
    identity: Sequence[object] = ()  # what it is about, which neither a moved line nor new wording changes
    properties: Mapping[str, Any] = {}
    related: Range | None = None  # the argument, where `range` is in the data file that it reads


def sarif(command: str, results: Sequence[Result], not_checked: Iterable[str], folder: str) -> _Json:
    """`folder` leads from the repository's top to the configuration."""
    findings = [result for result in results if result.rule]
    notices = [result for result in results if not result.rule]
    has_failed = any(notice.level == "error" for notice in notices)
    notices += (Result("", "note", f"Not checked: {text}") for text in not_checked)
    ids = sorted({finding.rule for finding in findings})
    run: _Json = {
        "tool": {
            "driver": {"name": "trueup", "version": __version__, "rules": [_rule(RULES[i]) for i in ids]}
        },
        "automationDetails": {"id": "/".join(["trueup", command, *filter(None, [_uri(folder)]), ""])},
        "columnKind": "unicodeCodePoints",
        "invocations": [
            {
                "executionSuccessful": not has_failed,
                # The schema wants no two alike.
                "toolExecutionNotifications": list(
                    {json.dumps(said := _said(notice, folder)): said for notice in notices}.values()
                ),
            }
        ],
    }
    # An empty list would say that every earlier finding is mended (3.14.23).
    if findings or not has_failed:
        run["results"] = [
            {
                "ruleId": finding.rule,
                "ruleIndex": ids.index(finding.rule),
                **_said(finding, folder),
                **_related(finding, folder),
                "partialFingerprints": {"trueup/v1": fingerprint},
                **({"properties": finding.properties} if finding.properties else {}),
            }
            for finding, fingerprint in zip(findings, _fingerprints(findings), strict=True)
        ]
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(rule: Rule) -> _Json:
    return {
        "id": rule.id,
        "shortDescription": _message(rule.title),
        "fullDescription": _message(rule.reason),
        "help": _message(f"{rule.reason} {rule.evidence}".strip()),
        "defaultConfiguration": {"level": "note" if rule.is_information else rule.grade},
    }


def _fingerprints(findings: Iterable[Result]) -> Iterable[str]:
    """Findings of one rule about one thing are numbered."""
    counts: Counter[str] = Counter()
    for finding in findings:
        digest = hashlib.sha256(json.dumps([finding.rule, *finding.identity]).encode()).hexdigest()[:32]
        counts[digest] += 1
        yield f"{digest}:{counts[digest]}"


def _said(result: Result, folder: str) -> _Json:
    location: _Json = {}
    # A name in angle brackets stands for a flag or a variable of the environment.
    if (range := result.range) and not range.source.name.startswith("<"):
        location["physicalLocation"] = _physical(range, folder)
    if result.address:
        location["logicalLocations"] = [{"fullyQualifiedName": result.address, "kind": "resource"}]
    said = {"level": result.level, "message": _message(result.text)}
    return said | ({"locations": [location]} if location else {})


def _related(result: Result, folder: str) -> _Json:
    if not result.related:
        return {}
    place = _physical(result.related, folder)
    return {"relatedLocations": [{"physicalLocation": place, "message": _message("The value is used here.")}]}


def _physical(range: Range, folder: str) -> _Json:
    start, end = range.source.position(range.start), range.source.position(range.end)
    return {
        "artifactLocation": {"uri": _uri(os.path.join(folder, range.source.name))},
        "region": dict(zip(("startLine", "startColumn", "endLine", "endColumn"), start + end, strict=True)),
    }


def _uri(path: str) -> str:
    path = os.path.normpath(path)
    return "" if path == os.curdir else quote(os.fsencode(path.replace(os.sep, "/")))


def _message(text: str) -> _Json:
    """Even plain text has placeholders in braces (3.11.5) and links in Markdown's form (3.11.6)."""
    return {"text": printable(text).replace("{", "{{").replace("}", "}}").replace("](", "] (")}
