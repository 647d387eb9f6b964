"""The http, cloud and remote backends, on servers that the real Terraform shares."""

import json
import ssl
from itertools import product

import pytest

from tests.scenarios.state.test_shared_state import DATA, ZONE, backend, holding_the_lock, s3
from tests.support.project import ok, refused
from tests.support.registry import private_ca
from tests.support.state_servers import CloudServer, HttpServer
from tests.unit.state.samples import state_text

NAMED = 'name = "dns"'
WORKSPACE = 'output "workspace" { value = terraform.workspace }\n'


@pytest.fixture
def gitlab(monkeypatch):
    monkeypatch.setenv("TF_HTTP_PASSWORD", "open-sesame")
    with HttpServer() as server:
        yield server


@pytest.fixture
def hcp(tmp_path, monkeypatch):
    context, authority = private_ca(tmp_path)
    with CloudServer(context) as server:
        (tmp_path / "cli.tfrc").write_text(f'credentials "{server.host}" {{ token = "token-a" }}')
        monkeypatch.setenv("TF_CLI_CONFIG_FILE", str(tmp_path / "cli.tfrc"))
        monkeypatch.setenv("SSL_CERT_FILE", str(authority))
        yield server


def http(server, more=""):
    locks = "".join(f'{verb}_address = "{server.url}/state/lock"\n' for verb in ("lock", "unlock"))
    methods = 'lock_method = "POST"\nunlock_method = "DELETE"\nretry_wait_min = 0\n'
    return backend("http", f'address = "{server.url}/state"\nusername = "ci"\n{locks}{methods}{more}')


def cloud(server, workspaces=NAMED, block="cloud"):
    body = f'hostname = "{server.host}"\norganization = "acme"\nworkspaces {{\n{workspaces}\n}}'
    return f"terraform {{\n{block} {{\n{body}\n}}\n}}\n"


def remote(server, workspaces=NAMED):
    return cloud(server, workspaces, 'backend "remote"')


SHARED = {  # each block, and the workspace that init selects
    "http": (lambda gitlab, _: http(gitlab), "default"),
    "cloud": (lambda _, hcp: cloud(hcp), "dns"),
    "tags": (lambda _, hcp: cloud(hcp, 'tags = ["a", "b"]'), "dns"),
    "tag-map": (lambda _, hcp: cloud(hcp, 'tags = { k = "v" }'), "dns"),
    "remote": (lambda _, hcp: remote(hcp), "default"),
    "prefix": (lambda _, hcp: remote(hcp, 'prefix = "d"'), "ns"),
}
ALWAYS = {("http", "trueup"), ("cloud", "trueup"), ("tags", "terraform"), ("remote", "terraform")}


@pytest.mark.real
@pytest.mark.parametrize(
    ("kind", "first"),
    [
        pytest.param(*case, marks=() if case in ALWAYS else pytest.mark.thorough)
        for case in product(SHARED, ["trueup", "terraform"])
    ],
)
def test_terraform_shares_the_state_the_lock_and_the_folder(project, terraform, gitlab, hcp, kind, first):
    block, workspace = SHARED[kind]
    hcp.add("dns", tags=["a", "b", "k=v"])
    hcp.add("other", tags=["a"])
    project.write("main.tf", block(gitlab, hcp) + DATA + WORKSPACE)
    tools = [project, terraform] if first == "trueup" else [terraform, project]
    ok(tools[0], "init")
    for run, (holder, rival) in enumerate([tools, tools[::-1]]):
        running = holding_the_lock(holder, run)
        assert "Error acquiring the state lock" in refused(rival, "plan")
        running.type("yes\n")
        assert running.wait().code == 0, running.output
        assert rival.plan(run=run).is_empty
    assert terraform.output("workspace") == workspace and terraform.output("run") == "1"
    assert (gitlab.lock, hcp.workspaces["dns"].holder) == (None, None)
    assert not list(project.dir.glob("*.tfstate"))


@pytest.mark.real
@pytest.mark.parametrize("kind", ["http", "cloud"])
def test_each_tool_forces_open_the_lock_of_the_other(project, terraform, gitlab, hcp, kind):
    project.write("main.tf", (http(gitlab) if kind == "http" else cloud(hcp)) + DATA)
    ok(project, "init")
    for dead, living in [(terraform, project), (project, terraform)]:
        holding_the_lock(dead, 1).kill()
        id = gitlab.lock["ID"] if kind == "http" else "acme/dns"
        assert f"force-unlock {id}" in refused(project, "plan")
        assert "Failed to unlock" in refused(project, "force-unlock", "-force", "wrong")
        ok(living, "force-unlock", "-force", id)
    project.apply()


@pytest.mark.parametrize(
    "block", [backend("gcs", 'bucket = "b"'), "terraform {\ncloud {}\n}\n", backend("http")]
)
def test_validate_and_init_without_a_backend_accept_any(project, block):
    project.write("main.tf", block + ZONE)
    ok(project, "init", "-backend=false")
    assert "Success" in ok(project, "validate")


def test_remote_execution_is_refused_by_name_and_its_state_can_be_read(project, hcp, aws):
    outputs = {"ip": {"value": "192.0.2.1", "type": "string"}}
    hcp.add("dns", mode="agent").state = state_text(outputs=outputs).encode()
    project.write("main.tf", remote(hcp) + ZONE)
    assert "does not support remote execution" in refused(project, "apply", "-auto-approve")
    assert aws.zones() == [] and all(method == "GET" for method, _ in hcp.requests)
    assert not project.plan(env={"TF_FORCE_LOCAL_BACKEND": "1"}).is_empty
    reader = project.at("../reader")
    reader.write(
        "main.tf",
        f"""
        data "terraform_remote_state" "s" {{
          backend = "remote"
          config  = {{ hostname = "{hcp.host}", organization = "acme", workspaces = {{ name = "dns" }} }}
        }}
        output "ip" {{ value = data.terraform_remote_state.s.outputs.ip }}
        """,
    )
    reader.apply()
    assert reader.output("ip") == "192.0.2.1"
    hcp.requests.clear()
    assert "State outside the sandbox" in refused(reader, "sandbox", ".", "--", "trueup", "plan")
    assert hcp.requests == []


