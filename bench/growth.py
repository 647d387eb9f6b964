"""Ten times the size, in each way that a configuration can grow. The throttle is off."""

from collections.abc import Callable
from functools import partial

from bench import data
from bench.contenders import Trueup
from bench.figures import Figures, Row, Target, medians
from bench.stage import Run, Stage, succeeded

ZONE = "example.com"


def _plan(trueup: Trueup, *flags: str) -> Callable[[], Run]:
    return lambda: succeeded(trueup.measure("plan", *flags, throttle=False))


def records(stage: Stage, size: int) -> Callable[[], Run]:
    (trueup := Trueup(stage)).start_from({ZONE: data.records(size)})
    return partial(trueup.empty_plan, throttle=False)


def zones(stage: Stage, size: int) -> Callable[[], Run]:
    (trueup := Trueup(stage, data.as_tagged)).start_from(data.zones(size, 10))
    return partial(trueup.empty_plan, throttle=False)


def modules(stage: Stage, size: int) -> Callable[[], Run]:
    """Each instance is given the whole of one typed map."""
    entries = "".join(f'    host{n} = {{ ttl = 60, values = ["192.0.2.1"] }}\n' for n in range(size))
    trueup = Trueup(stage, lambda wanted: data.as_blocks(wanted) + _CALL.replace("ENTRIES", entries))
    (trueup.folder / "host").mkdir()
    (trueup.folder / "host" / "main.tf").write_text(_MODULE)
    trueup.start_from({ZONE: []})
    return partial(trueup.empty_plan, throttle=False)


def targets(stage: Stage, size: int) -> Callable[[], Run]:
    """A tenth of the records."""
    (trueup := Trueup(stage)).start_from({ZONE: data.records(size)})
    return _plan(trueup, *(f'-target=aws_route53_record.z0["host{n}"]' for n in range(0, size, 10)))


def aliases(stage: Stage, size: int) -> Callable[[], Run]:
    """A chain is created, each link by a reference to the one before."""

    def apply() -> Run:
        stage.clear()
        (trueup := Trueup(stage, lambda _: data.alias_chain(size))).write({})
        return succeeded(trueup.measure("apply", "-auto-approve", throttle=False))

    return apply


def moves(stage: Stage, size: int) -> Callable[[], Run]:
    wanted = {ZONE: data.records(size)}
    (trueup := Trueup(stage, data.as_blocks)).start_from(wanted)
    moved = "".join(
        f'moved {{\n  from = aws_route53_record.z0_host{n}\n  to = aws_route53_record.z0["host{n}"]\n}}\n'
        for n in range(size)
    )
    (trueup.folder / "main.tf").write_text(data.as_for_each(wanted) + moved)
    return _plan(trueup)


def secrets(stage: Stage, size: int) -> Callable[[], Run]:
    """The history is listed, and every record's values are sensitive."""

    def form(wanted: data.Zones) -> str:
        return data.as_for_each(wanted).replace("each.value.values", "sensitive(each.value.values)")

    (trueup := Trueup(stage, form)).start_from({ZONE: data.records(size)})
    return lambda: succeeded(trueup.measure("history", "-json", throttle=False), "(sensitive value)")


SHAPES = {records: 1000, zones: 40, modules: 100, targets: 1000, aliases: 100, moves: 1000, secrets: 1000}


def tenfold(stage: Stage) -> Row:
    for shape, size in SHAPES.items():
        runs = []
        for each in (size, 10 * size):
            stage.clear()
            runs += medians(shape(stage, each), times=3)
            yield Figures(f"trueup, {shape.__name__}", f"{each:,}", runs[-1])
        small, large = runs
        yield Target(f"{shape.__name__}: time", large.seconds / small.seconds, 11)
        yield Target(f"{shape.__name__}: memory", large.megabytes / small.megabytes, 11)


_CALL = """
locals {
  hosts = {
ENTRIES  }
}

module "host" {
  source   = "./host"
  for_each = local.hosts
  zone_id  = aws_route53_zone.z0.zone_id
  name     = each.key
  hosts    = local.hosts
}
"""
_MODULE = """
variable "zone_id" {}
variable "name" {}
variable "hosts" {
  type = map(object({ ttl = number, values = list(string) }))
}

resource "aws_route53_record" "this" {
  zone_id = var.zone_id
  name    = var.name
  type    = "A"
  ttl     = var.hosts[var.name].ttl
  records = var.hosts[var.name].values
}
"""
