"""Every rule, by its id.

To add one, define it beside its check, in a module that is listed here, and run `make docs`. Its example is
then a test.
"""

from __future__ import annotations

from trueup.aws.route53.rules import (
    absences,
    aliases,
    arguments,
    guarded,
    health_checks,
    limits,
    lost_targets,
    ownership,
    routed_groups,
    routing,
    stale_plan,
    zones,
)
from trueup.aws.route53.rules import name_servers as server_names
from trueup.dns.rules import (
    answers,
    certificates,
    delegation,
    drift,
    glue,
    loss,
    mail,
    name_servers,
    outside_names,
    placement,
    record_names,
    spf,
    state_differences,
    targets,
    undo,
    values,
    weights,
)
from trueup.dns.rules.rule import Rule
from trueup.dns_plan import relied_on
from trueup.dns_plan.ordering import dangling, notices, outages, undrained
from trueup.dns_plan.ordering import targets as target_order
from trueup.dns_plan.playthrough import findings, stale_values
from trueup.dns_plan.reach import certificates as validations
from trueup.dns_plan.reach import services
from trueup.dns_plan.reach import zones as unreached_zones

_MODULES = {
    "A record's arguments and values": (arguments, values),
    "Where a record can stand": (placement,),
    "Routing": (routing, routed_groups, weights, health_checks),
    "Aliases": (aliases,),
    "Owners": (ownership,),
    "Absent addresses": (absences,),
    "Limits": (limits,),
    "Zones": (zones,),
    "Delegations": (glue, delegation, server_names, notices),
    "Guardrails and protections": (guarded,),
    "Targets": (targets,),
    "Names": (record_names,),
    "Mail and certificates": (spf, mail, certificates),
    "Valid records that do not work": (unreached_zones, validations, services),
    "The order of an apply": (outages, target_order, dangling, undrained),
    "Names that stop answering": (answers,),
    "Loss": (loss, relied_on, drift),
    "What only an apply finds": (stale_plan,),
    "Undo": (undo,),
    "What only an audit finds": (name_servers, lost_targets, outside_names, state_differences),
    "What Terraform will get wrong": (findings, stale_values),
}
GROUPS = {
    heading: [rule for module in modules for rule in vars(module).values() if isinstance(rule, Rule)]
    for heading, modules in _MODULES.items()
}
RULES = {rule.id: rule for group in GROUPS.values() for rule in group}
FORETOLD = {rule.id for rule in GROUPS["What Terraform will get wrong"]}  # which no plan of trueup's breaks
AUDIT_ONLY = {rule.id for rule in GROUPS["What only an audit finds"]}
