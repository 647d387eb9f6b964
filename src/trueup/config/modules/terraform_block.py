"""The `terraform` blocks of a module."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from trueup import LANGUAGE_LEVEL, TERRAFORM_LEVEL
from trueup.config.addresses import BUILT_IN, ProviderSource
from trueup.config.arguments import (
    Arguments,
    Problems,
    check_name,
    check_provider_name,
    constant,
    provider_name,
    unexpected,
)
from trueup.config.model import BackendBlock, Requirement
from trueup.config.modules.files import is_override
from trueup.config.parse_address import implied_source, parse_provider_source
from trueup.config.versions import allows, check_constraints, for_modules
from trueup.diagnostics import Error, Range
from trueup.hcl.static import as_keyword, as_list, as_pairs
from trueup.hcl.syntax import Attribute, Block, Expression
from trueup.lang.evaluate import literal_value
from trueup.values.types import STRING

_BLOCKS = {"required_providers": 0, "backend": 1, "cloud": 0, "provider_meta": 1}


@dataclass
class TerraformBlock:
    requirements: dict[str, Requirement] = field(default_factory=dict)
    aliases: dict[tuple[str, str], Range] = field(default_factory=dict)  # that callers must pass in
    provider_meta: dict[str, Block] = field(default_factory=dict)
    backend: BackendBlock | None = None
    required_at: Range | None = None  # the required_providers block


def read_settings(report: Problems, blocks: list[Block], level: str, is_root: bool) -> TerraformBlock:
    """`level` is the version that the user has trueup count as, if any."""
    settings = TerraformBlock()
    for block in blocks:
        with report.catching():
            arguments = Arguments(report, block, ("required_version", "language"), _BLOCKS)
            for inner in arguments.blocks:
                with report.catching():
                    _read_inner(report, settings, inner, is_root)
            if (language := arguments.get("language")) and as_keyword(language) != "TF2021":
                report.error("Unsupported language edition", "The only edition is TF2021.", language.range)
            if version := arguments.unless_null("required_version"):
                _check_version(report, version, level or LANGUAGE_LEVEL)
    return settings


def read_constraints(expression: Expression) -> str:
    return check_constraints(constant(expression, STRING), expression.range)


def _check_version(report: Problems, expression: Expression, level: str) -> None:
    if not re.fullmatch(r"\d+\.\d+\.\d+", level):
        raise Error(
            "Invalid environment variable", "TRUEUP_TERRAFORM_VERSION must be a version such as 1.16.0."
        )
    constraints = read_constraints(expression)
    if not constraints.strip() or re.search("(^|,)[^,+]*[0-9]-", constraints):
        detail = 'It can neither be empty nor name a prerelease. Write one such as ">= 1.5".'
        report.forbid("Invalid required_version constraint", detail, expression.range)
    if not any(allows(for_modules(constraints), each) for each in (level, LANGUAGE_LEVEL, TERRAFORM_LEVEL)):
        detail = (
            f"trueup counts as Terraform {level}, which this constraint does not allow. Widen it, or set "
            "TRUEUP_TERRAFORM_VERSION to a version that it allows."
        )
        raise Error("Unsupported Terraform Core version", detail, expression.range)


def _read_inner(report: Problems, settings: TerraformBlock, block: Block, is_root: bool) -> None:
    if block.type == "required_providers":
        if not is_override(block.range.source.name):
            if settings.required_at:
                detail = f"There is already one at {settings.required_at}. Merge the two."
                report.forbid("Duplicate required_providers block", detail, block.range)
            settings.required_at = block.range
        arguments = Arguments(report, block, (), open=True)
        for inner in arguments.rest_blocks:
            unexpected(report, block.type, inner, [inner.type])
        for attribute in arguments.rest.values():
            with report.catching():
                _read_requirement(report, settings, attribute)
    elif block.type == "provider_meta":
        _check_meta(report, block)
        first = settings.provider_meta.setdefault(block.labels[0], block)
        if first is not block:
            raise Error(
                "Duplicate provider_meta block", f"There is already one at {first.range}.", block.range
            )
    elif not is_root:
        report.warn("Backend configuration ignored", "Only the root module's backend is used.", block.range)
    elif settings.backend:
        detail = f"There is already one at {settings.backend.range}."
        raise Error("Duplicate backend configuration", detail, block.range)
    else:
        kind = block.labels[0] if block.labels else "cloud"
        settings.backend = BackendBlock(kind, block.range, block.body)


def _check_meta(report: Problems, block: Block) -> None:
    check_provider_name(report, block.labels[0], block.range)
    for inner in block.body.blocks:
        report.forbid("Unsupported block type", "provider_meta takes only arguments.", inner.range)
    for attribute in block.body.attributes.values():
        try:
            literal_value(attribute.expression)
        except Error as error:
            first = error.diagnostics[0]
            report.forbid(first.title, first.detail, first.range)


def _check_source(report: Problems, source: ProviderSource, range: Range) -> None:
    host, _, port = source.host.partition(":")
    if "_" in host or (port and (len(port) > 5 or int(port) > 65535)):
        detail = f'"{source.host}" is not a host name with an optional port.'
    elif source.name.startswith("terraform-"):
        name = source.name.removeprefix("terraform-").removeprefix("provider-")
        detail = (
            f'A provider\'s name cannot start with "terraform-". Did you mean "{source.namespace}/{name}"?'
        )
    elif source[:2] == BUILT_IN[:2] and source != BUILT_IN:
        detail = f"The only built-in provider is {BUILT_IN}."
    else:
        return
    report.forbid("Invalid provider source", detail, range)


def _read_requirement(report: Problems, settings: TerraformBlock, attribute: Attribute) -> None:
    name, expression = attribute.name, attribute.expression
    check_name(name, "provider", attribute.range)
    check_provider_name(report, name, attribute.range)
    if name in settings.requirements:
        detail = f'"{name}" is already required at {settings.requirements[name].range}.'
        raise Error("Duplicate required provider", detail, attribute.range)
    source = implied_source(name)
    pairs = as_pairs(expression)
    constraints = (
        [read_constraints(expression)] if pairs is None else []
    )  # Terraform 0.12 gave only a version
    for key, value in pairs or ():
        word = constant(key, STRING)
        if word == "source":
            source = parse_provider_source(constant(value, STRING), value.range)
            _check_source(report, source, value.range)
        elif word == "version":
            if not isinstance(literal_value(value), str):
                report.forbid("Invalid version constraint", "Put the version in quotes.", value.range)
            constraints.append(read_constraints(value))
        elif word == "configuration_aliases" and (items := as_list(value)) is not None:
            for item in items:
                local_name, alias = provider_name(report, item)
                if local_name != name:
                    raise Error(
                        "Invalid configuration_aliases value", f'It must start with "{name}".', item.range
                    )
                settings.aliases[name, alias] = item.range
        else:
            detail = "An entry holds only source, version and a list of configuration_aliases."
            raise Error("Invalid required_providers object", detail, key.range)
    settings.requirements[name] = Requirement(source, tuple(filter(None, constraints)), attribute.range)
