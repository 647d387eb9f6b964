"""Whether a parent's NS and DS records fit the child zone."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.aws.route53.dns import names, rdata
from trueup.aws.route53.dns.recordset import RecordSet
from trueup.aws.route53.rules.table import meaning as rules
from trueup.aws.route53.rules.zone_states import Dns, Signing, Zone, is_pending, of_type
from trueup.diagnostics import Diagnostic


def check_servers(dns: Dns, zone: Zone, found: RecordSet) -> Iterator[Diagnostic]:
    """Other names than AWS's own may be white-label ones, or another provider's."""
    children = [zone] if found.name == zone.name else dns.children(found.name)
    if zone.is_private or not children or not all(child.servers for child in children):
        return
    given = {server for server in map(names.canonical, found.values) if ".awsdns-" in server}
    if foreign := given.difference(*(child.servers for child in children)):
        detail = (
            f"AWS did not assign {', '.join(sorted(map(names.shown, foreign)))} to {found.name[:-1]}.\n"
            "Take the servers from that zone's name_servers."
        )
        yield rules.LAME_DELEGATION.broken(detail, "records")


def check_keys(dns: Dns, zone: Zone, found: RecordSet) -> Iterator[Diagnostic]:
    if found.name == zone.name:
        return
    name, outcome = names.shown(found.name), "Resolvers that validate will find no name in it."
    signings = [child.signing() for child in dns.children(found.name)]
    if not (zone.is_partial or of_type(dns.at(zone, found.name), "NS")):
        detail = f"{name} has a DS but no NS in {zone.name[:-1]}. Delegate it, or delete the DS."
        yield rules.DS_WITHOUT_DELEGATION.broken(detail, "name")
    elif signings and all(signing.is_on is False for signing in signings):
        detail = (
            f"{zone.name[:-1]} has a DS for {name}, which is not to be signed. {outcome}\n"
            "Sign the zone first, or delete the DS and wait for its TTL before signing stops."
        )
        yield rules.DS_WITHOUT_SIGNING.broken(detail)
    elif signings and not is_pending(found) and all(lacks_key(signing, found) for signing in signings):
        detail = (
            f"No value of {found} belongs to an active key of that zone. {outcome}\n"
            "Take it from the key's ds_record, and keep an old key until its DS is gone."
        )
        yield rules.DS_WITHOUT_KEY.broken(detail)


def lacks_key(signing: Signing, found: RecordSet) -> bool:
    """A DS of another digest type than Route 53 gives can be matched only by its key tag."""
    if signing.keys is None:
        return False
    keys, given = ([rdata.comparable("DS", v) for v in values] for values in (signing.keys, found.values))
    return not any(
        not (isinstance(key, tuple) and isinstance(ds, tuple))
        or key == ds
        or (key[:2] == ds[:2] and key[2] != ds[2])
        for key in keys
        for ds in given
    )
