"""What HCP Terraform says about a workspace."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from trueup import TERRAFORM_LEVEL
from trueup.backends.servers.cloud_api import expecting
from trueup.config.versions import allows, canonical, is_version
from trueup.diagnostics import Error


class Lock(NamedTuple):
    """It has no id of its own. So trueup puts one into the reason, which not every server gives back."""

    holder: str  # a user, a team or a run
    reason: str


class Workspace(NamedTuple):
    """As the server describes it."""

    id: str
    execution_mode: str
    terraform_version: str
    has_safe_delete: bool
    lock: Lock | None


def read_workspace(action: str, document: Mapping[str, Any] | None) -> Workspace:
    with expecting(action):
        data = (document or {})["data"]
        attributes = data["attributes"]
        mode = attributes.get("execution-mode") or ("remote" if attributes.get("operations") else "local")
        holder = (data.get("relationships") or {}).get("locked-by", {}).get("data") or {}
        lock = Lock(holder.get("id", ""), attributes.get("locked-reason") or "")
        return Workspace(
            quote(data["id"], ""),
            mode,
            str(attributes.get("terraform-version") or "latest"),
            "can-force-delete" in (attributes.get("permissions") or {}),  # the two came together
            lock if attributes["locked"] else None,
        )


def can_share_states(wanted: str) -> bool:
    """A workspace asks for "latest", for a version, whose patch releases do as well, or for a constraint."""
    try:
        constraint = f"~> {canonical(wanted).rsplit('.', 1)[0]}.0" if is_version(wanted) else wanted
        return wanted == "latest" or allows(constraint, TERRAFORM_LEVEL)
    except Error:
        return False
