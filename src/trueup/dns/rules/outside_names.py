"""Records that point at outside names which no longer answer. An audit asks DNS for those."""

from trueup.dns.rules.rule import Rule

TARGET_UNRESOLVED = Rule(
    "target-unresolved",
    "error",
    "The target no longer resolves",
    "With `-query`: a CNAME, an alias, a mail or service host or an SPF `include` names something outside "
    "the audited zones that does not exist.",
    evidence="The target's own zone says that it has no such name, or nothing of the type that is needed.",
    is_refusal=False,
)
TARGET_CLAIMABLE = Rule(
    "target-claimable",
    "error",
    "The target is gone, and a stranger can claim it",
    "With `-query`: a record points into a domain that is not registered, or at a free name of a service "
    "whose customers choose their names.",
    evidence="The registry or the service says that the name does not exist.",
    is_refusal=False,
    is_claimable=True,
)
DELEGATION_DANGLING = Rule(
    "delegation-dangling",
    "error",
    "The delegated zone is gone",
    "With `-query`: an NS record delegates to servers that do not host the zone. At a DNS host that anyone "
    "can use, a stranger may be able to make it there.",
    evidence="Every server of the delegation answers, and none of them with authority.",
    is_refusal=False,
)
