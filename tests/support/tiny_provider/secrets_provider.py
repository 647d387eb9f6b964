"""The tiny provider with other types: an ephemeral token, and a safe with write-only arguments."""

import os
import sys
import time

from tiny_provider import (
    FOLDER,
    NUMBER,
    STRING,
    UNKNOWN,
    Tiny,
    attribute,
    log,
    pack,
    problem,
    schema,
    serve,
    unpack,
)


class Secrets(Tiny):
    def GetProviderSchema(self, request):
        drawer = schema(
            attribute("pin_wo", STRING, "optional", "write_only"), attribute("label", STRING, "optional")
        )
        safe = schema(
            attribute("id", STRING, "computed"),
            attribute("name", STRING, "required"),
            attribute("key_wo", STRING, "optional", "write_only"),
            attribute("version", NUMBER, "optional"),
            attribute("fault", STRING, "optional"),
            blocks=[{"type_name": "drawer", "nesting": 2, "block": drawer["block"]}],
        )
        token = schema(
            attribute("name", STRING, "required"),
            attribute("fault", STRING, "optional"),
            attribute("value", STRING, "computed"),
        )
        return super().GetProviderSchema(request) | {
            "resource_schemas": {"tiny_safe": safe},
            "ephemeral_resource_schemas": {"tiny_token": token},
        }

    def GetResourceIdentitySchemas(self, request):
        return {}

    def ConfigureProvider(self, request):
        super().ConfigureProvider(request)
        print(f"[DEBUG] configured with {unpack(request.config)}", file=sys.stderr, flush=True)
        return {}

    def ValidateResourceConfig(self, request):
        is_allowed = request.client_capabilities.write_only_attributes_allowed
        return (
            problem("Write-only is not allowed")
            if unpack(request.config)["key_wo"] and not is_allowed
            else {}
        )

    def UpgradeResourceState(self, request):
        return {"upgraded_state": {"json": request.raw_state.json}}

    def ReadResource(self, request):
        return {"new_state": request.current_state}

    def PlanResourceChange(self, request):
        prior, safe = unpack(request.prior_state), unpack(request.proposed_new_state)
        if safe and safe["fault"] != "keep":
            safe |= {"key_wo": None, "drawer": [each | {"pin_wo": None} for each in safe["drawer"]]}
        forced = [{"steps": [{"attribute_name": "key_wo"}]}] if safe and safe["fault"] == "rekey" else []
        return {
            "planned_state": pack(safe and safe | {"id": prior["id"] if prior else UNKNOWN}),
            "requires_replace": forced,
        }

    def ApplyResourceChange(self, request):
        prior, safe, config = map(unpack, (request.prior_state, request.planned_state, request.config))
        if safe is None:
            log("delete", prior["name"], self.token)
            return {"new_state": pack(None)}
        pins = [each["pin_wo"] for each in config["drawer"]]
        log("update" if prior else "create", safe["name"], config["key_wo"], *pins, self.token)
        print(f"[DEBUG] writing {config}", file=sys.stderr, flush=True)
        if safe["fault"] == "echo":
            return problem(f"Cannot take {config['key_wo']}") | {"new_state": pack(None)}
        while safe["fault"] == "slow" and not (FOLDER / "go").exists():
            time.sleep(0.02)
        return {
            "new_state": pack((config if safe["fault"] == "keep" else safe) | {"id": f"id-{safe['name']}"})
        }

    def ValidateEphemeralResourceConfig(self, request):
        return problem("Empty name", "name") if unpack(request.config)["name"] == "" else {}

    def OpenEphemeralResource(self, request):
        token = unpack(request.config)
        if token["fault"] == "refuse":
            return problem("Cannot open")
        value = f"hush-{os.urandom(4).hex()}"
        log("open", token["name"], value)
        return {
            "result": pack(token | {"value": value}),
            "private": f"{token['name']} {token['fault']}".encode(),
            "renew_at": {"seconds": int(time.time())} if token["fault"] == "short" else None,
        }

    def RenewEphemeralResource(self, request):
        name = request.private.decode().split()[0]
        log("renew", name)
        return {"private": f"{name} renewed".encode()}

    def CloseEphemeralResource(self, request):
        log("close", request.private.decode())
        return problem("Cannot close") if request.private.endswith(b"stuck") else {}


if __name__ == "__main__":
    serve(Secrets())
