"""The pieces of work. Each yields its figures, and then its targets."""

import itertools
import re
import sys
from collections.abc import Callable
from functools import partial

from bench import data
from bench.contenders import LAUNCHERS, Contender, Form, OctoDns, Released, Terraform, Trueup
from bench.figures import Figures, Row, Target, medians
from bench.growth import tenfold
from bench.stage import Failed, Run, Stage, succeeded

ZONE = "example.com"
INSYNC = 5


def empty_plan(stage: Stage, form: Form, share: float, megabytes: int | None = None) -> Row:
    trueup, octodns, wanted = Trueup(stage, form), OctoDns(stage), {ZONE: data.records(10_000)}
    trueup.start_from(wanted)
    stage.check(wanted)
    octodns.write(wanted)
    ours, theirs = medians(trueup.empty_plan, octodns.empty_plan, times=3)
    yield Figures(trueup.name, "10,000", ours)
    yield Figures(octodns.name, "10,000", theirs)

    stage.clear()
    terraform = Terraform(stage, form)
    terraform.start_from({ZONE: data.records(100)})
    yield Figures(terraform.name, "100", terraform.empty_plan())

    yield Target("requests", ours.requests, 40)
    yield Target("time, against octoDNS", ours.seconds / theirs.seconds, share)
    if megabytes:
        yield Target("peak MB", ours.megabytes, megabytes)


def create(stage: Stage) -> Row:
    trueup = Trueup(stage, data.as_blocks)
    trueup.start_from({ZONE: []})
    yield Figures(trueup.name, "3,000", ours := _applied(trueup, data.records(3000)))

    stage.clear()
    stage.aws.create_zone(ZONE)
    octodns = OctoDns(stage)
    octodns.write({ZONE: data.records(3000)})
    run = octodns.apply(INSYNC)
    if run.code and "Throttling" in run.output:
        made = len(stage.aws.records(ZONE, apex=False))
        yield Figures(octodns.name, f"gave up after {made:,}", run)
        stage.clear()
        stage.aws.create_zone(ZONE)
        run = _applied(OctoDns(stage, client_max_attempts=25), data.records(3000))
        yield Figures(f"{octodns.name}, 25 retries", "3,000", run)
    else:
        stage.check({ZONE: data.records(3000)})
        yield Figures(octodns.name, "3,000", succeeded(run))

    stage.clear()
    terraform = Terraform(stage, data.as_blocks)
    terraform.start_from({ZONE: []})
    yield Figures(terraform.name, "20", _applied(terraform, data.records(20)))

    yield Target("seconds", ours.seconds, 26)
    yield Target("requests", ours.requests, 50)
    yield Target("throttled", ours.throttled, 2)


