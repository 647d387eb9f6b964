"""An instance does not show whether its public address is an Elastic IP, which would outlast it."""

from __future__ import annotations

from trueup.aws.auth.account import Account, calling
from trueup.config.addresses import Address
from trueup.diagnostics import Error
from trueup.providers.plugin import objects
from trueup.providers.plugin.plugin import Plugin
from trueup.providers.protocol import ReadData
from trueup.values.json import from_json

_LOOKUP = Address((), "data", "aws_eips", "attached", None)


def is_elastic(account: Account, region: str, address: str) -> bool:
    """False where EC2 does not say."""
    try:
        with calling(f"list the Elastic IPs in {region}"):
            filters = [{"Name": "public-ip", "Values": [address]}]
            return bool(account.client("ec2", region).describe_addresses(Filters=filters)["Addresses"])
    except Error:
        return False


def has_none(plugin: Plugin, instance_id: str) -> bool:
    """Asks through the provider, which has the instance's region. False where EC2 does not say."""
    schema = plugin.schema_index.schema("data", _LOOKUP.type)
    if schema is None:
        return False
    config = from_json({"filter": [{"name": "instance-id", "values": [instance_id]}]}, schema.type)
    try:
        return not objects.query(plugin, ReadData(_LOOKUP, config)).value["allocation_ids"]
    except Error:
        return False
