"""Every rule, by its id.

To add one, define it in a module of `table`, report it with `Rule.broken`, and run `make docs`.
Its example is then a test.
"""

from __future__ import annotations

from trueup.aws.route53.rules.rule import Rule
from trueup.aws.route53.rules.table import delegations, loss, meaning, records, terraform, zones

# By heading, which is the module's docstring.
GROUPS = {
    str(module.__doc__): [rule for rule in vars(module).values() if isinstance(rule, Rule)]
    for module in (records, zones, delegations, meaning, loss, terraform)
}
FORETOLD = {rule.id for rule in GROUPS[str(terraform.__doc__)]}  # which no plan of trueup's own breaks
RULES = {rule.id: rule for group in GROUPS.values() for rule in group}
