"""Where moto differs from AWS in a way that would hide a fault in DNS, or upset the AWS provider.

Each service is corrected on its first request, as importing moto's EC2 alone takes seconds.
"""

import base64
import hashlib
import ipaddress
import itertools
import re
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from trueup.sandbox.route53 import service_zones
from trueup.sandbox.wire import from_xml

Method = Callable[..., Any]

# From the range kept for benchmarks: never anyone's real host, and never the same one twice.
_ADDRESSES = itertools.count(int(ipaddress.IPv4Address("198.18.0.10")))
# From the range kept for documentation.
_IPV6_BLOCKS = ipaddress.IPv6Network("2001:db8:1000::/36").subnets(new_prefix=56)


def correct(service: str) -> None:
    if service in ("autoscaling", "ec2", "elasticloadbalancing"):
        _addresses()
        _instances()
        _ipv6()
        _launch_templates()
        _nat_gateways()
        _dhcp_options()
    if service == "elasticloadbalancing":
        _load_balancers()
    if service == "s3":
        _buckets()
    if service == "elasticbeanstalk":
        _environments()
    if service == "ses":
        _mail_identities()


def validate_certificates(cname_of: Callable[[str], str | None]) -> None:
    """moto issues a certificate after a minute. AWS does when its validation records are in DNS."""
    from moto import settings
    from moto.acm.models import acm_backends

    settings.ACM_VALIDATION_WAIT = sys.maxsize
    for backend in (backend for account in acm_backends.values() for backend in account.values()):
        for certificate in backend._certificates.values():
            if certificate.status == "PENDING_VALIDATION":
                options = certificate.describe()["Certificate"].get("DomainValidationOptions", ())
                proofs = [option["ResourceRecord"] for option in options]
                if all(cname_of(proof["Name"]) == proof["Value"] for proof in proofs):
                    certificate.status = "ISSUED"


def _around(owner: Any) -> Callable[[Method], Method]:
    """Replaces the method or property of the function's name. The function gets the original first."""

    def install(function: Method) -> Method:
        original = getattr(owner, function.__name__)
        inner = original.fget if isinstance(original, property) else original

        def method(*arguments: Any, **options: Any) -> Any:
            return function(inner, *arguments, **options)

        setattr(owner, function.__name__, property(method) if isinstance(original, property) else method)
        return function

    return install


@cache
def _addresses() -> None:
    from moto.ec2.models import elastic_ip_addresses, elastic_network_interfaces, instances

    interface_class = elastic_network_interfaces.NetworkInterface

    def elastic(interface: Any) -> list[Any]:
        return [address for address in interface.ec2_backend.addresses if address.eni is interface]

    @_around(elastic_ip_addresses)
    def random_ip(_: Method) -> str:
        return str(ipaddress.IPv4Address(next(_ADDRESSES)))

    @_around(elastic_network_interfaces)
    def random_public_ip(_: Method) -> str:
        return str(ipaddress.IPv4Address(next(_ADDRESSES)))

    @_around(interface_class)
    def stop(original: Method, interface: Any) -> None:
        if not elastic(interface):
            original(interface)

    @_around(interface_class)
    def start(original: Method, interface: Any) -> None:
        if not interface.public_ip:
            original(interface)

    @_around(interface_class)
    def association(original: Method, interface: Any) -> Any:
        # The provider takes even an empty one to mean that the instance has a public address.
        return original(interface) or None

    @_around(elastic_ip_addresses.ElasticAddressBackend)
    def associate_address(original: Method, backend: Any, *arguments: Any, **options: Any) -> Any:
        before = {address: address.eni for address in backend.addresses}
        moved = original(backend, *arguments, **options)
        moved.instance = moved.eni.instance
        if (left := before[moved]) not in (None, moved.eni):
            left.public_ip = None
            if left.instance and left.instance.is_running():
                left.start()
        for displaced in elastic(moved.eni):
            if displaced is not moved:
                displaced.eni = displaced.instance = displaced.association_id = None
        return moved

    @_around(instances.Instance)
    def terminate(original: Method, instance: Any) -> Any:
        for interface in instance.nics.values():
            for address in elastic(interface):
                instance.ec2_backend.disassociate_address(address=address.public_ip)
        return original(instance)

    @_around(instances.Instance)
    def public_dns_name(original: Method, instance: Any) -> Any:
        vpc = instance.ec2_backend.vpcs.get(instance.vpc_id)
        return original(instance) if vpc and vpc.enable_dns_hostnames else None


