"""Checks the OpenPGP signature on a provider's list of checksums."""

from __future__ import annotations

from contextlib import suppress

from trueup.diagnostics import Error


def signer(document: bytes, signature: bytes, keys: list[str], label: str) -> str:
    """The id of the key that signed the document. Raises if none of them did."""
    from openpgp.composed import DetachedSignature, SignedPublicKey

    # The registry vouches for a key, so its dates do not count: old releases outlive renewals and expiry.
    for armor in keys:
        with suppress(ValueError):  # one unreadable key does not spoil the others
            unindented = "\n".join(line.strip() for line in armor.strip().splitlines())
            for key in SignedPublicKey.from_armor_many(unindented)[0]:
                with suppress(ValueError):
                    DetachedSignature.from_bytes(signature).verify(key, document)
                    return str(key.key_id).upper()
    raise Error(
        "Invalid provider signature",
        f"The checksums of {label} have no valid signature from a key that the registry lists. "
        "It was not installed.",
    )
