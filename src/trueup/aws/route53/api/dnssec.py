"""A zone's DNSSEC, as Route 53 has it now."""

from __future__ import annotations

from trueup.aws.route53.api.client import Client, Refused


def read_signing(client: Client, zone_id: str) -> tuple[bool, set[str]] | None:
    """Whether it is signed, and the DS values of its active keys. None if Route 53 will not say."""
    try:
        reply = client.call("get_dnssec", f"read the signing of zone {zone_id}", HostedZoneId=zone_id)
    except Refused:  # Terraform need not ask this, so a policy may not allow it
        return None
    keys = {key["DSRecord"] for key in reply["KeySigningKeys"] if key["Status"] != "INACTIVE"}
    return reply["Status"]["ServeSignature"] != "NOT_SIGNING", keys
