"""The tiny provider with another type: a rack, whose slots it computes, and whose plan draws a ticket."""

import os

from tiny_provider import STRING, UNKNOWN, Tiny, attribute, log, pack, problem, schema, serve, unpack


class Racks(Tiny):
    def GetProviderSchema(self, request):
        slot = schema(attribute("label", STRING, "required"))["block"]
        rack = schema(
            attribute("name", STRING, "required"),
            attribute("ticket", STRING, "computed"),
            blocks=[
                {"type_name": "slot", "nesting": 2, "block": slot | {"computed": True}},
                {"type_name": "shelf", "nesting": 2, "block": slot},
            ],
        )
        return super().GetProviderSchema(request) | {"resource_schemas": {"tiny_rack": rack}}

    def GetResourceIdentitySchemas(self, request):
        return {}

    def ValidateResourceConfig(self, request):
        return {} if request.client_capabilities.computed_blocks_allowed else problem("No computed blocks")

    def UpgradeResourceState(self, request):
        return {"upgraded_state": {"json": request.raw_state.json}}

    def ReadResource(self, request):
        log("read", unpack(request.current_state)["name"])
        return {"new_state": request.current_state}

    def PlanResourceChange(self, request):
        prior, rack = unpack(request.prior_state), unpack(request.proposed_new_state)
        if not request.client_capabilities.store_planned_private:
            return problem("No planned private data")
        if rack is None:
            return {"planned_state": pack(None)}
        if unpack(request.config)["slot"] is None:
            rack["slot"] = prior["slot"] if prior else UNKNOWN
        if rack["name"] == "meddler":
            rack["shelf"] = [{"label": "unasked"}]
        rack["ticket"] = rack["ticket"] or request.planned_private.decode() or os.urandom(4).hex()
        return {"planned_state": pack(rack), "planned_private": rack["ticket"].encode()}

    def ApplyResourceChange(self, request):
        rack = unpack(request.planned_state)
        if rack and rack["slot"] == UNKNOWN:
            rack["slot"] = [{"label": "default"}]
        return {"new_state": pack(rack)}


if __name__ == "__main__":
    serve(Racks())
