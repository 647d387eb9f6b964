"""gRPC calls to a running provider. Message classes come from the provider, if it offers reflection."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from trueup.activity import waiting_for
from trueup.concurrency import start_thread
from trueup.diagnostics import Error
from trueup.logs import Log
from trueup.providers.plugin.messages import call_name, known_service
from trueup.providers.plugin.process import Process

# gRPC's C core takes these from the C environment alone, when the first channel opens. `putenv` leaves
# `os.environ` as it is, and child processes get the run's own variables, so nothing else sees them.
for _name, _default in (
    ("GRPC_VERBOSITY", "NONE"),  # it would write to the user's terminal
    ("GRPC_ENABLE_FORK_SUPPORT", "0"),  # our forks only ever exec
):
    os.putenv(_name, os.getenv(_name, _default))  # noqa: TID251

OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_send_message_length", -1),
    ("grpc.default_authority", "localhost"),
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_retries", 0),
]

_log = Log("trueup.plugin")


class Unimplemented(Error):
    """The provider is older than the call."""


class _Method(NamedTuple):
    """What is the same for every call of one name."""

    send: Callable[[bytes], bytes]
    request: Any
    reply: Any
    fields: frozenset[str]
    capabilities: frozenset[str]


class Connection:
    def __init__(self, process: Process, stopped: threading.Event) -> None:
        self._process = process
        with waiting_for(f"the provider {process.name} to start"):
            self._protocol, target = process.handshake(stopped)
        self._channel = grpc.insecure_channel(target, OPTIONS)
        self._crash: Error | None = None
        self._lock = threading.Lock()
        self._methods: dict[str, _Method] = {}
        self._service = self._reflect(f"tfplugin{self._protocol}.Provider")
        start_thread(self._discard_output)

    def call(self, name: str, /, **fields: Any) -> Any:
        """Leaves out the fields that are None, or that this provider is too old to know."""
        name = call_name(name, self._protocol)
        method = self._methods.get(name) or self._method(name)
        fields = _known_fields(method.fields, fields)
        if capabilities := fields.get("client_capabilities"):
            fields["client_capabilities"] = _known_fields(method.capabilities, capabilities)
        request = method.request(**fields)
        started = time.monotonic()
        about = {"provider": self._process.name, "method": name, "type": fields.get("type_name")}
        _log.debug("Plugin call", **about)
        try:
            reply = method.send(request.SerializeToString())
        except grpc.RpcError as error:
            _log.debug("Plugin call failed", **about, error=error.code().name)
            raise self._explain(name, error) from None
        _log.debug("Plugin reply", **about, seconds=time.monotonic() - started)
        return method.reply.FromString(reply)

    def _method(self, name: str) -> _Method:
        declared = self._service.methods_by_name.get(name)
        if declared is None:
            raise self._unimplemented(name)
        fields = declared.input_type.fields_by_name
        capabilities = fields.get("client_capabilities")
        self._methods[name] = _Method(
            self._channel.unary_unary(f"/{self._service.full_name}/{name}"),
            message_factory.GetMessageClass(declared.input_type),
            message_factory.GetMessageClass(declared.output_type),
            frozenset(fields),
            frozenset(capabilities.message_type.fields_by_name if capabilities else ()),
        )
        return self._methods[name]

    def stop(self) -> None:
        """Asks the provider to end its calls in flight. They still answer, with what they have done."""
        _log.debug("Plugin call", provider=self._process.name, method="Stop")
        method = f"/{self._service.full_name}/{call_name('StopProvider', self._protocol)}"
        with suppress(grpc.RpcError):  # then those calls run to their end
            self._channel.unary_unary(method)(b"", timeout=10)

    def close(self) -> None:
        # The provider exits without answering. Asking lets it clean up after itself.
        with suppress(grpc.RpcError):
            self._channel.unary_unary("/plugin.GRPCController/Shutdown")(b"", timeout=1)
        self._process.ending(0.05)

    def _reflect(self, service: str) -> Any:
        request = reflection_pb2.ServerReflectionRequest(file_containing_symbol=service)
        ask = reflection_pb2_grpc.ServerReflectionStub(self._channel).ServerReflectionInfo
        try:
            (reply,) = ask(iter([request]), timeout=max(self._process.deadline - time.monotonic(), 1))
        except grpc.RpcError as error:
            if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
                raise self._process.hung() from None
            if error.code() is not grpc.StatusCode.UNIMPLEMENTED:
                raise self._explain("its start", error) from None
            reply = reflection_pb2.ServerReflectionResponse()
        files = reply.file_descriptor_response.file_descriptor_proto
        if not files:
            return known_service(self._protocol)
        pool = descriptor_pool.DescriptorPool()
        # The file that was asked for comes first, and what it imports after it.
        for data in reversed(files):
            pool.Add(descriptor_pb2.FileDescriptorProto.FromString(data))
        return pool.FindServiceByName(service)

    def _discard_output(self) -> None:
        """What a Go provider prints arrives on this stream. Left unread, it would block the provider."""
        with suppress(grpc.RpcError):
            for _ in self._channel.unary_stream("/plugin.GRPCStdio/StreamStdio")(b""):
                pass

    def _unimplemented(self, name: str) -> Error:
        return Unimplemented(
            "Not supported by the provider",
            f'This version of the provider "{self._process.name}" has no {name} call. Try a newer one.',
        )

    def _explain(self, name: str, error: Any) -> Error:
        if error.code() is grpc.StatusCode.UNIMPLEMENTED:
            return self._unimplemented(name)
        with self._lock:
            patience = 2 if error.code() is grpc.StatusCode.UNAVAILABLE else 0
            if self._crash is None and (ending := self._process.ending(patience)):
                self._crash = self._process.failure("Provider crashed", f"{ending} during {name}")
        if self._crash:
            return Error.of(self._crash.diagnostics)
        return Error(
            "Provider call failed",
            f'The provider "{self._process.name}" failed during {name}: {error.details()}',
        )


def _known_fields(known: frozenset[str], fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key in known and value is not None}
