"""The user's own settings for Terraform or OpenTofu: mirrors, the plugin cache, hosts and tokens."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from glob import escape, glob
from typing import NamedTuple
from urllib.parse import urljoin

from trueup.config.addresses import ProviderSource
from trueup.config.modules.files import parse
from trueup.diagnostics import Error, Range, Source
from trueup.environment import Environment
from trueup.hcl.body import content
from trueup.hcl.source import read_source
from trueup.hcl.syntax import Block
from trueup.install import web
from trueup.lang.evaluate import literal_value
from trueup.values.model import Value

DEFAULT_REGISTRY = "registry.opentofu.org"

_BLOCKS = {"credentials": 1, "host": 1, "provider_installation": 0}
_METHODS = {"direct": "", "filesystem_mirror": "path", "network_mirror": "url"}


class Method(NamedTuple):
    """One entry of `provider_installation`."""

    kind: str
    location: str = ""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def covers(self, source: ProviderSource) -> bool:
        def matches(pattern: str) -> bool:
            *host, namespace, name = pattern.lower().split("/")
            hosts = ("*", source.host) if host else (source.identity.host,)
            wanted = host[0] if host else source._replace(host="").identity.host
            return wanted in hosts and namespace in ("*", source.namespace) and name in ("*", source.name)

        return (not self.include or any(map(matches, self.include))) and not any(map(matches, self.exclude))


@dataclass
class CliConfig:
    cache: str = ""
    methods: list[Method] | None = None  # None where there is no `provider_installation` block
    tokens: dict[str, str] = field(default_factory=dict, repr=False)
    services: dict[str, dict[str, str]] = field(default_factory=dict)  # by host

    def token(self, host: str) -> str:
        return self.tokens.get(host, "")

    def service(self, host: str, name: str) -> str:
        """The base URL of a service such as `providers.v1`, by a `host` block or by asking the host."""
        url = f"https://{host}/.well-known/terraform.json"
        with web.expecting(url):
            if host not in self.services:
                reply = web.get(url, self.token(host))
                found = {k: urljoin(reply.url, v) for k, v in reply.json().items() if isinstance(v, str)}
                self.services[host] = {k: v for k, v in found.items() if v.startswith("https://")}
            if name not in self.services[host]:
                raise Error("Not a registry", f"{host} does not offer the service {name} over HTTPS.")
            return urljoin(url, self.services[host][name]).removesuffix("/") + "/"


def read_cli_config(environment: Environment) -> CliConfig:
    config = CliConfig()
    for path in _paths(environment.cli_config_file):
        source = read_source(path)
        try:
            # These files are in an older syntax, in which "${HOME}" is plain text.
            _read(
                config, source if path.endswith(".json") else Source(path, source.text.replace("${", "$${"))
            )
        except Error as error:  # without a range, so that no line with a token is shown
            first = error.diagnostics[0]
            cause = first.detail if isinstance(error, _Invalid) else f"{first.title}."
            raise Error("Invalid CLI configuration", f"{first.range or path}: {cause}") from None
    config.cache = environment.plugin_cache_dir or config.cache
    config.tokens |= environment.tokens
    return config


class _Invalid(Error):
    def __init__(self, detail: str, range: Range) -> None:
        super().__init__("Invalid CLI configuration", detail, range)


def _paths(chosen: str) -> list[str]:
    if chosen:
        return [chosen] if os.path.exists(chosen) else []
    home = os.path.expanduser("~")
    main = [path for name in (".terraformrc", ".tofurc") if os.path.isfile(path := os.path.join(home, name))]
    more = os.path.join(escape(home), ".terraform.d", "*.tfrc")
    return main[:1] + sorted(glob(more) + glob(f"{more}.json"))


def _read(config: CliConfig, source: Source) -> None:
    attributes, blocks = content(parse(source), _BLOCKS)
    if "plugin_cache_dir" in attributes:
        config.cache = os.path.expandvars(str(literal_value(attributes["plugin_cache_dir"].expression)))
    for block in blocks:
        if block.type == "provider_installation":
            config.methods = [_method(inner) for inner in content(block.body, dict.fromkeys(_METHODS, 0))[1]]
        elif block.type == "credentials" and block.labels:
            config.tokens[block.labels[0].lower()] = str(_value(block, "token") or "")
        elif block.type == "host" and block.labels:
            services = _value(block, "services")
            if not isinstance(services, dict):
                raise _Invalid("A host block needs a map named services.", block.range)
            config.services[block.labels[0].lower()] = {name: str(url) for name, url in services.items()}


def _value(block: Block, name: str) -> Value:
    attribute = block.body.attributes.get(name)
    return literal_value(attribute.expression) if attribute else None


def _method(block: Block) -> Method:
    if block.type not in _METHODS:
        raise _Invalid(f"trueup does not support {block.type}. Use {' or '.join(_METHODS)}.", block.range)
    location = _value(block, _METHODS[block.type]) or ""
    if _METHODS[block.type] and not location:
        raise _Invalid(f"A {block.type} block needs a {_METHODS[block.type]}.", block.range)
    lists = [_value(block, name) or () for name in ("include", "exclude")]
    if not all(
        isinstance(items, tuple) and all(str(p).count("/") in (1, 2) for p in items) for items in lists
    ):
        raise _Invalid('include and exclude are lists of patterns such as "example.com/*/*".', block.range)
    return Method(block.type, str(location), *lists)
