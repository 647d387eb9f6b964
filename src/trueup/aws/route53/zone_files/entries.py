"""The record sets of an entry, in BIND's syntax or in what trueup and cli53 add to it."""

from __future__ import annotations

from trueup.aws.route53.zone_files import cli53
from trueup.aws.route53.zone_files.comments import from_comment
from trueup.dns.recordset import RecordSet
from trueup.dns.zonefile.entries import Entry
from trueup.dns.zonefile.parser import EntryParser


def read_entry(parser: EntryParser, entry: Entry) -> list[RecordSet]:
    """Raises `ValueError` with the fault."""
    if cli53.is_alias(entry):
        sets = [cli53.to_alias(entry, parser.pass_over(entry), parser.zone_name)]
    else:
        sets = parser.parse(entry)
    commented = []
    for comment in entry.comments:
        if rrset := from_comment(comment):
            commented.append(rrset)
        elif sets and (routing := cli53.ROUTING_COMMENT.search(comment)):
            sets = [cli53.with_routing(each, routing[1]) for each in sets]
        elif cli53.ROUTING_COMMENT.match(comment):
            raise ValueError("This routing comment of cli53 has no record. Put it on its record's line.")
    return [*sets, *commented]
