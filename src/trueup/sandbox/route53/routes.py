"""Which method and path is which Route 53 operation."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from trueup.sandbox.route53 import feature_calls as features
from trueup.sandbox.route53 import guard_calls as guards
from trueup.sandbox.route53 import health_calls as health
from trueup.sandbox.route53 import record_calls as records
from trueup.sandbox.route53 import zone_calls as zones
from trueup.sandbox.route53.account import Call
from trueup.sandbox.wire import AwsError, Document

PREFIX = "/2013-04-01/"

Handler = Callable[[Call], Document]

_OPERATIONS: dict[str, tuple[str, Handler]] = {
    "ListResourceRecordSets": ("GET hostedzone/*/rrset", records.list_resource_record_sets),
    "ChangeResourceRecordSets": ("POST hostedzone/*/rrset", records.change_resource_record_sets),
    "GetChange": ("GET change/*", records.get_change),
    "CreateHostedZone": ("POST hostedzone", zones.create_hosted_zone),
    "GetHostedZone": ("GET hostedzone/*", zones.get_hosted_zone),
    "UpdateHostedZoneComment": ("POST hostedzone/*", zones.update_hosted_zone_comment),
    "DeleteHostedZone": ("DELETE hostedzone/*", zones.delete_hosted_zone),
    "ListHostedZones": ("GET hostedzone", zones.list_hosted_zones),
    "ListHostedZonesByName": ("GET hostedzonesbyname", zones.list_hosted_zones_by_name),
    "ListHostedZonesByVPC": ("GET hostedzonesbyvpc", zones.list_hosted_zones_by_vpc),
    "GetHostedZoneCount": ("GET hostedzonecount", zones.get_hosted_zone_count),
    "UpdateHostedZoneFeatures": ("POST hostedzone/*/features", guards.update_features),
    "UpdateHostedZoneTier": ("POST hostedzone/*/tier", guards.update_tier),
    "CreateResourceRecordSetProtections": ("POST hostedzone/*/rrsetprotection", guards.create_protections),
    "DeleteResourceRecordSetProtections": (
        "POST hostedzone/*/rrsetprotection/delete",
        guards.delete_protections,
    ),
    "ListResourceRecordSetProtections": ("GET hostedzone/*/rrsetprotection", guards.list_protections),
    "ListHostedZoneChangeBatches": ("GET hostedzone/*/changebatches", guards.list_change_batches),
    "ListResourceRecordSetChanges": ("GET hostedzone/*/rrsetchanges", guards.list_changes),
    "AssociateVPCWithHostedZone": ("POST hostedzone/*/associatevpc", zones.associate_vpc),
    "DisassociateVPCFromHostedZone": ("POST hostedzone/*/disassociatevpc", zones.disassociate_vpc),
    "CreateVPCAssociationAuthorization": (
        "POST hostedzone/*/authorizevpcassociation",
        zones.create_vpc_authorization,
    ),
    "DeleteVPCAssociationAuthorization": (
        "POST hostedzone/*/deauthorizevpcassociation",
        zones.delete_vpc_authorization,
    ),
    "ListVPCAssociationAuthorizations": (
        "GET hostedzone/*/authorizevpcassociation",
        zones.list_vpc_authorizations,
    ),
    "CreateReusableDelegationSet": ("POST delegationset", zones.create_delegation_set),
    "GetReusableDelegationSet": ("GET delegationset/*", zones.get_delegation_set),
    "ListReusableDelegationSets": ("GET delegationset", zones.list_delegation_sets),
    "DeleteReusableDelegationSet": ("DELETE delegationset/*", zones.delete_delegation_set),
    "GetAccountLimit": ("GET accountlimit/*", zones.get_account_limit),
    "GetHostedZoneLimit": ("GET hostedzonelimit/*/*", zones.get_hosted_zone_limit),
    "GetReusableDelegationSetLimit": ("GET reusabledelegationsetlimit/*/*", zones.get_delegation_set_limit),
    "CreateHealthCheck": ("POST healthcheck", health.create_health_check),
    "GetHealthCheck": ("GET healthcheck/*", health.get_health_check),
    "UpdateHealthCheck": ("POST healthcheck/*", health.update_health_check),
    "DeleteHealthCheck": ("DELETE healthcheck/*", health.delete_health_check),
    "ListHealthChecks": ("GET healthcheck", health.list_health_checks),
    "GetHealthCheckCount": ("GET healthcheckcount", health.get_health_check_count),
    "ChangeTagsForResource": ("POST tags/*/*", health.change_tags),
    "ListTagsForResource": ("GET tags/*/*", health.list_tags_for_resource),
    "ListTagsForResources": ("POST tags/*", health.list_tags_for_resources),
    "GetDNSSEC": ("GET hostedzone/*/dnssec", features.get_dnssec),
    "EnableHostedZoneDNSSEC": ("POST hostedzone/*/enable-dnssec", features.enable_dnssec),
    "DisableHostedZoneDNSSEC": ("POST hostedzone/*/disable-dnssec", features.disable_dnssec),
    "CreateKeySigningKey": ("POST keysigningkey", features.create_signing_key),
    "ActivateKeySigningKey": ("POST keysigningkey/*/*/activate", features.activate_signing_key),
    "DeactivateKeySigningKey": ("POST keysigningkey/*/*/deactivate", features.deactivate_signing_key),
    "DeleteKeySigningKey": ("DELETE keysigningkey/*/*", features.delete_signing_key),
    "CreateQueryLoggingConfig": ("POST queryloggingconfig", features.create_query_log),
    "GetQueryLoggingConfig": ("GET queryloggingconfig/*", features.get_query_log),
    "ListQueryLoggingConfigs": ("GET queryloggingconfig", features.list_query_logs),
    "DeleteQueryLoggingConfig": ("DELETE queryloggingconfig/*", features.delete_query_log),
    "CreateCidrCollection": ("POST cidrcollection", features.create_cidr_collection),
    "ListCidrCollections": ("GET cidrcollection", features.list_cidr_collections),
    "ChangeCidrCollection": ("POST cidrcollection/*", features.change_cidr_collection),
    "ListCidrLocations": ("GET cidrcollection/*", features.list_cidr_locations),
    "ListCidrBlocks": ("GET cidrcollection/*/cidrblocks", features.list_cidr_blocks),
    "DeleteCidrCollection": ("DELETE cidrcollection/*", features.delete_cidr_collection),
}
_ROUTES = [
    (re.compile(route.replace("*", "([^/]+)") + "/?"), operation, handler)
    for operation, (route, handler) in _OPERATIONS.items()
]


def find(method: str, path: str) -> tuple[str, Handler, tuple[str, ...]]:
    """The operation's name, its handler, and the ids in the path."""
    route = f"{method} {path.removeprefix(PREFIX)}"
    for pattern, operation, handler in _ROUTES:
        if found := pattern.fullmatch(route):
            return operation, handler, tuple(unquote(id_).rpartition("/")[2] for id_ in found.groups())
    return route, _unsupported, (route,)


def _unsupported(call: Call) -> Document:
    raise AwsError("InvalidAction", f"The sandbox's Route 53 does not serve {call.ids[0]}")