@cache
def _instances() -> None:
    from moto.ec2.models import amis, elastic_network_interfaces
    from moto.ec2.models import instances as models
    from moto.ec2.responses import instances as responses

    @_around(amis)
    def load_resource(original: Method, path: str) -> Any:
        # Listing over a thousand dated builds takes seconds on every plan. The last of each line will do.
        images = sorted(original(path), key=lambda image: image["name"])
        return list({re.sub(r"[0-9.]{8,}", "", image["name"]): image for image in images}.values())

    @_around(responses)
    def parse_user_data(original: Method, value: Any) -> Any:
        # ModifyInstanceAttribute's value has been decoded once already.
        return original(base64.b64encode(value) if isinstance(value, bytes) else value)

    # Where a reply leaves this out, an empty enclave_options block differs for ever.
    models.Instance.enclave_options = {"Enabled": False}  # type: ignore[attr-defined]

    # An instance's security groups are those of its first interface. moto keeps the two apart.
    @_around(models.Instance)
    def prep_nics(original: Method, instance: Any, *arguments: Any, **options: Any) -> None:
        original(instance, *arguments, **options)
        if 0 in instance.nics:
            instance.security_groups = list(dict.fromkeys(instance.nics[0]._group_set))

    @_around(elastic_network_interfaces.NetworkInterfaceBackend)
    def modify_network_interface_attribute(
        original: Method, backend: Any, eni_id: str, *arguments: Any, **options: Any
    ) -> None:
        original(backend, eni_id, *arguments, **options)
        interface = backend.get_network_interface(eni_id)
        if interface.instance and interface.device_index == 0:
            interface.instance.security_groups = list(interface._group_set)

    @_around(models.InstanceBackend)
    def modify_instance_security_groups(original: Method, *arguments: Any) -> Any:
        instance = original(*arguments)
        instance.nics[0]._group_set = list(instance.security_groups)
        return instance


@cache
def _ipv6() -> None:
    from moto.ec2.models import instances, subnets, vpcs

    @_around(vpcs)
    def random_ipv6_cidr(_: Method) -> str:
        return str(next(_IPV6_BLOCKS))

    @_around(subnets.Subnet)
    def ipv6_cidr_block_association_set(original: Method, subnet: Any) -> Any:
        # moto puts the state inside itself, and the provider never sees "associated".
        return [found | {"ipv6CidrBlockState": {"State": "associated"}} for found in original(subnet)]

    # moto heeds only a count that is given for the whole instance.
    @_around(instances.Instance)
    def prep_nics(original: Method, instance: Any, wanted: Any, **options: Any) -> None:
        original(instance, wanted, **options)
        for spec in wanted or [{"DeviceIndex": 0}]:
            interface = instance.nics[int(spec["DeviceIndex"])]
            if not interface.ipv6_addresses and interface.subnet.ipv6_cidr_block_associations:
                given = [address["Ipv6Address"] for address in spec.get("Ipv6Addresses", ())]
                by_default = interface.subnet.assign_ipv6_address_on_creation and not given
                count = int(spec.get("Ipv6AddressCount", by_default))
                instance.ec2_backend.assign_ipv6_addresses(interface.id, given, count)


@cache
def _launch_templates() -> None:
    from moto.ec2.models import instances

    # An autoscaling group's instances get their public addresses from the template's interfaces.
    @_around(instances.Instance)
    def __init__(original: Method, instance: Any, backend: Any, *arguments: Any, **options: Any) -> None:
        if options.get("launch_template") and not options.get("nics"):
            template = backend._get_template_from_args(options["launch_template"]).data
            options["nics"] = [{"DeviceIndex": 0} | spec for spec in template.get("NetworkInterfaces", ())]
        original(instance, backend, *arguments, **options)


@cache
def _nat_gateways() -> None:
    from moto.ec2.models.nat_gateways import NatGatewayBackend

    @_around(NatGatewayBackend)
    def create_nat_gateway(original: Method, *arguments: Any, **options: Any) -> Any:
        gateway = original(*arguments, **options)
        # The provider reads the addresses only of a gateway that says which kind it is.
        gateway.availability_mode = "zonal"
        gateway.connectivity_type = gateway.connectivity_type or "public"
        gateway.address_set[0] |= {"isPrimary": True, "status": "succeeded"}
        return gateway

    @_around(NatGatewayBackend)
    def delete_nat_gateway(original: Method, backend: Any, id: str) -> Any:
        gateway = original(backend, id)
        if address := gateway._eni.public_ip:
            backend.disassociate_address(address=address)
        backend.enis.pop(gateway._eni.id, None)
        return gateway


