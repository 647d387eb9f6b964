"""One provider binary: it is started by the first call that the cache cannot answer."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from trueup.concurrency import start_thread
from trueup.config.addresses import ResourceAddress
from trueup.diagnostics import Error, interrupted
from trueup.environment import Environment
from trueup.providers.plugin.cache import Cache
from trueup.providers.plugin.schema_index import SchemaIndex, compile_index
from trueup.providers.plugin.wire import checked

if TYPE_CHECKING:
    from trueup.providers.plugin.connection import Connection
    from trueup.providers.plugin.process import Process


class Plugin:
    def __init__(self, name: str, binary: str, environment: Environment) -> None:
        self.name = name
        self.cache = Cache(binary, environment.cache_dir)
        self.stopped = threading.Event()
        self.last_valid: dict[ResourceAddress, object] = {}  # by block, the arguments that it last accepted
        self._binary = binary
        self._environment = environment
        self._lock = threading.Lock()
        self._process: Process | None = None
        self._connection: Connection | None = None
        self._failure: Error | None = None
        self._schema_index: SchemaIndex | None = None
        with suppress(ValueError):
            kept = SchemaIndex(self.cache.read("manual") or b"")
            # Many providers call an argument required only while the variable for its default is unset.
            if not any(field.required for field in kept.config.fields.values()):
                self._schema_index = kept

    @property
    def schema_index(self) -> SchemaIndex:
        if self._schema_index is None:
            self._connect()
        assert self._schema_index
        return self._schema_index

    def call(self, method: str, /, **fields: Any) -> Any:
        return self._connect().call(method, **fields)

    def hide(self, secrets: Iterable[str]) -> None:
        """Keeps these out of a crash report."""
        self._connect()
        assert self._process
        self._process.hide(secrets)

    def interrupt(self) -> None:
        """It does not wait, as it may be called from a signal handler."""
        self.stopped.set()
        if self._connection:
            start_thread(self._connection.stop)

    def close(self) -> None:
        self.stopped.set()
        if self._connection:
            self._connection.close()
        if self._process:
            self._process.kill()

    def _connect(self) -> Connection:
        with self._lock:
            if self._connection is None and self._failure is None:
                try:
                    self._connection = self._start()
                except Error as error:
                    self._failure = error
            if self._failure:
                raise Error.of(self._failure.diagnostics)
        assert self._connection
        return self._connection

    def _start(self) -> Connection:
        from trueup.providers.plugin.process import Process

        if self.stopped.is_set():
            raise not_started()
        self._process = Process(self.name, self._binary, self._environment)
        # Imported only now, so that grpc loads while the provider starts.
        from trueup.providers.plugin.connection import Connection, Unimplemented

        connection = Connection(self._process, self.stopped)
        if self._schema_index is None:
            reply = connection.call("GetProviderSchema")
            checked(reply)
            identities = {}
            with suppress(Unimplemented):
                identities = connection.call("GetResourceIdentitySchemas").identity_schemas
            data = compile_index(reply, identities)
            self.cache.write("manual", data)
            self._schema_index = SchemaIndex(data)
        elif not self._schema_index.can("get_provider_schema_optional"):
            checked(connection.call("GetProviderSchema"))  # such a provider sets itself up in this call
        return connection


def not_started() -> Error:
    return interrupted("This was not started, because the run was interrupted.")
