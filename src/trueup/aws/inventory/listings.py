"""The objects that an account has in a region. Each listing gives pairs of a key and its object in words."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from ipaddress import ip_address
from typing import Any, TypeAlias

from trueup.aws.auth.account import Account, calling
from trueup.aws.inventory.hosts import Kind
from trueup.dns import names

_Pairs: TypeAlias = Iterator[tuple[str, str]]
Listing: TypeAlias = Callable[[Account, str], _Pairs]
_ADDRESSES = ("PublicIp", "PublicIpAddress", "PrivateIpAddress", "CarrierIp", "Ipv6Address")
_IDENTITIES_A_CALL = 100


def _pages(
    account: Account, service: str, region: str, action: str, what: str, **arguments: Any
) -> Iterator[Any]:
    with calling(f"list the {what} in {region}"):
        client = account.client(service, region)
        if client.can_paginate(action):
            yield from client.get_paginator(action).paginate(**arguments)
        else:
            yield getattr(client, action)(**arguments)


def _addresses_in(data: Any) -> Iterator[str]:
    if isinstance(data, dict):
        yield from (str(ip_address(data[name])) for name in _ADDRESSES if data.get(name))
        yield from _addresses_in(list(data.values()))
    elif isinstance(data, list):
        for inner in data:
            yield from _addresses_in(inner)


def _instances(account: Account, region: str) -> _Pairs:
    for page in _pages(account, "ec2", region, "describe_instances", "instances"):
        for instance in (each for reservation in page["Reservations"] for each in reservation["Instances"]):
            if instance["State"]["Name"] != "terminated":
                yield from ((ip, f"instance {instance['InstanceId']}") for ip in _addresses_in(instance))


def _elastic(account: Account, region: str) -> _Pairs:
    for page in _pages(account, "ec2", region, "describe_addresses", "Elastic IPs"):
        for address in page["Addresses"]:
            label = f"Elastic IP {address.get('AllocationId') or address['PublicIp']}"
            yield from ((ip, label) for ip in _addresses_in(address))


def _interfaces(account: Account, region: str) -> _Pairs:
    """Those of everything else: NAT gateways, load balancers, containers."""
    for page in _pages(account, "ec2", region, "describe_network_interfaces", "network interfaces"):
        for interface in page["NetworkInterfaces"]:
            label = f"network interface {interface['NetworkInterfaceId']}"
            yield from ((ip, label) for ip in _addresses_in(interface))


def _balancers(account: Account, region: str) -> _Pairs:
    for page in _pages(account, "elbv2", region, "describe_load_balancers", "load balancers"):
        for each in page["LoadBalancers"]:
            yield names.canonical(each["DNSName"]), f"load balancer {each['LoadBalancerName']}"


def _classic(account: Account, region: str) -> _Pairs:
    for page in _pages(account, "elb", region, "describe_load_balancers", "classic load balancers"):
        for each in page["LoadBalancerDescriptions"]:
            yield names.canonical(each["DNSName"]), f"load balancer {each['LoadBalancerName']}"


def _distributions(account: Account, region: str) -> _Pairs:
    for page in _pages(account, "cloudfront", region, "list_distributions", "distributions"):
        for each in page["DistributionList"].get("Items", ()):
            yield names.canonical(each["DomainName"]), f"distribution {each['Id']}"


def _environments(account: Account, region: str) -> _Pairs:
    for page in _pages(account, "elasticbeanstalk", region, "describe_environments", "environments"):
        for each in page["Environments"]:
            if each.get("CNAME") and each.get("Status") != "Terminated":
                yield names.canonical(each["CNAME"]), f"Beanstalk environment {each['EnvironmentName']}"


def _mail_identities(account: Account, region: str) -> _Pairs:
    """By their DKIM tokens."""
    pages = _pages(account, "ses", region, "list_identities", "SES identities")
    identities = [identity for page in pages for identity in page["Identities"]]
    for start in range(0, len(identities), _IDENTITIES_A_CALL):
        some = identities[start : start + _IDENTITIES_A_CALL]
        [page] = _pages(account, "ses", region, "get_identity_dkim_attributes", "DKIM keys", Identities=some)
        for identity, keys in page["DkimAttributes"].items():
            yield from ((token, f"SES identity {identity}") for token in keys.get("DkimTokens", ()))


def _certificates(account: Account, region: str) -> _Pairs:
    """By the names of their validation records."""
    client = account.client("acm", region)
    # Unless it is told otherwise, ACM lists only certificates with some kinds of RSA key.
    every_key = {"keyTypes": client.meta.service_model.shape_for("KeyAlgorithm").enum}
    for page in _pages(account, "acm", region, "list_certificates", "certificates", Includes=every_key):
        for arn in (each["CertificateArn"] for each in page["CertificateSummaryList"]):
            with calling(f"read a certificate in {region}"):
                certificate = client.describe_certificate(CertificateArn=arn)["Certificate"]
            for option in certificate.get("DomainValidationOptions", ()):
                if proof := option.get("ResourceRecord"):
                    yield names.canonical(proof["Name"]), f"certificate {arn.rpartition('/')[2]}"


def enabled_regions(account: Account, region: str) -> _Pairs:
    for page in _pages(account, "ec2", region, "describe_regions", "account's regions"):
        for each in page["Regions"]:
            if each.get("OptInStatus") != "not-opted-in":
                yield each["RegionName"], f"region {each['RegionName']}"


# A bucket is asked for by its name instead, which finds those of other accounts too.
LISTINGS: Mapping[Kind, tuple[Listing, ...]] = {
    "address": (_instances, _elastic, _interfaces),
    "load_balancer": (_balancers, _classic),
    "distribution": (_distributions,),
    "environment": (_environments,),
    "mail_identity": (_mail_identities,),
    "certificate": (_certificates,),
}
