"""What trueup promises of a connection, beyond what Terraform does."""

import json
import re
import signal
import socket
import zlib

import pytest

from tests.scenarios.ssh.blocks import block, connection, data, key, remote, upload
from tests.support.hosts import NETWORK, RESIZED, instance
from tests.support.processes import wait_until
from tests.support.project import ok, refused
from tests.support.route53 import Raw
from tests.support.sshd import PASSWORD

pytestmark = pytest.mark.real

APPLY = ("apply", "-auto-approve")
TRUE = remote(inline=["true"])


def connect(server, **arguments):
    return connection(server, **{"script_path": f"{server.folder}/script_%RAND%.sh", **arguments})


def attempts(running, name):
    return running.output.count(f"terraform_data.{name} (remote-exec): Connecting to remote host")


def test_what_is_unsupported_or_invalid_is_named_before_any_change(project, host):
    cases = {
        "trueup does not support WinRM": connect(host, type="winrm") + TRUE,
        '"proxy_host" in a connection': connect(host, proxy_host="127.0.0.1") + TRUE,
        '"use_ntlm" in a connection': connect(host, use_ntlm=True) + TRUE,
        "a target_platform other than": connect(host, target_platform="windows") + TRUE,
        'An argument named "key_file"': connect(host, key_file="id") + TRUE,
        'The argument "host" is required': block("connection") + TRUE,
        "one of these arguments: inline, script, scripts": remote(inline=["true"], script="a"),
        "one of these arguments: source, content": upload(destination="a"),
    }
    project.write("main.tf", "".join(data(f"r{n}", inner) for n, inner in enumerate(cases.values())))
    text = refused(project, *APPLY)
    assert [message for message in cases if message not in text] == []
    later = connect(host, proxy_host=Raw("terraform_data.proxy.id"))
    project.write("main.tf", data("proxy") + data("a", later, TRUE))
    assert '"proxy_host" in a connection' in refused(project, *APPLY)
    leaving = remote(when=Raw("destroy"), inline=["true"])
    project.write("main.tf", data("proxy") + data("a", later, leaving))
    assert "Invalid reference from destroy provisioner" in refused(project, *APPLY)
    assert not (project.dir / "terraform.tfstate").exists()


def test_secrets_are_hidden_and_failures_explained(project, host):
    variables = block('variable "password"', ephemeral=True) + block('variable "folder"', sensitive=True)
    hidden = {"host": Raw('sensitive("127.0.0.1")'), "user": Raw('sensitive("deploy")')}
    login = connect(host, **hidden, private_key=None, password=Raw("var.password"))
    (host.home / "known").write_text(PASSWORD)
    nothing = upload(content="", destination="nothing")
    configuration = [
        data("login", login, remote(inline=['printf "I am $USER with $(cat known)"'])),
        data("bastion", connect(host, **hidden, bastion_host=hidden["host"]), TRUE),
        data("ephemeral", login, remote(inline=["echo ${var.password} | rev"])),
        data("path", login, upload(content="", destination="${var.folder}/file")),
        data("open_path", login, upload(content="", destination="no/such/file")),
        data("script_path", connect(host, **hidden, script_path=Raw("var.folder")), TRUE),
        data("locked", connect(host, private_key=key(host, "locked")), nothing),
        data("killed", login, remote(inline=["kill -9 $$"])),
    ]
    project.write("main.tf", variables + "".join(configuration))
    given = {"TF_VAR_password": PASSWORD, "TF_VAR_folder": "classified/inner/most", "TF_LOG": "TRACE"}
    text = refused(project, *APPLY, env=given)
    for secret in (PASSWORD, PASSWORD[::-1], "classified", "Host: 127", "User: deploy"):
        assert secret not in text
    assert PASSWORD not in json.dumps(project.state())
    for message in (
        "I am (sensitive value) with (sensitive value)",
        "output suppressed due to ephemeral value",
        "no/such: No such file or directory",
        '"private_key" has a passphrase',
        "exit status 137",
    ):
        assert message in text


def test_a_timeout_names_the_last_failure(project, host, spare_port, deadline_clock):
    hidden = {"host": Raw('sensitive("127.0.0.1")'), "user": Raw('sensitive("deploy")')}
    impostor = {"bastion_host": "127.0.0.1", "bastion_host_key": key(host, "stranger.pub")}
    closed = data("closed", connect(host, **hidden, port=spare_port, timeout="45s"), TRUE)
    project.write("main.tf", closed + data("impostor", connect(host, **impostor, timeout="45s"), TRUE))
    running = project.start(*APPLY, env={"TF_LOG": "TRACE"})
    wait_until(lambda: all(attempts(running, name) > 1 for name in ("closed", "impostor")))
    deadline_clock.advance(45)  # less than one attempt may take
    result = running.wait()
    assert result.code == 1 and "The host could not be reached: Connection refused" in result.text
    assert 'key does not match "bastion_host_key"' in result.text
    assert not re.search(r"closed.*(Host: 127|User: deploy)", result.output)


def test_a_host_that_says_nothing_is_tried_again_after_a_minute(project, host, deadline_clock):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        login = connect(host, port=silent.getsockname()[1], timeout="5m")
        project.write("main.tf", data("silent", login, TRUE))
        running = project.start(*APPLY)
        for seconds in (60, 240):
            with silent.accept()[0] as attempt:
                deadline_clock.advance(seconds)
                attempt.makefile("rb").read()
        assert "before the timeout. The host did not answer." in running.wait().text


