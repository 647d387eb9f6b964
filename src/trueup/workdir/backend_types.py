"""Every kind of backend, in one table. A backend's module is imported only when it is used."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.state.backends.base import Workspaces
from trueup.state.backends.local import LocalWorkspaces
from trueup.values.types import STRING, ObjectType
from trueup.workdir.confinement import confine


class BackendType(NamedTuple):
    arguments: ObjectType  # of its block
    open: Callable[[Mapping[str, Any], str | None, Environment], Workspaces]  # the text is -backup
    hints: Mapping[str, str] = {}  # what to do about an argument that it does not take


def _local() -> BackendType:
    def open(given: Mapping[str, Any], backup: str | None, environment: Environment) -> Workspaces:
        path, folder, guard = given.get("path"), given.get("workspace_dir"), partial(confine, environment)
        return LocalWorkspaces(path, folder, backup, guard, environment.directory)

    return BackendType(ObjectType({"path": STRING, "workspace_dir": STRING}), open)


def _s3() -> BackendType:
    from trueup.aws.s3_backend.settings import BACKEND_SCHEMA

    def open(given: Mapping[str, Any], _backup: str | None, environment: Environment) -> Workspaces:
        from trueup.aws.s3_backend.backend import S3Workspaces

        return S3Workspaces(given, environment)

    nested = ("role_arn", "session_name", "external_id", "assume_role_duration_seconds", "assume_role_policy")
    hints = dict.fromkeys(nested, " Put it in assume_role = { ... }.")
    hints |= dict.fromkeys(("state_tags", "lock_tags"), " Only OpenTofu has it.")
    return BackendType(BACKEND_SCHEMA.type, open, hints)


BACKENDS: Mapping[str, Callable[[], BackendType]] = {"s3": _s3, "local": _local}


def backend_type(name: str) -> BackendType:
    if name not in BACKENDS:
        known = " or ".join(f'"{other}"' for other in BACKENDS)
        raise Error(
            "Unsupported feature",
            f'trueup does not support the "{name}" backend. Move the state to {known} with Terraform.',
        )
    return BACKENDS[name]()
