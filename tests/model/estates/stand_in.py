"""A quick stand-in for the AWS provider, with the types that an estate uses and the limits that they have.

It serves from threads of the test's process. Its binary only says where, so a start costs nothing.
"""

import platform
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import msgpack

from tests.model.estates.cloud import TYPES, Cloud
from tests.support.tiny_provider.tiny_messages import CALLS, message
from trueup.sandbox.wire import AwsError

UNKNOWN = msgpack.ExtType(0, b"\0")
# Each process gives a link to the socket, as its caller deletes what it was given.
_SCRIPT = """#!/bin/sh
ln -s {socket} {socket}.$$
echo "1|6|unix|{socket}.$$|grpc|"
exec sleep 3600
"""
_NOT_TEXT = {
    "aliases": b'["set","string"]',
    "associate_public_ip_address": b'"bool"',
    "allocation_ids": b'["list","string"]',
    "filter": b'["list",["object",{"name":"string","values":["list","string"]}]]',
    "port": b'"number"',
    "tags": b'["map","string"]',
}


def _pack(value):
    return {"msgpack": msgpack.packb(value)}


def _unpack(value):
    return msgpack.unpackb(value.msgpack) if value.msgpack else None


def _schema(optional, computed=(), defaults=()):
    attributes = [
        {
            "name": name,
            "type": _NOT_TEXT.get(name, b'"string"'),
            "optional": name not in computed,
            "computed": name not in optional,
        }
        for name in (*optional, *computed, *defaults)
    ]
    return {"block": {"attributes": attributes}}


class StandIn:
    def __init__(self, aws, recorder, folder):
        self.cloud = Cloud(aws, recorder)
        self.plugins = folder
        self._sockets = tempfile.TemporaryDirectory()  # a test's own folder has too long a path
        socket = Path(self._sockets.name, "socket")
        handlers = {name: self._handler(name) for name in CALLS}
        self._server = grpc.server(
            ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler("tfplugin6.Provider", handlers)]
        )
        self._server.add_insecure_port(f"unix:{socket}")
        self._server.start()
        machine = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
        package = folder / "registry.terraform.io/hashicorp/aws/6.46.0" / f"{sys.platform}_{machine}"
        package.mkdir(parents=True)
        binary = package / "terraform-provider-aws_v6.46.0"
        binary.write_text(_SCRIPT.format(socket=socket))
        binary.chmod(0o755)

    def close(self):
        self._server.stop(0).wait()
        self._sockets.cleanup()

    def _handler(self, name):
        method, reply = getattr(self, name, lambda request: {}), message(f"{name}Reply")
        return grpc.unary_unary_rpc_method_handler(
            lambda request, context: reply(**method(request)).SerializeToString(),
            message(f"{name}Request").FromString,
        )

    def GetProviderSchema(self, request):
        return {
            "provider": _schema(["region"]),
            "resource_schemas": {
                name: _schema((*type.fixed, *type.changeable), ("id", *type.computed), type.defaults)
                for name, type in TYPES.items()
            },
            "data_source_schemas": {"aws_eips": _schema(["filter"], ["allocation_ids"])},
            "server_capabilities": {"get_provider_schema_optional": True},
        }

    def UpgradeResourceState(self, request):
        return {"upgraded_state": {"json": request.raw_state.json}}

    def ReadResource(self, request):
        return {"new_state": _pack(self.cloud.read(request.type_name, _unpack(request.current_state)))}

    def ReadDataSource(self, request):
        config = _unpack(request.config)
        [instance] = config["filter"][0]["values"]
        return {"state": _pack(config | {"allocation_ids": self.cloud.addresses_of(instance)})}

    def PlanResourceChange(self, request):
        type = TYPES[request.type_name]
        prior, new = _unpack(request.prior_state), _unpack(request.proposed_new_state)
        if new and not prior:
            new |= dict.fromkeys(("id", *type.computed), UNKNOWN) | type.defaults
        forced = [name for name in type.fixed if prior and new and prior[name] != new[name]]
        return {
            "planned_state": _pack(new),
            "requires_replace": [{"steps": [{"attribute_name": name}]} for name in forced],
            "legacy_type_system": True,
        }

    def ApplyResourceChange(self, request):
        type, prior, new = request.type_name, _unpack(request.prior_state), _unpack(request.planned_state)
        try:
            return {"new_state": _pack(self.cloud.apply(type, prior, new)), "legacy_type_system": True}
        except AwsError as error:
            left = prior and self.cloud.read(type, prior)
            return {"new_state": _pack(left), "diagnostics": [{"severity": 1, "summary": str(error)}]}
