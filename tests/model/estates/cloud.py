"""The objects behind the stand-in provider. Those of Route 53 are in the sandbox, and the rest are here."""

from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qs

from trueup.sandbox.route53 import feature_calls, health_calls, zone_calls
from trueup.sandbox.route53.account import Call
from trueup.sandbox.wire import AwsError, Reply


class Type(NamedTuple):
    fixed: tuple[str, ...]  # a change to one replaces the object
    changeable: tuple[str, ...] = ()
    computed: tuple[str, ...] = ()  # the first is what records name
    unique: str = ""  # the argument in which no two objects may agree
    defaults: dict = {}  # noqa: RUF012


TYPES = {
    "aws_eip": Type(("domain",), ("instance", "tags"), ("public_ip",)),
    "aws_instance": Type(
        ("ami",),
        ("instance_type", "associate_public_ip_address", "tags"),
        ("public_ip", "public_dns", "private_ip", "instance_state"),
    ),
    "aws_ec2_instance_state": Type(("instance_id",), ("state",)),
    "aws_lb": Type(("name",), ("tags",), ("dns_name",), "name"),
    "aws_cloudfront_distribution": Type((), ("aliases", "tags"), ("domain_name",), "aliases"),
    "aws_s3_bucket": Type(("bucket",), ("tags",), ("bucket_regional_domain_name",), "bucket"),
    "aws_route53_health_check": Type(
        ("type", "reference_name"), ("fqdn", "ip_address", "child_healthchecks", "port", "tags")
    ),
    "aws_route53_key_signing_key": Type(
        ("hosted_zone_id", "name", "key_management_service_arn"), (), ("ds_record",), "", {"status": "ACTIVE"}
    ),
    "aws_route53_hosted_zone_dnssec": Type(("hosted_zone_id",), defaults={"signing_status": "SIGNING"}),
    "aws_route53_zone_association": Type(("zone_id", "vpc_id"), defaults={"vpc_region": "us-east-1"}),
}


