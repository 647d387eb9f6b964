"""A rule's example as a configuration, and as a change batch."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from trueup.aws.route53.batching import BatchItem
from trueup.aws.route53.resources.record_values import to_set
from trueup.aws.route53.resources.schemas import RECORD_SCHEMA
from trueup.aws.route53.spelling import spelled_as_present
from trueup.aws.route53.types import RECORD, ZONE
from trueup.dns.recordset import RecordSet
from trueup.dns.rules.example import ZONE_ID, ZONE_NAME, Arguments, Example
from trueup.hcl.writer import Raw, block_text
from trueup.values.json import from_json

ZONE_BLOCK = block_text("resource", [ZONE, "main"], {"name": ZONE_NAME})


def to_hcl(records: Sequence[Arguments]) -> Iterator[str]:
    """A block for each, to go beside `ZONE_BLOCK`. A record keeps its label from one list to another."""
    seen: Counter[str] = Counter()
    for arguments in records:
        label = "_".join(re.findall("[a-z0-9]+", arguments["name"])) or "apex"
        seen[label] += 1
        yield _block("resource", [RECORD, label + (f"_{seen[label]}" if seen[label] > 1 else "")], arguments)


def _block(type: str, labels: Sequence[str], arguments: Arguments) -> str:
    attributes, nested = {}, []
    for name, value in arguments.items():
        if isinstance(value, list) and isinstance(value[0], dict):
            nested.append(_block(name, [], value[0]))
        elif value is not None:
            attributes[name] = Raw(value) if name == "zone_id" and value.startswith(ZONE) else value
    return block_text(type, labels, attributes, nested)


def to_sets(records: Sequence[Arguments], zone_id: str, zone_name: str = ZONE_NAME) -> list[RecordSet]:
    """As trueup would send them, but unchecked. `zone_name` has no final dot."""
    text = json.dumps(records).replace(ZONE_ID, zone_id).replace(ZONE_NAME, zone_name)
    values = (from_json(arguments, RECORD_SCHEMA.type) for arguments in json.loads(text))
    return [spelled_as_present(to_set(value, zone_name + "."), None) for value in values]


def is_batch(example: Example) -> bool:
    """Whether it is all records of the one zone."""
    elsewhere = any(arguments["zone_id"] != ZONE_ID for arguments in example.records)
    return not (example.blocks or example.applied_blocks or elsewhere)


def to_scene(example: Example, zone_id: str, zone_name: str = ZONE_NAME) -> list[BatchItem]:
    """The changes that give a new zone the example's `live` and `applied` records."""
    sets = to_sets([*example.live, *example.applied], zone_id, zone_name)
    return [("CREATE", rrset) for rrset in dict.fromkeys(sets)]


def to_batch(example: Example, zone_id: str, zone_name: str = ZONE_NAME) -> list[BatchItem]:
    """The changes that break the rule, once those of `to_scene` are made."""
    old, new = (to_sets(records, zone_id, zone_name) for records in (example.applied, example.records))
    overwrites = any(arguments.get("allow_overwrite") for arguments in example.records)
    return [
        *(("DELETE", rrset) for rrset in dict.fromkeys(old) if rrset not in new),
        *(("UPSERT" if overwrites else "CREATE", rrset) for rrset in new if rrset not in old),
    ]
