"""The real AWS provider, with what it does not know about instances and their addresses."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence

from trueup.aws.auth.provider_settings import sandboxed, with_endpoints
from trueup.aws.ec2 import elastic_ips, health_checks, late_reads, lookups
from trueup.aws.ec2.effects import ADDRESS, INSTANCE, POWER, effects, foreseen, restarts
from trueup.aws.route53.resources.absent_values import OnEmpty
from trueup.aws.route53.types import DELEGATION_SET, HEALTH_CHECK, RECORD, ZONE
from trueup.aws.target_types import TARGET_TYPES
from trueup.concurrency import Pool
from trueup.config.addresses import Address, ResourceAddress
from trueup.config.versions import allows
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.environment import Environment
from trueup.providers.changes import Change, Effect, PlanView, Review
from trueup.providers.plugin import objects
from trueup.providers.plugin.plugin import Plugin
from trueup.providers.plugin.provider import PluginProvider
from trueup.providers.protocol import Lag, Planned, Propose, Replies, Traits
from trueup.values.absent import first_missing
from trueup.values.model import AbsentText, Object, Unknown, Value
from trueup.values.ops import find
from trueup.values.types import STRING

WANTS_ADDRESS = "associate_public_ip_address"
READS_ENDPOINT_URL = ">= 5.58.0"  # the oldest version that was seen to obey AWS_ENDPOINT_URL

# All but health checks are served here only under TRUEUP_NATIVE=0.
_TRAITS = {
    **{type: Traits(target_attributes=row.own_attributes) for type, row in TARGET_TYPES.items()},
    DELEGATION_SET: Traits(is_guarded=True),
    HEALTH_CHECK: Traits(settles=True, pointing_arguments=frozenset(health_checks.TARGETS)),
    RECORD: Traits(settles=True, pointing_arguments=frozenset({"records", "alias"})),
    ZONE: Traits(is_guarded=True),
    lookups.POOL: Traits(target_attributes=("public_ips", "private_ips", "ipv6_addresses")),
    lookups.INTERFACE: Traits(target_attributes=("association",)),
}


class AwsPlugin(PluginProvider):
    def __init__(
        self, name: str, binary: str, workers: Pool, environment: Environment, version: str, on_empty: OnEmpty
    ) -> None:
        super().__init__(name, binary, workers, _confined(environment))
        self._environment = environment
        self._on_empty = on_empty
        self._version = version
        self._started: set[Value] = set()  # the ids of the instances that a planned update will start
        self._loses_address: dict[Value, bool] = {}  # by the id of an instance that is to be stopped

    def traits(self, type: str) -> Traits:
        return _TRAITS.get(type, Traits())

    def configure(self, config: Object) -> Sequence[Diagnostic]:
        config, sandbox = sandboxed(config, self._environment), self._environment.sandbox
        if not sandbox or allows(READS_ENDPOINT_URL, self._version):
            return super().configure(config)
        found = super().configure(with_endpoints(config, sandbox))
        # Some services have two names, and the provider warns that both are set.
        return [each for each in found if each.is_error or each.path[:1] != ("endpoints",)]

    def plan(self, requests: Sequence[Propose]) -> Replies[Planned]:
        return self._fan_out(self._plan, requests)

    def _plan(self, plugin: Plugin, request: Propose) -> Planned:
        if error := _refusal(request):
            raise error
        if request.address.type == HEALTH_CHECK and (held := health_checks.held(request, self._on_empty)):
            return held
        planned = objects.plan(plugin, keep_stopped_instance(request))
        if request.address.type == POWER and not request.applying:
            self._foresee_stop(plugin, request)
        return self._stop_again(request, planned)

    def _foresee_stop(self, plugin: Plugin, request: Propose) -> None:
        config, prior = request.config, request.prior
        if not config or config["state"] != "stopped" or (prior and prior.value["state"] == "stopped"):
            return
        if isinstance(id := config["instance_id"], str) and id not in self._loses_address:
            self._loses_address[id] = elastic_ips.has_none(plugin, id)

    def _stop_again(self, request: Propose, reply: Planned) -> Planned:
        """An update starts a stopped instance, so what keeps it stopped has to run again afterwards."""
        if request.applying or not (request.prior and reply.value):
            return reply
        before, after = request.prior.value, reply.value
        if request.address.type == INSTANCE:
            (self._started.add if restarts(before, after) else self._started.discard)(before["id"])
        elif (
            request.address.type == POWER
            and before["state"] == after["state"] == "stopped"
            and before["instance_id"] in self._started
        ):
            note = warning(
                "A stopped instance runs briefly",
                f"The provider starts {before['instance_id']} to update it, so {request.address} is replaced "
                "to stop it again. That deletes nothing in AWS.",
            )
            return reply._replace(
                value=after.replace({"id": Unknown(STRING)}),
                replace_paths=[("id",)],
                diagnostics=[*reply.diagnostics, note],
            )
        return reply

    def expire(self) -> None:
        self._started.clear()
        self._loses_address.clear()

    def effects(self, plan_view: PlanView) -> Iterable[tuple[Address, Effect]]:
        losing = {id for id, loses in self._loses_address.items() if loses}
        on_instances = foreseen(plan_view, list(effects(plan_view)), losing)
        return [*on_instances, *lookups.effects(plan_view, on_instances)]

    def lag(self, target: Address, value: Object, writes: Sequence[Change]) -> Lag | None:
        return late_reads.lag(target, value, writes)

    def why_empty(self, resource: ResourceAddress, objects: Mapping[Address, Object]) -> str:
        return lookups.why_empty(resource, objects)

    def review(self, plan_view: PlanView) -> Review:
        """A health check outlives what uses it. For native records, the order of DNS sees to that."""
        going = {
            change.before["id"]: change.address
            for change in plan_view.changes
            if change.address.type == HEALTH_CHECK and change.deletes and change.before
        }
        users = {HEALTH_CHECK: "child_healthchecks"}
        if not self._environment.native:
            users[RECORD] = "health_check_id"
        used = (
            id
            for change in plan_view.changes
            if change.address.type in users and change.before
            for id in find(change.before.get(users[change.address.type]), str)
        )
        return Review(delete_last={going[id] for id in used if id in going})

    def present(self, address: Address, value: Object) -> Object:
        return with_absences(address, value) if address.type == INSTANCE else value


def with_absences(address: Address, instance: Object) -> Object:
    """The instance, with each empty address saying why it is empty."""
    empty = [name for name in ADDRESS if instance[name] == ""]
    state = instance["instance_state"]
    if not empty or not isinstance(state, str):
        return instance
    if state != "running":
        causes = {name: f"{address} is {state or 'not running'}, so it has no {name}" for name in empty}
    elif "public_ip" in empty:
        causes = {name: f"{address} is running with no public address, so it has no {name}" for name in empty}
    else:
        causes = {"public_dns": f"{address} has no public_dns, as its VPC lacks enable_dns_hostnames"}
    return instance.replace(
        {name: AbsentText("", cause, state != "running") for name, cause in causes.items()}
    )


def keep_stopped_instance(request: Propose) -> Propose:
    """A stopped instance reads as wanting no public address, and the provider would replace it for that."""
    prior, config = request.prior, request.config
    if request.address.type != INSTANCE or prior is None or config is None:
        return request
    stopped = prior.value["instance_state"] in ("stopping", "stopped")
    if stopped and config[WANTS_ADDRESS] is True and prior.value[WANTS_ADDRESS] is False:
        return request._replace(
            config=config.replace({WANTS_ADDRESS: False}), written=request.written or config
        )
    return request


def _confined(environment: Environment) -> Environment:
    """A profile, a proxy or one service's own endpoint would each lead out of the sandbox."""
    if not environment.sandbox:
        return environment
    kept = {
        name: value
        for name, value in environment.variables.items()
        if name in ("AWS_REGION", "AWS_DEFAULT_REGION")  # without one, provider 3 requires the argument
        or not (name.startswith(("AWS_", "TF_AWS_")) or name.lower().endswith("_proxy"))
    }
    inside = {
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": environment.sandbox,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        # For a service whose endpoint cannot be set. Go uses no proxy for the sandbox's own address.
        "HTTP_PROXY": environment.sandbox,
        "HTTPS_PROXY": environment.sandbox,
    }
    return environment._replace(variables=kept | inside)


def _refusal(request: Propose) -> Error | None:
    config = request.config
    for name in ("records", "health_check_id") if request.address.type == RECORD else ():
        if config and (value := first_missing(config[name])) is not None:
            return Error(
                "A record value is absent",
                f"{value.cause}. With TRUEUP_NATIVE=0 the record cannot be held: start the instance, "
                "or give a fallback with coalesce.",
                path=(name,),
            )
    return None
