"""Where the zones and the state differ. An audit lists that, and a team can raise it."""

from trueup.dns.rules.rule import Rule

DRIFT = Rule(
    "drift",
    "warning",
    "It differs from the state",
    "Someone has changed or deleted a managed record or zone since the last apply.",
    is_information=True,
)
UNMANAGED = Rule(
    "unmanaged",
    "warning",
    "The record is not in the state",
    "A zone that the configuration manages or writes to has a record that no resource of this state owns.",
    is_information=True,
)
