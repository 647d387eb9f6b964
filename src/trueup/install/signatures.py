"""Checks the OpenPGP signature on a provider's list of checksums."""

from __future__ import annotations

from contextlib import suppress

from trueup.diagnostics import Error


def signer(document: bytes, signature: bytes, keys: list[str], label: str) -> str:
    """The id of the key that signed the document. Raises if none of them did."""
    import pysequoia

    certificates = []
    for key in keys:
        with suppress(RuntimeError):  # one unreadable key does not spoil the others
            certificates += pysequoia.Cert.split_bytes(key.encode())
    with suppress(RuntimeError):
        detached = pysequoia.Sig.from_bytes(signature)
        for valid in pysequoia.verify(document, store=lambda _: certificates, signature=detached).valid_sigs:
            return str(valid.certificate)[-16:].upper()
    raise Error(
        "Invalid provider signature",
        f"The checksums of {label} have no valid signature from a key that the registry lists. "
        "It was not installed.",
    )
