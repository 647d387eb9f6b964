"""Keys that GnuPG made in 2020, and their signatures of 2021 on the line "hello"."""

import random
from pathlib import Path

import pytest

from trueup.diagnostics import Error
from trueup.install.providers.signatures import signer

KEYS = Path(__file__).parent / "keys"


def key(name):
    return (KEYS / f"{name}.asc").read_text()


def signature(name):
    return (KEYS / f"{name}.sig").read_bytes()


@pytest.mark.parametrize(
    "name",
    [
        "expired",  # in 2023
        "renewed",  # in 2022, so its self-signature is newer than the release
        "sha1",  # certified itself with SHA-1
        "sub",  # signed with a subkey, and was renewed
    ],
)
def test_keys_as_authors_keep_them(name):
    assert len(signer(b"hello\n", signature(name), ["no key", key(name)], "It")) == 16
    other = key("sha1" if name == "sub" else "sub")
    for document, keys in [(b"hello!\n", [key(name)]), (b"hello\n", [other])]:
        with pytest.raises(Error, match="Invalid provider signature"):
            signer(document, signature(name), keys, "It")


def test_a_damaged_signature_vouches_for_nothing():
    rng = random.Random(1)
    for _ in range(300):
        damaged = bytearray(signature("sub")[: rng.choice([None, rng.randrange(1, 300)])])
        damaged[rng.randrange(min(len(damaged), 60))] = rng.randrange(256)
        with pytest.raises(Error, match="Invalid provider signature"):
            signer(b"other\n", bytes(damaged), [key("sub")], "It")
