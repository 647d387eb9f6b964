"""Configuration that connects to the suite's sshd."""

import json

from tests.support.route53 import Raw


def block(header, *inner, **arguments):
    lines = [f"{name} = {v if isinstance(v, Raw) else json.dumps(v)}" for name, v in arguments.items()]
    return "\n".join([f"{header} {{", *lines, *inner, "}\n"])


def data(name, *inner, **arguments):
    return block(f'resource "terraform_data" "{name}"', *inner, **arguments)


def key(host, name):
    return Raw(f'file("{host.folder}/{name}")')


def connection(server, **arguments):
    defaults = {"host": "127.0.0.1", "port": server.port, "user": "deploy", "timeout": "30s"}
    return block("connection", **{**defaults, "private_key": key(server, "user"), **arguments})


def remote(*inner, **arguments):
    return block('provisioner "remote-exec"', *inner, **arguments)


def upload(*inner, **arguments):
    return block('provisioner "file"', *inner, **arguments)
