import json
import os
import shutil
import subprocess
from pathlib import Path
from threading import Event
from zipfile import ZipInfo

import pysequoia
import pytest

from tests.support import tools
from tests.support.registry import Registry, private_ca, zipped
from tests.support.terminal import Terminal
from trueup.install.providers.packages import PLATFORM

HOSTS = ("registry.opentofu.org", "registry.terraform.io", "example.com")
LOCK = ".terraform.lock.hcl"
ZONE = 'resource "aws_route53_zone" "z" { name = "example.com" }\n'


def needs(source="org/thing", version=">= 1.0"):
    return f"""
        terraform {{
          required_providers {{ thing = {{ source = "{source}", version = "{version}" }} }}
        }}
        resource "thing_a" "a" {{}}
        """


def calls(source, extra=""):
    return f'module "m" {{\nsource = "{source}"\n{extra}\n}}\n'


@pytest.fixture
def registry():
    registry = Registry()
    yield registry
    registry.close()


@pytest.fixture
def settings(tmp_path, registry):
    """A CLI configuration that sends every registry to loopback."""
    path = tmp_path / "cli.tfrc"
    path.write_text(registry.cli_config(*HOSTS))
    return path


@pytest.fixture
def init(project, settings):
    def init(*arguments, code=0, command="init", **env):
        result = project.run(command, *arguments, env={"TF_CLI_CONFIG_FILE": str(settings), **env})
        assert result.code == code, result.output
        return " ".join(result.output.split())

    return init


def installed(project):
    root = project.dir / ".terraform/providers"
    return sorted(str(path.parent.relative_to(root)) for path in root.glob(f"*/*/*/*/{PLATFORM}"))


def modules(project):
    manifest = json.loads((project.dir / ".terraform/modules/modules.json").read_text())
    return {record["Key"]: project.dir / record["Dir"] for record in manifest["Modules"] if record["Key"]}


