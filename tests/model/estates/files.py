"""An estate as Terraform files."""

from tests.support.route53 import Block, Raw, expression, resource

PROVIDERS = 'provider "aws" {}\nprovider "aws" { alias = "west" }\n'
# Each kind's type, and the attribute that records name.
TYPES = {
    "eip": ("aws_eip", "public_ip"),
    "instance": ("aws_instance", "public_ip"),
    "lb": ("aws_lb", "dns_name"),
    "cdn": ("aws_cloudfront_distribution", "domain_name"),
    "bucket": ("aws_s3_bucket", "bucket_regional_domain_name"),
    "check": ("aws_route53_health_check", "id"),
}
ALIAS_ZONES = {"lb": "Z35SXDOTRQ7X7K", "cdn": "Z2FDTNDATAQYW2"}
PREFIXES = {"MX": "10 ", "SRV": "0 0 443 "}
RECORD, ZONE = "aws_route53_record", "aws_route53_zone"
KEY = "aws_route53_key_signing_key"


def address(estate, label):
    """Of the block of a target, a zone or a record."""
    if label in estate.targets:
        thing, type = estate.targets[label], TYPES[estate.targets[label].kind][0]
    else:
        thing, type = (
            (estate.zones[label], ZONE) if label in estate.zones else (estate.records[label], RECORD)
        )
    module = f"module.e{estate.number}." if thing.place == "module" else ""
    return f"{module}{type}.e{estate.number}_{label}"


def write(project, estates, typed=lambda estate, label: None):
    """`typed` gives the text to write for a target's value, or None where it can only be a reference."""
    project.write("main.tf", PROVIDERS + resource("aws_eip", "to_install_the_provider", count=0))
    for estate in estates:
        files = _Files(estate, typed)
        project.write(f"e{estate.number}.tf", files.root())
        project.write(f"e{estate.number}/main.tf", files.module())


