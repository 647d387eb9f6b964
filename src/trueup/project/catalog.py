"""Decides who serves each type: trueup itself, or a provider's binary."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Literal

from trueup.aws.route53.types import RECORD
from trueup.concurrency import Pool
from trueup.config.addresses import BUILT_IN, PUBLIC_REGISTRIES, Address, Mode, ProviderSource
from trueup.config.model import Config
from trueup.config.versions import ceiling
from trueup.diagnostics import Diagnostic, Error
from trueup.dns.rules.settings import Settings
from trueup.dns_plan.reviewer import DnsReviewer
from trueup.environment import Environment
from trueup.lang.scope import Host
from trueup.project.early_scope import EarlyScope
from trueup.project.later_arguments import (
    LaterArgument,
    later_arguments,
    notice,
    without_later,
    without_unset,
)
from trueup.providers.protocol import Provider, Reviewer, Shape
from trueup.providers.store_block import without_unused_store
from trueup.state.model import State, Stored
from trueup.values.model import Value

if TYPE_CHECKING:
    from trueup.aws.route53.offline import FixedZones
    from trueup.install.providers.installed import Installed
    from trueup.install.providers.lockfile import LockedProvider

AWS = ProviderSource(PUBLIC_REGISTRIES[0], "hashicorp", "aws")
# These change nothing outside the state, or in the case of aws can be kept inside the sandbox.
HARMLESS = tuple(AWS._replace(name=name) for name in ("aws", "cloudinit", "null", "random", "time", "tls"))
# The review of DNS needs native records, so the other native types go where these go.
_RECORDS = ("managed", RECORD)


class Providers:
    def __init__(
        self,
        environment: Environment,
        config: Config,
        parallelism: int = 10,
        on_empty: Literal["auto", "hold", "remove", "error"] = "auto",
        name_servers: Literal["assigned", "apex"] | None = None,
        rules: Settings | None = None,
        fixed_zones: FixedZones | None = None,
    ) -> None:
        self._handed_over = handed_over(environment, config)
        if _RECORDS in self._handed_over:
            environment = environment._replace(native=False)
        self._environment = environment
        self._config = config
        self.workers = Pool(parallelism)
        self._on_empty = on_empty
        self._name_servers = name_servers
        self._rules = rules
        self._fixed_zones = fixed_zones
        self.reviewers: Sequence[Reviewer] = (
            [DnsReviewer(AWS, rules or Settings())] if environment.native else []
        )
        self._installed: dict[ProviderSource, Installed] = {}
        self._first_types: dict[ProviderSource, str] = {}  # to say why a provider is needed
        self._state_names: dict[ProviderSource, ProviderSource] = {BUILT_IN: BUILT_IN}

    def route(self, source: ProviderSource, mode: Mode, type: str) -> str:
        if source == BUILT_IN:
            return "builtin"
        is_native = self._environment.native and (mode, type) not in self._handed_over
        if is_native and source.identity == AWS and _has_handler(mode, type):
            return "route53"
        self._first_types.setdefault(source.identity, type)
        return "plugin"

    def open(self, source: ProviderSource, route: str) -> Provider:
        if route == "route53" or not self._environment.rehearsed_state:
            return self._open(source, route)
        from pathlib import Path

        from trueup.aws.route53.types import DNSSEC, HEALTH_CHECK, SIGNING_KEY
        from trueup.providers.as_stored import AsStored
        from trueup.state.format import parse

        # While the copy is made, the credentials are the real ones, so no plugin is configured.
        is_confined = source == BUILT_IN or bool(self._environment.sandbox and source.identity in HARMLESS)
        rehearsed = ("terraform_data", DNSSEC, HEALTH_CHECK, SIGNING_KEY) if is_confined else ()
        path = Path(self._environment.rehearsed_state)
        return AsStored(
            self._open(source, route),
            parse(path.read_bytes(), path.name),
            rehearsed,
            serves=lambda address: self.route(source, address.mode, address.type) == route,
            is_confined=is_confined,
        )

    def _open(self, source: ProviderSource, route: str) -> Provider:
        if route == "builtin":
            from trueup.providers.builtin import BuiltIn

            return BuiltIn(partial(_read_remote_state, self._environment))
        if route == "route53":
            from trueup.aws.route53.provider import Route53

            return Route53(
                self._environment, self._on_empty, self._name_servers, self._rules, self._fixed_zones
            )
        if (
            self._environment.sandbox
            and not self._environment.rehearsed_state
            and source.identity not in HARMLESS
        ):
            raise Error(
                "Provider refused in the sandbox",
                f"{source} could change real things with the sandbox's values. Only these providers "
                f"from hashicorp run here: {', '.join(harmless.name for harmless in HARMLESS)}.",
            )
        from trueup.aws.ec2.plugin import AwsPlugin
        from trueup.providers.plugin.provider import PluginProvider

        binary, version, _ = self._find(source)
        if source.identity == AWS:
            return AwsPlugin(source.name, binary, self.workers, self._environment, version, self._on_empty)
        return PluginProvider(source.name, binary, self.workers, self._environment)

    def shape(self, state: State) -> Shape:
        from trueup.aws.route53.shapes import Shapes

        @cache  # it is asked of each object
        def is_native(source: ProviderSource) -> bool:
            return self._environment.native and source.identity == AWS

        if release := _locked_release(self._environment):
            shapes = Shapes.of(release)
        else:
            objects = (item for item in state.objects.items() if is_native(item[1].provider.source))
            shapes = Shapes.found_in(objects, ceiling(self._constraints(AWS)))

        def fit(address: Address, stored: Stored) -> Stored:
            if is_native(stored.provider.source):
                return shapes.fit(address, stored)
            attributes = without_unused_store(address, stored.attributes)
            return stored if attributes is stored.attributes else stored._replace(attributes=attributes)

        return fit

    def installed_as(self, source: ProviderSource) -> ProviderSource:
        if source not in self._state_names:
            self._state_names[source] = source if source.host else self._locked_as(source)
        return self._state_names[source]

    def _locked_as(self, source: ProviderSource) -> ProviderSource:
        """Native types need nothing installed, so the package is looked at only where the lock is unclear."""
        with suppress(Error):  # where it matters, `open` reports it
            if names := list(_locked(self._environment, source)):
                return names[0] if len(names) == 1 else self._find(source).source
        return source.identity

    def _constraints(self, source: ProviderSource) -> str:
        constraints = (
            constraint
            for module in self._config.root.walk()
            for requirement in module.requirements.values()
            if requirement.source.identity == source.identity
            for constraint in requirement.constraints
        )
        return ", ".join(dict.fromkeys(constraints))

    def _find(self, source: ProviderSource) -> Installed:
        from trueup.install.providers.installed import find_installed

        if source not in self._installed:
            type = self._first_types.get(source.identity)
            user = f'The type "{type}"' if type else "This configuration"
            self._installed[source] = find_installed(
                source, self._constraints(source), self._environment, user
            )
        return self._installed[source]


def handed_over(environment: Environment, config: Config) -> dict[tuple[Mode, str], LaterArgument]:
    """The native types that the installed provider serves, as it is a later one and may know more."""
    if not (environment.native and (release := _locked_release(environment))):
        return {}
    from trueup.aws.route53.resources.schemas import RELEASE

    return later_arguments(config, AWS) if release[:2] > RELEASE else {}


def as_served(environment: Environment, config: Config, values: Mapping[str, Value]) -> Config:
    """Without the later arguments that these variables leave unset, so that those hand nothing over."""
    if not handed_over(environment, config):
        return config
    scope = EarlyScope.of_root(config.root, values, Host(environment.directory))
    return config._replace(root=without_unset(config.root, [scope], AWS))


def as_read(environment: Environment, config: Config) -> Config:
    """For a command that only reads zones. The native client can, whoever writes the records."""
    if _RECORDS not in handed_over(environment, config):
        return config
    return config._replace(root=without_later(config.root, AWS))


def handover_warnings(environment: Environment, config: Config) -> list[Diagnostic]:
    """A data source loses nothing by it."""
    return [
        notice(type, argument, is_whole=(mode, type) == _RECORDS)
        for (mode, type), argument in handed_over(environment, config).items()
        if mode == "managed"
    ]


def _locked(environment: Environment, source: ProviderSource) -> dict[ProviderSource, LockedProvider]:
    """Nothing if the lock file is damaged, which must not stop a run that needs no binary."""
    from trueup.install.providers.lockfile import locked_names, read_lock

    try:
        locks = read_lock(environment.directory)
    except Error:
        return {}
    return {name: locks[name] for name in locked_names(locks, source)}


def _locked_release(environment: Environment) -> tuple[float, ...]:
    """The numbers of the AWS provider's version, if the lock file has one."""
    return min((ceiling(locked.version) for locked in _locked(environment, AWS).values()), default=())