def git_repository(path, *commits):
    """Each commit is tagged v1, v2 and so on."""
    git = ["git", "-C", path, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    env = {"PATH": os.environ["PATH"]}  # none of the developer's own git settings
    subprocess.run(["git", "init", "-q", path], check=True, env=env)
    for number, files in enumerate(commits, 1):
        for name, text in files.items():
            (path / name).parent.mkdir(exist_ok=True)
            (path / name).write_text(text)
        for step in (["add", "."], ["commit", "-qm", "Change"], ["tag", f"v{number}"]):
            subprocess.run([*git, *step], check=True, env=env)
    return f"git::file://{path}"


def test_a_dns_only_configuration_needs_nothing(project, registry, init):
    project.write("main.tf", ZONE)
    assert "No provider is needed" in init()
    assert (registry.requests, installed(project), (project.dir / LOCK).exists()) == ([], [], False)
    assert "need not be installed" in init(command="providers")


@pytest.mark.parametrize(
    ("text", "env"),
    [
        ("", {"TRUEUP_NATIVE": "0"}),
        ('resource "aws_vpc" "v" { count = 0 }', {}),
        ('output "o" { value = provider::aws::arn_parse("") }', {}),
    ],
)
def test_what_makes_the_aws_provider_needed(project, registry, init, text, env):
    registry.add_provider("hashicorp/aws", "6.0.0")
    project.write("main.tf", ZONE + text)
    init(**env)
    assert installed(project) == ["registry.opentofu.org/hashicorp/aws/6.0.0"]


def test_a_provider_that_only_the_state_needs(project, registry, init):
    registry.add_provider("org/thing", "1.0.0")
    provider = 'provider["example.com/org/thing"]'
    stored = {"mode": "managed", "type": "thing_a", "name": "a", "provider": provider}
    stored["instances"] = [{"schema_version": 0, "attributes": {}}]
    state = {"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "x", "resources": [stored]}
    project.write("main.tf", ZONE)
    project.write("terraform.tfstate", json.dumps(state))
    init()
    assert installed(project) == ["example.com/org/thing/1.0.0"]
    assert "required by state: provider[example.com/org/thing]" in init(command="providers")


def test_the_lock_file_holds_a_version_until_an_upgrade(project, registry, init):
    for version in ("1.2.0", "1.10.0", "2.0.0", "1.11.0-rc1"):
        registry.add_provider("org/thing", version)
    project.write("main.tf", needs(version="~> 1.2"))
    assert "thing 1.10.0 (signed, key ID" in init()
    lock = (project.dir / LOCK).read_text()
    assert (lock.count('"h1:'), lock.count('"zh:')) == (1, 2)

    registry.add_provider("org/thing", "1.12.0")
    registry.requests.clear()
    init("-lockfile=readonly")
    assert registry.requests == []
    shutil.rmtree(project.dir / ".terraform")
    init()
    assert (project.dir / LOCK).read_text() == lock

    project.write("main.tf", needs(version="~> 1.11"))
    assert "trueup init -upgrade" in init(code=1)
    assert "thing 1.12.0" in init("-upgrade")


@pytest.mark.parametrize("host", HOSTS[:2])
@pytest.mark.parametrize("evidence", ["lock", "state"])
def test_a_new_provider_takes_the_registry_that_is_in_use(project, registry, init, tmp_path, host, evidence):
    registry.add_provider("org/thing", "1.0.0")
    cache = {"TF_PLUGIN_CACHE_DIR": str(tmp_path / "cache")}
    (other := project.at("../other")).write("main.tf", needs(f"{HOSTS[host == HOSTS[0]]}/org/thing"))
    init("init", command=f"-chdir={other.dir}", **cache)  # the cache has the other registry's build
    project.write("main.tf", ZONE + needs())
    if evidence == "lock":
        project.write(LOCK, f'provider "{host}/hashicorp/aws" {{\nversion = "5.58.0"\n}}\n')
    else:
        stored = {"mode": "data", "type": "aws_route53_zones", "name": "a"}
        stored |= {"provider": f'provider["{host}/hashicorp/aws"]', "instances": [{"attributes": {}}]}
        state = {"version": 4, "serial": 1, "lineage": "x", "resources": [stored]}
        project.write("terraform.tfstate", json.dumps(state))
    init(**cache)
    assert installed(project) == [f"{host}/org/thing/1.0.0"]
    assert f'provider "{host}/org/thing"' in (project.dir / LOCK).read_text()


def test_an_unsigned_provider_is_locked_for_every_platform(project, registry, init):
    registry.add_provider("org/thing", "1.0.0")["signing_keys"] = {}
    project.write("main.tf", needs())
    assert "Provider is not signed" in init()
    assert (project.dir / LOCK).read_text().count('"zh:') == 2


def test_init_takes_variables_and_makes_the_data_folder(project, init):
    project.write("main.tf", ZONE + 'variable "a" {}')
    project.write("live.tfvars", "a = 1")
    init("-var-file=live.tfvars", "-var", "a=2", TF_DATA_DIR="work/data")
    assert (project.dir / "work/data").is_dir() and not (project.dir / ".terraform").exists()


def test_a_readonly_lock_file_is_not_created(project, init):
    project.write("main.tf", needs())
    assert "Provider dependency changes detected" in init("-lockfile=readonly", code=1)


def test_a_constraint_that_many_modules_repeat_is_named_once(project, registry, init):
    registry.add_provider("org/thing", "0.9.0")
    project.write("main.tf", needs() + calls("./m"))
    project.write("m/main.tf", needs())
    assert 'fits ">= 1.0".' in init(code=1)


def test_every_provider_that_cannot_be_found_is_named(project, registry, init):
    registry.add_provider("org/thing", "0.9.0")
    project.write("main.tf", needs() + 'resource "other_a" "a" {}')
    output = init(code=1)
    assert "The newest is 0.9.0" in output
    assert "hashicorp/other is not in registry.opentofu.org" in output


@pytest.mark.parametrize(
    ("fault", "title"),
    [
        ("package", "Checksum mismatch"),
        ("checksum", "Checksum mismatch"),
        ("list", "Invalid provider signature"),
        ("signer", "Invalid provider signature"),
        ("keys", "Invalid provider signature"),
        ("path", "Unsafe archive"),
        ("answer", "Invalid registry response"),
    ],
)
def test_a_bad_download_installs_nothing(project, registry, init, fault, title):
    about = registry.add_provider(
        "org/thing", "1.0.0", {"../../../escaped": "x"} if fault == "path" else None
    )
    sums = registry.pages[about["shasums_url"]]
    match fault:
        case "package":
            registry.pages[about["download_url"]] = zipped({"terraform-provider-thing": "altered"})
        case "checksum":
            about["shasum"] = "1" * 64
        case "list":
            registry.pages[about["shasums_url"]] = sums + b"\n"
        case "signer":
            registry.pages[about["shasums_signature_url"]] = registry.sign(
                sums, pysequoia.Tsk.generate("Other")
            )
        case "keys":
            about["signing_keys"] = {}
        case "answer":
            del about["download_url"]
    project.write("main.tf", needs("example.com/org/thing"))
    assert title in init(code=1)
    assert [path.name for path in project.dir.rglob("*") if path.is_file()] == ["main.tf"]


def test_a_package_that_differs_from_the_lock_file_is_replaced_or_refused(project, registry, init):
    registry.add_provider("hashicorp/null", "1.0.0")
    project.write("main.tf", 'resource "null_resource" "a" {}')
    init()
    [binary] = project.dir.rglob("terraform-provider-null*")
    binary.write_text("altered")
    assert "does not match the lock file" in init(command="plan", code=1)
    init()
    assert binary.read_text() == f"1.0.0 {PLATFORM}"

    binary.unlink()
    registry.add_provider("hashicorp/null", "1.0.0", {"terraform-provider-null": "published again"})
    assert "does not match the lock file" in init(code=1)


def test_the_plugin_cache_saves_a_second_download(project, registry, init, tmp_path):
    registry.add_provider("org/thing", "1.0.0")
    project.write("main.tf", needs())
    init(TF_PLUGIN_CACHE_DIR=str(tmp_path / "plugins"))
    shutil.rmtree(project.dir / ".terraform")
    registry.requests.clear()
    init(TF_PLUGIN_CACHE_DIR=str(tmp_path / "plugins"))
    assert (registry.requests, installed(project)) == ([], ["registry.opentofu.org/org/thing/1.0.0"])


@pytest.mark.parametrize("way", ["flag", "implied", "configured"])
def test_a_local_mirror_is_used_instead(project, registry, settings, init, way):
    mirror = project.dir / ("terraform.d/plugins" if way == "implied" else "mirror")
    folder = mirror / "registry.terraform.io/org/thing"
    folder.mkdir(parents=True)
    package = zipped({"terraform-provider-thing": ""})
    (folder / f"terraform-provider-thing_1.0.0_{PLATFORM}.zip").write_bytes(package)
    if way == "configured":
        methods = f'filesystem_mirror {{ path = "{mirror}" }}\ndirect {{ exclude = ["org/*"] }}'
        settings.write_text(f"{settings.read_text()}provider_installation {{\n{methods}\n}}\n")
    project.write("main.tf", needs())
    assert "Incomplete lock file" in init(*([f"-plugin-dir={mirror}"] if way == "flag" else []))
    assert (registry.requests, installed(project)) == ([], ["registry.terraform.io/org/thing/1.0.0"])
    [binary] = project.dir.glob(".terraform/**/terraform-provider-thing")
    assert binary.stat().st_mode & 0o100, "the zip gave it no modes"


@pytest.fixture
def secure(tmp_path):
    """A registry over HTTPS, and the file that makes it trusted."""
    context, path = private_ca(tmp_path)
    registry = Registry(context)
    yield registry, str(path)
    registry.close()


def test_a_private_registry_is_discovered_over_https(project, secure, init):
    registry, certificate = secure
    registry.add_provider("org/thing", "1.0.0")
    project.write("main.tf", needs(f"{registry.host}/org/thing"))
    assert "certificate verify failed" in init(code=1)
    init(SSL_CERT_FILE=certificate)
    assert installed(project) == [f"{registry.host}/org/thing/1.0.0"]


def test_a_network_mirror(project, secure, settings, init):
    mirror, certificate = secure
    base, archive = "/example.com/org/thing", {"url": "a.zip", "hashes": ["h1:wrong"]}
    mirror.pages[f"{base}/index.json"] = {"versions": {"1.0.0": {}}}
    mirror.pages[f"{base}/1.0.0.json"] = {"archives": {PLATFORM: archive}}
    mirror.pages[f"{base}/a.zip"] = zipped({"terraform-provider-thing": ""})
    method = f'network_mirror {{ url = "{mirror.url}" }}'
    settings.write_text(f"{settings.read_text()}provider_installation {{\n{method}\n}}")
    project.write("main.tf", needs("example.com/org/thing"))
    assert "Checksum mismatch" in init(code=1, SSL_CERT_FILE=certificate)
    del archive["hashes"]
    init(SSL_CERT_FILE=certificate)
    assert installed(project) == ["example.com/org/thing/1.0.0"]


@pytest.mark.parametrize("host", HOSTS[:2])
def test_a_mirror_that_answers_403_for_what_it_lacks(project, registry, secure, settings, init, host):
    mirror, certificate = secure
    mirror.missing = 403
    registry.add_provider("org/thing", "1.0.0")
    methods = f'network_mirror {{ url = "{mirror.url}" }}\ndirect {{}}'
    settings.write_text(f"{settings.read_text()}provider_installation {{\n{methods}\n}}")
    project.write("main.tf", needs())
    assert "HTTP 403; check the host's token" in init(code=1, SSL_CERT_FILE=certificate)

    mirror.pages[f"/{host}/org/thing/index.json"] = {"versions": {"1.0.0": {}}}
    mirror.pages[f"/{host}/org/thing/1.0.0.json"] = {"archives": {PLATFORM: {"url": "/a.zip"}}}
    mirror.pages["/a.zip"] = zipped({"terraform-provider-thing": ""})
    assert f"from {mirror.url}" in init(SSL_CERT_FILE=certificate)
    assert installed(project) == [f"{host}/org/thing/1.0.0"]


@pytest.mark.parametrize(("listed", "served"), [("v1.0.0", "1.0.0"), ("1.0", "1.0.0"), ("v1.0.0", "v1.0.0")])
def test_a_module_version_in_another_spelling(project, registry, init, listed, served):
    registry.add_module("org/dns/aws", served, {"main.tf": ZONE})
    registry.pages["/m/org/dns/aws/versions"] = {"modules": [{"versions": [{"version": listed}]}]}
    project.write("main.tf", calls("org/dns/aws", 'version = "1.0.0"'))
    assert "org/dns/aws 1.0.0" in init(command="get")
    assert (modules(project)["m"] / "main.tf").read_text() == ZONE


@pytest.mark.parametrize("indent", ["  ", "\t"])
def test_a_signing_key_that_is_indented(project, registry, init, indent):
    key = registry.add_provider("org/thing", "1.0.0")["signing_keys"]["gpg_public_keys"][0]
    key["ascii_armor"] = "".join(f"\n{indent}{line}" for line in key["ascii_armor"].splitlines())
    project.write("main.tf", needs())
    assert "signed, key ID" in init()


@pytest.mark.parametrize("env", [{}, {"TF_TOKEN_example_com": "from-env"}])
def test_a_token_goes_to_the_registry_and_not_to_downloads(project, registry, settings, init, env):
    registry.add_provider("org/thing", "1.0.0")
    registry.pages["/p/moved"] = registry.pages["/p/org/thing/versions"]
    registry.pages["/p/org/thing/versions"] = (302, {"Location": "/p/moved"})
    settings.write_text(settings.read_text() + 'credentials "example.com" { token = "from-file" }')
    project.write("main.tf", needs("example.com/org/thing"))
    init(**env)
    sent = {(path.startswith("/p/"), header) for path, header in registry.requests}
    assert sent == {(True, f"Bearer from-{'env' if env else 'file'}"), (False, None)}


def test_registry_modules_with_modules_of_their_own(project, registry, init):
    for version in ("1.0.0", "2.0.0"):
        files = {"main.tf": calls("./inner"), "inner/main.tf": calls("org/leaf/aws//sub"), version: ""}
        registry.add_module("org/dns/aws", version, files)
    registry.add_module("org/leaf/aws", "1.0.0", {"sub/main.tf": ZONE})
    project.write("main.tf", calls("org/dns/aws", 'version = "~> 1.0"'))
    assert "Module not installed" in init(command="providers", code=1)
    init()
    assert (modules(project)["m.m.m"] / "main.tf").read_text() == ZONE
    assert (modules(project)["m"] / "1.0.0").exists()

    project.write("main.tf", calls("org/dns/aws", 'version = "2.0.0"'))
    assert "Module has changed" in init(command="providers", code=1)
    assert "org/leaf" not in init(command="get")
    assert not (modules(project)["m"] / "1.0.0").exists()


def test_a_module_from_git(project, init, tmp_path):
    source = git_repository(tmp_path / "repo", {"dns/main.tf": "# one"}, {"dns/main.tf": "# two"})
    for query, expected in [("?ref=v1", "# one"), ("", "# two"), ("?depth=1&ref=v1", "# one")]:
        project.write("main.tf", calls(f"{source}//dns{query}"))
        init(command="get")
        assert (modules(project)["m"] / "main.tf").read_text() == expected
    project.write("main.tf", calls(f"{source}//dns?ref=missing"))
    assert "Git said" in init(command="get", code=1)
    assert (modules(project)["m"] / "main.tf").read_text() == "# one"


def test_a_page_that_points_at_an_archive(project, registry, init):
    registry.pages["/header"] = (200, {"X-Terraform-Get": "/tag//b"})
    registry.pages["/tag"] = b'<meta name="terraform-get" content="./blob//*?archive=zip">'
    registry.pages["/blob"] = zipped({"a/b/c/main.tf": ZONE})
    project.write("main.tf", calls(f"{registry.url}/header//c"))
    init(command="get")
    assert (modules(project)["m"] / "main.tf").read_text() == ZONE


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("git::file://TMP/repo?ref=--orphan=x", "ref names a branch"),
        ("git::ssh://-oOption/repo", "is not an https, ssh, git or file address"),
        ("s3::URL/a.zip", 'does not support "s3" module sources'),
        ("URL/a.zip//../x", "leads outside the package"),
        ("URL/a.zip//none", "Module folder not found"),
        ("URL/a.zip", "escapes module package"),
        ("URL/a.zip?checksum=sha256:00", "Checksum mismatch"),
        ("http://user:hunter2@HOST/none.zip?token=hunter2", "HTTP 404"),
    ],
)
def test_bad_module_sources(project, registry, init, tmp_path, source, message):
    registry.pages["/a.zip"] = zipped({"main.tf": calls("../../..")})
    source = source.replace("URL", registry.url).replace("HOST", registry.host).replace("TMP", str(tmp_path))
    project.write("main.tf", calls(source))
    output = init(command="get", code=1, GIT_SSH_COMMAND="false")
    assert message in output
    assert "hunter2" not in output


