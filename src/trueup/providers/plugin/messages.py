"""The plugin protocol's messages, for a provider that does not describe its own by gRPC reflection.

A message is written as its fields, numbered from 1, each as `name:type`. A `-` skips a number, `*type` is a
list, and `=type` is a map with string keys. Calls go by their names in protocol 6.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool

_ATTRIBUTE = (
    "name:string type:bytes - required:bool optional:bool computed:bool sensitive:bool - deprecated:bool"
)
_ATTRIBUTES = {5: f"{_ATTRIBUTE} write_only:bool", 6: f"{_ATTRIBUTE} nested_type:Object write_only:bool"}
_MESSAGES = {
    "Block": "- attributes:*Attribute block_types:*NestedBlock - - - - computed:bool",
    "ClientCapabilities": "deferral_allowed:bool write_only_attributes_allowed:bool "
    "store_planned_private:bool computed_blocks_allowed:bool",
    "Diagnostic": "severity:int32 summary:string detail:string attribute:Path",
    "Function": "parameters:*Parameter variadic_parameter:Parameter return:Return",
    "FunctionError": "text:string",
    "Identity": "identity_data:Value",
    "IdentityAttribute": "name:string type:bytes required_for_import:bool",
    "IdentitySchema": "version:int64 identity_attributes:*IdentityAttribute",
    "Imported": "type_name:string state:Value private:bytes identity:Identity",
    "NestedBlock": "type_name:string block:Block nesting:int32 min_items:int64 max_items:int64",
    "Object": "attributes:*Attribute - nesting:int32",
    "Parameter": "name:string type:bytes allow_null_value:bool allow_unknown_values:bool",
    "Path": "steps:*Step",
    "RawState": "json:bytes flatmap:=string",
    "Return": "type:bytes",
    "Schema": "version:int64 block:Block",
    "ServerCapabilities": "plan_destroy:bool get_provider_schema_optional:bool move_resource_state:bool",
    "Step": "attribute_name:string element_key_string:string element_key_int:int64",
    "Timestamp": "seconds:int64 nanos:int32",
    "Value": "msgpack:bytes json:bytes",
}
_SAID, _CAN = "diagnostics:*Diagnostic", "client_capabilities:ClientCapabilities"
_CALLS = {
    "ApplyResourceChange": (
        "type_name:string prior_state:Value planned_state:Value config:Value planned_private:bytes "
        "provider_meta:Value planned_identity:Identity",
        f"new_state:Value private:bytes {_SAID} legacy_type_system:bool new_identity:Identity",
    ),
    "CallFunction": ("name:string arguments:*Value", "result:Value error:FunctionError"),
    "CloseEphemeralResource": ("type_name:string private:bytes", _SAID),
    "ConfigureProvider": (f"terraform_version:string config:Value {_CAN}", _SAID),
    "GetProviderSchema": (
        "",
        f"provider:Schema resource_schemas:=Schema data_source_schemas:=Schema {_SAID} provider_meta:Schema "
        "server_capabilities:ServerCapabilities functions:=Function ephemeral_resource_schemas:=Schema",
    ),
    "GetResourceIdentitySchemas": ("", f"identity_schemas:=IdentitySchema {_SAID}"),
    "ImportResourceState": (
        f"type_name:string id:string {_CAN} identity:Identity",
        f"imported_resources:*Imported {_SAID}",
    ),
    "MoveResourceState": (
        "source_provider_address:string source_type_name:string source_schema_version:int64 "
        "source_state:RawState target_type_name:string source_private:bytes source_identity:RawState "
        "source_identity_schema_version:int64",
        f"target_state:Value {_SAID} target_private:bytes target_identity:Identity",
    ),
    "OpenEphemeralResource": (
        f"type_name:string config:Value {_CAN}",
        f"{_SAID} renew_at:Timestamp result:Value private:bytes",
    ),
    "PlanResourceChange": (
        "type_name:string prior_state:Value proposed_new_state:Value config:Value prior_private:bytes "
        f"provider_meta:Value {_CAN} prior_identity:Identity planned_private:bytes",
        f"planned_state:Value requires_replace:*Path planned_private:bytes {_SAID} legacy_type_system:bool - "
        "planned_identity:Identity",
    ),
    "ReadDataSource": (f"type_name:string config:Value provider_meta:Value {_CAN}", f"state:Value {_SAID}"),
    "ReadResource": (
        f"type_name:string current_state:Value private:bytes provider_meta:Value {_CAN} "
        "current_identity:Identity",
        f"new_state:Value {_SAID} private:bytes - new_identity:Identity",
    ),
    "RenewEphemeralResource": ("type_name:string private:bytes", f"{_SAID} renew_at:Timestamp private:bytes"),
    "StopProvider": ("", ""),
    "UpgradeResourceIdentity": (
        "type_name:string version:int64 raw_identity:RawState",
        f"upgraded_identity:Identity {_SAID}",
    ),
    "UpgradeResourceState": (
        "type_name:string version:int64 raw_state:RawState",
        f"upgraded_state:Value {_SAID}",
    ),
    "ValidateDataResourceConfig": ("type_name:string config:Value", _SAID),
    "ValidateEphemeralResourceConfig": ("type_name:string config:Value", _SAID),
    "ValidateProviderConfig": ("config:Value", f"- {_SAID}"),
    "ValidateResourceConfig": (f"type_name:string config:Value {_CAN}", _SAID),
}
_PROTOCOL_5_NAMES: Mapping[str, str] = {
    "ConfigureProvider": "Configure",
    "GetProviderSchema": "GetSchema",
    "StopProvider": "Stop",
    "ValidateDataResourceConfig": "ValidateDataSourceConfig",
    "ValidateProviderConfig": "PrepareProviderConfig",
    "ValidateResourceConfig": "ValidateResourceTypeConfig",
}
_Field = descriptor_pb2.FieldDescriptorProto


def call_name(name: str, protocol: int) -> str:
    return _PROTOCOL_5_NAMES.get(name, name) if protocol == 5 else name


def known_service(protocol: int) -> Any:
    """The descriptor of the `Provider` service."""
    package = f"tfplugin{protocol}"
    file = descriptor_pb2.FileDescriptorProto(name=f"{package}.proto", package=package, syntax="proto3")
    for name, fields in (_MESSAGES | {"Attribute": _ATTRIBUTES[protocol]}).items():
        _describe(file.message_type.add(name=name), fields)
    service = file.service.add(name="Provider")
    for name, (request, reply) in _CALLS.items():
        _describe(file.message_type.add(name=f"{name}Request"), request)
        _describe(file.message_type.add(name=f"{name}Reply"), reply)
        service.method.add(
            name=call_name(name, protocol), input_type=f"{name}Request", output_type=f"{name}Reply"
        )
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool.FindServiceByName(f"{package}.Provider")


def _describe(message: Any, fields: str) -> None:
    for number, text in enumerate(fields.split(), 1):
        if text == "-":
            continue
        name, type = text.split(":")
        label = _Field.LABEL_REPEATED if type[0] in "*=" else _Field.LABEL_OPTIONAL
        field = message.field.add(name=name, number=number, label=label)
        if type[0] == "=":
            entry = message.nested_type.add(name=name.title().replace("_", "") + "Entry")
            entry.options.map_entry = True
            _describe(entry, f"key:string value:{type[1:]}")
            type = entry.name
        if type.islower():
            field.type = _Field.Type.Value(f"TYPE_{type.upper()}")
        else:
            field.type, field.type_name = _Field.TYPE_MESSAGE, type.lstrip("*")
    if message.name == "Step":  # a step sets exactly one of its fields
        message.oneof_decl.add(name="selector")
        for field in message.field:
            field.oneof_index = 0
