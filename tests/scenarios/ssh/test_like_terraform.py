"""One configuration, run by trueup and by the real Terraform against a real sshd."""

import json
import re
import shutil
from collections import defaultdict
from itertools import groupby

import pytest

from tests.scenarios.ssh.blocks import block, connection, data, key, remote, upload
from tests.support.route53 import Raw
from tests.support.sshd import PASSWORD

pytestmark = pytest.mark.real

LOCAL = {
    "site/index.html": "index",
    "site/empty": "",
    "site/deep/with space é.txt": "deep",
    "large": "0123456789" * 300_000,
    "plain.sh": "echo plain >> scripts",
    "shebang.sh": "#!/bin/cat\nshown by cat\n",
}
DESTROY, CONTINUE = Raw("destroy"), Raw("continue")


def outcome(tool, host, *command):
    """All that can be seen afterwards: on the host, in the state and in the output."""
    result = tool.run(*command, "-auto-approve", "-json")
    said = defaultdict(list)
    for event in map(json.loads, result.stdout.splitlines()):
        if event["type"].startswith("provision_"):
            hook = event["hook"]
            lines = hook.get("output", event["type"]).splitlines()
            said[hook["resource"]["addr"]] += [(hook["provisioner"], line.strip()) for line in lines if line]
    # Terraform repeats its notice for each line that it suppresses.
    said = {address: [line for line, _ in groupby(lines)] for address, lines in said.items()}
    files = {
        str(path.relative_to(host.home)): (oct(path.stat().st_mode), path.is_file() and path.read_text())
        for path in host.home.rglob("*")
        if ".ssh" not in path.parts
    }
    objects = {r["name"]: [i.get("status") for i in r["instances"]] for r in tool.state()["resources"]}
    return {"code": result.code, "said": said, "files": files, "objects": objects}


def compare(project, terraform, host, configuration, *commands):
    """Gives trueup's outcomes."""
    project.write("main.tf", "\n".join(configuration))
    outcomes = []
    for tool in (terraform, project):
        shutil.rmtree(host.home)
        host.home.mkdir()
        (project.dir / "terraform.tfstate").unlink(missing_ok=True)
        outcomes.append([outcome(tool, host, command) for command in commands])
    for theirs, ours in zip(*outcomes, strict=True):
        for address, lines in theirs["said"].items():
            assert ours["said"][address] == lines, address
        for part in ("objects", "files", "said", "code"):
            assert ours[part] == theirs[part], part
    return outcomes[1]


def test_logins_scripts_and_uploads(project, terraform, host, spare_port):
    for name, text in LOCAL.items():
        project.write(name, text)
    (project.dir / "site" / "link").symlink_to("deep")
    certifying, scripts = spare_port, f"{host.folder}/script_%RAND%.sh"

    def connect(**arguments):
        return connection(host, **{"script_path": scripts, "agent": False, **arguments})

    def login(name, command="", **arguments):
        return data(name, connect(**arguments), remote(inline=[f"echo $USER {command} > {name}"]))

    bastion = {"bastion_host": "127.0.0.1", "bastion_user": "jump", "bastion_private_key": key(host, "jump")}
    configuration = [
        login("key", host_key=key(host, "host.pub")),
        login("rsa", private_key=key(host, "rsa")),
        login("default_user", user=None),
        login("password", private_key=None, password=PASSWORD),
        login("wrong_key_then_password", private_key=key(host, "stranger"), password=PASSWORD),
        login("certificate", private_key=key(host, "signed"), certificate=key(host, "signed-cert.pub")),
        login("host_certificate", port=certifying, host_key=key(host, "authority.pub")),
        login("agent", "$(ssh-add -l | wc -l)", private_key=None, agent=None, agent_identity="agent"),
        login("no_agent", "$SSH_AUTH_SOCK"),
        login("bastion", **bastion, bastion_host_key=key(host, "host.pub")),
        login("bastion_defaults", bastion_host="127.0.0.1"),
        data(
            "scripts",
            connect(script_path=f"{host.home}/left.sh"),
            remote(inline=["false", "test -t 1 && echo terminal", "echo error >&2"]),
            remote(script="plain.sh"),
            remote(scripts=["shebang.sh", "plain.sh"]),
            remote(block("connection", user="root"), inline=["echo $USER >> scripts"]),
            remote(inline=["exit 3"], on_failure=CONTINUE),
            remote(inline=Raw('["echo ${sensitive("hidden")} | tee secret"]')),
        ),
        data(
            "files",
            connect(),
            remote(inline=["mkdir whole contents"]),
            upload(content="é $HOME\n", destination="it's a $file"),
            upload(content="", destination=f"{host.home}/nothing"),
            upload(source="large", destination="large"),
            upload(source="site", destination="whole"),
            upload(source="site/", destination="contents"),
            upload(source="site", destination="renamed"),
            upload(source="plain.sh", destination="whole/"),
        ),
        data(
            "leaving",
            connect(host=Raw("self.input")),
            remote(when=DESTROY, inline=["echo ${count.index} > left-${count.index}"]),
            upload(when=DESTROY, content=Raw("self.output"), destination="farewell-${count.index}"),
            input="127.0.0.1",
            count=2,
        ),
    ]
    with (
        host.serving(certifying, f"HostCertificate {host.folder}/host-cert.pub"),
        host.agent("stranger", "agent") as agent,
    ):
        project.env["SSH_AUTH_SOCK"] = terraform.env["SSH_AUTH_SOCK"] = agent
        applied, destroyed = compare(project, terraform, host, configuration, "apply", "destroy")
    assert (applied["code"], destroyed["code"]) == (0, 0)
    assert applied["files"]["agent"][1] == "deploy 2\n"
    assert applied["files"]["whole/site/link/with space é.txt"][1] == "deep"
    assert destroyed["files"]["farewell-1"][1] == "127.0.0.1"
    assert len(re.findall("Accepted publickey for jump", host.log.read_text())) == 2


def test_failures_taint(project, terraform, host, spare_port):
    ran, scripts = remote(inline=["touch ran"]), f"{host.folder}/script_%RAND%.sh"

    def connect(**arguments):
        return connection(host, script_path=scripts, **arguments)

    def unreachable(name, **arguments):
        return data(name, connect(timeout="2s", **arguments), upload(content="", destination="ran"))

    configuration = [
        data("status", connect(), remote(inline=["echo before", "exit 7"]), ran),
        data("signal", connect(), remote(inline=["kill -9 $$"]), ran),
        data("empty_line", connect(), remote(inline=["touch ran", ""])),
        data("no_script", connect(), remote(script="missing.sh")),
        data("no_source", connect(), upload(source="missing", destination="ran")),
        data("no_folder", connect(), upload(content="", destination="a/b/c")),
        data("tilde", connect(), upload(content="", destination="~/ran/x")),
        data("no_connection", ran),
        unreachable("empty_host", host=""),
        unreachable("closed", port=spare_port),
        unreachable("stranger", private_key=key(host, "stranger")),
        unreachable("locked", private_key=key(host, "locked")),
        unreachable("key_path", private_key="id_rsa"),
        unreachable("wrong_password", private_key=None, password="not-the-one"),
        unreachable("wrong_host_key", host_key=key(host, "stranger.pub")),
        unreachable("missing_agent", agent=True),
    ]
    [applied] = compare(project, terraform, host, configuration, "apply")
    assert applied["code"] == 1 and applied["files"] == {}
    assert list(applied["objects"].values()) == [["tainted"]] * len(configuration)
