"""Which addresses are known to have been the account's. An address alone does not say whose it is."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address
from typing import NamedTuple

from trueup.aws.route53.types import RECORD
from trueup.config.addresses import Address
from trueup.operations.audit.scope import AuditScope
from trueup.operations.native import stored_of
from trueup.values.ops import find, is_known

_ATTRIBUTES = {"aws_instance": ("public_ip", "private_ip", "ipv6_addresses"), "aws_eip": ("public_ip",)}


class Ownership(NamedTuple):
    owner: Address  # its provider and region are where to look
    evidence: str


def origins(scope: AuditScope) -> dict[str, Ownership]:
    return dict(_left_behind(scope)) | dict(_stored(scope))


def _stored(scope: AuditScope) -> Iterator[tuple[str, Ownership]]:
    for address, stored in scope.state.objects.items():
        for name in _ATTRIBUTES.get(address.type, ()):
            value = (stored.attributes or {}).get(name)
            for ip in _parsed(value if isinstance(value, list) else [value]):
                yield ip, Ownership(address, f"The state has it as the {name} of {address}")


def _left_behind(scope: AuditScope) -> Iterator[tuple[str, Ownership]]:
    """The values of records that are held, or whose instance was refreshed without them."""
    state, blocks = scope.state, scope.engine.blocks
    owners = {address.resource: address for address in state.objects if address.type in _ATTRIBUTES}
    sources = {}
    for address in stored_of(state, RECORD):
        block, stored = blocks.get(address.resource), state.objects[address]
        read = [
            owners[other]
            for other, attribute in (block.reads if block else ())
            if other in owners
            and str(other) in stored.dependencies
            and attribute in (None, *_ATTRIBUTES[other.type])
        ]
        if read:
            sources[address] = min(read, key=lambda owner: owner.order)
    for address, config in scope.engine.configurations(state, sources).items():
        if is_known(config["records"]):
            had = _parsed((state.objects[address].attributes or {}).get("records") or [])
            for ip in had - _parsed(list(find(config["records"], str))):
                owner = sources[address]
                yield ip, Ownership(owner, f"{address} took it from {owner.resource}, which has given it up")


def _parsed(values: list[object]) -> set[str]:
    addresses = set()
    for value in values:
        with suppress(ValueError):
            addresses.add(str(ip_address(str(value))))
    return addresses
