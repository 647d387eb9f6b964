"""The keys that a login offers, and those that it trusts."""

from __future__ import annotations

from contextlib import suppress

import asyncssh
from asyncssh import SSHKey, SSHKeyPair

from trueup.provisioners.connection import Login
from trueup.provisioners.protocol import Failure


def own_keys(login: Login) -> list[SSHKeyPair]:
    if not login.private_key:
        return []
    try:
        key = asyncssh.import_private_key(_tidy(login.private_key))
    except ValueError as error:
        if "passphrase" in str(error).lower():
            problem = "has a passphrase. Decrypt it, or add it to the SSH agent"
        else:
            problem = "is no private key. Give the key's text, as file() reads it, and not its path"
        raise Failure(f'"{login.prefix}private_key" {problem}.') from None
    if not login.certificate:
        return list(asyncssh.load_keypairs([key]))
    try:
        return list(asyncssh.load_keypairs([(key, asyncssh.import_certificate(_tidy(login.certificate)))]))
    except ValueError:
        raise Failure(f'"{login.prefix}certificate" is no certificate of the private key.') from None


def trusted_keys(login: Login) -> tuple[list[SSHKey], list[SSHKey], list[SSHKey]] | None:
    """Host keys, authorities and revoked keys. `host_key` may be either of the first two."""
    if not login.host_key:
        return None  # as in Terraform, any key is then accepted
    try:
        key = asyncssh.import_public_key(_tidy(login.host_key))
    except ValueError:
        raise Failure(f'"{login.prefix}host_key" is no public key, such as "ssh-ed25519 AAAA...".') from None
    return [key], [key], []


def preferred_first(keys: list[SSHKeyPair], identity: str, path: str) -> list[SSHKeyPair]:
    """A server allows few attempts. `identity` is a key's comment, or its file, which is at `path`."""
    if not identity:
        return keys
    wanted = set()
    for candidate in (path, f"{path}.pub"):
        with suppress(OSError, ValueError):
            wanted.add(asyncssh.read_public_key(candidate).public_data)

    def rank(key: SSHKeyPair) -> tuple[bool, bool]:
        comment = (key.get_comment_bytes() or b"").decode(errors="replace")
        return not (key.public_data in wanted or comment == identity), not comment.endswith(identity)

    return sorted(keys, key=rank)


def _tidy(text: str) -> str:
    """A key may come from an indented heredoc, or from a file that was saved on Windows."""
    return "".join(f"{line.strip()}\n" for line in text.lstrip("\ufeff").strip().splitlines())
