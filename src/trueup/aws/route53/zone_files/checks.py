"""The rules of a plan that say whether a hosted zone can hold the records of a file."""

from __future__ import annotations

import re
from collections.abc import Iterator

from trueup.aws.route53 import alias_zones
from trueup.aws.route53.resources.record_values import arguments
from trueup.aws.route53.resources.schemas import RECORD_SCHEMA
from trueup.aws.route53.rules import single_record
from trueup.aws.route53.zone_files import cli53
from trueup.aws.route53.zone_files.comments import THIS_ZONE
from trueup.diagnostics import Diagnostic
from trueup.dns import names
from trueup.dns.records import ListedRecords
from trueup.dns.recordset import RecordSet
from trueup.dns.rules import placement
from trueup.dns.rules.report import Report
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.settings import Settings
from trueup.dns.zone import Zone
from trueup.dns.zonefile.reader import ZoneFile
from trueup.values.json import from_json

_WAY_OUT = "Change or remove the line, or leave its name out with -exclude."


def check_file(file: ZoneFile, settings: Settings) -> Iterator[Diagnostic]:
    """Each is placed at the first line of its set."""
    # A warning is answered by a comment in the configuration, which has to be written first.
    settings = settings._replace(strict=False)
    zone = Zone(THIS_ZONE, file.zone_name, ListedRecords(file.sets))
    for rrset in file.sets:
        for _, diagnostic in Report(settings, _check_set(zone, rrset)).diagnostics():
            detail = diagnostic.detail
            if diagnostic.is_error:
                detail += f"\n{_alias_offer(zone, rrset) or _WAY_OUT}"
            yield diagnostic._replace(detail=detail, range=file.places[rrset.key], path=())


def _alias_offer(zone: Zone, rrset: RecordSet) -> str:
    """The line that does in Route 53 what other hosts do with a CNAME at the apex."""
    if rrset.key != (zone.name, "CNAME", "") or len(rrset.values) != 1:
        return ""
    if not (service := alias_zones.zone_of(rrset.values[0])):
        return ""
    # An alias names the region's website endpoint, and S3 picks the bucket by the name that was asked.
    target = re.sub(r".*\.(?=s3-website[.-][a-z0-9-]+\.amazonaws\.)", "", rrset.values[0])
    line = cli53.alias_line(zone.name, target, service.id)
    return f"The target belongs to {service.serves}. For an alias to it, replace the line with:\n  {line}"


def _check_set(zone: Zone, rrset: RecordSet) -> Iterator[Finding]:
    if not names.within(rrset.name, zone.name):
        detail = f"{rrset} is not in the zone {names.to_text(zone.name)}."
        yield placement.NAME_OUTSIDE_ZONE.finding(detail)
        return
    data = arguments(rrset) | {"name": rrset.name} | ({"ttl": None} if rrset.alias else {})
    yield from single_record.check(from_json(data, RECORD_SCHEMA.type))
    yield from placement.check_in_zone(rrset.name, rrset.type, zone.name)
    is_cname_below_apex = rrset.type == "CNAME" and rrset.name != zone.name
    if is_cname_below_apex and (conflict := placement.cname_conflict(rrset, zone, lambda _: "")):
        yield conflict.finding
