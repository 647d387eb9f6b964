"""The `configuration` part of a plan in Terraform's JSON output format."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TypeAlias

from trueup.config.addresses import ModulePath, ProviderAddress, ProviderSource, ResourceAddress, key_text
from trueup.config.model import Config, Module, ModuleCall, Resource
from trueup.config.schema import Schema
from trueup.diagnostics import Error
from trueup.hcl.body import content
from trueup.hcl.syntax import Body, Call, Expression, Steps
from trueup.hcl.walk import children
from trueup.lang.evaluate import evaluate
from trueup.lang.references import references
from trueup.lang.scope import Reference, StaticScope
from trueup.render.json.state import Document, without_empty
from trueup.values.json import plain_json

BlockSchemas: TypeAlias = Mapping[ResourceAddress, Schema]  # of the blocks that have instances


def config_json(config: Config, schemas: BlockSchemas) -> Document:
    providers = {
        _provider_key(address, module): _provider(address, module)
        for user in config.root.walk()
        for address, module in (_home(address, user.path, config.root) for address in _mentioned(user))
    }
    return without_empty({"provider_config": providers}) | {
        "root_module": _module(config.root, config.root, schemas)
    }


def _mentioned(module: Module) -> list[ProviderAddress]:
    return [
        *module.providers,
        *dict.fromkeys(
            resource.provider for resource in (*module.resources.values(), *module.ephemerals.values())
        ),
        *(ProviderAddress((), requirement.source) for requirement in module.requirements.values()),
    ]


def _home(address: ProviderAddress, user: ModulePath, root: Module) -> tuple[ProviderAddress, Module]:
    """A provider with no block is listed under the outermost module that mentions it."""
    module = root
    for name in address.module or user:
        if not address.module and address.identity in (other.identity for other in _mentioned(module)):
            break
        module = module.children[name]
    return address.identity._replace(module=module.path), module


def _local_name(source: ProviderSource, module: Module) -> str:
    names = (name for name, r in module.requirements.items() if r.source.identity == source.identity)
    return next(names, source.name)


def _module_text(path: ModulePath) -> str:
    return ".".join(f"module.{name}" for name in path)


def _provider_key(address: ProviderAddress, module: Module) -> str:
    name = _local_name(address.source, module) + (f".{address.alias}" if address.alias else "")
    return f"{_module_text(address.module)}:{name}" if address.module else name


def _provider(address: ProviderAddress, module: Module) -> Document:
    name = _local_name(address.source, module)
    requirement = module.requirements.get(name)
    block = next((block for a, block in module.providers.items() if a.identity == address), None)
    return without_empty(
        {
            "name": name,
            "full_name": str(address.source),
            "alias": address.alias,
            "version_constraint": requirement and ", ".join(requirement.constraints),
            "module_address": _module_text(address.module),
            "expressions": block and _body(block.body, None),
        }
    )


def _module(module: Module, root: Module, schemas: BlockSchemas) -> Document:
    keys = {address: _provider_key(*_home(address, module.path, root)) for address in _mentioned(module)}
    outputs = {
        name: {"expression": _expression(o.value)}
        | without_empty(
            {"sensitive": o.sensitive, "depends_on": _names(o.depends_on), "description": o.description}
        )
        for name, o in sorted(module.outputs.items())
    }
    variables = {
        name: ({} if v.required else {"default": plain_json(v.default)})
        | without_empty({"description": v.description, "sensitive": v.sensitive})
        for name, v in sorted(module.variables.items())
    }
    resources = [
        _resource(r, keys[r.provider], schemas.get(r.address))
        for r in sorted(module.resources.values(), key=lambda r: (r.address.mode == "data", str(r.address)))
    ]
    calls = {
        name: _call(call) | {"module": _module(module.children[name], root, schemas)}
        for name, call in sorted(module.calls.items())
    }
    return without_empty(
        {"outputs": outputs, "resources": resources, "module_calls": calls, "variables": variables}
    )


def _resource(resource: Resource, provider_key: str, schema: Schema | None) -> Document:
    address = resource.address
    provisioners = [{"type": p.type, "expressions": _body(p.body, None)} for p in resource.provisioners]
    return {
        "address": str(address._replace(module=())),
        "mode": address.mode,
        "type": address.type,
        "name": address.name,
        "provider_config_key": provider_key,
        **without_empty({"provisioners": provisioners, "expressions": _body(resource.body, schema)}),
        "schema_version": schema.version if schema else 0,
        **_meta_arguments(resource),
    }


def _call(call: ModuleCall) -> Document:
    expressions = {name: _expression(value) for name, value in sorted(call.arguments.items())}
    given = {"source": call.source, "expressions": expressions, "version_constraint": call.version}
    return without_empty(given) | _meta_arguments(call)


def _meta_arguments(block: Resource | ModuleCall) -> Document:
    return without_empty(
        {
            "count_expression": block.count_ and _expression(block.count_),
            "for_each_expression": block.for_each and _expression(block.for_each),
            "depends_on": _names(block.depends_on),
        }
    )


def _body(body: Body, schema: Schema | None) -> Document:
    known = schema.blocks if schema else {}
    labels = {name: int(nested.nesting == "map") for name, nested in known.items()}
    attributes, blocks = content(body, labels | {"dynamic": 1})
    document: Document = {name: _expression(a.expression) for name, a in sorted(attributes.items())}
    for block in blocks:
        if block.type == "dynamic":  # the format has no way to say it
            continue
        nested = known.get(block.type)
        inner = _body(block.body, nested.schema if nested else None)
        if block.labels:
            document.setdefault(block.type, {})[block.labels[0]] = inner
        elif nested and nested.nesting in ("single", "group"):
            document[block.type] = inner
        else:
            document.setdefault(block.type, []).append(inner)
    return document


def _expression(expression: Expression) -> Document:
    if referenced := references(expression):
        return {"references": [name for reference in referenced for name in _prefixes(reference.steps)]}
    if not _has_call(expression):
        with suppress(Error):
            return {"constant_value": plain_json(evaluate(expression, StaticScope()))}
    return {}


def _has_call(expression: Expression) -> bool:
    return isinstance(expression, Call) or any(map(_has_call, children(expression)))


def _names(referenced: Iterable[Reference]) -> list[str]:
    return [_prefixes(reference.steps)[0] for reference in referenced]


def _prefixes(steps: Steps) -> list[str]:
    """The reference, then each shorter one down to the thing that it names."""
    shortest = {"data": 3, "ephemeral": 3, "self": 1}.get(str(steps[0]), 2)
    texts = [str(steps[0])]
    for step in steps[1:]:
        if step is None:
            break
        is_name = isinstance(step, str) and step.replace("-", "_").isidentifier()
        texts.append(texts[-1] + (f".{step}" if is_name else key_text(step)))
    return texts[min(shortest, len(texts)) - 1 :][::-1]
