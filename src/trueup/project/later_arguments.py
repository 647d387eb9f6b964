"""Finds the native types whose blocks have arguments that only a later AWS provider can know."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from trueup.config.addresses import Mode, ProviderSource
from trueup.config.dynamic import Names, expand
from trueup.config.model import Config, Module, Resource
from trueup.config.schema import Schema
from trueup.diagnostics import Diagnostic, Error, Range, warning
from trueup.hcl.body import content
from trueup.hcl.syntax import Block, Body
from trueup.lang.evaluate import evaluate
from trueup.project.early_scope import EarlyScope
from trueup.values.ops import is_null

_Instances: TypeAlias = Sequence[tuple[EarlyScope, Names]]  # of one block, with what each sees


class LaterArgument(NamedTuple):
    """An argument or a nested block that the native schema lacks."""

    name: str
    range: Range


def later_arguments(config: Config, aws: ProviderSource) -> dict[tuple[Mode, str], LaterArgument]:
    """The first for each type, whatever its value."""
    from trueup.aws.route53.handlers.table import HANDLERS

    arguments: dict[tuple[Mode, str], LaterArgument] = {}
    for module in config.root.walk():
        for address, resource in module.resources.items():
            kind = address.mode, address.type
            if kind in HANDLERS and kind not in arguments and resource.provider.source.identity == aws:
                with suppress(Error):  # decoding reports it
                    if argument := next(_unknown(resource.body, HANDLERS[kind].schema), None):
                        arguments[kind] = argument
    return arguments


def without_unset(module: Module, scopes: Sequence[EarlyScope], aws: ProviderSource) -> Module:
    """Without the later arguments that are null in every instance, and the later blocks that make none.

    `scopes` are the module's instances. What cannot be evaluated stays, for a plan to report.
    """
    resources, children = dict(module.resources), dict(module.children)
    for address, resource in module.resources.items():
        if resource.provider.source.identity == aws:
            with suppress(Error, RecursionError):
                resources[address] = _resource_without_unset(resource, scopes)
    for name, child in module.children.items():
        with suppress(Error, RecursionError):
            children[name] = without_unset(child, [s for scope in scopes for s in scope.children(name)], aws)
    return replace(module, resources=resources, children=children)


def without_later(module: Module, aws: ProviderSource) -> Module:
    """Without any later argument, set or not. No plan may be made of the result."""
    from trueup.aws.route53.handlers.table import HANDLERS

    resources = dict(module.resources)
    for address, resource in module.resources.items():
        handler = HANDLERS.get((address.mode, address.type))
        if handler and resource.provider.source.identity == aws:
            with suppress(Error):  # with no instance to set it, every one is unset
                resources[address] = resource._replace(
                    body=_body_without_unset(resource.body, handler.schema, ())
                )
    children = {name: without_later(child, aws) for name, child in module.children.items()}
    return replace(module, resources=resources, children=children)


def notice(type: str, argument: LaterArgument, *, is_whole: bool) -> Diagnostic:
    """`is_whole` says that the provider serves the other native types too."""
    detail = f'trueup does not know "{argument.name}", so it hands every {type} to the installed provider.'
    if is_whole:
        detail += (
            " As with TRUEUP_NATIVE=0, the other Route 53 types go with them, and DNS changes are not "
            "checked, batched or kept in the history."
        )
    return warning(f"The AWS provider serves {type}", detail, argument.range)


def _unknown(body: Body, schema: Schema) -> Iterator[LaterArgument]:
    attributes, blocks = content(body, dict.fromkeys(schema.blocks, 0) | {"dynamic": 1})
    known = schema.type.attributes
    yield from (LaterArgument(name, each.range) for name, each in attributes.items() if name not in known)
    for block in blocks:
        name, bodies = block.type, [block.body]
        if name == "dynamic" and block.labels:
            name, bodies = block.labels[0], [inner.body for inner in content(block.body, {"content": 0})[1]]
        if name not in known:
            yield LaterArgument(name, block.range)
        elif name in schema.blocks:
            for inner in bodies:
                yield from _unknown(inner, schema.blocks[name].schema)


def _resource_without_unset(resource: Resource, scopes: Sequence[EarlyScope]) -> Resource:
    from trueup.aws.route53.handlers.table import HANDLERS

    handler = HANDLERS.get((resource.address.mode, resource.address.type))
    later = {argument.name for argument in _unknown(resource.body, handler.schema)} if handler else set()
    if not (handler and later) or any(later.intersection(path) for path in resource.lifecycle.ignore_changes):
        return resource
    instances = [(scope, names) for scope in scopes for names in scope.instances(resource)]
    return resource._replace(body=_body_without_unset(resource.body, handler.schema, instances))


def _body_without_unset(body: Body, schema: Schema, instances: _Instances) -> Body:
    attributes, blocks = content(body, dict.fromkeys(schema.blocks, 0) | {"dynamic": 1})
    known = schema.type.attributes
    kept = {
        name: attribute
        for name, attribute in attributes.items()
        if name in known or not all(is_null(evaluate(attribute.expression, *each)) for each in instances)
    }
    kept_blocks = (_block_without_unset(block, schema, instances) for block in blocks)
    return replace(body, attributes=kept, blocks=list(filter(None, kept_blocks)))


def _block_without_unset(block: Block, schema: Schema, instances: _Instances) -> Block | None:
    made = [(scope, inner) for scope, names in instances for _, inner, _ in expand(block, scope, names)]
    name = block.labels[0] if block.type == "dynamic" and block.labels else block.type
    if name not in schema.blocks:
        return block if made or name in schema.fields else None
    inner_schema = schema.blocks[name].schema
    if block.type != "dynamic":
        return replace(block, body=_body_without_unset(block.body, inner_schema, made))
    attributes, contents = content(block.body, {"content": 0})
    contents = [replace(each, body=_body_without_unset(each.body, inner_schema, made)) for each in contents]
    return replace(block, body=replace(block.body, attributes=attributes, blocks=contents))
