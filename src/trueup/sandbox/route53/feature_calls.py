"""DNSSEC, query logging and CIDR collections. Their settings are kept, but change no DNS answer."""

import base64
import hashlib
import uuid

from trueup.sandbox.route53.account import Call
from trueup.sandbox.wire import AwsError, Document, timestamp


def get_dnssec(call: Call) -> Document:
    zone = call.zone
    if zone.is_private:
        raise AwsError("InvalidArgument", "Operation is unsupported for private hosted zones.")
    return {
        "Status": {"ServeSignature": "SIGNING" if zone.signing else "NOT_SIGNING"},
        "KeySigningKeys": list(zone.signing_keys.values()),
    }


def enable_dnssec(call: Call) -> Document:
    if not _active_keys(call):
        raise AwsError("KeySigningKeyWithActiveStatusNotFound", "The zone has no active key-signing key")
    call.zone.signing = True
    return call.account.new_change()


def disable_dnssec(call: Call) -> Document:
    if not call.zone.signing:
        raise AwsError("DNSSECNotFound", "The zone does not have DNSSEC on")
    call.zone.signing = False
    return call.account.new_change()


def create_signing_key(call: Call) -> Document:
    zone, name = call.account.zone(call.body["HostedZoneId"]), call.body["Name"]
    if name in zone.signing_keys:
        raise AwsError("KeySigningKeyAlreadyExists", f"The zone already has a key named {name}")
    if len(zone.signing_keys) >= 2:
        raise AwsError("TooManyKeySigningKeys", "A zone can have two key-signing keys")
    material = hashlib.sha512(f"{zone.id}/{name}".encode()).digest()
    public_key, digest = base64.b64encode(material).decode(), hashlib.sha256(material).hexdigest().upper()
    tag = int.from_bytes(material[:2])
    zone.signing_keys[name] = {
        "Name": name,
        "KmsArn": call.body["KeyManagementServiceArn"],
        "Flag": 257,
        "SigningAlgorithmMnemonic": "ECDSAP256SHA256",
        "SigningAlgorithmType": 13,
        "DigestAlgorithmMnemonic": "SHA-256",
        "DigestAlgorithmType": 2,
        "KeyTag": tag,
        "DigestValue": digest,
        "PublicKey": public_key,
        "DSRecord": f"{tag} 13 2 {digest}",
        "DNSKEYRecord": f"257 3 13 {public_key}",
        "Status": call.body["Status"],
        "CreatedDate": timestamp(),
    }
    return call.account.new_change() | {"KeySigningKey": zone.signing_keys[name]}


def activate_signing_key(call: Call) -> Document:
    _signing_key(call)["Status"] = "ACTIVE"
    return call.account.new_change()


def deactivate_signing_key(call: Call) -> Document:
    if call.zone.signing and _active_keys(call) == [_signing_key(call)]:
        raise AwsError("KeySigningKeyInUse", "The zone is signed with this key and no other")
    _signing_key(call)["Status"] = "INACTIVE"
    return call.account.new_change()


def delete_signing_key(call: Call) -> Document:
    if _signing_key(call)["Status"] == "ACTIVE":
        raise AwsError("InvalidKeySigningKeyStatus", "An active key cannot be deleted")
    del call.zone.signing_keys[call.ids[1]]
    return call.account.new_change()


def create_query_log(call: Call) -> Document:
    zone, logs = call.account.zone(call.body["HostedZoneId"]), call.account.query_logs
    if any(log["HostedZoneId"] == zone.id for log in logs.values()):
        raise AwsError("QueryLoggingConfigAlreadyExists", "The zone already logs its queries")
    id_, group = str(uuid.uuid4()), call.body["CloudWatchLogsLogGroupArn"]
    logs[id_] = {"Id": id_, "HostedZoneId": zone.id, "CloudWatchLogsLogGroupArn": group}
    return {"QueryLoggingConfig": logs[id_]}


def get_query_log(call: Call) -> Document:
    if call.ids[0] not in call.account.query_logs:
        raise AwsError("NoSuchQueryLoggingConfig", f"No query logging configuration has id {call.ids[0]}")
    return {"QueryLoggingConfig": call.account.query_logs[call.ids[0]]}


def list_query_logs(call: Call) -> Document:
    zone_id, logs = call.params.get("hostedzoneid"), call.account.query_logs.values()
    return {"QueryLoggingConfigs": [log for log in logs if zone_id in (None, log["HostedZoneId"])]}


def delete_query_log(call: Call) -> Document:
    get_query_log(call)
    del call.account.query_logs[call.ids[0]]
    return {}


def create_cidr_collection(call: Call) -> Document:
    id_, name, collections = str(uuid.uuid4()), call.body["Name"], call.account.cidr_collections
    if any(found["Summary"]["Name"] == name for found in collections.values()):
        raise AwsError("CidrCollectionAlreadyExistsException", f"A collection is already named {name}")
    summary = {"Arn": f"arn:aws:route53:::cidrcollection/{id_}", "Id": id_, "Name": name, "Version": 1}
    collections[id_] = {"Summary": summary, "Blocks": {}}
    return {"Collection": summary}


def list_cidr_collections(call: Call) -> Document:
    return {"CidrCollections": [found["Summary"] for found in call.account.cidr_collections.values()]}


def change_cidr_collection(call: Call) -> Document:
    collection = _collection(call)
    version = str(collection["Summary"]["Version"])
    if call.body.get("CollectionVersion", version) != version:
        raise AwsError("CidrCollectionVersionMismatchException", f"The collection is at version {version}")
    for change in call.body["Changes"]:
        for block in change["CidrList"]:
            if change["Action"] == "PUT":
                collection["Blocks"][block] = change["LocationName"]
            else:
                collection["Blocks"].pop(block, None)
    collection["Summary"]["Version"] += 1
    return {"Id": call.account.new_change()["ChangeInfo"]["Id"]}


def list_cidr_locations(call: Call) -> Document:
    locations = sorted(set(_collection(call)["Blocks"].values()))
    return {"CidrLocations": [{"LocationName": location} for location in locations]}


def list_cidr_blocks(call: Call) -> Document:
    wanted, blocks = call.params.get("location"), _collection(call)["Blocks"].items()
    return {"CidrBlocks": [{"CidrBlock": b, "LocationName": at} for b, at in blocks if wanted in (None, at)]}


def delete_cidr_collection(call: Call) -> Document:
    if _collection(call)["Blocks"]:
        raise AwsError("CidrCollectionInUseException", "The collection is not empty")
    del call.account.cidr_collections[call.ids[0]]
    return {}


def _active_keys(call: Call) -> list[Document]:
    return [key for key in call.zone.signing_keys.values() if key["Status"] == "ACTIVE"]


def _signing_key(call: Call) -> Document:
    if call.ids[1] not in call.zone.signing_keys:
        raise AwsError("NoSuchKeySigningKey", f"The zone has no key named {call.ids[1]}")
    return call.zone.signing_keys[call.ids[1]]


def _collection(call: Call) -> Document:
    if call.ids[0] not in call.account.cidr_collections:
        raise AwsError("NoSuchCidrCollectionException", f"No CIDR collection has id {call.ids[0]}")
    return call.account.cidr_collections[call.ids[0]]
