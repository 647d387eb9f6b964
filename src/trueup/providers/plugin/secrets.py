"""Finds the credentials that a provider is given, to keep them out of crash reports and caches."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from trueup.config.schema import Schema
from trueup.providers.proposal import nested_members, objects_in, with_objects
from trueup.values.model import Object, Value

# Many providers do not mark their own credentials as sensitive.
SECRET_NAME = re.compile(r"secret|token|password|credential|(^|_)key($|_id$)", re.IGNORECASE)
SHORTEST = 6  # hiding a shorter string would garble a report


def environment_secrets(variables: Mapping[str, str]) -> Iterator[str]:
    for name, value in variables.items():
        if SECRET_NAME.search(name) and len(value) >= SHORTEST:
            yield value


def secret_lines(texts: Iterable[str]) -> list[str]:
    """A provider's output is read a line at a time."""
    return [line for text in texts for line in text.splitlines() if len(line) >= SHORTEST]


def without_secrets(schema: Schema, config: Object) -> tuple[Object, list[str]]:
    """The configuration with a placeholder for each secret string, and their lines."""
    changes: dict[str, Value] = {}
    secrets: list[str] = []
    for name, field in schema.fields.items():
        if config[name] and isinstance(config[name], str) and (field.sensitive or SECRET_NAME.search(name)):
            changes[name] = "secret"
            secrets += secret_lines([config[name]])
    for name, nested in nested_members(schema).items():
        if inner := [without_secrets(nested.schema, item) for item in objects_in(nested, config[name])]:
            changes[name] = with_objects(nested, config[name], [item for item, _ in inner])
            secrets += [secret for _, found in inner for secret in found]
    return config.replace(changes), secrets
