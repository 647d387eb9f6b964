"""Loss"""

from trueup.aws.route53.rules.rule import Example, Rule, alias, record

_IP = "192.0.2.1"

TARGET_REMOVED = Rule(
    "target-removed",
    "warning",
    "A record loses its target",
    "The plan deletes what another record points at, which then leads nowhere.",
    Example(
        [alias("www", "A", "host.example.com")],
        applied=[record("host", "A", _IP), alias("www", "A", "host.example.com")],
    ),
)
