"""A provider configuration that is served by a real provider binary."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from trueup import TERRAFORM_LEVEL
from trueup.concurrency import Jobs, Pool
from trueup.config.addresses import Address, Mode
from trueup.config.schema import Schema
from trueup.diagnostics import Bug, Diagnostic, Error, did_you_mean
from trueup.environment import Environment
from trueup.providers.plugin import ephemeral, objects
from trueup.providers.plugin.plugin import Plugin, not_started
from trueup.providers.plugin.schema_index import Parameter
from trueup.providers.plugin.secrets import secret_lines, without_secrets
from trueup.providers.plugin.wire import checked, has, pack, unpack
from trueup.providers.protocol import (
    Applied,
    Apply,
    DataResult,
    ImportObject,
    Lease,
    Opened,
    Planned,
    Propose,
    Provider,
    ProviderObject,
    ReadData,
    Refresh,
    Refreshed,
    Replies,
)
from trueup.values.convert import ConversionError, convert
from trueup.values.model import Null, Object, Unknown, Value
from trueup.values.ops import is_known, is_null, origins

Request = TypeVar("Request")
Reply = TypeVar("Reply")


class PluginProvider(Provider):
    queues = True

    def __init__(self, name: str, binary: str, workers: Pool, environment: Environment) -> None:
        self._plugin = Plugin(name, binary, environment)
        self._workers = workers

    def config_schema(self) -> Schema:
        return self._plugin.schema_index.config

    def schema(self, mode: Mode, type: str) -> Schema | None:
        return self._plugin.schema_index.schema(mode, type)

    def type_names(self, mode: Mode) -> Iterable[str]:
        return self._plugin.schema_index.names(mode)

    def configure(self, config: Object) -> Sequence[Diagnostic]:
        plugin, schema = self._plugin, self.config_schema()
        public, secrets = without_secrets(schema, config)
        plugin.hide(secrets)
        plugin.last_valid.clear()  # a configured provider may check more
        packed = pack(config, schema.type)
        # Validating takes the AWS provider seconds, so a clean verdict is kept, as an empty file. Nothing
        # else of the answer is needed: like Terraform, we configure with what the user wrote.
        verdict = "valid-" + hashlib.sha256(pack(public, schema.type)["msgpack"]).hexdigest()
        warnings: list[Diagnostic] = []
        if plugin.cache.read(verdict) is None:
            warnings = checked(plugin.call("ValidateProviderConfig", config=packed))
            if not warnings:
                plugin.cache.write(verdict, b"")
        reply = plugin.call(
            "ConfigureProvider",
            terraform_version=TERRAFORM_LEVEL,
            config=packed,
            client_capabilities=objects.CAPABILITIES,
        )
        return warnings + checked(reply)

    def validate(self, address: Address, config: Object) -> Sequence[Diagnostic]:
        try:
            return objects.validate(self._plugin, address, config)
        except Error as error:
            return error.diagnostics

    def read(self, requests: Sequence[Refresh]) -> Replies[Refreshed]:
        return self._fan_out(objects.read, requests)

    def import_(self, requests: Sequence[ImportObject]) -> Replies[ProviderObject]:
        return self._fan_out(objects.import_, requests)

    def query(self, requests: Sequence[ReadData]) -> Replies[DataResult]:
        return self._fan_out(objects.query, requests)

    def plan(self, requests: Sequence[Propose]) -> Replies[Planned]:
        return self._fan_out(objects.plan, requests)

    def apply(self, requests: Sequence[Apply], journal: Callable[[Any], str]) -> Replies[Applied]:
        return self._fan_out(objects.apply, requests)

    def open_ephemeral(self, requests: Sequence[ReadData]) -> Replies[Opened]:
        return self._fan_out(ephemeral.open_, requests)

    def renew_ephemeral(self, address: Address, lease: Lease) -> tuple[Lease, Sequence[Diagnostic]]:
        return ephemeral.renew(self._plugin, address, lease)

    def close_ephemeral(self, address: Address, lease: Lease) -> Sequence[Diagnostic]:
        return ephemeral.close(self._plugin, address, lease)

    def hide(self, texts: Iterable[str]) -> None:
        self._plugin.hide(secret_lines(texts))

    def call(self, name: str, arguments: Sequence[Value]) -> Value:
        schema_index = self._plugin.schema_index
        function = schema_index.function(name)
        if function is None:
            hint = did_you_mean(name, schema_index.names("function"))
            raise Error("Unknown provider function", f'The provider has no function named "{name}".{hint}')
        parameters = list(function.parameters)
        if function.variadic:
            parameters += [function.variadic] * (len(arguments) - len(parameters))
        if len(parameters) != len(arguments):
            least = "at least " if function.variadic else ""
            raise Error(
                "Wrong number of function arguments",
                f"{name} takes {least}{len(parameters)}, and was given {len(arguments)}.",
            )
        pairs = [(p, _argument(p, value)) for p, value in zip(parameters, arguments, strict=True)]
        if not all(parameter.takes_unknown or is_known(value) for parameter, value in pairs):
            return Unknown(function.result, origins(tuple(arguments)))
        packed = [pack(value, parameter.type) for parameter, value in pairs]
        reply = self._plugin.call("CallFunction", name=name, arguments=packed)
        if has(reply, "error"):
            raise Error("Error in function call", f"Call to {name} failed: {reply.error.text}")
        result = unpack(reply.result, function.result)
        return Null(function.result) if result is None else result

    def stop(self) -> None:
        self._plugin.stopped.set()

    def interrupt(self) -> None:
        self._plugin.interrupt()

    def close(self) -> None:
        self._plugin.close()

    def _fan_out(
        self, work: Callable[[Plugin, Request], Reply], requests: Sequence[Request]
    ) -> Replies[Reply]:
        def attempt(request: Request) -> Reply | Error:
            if self._plugin.stopped.is_set():
                return not_started()
            try:
                return work(self._plugin, request)
            except Error as error:
                return error
            except Exception as exception:
                self.stop()  # or this thread would take the next request before the engine has heard
                return Bug(exception)

        def answer(index: int) -> None:
            jobs.emit({index: attempt(requests[index])})

        jobs: Jobs[Mapping[int, Reply | Error]] = Jobs(self._workers)
        for index in range(len(requests)):
            jobs.start(partial(answer, index))
        return jobs


def _argument(parameter: Parameter, value: Value) -> Value:
    if is_null(value) and not parameter.takes_null:
        raise Error("Invalid function argument", f'The "{parameter.name}" argument must not be null.')
    try:
        return convert(value, parameter.type)
    except ConversionError as error:
        raise Error("Invalid function argument", f'Invalid value for "{parameter.name}": {error}.') from None
