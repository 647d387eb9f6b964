"""The blocks that change what the state holds: `moved`, `removed` and `import`."""

from __future__ import annotations

from trueup.config.addresses import Key, ResourceAddress, Target, module_path
from trueup.config.arguments import Arguments, Problems, provider_name
from trueup.config.blocks.provisioners import read_provisioners
from trueup.config.model import Import, Module, Moved, Removed, Resource
from trueup.config.modules.provider_wiring import Wiring
from trueup.config.parse_address import target_of
from trueup.diagnostics import Error
from trueup.hcl.static import as_traversal
from trueup.hcl.syntax import Block, Call, Expression, Literal
from trueup.hcl.walk import children
from trueup.lang.references import references


def read_moved(report: Problems, block: Block) -> Moved:
    arguments = Arguments(report, block, ("from", "to"))
    source, destination = (target_of(arguments.require(end), _literal_key) for end in ("from", "to"))
    if (source.resource and source.resource[0]) != (destination.resource and destination.resource[0]):
        detail = '"from" and "to" must both be modules, both resources or both data sources.'
        raise Error('Invalid "moved" addresses', detail, block.range)
    return Moved(block.range, source, destination)


def read_removed(report: Problems, block: Block, module: Module) -> Removed:
    arguments = Arguments(report, block, ("from",), {"lifecycle": 0, "provisioner": 1, "connection": 0})
    target = target_of(arguments.require("from"), _no_key)
    if target.resource and target.resource[0] == "data":
        raise Error("Data source address not allowed", "Just delete the data block.", block.range)
    if declared := (_resource(module, target) if target.resource else _module(module, target)):
        kind = "resource" if isinstance(declared, Resource) else "module"
        detail = f"{target} is still declared. Delete its block, or this one."
        raise Error(f"Removed {kind} still exists", detail, block.range)
    written = arguments.one("lifecycle")
    lifecycle = Arguments(report, written, ("destroy",)) if written else None
    destroy = lifecycle.flag("destroy") if lifecycle and lifecycle.get("destroy") else None
    provisioners = read_provisioners(arguments)
    for provisioner in provisioners:
        if provisioner.when != "destroy" or not target.resource:
            detail = "A removed block takes provisioners only for a resource, and only with when = destroy."
            report.error("Invalid provisioner block", detail, provisioner.range)
    return Removed(block.range, target, destroy, provisioners)


def read_import(report: Problems, block: Block, module: Module, wiring: Wiring) -> Import:
    arguments = Arguments(report, block, ("to", "id", "identity", "for_each", "provider"))
    to, id, identity = arguments.require("to"), arguments.get("id"), arguments.get("identity")
    if (id is None) == (identity is None):
        raise Error("Invalid import block", 'Give either "id" or "identity".', block.range)
    target = target_of(to, lambda key: 0)
    if target.resource is None or target.resource[0] == "data":
        raise Error("Invalid import address", "Only a managed resource can be imported.", to.range)
    _check_keys(report, to, is_repeated=arguments.get("for_each") is not None)
    address = ResourceAddress(module.path + module_path(target.module), *target.resource)
    resource = _resource(module, target)
    # A module that is called but was not read may well hold it.
    unread = bool(target.module) and target.module[0][0] in module.calls.keys() - module.children.keys()
    if resource is None and not unread:
        detail = f"{address} is not declared. Write its resource block first."
        raise Error("Configuration for import target does not exist", detail, to.range)
    chosen = arguments.get("provider")
    if chosen and target.module:
        detail = "A resource in a module gets its provider from the module block. Remove this argument."
        report.forbid("Invalid import provider argument", detail, chosen.range)
    if (
        chosen
        and resource
        and wiring.resolve(provider_name(report, chosen), chosen.range) != resource.provider
    ):
        detail = f"{address} uses another provider configuration. Set the provider in the resource block."
        raise Error("Invalid import provider argument", detail, chosen.range)
    return Import(block.range, address, to, id, identity, arguments.get("for_each"), module.path)


def _check_keys(report: Problems, to: Expression, *, is_repeated: bool) -> None:
    _, steps = as_traversal(to) or ("", ())
    for key in (step for step in steps if isinstance(step, Expression)):
        if not is_repeated and not isinstance(key, Literal):
            detail = "Without for_each, a key here must be a literal string or whole number."
        elif _calls_function(key) or any(steps[0] != "each" for steps, _ in references(key)):
            detail = "A key here may use each.key and each.value, and no function. Work it out in for_each."
        else:
            continue
        report.forbid("Invalid import address", detail, key.range)


def _calls_function(expression: Expression) -> bool:
    return isinstance(expression, Call) or any(map(_calls_function, children(expression)))


def _literal_key(key: Expression) -> Key:
    if not isinstance(key, Literal) or type(key.value) not in (str, int):
        raise Error("Invalid address", "A key here must be a literal string or whole number.", key.range)
    return key.value if isinstance(key.value, str) else int(key.value)


def _no_key(key: Expression) -> Key:
    raise Error(
        "Instance keys not allowed", "A removed block covers every instance. Leave out the key.", key.range
    )


def _module(start: Module, target: Target) -> Module | None:
    module = start
    for name, _ in target.module:
        if name not in module.children:
            return None
        module = module.children[name]
    return module


def _resource(start: Module, target: Target) -> Resource | None:
    module = _module(start, target)
    if module is None or target.resource is None:
        return None
    return module.resources.get(ResourceAddress(module.path, *target.resource))