def test_a_state_moves_through_every_backend(project, gitlab, hcp):
    project.write("main.tf", DATA)
    project.apply()
    lineage = project.state()["lineage"]
    hcp.add("second").state = state_text(lineage="another", serial=50).encode()
    for block in [http(gitlab), cloud(hcp), remote(hcp, 'name = "second"'), ""]:
        project.write("backend.tf", block)
        ok(project, "init", "-force-copy")
        assert project.plan().is_empty
    assert json.loads(hcp.workspaces["second"].state)["lineage"] == project.state()["lineage"] == lineage


def test_workspaces_by_tags(project, hcp):
    hcp.add("foreign", tags=["k=v"])
    project.write("main.tf", cloud(hcp, 'tags = { k = "v" }\nproject = "network"') + DATA)
    assert "workspace new" in refused(project, "init")
    for name in ("blue", "green"):
        ok(project, "workspace", "new", name)
    assert ok(project, "workspace", "list").split() == ["blue", "*", "green"]
    project.apply("-lock=false")
    ok(project, "workspace", "delete", "blue")
    assert list(hcp.workspaces) == ["foreign", "green"] and hcp.workspaces["green"].holder is None


@pytest.mark.parametrize("kind", ["http", "remote"])
def test_a_run_that_lost_its_lock_overwrites_nothing(project, gitlab, hcp, kind):
    workspace = hcp.add("dns")
    project.write("main.tf", (http(gitlab) if kind == "http" else remote(hcp)) + DATA)
    running = holding_the_lock(project, 1)
    gitlab.lock, workspace.holder = {"ID": "rival"}, "token-b"
    running.type("yes\n")
    assert running.wait().code == 1 and "Another run has taken the lock" in running.wait().text
    assert (gitlab.state, workspace.state) == (None, None)
    assert (gitlab.lock, workspace.holder) == ({"ID": "rival"}, "token-b")


@pytest.mark.parametrize(
    ("reply", "named"),
    [((403, b""), "HTTP 403"), ((200, b"<html>Sign in</html>"), "damaged"), ((500, b""), "HTTP 500")],
)
def test_a_state_that_cannot_be_read_is_not_empty(project, gitlab, reply, named):
    project.write("main.tf", http(gitlab) + DATA)
    gitlab.fault("GET", "/state", reply, times=3)
    message = refused(project, "plan", env={"TF_LOG": "trace"})
    assert named in message and "open-sesame" not in message and gitlab.lock is None


def test_a_hidden_or_missing_workspace_is_not_empty(project, hcp):
    project.write("main.tf", remote(hcp) + DATA)
    assert "Workspace not found" in refused(project, "plan", "-lock=false")
    hcp.add("dns").state = state_text().encode()
    hcp.fault("GET", "/current-state-version", (404, b""))
    assert "may not read" in refused(project, "plan")
    hcp.fault("GET", "/workspaces/dns", (200, b"<html>"))
    assert "not that of HCP Terraform's API" in refused(project, "plan")
    assert "There is no token" in refused(project, "plan", env={"TF_CLI_CONFIG_FILE": None})


def test_a_write_that_is_redirected_to_a_page_is_not_taken_for_saved(project, gitlab):
    project.write("main.tf", http(gitlab) + DATA)
    gitlab.fault("POST", "/state", (302, b"", ("Location", "/state")), times=9)
    assert "HTTP 302" in refused(project, "apply", "-auto-approve")


@pytest.mark.parametrize("kind", ["http", "remote", "s3"])
def test_a_reply_that_never_ends_meets_the_deadline(project, gitlab, hcp, kind):
    offline = "skip_credentials_validation = true\nskip_requesting_account_id = true\n"
    blocks = {"http": http(gitlab), "remote": remote(hcp), "s3": s3(f'{offline}endpoint = "{gitlab.url}"')}
    project.write("main.tf", blocks[kind] + DATA)
    for server in (gitlab, hcp):
        server.fault("GET", "", "trickle", times=9)
    assert "TRUEUP_BACKEND_TIMEOUT, 1 s" in refused(project, "plan", env={"TRUEUP_BACKEND_TIMEOUT": 1})


def test_certificates_of_the_http_backend(project, tmp_path, monkeypatch):
    monkeypatch.setenv("TF_HTTP_PASSWORD", "open-sesame")
    context, authority = private_ca(tmp_path)
    with HttpServer(context) as server:
        project.write("main.tf", http(server) + DATA)
        assert "certificate verify failed" in refused(project, "plan")
        project.write("main.tf", http(server, "skip_cert_verification = true") + DATA)
        project.plan()
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(authority)
        project.write("main.tf", http(server) + DATA)
        project.env["TF_HTTP_CLIENT_CA_CERTIFICATE_PEM"] = authority.read_text()
        assert "Could not lock" in refused(project, "plan")  # the server may hang up before it says why
        both = ("TF_HTTP_CLIENT_CERTIFICATE_PEM", "TF_HTTP_CLIENT_PRIVATE_KEY_PEM")
        assert "must hold PEM text" in refused(project, "plan", env=dict.fromkeys(both, "client.pem"))
        project.apply(env=dict.fromkeys(both, (tmp_path / "server.pem").read_text()))
