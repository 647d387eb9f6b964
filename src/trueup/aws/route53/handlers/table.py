"""The native types. Every other type goes to the AWS provider's plugin."""

from __future__ import annotations

from trueup.aws.route53.handlers.base import DataHandler, Handler, ResourceHandler
from trueup.aws.route53.handlers.delegation_set import DelegationSetData, DelegationSetHandler
from trueup.aws.route53.handlers.record import RecordHandler
from trueup.aws.route53.handlers.record_data import RecordsData
from trueup.aws.route53.handlers.zone import ZoneHandler
from trueup.aws.route53.handlers.zone_data import ZoneData, ZonesData
from trueup.aws.route53.types import DELEGATION_SET, RECORD, RECORDS, ZONE, ZONES
from trueup.config.addresses import Mode

RESOURCES: dict[str, ResourceHandler] = {
    ZONE: ZoneHandler(),
    DELEGATION_SET: DelegationSetHandler(),
    RECORD: RecordHandler(),
}

DATA_SOURCES: dict[str, DataHandler] = {
    ZONE: ZoneData(),
    ZONES: ZonesData(),
    RECORDS: RecordsData(),
    DELEGATION_SET: DelegationSetData(),
}

HANDLERS: dict[tuple[Mode, str], Handler] = {
    **{("managed", type): handler for type, handler in RESOURCES.items()},
    **{("data", type): handler for type, handler in DATA_SOURCES.items()},
}