class _Files:
    def __init__(self, estate, typed):
        self._estate, self._typed, self._name = estate, typed, f"e{estate.number}"
        self._blocks = {False: [], True: []}  # by whether they are in the module
        self._inputs, self._outputs = {}, {}
        for label, target in estate.targets.items():
            self._target(label, target)
        for label, zone in estate.zones.items():
            (self._private_zone if zone.vpcs else self._public_zone)(label, zone)
        for label, record in estate.records.items():
            self._record(label, record)

    def root(self):
        inputs = "".join(f"{name} = {value}\n" for name, value in self._inputs.items())
        return (
            "".join(self._blocks[False])
            + f'module "{self._name}" {{\nsource = "./{self._name}"\n{inputs}}}\n'
        )

    def module(self):
        variables = [f'variable "{name}" {{}}\n' for name in self._inputs]
        outputs = [f'output "{name}" {{ value = {value} }}\n' for name, value in self._outputs.items()]
        return "".join((*variables, *self._blocks[True], *outputs))

    def _add(self, place, type, label, /, tail="", **arguments):
        provider = Raw("aws.west") if place == "west" and type.startswith("aws") else None
        text = resource(type, f"{self._name}_{label}", provider=provider, **arguments)
        self._blocks[place == "module"].append(text.removesuffix("}\n") + tail + "}\n")

    def _read(self, reader, place, type, label, attribute):
        """A reference, through a variable or an output if it crosses the module's border."""
        direct, name = f"{type}.{self._name}_{label}.{attribute}", f"{label}_{attribute}"
        if (reader == "module") == (place == "module"):
            return Raw(direct)
        (self._inputs if reader == "module" else self._outputs)[name] = direct
        return Raw(f"var.{name}" if reader == "module" else f"module.{self._name}.{name}")

    def _zone_id(self, reader, label):
        return self._read(reader, self._estate.zones[label].place, ZONE, label, "zone_id")

    def _target(self, label, target):
        claim, place = f"{self._name}-{target.claim}", target.place
        match target.kind:
            case "eip":
                instance = target.instance and self._read(place, place, "aws_instance", target.instance, "id")
                arguments = {"domain": "vpc", "instance": instance or None}
            case "instance":
                size = ("t3.nano", "t3.micro")[target.size]
                arguments = {"ami": f"ami-{target.version:08}", "instance_type": size}
            case "lb":
                arguments = {"name": claim}
            case "cdn":
                arguments = {"aliases": [f"{claim}.example.net"]}
            case "bucket":
                arguments = {"bucket": claim}
            case "check":
                name = f"v{target.version}"
                arguments = {"type": "HTTP", "fqdn": "probe.example.net", "port": 80, "reference_name": name}
        # An attached address would pass it on to its instance, and leave a cycle when it is dropped.
        creates_first = target.creates_first and not target.instance
        lifecycle = Block(create_before_destroy=True) if creates_first else None
        tags = {"Name": f"{self._name}_{label}"}
        self._add(place, TYPES[target.kind][0], label, **arguments, tags=tags, lifecycle=lifecycle)
        if target.power:
            id = self._read(place, place, "aws_instance", label, "id")
            self._add(place, "aws_ec2_instance_state", label, instance_id=id, state=target.power)

    def _public_zone(self, label, zone):
        place, name, servers = zone.place, self._estate.full_name(zone.name), None
        if zone.servers:
            own = f"{zone.name.replace('.', '_')}_servers{zone.servers}"
            self._add("root", "aws_route53_delegation_set", own)
            servers = self._read(place, "root", "aws_route53_delegation_set", own, "id")
        lifecycle = Block(create_before_destroy=True) if zone.creates_first else None
        self._add(place, ZONE, label, name=name, delegation_set_id=servers, lifecycle=lifecycle)
        if not zone.name:
            return
        cut = {"zone_id": self._zone_id("root", self._estate.parent(label)), "name": name, "ttl": 300}
        stem = zone.name.replace(".", "_")
        servers = self._read("root", place, ZONE, label, "name_servers")
        self._add("root", RECORD, f"{stem}_ns", **cut, type="NS", records=servers)
        if zone.key:
            arn = f"arn:aws:kms:us-east-1:123456789012:key/{zone.key}"
            key = {"name": f"key{zone.key}", "key_management_service_arn": arn}
            own = f"{label}_key{zone.key}"
            self._add(place, KEY, own, hosted_zone_id=self._zone_id(place, label), **key)
            signed = self._read(place, place, KEY, own, "hosted_zone_id")
            self._add(place, "aws_route53_hosted_zone_dnssec", label, hosted_zone_id=signed)
            digest = self._read("root", place, KEY, own, "ds_record")
            self._add("root", RECORD, f"{stem}_ds", **cut, type="DS", records=[digest])

    def _private_zone(self, label, zone):
        inline = zone.vpcs[:1] if zone.associates else zone.vpcs
        tail = "".join(f'vpc {{ vpc_id = "{vpc}" }}\n' for vpc in inline)
        lifecycle = Block(ignore_changes=Raw("[vpc]")) if zone.associates else None
        self._add(zone.place, ZONE, label, tail, name=self._estate.full_name(zone.name), lifecycle=lifecycle)
        for vpc in zone.vpcs[len(inline) :]:
            id = self._zone_id(zone.place, label)
            self._add(
                zone.place, "aws_route53_zone_association", f"{label}_{vpc[-1]}", zone_id=id, vpc_id=vpc
            )

    def _record(self, label, record):
        estate, place = self._estate, record.place
        zone_id, value = self._zone_id(place, estate.zone_of(record)), self._value(record, record.to)
        arguments = {"zone_id": zone_id, "name": estate.full_name(record.name), "type": record.type}
        if record.kind == "alias":
            owner = zone_id if record.host is not None else ALIAS_ZONES[estate.targets[record.to].kind]
            arguments["alias"] = Block(name=value, zone_id=owner, evaluate_target_health=False)
        else:
            prefix = PREFIXES.get(record.kind)
            text = Raw(f'"{prefix}${{{expression(value)}}}"') if prefix else value
            arguments |= {"ttl": record.ttl, "records": [text]}
        if record.routing:
            policy, id = record.routing
            arguments |= {"set_identifier": id, f"{policy}_routing_policy": _setting(policy, id)}
        if record.check:
            arguments["health_check_id"] = self._value(record, record.check)
        elif record.foreign_check:
            arguments["health_check_id"] = record.foreign_check
        if record.is_deferred:
            self._add(place, "terraform_data", label, input="only")
            arguments["for_each"] = Raw(f"toset([terraform_data.{self._name}_{label}.output])")
        self._add(place, RECORD, label, **arguments)

    def _value(self, record, to):
        estate = self._estate
        if target := estate.targets.get(to):
            type, attribute = TYPES[target.kind]
            text = record.is_typed and self._typed(estate, to)
            return text or self._read(record.place, target.place, type, to, attribute)
        if record.host is None:
            return to
        hosts = [label for label in estate.hosts_of(record) if not estate.records[label].is_deferred]
        if hosts and not record.is_typed and not estate.is_stopped(estate.records[hosts[0]]):
            return self._read(record.place, estate.records[hosts[0]].place, RECORD, hosts[0], "fqdn")
        return estate.full_name(record.host)


def _setting(policy, id):
    if policy == "geolocation":
        return Block(country="*") if id == "any" else Block(continent=id)
    return Block(weight=1) if policy == "weighted" else Block(type=id)