@pytest.mark.real
@pytest.mark.parametrize("tool", ["terraform", "tofu"])
def test_each_tool_carries_on_from_the_others_folder(
    project, registry, settings, init, tool, request, tmp_path
):
    other = request.getfixturevalue(tool)
    binary = Path(tools.provider("null"))
    registry.add_provider(
        "hashicorp/null", "3.2.0", {ZipInfo.from_file(binary, binary.name): binary.read_bytes()}
    )
    resource = 'terraform {\nrequired_providers { null = { version = "< 9, ~> 3" } }\n}\n'
    resource += 'resource "null_resource" "a" {}'
    registry.add_module("org/dns/aws", "1.0.0", {"main.tf": calls("./inner"), "inner/main.tf": resource})
    host = "registry.terraform.io" if tool == "terraform" else "registry.opentofu.org"
    repository = git_repository(tmp_path / "repo", {"dns/main.tf": calls(f"{host}/org/dns/aws")})
    required = f'terraform {{\nrequired_providers {{ null = {{ source = "{host}/hashicorp/null" }} }}\n}}\n'
    project.write("main.tf", required + calls(f"{repository}//dns?ref=v1"))
    env = {"TF_CLI_CONFIG_FILE": str(settings)}

    init()
    lock = (project.dir / LOCK).read_text()
    registry.requests.clear()
    assert "1 to add" in other.run("plan", env=env).output
    assert other.run("init", "-lockfile=readonly", env=env).code == 0
    assert not [path for path, _ in registry.requests if path.endswith(".zip")]

    shutil.rmtree(project.dir / ".terraform")
    os.unlink(project.dir / LOCK)
    result = other.run("init", env=env)
    assert result.code == 0, result.output
    theirs = (project.dir / LOCK).read_text()
    assert theirs.partition("\n\n")[2] == lock.partition("\n\n")[2]
    registry.requests.clear()
    init()
    assert (registry.requests, (project.dir / LOCK).read_text()) == ([], theirs)
    assert "1 to add" in init(command="plan")


def test_a_download_shows_a_count_on_a_terminal_and_a_line_in_a_log(project, registry, settings, init):
    registry.add_provider("org/thing", "1.0.0")
    project.write("main.tf", needs())
    assert "- Downloading thing 1.0.0 (0.0 MB)" in init()

    shutil.rmtree(project.dir / ".terraform")
    [(path, package)] = [page for page in registry.pages.items() if page[0].endswith(".zip")]
    is_seen = Event()

    def hold_back(handler):
        handler.send_response(200)
        handler.send_header("Content-Length", str(len(package)))
        handler.end_headers()
        is_seen.wait(120)
        handler.wfile.write(package)

    registry.pages[path] = hold_back
    with Terminal(project, "init", env={"TF_CLI_CONFIG_FILE": settings}) as terminal:
        terminal.expect("Downloading thing 1.0.0: 0.0 MB of 0.0 MB")
        is_seen.set()
        assert terminal.wait() == 0
