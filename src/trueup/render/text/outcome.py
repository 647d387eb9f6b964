"""How an apply ended."""

from __future__ import annotations

from trueup.diagnostics import Diagnostic, warning
from trueup.engine.plans.model import Plan
from trueup.engine.settling import MAX_ROUNDS, Obstacle
from trueup.project.view import Totals
from trueup.render.style import bold, green, plain
from trueup.render.text.plan import summary_lines

OBSTACLES = {
    Obstacle.SAVED_PLAN: "A saved plan gets no further round without -settle.",
    Obstacle.TOO_MANY_ROUNDS: f"Values were still moving after {MAX_ROUNDS} further rounds.",
    Obstacle.OUT_OF_SCOPE: "Further rounds change only records, health checks, outputs and deferred blocks.",
    Obstacle.NOT_APPROVED: "It was not approved.",
    Obstacle.DELETES_UNATTENDED: "A further round deletes or replaces nothing without a typed yes.",
}
_NAMED = 50  # of the things left over


def totals_text(totals: Totals, destroy: bool, complete: bool) -> str:
    always = ("destroyed",) if destroy else ("added", "changed", "destroyed")
    counts = ", ".join(f"{n} {name}" for name, n in totals._asdict().items() if n or name in always)
    verdict = "complete!" if complete else "incomplete."
    return bold(green(f"{'Destroy' if destroy else 'Apply'} {verdict} Resources: {counts}."))


def leftover_warning(further: Plan, obstacle: Obstacle) -> Diagnostic:
    lines = [f"  - {plain(line)}" for line in summary_lines(further)]
    if len(lines) > _NAMED:
        lines[_NAMED:] = [f"  and {len(lines) - _NAMED} more"]
    way_out = f'{OBSTACLES[obstacle]} Run "trueup apply" again.'
    return warning("Work is left over", "\n".join(["The next apply has this to do:", *lines, way_out]))
