"""The arguments of `backend "http"`, each of which an environment variable may stand in for."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Mapping
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from trueup.backends.servers.server import Server, invalid
from trueup.environment import Environment
from trueup.http import Retries, tls_context
from trueup.values.types import BOOL, NUMBER, STRING, ObjectType

if TYPE_CHECKING:
    from ssl import SSLContext

_TEXTS = (
    *("address", "lock_address", "unlock_address", "update_method", "lock_method", "unlock_method"),
    *(
        "username",
        "password",
        "client_ca_certificate_pem",
        "client_certificate_pem",
        "client_private_key_pem",
    ),
)
_NUMBERS = ("retry_max", "retry_wait_min", "retry_wait_max")
ARGUMENTS = ObjectType(
    {**dict.fromkeys(_TEXTS, STRING), **dict.fromkeys(_NUMBERS, NUMBER), "skip_cert_verification": BOOL}
)


class Endpoint(NamedTuple):
    method: str
    url: str


class HttpSettings(NamedTuple):
    server: Server
    update: Endpoint  # the state is read from its URL too
    lock: Endpoint | None
    unlock: Endpoint | None


def read_settings(given: Mapping[str, Any], environment: Environment) -> HttpSettings:
    text = {
        name: str(given.get(name, "")) or environment.first(f"TF_HTTP_{name.upper()}")
        for name in (*_TEXTS, *_NUMBERS)
    }
    update = _endpoint(text, "address", text["update_method"] or "POST")
    if update is None:
        raise invalid(
            'The http backend needs "address". Set it or TF_HTTP_ADDRESS, or run: '
            "trueup init -backend-config=address=..."
        )
    for name in _NUMBERS:
        if not re.fullmatch(r"[0-9]{0,6}", text[name]):
            raise invalid(f'"{name}" must be a whole number.')
    retries = Retries(*(int(text[name] or usual) for name, usual in zip(_NUMBERS, Retries(), strict=True)))
    login = base64.b64encode(os.fsencode(f"{text['username']}:{text['password']}")).decode()
    headers = {"Authorization": f"Basic {login}"} if text["username"] else {}
    return HttpSettings(
        Server(environment, headers, retries, _tls(text, not given.get("skip_cert_verification"))),
        update,
        _endpoint(text, "lock_address", text["lock_method"] or "LOCK"),
        _endpoint(text, "unlock_address", text["unlock_method"] or "UNLOCK"),
    )


def _endpoint(text: Mapping[str, str], name: str, method: str) -> Endpoint | None:
    if not text[name]:
        return None
    try:
        parts = urlsplit(text[name])
        if parts.scheme in ("http", "https") and parts.hostname:
            return Endpoint(method, text[name])
    except ValueError:
        pass
    raise invalid(f'"{name}" must be a URL that starts with http:// or https://.')


def _tls(text: Mapping[str, str], verify: bool) -> SSLContext:
    import ssl

    certificate, key = text["client_certificate_pem"], text["client_private_key_pem"]
    if bool(certificate) != bool(key):
        raise invalid('Set both "client_certificate_pem" and "client_private_key_pem", or neither.')
    try:
        context = tls_context(text["client_ca_certificate_pem"] or None)
        if certificate:
            with (
                TemporaryDirectory() as folder
            ):  # only its owner can enter, and `ssl` takes no key from memory
                with open(path := os.path.join(folder, "client.pem"), "w", encoding="ascii") as file:
                    file.write(f"{certificate}\n{key}\n")
                context.load_cert_chain(path, password="")
    except (OSError, TypeError, ValueError):
        raise invalid(
            'The "client_..._pem" arguments must hold PEM text, not the name of a file, and the key must be '
            "the certificate's, with no passphrase."
        ) from None
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context
