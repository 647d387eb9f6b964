"""Every kind of backend, in one table. A backend's module is imported only when it is used."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from trueup.backends.base import Workspaces
from trueup.backends.confinement import confine
from trueup.backends.local import LocalWorkspaces
from trueup.diagnostics import Error, Range
from trueup.environment import Environment
from trueup.values.types import STRING, ObjectType


class BackendType(NamedTuple):
    arguments: ObjectType  # of its block
    open: Callable[[Mapping[str, Any], str | None, Environment], Workspaces]  # the text is -backup
    hints: Mapping[str, str] = {}  # what to do about an argument that it does not take
    blocks: tuple[str, ...] = ()  # the arguments that are written as blocks
    registry_host: Callable[[Mapping[str, Any], Environment], str] | None = None  # for localterraform.com


def _local() -> BackendType:
    def open(given: Mapping[str, Any], backup: str | None, environment: Environment) -> Workspaces:
        path, folder, guard = given.get("path"), given.get("workspace_dir"), partial(confine, environment)
        return LocalWorkspaces(path, folder, backup, guard, environment.directory)

    return BackendType(ObjectType({"path": STRING, "workspace_dir": STRING}), open)


def _s3() -> BackendType:
    from trueup.backends.s3.settings import BACKEND_SCHEMA

    def open(given: Mapping[str, Any], _backup: str | None, environment: Environment) -> Workspaces:
        from trueup.backends.s3.backend import S3Workspaces

        return S3Workspaces(given, environment)

    nested = ("role_arn", "session_name", "external_id", "assume_role_duration_seconds", "assume_role_policy")
    hints = dict.fromkeys(nested, " Put it in assume_role = { ... }.")
    hints |= dict.fromkeys(("state_tags", "lock_tags"), " Only OpenTofu has it.")
    return BackendType(BACKEND_SCHEMA.type, open, hints)


def _http() -> BackendType:
    from trueup.backends.servers.http import HttpWorkspaces
    from trueup.backends.servers.http_settings import ARGUMENTS

    hints = {"headers": " Only OpenTofu has it."}
    return BackendType(ARGUMENTS, lambda given, _, environment: HttpWorkspaces(given, environment), hints)


def _cloud() -> BackendType:
    from trueup.backends.servers.cloud import CLOUD_ARGUMENTS, cloud_host, open_cloud

    return BackendType(
        CLOUD_ARGUMENTS,
        lambda given, _, environment: open_cloud(given, environment),
        blocks=("workspaces",),
        registry_host=cloud_host,
    )


def _remote() -> BackendType:
    from trueup.backends.servers.cloud import REMOTE_ARGUMENTS, open_remote, remote_host

    return BackendType(
        REMOTE_ARGUMENTS,
        lambda given, _, environment: open_remote(given, environment),
        blocks=("workspaces",),
        registry_host=remote_host,
    )


BACKENDS: Mapping[str, Callable[[], BackendType]] = {
    "s3": _s3,
    "local": _local,
    "http": _http,
    "cloud": _cloud,
    "remote": _remote,
}


def backend_type(name: str, range: Range | None = None) -> BackendType:
    if name not in BACKENDS:
        raise Error(
            "Unsupported feature",
            f'trueup does not support the "{name}" backend. With Terraform, move the state to one of '
            f"these: {', '.join(BACKENDS)}.",
            range,
        )
    return BACKENDS[name]()
