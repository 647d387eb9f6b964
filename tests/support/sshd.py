"""The real sshd on loopback, with its accounts, keys and home in a folder of its own."""

import os
import signal
import socket
import subprocess
from contextlib import contextmanager

import bcrypt

from tests.support import tools
from tests.support.processes import wait_until

PASSWORD = "correct-horse-battery"
USERS = ("deploy", "jump", "root")
# As root, sshd wants an account and a folder of the machine's. So it is told that it is someone else.
_UID, _GID = (os.getuid(), os.getgid()) if os.getuid() else (4242, 4242)


class Host:
    """The keys `user`, `rsa`, `agent` and `jump` are authorized, and `signed` has a certificate."""

    def __init__(self, folder):
        self._servers = {}
        self.folder, self.home = folder, folder / "home"
        self.home.mkdir()
        for name in ("host", "authority", "user", "jump", "agent", "signed", "stranger"):
            self._keygen("-t", "ed25519", "-N", "", "-C", name, "-f", name)
        self._keygen("-t", "rsa", "-b", "2048", "-m", "PEM", "-N", "", "-f", "rsa")
        self._keygen("-t", "ed25519", "-a", "1", "-N", "a passphrase", "-f", "locked")
        self._keygen("-s", "authority", "-I", "signed", "-n", "deploy", "signed.pub")
        self._keygen("-s", "authority", "-I", "host", "-h", "-n", "127.0.0.1", "host.pub")
        for user, keys in (("deploy", ("user", "rsa", "agent")), ("root", ("user",)), ("jump", ("jump",))):
            (folder / f"{user}.keys").write_text("".join(self.read(f"{key}.pub") for key in keys))
        hashed = bcrypt.hashpw(PASSWORD.encode(), bcrypt.gensalt(4)).decode()
        accounts = (f"{user}:{hashed}:{_UID}:{_GID}::{self.home}:/bin/sh\n" for user in USERS)
        (folder / "passwd").write_text("".join(accounts))
        (folder / "group").write_text(f"deploy:x:{_GID}:\n")

    def read(self, name):
        return (self.folder / name).read_text()

    @contextmanager
    def serving(self, port, *settings):
        config, log = self.folder / f"{port}.conf", self.folder / f"{port}.log"
        lines = [
            *settings,
            f"ListenAddress 127.0.0.1:{port}",
            f"HostKey {self.folder}/host",
            f"AuthorizedKeysFile {self.folder}/%u.keys",
            f"TrustedUserCAKeys {self.folder}/authority.pub",
            f"SetEnv PATH={tools.openssh('scp').parent}:/usr/bin:/bin",
            "PermitOpen 127.0.0.1:*",
            "PidFile none",
            "StrictModes no",
            "PerSourcePenalties no",
            "MaxStartups 100",
        ]
        config.write_text("\n".join(lines) + "\n")
        environment = {
            "LD_PRELOAD": f"{tools.wrapper('uid')} {tools.wrapper('nss')}",
            "NSS_WRAPPER_PASSWD": str(self.folder / "passwd"),
            "NSS_WRAPPER_GROUP": str(self.folder / "group"),
            "UID_WRAPPER": "1",
            **{f"UID_WRAPPER_INITIAL_{kind}UID": str(_UID) for kind in "RES"},
            **{f"UID_WRAPPER_INITIAL_{kind}GID": str(_GID) for kind in "RES"},
        }
        log.write_text("")
        with _running([tools.openssh("sshd"), "-D", "-f", config, "-E", log], environment) as server:
            wait_until(lambda: "Server listening" in log.read_text() or server.poll() is not None)
            assert server.poll() is None, log.read_text()
            self._servers[port] = server
            yield log

    @contextmanager
    def stalled(self, port):
        """The kernel takes a connection, and the server says nothing."""
        self._servers[port].send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._servers[port].send_signal(signal.SIGCONT)

    @contextmanager
    def agent(self, *keys):
        path = self.folder / "agent.sock"
        with _running([tools.openssh("ssh-agent"), "-D", "-a", path], {}):
            wait_until(lambda: _is_listening(path))
            add = [tools.openssh("ssh-add"), "-q", *keys]
            subprocess.run(add, cwd=self.folder, env={"SSH_AUTH_SOCK": str(path)}, check=True)
            yield path

    def _keygen(self, *arguments):
        subprocess.run([tools.openssh("ssh-keygen"), "-q", *arguments], cwd=self.folder, check=True)


def _is_listening(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


@contextmanager
def _running(command, environment):
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()
