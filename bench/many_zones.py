"""An empty plan of 30 zones of 1,000 records: its memory, and how soon it first asks. The throttle is off."""

import sys
from pathlib import Path

from bench import data
from bench.contenders import OctoDns, Trueup
from bench.figures import Figures, Row, Target
from bench.stage import Stage, succeeded

SIZE = "30,000 in 30"
METER = Path(__file__).with_name("first_request_meter.py")


def many_zones(stage: Stage) -> Row:
    trueup, octodns, wanted = Trueup(stage), OctoDns(stage), data.zones(30, 1000)
    trueup.start_from(wanted)
    stage.check(wanted)
    octodns.write(wanted)
    yield Figures(trueup.name, SIZE, ours := trueup.empty_plan(throttle=False))
    yield Figures(octodns.name, SIZE, theirs := octodns.empty_plan(throttle=False))

    # A record that refers to its zone waits for a request anyway. One with a typed id is ready at once.
    text = data.as_for_each(wanted)
    for index, zone in enumerate(wanted):
        text = text.replace(f"aws_route53_zone.z{index}.zone_id", f'"{stage.aws.zone_id(zone)}"')
    (trueup.folder / "main.tf").write_text(text)
    command = sys.executable, METER, "plan", "-detailed-exitcode", "-no-color"
    typed = succeeded(stage.measure(trueup.folder, *command, throttle=False), "Evaluated first: ")
    yield Figures(f"{trueup.name}, typed zone ids", SIZE, typed)

    yield Target("memory, against octoDNS", max(ours.megabytes, typed.megabytes) / theirs.megabytes, 2)
    yield Target("% evaluated before the first request", float(typed.output.rpartition("first: ")[2]), 10)
