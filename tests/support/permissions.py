"""The policies of docs/reference/permissions.md, by their headings."""

import json
import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "permissions.md"


def _policies():
    for section in PAGE.read_text(encoding="utf-8").split("\n## "):
        if policy := re.search(r"```json\n(.*?)```", section, re.DOTALL):
            actions = [statement["Action"] for statement in json.loads(policy[1])["Statement"]]
            yield section.partition("\n")[0], set(re.findall(r"\w+:\w+", str(actions)))


POLICIES = dict(_policies())


def unprefixed(actions):
    return {action.partition(":")[2] for action in actions}


def calls_beyond(aws, *headings):
    """The logged calls that none of these policies allows."""
    assert aws.log.counts
    allowed = unprefixed(action for heading in headings for action in POLICIES[heading])
    return set(aws.log.counts) - allowed - {"GetCallerIdentity"}
