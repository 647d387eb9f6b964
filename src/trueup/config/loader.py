"""Loads a configuration: the outline of its modules first, then every block of each."""

from __future__ import annotations

import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import Protocol, TypeVar

from trueup.config.addresses import ModulePath, ProviderSource
from trueup.config.arguments import Arguments, Problems, check_name, forbid_blocks, unexpected
from trueup.config.blocks.refactoring import read_import, read_moved, read_removed
from trueup.config.blocks.resources import read_resource
from trueup.config.inputs import VariableFlags, early_value
from trueup.config.model import Check, Config, Module, ModuleCall, Output, Variable
from trueup.config.module_source import parse_module_source
from trueup.config.modules.files import Files
from trueup.config.modules.manifest import InstalledModule
from trueup.config.modules.module_tree import (
    CallOutline,
    Locate,
    ModuleOutline,
    local_directory,
    read_outline,
)
from trueup.config.modules.provider_wiring import Wiring, spellings
from trueup.config.variables import read_variable
from trueup.config.versions import allows, for_modules
from trueup.diagnostics import Error, Range, did_you_mean, has_errors, in_order
from trueup.environment import Environment
from trueup.hcl.syntax import Block
from trueup.lang.type_constraints import read_type
from trueup.values.model import Value


def load(
    directory: str = ".",
    modules: Mapping[ModulePath, InstalledModule] = MappingProxyType({}),
    files: Mapping[str, str] | None = None,
    *,
    environment: Environment,
    variables: VariableFlags | Mapping[str, Value] = (),
) -> Config:
    """With `files` and the values of `variables`, as from a saved plan, nothing is read from disk."""

    def locate(path: ModulePath, call: CallOutline, caller: str) -> str:
        installed = modules.get(path)
        if call.source.kind == "local":
            folder = local_directory(call, caller)
            if files is not None and installed and os.path.normpath(installed.directory) != folder:
                detail = f"This module was in {installed.directory} then, and is in {folder} now. Plan again."
                raise Error("Saved plan is stale", detail, call.block.range)
            return folder
        folder = os.path.normpath(os.path.join(directory, installed.directory)) if installed else ""
        if installed is None or (files is None and not os.path.isdir(environment.path(folder))):
            raise Error("Module not installed", 'Run "trueup init" to fetch it.', call.block.range)
        if not is_current(installed, call):
            detail = 'Its source or version is not that of the installed copy. Run "trueup init".'
            raise Error("Module has changed", detail, call.block.range)
        return folder

    return load_with(locate, directory, files=files, environment=environment, variables=variables)


def load_module(directory: str = ".", path: ModulePath = (), *, environment: Environment) -> Module:
    """One folder, without the modules that it calls."""
    return load_with(lambda *_: None, directory, path, environment=environment, variables=None).root


def load_with(
    locate: Locate,
    directory: str = ".",
    path: ModulePath = (),
    files: Mapping[str, str] | None = None,
    *,
    environment: Environment,
    variables: VariableFlags | Mapping[str, Value] | None = (),
) -> Config:
    """`variables` are for the sources of modules."""

    def given(variable: Variable) -> Value:
        if isinstance(variables, Mapping):
            return variables.get(variable.name, variable.default)
        return early_value(variables or (), environment, variable)

    report = Problems(is_saved=files is not None)
    reader = Files(report, environment.directory, files)
    outline = read_outline(
        report, reader, directory, path, locate, environment, None if variables is None else given
    )
    if not reader.is_whole:  # whatever else seems to be missing may be in the broken file
        raise Error.of(in_order(report.diagnostics))
    root = build(report, outline)
    diagnostics = in_order(report.diagnostics)
    if has_errors(diagnostics):
        raise Error.of(diagnostics)
    return Config(root, reader.texts, tuple(diagnostics), is_saved=files is not None)


def build(report: Problems, outline: ModuleOutline) -> Module:
    return _Builder(report, outline, spellings(outline), None).build()


def is_current(installed: InstalledModule, call: CallOutline) -> bool:
    if parse_module_source(installed.source).identity != call.source.identity:
        return False
    return not call.block.version or allows(for_modules(call.block.version), installed.version)


class _Placed(Protocol):
    @property
    def range(self) -> Range: ...


_Key = TypeVar("_Key")
_Item = TypeVar("_Item", bound=_Placed)


def _declare(declared: dict[_Key, _Item], key: _Key, item: _Item, kind: str) -> None:
    first = declared.setdefault(key, item)
    if first is not item:
        raise Error(f"Duplicate {kind}", f'"{key}" is already declared at {first.range}.', item.range)


