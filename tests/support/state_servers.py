"""State servers on loopback, which the real Terraform uses too: one as GitLab's, one as HCP Terraform's."""

import base64
import hashlib
import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit


class StateServer:
    def __init__(self, tls=None):
        self.requests = []  # each method and path
        self._faults, self._lock = [], threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def fault(self, method, ending, what, times=1):
        """`what` is a reply, "drop" (after the work is done) or "trickle" (a reply that never ends).

        A function is called once the work is done, and before the true reply is sent.
        """
        self._faults += [(method, ending, what)] * times

    def mend(self):
        self._faults.clear()

    def serve(self, request):
        with self._lock:
            self.requests.append((request.method, request.path))
            fault = next(
                (f for f in self._faults if f[0] == request.method and request.path.endswith(f[1])), None
            )
            if fault is None:
                return self.answer(request)
            self._faults.remove(fault)
            if callable(fault[2]):
                reply = self.answer(request)
                fault[2]()
                return reply
            if fault[2] == "drop":
                self.answer(request)
            return fault[2]


class HttpServer(StateServer):
    state = lock = None

    def answer(self, request):
        if request.headers["Authorization"] != "Basic " + base64.b64encode(b"ci:open-sesame").decode():
            return 401, b""
        held = self.lock and self.lock["ID"]
        match request.method, request.path:
            case "GET", "/state":
                return (200, self.state) if self.state else (404, b"")
            case "POST", "/state":
                if held and request.query.get("ID") != held:
                    return 409, self.lock
                if base64.b64decode(request.headers["Content-MD5"]) != hashlib.md5(request.body).digest():
                    return 400, b""
                self.state = request.body
            case "POST", "/state/lock":
                if held:
                    return 409, self.lock
                self.lock = json.loads(request.body)
            case "DELETE", "/state/lock":
                if held and json.loads(request.body or "{}").get("ID", held) != held:
                    return 409, self.lock
                self.lock = None
            case _:
                return 405, b""
        return 200, b""


