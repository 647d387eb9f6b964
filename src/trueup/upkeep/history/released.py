"""Warns where an undo would publish an address that the account no longer has."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address

from trueup.diagnostics import Diagnostic, Error, warning
from trueup.engine.engine import Engine
from trueup.state.model import State
from trueup.upkeep.audit.inventory import ADDRESSES, Inventory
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
    for (_, _, before, *_), present, provider in plan.reversals:
        if before and before.type in ("A", "AAAA"):
            for value in from_ec2.intersection(before.values).difference(present.values if present else ()):
                account = reach(engine, state, provider).client.account
                with suppress(ValueError):
                    found = inventory.has(ADDRESSES, account, account.region, str(ip_address(value)))
                    if found is not True:
                        doubt = (
                            "EC2 did not say whether the account still has"
                            if isinstance(found, Error)
                            else ""
                        )
                        detail = (
                            f"{before} would go back to {value}. "
                            f"{doubt or 'The account no longer has'} that address in {account.region}, "
                            "and AWS may have given it to someone else."
                        )
                        yield warning("An old address may be released", detail)