class _Builder:
    """Builds one module, and those below it."""

    def __init__(
        self,
        report: Problems,
        outline: ModuleOutline,
        sources: Mapping[ProviderSource, ProviderSource],
        caller: tuple[Wiring, CallOutline] | None,
    ) -> None:
        self.report = report
        self.outline = outline
        self.sources = sources
        self.module = Module(outline.path, outline.directory, backend=outline.settings.backend)
        self.wiring = Wiring(report, outline, self.module, sources, caller)

    def build(self) -> Module:
        module = self.module
        for name, call in self.outline.calls.items():
            module.calls[name] = call.block
            if child := self.outline.children.get(name):
                builder = _Builder(self.report, child, self.sources, (self.wiring, call))
                module.children[name] = builder.build()
                self._check_arguments(call.block, module.children[name])
        # These two look for the resources that they name.
        for block in sorted(self.outline.blocks, key=lambda block: block.type in ("removed", "import")):
            try:
                self._add(block)
            except Error as error:
                self.report.diagnostics += error.diagnostics
        return module

    def _add(self, block: Block) -> None:
        module, report = self.module, self.report
        match block.type:
            case "resource" | "data":
                resource = read_resource(report, block, module.path, self.wiring)
                _declare(module.resources, resource.address, resource, "resource")
            case "ephemeral":
                resource = read_resource(report, block, module.path, self.wiring)
                _declare(module.ephemerals, resource.address, resource, "ephemeral resource")
            case "variable":
                _declare(module.variables, block.labels[0], read_variable(report, block), "variable")
            case "output":
                _declare(module.outputs, block.labels[0], self._output(block), "output")
            case "check":
                _declare(module.checks, block.labels[0], self._check(block), "check")
            case "locals":
                self._locals(block)
            case "moved":
                module.moved.append(read_moved(report, block))
            case "removed":
                module.removed.append(read_removed(report, block, module))
            case "import":
                module.imports.append(read_import(report, block, module, self.wiring))

    def _locals(self, block: Block) -> None:
        arguments = Arguments(self.report, block, (), open=True)
        for inner in arguments.rest_blocks:
            unexpected(self.report, block.type, inner, [inner.type])
        for name, attribute in arguments.rest.items():
            with self.report.catching():
                check_name(name, "local value", attribute.range)
                _declare(self.module.locals, name, attribute.expression, "local value")

    def _output(self, block: Block) -> Output:
        check_name(block.labels[0], "output", block.range)
        names = ("value", "description", "sensitive", "depends_on", "type", "ephemeral", "deprecated")
        arguments = Arguments(self.report, block, names, {"precondition": 0})
        if (ephemeral := arguments.flag("ephemeral")) and not self.module.path:
            detail = (
                "The root module's outputs are stored in the state. Only a called module's can be ephemeral."
            )
            self.report.error("Ephemeral output not allowed", detail, block.range)
        if deprecated := arguments.get("deprecated"):
            arguments.text("deprecated")
            if not self.module.path:
                detail = "Only a called module can deprecate an output. Remove the argument."
                self.report.forbid("Root module output deprecated", detail, deprecated.range)
        type = arguments.get("type")
        return Output(
            block.labels[0],
            block.range,
            arguments.require("value"),
            arguments.text("description"),
            arguments.flag("sensitive"),
            arguments.depends_on(),
            arguments.conditions("precondition"),
            *(read_type(type) if type else (None, None)),
        )._replace(ephemeral=ephemeral)

    def _check(self, block: Block) -> Check:
        name = block.labels[0]
        check_name(name, "check", block.range)
        arguments = Arguments(self.report, block, (), {"data": 2, "assert": 0})
        if data := arguments.one("data"):
            resource = read_resource(self.report, data, self.module.path, self.wiring)._replace(check=name)
            if repetition := resource.count_ or resource.for_each:
                detail = "A data block in a check takes neither count nor for_each."
                self.report.error("Invalid data block in a check", detail, repetition.range)
            forbid_blocks(self.report, data, ("lifecycle",))
            _declare(self.module.resources, resource.address, resource, "resource")
        if not arguments.all("assert"):
            raise Error("Zero assert blocks", "A check needs at least one assert block.", block.range)
        return Check(name, block.range, arguments.conditions("assert"))

    def _check_arguments(self, call: ModuleCall, child: Module) -> None:
        for name, expression in call.arguments.items():
            if name not in child.variables:
                detail = (
                    f'An argument named "{name}" is not expected here.{did_you_mean(name, child.variables)}'
                )
                self.report.error("Unsupported argument", detail, expression.range)
            elif deprecated := child.variables[name].deprecated:
                self.report.warn("Deprecated variable got a value", deprecated, expression.range)
        for name, variable in child.variables.items():
            if variable.required and name not in call.arguments:
                detail = f'The argument "{name}" is required, but no definition was found.'
                self.report.error("Missing required argument", detail, call.range)
