"""Which workspaces of HCP Terraform a `cloud` block or a `remote` backend stands for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from trueup.backends.base import Workspaces
from trueup.backends.servers.cloud_api import Api, expecting
from trueup.backends.servers.cloud_state import CloudBackend
from trueup.backends.servers.server import invalid
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.state.model import DEFAULT_WORKSPACE
from trueup.values.types import DYNAMIC, STRING, ObjectType

_DEFAULT_HOST = "app.terraform.io"
_SHARED = {"hostname": STRING, "organization": STRING, "token": STRING}
CLOUD_ARGUMENTS = ObjectType(
    {**_SHARED, "workspaces": ObjectType({"name": STRING, "project": STRING, "tags": DYNAMIC})}
)
REMOTE_ARGUMENTS = ObjectType({**_SHARED, "workspaces": ObjectType({"name": STRING, "prefix": STRING})})


class Selection(NamedTuple):
    """One workspace by its name, or all that have the prefix or the tags."""

    organization: str
    name: str = ""
    prefix: str = ""
    tags: list[str] | dict[str, str] | None = None
    project: str = ""


class CloudWorkspaces(Workspaces):
    def __init__(self, api: Api, selection: Selection, only: str | None, environment: Environment) -> None:
        """`only` is what the workspace that has the selection's name is called here."""
        self.only = only
        self._api, self._selection, self._environment = api, selection, environment
        self._opened: dict[str, CloudBackend] = {}  # kept, so that one that is deleted drops its lock
        self._organization = f"organizations/{quote(selection.organization, '')}"

    def names(self) -> list[str]:
        if self.only:
            return [self.only] if self.open(self.only).exists() else []
        _, _, prefix, tags, project = self._selection
        query = {"search[name]": prefix} if prefix else {}
        if isinstance(tags, list):
            query["search[tags]"] = ",".join(tags)
        elif isinstance(tags, dict):
            for index, (key, value) in enumerate(tags.items()):
                query |= {f"filter[tagged][{index}][key]": key, f"filter[tagged][{index}][value]": value}
        if project:
            if (id := self._project_id()) is None:
                return []
            query["filter[project][id]"] = id
        action = f"list the workspaces of {self._selection.organization}"
        with expecting(action):
            listing = self._api.listing(action, f"{self._organization}/workspaces", query)
            names = (item["attributes"]["name"] for item in listing)
            return sorted(name.removeprefix(prefix) for name in names if name.startswith(prefix))

    def _project_id(self) -> str | None:
        action, name = f"list the projects of {self._selection.organization}", self._selection.project
        with expecting(action):
            listing = self._api.listing(action, f"{self._organization}/projects", {"filter[names]": name})
            return next((item["id"] for item in listing if item["attributes"]["name"] == name), None)

    def open(self, name: str) -> CloudBackend:
        if self.only and name != self.only:
            raise Error(
                "Invalid workspace selection",
                f'The block allows only the workspace "{self.only}", not "{name}". "trueup init" selects it, '
                "unless TF_WORKSPACE is set.",
            )
        if not self.only and name == DEFAULT_WORKSPACE:
            raise Error(
                "Invalid workspace selection",
                'With tags or a prefix there is no "default" workspace. Run "trueup workspace select NAME" '
                'or "trueup workspace new NAME", which takes a local state with -state=FILE.',
            )
        if name not in self._opened:
            organization = self._selection.organization
            self._opened[name] = CloudBackend(self._api, organization, self._full(name), self._environment)
        return self._opened[name]

    def _full(self, name: str) -> str:
        return self._selection.name or self._selection.prefix + name

    def create(self, name: str) -> None:
        if self.open(name).exists():
            return
        tags, related = self._selection.tags, dict[str, Any]()
        if isinstance(tags, list):
            related["tags"] = [{"type": "tags", "attributes": {"name": tag}} for tag in tags]
        elif tags:
            related["tag-bindings"] = [
                {"type": "tag-bindings", "attributes": {"key": key, "value": tags[key]}} for key in tags
            ]
        if self._selection.project:
            if (id := self._project_id()) is None:
                raise invalid(f'There is no project "{self._selection.project}". Create it first.')
            related["project"] = {"type": "projects", "id": id}
        data = {
            "type": "workspaces",
            "attributes": {
                "name": self._full(name),
                "execution-mode": "local",
                "setting-overwrites": {"execution-mode": True, "agent-pool": True},  # the project's defaults
            },
            "relationships": {kind: {"data": value} for kind, value in related.items()},
        }
        action = f"create the workspace {self._full(name)}"
        self._api.call(
            action, "POST", f"{self._organization}/workspaces", {"data": data}, is_done=self.open(name).exists
        )

    def delete(self, name: str) -> None:
        self.open(name).delete(force=True)

    def delete_empty(self, name: str) -> None:
        self.open(name).delete(force=False)


def cloud_host(given: Mapping[str, Any], environment: Environment) -> str:
    return str(given.get("hostname") or environment.first("TF_CLOUD_HOSTNAME") or _DEFAULT_HOST).lower()


def remote_host(given: Mapping[str, Any], _environment: Environment) -> str:
    return str(given.get("hostname") or _DEFAULT_HOST).lower()


def open_cloud(given: Mapping[str, Any], environment: Environment) -> CloudWorkspaces:
    chosen = given.get("workspaces", {})
    tags = chosen.get("tags") or None
    selection = Selection(
        given.get("organization") or environment.first("TF_CLOUD_ORGANIZATION"),
        name=chosen.get("name") or ("" if tags else environment.workspace),
        tags=tags,
        project=chosen.get("project") or environment.first("TF_CLOUD_PROJECT"),
    )
    if not selection.organization:
        raise invalid('The cloud block needs "organization". Set it, or TF_CLOUD_ORGANIZATION.')
    if bool(selection.name) == bool(tags):
        raise invalid('The "workspaces" block needs either "name" or "tags". TF_WORKSPACE may give the name.')
    items = tags.values() if isinstance(tags, dict) else tags if isinstance(tags, list) else [None]
    if tags and not all(isinstance(item, str) for item in items):
        raise invalid('"tags" must be a list or a map of strings.')
    api = Api(cloud_host(given, environment), given.get("token", ""), environment)
    return CloudWorkspaces(api, selection, selection.name or None, environment)


def open_remote(given: Mapping[str, Any], environment: Environment) -> CloudWorkspaces:
    selection = Selection(given.get("organization", ""), **given.get("workspaces", {}))
    if not selection.organization:
        raise invalid('The remote backend needs "organization".')
    if bool(selection.name) == bool(selection.prefix):
        raise invalid('The "workspaces" block needs either "name" or "prefix".')
    only = DEFAULT_WORKSPACE if selection.name else None
    api = Api(remote_host(given, environment), given.get("token", ""), environment)
    return CloudWorkspaces(api, selection, only, environment)
