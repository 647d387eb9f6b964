"""Which provider configuration each name in a module stands for."""

from __future__ import annotations

from collections.abc import Mapping

from trueup.config.addresses import ProviderAddress, ProviderSource
from trueup.config.arguments import (
    TERRAFORM_ONLY,
    Arguments,
    Problems,
    check_name,
    check_provider_name,
    forbid_blocks,
)
from trueup.config.model import Module, ProviderBlock, Requirement
from trueup.config.modules.module_tree import CallOutline, ModuleOutline, ProviderName
from trueup.config.modules.terraform_block import read_constraints
from trueup.config.parse_address import implied_source
from trueup.diagnostics import Error, Range
from trueup.hcl.syntax import Block, Body, Literal

_RESERVED = ("count", "for_each", "depends_on", "source")


def spellings(root: ModuleOutline) -> dict[ProviderSource, ProviderSource]:
    """One source for each provider, by identity: the first that names a host, if any does."""
    written = [r.source for outline in root.walk() for r in outline.settings.requirements.values()]
    chosen: dict[ProviderSource, ProviderSource] = {}
    for source in sorted(written, key=lambda source: not source.host):
        chosen.setdefault(source.identity, source)
    return chosen


def _configures(outline: ModuleOutline, name: str, alias: str) -> bool:
    """Whether the module has a block of its own for the alias. An empty block only asks for one."""
    for block in outline.blocks:
        if block.type == "provider" and block.labels[0] == name:
            arguments = Arguments(Problems(), block, ("alias", "version"), open=True)
            if arguments.text("alias") == alias and (arguments.rest or arguments.rest_blocks):
                return True
    return False


class Wiring:
    """Fills in a module's requirements and provider blocks, and then resolves names against them."""

    def __init__(
        self,
        report: Problems,
        outline: ModuleOutline,
        module: Module,
        sources: Mapping[ProviderSource, ProviderSource],
        caller: tuple[Wiring, CallOutline] | None,
    ) -> None:
        self._report = report
        self._module = module
        self._sources = sources
        self._parent: Wiring | None = caller[0] if caller else None
        self._passed: dict[tuple[ProviderSource, str], ProviderAddress] = {}
        self._resolved: dict[ProviderName, ProviderAddress] = {}
        # The call, here or further up, that uses count, for_each or depends_on.
        self._repeated: Range | None = self._parent._repeated if self._parent else None
        for name, requirement in outline.settings.requirements.items():
            module.requirements[name] = requirement._replace(source=sources[requirement.source.identity])
        if caller:
            self._receive(*caller, outline)
        for block in outline.blocks:
            if block.type == "provider":
                with report.catching():
                    self._read_block(block)
        for name, block in outline.settings.provider_meta.items():
            module.provider_meta[self._source(name).identity] = block.body

    def resolve(self, name: ProviderName, range: Range) -> ProviderAddress:
        if name not in self._resolved:
            source = self._require(name[0], range).source
            address = self._find(source, name[1])
            if address is None:
                detail = f'No provider "{name[0]}" block here has alias = "{name[1]}"'
                detail += ", and the module's caller passes none in `providers`." if self._parent else "."
                raise Error("Provider configuration not present", detail, range)
            self._resolved[name] = address
        return self._resolved[name]

    def _find(self, source: ProviderSource, alias: str) -> ProviderAddress | None:
        own = ProviderAddress(self._module.path, source, alias)
        if (source, alias) in self._passed:
            return self._passed[source, alias]
        if own in self._module.providers:
            return own
        if self._parent is None:  # a module that is read without its callers may be passed anything
            return None if alias and not self._module.path else ProviderAddress((), source, alias)
        return None if alias else self._parent._find(source, "")

    def _source(self, name: str) -> ProviderSource:
        if name in self._module.requirements:
            return self._module.requirements[name].source
        source = implied_source(name)
        return self._sources.get(source.identity, source)

    def _require(self, name: str, range: Range) -> Requirement:
        if name not in self._module.requirements:
            check_provider_name(self._report, name, range)
        return self._module.requirements.setdefault(name, Requirement(self._source(name), (), range))

    def _receive(self, parent: Wiring, call: CallOutline, outline: ModuleOutline) -> None:
        if call.block.count_ or call.block.for_each or call.block.depends_on:
            self._repeated = call.block.range
        for (name, alias), (theirs, range) in call.providers.items():
            source = self._source(name)
            # Stands in if the caller's cannot be found, so that the fault is reported only once.
            self._passed[source, alias] = ProviderAddress((), source)
            with self._report.catching():
                address = parent.resolve(theirs, range)
                if address.source != source:
                    detail = f'In the module, "{name}" is {source}, but this is {address.source}.'
                    raise Error("Provider type mismatch", f"{detail} Check both required_providers.", range)
                self._passed[source, alias] = address
        for name, alias in outline.settings.aliases:
            if alias and (name, alias) not in call.providers and not _configures(outline, name, alias):
                self._passed[self._source(name), alias] = ProviderAddress((), self._source(name))
                detail = f"The module needs {name}.{alias}. Pass it: providers = {{ {name}.{alias} = ... }}."
                self._report.error("Missing required provider configuration", detail, call.block.range)

    def _read_block(self, block: Block) -> None:
        name, report = block.labels[0], self._report
        check_name(name, "provider", block.range)
        arguments = Arguments(report, block, ("alias", "version", *_RESERVED), open=True)
        for word in arguments.attributes.keys() & _RESERVED:
            if word == "for_each":
                way_out = f"{TERRAFORM_ONLY} Write a block for each alias."
                report.refuse("for_each in a provider block", way_out, arguments.attributes[word].range)
            else:
                detail = f'"{word}" cannot be used in a provider block.'
                report.error("Reserved argument name", detail, arguments.attributes[word].range)
        forbid_blocks(report, block, ("lifecycle", "locals"))
        requirement = self._require(name, block.range)
        if version := arguments.get("version"):
            title = "Version constraints inside provider configuration blocks are deprecated"
            report.warn(title, "Move it to required_providers.", version.range)
            constraints = (*requirement.constraints, read_constraints(version))
            self._module.requirements[name] = requirement._replace(
                constraints=tuple(filter(None, constraints))
            )
        if alias := arguments.text("alias"):
            check_name(alias, "provider alias", block.range)
        elif (written := arguments.get("alias")) and isinstance(written, Literal) and written.value == "":
            report.forbid("Invalid provider alias name", "Give a name, or leave alias out.", written.range)
        address = ProviderAddress(self._module.path, requirement.source, alias)
        is_empty = not arguments.rest and not arguments.rest_blocks
        if (address.source, alias) in self._passed:
            if not is_empty:
                detail = "The module's caller passes this provider, so the module cannot configure it too."
                raise Error("Cannot override provider configuration", detail, block.range)
            return  # an empty block is the old way to ask for one
        if address in self._module.providers:
            detail = f"There is already one at {self._module.providers[address].range}. Give one an alias."
            raise Error("Duplicate provider configuration", detail, block.range)
        if self._repeated and not is_empty:
            detail = (
                f"The module configures its own provider at {block.range}. Pass it in `providers` instead."
            )
            report.error(
                "Module is incompatible with count, for_each, and depends_on", detail, self._repeated
            )
        body = Body(arguments.rest, arguments.rest_blocks, block.range, block.body.is_json)
        self._module.providers[address] = ProviderBlock(address, block.range, body)