def change_one(stage: Stage) -> Row:
    def changed(count: int, address: str) -> list[data.Record]:
        members = data.records(count)
        members[count // 2] = members[count // 2]._replace(values=(address,))
        return members

    trueup = Trueup(stage)
    trueup.start_from({ZONE: data.records(10_000)})
    yield Figures(trueup.name, "10,000", ours := _applied(trueup, changed(10_000, "192.0.2.1")))
    yield Figures(OctoDns.name, "10,000", _applied(OctoDns(stage), changed(10_000, "192.0.2.2")))

    stage.clear()
    terraform = Terraform(stage)
    terraform.start_from({ZONE: data.records(100)})
    yield Figures(terraform.name, "100", _applied(terraform, changed(100, "192.0.2.1")))

    yield Target("writes", ours.writes, 1)


def few(stage: Stage) -> Row:
    """The three lie on different pages. octoDNS manages a zone as a whole, so it is given all of it."""
    everything = data.records(10_000)
    mine = everything[1::4000]
    Trueup(stage).start_from({ZONE: [record for record in everything if record not in mine]})
    trueup, octodns, terraform = Trueup(stage, data.as_guests), OctoDns(stage), Terraform(stage)
    trueup.start_from({ZONE: mine})
    stage.check({ZONE: everything})
    octodns.write({ZONE: everything})
    (ours,) = medians(trueup.empty_plan)
    yield Figures(trueup.name, "3", ours)
    yield Figures(octodns.name, "10,000", octodns.empty_plan())
    terraform.folder = trueup.folder
    terraform.init()
    yield Figures(terraform.name, "3", terraform.empty_plan())
    yield Target("requests", ours.requests, 6)


def scale(stage: Stage) -> Row:
    trueup, octodns, wanted = Trueup(stage), OctoDns(stage), data.zones(10, 1000)
    trueup.start_from(wanted)
    stage.check(wanted)
    octodns.write(wanted)
    (small,) = medians(partial(trueup.empty_plan, throttle=False), times=3)
    yield Figures(trueup.name, "10,000 in 10", small)
    theirs = octodns.empty_plan(throttle=False)

    stage.clear()
    trueup, wanted = Trueup(stage), data.zones(100, 1000)
    trueup.start_from(wanted)
    stage.check(wanted)
    yield Figures(trueup.name, "100,000 in 100", large := trueup.empty_plan(throttle=False))
    yield Figures(octodns.name, "10,000 in 10", theirs)

    stage.clear()
    terraform = Terraform(stage)
    terraform.start_from(data.zones(10, 50))
    yield Figures(terraform.name, "500 in 10", terraform.empty_plan(throttle=False))

    yield Target("time, against 10,000", large.seconds / small.seconds, 12)
    yield Target("memory, against 10,000", large.megabytes / small.megabytes, 12)


def estate(stage: Stage) -> Row:
    trueup, octodns, wanted = Trueup(stage, data.as_tagged), OctoDns(stage), data.zones(400, 10)
    trueup.write(wanted)
    created = succeeded(trueup.measure("apply", "-auto-approve", throttle=False))
    stage.check(wanted)
    octodns.write(wanted)
    ours, theirs = medians(trueup.empty_plan, octodns.empty_plan, times=3)
    yield Figures(trueup.name, "4,000 in 400", ours)
    yield Figures(octodns.name, "4,000 in 400", theirs)

    members = wanted["zone200.example.com"]
    members[0] = members[0]._replace(values=("192.0.2.1",))
    trueup.write(wanted)
    edit = succeeded(trueup.measure("plan", "-refresh=false"), "1 to change")
    yield Figures("trueup, one edit with `-refresh=false`", "4,000 in 400", edit)
    yield Figures("trueup, creating them, no throttle", "4,000 in 400", created)

    yield Target("requests", ours.requests, 460)
    yield Target("time, against octoDNS", ours.seconds / theirs.seconds, 1.15)
    yield Target("requests for one edit", edit.requests, 10)
    yield Target("requests to create a zone", round(created.requests / 400, 2), 5)


def against_the_release(stage: Stage) -> Row:
    trueup, released, wanted = Trueup(stage), Released(stage), {ZONE: data.records(10_000)}
    trueup.start_from(wanted)
    released.folder = trueup.folder
    plans = medians(trueup.empty_plan, released.empty_plan, times=3)

    def update(tool: Trueup) -> Run:
        text = (file := tool.folder / "main.tf").read_text()
        file.write_text(re.sub(r"ttl = \d+", f"ttl = {next(ttls)}", text))
        stage.prepare(tool.folder, tool.binary, "plan", "-out=saved")
        return succeeded(tool.measure("apply", "saved", throttle=False), "10000 changed")

    ttls = itertools.count(data.TTL + 1)
    applies = medians(partial(update, trueup), partial(update, released), times=3)
    for work, runs in (("empty plan", plans), ("saved plan of updates", applies)):
        yield from (
            Figures(f"{tool.name}, {work}", "10,000", run)
            for tool, run in zip((trueup, released), runs, strict=True)
        )
    yield Target("CPU of the empty plan", plans[0].cpu / plans[1].cpu, 0.7)
    yield Target("peak MB of the empty plan", plans[0].megabytes, 130)
    yield Target("CPU of the updates", applies[0].cpu / applies[1].cpu, 0.5)


def instances(stage: Stage) -> Row:
    image = stage.aws.client("ec2").describe_images(Owners=["amazon"])["Images"][0]["ImageId"]
    trueup, terraform = Trueup(stage, lambda _: data.instances(20, image)), Terraform(stage)
    terraform.folder = trueup.folder
    trueup.write({})
    terraform.init()
    trueup.start_from({})
    if len(stage.aws.records(ZONE, apex=False)) != 20:
        raise Failed("The instances do not have 20 records.")
    ours, theirs = medians(trueup.empty_plan, terraform.empty_plan, times=3)
    yield Figures(trueup.name, "20", ours)
    yield Figures(terraform.name, "20", theirs)
    # Much of Terraform's time goes on hashing the provider. This shows how much.
    terraform.init(LAUNCHERS)
    yield Figures(f"{terraform.name}, provider not hashed", "20", terraform.empty_plan())
    yield Target("time, against Terraform", ours.seconds / theirs.seconds, 0.5)


def start_up(stage: Stage) -> Row:
    def python() -> Run:
        return succeeded(stage.measure(trueup.folder, sys.executable, "-c", "pass"))

    trueup, octodns, terraform = Trueup(stage, data.as_blocks), OctoDns(stage), Terraform(stage)
    for tool in (trueup, octodns, terraform):
        tool.write({ZONE: data.records(10)})
    bare, version, validate = medians(python, trueup.version, trueup.validate, times=31)
    yield Figures("python -c pass", "", bare)
    yield Figures("trueup version", "", version)
    yield Figures("trueup validate", "10", validate)
    terraform.init()
    for rival in (octodns, terraform):
        yield Figures(f"{rival.name} version", "", *medians(rival.version, times=3))
        yield Figures(f"{rival.name} validate", "10", rival.validate())
    yield Target("version, against Python", version.seconds / bare.seconds, 5)
    yield Target("validate, against Python", validate.seconds / bare.seconds, 12)


def warm_up(stage: Stage) -> None:
    """So that no measured run compiles bytecode."""
    trueup, octodns = Trueup(stage), OctoDns(stage)
    trueup.start_from({ZONE: data.records(10)})
    octodns.write({ZONE: data.records(10)})
    trueup.empty_plan()
    octodns.empty_plan()


def _applied(tool: Contender, members: list[data.Record]) -> Run:
    tool.write({ZONE: members})
    run = succeeded(tool.apply(INSYNC))
    tool.stage.check({ZONE: members})
    if tool.name == Trueup.name:  # A rival's further plan would add minutes.
        tool.empty_plan(throttle=False)
    return run


ROWS: dict[str, tuple[str, Callable[[Stage], Row]]] = {
    "for-each": (
        "Empty plan, one `for_each`",
        partial(empty_plan, form=data.as_for_each, share=0.67, megabytes=300),
    ),
    "blocks": ("Empty plan, separate blocks", partial(empty_plan, form=data.as_blocks, share=1)),
    "create": ("Create, separate blocks", create),
    "change": ("Change one record", change_one),
    "few": ("Empty plan, 3 in a zone of 10,000", few),
    "scale": ("Empty plan, many zones, no throttle", scale),
    "estate": ("Empty plan, 400 tagged zones", estate),
    "release": ("Against 0.1.0", against_the_release),
    "tenfold": ("Ten times the size, no throttle", tenfold),
    "instances": ("Empty plan, instances and records", instances),
    "start-up": ("Start-up", start_up),
}
