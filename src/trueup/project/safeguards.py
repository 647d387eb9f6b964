"""The rules' settings and `prevent_destroy`, for a command that broken files must not stop."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from glob import glob
from os.path import join
from typing import NamedTuple

from trueup.config.addresses import ModulePath, ResourceAddress
from trueup.config.loader import load
from trueup.config.model import Config
from trueup.diagnostics import Diagnostic, Error, Source
from trueup.dns.rules.settings import Settings
from trueup.hcl.source import read_source
from trueup.project import rule_settings
from trueup.project.project import Project

# A resource block as `fmt` lays it out, with the comments above it. It may lack its closing brace.
_RESOURCE = re.compile(
    r'^(?:(?:#|//).*\n)*resource\s+"(?P<type>[\w-]+)"\s+"(?P<name>[\w-]+)".*'
    r"(?:\n(?!\}|(?:(?:#|//).*\n)*resource\b).*)*",
    re.MULTILINE,
)
_PREVENT_DESTROY = re.compile(r"^[^#/\n]*\b(prevent_destroy\s*=\s*true|destroy\s*=\s*false)\b", re.MULTILINE)


class Safeguards(NamedTuple):
    rules: Settings
    protected: set[ResourceAddress]  # the resources with `prevent_destroy` or `destroy = false`
    warnings: list[Diagnostic]  # about the settings that were passed over


def read_safeguards(project: Project) -> Safeguards:
    """A bad flag is still an error."""
    problems: list[Diagnostic] = []
    settings = Settings()
    try:
        settings = rule_settings.read_settings(project.environment.directory)
    except Error as error:
        problems += error.diagnostics
    settings = rule_settings.with_flags(settings, project.grades, project.strict)

    if config := _whole_config(project):
        ignored = rule_settings.ignored_rules(config, problems)
        resources = (resource for module in config.root.walk() for resource in module.resources.values())
        protected = {resource.address for resource in resources if resource.lifecycle.is_protected}
    else:
        ignored, protected = {}, set()
        for address, source, block in _resource_texts(project):
            ignored[address] = rule_settings.ids_between(source, *block.span(), problems)
            if _PREVENT_DESTROY.search(block[0]):
                protected.add(address)
    warnings = [d._replace(severity="warning", detail=f"{d.detail}\nIt is passed over.") for d in problems]
    return Safeguards(settings._replace(ignored=ignored), protected, warnings)


def _whole_config(project: Project) -> Config | None:
    """Files whose references are broken can still be loaded."""
    if not project.config.is_partial:
        return project.config
    with suppress(Error):
        return load(".", project.modules, None, environment=project.environment, variables=project.variables)
    return None


def _resource_texts(project: Project) -> Iterator[tuple[ResourceAddress, Source, re.Match[str]]]:
    """Of the root module, and of the modules that `init` has recorded."""
    base = project.environment.directory
    folders: dict[ModulePath, str] = {(): "."}
    with suppress(Error):
        folders |= {path: module.directory for path, module in project.modules.items()}
    for path, folder in folders.items():
        for name in sorted(glob("*.tf", root_dir=join(base, folder))):
            with suppress(Error):
                source = read_source(join(folder, name).removeprefix("./"), base)
                for block in _RESOURCE.finditer(source.text):
                    yield ResourceAddress(path, "managed", block["type"], block["name"]), source, block
