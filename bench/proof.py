"""What it costs to order a plan and to say what stops answering, in CPU time. The throttle is off."""

import sys
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from bench import data
from bench.contenders import Trueup
from bench.figures import Figures, Row, Target
from bench.stage import Run, Stage, succeeded

ZONE = "example.com"
METER = Path(__file__).with_name("proof_meter.py")
SIZES = 1000, 10_000
ROUNDS = 5
MOST_PERCENT = 15
# Ten times the size outgrows the processor's caches. Work that grew with the square would give 100.
MOST_GROWTH = 15


class Cost(NamedTuple):
    proof: float
    plan: Run


def records(trueup: Trueup, size: int) -> None:
    """Two fifths get other values and two fifths are new. The rest are CNAMEs into the zone.

    Half of those are new, and half move to a name that the same plan creates.
    """

    def hosts(label: str, address: str) -> list[data.Record]:
        return [data.Record(f"{label}{n}", "A", (address,)) for n in range(size * 2 // 5)]

    def links(label: str, target: str) -> list[data.Record]:
        return [data.Record(f"{label}{n}", "CNAME", (f"{target}{n}.{ZONE}",)) for n in range(size // 10)]

    trueup.start_from({ZONE: [*hosts("old", "192.0.2.1"), *links("moved", "old")]})
    wanted = [*hosts("old", "192.0.2.2"), *hosts("new", "192.0.2.3")]
    trueup.write({ZONE: [*wanted, *links("moved", "new"), *links("link", "old")]})


def aliases(trueup: Trueup, size: int) -> None:
    """A live name becomes an alias to the end of a new chain."""
    chain = data.alias_chain(size, by_reference=False)
    trueup.start_from({ZONE: [data.Record(f"host{size}", "A", ("192.0.2.1",))]})
    (trueup.folder / "main.tf").write_text(chain)


def proof(stage: Stage) -> Row:
    for shape in (records, aliases):
        stage.clear()
        tools = [Trueup(stage, data.as_blocks if shape is aliases else data.as_for_each) for _ in SIZES]
        for trueup, size in zip(tools, SIZES, strict=True):
            shape(trueup, size)
        # The sizes take turns, and each ratio is of one round, so that a busy moment falls on both sides.
        rounds = [[_cost(trueup) for trueup in tools] for _ in range(ROUNDS)]
        for size, costs in zip(SIZES, zip(*rounds, strict=True), strict=True):
            seconds, plan = median_low(costs)
            yield Figures(f"trueup, {shape.__name__}; the proof takes {seconds:.2f} s", f"{size:,}", plan)
        if shape is records:
            percent = median_low(100 * large.proof / large.plan.cpu for _, large in rounds)
            yield Target("records: % of the CPU time", percent, MOST_PERCENT)
        growth = median_low(large.proof / small.proof for small, large in rounds)
        yield Target(f"{shape.__name__}: growth", growth, MOST_GROWTH)


def _cost(trueup: Trueup) -> Cost:
    command = sys.executable, METER, "plan", "-no-color"
    run = succeeded(trueup.stage.measure(trueup.folder, *command, throttle=False), "Proof: ")
    return Cost(float(run.output.rpartition("Proof: ")[2]), run)