def needing_a_binary(environment: Environment, config: Config, state: State) -> set[ProviderSource]:
    """By identity. A block counts even if it may turn out to have no instances."""
    modules = list(config.root.walk())
    uses = {
        (r.provider.source, r.address.mode, r.address.type)
        for m in modules
        for r in (*m.resources.values(), *m.ephemerals.values())
    }
    uses |= {(item.provider.source, at.mode, at.type) for at, item in state.objects.items()}
    catalog = Providers(environment, config)
    needed = {use[0] for use in uses if catalog.route(*use) == "plugin"}
    if AWS in {use[0].identity for use in uses} and later_arguments(config, AWS):
        needed.add(AWS)
    calling = [text for text in config.files.values() if "provider::" in text]
    for module in modules:
        for name, requirement in module.requirements.items():
            if any(f"provider::{name}::" in text for text in calling):
                needed.add(requirement.source)
    return {source.identity for source in needed} - {BUILT_IN}


def _read_remote_state(environment: Environment, type: str, config: Value, workspace: str) -> State:
    from trueup.project.backends import read_remote_state

    return read_remote_state(environment, type, config, workspace)


def _has_handler(mode: Mode, type: str) -> bool:
    from trueup.aws.route53.handlers.table import HANDLERS

    return (mode, type) in HANDLERS
