"""The pieces of work. Each yields its figures, and then its targets."""

import sys
from collections.abc import Callable
from functools import partial

from bench import data, large_values, other_providers
from bench.contenders import OCTODNS, OctoDns, Released, Terraform, Trueup
from bench.figures import Figures, Row, Target, cpu_ratio, medians
from bench.growth import tenfold
from bench.many_zones import many_zones
from bench.proof import proof
from bench.stage import Failed, Run, Stage, succeeded
from bench.waiting import sub_zone, whole_account

ZONE = "example.com"
INSYNC = 5


def for_each(stage: Stage) -> Row:
    trueup, released, octodns = Trueup(stage), Released(stage), OctoDns(stage)
    _one_large_zone(trueup, octodns)
    released.folder = trueup.folder
    ours, theirs = medians(trueup.empty_plan, octodns.empty_plan, times=11)
    against_released = cpu_ratio(trueup.empty_plan, released.empty_plan, times=31)
    yield Figures(trueup.name, "10,000", ours)
    yield Figures(octodns.name, "10,000", theirs)

    stage.clear()
    terraform = Terraform(stage)
    terraform.start_from({ZONE: data.records(100)})
    yield Figures(terraform.name, "100", terraform.empty_plan())

    yield Target("requests", ours.requests, 40)
    yield Target("time, against octoDNS", ours.seconds / theirs.seconds, 0.35)
    yield Target("CPU, against 0.2.0", against_released, 1)
    yield Target("peak MB", ours.megabytes, 130)


def blocks(stage: Stage) -> Row:
    trueup, octodns = Trueup(stage, data.as_blocks), OctoDns(stage)
    _one_large_zone(trueup, octodns)
    ours, theirs = medians(trueup.empty_plan, octodns.empty_plan, times=3)
    yield Figures(trueup.name, "10,000", ours)
    yield Figures(octodns.name, "10,000", theirs)
    yield Target("requests", ours.requests, 40)
    yield Target("time, against octoDNS", ours.seconds / theirs.seconds, 1)


def _one_large_zone(trueup: Trueup, octodns: OctoDns) -> None:
    wanted = {ZONE: data.records(10_000)}
    trueup.start_from(wanted)
    trueup.stage.check(wanted)
    octodns.write(wanted)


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
    trueup, members = Trueup(stage), data.records(10_000)
    trueup.start_from({ZONE: members})
    members[5000] = members[5000]._replace(values=("192.0.2.1",))
    yield Figures(trueup.name, "10,000", ours := _applied(trueup, members))
    yield Target("writes", ours.writes, 1)


def few(stage: Stage) -> Row:
    """The three lie on different pages."""
    everything = data.records(10_000)
    mine = everything[1::4000]
    Trueup(stage).start_from({ZONE: [record for record in everything if record not in mine]})
    trueup = Trueup(stage, data.as_guests)
    trueup.start_from({ZONE: mine})
    stage.check({ZONE: everything})
    (ours,) = medians(trueup.empty_plan)
    yield Figures(trueup.name, "3", ours)
    yield Target("requests", ours.requests, 6)


def scale(stage: Stage) -> Row:
    trueup, wanted = Trueup(stage), data.zones(10, 1000)
    trueup.start_from(wanted)
    stage.check(wanted)
    (small,) = medians(partial(trueup.empty_plan, throttle=False), times=3)
    yield Figures(trueup.name, "10,000 in 10", small)

    stage.clear()
    trueup, wanted = Trueup(stage), data.zones(100, 1000)
    trueup.start_from(wanted)
    stage.check(wanted)
    yield Figures(trueup.name, "100,000 in 100", large := trueup.empty_plan(throttle=False))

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
    yield Target("time, against Terraform", ours.seconds / theirs.seconds, 0.5)


def start_up(stage: Stage) -> Row:
    def python() -> Run:
        return succeeded(stage.measure(trueup.folder, sys.executable, "-c", "pass"))

    (trueup := Trueup(stage, data.as_blocks)).write({ZONE: data.records(10)})
    bare, version, validate = medians(python, trueup.version, trueup.validate, times=31)
    yield Figures("python -c pass", "", bare)
    yield Figures("trueup version", "", version)
    yield Figures("trueup validate", "10", validate)
    yield Target("version, against Python", version.seconds / bare.seconds, 5)
    yield Target("validate, against Python", validate.seconds / bare.seconds, 12)


def warm_up(stage: Stage) -> None:
    """So that no measured run compiles bytecode."""
    trueup = Trueup(stage)
    trueup.start_from({ZONE: data.records(10)})
    trueup.empty_plan()
    if OCTODNS.exists():  # some rows run without it
        (octodns := OctoDns(stage)).write({ZONE: data.records(10)})
        octodns.empty_plan()


def _applied(tool: Trueup, members: list[data.Record]) -> Run:
    tool.write({ZONE: members})
    run = succeeded(tool.apply(INSYNC))
    tool.stage.check({ZONE: members})
    if tool.name == Trueup.name:  # A rival's further plan would add minutes.
        tool.empty_plan(throttle=False)
    return run


ROWS: dict[str, tuple[str, Callable[[Stage], Row]]] = {
    "for-each": ("Empty plan, one `for_each`", for_each),
    "blocks": ("Empty plan, separate blocks", blocks),
    "create": ("Create, separate blocks", create),
    "change": ("Change one record", change_one),
    "few": ("Empty plan, 3 in a zone of 10,000", few),
    "scale": ("Empty plan, many zones, no throttle", scale),
    "memory": ("Empty plan, 30 large zones, no throttle", many_zones),
    "estate": ("Empty plan, 400 tagged zones", estate),
    "sub-zone": ("A sub-zone with a chain of records", sub_zone),
    "account": ("Requests on 400 zones, no throttle", whole_account),
    "tenfold": ("Ten times the size, no throttle", tenfold),
    "proof": ("The proof of a plan, no throttle", proof),
    "instances": ("Empty plan, instances and records", instances),
    "large-reads": ("A large value read from each instance", large_values.large_reads),
    "gzip": ("`base64gzip` of 400 lines", large_values.gzip),
    "providers": ("Resources of other providers", other_providers.resources),
    "modules": ("A large module, 40 times", other_providers.modules),
    "start-up": ("Start-up", start_up),
}
