"""Finds the providers that a configuration and its state need."""

from __future__ import annotations

from typing import NamedTuple

from trueup.config.addresses import BUILT_IN, ProviderSource
from trueup.config.inputs import VariableFlags
from trueup.config.loader import load
from trueup.config.model import Module
from trueup.config.modules.manifest import read_manifest
from trueup.environment import Environment
from trueup.project.backends import open_backend
from trueup.project.catalog import needing_a_binary


class NeededProviders(NamedTuple):
    root: Module  # it and its children have the configuration's requirements
    in_state: list[str]
    native: list[ProviderSource]  # trueup itself serves every type that is used from these


def needed_providers(environment: Environment, variables: VariableFlags) -> NeededProviders:
    config = load(modules=read_manifest(environment.data_dir), environment=environment, variables=variables)
    state = open_backend(environment, config.root).read()
    in_state = {str(stored.provider.source) for stored in state.objects.values()}
    used = {
        resource.provider.source.identity
        for module in config.root.walk()
        for resource in module.resources.values()
    }
    native = used - needing_a_binary(environment, config, state) - {BUILT_IN}
    return NeededProviders(config.root, sorted(in_state), sorted(native))
