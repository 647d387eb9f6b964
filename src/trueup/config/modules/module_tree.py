"""The first pass over a configuration: its tree of modules, and the providers that each asks for."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from trueup.config.addresses import ModulePath
from trueup.config.arguments import Arguments, Problems, check_name, provider_name, unexpected
from trueup.config.model import ModuleCall
from trueup.config.module_source import ModuleSource, parse_module_source
from trueup.config.modules.constants import Constants, Given
from trueup.config.modules.files import Files
from trueup.config.modules.terraform_block import TerraformBlock, read_settings
from trueup.config.versions import check_constraints
from trueup.diagnostics import Error, Range
from trueup.environment import Environment
from trueup.hcl.static import as_pairs
from trueup.hcl.syntax import Block
from trueup.lang.scope import Host

MAX_DEPTH = 32
MAX_MODULES = 10_000

_NAMES = ("source", "version", "count", "for_each", "depends_on", "providers", "ignore_nested_deprecations")

ProviderName: TypeAlias = tuple[str, str]  # a local name and an alias


class CallOutline(NamedTuple):
    block: ModuleCall
    source: ModuleSource
    providers: dict[ProviderName, tuple[ProviderName, Range]]  # the caller's, by the module's name for each


@dataclass(eq=False)
class ModuleOutline:
    path: ModulePath
    directory: str
    blocks: list[Block]
    settings: TerraformBlock
    constants: Constants | None
    calls: dict[str, CallOutline] = field(default_factory=dict)
    children: dict[str, ModuleOutline] = field(default_factory=dict)

    def walk(self) -> Iterator[ModuleOutline]:
        yield self
        for child in self.children.values():
            yield from child.walk()


# Given a call's path and its caller's folder, says which folder holds the module. None leaves it out.
Locate: TypeAlias = Callable[[ModulePath, CallOutline, str], str | None]


def local_directory(call: CallOutline, caller: str) -> str:
    return os.path.normpath(os.path.join(caller, call.source.address))


def read_outline(
    report: Problems,
    files: Files,
    directory: str,
    path: ModulePath,
    locate: Locate,
    environment: Environment,
    given: Given | None = None,
) -> ModuleOutline:
    """Without `given`, no source is worked out, so `locate` must leave all out."""

    def read(blocks: list[Block], path: ModulePath, directory: str, given: Given | None) -> ModuleOutline:
        constants = Constants(blocks, directory, given, Host(environment.directory)) if given else None
        settings = [block for block in blocks if block.type == "terraform"]
        level = environment.terraform_version
        outline = ModuleOutline(
            path, directory, blocks, read_settings(report, settings, level, is_root=not path), constants
        )
        _read_calls(report, outline)
        return outline

    directory = os.path.normpath(directory)
    root = read(files.blocks(directory), path, directory, given)
    pending: list[tuple[ModuleOutline, tuple[str, ...]]] = [(root, (directory,))]
    count = 0
    while pending:
        outline, folders = pending.pop()
        for name, call in outline.calls.items():
            path, place = (*outline.path, name), call.block.range
            count += 1
            if len(path) > MAX_DEPTH or count > MAX_MODULES:
                limits = f"Modules may nest {MAX_DEPTH} deep, and number {MAX_MODULES:,} in all."
                raise Error("Too many modules", f"{limits} Does one call itself?", place)
            with report.catching():
                folder = locate(path, call, outline.directory)
                if folder in folders:
                    raise Error(
                        "Module calls itself", f"The module in {folder} is one of its callers.", place
                    )
                if folder is not None:
                    passed = outline.constants.given_by(call.block.arguments) if outline.constants else None
                    outline.children[name] = read(files.blocks(folder, place), path, folder, passed)
                    pending.append((outline.children[name], (*folders, folder)))
    return root


def _read_calls(report: Problems, outline: ModuleOutline) -> None:
    for block in outline.blocks:
        if block.type == "module":
            with report.catching():
                name = block.labels[0]
                if name in outline.calls:
                    detail = f'module "{name}" is already declared at {outline.calls[name].block.range}.'
                    raise Error("Duplicate module call", detail, block.range)
                outline.calls[name] = _read_call(report, block, outline.constants)


def _read_call(report: Problems, block: Block, constants: Constants | None) -> CallOutline:
    check_name(block.labels[0], "module", block.range)
    arguments = Arguments(report, block, _NAMES, open=True)
    for inner in arguments.rest_blocks:
        unexpected(report, "module", inner, _NAMES)
    written, version = arguments.require("source"), arguments.unless_null("version")
    if constants:
        text, wanted = constants.text(written) or "", version and constants.text(version)
    else:
        text, wanted = "./", None
    source = parse_module_source(text, written.range)
    if version and wanted is not None and source.kind != "registry":
        detail = "Only a module from a registry takes a version. For git, add ?ref=TAG to the source."
        raise Error("Invalid version constraint", detail, version.range)
    call = ModuleCall(
        block.labels[0],
        block.range,
        text,
        check_constraints(wanted, version.range) if version and wanted else "",
        {name: attribute.expression for name, attribute in arguments.rest.items()},
        *arguments.repetition(),
        arguments.depends_on(),
    )
    return CallOutline(call, source, _passed_providers(report, arguments))


def _passed_providers(
    report: Problems, arguments: Arguments
) -> dict[ProviderName, tuple[ProviderName, Range]]:
    expression = arguments.get("providers")
    pairs = as_pairs(expression) if expression else []
    if expression and pairs is None:
        report.error(
            "Invalid expression", '"providers" must be a map such as { aws = aws.west }.', expression.range
        )
    passed = {}
    for key, value in pairs or ():
        with report.catching():
            name = provider_name(report, key)
            if name in passed:
                raise Error("Duplicate provider address", "The module is already passed this one.", key.range)
            passed[name] = provider_name(report, value), value.range
    return passed
