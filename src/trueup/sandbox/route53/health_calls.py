"""The operations on health checks, and on the tags that they and zones carry. No check is ever run."""

import uuid

from trueup.sandbox.route53.account import Call
from trueup.sandbox.wire import AwsError, Document, integer, sized

_ENDPOINT_TYPES = ("HTTP", "HTTPS", "HTTP_STR_MATCH", "HTTPS_STR_MATCH", "TCP")
_OTHER_TYPES = ("CALCULATED", "CLOUDWATCH_METRIC", "RECOVERY_CONTROL")
_FIXED = {"Type", "RequestInterval", "MeasureLatency"}


def create_health_check(call: Call) -> Document:
    account = call.account
    reference = sized(call.body["CallerReference"], "CallerReference", 1, 64)
    config = _config(call, call.body["HealthCheckConfig"])
    if ("health check", reference) in account.references:
        for check in account.health_checks.values():
            if (check["CallerReference"], check["HealthCheckConfig"]) == (reference, config):
                return {"HealthCheck": check}
        raise AwsError("HealthCheckAlreadyExists", f"The caller reference {reference} has been used")
    account.check_quota("MAX_HEALTH_CHECKS_BY_OWNER", len(account.health_checks), "TooManyHealthChecks")
    id_ = str(uuid.uuid4())
    check = {"Id": id_, "CallerReference": reference, "HealthCheckConfig": config, "HealthCheckVersion": 1}
    account.health_checks[id_] = check
    account.references.add(("health check", reference))
    return {"HealthCheck": check}


def get_health_check(call: Call) -> Document:
    return {"HealthCheck": call.account.health_check(call.ids[0])}


def update_health_check(call: Call) -> Document:
    check, edits = call.account.health_check(call.ids[0]), dict(call.body)
    version = str(check["HealthCheckVersion"])
    if edits.pop("HealthCheckVersion", version) != version:
        raise AwsError("HealthCheckVersionMismatch", f"The health check is at version {version}")
    if fixed := _FIXED & set(edits):
        raise AwsError("InvalidInput", f"{', '.join(sorted(fixed))} cannot be changed")
    reset = edits.pop("ResetElements", [])
    config = {key: value for key, value in (check["HealthCheckConfig"] | edits).items() if key not in reset}
    check["HealthCheckConfig"] = _config(call, config)
    check["HealthCheckVersion"] += 1
    return {"HealthCheck": check}


def delete_health_check(call: Call) -> Document:
    # Like AWS, this lets go of a check that records still use.
    del call.account.health_checks[call.account.health_check(call.ids[0])["Id"]]
    return {}


def list_health_checks(call: Call) -> Document:
    return call.page("HealthChecks", call.account.health_checks, 1000 if "maxitems" in call.params else 100)


def get_health_check_count(call: Call) -> Document:
    return {"HealthCheckCount": len(call.account.health_checks)}


def change_tags(call: Call) -> Document:
    tags = _tags(call, call.ids[1])
    added, removed = call.body.get("AddTags", []), call.body.get("RemoveTagKeys", [])
    if len(added) > 10 or len(removed) > 10 or not (added or removed):
        raise AwsError("InvalidInput", "A call adds from 1 to 10 tags, or removes from 1 to 10, or both")
    new = {key: value for key, value in tags.items() if key not in removed}
    for tag in added:
        new[sized(tag["Key"], "Key", 1, 128)] = sized(tag.get("Value", ""), "Value", 0, 256)
    if len(new) > 50:
        raise AwsError("InvalidInput", "A resource can have at most 50 tags")
    call.account.tags[call.ids[1]] = new
    return {}


def list_tags_for_resource(call: Call) -> Document:
    return {"ResourceTagSet": _tag_set(call, call.ids[1])}


def list_tags_for_resources(call: Call) -> Document:
    if not 1 <= len(call.body["ResourceIds"]) <= 10:
        raise AwsError("InvalidInput", "A call takes from 1 to 10 resource ids")
    return {"ResourceTagSets": [_tag_set(call, id_) for id_ in call.body["ResourceIds"]]}


def _tags(call: Call, id_: str) -> dict[str, str]:
    (call.account.zone if call.ids[0] == "hostedzone" else call.account.health_check)(id_)
    return call.account.tags.get(id_, {})


def _tag_set(call: Call, id_: str) -> Document:
    tags = [{"Key": key, "Value": value} for key, value in _tags(call, id_).items()]
    return {"ResourceType": call.ids[0], "ResourceId": id_, "Tags": tags}


def _config(call: Call, given: Document) -> Document:
    """The settings, checked, with the defaults that AWS fills in."""
    type_, defaults = given["Type"], {"Inverted": "false", "Disabled": "false"}
    if type_ in _ENDPOINT_TYPES:
        if not given.get("IPAddress") and not given.get("FullyQualifiedDomainName"):
            raise AwsError("InvalidInput", "An IP address or a fully qualified domain name is required")
        if type_.endswith("STR_MATCH") and not given.get("SearchString"):
            raise AwsError("InvalidInput", f"A check of type {type_} needs a search string")
        if type_ == "TCP" and "Port" not in given:
            raise AwsError("InvalidInput", "A check of type TCP needs a port")
        secure = type_.startswith("HTTPS")
        defaults |= {"Port": "443" if secure else "80", "EnableSNI": str(secure).lower()}
        defaults |= {"RequestInterval": "30", "FailureThreshold": "3", "MeasureLatency": "false"}
        integer(given.get("FailureThreshold", "3"), "FailureThreshold", 1, 10)
        integer(given.get("RequestInterval", "30"), "RequestInterval", 10, 30)
    elif type_ not in _OTHER_TYPES:
        raise AwsError("InvalidInput", f"Value '{type_}' at 'Type' is not a health check type")
    children = given.get("ChildHealthChecks", [])
    if len(children) > 255 or any(child not in call.account.health_checks for child in children):
        raise AwsError("InvalidInput", "A calculated check takes at most 255 children, which must exist")
    return defaults | given
