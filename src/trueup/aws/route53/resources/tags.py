"""A provider block's `default_tags` and `ignore_tags`."""

from __future__ import annotations

from collections.abc import Mapping

from trueup.environment import Environment
from trueup.values.model import Map, Object, Unknown, Value
from trueup.values.ops import is_known
from trueup.values.types import STRING, MapType

_DEFAULT_PREFIX = "TF_AWS_DEFAULT_TAGS_"


class Tagging:
    def __init__(self, config: Object, environment: Environment) -> None:
        self._known = is_known(config["default_tags"]) and is_known(config["ignore_tags"])
        self._defaults = {
            name.removeprefix(_DEFAULT_PREFIX): value
            for name, value in environment.variables.items()
            if name.startswith(_DEFAULT_PREFIX)
        }
        self._keys = set(_listed(environment.first("TF_AWS_IGNORE_TAGS_KEYS")))
        self._prefixes = ["aws:", *_listed(environment.first("TF_AWS_IGNORE_TAGS_KEY_PREFIXES"))]
        for block in (config["default_tags"] or ()) if self._known else ():
            self._defaults |= _present(block["tags"])
        for block in (config["ignore_tags"] or ()) if self._known else ():
            self._keys.update(block["keys"] or ())
            self._prefixes += filter(None, block["key_prefixes"] or ())

    def visible(self, tags: Mapping[str, str]) -> Map:
        prefixes = tuple(self._prefixes)
        return Map(
            {k: v for k, v in tags.items() if k not in self._keys and not k.startswith(prefixes)}, STRING
        )

    def merged(self, tags: Value) -> Value:
        """`tags_all` for a resource's own tags."""
        if not self._known or not is_known(tags):
            return Unknown(MapType(STRING))
        return self.visible(self._defaults | _present(tags))

    def own(self, live: Mapping[str, str], stored: Value) -> Value:
        """`tags` for the live ones: those that the defaults do not explain, or that it had."""
        had = stored or {}
        seen = self.visible(live)
        own = {k: v for k, v in seen.items() if k in had or (self._known and self._defaults.get(k) != v)}
        # A tag that is ignored, or null, is never sent, so its absence is no difference.
        own |= {k: v for k, v in had.items() if v is None or not self.visible({k: v})}
        return stored if own == had else Map(own, STRING)


def _present(tags: Value) -> dict[str, str]:
    return {key: value for key, value in (tags or {}).items() if value is not None}


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
