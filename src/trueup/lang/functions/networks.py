"""Functions on IP networks."""

from __future__ import annotations

import re
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_network

from trueup.lang.functions.function import FunctionError, function, whole
from trueup.values.model import List
from trueup.values.numbers import Number
from trueup.values.types import NUMBER, STRING, ListType

_Network = IPv4Network | IPv6Network


def _parse(prefix: str) -> _Network:
    try:
        if re.fullmatch(r"[0-9a-fA-F:.]+/[0-9]+", prefix):
            # Terraform still reads leading zeros as decimal.
            return ip_network(re.sub(r"\b0+(?=[0-9a-fA-F])", "", prefix), strict=False)
    except ValueError:
        pass
    raise FunctionError("invalid CIDR expression", 0, f'"{prefix}"')


def _address(network: _Network, offset: int) -> str:
    address = network.network_address + offset
    return str(address.ipv4_mapped or address if isinstance(address, IPv6Address) else address)


def _extended(network: _Network, bits: Number, index: int) -> tuple[int, int]:
    """The prefix length and the size of a subnet."""
    length = network.prefixlen + whole(bits, index)
    if not network.prefixlen <= length <= network.max_prefixlen:
        detail = f"a prefix of {network.prefixlen} bits by {bits}"
        raise FunctionError("insufficient address space to extend the prefix", index, detail)
    return length, 1 << (network.max_prefixlen - length)


@function(STRING, NUMBER, returns=STRING)
def cidrhost(prefix: str, number: Number) -> str:
    network = _parse(prefix)
    if not isinstance(number, int) or not -network.num_addresses <= number < network.num_addresses:
        raise FunctionError("the prefix has no host with this number", 1, number)
    return _address(network, number % network.num_addresses)


@function(STRING, returns=STRING)
def cidrnetmask(prefix: str) -> str:
    network = _parse(prefix)
    if network.version == 6:
        raise FunctionError("IPv6 addresses cannot have a netmask", 0)
    return str(network.netmask)


@function(STRING, NUMBER, NUMBER, returns=STRING)
def cidrsubnet(prefix: str, bits: Number, number: Number) -> str:
    network = _parse(prefix)
    length, size = _extended(network, bits, 1)
    if not isinstance(number, int) or not 0 <= number * size < network.num_addresses:
        raise FunctionError("the prefix extension has no subnet with this number", 2, number)
    return f"{_address(network, number * size)}/{length}"


@function(STRING, rest=NUMBER, returns=ListType(STRING))
def cidrsubnets(prefix: str, *extensions: Number) -> List:
    network = _parse(prefix)
    found, offset = [], 0
    for index, bits in enumerate(extensions, 1):
        if not 1 <= bits <= 32:
            raise FunctionError("must extend the prefix by 1 to 32 bits", index)
        length, size = _extended(network, bits, index)
        offset += -offset % size
        if offset + size > network.num_addresses:
            raise FunctionError("not enough remaining address space for this subnet", index)
        found.append(f"{_address(network, offset)}/{length}")
        offset += size
    return List(found, STRING)
