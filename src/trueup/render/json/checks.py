"""The `checks` part of a plan or a state in Terraform's JSON output format."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from trueup.config.addresses import Address, module_text
from trueup.config.parse_address import parse_address

_EPHEMERAL = re.compile(r"(?<![\w-])(?<!module\.)ephemeral\.(?=[\w-]+\.[\w-]+(\[.*\])?$)")


def checks_json(results: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """From results in the form of the state's `check_results`."""
    documents = []
    for result in sorted(results, key=lambda result: result["config_addr"]):
        kind, objects = result["object_kind"], result.get("objects") or ()
        document = {"address": _block(kind, result["config_addr"]), "status": result["status"]}
        if objects:
            document["instances"] = [_instance(o) for o in sorted(objects, key=lambda o: o["object_addr"])]
        documents.append(document)
    return documents


def _address(text: str) -> Address:
    """`var.x` and `output.x` have the form of a resource's address."""
    return parse_address(_EPHEMERAL.sub("", text))


def _block(kind: str, text: str) -> dict[str, Any]:
    address = _address(text)
    document = {"kind": "output_value" if kind == "output" else kind, "name": address.name}
    if kind == "resource":
        document |= {"mode": "ephemeral" if _EPHEMERAL.search(text) else address.mode, "type": address.type}
    if address.module:
        document["module"] = module_text(address.module)
    return {**document, "to_display": text}


def _instance(result: Mapping[str, Any]) -> dict[str, Any]:
    address = _address(result["object_addr"])
    place: dict[str, Any] = {"to_display": result["object_addr"]}
    if address.module:
        place["module"] = module_text(address.module)
    if address.key is not None:
        place["instance_key"] = address.key
    document = {"address": place, "status": result["status"]}
    if messages := result.get("failure_messages"):
        document["problems"] = [{"message": message} for message in sorted(messages)]
    return document