@cache
def _dhcp_options() -> None:
    from moto.ec2.responses.dhcp_options import DHCPOptions

    @_around(DHCPOptions)
    def create_dhcp_options(original: Method, call: Any) -> Any:
        reply = original(call)
        reply.result["DhcpOptions"].add_tags(call._parse_tag_specification().get("dhcp-options", {}))
        return reply


@cache
def _buckets() -> None:
    from moto.s3.responses import S3Response

    @_around(S3Response)
    def _bucket_response_put(original: Method, call: Any, *arguments: Any, **options: Any) -> Any:
        reply = original(call, *arguments, **options)
        body = call.body if isinstance(call.body, bytes) else (call.body or "").encode()
        if b"<CreateBucketConfiguration" in body and (tags := from_xml(body).get("Tags")):
            call.backend.put_bucket_tagging(call.bucket_name, {tag["Key"]: tag["Value"] for tag in tags})
        return reply


@cache
def _load_balancers() -> None:
    from moto.elb import models as classic
    from moto.elbv2 import models as modern

    @_around(classic.ELBBackend)
    def create_load_balancer(original: Method, *arguments: Any, **options: Any) -> Any:
        balancer = original(*arguments, **options)
        # Without a health check the provider panics.
        target = f"TCP:{balancer.listeners[0].instance_port}"
        balancer.health_check = classic.FakeHealthCheck("5", "10", "2", "30", target)
        balancer.canonical_hosted_zone_name_id = service_zones.id_of(balancer.dns_name)
        return balancer

    @_around(modern.FakeLoadBalancer)
    def __init__(original: Method, balancer: Any, *arguments: Any, **options: Any) -> None:
        original(balancer, *arguments, **options)
        if balancer.type == "network":
            balancer.dns_name = re.sub(r"([^.]+)\.elb\.", r"elb.\1.", balancer.dns_name)
        zone_id = service_zones.id_of(balancer.dns_name)
        balancer.canonical_hosted_zone_id = zone_id or balancer.canonical_hosted_zone_id


@cache
def _environments() -> None:
    from moto.core.responses import ActionResult
    from moto.elasticbeanstalk.exceptions import InvalidParameterValueError
    from moto.elasticbeanstalk.models import eb_backends
    from moto.elasticbeanstalk.responses import EBResponse

    def host(call: Any, prefix: str) -> str:
        return f"{prefix}.{call.region}.elasticbeanstalk.com".lower()

    def is_free(call: Any, prefix: str) -> bool:
        """The names are shared by all accounts."""
        backends = (account[call.region] for account in eb_backends.values())
        environments = (each for backend in backends for each in backend.describe_environments())
        return all(each.cname != host(call, prefix) or each.status == "Terminated" for each in environments)

    @_around(EBResponse)
    def create_environment(original: Method, call: Any) -> Any:
        prefix = call._get_param("CNAMEPrefix") or f"{call._get_param('EnvironmentName')}.eba-sandbox1"
        if not is_free(call, prefix):
            raise InvalidParameterValueError(f"DNS name ({host(call, prefix)}) is not available.")
        reply = original(call)
        reply.result.cname = host(call, prefix)
        return reply

    def terminate_environment(call: Any) -> Any:
        for environment in call.elasticbeanstalk_backend.describe_environments():
            if environment.environment_name == call._get_param("EnvironmentName"):
                environment.status = "Terminated"
                return ActionResult(environment)
        raise InvalidParameterValueError("No Environment found.")

    def check_dns_availability(call: Any) -> Any:
        return ActionResult({"Available": is_free(call, call._get_param("CNAMEPrefix"))})

    for action in (terminate_environment, check_dns_availability):
        setattr(EBResponse, action.__name__, action)


@cache
def _mail_identities() -> None:
    from moto.ses.models import SESBackend
    from moto.ses.responses import EmailResponse

    def tokens(backend: Any, domain: str) -> list[str]:
        """moto gives every identity the same three."""
        seeds = (f"{backend.account_id} {backend.region_name} {domain} {number}" for number in range(3))
        return [hashlib.sha256(seed.encode()).hexdigest()[:32] for seed in seeds]

    @_around(EmailResponse)
    def verify_domain_dkim(original: Method, call: Any) -> Any:
        reply = original(call)
        reply.result["DkimTokens"] = tokens(call.backend, call._get_param("Domain").lower())
        return reply

    @_around(SESBackend)
    def get_identity_dkim_attributes(original: Method, backend: Any, identities: list[str]) -> Any:
        backend.dkim_tokens.update({identity: tokens(backend, identity) for identity in identities})
        return original(backend, identities)
