"""Warns where an undo would publish an address that the account no longer has."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address

from trueup.aws.auth.account import Account
from trueup.aws.route53.dns import names
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.engine.engine import Engine
from trueup.state.model import State
from trueup.upkeep.audit.inventory import ADDRESSES, Inventory
from trueup.upkeep.audit.targets import address_in_name
from trueup.upkeep.history.undo import UndoPlan
from trueup.upkeep.native import reach

# An address alone does not say whose it is, but what its record was computed from does.
_HOLDERS = {
    "aws_eip",
    "aws_eip_association",
    "aws_instance",
    "aws_instances",
    "aws_nat_gateway",
    "aws_network_interface",
}


def released_addresses(engine: Engine, state: State, plan: UndoPlan) -> Iterator[Diagnostic]:
    from_ec2 = {
        value
        for update in plan.run.updates.values()
        if update.old and any(name.split(".")[-2] in _HOLDERS for name in update.old.dependencies)
        for value in (update.old.attributes or {}).get("records") or ()
    }
    inventory = Inventory()
    holders = _holders(engine, state) if from_ec2 else []
    for (_, _, before, *_), present, provider in plan.reversals:
        if not before:
            continue
        for value in from_ec2.intersection(before.values).difference(present.values if present else ()):
            if not (spelled := _address(before.type, value)):
                continue
            (ip, named), own = spelled, reach(engine, state, provider).client.account
            places = {(account, named or region) for account, region in [(own, own.region), *holders]}
            answers = [inventory.has(ADDRESSES, account, region, ip) for account, region in places]
            if True not in answers:
                verdict = (
                    "EC2 did not say whether the account still has"
                    if any(answers)
                    else "The account no longer has"
                )
                regions = ", ".join(sorted({region for _, region in places}))
                detail = (
                    f"{before} would go back to {value}. "
                    f"{verdict} that address in {regions}, and AWS may have given it to someone else."
                )
                yield warning("An old address may be released", detail)


def _address(type: str, value: str) -> tuple[str, str | None] | None:
    """With its region, where the value shows that."""
    if type == "CNAME":
        return address_in_name(names.canonical(value))
    with suppress(ValueError):
        return (str(ip_address(value)), None) if type in ("A", "AAAA") else None
    return None


def _holders(engine: Engine, state: State) -> list[tuple[Account, str]]:
    """The accounts and regions that have the state's addresses. A record's provider may have neither."""
    places = {
        (stored.provider, (stored.attributes or {}).get("region"))
        for address, stored in state.objects.items()
        if address.type in _HOLDERS
    }
    found = []
    for provider, region in places:
        with suppress(Error):  # its block may be among what is broken
            account = reach(engine, state, engine.nearest_provider(provider)).client.account
            found.append((account, region or account.region))
    return found
