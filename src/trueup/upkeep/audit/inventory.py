"""The EC2 addresses and load balancers that an account has in a region."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from ipaddress import ip_address
from typing import Any

from trueup.aws.auth.account import Account, calling
from trueup.aws.route53.dns import names
from trueup.diagnostics import Error

Listing = Callable[[Account, str], Iterator[str]]
_ADDRESSES = ("PublicIp", "PublicIpAddress", "PrivateIpAddress", "CarrierIp", "Ipv6Address")


class Inventory:
    """Each listing is read once, when it is first needed."""

    def __init__(self) -> None:
        self._read: dict[tuple[Listing, Account, str], set[str] | Error] = {}

    def has(self, listings: tuple[Listing, ...], account: Account, region: str, *sought: str) -> bool | Error:
        """An error where it was not found, but might be in a listing that could not be read."""
        answer: bool | Error = False
        for listing in listings:
            if (listing, account, region) not in self._read:
                try:
                    self._read[listing, account, region] = set(listing(account, region))
                except Error as error:
                    self._read[listing, account, region] = error
            found = self._read[listing, account, region]
            if isinstance(found, Error):
                answer = found
            elif not found.isdisjoint(sought):
                return True
        return answer


def _pages(account: Account, service: str, region: str, action: str, what: str) -> Iterator[Any]:
    with calling(f"list the {what} in {region}"):
        client = account.client(service, region)
        yield from (
            client.get_paginator(action).paginate()
            if client.can_paginate(action)
            else [getattr(client, action)()]
        )


def _addresses_in(data: Any) -> Iterator[str]:
    if isinstance(data, dict):
        yield from (str(ip_address(data[name])) for name in _ADDRESSES if data.get(name))
    for inner in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from _addresses_in(inner)


def _instances(account: Account, region: str) -> Iterator[str]:
    for page in _pages(account, "ec2", region, "describe_instances", "instances"):
        instances = (each for reservation in page["Reservations"] for each in reservation["Instances"])
        yield from _addresses_in([each for each in instances if each["State"]["Name"] != "terminated"])


def _elastic(account: Account, region: str) -> Iterator[str]:
    return _addresses_in(list(_pages(account, "ec2", region, "describe_addresses", "Elastic IPs")))


def _interfaces(account: Account, region: str) -> Iterator[str]:
    """Those of everything else: NAT gateways, load balancers, containers."""
    for page in _pages(account, "ec2", region, "describe_network_interfaces", "network interfaces"):
        yield from _addresses_in(page["NetworkInterfaces"])


def _balancers(account: Account, region: str) -> Iterator[str]:
    for page in _pages(account, "elbv2", region, "describe_load_balancers", "load balancers"):
        yield from (names.canonical(each["DNSName"]) for each in page["LoadBalancers"])


def _classic(account: Account, region: str) -> Iterator[str]:
    for page in _pages(account, "elb", region, "describe_load_balancers", "classic load balancers"):
        yield from (names.canonical(each["DNSName"]) for each in page["LoadBalancerDescriptions"])


ADDRESSES = _instances, _elastic, _interfaces
BALANCERS = _balancers, _classic


def is_in_dns(name: str, account: Account, region: str) -> bool | Error:
    """A load balancer's name goes when it does, so one that still resolves is in another account."""
    import dns.exception
    import dns.resolver

    port = account.environment.sandbox_dns_port
    if not port and ".amazonaws." not in account.client("elbv2", region).meta.endpoint_url:
        return False  # an emulator's names are in no DNS
    try:
        resolver = dns.resolver.Resolver(configure=not port)
        if port:
            resolver.nameservers, resolver.port = ["127.0.0.1"], int(port)
        resolver.resolve(name, "A", raise_on_no_answer=False)
    except dns.resolver.NXDOMAIN:
        return False
    except dns.exception.DNSException as failure:
        # The sandbox refuses a name that is in none of its zones.
        if port and isinstance(failure, dns.resolver.NoNameservers):
            return False
        return Error("DNS gave no answer", "DNS did not say whether another account has the load balancer.")
    return True
