"""With `-query`: whether the names outside the audited zones that records point at still resolve."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial

from trueup.activity import counting
from trueup.concurrency import map_or_errors
from trueup.diagnostics import Error
from trueup.dns import names
from trueup.dns.recordset import RecordSet
from trueup.dns.rules.outside_names import TARGET_CLAIMABLE, TARGET_UNRESOLVED
from trueup.dns.rules.rule import Finding
from trueup.operations.audit.public_dns import Absence
from trueup.operations.audit.result import Note
from trueup.operations.audit.scope import AuditScope, cause
from trueup.operations.audit.services import REPOINT, sibling_keys
from trueup.operations.audit.targets import OpenTarget

_QUERIES_A_SECOND = 100  # only for the first estimate of the time left
# Any customer of these services can choose a name that is free.
_CHOSEN_NAME = re.compile(
    r"[^.]+\.(?:azurewebsites\.net|azure-api\.net|azureedge\.net|trafficmanager\.net|blob\.core\.windows\.net"
    r"|[^.]+\.cloudapp\.azure\.com|[^.]+\.azurecontainer\.io)\."
).fullmatch
# The zones of registries that sell names to anyone. Others, such as gov, may not.
_OPEN_REGISTRY = re.compile(
    r"(?:com|net|org|info|biz|app|dev|cloud|online|site|tech|xyz|(?:(?:co|com|net|org)\.)?[a-z]{2})\."
).fullmatch
_CLOSED_DOMAIN = re.compile(r".*\.(?:ac|edu|gov|gouv|mil|mod|nhs|police|sch)\.[a-z]{2}\.").fullmatch
# Those who ask for these proofs of ownership read the CNAME, and never follow it.
_PROOF = re.compile(
    r".*\.(?:acm-validations\.aws|comodoca\.com|sectigo\.com|dcv\.digicert\.com|dv\.googlehosted\.com"
    r"|verify\.bing\.com|invalid)\."
).fullmatch
# Any other name with an underscore first is taken for such a proof, or is filled only during a challenge.
_FOLLOWED = ("_dmarc.", "_domainkey.", "_mta-sts.", "_smtp.", "_spf.")


def check_outside_names(scope: AuditScope, targets: Sequence[OpenTarget]) -> list[Finding]:
    """A finding takes the place of the note that its target was not checked."""
    asked = [each for each in targets if not (each.zone.is_private or _is_proof(each))]
    with counting("Looking up outside names", len(asked), len(asked) / _QUERIES_A_SECOND) as advance:
        outcomes = map_or_errors(partial(_look_up, scope, advance), asked)
    findings, settled = [], set()
    for target, outcome in zip(asked, outcomes, strict=True):
        zone, key = target.zone, target.rrset.key
        if isinstance(outcome, Absence):
            findings.append(_finding(target, outcome).about(zone, key))
            settled.add(target.note)
        elif outcome and not target.note:
            scope.not_checked.append(Note("outside_target", f"{target.shown}: {cause(outcome)}", zone, key))
    scope.not_checked[:] = [note for note in scope.not_checked if note not in settled]
    return findings


def _is_proof(target: OpenTarget) -> bool:
    name = target.rrset.name
    is_marked = name.startswith("_") and not name.startswith(_FOLLOWED)
    return target.rrset.type == "CNAME" and (is_marked or bool(_PROOF(target.name)))


def _look_up(scope: AuditScope, advance: Callable[[], None], target: OpenTarget) -> Absence | Error | None:
    try:
        absence = _absence(scope, target.name, target.needs)
        if isinstance(absence, Absence) and _is_key(target.rrset):
            keys = sibling_keys(target.zone, target.rrset)
            if not all(isinstance(_absence(scope, key, ()), Absence) for key in keys):
                return None
        return absence
    finally:
        advance()


def _is_key(rrset: RecordSet) -> bool:
    return rrset.type == "CNAME" and "._domainkey." in rrset.name


def _absence(scope: AuditScope, name: str, needs: tuple[str, ...]) -> Absence | Error | None:
    """Where no type is needed, as for a CNAME, it is enough that the name exists."""
    absence = scope.dns.absence(name, needs or ("A",))
    return None if isinstance(absence, Absence) and absence.exists and not needs else absence


def _finding(target: OpenTarget, absence: Absence) -> Finding:
    leads_on = f", which leads to {names.to_text(absence.name)}" if absence.name != target.name else ""
    lack = f"has no {' or '.join(target.needs)} record" if absence.exists else "does not exist"
    evidence = f"It points at {target.shown}{leads_on}, and that name {lack}."
    if not absence.exists and _OPEN_REGISTRY(absence.zone) and not _CLOSED_DOMAIN(absence.name):
        return TARGET_CLAIMABLE.finding(
            f"{evidence} The registry does not delegate its domain.\n"
            f"{REPOINT} Until then, whoever registers that domain answers for it."
        )
    if not absence.exists and _CHOSEN_NAME(absence.name):
        return TARGET_CLAIMABLE.finding(
            f"{evidence}\n{REPOINT} Until then, another customer of that service can take the name."
        )
    return TARGET_UNRESOLVED.finding(f"{evidence}\n{REPOINT}")
