"""The health checks that records use."""

from __future__ import annotations

from trueup.dns.rules.example import IP, Example, record
from trueup.dns.rules.rule import Finding, Rule

UNKNOWN_HEALTH_CHECK = Rule(
    "unknown-health-check",
    "warning",
    "No such health check",
    "The account has no health check with this id. That is right only if it is another account's.",
    Example([record("www", "A", IP, health_check_id="0f0e0d0c-0b0a-4908-8706-050403020100")]),
    needs="zone",
)


def unknown_health_check() -> Finding:
    detail = "This account has none with that id. Correct it, unless it is another account's."
    return UNKNOWN_HEALTH_CHECK.finding(detail, "health_check_id")
