"""The native provider with no account behind it. Of a zone it knows only the sets that it was given."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from trueup.aws.auth.account import Account
from trueup.aws.route53.api.client import Client, Refused
from trueup.aws.route53.api.zone_cache import LiveZone, LiveZones
from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import RecordSet
from trueup.aws.route53.handlers.base import HandlerContext
from trueup.aws.route53.handlers.table import DATA_SOURCES
from trueup.aws.route53.provider import Route53
from trueup.aws.route53.resources.tags import Tagging
from trueup.aws.route53.rules.settings import Settings
from trueup.aws.route53.service import Route53Service
from trueup.aws.route53.types import ZONE
from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic, Error
from trueup.environment import Environment
from trueup.providers.protocol import DataResult, ReadData, Replies
from trueup.values.model import Object, Unknown


class KnownZone(NamedTuple):
    name: str = names.ROOT
    is_private: bool = False
    sets: Sequence[RecordSet] = ()


class OfflineRoute53(Route53):
    """It can plan and review, and look up a zone by its name."""

    def __init__(self, environment: Environment, rules: Settings, zones: Mapping[str, KnownZone]) -> None:
        super().__init__(environment, rules=rules)
        self._zones = dict(zones)

    def configure(self, config: Object) -> Sequence[Diagnostic]:
        client = _NoClient(Account({"region": "us-east-1"}, self._environment))
        live, tagging = _Zones(client, self._zones), Tagging(config, self._environment)
        self._configured = _Service(HandlerContext(client, live, tagging, self._on_empty, self.rules))
        return ()

    def query(self, requests: Sequence[ReadData]) -> Replies[DataResult]:
        yield {index: DataResult(self._look_up(request.config)) for index, request in enumerate(requests)}

    def _look_up(self, config: Object) -> Object:
        name, is_private = (
            names.canonical(config["name"] or ""),
            bool(config["private_zone"] or config["vpc_id"]),
        )
        id = (
            config["zone_id"]
            or f"{'private ' * is_private}{name}{config['vpc_id'] or ''}{config['tags'] or ''}"
        )
        self._zones.setdefault(id := names.bare_id(id), KnownZone(name, is_private))
        return config.replace({"id": id, "zone_id": id, "name": name[:-1], "private_zone": is_private})

    def present(self, address: Address, value: Object) -> Object:
        if address.mode != "data":
            return value
        types = DATA_SOURCES[ZONE].schema.type.attributes
        return value.replace({name: Unknown(types[name]) for name in value if value[name] in (None, "")})


class _Service(Route53Service):
    def __init__(self, context: HandlerContext) -> None:
        self.context, self.client = context, context.client
        self._on_empty, self._rules = context.on_empty, context.rules


class _Offline(Refused):
    """As with a call that IAM denies, nothing follows from it."""

    def __init__(self, purpose: str) -> None:
        Error.__init__(self, "No account is used", f"Could not {purpose}.")
        self.code = self.reason = "AccessDenied"


class _NoClient(Client):
    def __init__(self, account: Account) -> None:
        self.account = account

    def call(self, action: str, purpose: str, changes: int = 0, /, **parameters: Any) -> Any:
        raise _Offline(purpose)


class _Zones(LiveZones):
    def __init__(self, client: Client, known: Mapping[str, KnownZone]) -> None:
        super().__init__(client)
        self._known = known

    def preload(self, zone_ids: Iterable[str]) -> None:
        """There is no account to list."""

    def _fetch(self, id: str) -> LiveZone:
        name, is_private, sets = self._known.get(id, KnownZone())
        zone = _Zone(
            self._client, {"HostedZone": {"Id": id, "Name": name, "Config": {"PrivateZone": is_private}}}
        )
        zone.load([name])
        zone.record(("CREATE", found) for found in sets)
        return zone


class _Zone(LiveZone):
    is_partial = True

    def _scan(self) -> None:
        self._complete = True