class Cloud:
    def __init__(self, aws, recorder):
        self._aws, self._recorder = aws, recorder
        self._objects = {}  # by type and id
        self._own_addresses = {}  # of instances, where no Elastic IP takes its place
        self._numbers = count(1)
        self._stranded = set()  # the instances that a failed resize has left stopped
        recorder.targets, recorder.prepare = self._targets, self._start_stranded
        for operation in ("DescribeAddresses", "DescribeInstances", "DescribeNetworkInterfaces"):
            aws.fault(operation, self._describe, times=None)

    def _describe(self, request):
        """trueup itself asks EC2 whether an address is elastic, and whether the account still has it."""
        wanted = parse_qs(request.body.decode()).get("Filter.1.Value.1")
        with self._aws._lock:
            held = [(type, value.get("public_ip")) for (type, _), value in self._objects.items()]
        if wanted:
            addresses = [address for type, address in held if type == "aws_eip" and address in wanted]
        else:
            addresses = [address for _, address in held if address]
        items = "".join(f"<item><publicIp>{address}</publicIp></item>" for address in addresses)
        sets = f"<addressesSet>{items}</addressesSet><reservationSet/><networkInterfaceSet/>"
        return Reply(200, f"<{request.operation}Response>{sets}</{request.operation}Response>".encode())

    def _start_stranded(self):
        """No apply would start them again, so their owner does."""
        while self._stranded:
            self._power(self._stranded.pop(), "running")

    def _targets(self):
        return {
            id: value[TYPES[type].computed[0]]
            for (type, id), value in self._objects.items()
            if TYPES[type].computed and "route53" not in type
        }

    def read(self, type, prior):
        with self._aws._lock:
            value = self._objects.get((type, prior["id"]))
            zone = value and (value.get("hosted_zone_id") or value.get("zone_id"))
            if zone and zone not in self._aws.account.zones:
                return None
            if value and type == "aws_ec2_instance_state":
                instance = self._objects.get(("aws_instance", value["instance_id"]))
                return instance and value | {"state": instance["instance_state"]}
            return value and dict(value)

    def addresses_of(self, instance):
        with self._aws._lock:
            return [id for (_, id), value in self._objects.items() if value.get("instance") == instance]

    def apply(self, type, prior, new):
        value = prior or new
        instance = self._objects.get(("aws_instance", value.get("instance_id")), value)
        subject = (
            (instance.get("tags") or {}).get("Name") or value.get("hosted_zone_id") or value.get("zone_id")
        )
        if prior and new and type == "aws_instance" and prior["instance_type"] != new["instance_type"]:
            with self._recorder.writing(f"stop {type} {subject}"):
                self._power(prior["id"], "stopped")
                self._objects[type, prior["id"]]["instance_type"] = new["instance_type"]
            self._stranded.add(prior["id"])
            with self._recorder.writing(f"start {type} {subject}"):
                self._power(prior["id"], "running")
            self._stranded.remove(prior["id"])
            return self.read(type, prior)
        verb = "update" if prior and new else "create" if new else "delete"
        with self._recorder.writing(f"{verb} {type} {subject} {(new or {}).get('state', '')}"):
            if not new:
                self._delete(type, prior)
            elif prior:
                self._objects[type, prior["id"]] |= {name: new[name] for name in TYPES[type].changeable}
            else:
                new = self._create(type, new)
                self._objects[type, new["id"]] = new
            if new and type == "aws_ec2_instance_state":
                self._power(new["instance_id"], new["state"])
            self._settle_addresses(new if type == "aws_eip" else None)
        return new and self.read(type, new)

    def _create(self, type, new):
        number, unique = next(self._numbers), TYPES[type].unique
        if unique and any(
            t == type and other[unique] == new[unique] for (t, _), other in self._objects.items()
        ):
            raise AwsError("AlreadyExists", f"{new[unique]} is taken")
        new = new | {"id": f"id-{number}"}
        match type:
            case "aws_eip":
                new["public_ip"] = self._new_address()
            case "aws_instance":
                new |= {"instance_state": "running", "private_ip": f"10.0.{number // 250}.{number % 250}"}
            case "aws_lb":
                new["dns_name"] = f"{new['name']}-{number}.us-east-1.elb.amazonaws.com"
            case "aws_cloudfront_distribution":
                new["domain_name"] = f"d{number}.cloudfront.net"
            case "aws_s3_bucket":
                new["bucket_regional_domain_name"] = f"{new['bucket']}.s3.us-east-1.amazonaws.com"
            case "aws_route53_health_check":
                config = {"Type": new["type"], "FullyQualifiedDomainName": new["fqdn"]}
                made = self._call(
                    health_calls.create_health_check, CallerReference=new["id"], HealthCheckConfig=config
                )
                new["id"] = made["HealthCheck"]["Id"]
            case "aws_route53_key_signing_key":
                key = {"Name": new["name"], "KeyManagementServiceArn": "", "Status": "ACTIVE"}
                made = self._call(feature_calls.create_signing_key, HostedZoneId=new["hosted_zone_id"], **key)
                new["ds_record"] = made["KeySigningKey"]["DSRecord"]
            case "aws_route53_hosted_zone_dnssec":
                self._call(feature_calls.enable_dnssec, new["hosted_zone_id"])
            case "aws_route53_zone_association":
                self._call(zone_calls.associate_vpc, new["zone_id"], VPC=_vpc(new))
        return new

    def _delete(self, type, prior):
        match type:
            case "aws_route53_health_check":
                self._call(health_calls.delete_health_check, prior["id"])
            case "aws_route53_key_signing_key":
                self._call(feature_calls.deactivate_signing_key, prior["hosted_zone_id"], prior["name"])
                self._call(feature_calls.delete_signing_key, prior["hosted_zone_id"], prior["name"])
            case "aws_route53_hosted_zone_dnssec":
                self._call(feature_calls.disable_dnssec, prior["hosted_zone_id"])
            case "aws_route53_zone_association":
                self._call(zone_calls.disassociate_vpc, prior["zone_id"], VPC=_vpc(prior))
        self._objects.pop((type, prior["id"]), None)

    def _call(self, handler, *ids, **body):
        return handler(Call(self._aws.account, ids, {}, body, lambda tokens: None))

    def _new_address(self):
        number = next(self._numbers)
        return f"54.0.{number // 250}.{number % 250 + 1}"

    def _power(self, id, state):
        self._objects["aws_instance", id]["instance_state"] = state
        self._settle_addresses()

    def _settle_addresses(self, attached=None):
        """An instance loses its own address when it stops or gets an Elastic IP, and never has it back."""
        addresses = [
            value for (type, _), value in self._objects.items() if type == "aws_eip" and value["instance"]
        ]
        for address in addresses:
            is_displaced = (
                attached and attached["instance"] == address["instance"] and attached["id"] != address["id"]
            )
            if is_displaced or ("aws_instance", address["instance"]) not in self._objects:
                address["instance"] = None
        elastic = {address["instance"]: address["public_ip"] for address in addresses}
        for (type, id), instance in self._objects.items():
            if type == "aws_instance":
                if id in elastic or instance["instance_state"] != "running":
                    self._own_addresses.pop(id, None)
                elif id not in self._own_addresses:
                    self._own_addresses[id] = self._new_address()
                address = instance["public_ip"] = elastic.get(id) or self._own_addresses.get(id, "")
                instance["public_dns"] = (
                    address and f"ec2-{address.replace('.', '-')}.compute-1.amazonaws.com"
                )


def _vpc(association):
    return {"VPCId": association["vpc_id"], "VPCRegion": association["vpc_region"]}
