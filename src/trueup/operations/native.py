"""The engine's own Route 53 provider, for commands that look beyond the state."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from trueup.aws.route53.api.client import Client
from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.provider import Route53
from trueup.aws.route53.resources.tags import Tagging
from trueup.aws.route53.spelling import expand_name
from trueup.aws.route53.types import RECORD
from trueup.config.addresses import Address, ProviderAddress, ProviderSource
from trueup.config.model import Module
from trueup.diagnostics import Error, did_you_mean
from trueup.dns.recordset import RecordKey
from trueup.engine.engine import Engine
from trueup.state.model import State


class Route53Access(NamedTuple):
    """One account, as one provider configuration sees it."""

    client: Client
    zones: LiveZones
    tagging: Tagging


def reach(engine: Engine, state: State, address: ProviderAddress) -> Route53Access:
    provider = engine.provider(state, address, RECORD)
    if not isinstance(provider, Route53):
        raise Error(
            "Route 53 is not served natively",
            "This command needs trueup's own Route 53 client, which serves hashicorp/aws unless "
            "TRUEUP_NATIVE=0 is set, or a record has an argument that only a later provider knows.",
        )
    return Route53Access(*provider.reach())


def stored_of(state: State, type: str) -> Iterable[Address]:
    return (address for address in state.objects if address.mode == "managed" and address.type == type)


def key_of(record: Mapping[str, Any], zone_name: str) -> RecordKey:
    """Of a record's stored attributes."""
    name, type, set_id = (record.get(part) or "" for part in ("name", "type", "set_identifier"))
    return expand_name(name, zone_name), type, set_id


def provider_address(root: Module, text: str) -> ProviderAddress:
    required = root.requirements.get("aws")
    default = ProviderAddress((), required.source if required else ProviderSource("", "hashicorp", "aws"))
    known = {"aws": default} | {
        f"aws.{address.alias}": address
        for address in root.providers
        if address.alias and address.source.identity == default.source.identity
    }
    if text not in known:
        hint = did_you_mean(text, known) or f" It has: {', '.join(known)}."
        raise Error("Unknown provider configuration", f'The root module has no "{text}".{hint}')
    return known[text]