def test_a_host_is_awaited_and_an_interrupt_ends_the_wait(project, host, spare_port):
    waiting = remote(inline=["echo begun", "sleep 600"], on_failure=Raw("continue"))
    project.write("main.tf", data("late", connect(host, port=spare_port, timeout="5m"), waiting))
    running = project.start(*APPLY)
    wait_until(lambda: attempts(running, "late") > 1)
    with host.serving(spare_port):
        running.expect("(remote-exec): begun")
        running.send_signal(signal.SIGINT)
        result = running.wait()
    assert result.code == 1 and "interrupted, so the connection was closed" in result.text
    assert project.state()["resources"][0]["instances"][0]["status"] == "tainted"


def test_an_interrupt_ends_a_login_that_gets_no_answer(project, host):
    project.write("main.tf", data("silent", connect(host, timeout="5m"), TRUE))
    with host.stalled(host.port):
        running = project.start(*APPLY)
        running.expect("Target Platform")
        running.send_signal(signal.SIGINT)
        result = running.wait()
    assert result.code == 1 and "interrupted, so the connection was closed" in result.text
    assert "Traceback" not in result.text and "Connected!" not in result.text
    assert project.state()["resources"][0]["instances"][0]["status"] == "tainted"


def test_paths_stay_text_and_a_saved_plan_has_no_ephemeral_password(project, host):
    odd = "-a b'; touch ran; $(touch ran) `touch ran` *"
    project.write(f"{odd}/{odd}", "text")
    login = connect(host, private_key=None, password=Raw("var.password"), script_path=f"{host.home}/{odd}.sh")
    steps = (
        upload(source=f"{odd}/", destination=odd),
        upload(content="more", destination=f"{odd}/{odd}.txt"),
        remote(inline=["touch done"]),
    )
    project.write("main.tf", block('variable "password"', ephemeral=True) + data("a", login, *steps))
    project.env["TF_VAR_password"] = PASSWORD
    said = ok(project, "plan", "-out=saved") + ok(project, "show", "-json", "saved")
    saved = (project.dir / "saved").read_bytes()
    stored = zlib.decompress(saved[saved.index(b"\x78\x01") :]).decode()  # zlib's header
    assert "touch done" in stored and PASSWORD not in stored
    assert PASSWORD not in said + ok(project, "apply", "saved")
    made = {str(path.relative_to(host.home)) for path in host.home.rglob("*")}
    assert made == {odd, f"{odd}/{odd}", f"{odd}/{odd}.txt", f"{odd}.sh", "done"}


def test_json_syntax_a_key_saved_on_windows_and_a_removed_block(project, host):
    saved = "\ufeff" + host.read("user").replace("\n", "\r\n  ")
    login = {"host": "127.0.0.1", "port": host.port, "user": "deploy", "private_key": saved}
    provisioner = {"file": {"content": "", "destination": "made", "connection": {"timeout": "30s"}}}
    resource = {"input": "gone", "connection": login, "provisioner": [provisioner]}
    path = project.write("main.tf.json", json.dumps({"resource": {"terraform_data": {"a": resource}}}))
    project.apply()
    path.unlink()
    farewell = upload(when=Raw("destroy"), content="", destination=Raw("self.input"))
    destroy = block("lifecycle", destroy=True)
    project.write("main.tf", block("removed", "from = terraform_data.a", connect(host), farewell, destroy))
    project.apply()
    assert sorted(path.name for path in host.home.iterdir()) == ["gone", "made"]


def test_a_missing_directory_is_made_for_the_contents_of_another(project, host):
    project.write("site/a", "a")
    project.write("site/b/c", "c")
    project.write("main.tf", data("a", connect(host), upload(source="site/", destination="new/site")))
    project.apply(check=False)
    assert [(host.home / "new/site" / name).read_text() for name in ("a", "b/c")] == ["a", "c"]


@pytest.mark.thorough
def test_a_connection_gets_the_address_that_the_run_moved(project, aws, host):
    """The sandbox's addresses are not on loopback, so a connection shows its own in the script's name."""

    def noting(address, name, **arguments):
        path = f"{host.home}/{name}-${{{address}}}"
        return remote(connect(host, script_path=path), inline=["true"], **arguments)

    def noted(name):
        return [path.name.removeprefix(f"{name}-") for path in host.home.glob(f"{name}-*")]

    leaving = noting("self.public_ip", "leaving", when=Raw("destroy"))
    project.write(
        "main.tf",
        NETWORK
        + instance("web", type=RESIZED)
        + instance("fixed", leaving)
        + 'resource "aws_eip" "fixed" { instance = aws_instance.fixed.id }\n'
        + data("attached", noting("aws_instance.fixed.public_ip", "attached"))
        + data("resized", noting("aws_instance.web.public_ip", "resized"), count=Raw("var.step"))
        + block('output "web"', value=Raw("aws_instance.web.public_ip"))
        + block('output "elastic"', value=Raw("aws_eip.fixed.public_ip")),
    )
    project.init()
    project.apply(check=False)
    old, elastic = project.output("web"), project.output("elastic")
    assert noted("attached") == [elastic]
    project.apply(check=False, step=1)
    assert noted("resized") == [project.output("web")] != [old]
    project.destroy("-target=aws_instance.fixed", step=1)
    [address] = noted("leaving")
    assert address != elastic