class CloudServer(StateServer):
    """One organization, "acme". Each token that starts with "token-" is a user of its own."""

    gives_reasons = True  # of locks, which not every server does

    def __init__(self, tls):
        super().__init__(tls)
        self.workspaces = {}
        self.services = {}  # what it offers besides the API

    def add(self, name, mode="local", tags=(), project=None, version="latest"):
        self.workspaces[name] = SimpleNamespace(
            name=name, mode=mode, tags=set(tags), project=project, holder=None, state=None, outputs={}
        )
        self.workspaces[name].version, self.workspaces[name].reason = version, None
        return self.workspaces[name]

    def answer(self, request):
        if request.path == "/.well-known/terraform.json":
            return 200, dict.fromkeys(("tfe.v2", "tfe.v2.1", "tfe.v2.2"), "/api/v2/") | self.services
        user = (request.headers["Authorization"] or "").removeprefix("Bearer ")
        if not user.startswith("token-"):
            return _refusal(401, "unauthorized")
        match request.method, request.path.removeprefix("/api/v2/").split("/"):
            case "GET", ["ping"]:
                return 204, b""
            case "GET", ["organizations", "acme", "entitlement-set"]:
                return 200, {
                    "data": {"id": "org-1", "type": "entitlement-sets", "attributes": {"operations": True}}
                }
            case "GET", ["organizations", "acme", "projects"]:
                return 200, {"data": [{"id": "prj-1", "type": "projects", "attributes": {"name": "network"}}]}
            case "GET", ["organizations", "acme", "workspaces"]:
                return self._list(request.query)
            case "POST", ["organizations", "acme", "workspaces"]:
                return self._create(json.loads(request.body)["data"])
            case _, (["organizations", "acme", "workspaces", name, *rest] | ["workspaces", name, *rest]):
                if workspace := self.workspaces.get(name.removeprefix("ws-")):
                    return self._within(workspace, request, rest, user)
        return _refusal(404, "not found")

    def _list(self, query):
        wanted = set(filter(None, query.get("search[tags]", "").split(",")))
        wanted |= {f"{v}={query[k.replace('[key]', '[value]')]}" for k, v in query.items() if "[key]" in k}
        found = [
            _described(each)
            for each in self.workspaces.values()
            if wanted <= each.tags | {tag.partition("=")[0] for tag in each.tags}
            and query.get("search[name]", "") in each.name
            and query.get("filter[project][id]") in (None, each.project)
        ]
        page, pages = int(query.get("page[number]", 1)), max(len(found), 1)  # one to a page
        paging = {"current-page": page, "total-pages": pages, "next-page": page + 1 if page < pages else None}
        return 200, {"data": found[page - 1 : page], "meta": {"pagination": paging}}

    def _create(self, data):
        given, related = data["attributes"], {k: v["data"] for k, v in data.get("relationships", {}).items()}
        if given["name"] in self.workspaces:
            return _refusal(422, "Name has already been taken")
        tags = [tag["attributes"]["name"] for tag in related.get("tags", ())]
        tags += ["{key}={value}".format(**tag["attributes"]) for tag in related.get("tag-bindings", ())]
        project = related.get("project", {}).get("id")
        made = self.add(given["name"], given.get("execution-mode", "remote"), tags, project)
        return 201, {"data": _described(made)}

    def _within(self, workspace, request, rest, user):
        match request.method, rest:
            case "GET", []:
                pass
            case "DELETE", []:
                del self.workspaces[workspace.name]
                return 204, b""
            case "POST", ["actions", "safe-delete"]:
                if workspace.holder:
                    return _refusal(409, "Workspace is currently locked. It must be unlocked to be deleted.")
                if any(
                    r["mode"] == "managed" for r in json.loads(workspace.state or "{}").get("resources", ())
                ):
                    return _refusal(
                        409, "Workspace cannot be safely deleted: it is still managing resources."
                    )
                del self.workspaces[workspace.name]
                return 204, b""
            case "GET", ["tag-bindings" | "effective-tag-bindings"]:
                pairs = [dict(zip(("key", "value"), t.split("="), strict=False)) for t in workspace.tags]
                return 200, {"data": [{"id": "t", "type": rest[0], "attributes": pair} for pair in pairs]}
            case "POST", ["actions", "lock"]:
                if workspace.holder:
                    return _refusal(409, "Unable to lock workspace. The workspace is already locked.")
                workspace.holder = user
                workspace.reason = json.loads(request.body).get("reason") if self.gives_reasons else None
            case "POST", ["actions", "unlock" | "force-unlock" as action]:
                if not workspace.holder or (action == "unlock" and workspace.holder != user):
                    return _refusal(409, "Unable to unlock workspace.")
                workspace.holder = None
            case "GET", ["current-state-version"] if workspace.state:
                return 200, self._version(workspace)
            case "GET", ["download"]:
                return 200, workspace.state
            case "GET", ["current-state-version-outputs"] if workspace.state:
                return 200, {"data": [_output(name, output) for name, output in workspace.outputs.items()]}
            case "POST", ["state-versions"]:
                return self._store(workspace, json.loads(request.body)["data"]["attributes"], user)
            case _:
                return _refusal(404, "not found")
        return 200, {"data": _described(workspace)}

    def _version(self, workspace):
        url = f"{self.url}/api/v2/workspaces/ws-{workspace.name}/download"
        return {
            "data": {"id": "sv-1", "type": "state-versions", "attributes": {"hosted-state-download-url": url}}
        }

    def _store(self, workspace, given, user):
        if "state" not in given:  # Terraform tries a separate upload first
            return _refusal(422, "param is missing or the value is empty: state")
        data = base64.b64decode(given["state"])
        old, new = json.loads(workspace.state or data), json.loads(data)
        follows = new["lineage"] == old["lineage"] and (new["serial"] > old["serial"] or old == new)
        if workspace.holder != user or not (follows or given.get("force")):
            return _refusal(409, "The workspace is not locked by this user, or the serial is not the next.")
        if (given["md5"], given["serial"]) != (hashlib.md5(data).hexdigest(), new["serial"]):
            return _refusal(422, "The md5 or the serial is not the state's.")
        workspace.state = data
        workspace.outputs = json.loads(base64.b64decode(given["json-state-outputs"])) or {}
        return 201, self._version(workspace)


def _refusal(status, title):
    return status, {"errors": [{"status": str(status), "title": title}]}


def _output(name, output):
    attributes = {"name": name, "value": output["value"], "detailed-type": output["type"]}
    return {"id": name, "type": "state-version-outputs", "attributes": attributes}


def _described(workspace):
    attributes = {
        "name": workspace.name,
        "execution-mode": workspace.mode,
        "operations": workspace.mode != "local",
        "locked": bool(workspace.holder),
        "locked-reason": workspace.holder and workspace.reason,
        "terraform-version": workspace.version,
        "permissions": {"can-force-delete": True},  # tells a client that the server has safe-delete
        "tag-names": sorted(workspace.tags),
    }
    related = {
        "locked-by": {
            "data": workspace.holder and {"type": "users", "id": workspace.holder.replace("token", "user")}
        },
        "current-state-version": {"data": workspace.state and {"type": "state-versions", "id": "sv-1"}},
    }
    related = {name: value for name, value in related.items() if value["data"]}
    return {
        "id": f"ws-{workspace.name}",
        "type": "workspaces",
        "attributes": attributes,
        "relationships": related,
    }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        query = dict(parse_qsl(parts.query))
        reply = self.server.owner.serve(
            SimpleNamespace(
                method=self.command, path=parts.path, query=query, headers=self.headers, body=body
            )
        )
        if reply == "trickle":
            with suppress(OSError):
                self.wfile.write(b"HTTP/1.1 200 OK\r\nETag: 1\r\nContent-Length: 9999\r\n\r\n")
                for _ in range(1200):
                    self.wfile.write(b" ")
                    time.sleep(0.05)
        elif reply != "drop":
            status, body, *headers = reply
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            usual = {
                "Content-Type": "application/json",
                "Content-Length": len(body),
                "TFP-API-Version": "2.6",
            }
            for name, value in (*usual.items(), *headers):
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass
