"""Hashes, identifiers and decryption."""

from __future__ import annotations

import hashlib
import uuid as uuids
from collections.abc import Callable

from trueup.lang.functions.encoding import from_base64, to_base64
from trueup.lang.functions.function import Function, FunctionError, Undecided, function, whole
from trueup.lang.scope import Scope
from trueup.values.numbers import Number
from trueup.values.types import NUMBER, STRING

_NAMESPACES = {
    "dns": uuids.NAMESPACE_DNS,
    "url": uuids.NAMESPACE_URL,
    "oid": uuids.NAMESPACE_OID,
    "x500": uuids.NAMESPACE_X500,
}


def _hash(algorithm: str, encode: Callable[[bytes], str] = bytes.hex) -> Function:
    @function(STRING, returns=STRING)
    def digest(text: str) -> str:
        return encode(hashlib.new(algorithm, text.encode(), usedforsecurity=False).digest())

    return digest


md5 = _hash("md5")
sha1 = _hash("sha1")
sha256 = _hash("sha256")
sha512 = _hash("sha512")
base64sha256 = _hash("sha256", to_base64)
base64sha512 = _hash("sha512", to_base64)


@function(returns=STRING, scoped=True)
def uuid(scope: Scope) -> str:
    if not scope.host.applying:
        raise Undecided
    return str(uuids.uuid4())


@function(STRING, STRING, returns=STRING)
def uuidv5(namespace: str, name: str) -> str:
    try:
        space = _NAMESPACES.get(namespace) or uuids.UUID(namespace)
    except ValueError:
        raise FunctionError('the namespace must be "dns", "url", "oid", "x500" or a UUID', 0) from None
    return str(uuids.uuid5(space, name))


@function(STRING, rest=NUMBER, returns=STRING, scoped=True)
def bcrypt(scope: Scope, text: str, *cost: Number) -> str:
    if not scope.host.applying:
        raise Undecided
    from bcrypt import gensalt, hashpw

    if len(cost) > 1:
        raise FunctionError("it takes no more than two arguments")
    if len(text.encode()) > 72:
        raise FunctionError("the string is longer than 72 bytes", 0)
    rounds = whole(cost[0], 1) if cost else 0
    if rounds > 20:  # each step doubles the time, and this one takes over a minute
        raise FunctionError("the cost must be 20 at most", 1)
    return hashpw(text.encode(), gensalt(rounds if rounds >= 4 else 10, b"2a")).decode()


@function(STRING, STRING, returns=STRING)
def rsadecrypt(ciphertext: str, private_key: str) -> str:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import padding, rsa

    data, is_ssh = from_base64(ciphertext), "BEGIN OPENSSH" in private_key
    try:
        load = serialization.load_ssh_private_key if is_ssh else serialization.load_pem_private_key
        key = load(private_key.encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, rsa.RSAPrivateKey):
        raise FunctionError("an RSA private key in PEM form, without a passphrase, is required", 1)
    try:
        return key.decrypt(data, padding.PKCS1v15()).decode()
    except ValueError:
        raise FunctionError("the key does not decrypt the ciphertext to text") from None
