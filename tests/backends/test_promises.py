"""Single cases that a sample must not miss, on each backend that they bear on."""

import pytest

from tests.backends import faults
from tests.backends.backends import BACKENDS, Cloud, Local
from tests.backends.policies import BUCKET, Policy
from tests.backends.proxy import Point, Reply
from tests.backends.stage import NEW, OLD, apply
from tests.backends.stories import kill_and_recover, later_apply
from tests.support.project import ok, refused

ON_SERVERS = [name for name, row in BACKENDS.items() if row is not Local and not row.is_real]
ON_HCP = [name for name, row in BACKENDS.items() if issubclass(row, Cloud)]


@pytest.mark.parametrize(
    ("backend", "fault"),
    [("cloud", faults.ERROR), ("cloud", faults.OUTAGE), ("s3", faults.OUTAGE), ("http", faults.SIGN_IN_PAGE)],
    indirect=["backend"],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_save_that_fails(stage, backend, fault):
    stage.reset()
    later_apply(stage, point=Point(backend.save, 0), fault=fault)


@pytest.mark.parametrize("backend", ["s3"], indirect=True)
@pytest.mark.parametrize("request_for", ["the state", "the lock"])
def test_a_write_that_hangs_ends_the_run(stage, backend, request_for):
    """It is held until the run has ended, so only the deadline can end that."""
    stage.reset()
    kind = backend.save if request_for == "the state" else f"{backend.save}.tflock"
    result = stage.attempt(apply(NEW), point=Point(kind, 0), fault=faults.HANG)
    assert result.code == 1 and "TRUEUP_BACKEND_TIMEOUT" in result.text, stage.transcript
    stage.succeed(*apply(NEW))
    stage.assert_settled(NEW)


@pytest.mark.parametrize("backend", ["s3"], indirect=True)
def test_a_run_that_is_killed_half_way_and_the_next_are_one_change(stage):
    stage.reset()
    kill_and_recover(stage, host="ftp")


@pytest.mark.parametrize("backend", ["http"], indirect=True)
def test_undo_refuses_after_another_machines_apply(stage):
    stage.reset()
    stage.succeed(*apply(OLD))
    other = stage.new_folder()
    ok(other, *apply(OLD | {"api": NEW["api"]}))
    refused(stage.project, "undo", "-auto-approve")
    stage.assert_settled(OLD | {"api": NEW["api"]})


@pytest.mark.parametrize("backend", ["s3"], indirect=True)
def test_the_bucket_is_in_the_host_name_without_use_path_style(stage, backend):
    """The run is given the proxy as its HTTP proxy, so the made-up host name is never looked up."""
    hosts, forward = set(), backend.proxy.forward

    def to_path_style(request):
        hosts.add(request.headers["Host"])
        request.headers.replace_header("Host", backend.proxy.host)
        path = request.target.removeprefix(f"http://{BUCKET}.store.test")
        return forward(request._replace(target=f"/{BUCKET}{path}"))

    backend.proxy.forward = to_path_style
    backend.env = {"http_proxy": backend.proxy.url}
    backend.address = 'endpoints = { s3 = "http://store.test" }'
    stage.reset()
    later_apply(stage)
    assert hosts == {f"{BUCKET}.store.test"}


@pytest.mark.parametrize("backend", ON_HCP, indirect=True)
def test_hcp_is_asked_to_delete_a_workspace_safely_unless_forced(stage, backend):
    backend.workspaces = 'tags = ["dns"]' if backend.header == "cloud" else 'prefix = "d"'
    stage.reset()
    for name in ("one", "two", "three"):
        ok(stage.project, "workspace", "new", name)
    for arguments, ending in [(["one"], "/actions/safe-delete"), (["-force", "two"], "two")]:
        stage.attempt(("workspace", "delete", *arguments))
        (request,) = [point.kind for point in stage.points if "delete" in point.kind.lower()]
        assert request.endswith(ending)
    assert len(backend.server.workspaces) == 2


@pytest.mark.parametrize("backend", ON_HCP, indirect=True)
def test_ignore_remote_version_is_accepted(stage):
    stage.reset()
    stage.succeed(*apply(OLD))
    stage.succeed("state", "rm", "-ignore-remote-version", 'aws_route53_record.host["ftp"]')
    assert stage.stored() == {"www": OLD["www"]}


@pytest.mark.parametrize("backend", ON_HCP, indirect=True)
def test_a_module_from_localterraform_is_asked_of_the_backends_host(stage, backend):
    def registry(request):
        if request.path == "/.well-known/terraform.json":
            return Reply(200, b'{"tfe.v2": "/api/v2/", "modules.v1": "/modules/"}')
        return Reply(404) if request.path.startswith("/modules/") else None

    stage.reset()
    backend.enforce(Policy(registry))
    stage.project.write("module.tf", 'module "m" { source = "localterraform.com/acme/zone/aws" }')
    refused(stage.project, "init")
    assert Point("GET /modules/acme/zone/aws/versions", 0) in backend.proxy.points


@pytest.mark.real
@pytest.mark.thorough
@pytest.mark.parametrize(
    ("backend", "policy"),
    [(name, policy) for name in ON_SERVERS for policy in BACKENDS[name].policies],
    indirect=["backend"],
)
def test_terraform_applies_under_each_policy(stage, backend, terraform, policy):
    stage.reset(backend.policies[policy])
    terraform.env |= backend.env
    terraform.write(
        "main.tf", backend.block + 'variable "n" {}\nresource "terraform_data" "a" { input = var.n }'
    )
    ok(terraform, "init")
    for number in (1, 2):
        terraform.apply(n=number, check=False)
    assert backend.stored() and not backend.is_locked()
