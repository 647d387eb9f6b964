"""A provider that speaks protocol 6, and misbehaves on request.

Each tiny_thing is a file in the folder $TINY_FOLDER, beside a log of calls. Its `fault` argument picks
what goes wrong.
"""

import json
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import msgpack
from grpc_reflection.v1alpha import reflection
from tiny_messages import CALLS, POOL, message

FOLDER = Path(os.environ["TINY_FOLDER"])
UNKNOWN = msgpack.ExtType(0, b"\0")
STRING, NUMBER = b'"string"', b'"number"'
BLANK = {"id": None, "name": None, "size": None, "fault": None, "password": None, "rules": None, "note": []}


def attribute(name, type, *flags):
    kind = "type" if isinstance(type, bytes) else "nested_type"
    return {"name": name, kind: type, **dict.fromkeys(flags, True)}


def schema(*attributes, blocks=(), version=0):
    return {"version": version, "block": {"attributes": attributes, "block_types": blocks}}


def pack(value):
    return {"msgpack": msgpack.packb(value)}


def unpack(value):
    return msgpack.unpackb(value.msgpack) if value.msgpack else None


def identity(thing):
    return {"identity_data": pack({"name": thing["name"]})}


def problem(summary, *names, severity=1):
    path = {"steps": [{"attribute_name": name} for name in names]}
    return {"diagnostics": [{"severity": severity, "summary": summary, "attribute": path}]}


def log(*words):
    with open(FOLDER / "calls", "a") as file:
        file.write(" ".join(map(str, words)) + "\n")


def stored(name):
    return FOLDER / f"{name}.json"


