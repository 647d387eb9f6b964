"""The part of plugin protocol 6 that the tiny provider speaks, as message classes."""

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# Fields are NAME:TYPE, numbered in order. `-` skips a number, `*` repeats, and `=` makes a map by string.
MESSAGES = {
    "Empty": "",
    "Value": "msgpack:bytes json:bytes",
    "Step": "attribute_name:string element_key_string:string element_key_int:int64",
    "Path": "steps:*Step",
    "Diagnostic": "severity:int32 summary:string detail:string attribute:Path",
    "Raw": "json:bytes",
    "Identity": "identity_data:Value",
    "Schema": "version:int64 block:Block",
    "Block": "- attributes:*Attribute block_types:*NestedBlock - - - - computed:bool",
    "Attribute": "name:string type:bytes - required:bool optional:bool computed:bool sensitive:bool - - "
    "nested_type:Object write_only:bool",
    "NestedBlock": "type_name:string block:Block nesting:int32 min_items:int64 max_items:int64",
    "Object": "attributes:*Attribute - nesting:int32",
    "Capabilities": "plan_destroy:bool get_provider_schema_optional:bool move_resource_state:bool",
    "ClientCapabilities": "- write_only_attributes_allowed:bool store_planned_private:bool "
    "computed_blocks_allowed:bool",
    "Timestamp": "seconds:int64 nanos:int32",
    "Parameter": "name:string type:bytes allow_null_value:bool allow_unknown_values:bool",
    "Return": "type:bytes",
    "Function": "parameters:*Parameter variadic_parameter:Parameter return:Return",
    "FunctionError": "text:string",
    "IdentityAttribute": "name:string type:bytes required_for_import:bool",
    "IdentitySchema": "version:int64 identity_attributes:*IdentityAttribute",
    "Imported": "type_name:string state:Value private:bytes identity:Identity",
}
CALLS = {
    "GetProviderSchema": (
        "",
        "provider:Schema resource_schemas:=Schema data_source_schemas:=Schema diagnostics:*Diagnostic "
        "provider_meta:Schema server_capabilities:Capabilities functions:=Function "
        "ephemeral_resource_schemas:=Schema",
    ),
    "GetResourceIdentitySchemas": ("", "identity_schemas:=IdentitySchema"),
    "ValidateProviderConfig": ("config:Value", "- diagnostics:*Diagnostic"),
    "ValidateResourceConfig": (
        "type_name:string config:Value client_capabilities:ClientCapabilities",
        "diagnostics:*Diagnostic",
    ),
    "ValidateDataResourceConfig": ("type_name:string config:Value", "diagnostics:*Diagnostic"),
    "ConfigureProvider": ("terraform_version:string config:Value", "diagnostics:*Diagnostic"),
    "UpgradeResourceState": (
        "type_name:string version:int64 raw_state:Raw",
        "upgraded_state:Value diagnostics:*Diagnostic",
    ),
    "UpgradeResourceIdentity": (
        "type_name:string version:int64 raw_identity:Raw",
        "upgraded_identity:Identity diagnostics:*Diagnostic",
    ),
    "ReadResource": (
        "type_name:string current_state:Value private:bytes provider_meta:Value - current_identity:Identity",
        "new_state:Value diagnostics:*Diagnostic private:bytes - new_identity:Identity",
    ),
    "PlanResourceChange": (
        "type_name:string prior_state:Value proposed_new_state:Value config:Value prior_private:bytes "
        "provider_meta:Value client_capabilities:ClientCapabilities prior_identity:Identity "
        "planned_private:bytes",
        "planned_state:Value requires_replace:*Path planned_private:bytes diagnostics:*Diagnostic "
        "legacy_type_system:bool - planned_identity:Identity",
    ),
    "ApplyResourceChange": (
        "type_name:string prior_state:Value planned_state:Value config:Value planned_private:bytes "
        "provider_meta:Value planned_identity:Identity",
        "new_state:Value private:bytes diagnostics:*Diagnostic legacy_type_system:bool new_identity:Identity",
    ),
    "ImportResourceState": (
        "type_name:string id:string - identity:Identity",
        "imported_resources:*Imported diagnostics:*Diagnostic",
    ),
    "MoveResourceState": (
        "source_provider_address:string source_type_name:string source_schema_version:int64 source_state:Raw",
        "target_state:Value diagnostics:*Diagnostic target_private:bytes",
    ),
    "ReadDataSource": (
        "type_name:string config:Value provider_meta:Value",
        "state:Value diagnostics:*Diagnostic",
    ),
    "StopProvider": ("", ""),
    "ValidateEphemeralResourceConfig": ("type_name:string config:Value", "diagnostics:*Diagnostic"),
    "OpenEphemeralResource": (
        "type_name:string config:Value",
        "diagnostics:*Diagnostic renew_at:Timestamp result:Value private:bytes",
    ),
    "RenewEphemeralResource": (
        "type_name:string private:bytes",
        "diagnostics:*Diagnostic renew_at:Timestamp private:bytes",
    ),
    "CloseEphemeralResource": ("type_name:string private:bytes", "diagnostics:*Diagnostic"),
    "CallFunction": ("name:string arguments:*Value", "result:Value error:FunctionError"),
}
Field = descriptor_pb2.FieldDescriptorProto


def _describe(message, fields):
    for number, text in enumerate(fields.split(), 1):
        if text == "-":
            continue
        name, kind = text.split(":")
        label = Field.LABEL_REPEATED if kind[0] in "*=" else Field.LABEL_OPTIONAL
        field = message.field.add(name=name, number=number, label=label)
        if kind[0] == "=":
            entry = message.nested_type.add(name=name.title().replace("_", "") + "Entry")
            entry.options.map_entry = True
            _describe(entry, f"key:string value:{kind[1:]}")
            kind = f"{message.name}.{entry.name}"
        if kind.islower():
            field.type = Field.Type.Value(f"TYPE_{kind.upper()}")
        else:
            field.type, field.type_name = Field.TYPE_MESSAGE, f".tfplugin6.{kind.lstrip('*')}"
        if message.name == "Step":
            field.oneof_index = 0
    if message.name == "Step":
        message.oneof_decl.add(name="selector")


def _pool():
    file = descriptor_pb2.FileDescriptorProto(name="tiny.proto", package="tfplugin6", syntax="proto3")
    for name, fields in MESSAGES.items():
        _describe(file.message_type.add(name=name), fields)
    service = file.service.add(name="Provider")
    for name, (request, reply) in CALLS.items():
        _describe(file.message_type.add(name=f"{name}Request"), request)
        _describe(file.message_type.add(name=f"{name}Reply"), reply)
        service.method.add(name=name, input_type=f"{name}Request", output_type=f"{name}Reply")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


POOL = _pool()


def message(name):
    return message_factory.GetMessageClass(POOL.FindMessageTypeByName(f"tfplugin6.{name}"))
