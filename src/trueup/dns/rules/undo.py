"""What an undo leaves alone, or doubts. Their checks need a past run, so they are in `operations.history`."""

from __future__ import annotations

from trueup.dns.rules.rule import Rule

_LEFT_ALONE = "A record is left alone"

CHANGED_SINCE = Rule(
    "undo-changed-since",
    "warning",
    _LEFT_ALONE,
    "The record, or the resource that had it, was changed or deleted after the run. It is not put back.",
)
PROTECTED = Rule(
    "undo-prevent-destroy",
    "warning",
    _LEFT_ALONE,
    "The undo would destroy a record whose resource has `prevent_destroy` or `destroy = false`. It stays.",
)
BLOCKED = Rule(
    "undo-blocked",
    "warning",
    _LEFT_ALONE,
    "The record can only go back together with a record or a zone that cannot, or Route 53 would refuse it "
    "beside what the zone has now. It is not put back.",
)
TARGET_GONE = Rule(
    "undo-target-gone",
    "warning",
    _LEFT_ALONE,
    "The record would go back to a target that is gone, such as a released address, a deleted load balancer "
    "or the servers of a destroyed zone. It is not put back.",
)
DRAINING = Rule(
    "undo-draining",
    "warning",
    _LEFT_ALONE,
    "The undo would delete a record that a cached CNAME, host name or delegation may still lead to. An undo "
    "never waits, so the record stays for a later run to delete.",
)
ZONE_DESTROYED = Rule(
    "undo-zone-destroyed",
    "warning",
    "A zone was destroyed",
    "The run destroyed a zone. It is not made again, as a new one would have other name servers. "
    "`trueup export -run` prints its records.",
)
ZONE_MISSING = Rule(
    "undo-zone-missing",
    "warning",
    "A zone is not there",
    "The account lacks a zone that the run wrote to. The credentials may be those of another account.",
)
RUN_INCOMPLETE = Rule(
    "undo-incomplete",
    "warning",
    "Part of the change is left alone",
    "Part of the run cannot be read, or an earlier run that ended early may belong with it.",
)
ADDRESS_RELEASED = Rule(
    "undo-address-released",
    "warning",
    "An old address may be released",
    "The record would go back to the address of an instance or an Elastic IP, and EC2 does not say whether "
    "the account still has it.",
)
