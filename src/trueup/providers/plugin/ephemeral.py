"""An ephemeral resource, as calls to a plugin. Each function here blocks, and raises `Error`."""

from __future__ import annotations

from typing import Any

from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic
from trueup.providers.plugin.objects import validate
from trueup.providers.plugin.plugin import Plugin
from trueup.providers.plugin.secrets import secret_lines
from trueup.providers.plugin.wire import checked, fault, has, pack, unpack
from trueup.providers.protocol import Lease, Opened, ReadData
from trueup.values.model import Object
from trueup.values.ops import find, is_known


def open_(plugin: Plugin, request: ReadData) -> Opened:
    address = request.address
    schema = plugin.schema_index.schema(address.mode, address.type)
    assert schema
    plugin.hide(secret_lines(find(request.config, str)))
    warnings = validate(plugin, address, request.config)
    reply = plugin.call(
        "OpenEphemeralResource", type_name=address.type, config=pack(request.config, schema.type)
    )
    warnings += checked(reply)
    value = unpack(reply.result, schema.type)
    if not isinstance(value, Object) or not is_known(value):
        raise fault("It opened an ephemeral resource, and gave a null or unknown value.")
    plugin.hide(secret_lines(find(value, str)))
    return Opened(value, _lease(reply), warnings)


def renew(plugin: Plugin, address: Address, lease: Lease) -> tuple[Lease, list[Diagnostic]]:
    reply = plugin.call("RenewEphemeralResource", type_name=address.type, private=lease.private)
    return _lease(reply), checked(reply)


def close(plugin: Plugin, address: Address, lease: Lease) -> list[Diagnostic]:
    return checked(plugin.call("CloseEphemeralResource", type_name=address.type, private=lease.private))


def _lease(reply: Any) -> Lease:
    renew_at = reply.renew_at.seconds + reply.renew_at.nanos / 1e9 if has(reply, "renew_at") else None
    return Lease(reply.private, renew_at)