class Tiny:
    token = None
    stopped = threading.Event()

    def GetProviderSchema(self, request):
        rule = [attribute("port", NUMBER, "required"), attribute("label", STRING, "optional", "computed")]
        note = {
            "type_name": "note",
            "nesting": 2,
            "block": schema(attribute("text", STRING, "required"))["block"],
        }
        thing = schema(
            attribute("id", STRING, "computed"),
            attribute("name", STRING, "required"),
            attribute("size", NUMBER, "optional"),
            attribute("fault", STRING, "optional"),
            attribute("password", STRING, "optional", "sensitive"),
            attribute("rules", {"attributes": rule, "nesting": 2}, "optional"),
            blocks=[note],
            version=1,
        )
        listing = schema(attribute("prefix", STRING, "required"), attribute("found", STRING, "computed"))
        join = {
            "parameters": [{"name": "separator", "type": STRING}],
            "variadic_parameter": {"name": "part", "type": STRING},
            "return": {"type": STRING},
        }
        return {
            "provider": schema(
                attribute("token", STRING, "optional"), attribute("region", STRING, "optional")
            ),
            "provider_meta": schema(attribute("module", STRING, "optional")),
            "resource_schemas": {"tiny_thing": thing},
            "data_source_schemas": {"tiny_things": listing},
            "functions": {"join": join},
            "server_capabilities": dict.fromkeys(
                ["plan_destroy", "get_provider_schema_optional", "move_resource_state"], True
            ),
        }

    def GetResourceIdentitySchemas(self, request):
        name = {"name": "name", "type": STRING, "required_for_import": True}
        return {"identity_schemas": {"tiny_thing": {"version": 1, "identity_attributes": [name]}}}

    def ValidateProviderConfig(self, request):
        return problem("No such region", "region") if unpack(request.config)["region"] == "moon" else {}

    def ValidateDataResourceConfig(self, request):
        return {}

    def ValidateResourceConfig(self, request):
        size = unpack(request.config)["size"]
        log("validate", size)
        if isinstance(size, int) and size < 0:
            return problem("Negative size", "size")
        return problem("Very large size", "size", severity=2) if size == 1000 else {}

    def ConfigureProvider(self, request):
        self.token = unpack(request.config)["token"]
        return {}

    def UpgradeResourceState(self, request):
        thing = json.loads(request.raw_state.json)
        if request.version == 0:
            thing["size"] = thing.pop("bytes")
        if thing.keys() - BLANK.keys():
            return problem("Unsupported attribute")
        return {"upgraded_state": pack(BLANK | thing)}

    def UpgradeResourceIdentity(self, request):
        return {"upgraded_identity": identity({"name": json.loads(request.raw_identity.json)["title"]})}

    def MoveResourceState(self, request):
        name = json.loads(request.source_state.json)["triggers"]["name"]
        return {"target_state": pack(BLANK | {"name": name})}

    def ReadResource(self, request):
        thing = unpack(request.current_state)
        if thing["fault"] == "unreadable":
            return problem("Cannot read") | {"new_state": pack(None)}
        if not stored(thing["name"]).exists():
            return {"new_state": pack(None)}
        thing = json.loads(stored(thing["name"]).read_text())
        return {"new_state": pack(thing), "private": request.private, "new_identity": identity(thing)}

    def PlanResourceChange(self, request):
        prior, thing = unpack(request.prior_state), unpack(request.proposed_new_state)
        if thing is None:
            return {"planned_state": pack(None), "planned_private": request.prior_private + b" doomed"}
        if prior is None:
            thing["id"] = UNKNOWN
        for rule in thing["rules"] or ():
            rule["label"] = rule["label"] or UNKNOWN
        if thing["fault"] == "stray":
            thing["size"] = 99
        return {
            "planned_state": pack(thing),
            "planned_private": request.prior_private or b"planned",
            "requires_replace": [{"steps": [{"attribute_name": "name"}]}],
            "planned_identity": identity(prior) if prior else None,
        }

    def ApplyResourceChange(self, request):
        prior, thing = unpack(request.prior_state), unpack(request.planned_state)
        verb = "delete" if thing is None else "update" if prior else "create"
        name, fault = (thing or prior)["name"], (thing or prior)["fault"]
        meta = unpack(request.provider_meta) or {}
        log(verb, name, request.planned_private.decode(), *filter(None, meta.values()))
        if self.token:
            log("token", self.token)
        if fault == "echo":
            return problem(f"Cannot take {thing['note']}") | {"new_state": pack(None)}
        while fault == "slow" and not (FOLDER / "go").exists():
            time.sleep(0.02)
        if fault == "stoppable":
            self.stopped.wait()
            return problem("Cancelled") | {"new_state": pack(thing | {"id": "begun"})}
        if fault == "crash":
            print('{"@level":"debug","body":"logged-body"}', file=sys.stderr)
            print(f"panic: lost my mind over {self.token}", file=sys.stderr, flush=True)
            os._exit(2)
        if fault == "refuse" or (thing is None and (FOLDER / "stuck").exists()):
            return problem("Refused") | {"new_state": pack(None)}
        if thing is None or fault == "nothing":
            stored(name).unlink(missing_ok=True)
            return {"new_state": pack(None)}
        thing["id"] = f"id-{name}"
        for rule in thing["rules"] or ():
            rule["label"] = f"port {rule['port']}" if rule["label"] == UNKNOWN else rule["label"]
        if fault == "contradict":
            thing["size"] = 99
        stored(name).write_text(json.dumps(thing))
        if fault == "unknown":
            thing["id"] = UNKNOWN
        reply = {"new_state": pack(thing), "private": b"applied", "new_identity": identity(thing)}
        return reply | (problem("Half done") if fault == "partial" else {})

    def ImportResourceState(self, request):
        thing = BLANK | {"name": request.id or unpack(request.identity.identity_data)["name"]}
        return {"imported_resources": [{"type_name": request.type_name, "state": pack(thing)}]}

    def ReadDataSource(self, request):
        config = unpack(request.config)
        names = sorted(path.stem for path in FOLDER.glob(f"{config['prefix']}*.json"))
        return {"state": pack(config | {"found": ",".join(names)})}

    def StopProvider(self, request):
        self.stopped.set()
        return {}

    def CallFunction(self, request):
        separator, *parts = map(unpack, request.arguments)
        return {"result": pack(separator.join(parts))} if parts else {"error": {"text": "nothing to join"}}


def serve(tiny):
    def handler(name):
        def answer(request, context):
            log(name)
            return message(f"{name}Reply")(**getattr(tiny, name)(request)).SerializeToString()

        return grpc.unary_unary_rpc_method_handler(answer, message(f"{name}Request").FromString)

    def end(request, context):
        if number := os.environ.get("TINY_SIGNAL_AT_END"):  # sent to whoever waits for this very call
            log("signal")
            os.kill(os.getppid(), int(number))
            time.sleep(600)
        os._exit(0)

    shutdown = {"Shutdown": grpc.unary_unary_rpc_method_handler(end)}
    server = grpc.server(
        ThreadPoolExecutor(32),
        [
            grpc.method_handlers_generic_handler(
                "tfplugin6.Provider", {name: handler(name) for name in CALLS}
            ),
            grpc.method_handlers_generic_handler("plugin.GRPCController", shutdown),
        ],
    )
    if "TINY_NO_REFLECTION" not in os.environ:
        reflection.enable_server_reflection(["tfplugin6.Provider"], server, POOL)
    socket = os.path.join(os.environ.get("PLUGIN_UNIX_SOCKET_DIR", FOLDER), f"tiny{os.getpid()}")
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    log("start", os.getpid())
    print(f"1|6|unix|{socket}|grpc|", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    serve(Tiny())
