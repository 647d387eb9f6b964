"""What it costs to order a plan and to say what stops answering, in CPU time. The throttle is off."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bench import data
from bench.contenders import Trueup
from bench.figures import Figures, Row, Target
from bench.stage import Run, Stage, succeeded

ZONE = "example.com"
METER = Path(__file__).with_name("proof_meter.py")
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
        small, large = costs = [_cost(stage, shape, size) for size in (1000, 10_000)]
        for size, cost in zip(("1,000", "10,000"), costs, strict=True):
            yield Figures(f"trueup, {shape.__name__}; the proof takes {cost.proof:.2f} s", size, cost.plan)
        if shape is records:
            yield Target("records: % of the CPU time", 100 * large.proof / large.plan.cpu, MOST_PERCENT)
        yield Target(f"{shape.__name__}: growth", large.proof / small.proof, MOST_GROWTH)


def _cost(stage: Stage, shape: Callable[[Trueup, int], None], size: int) -> Cost:
    """The median of three."""
    stage.clear()
    shape(trueup := Trueup(stage, data.as_blocks if shape is aliases else data.as_for_each), size)
    command = sys.executable, METER, "plan", "-no-color"
    runs = [succeeded(stage.measure(trueup.folder, *command, throttle=False), "Proof: ") for _ in range(3)]
    return sorted(Cost(float(run.output.rpartition("Proof: ")[2]), run) for run in runs)[1]
