"""What a user waits for at Route 53: INSYNC, and requests at its pace. These rows count, and time nothing."""

from bench import data
from bench.contenders import Trueup
from bench.figures import Figures, Row, Target
from bench.stage import Failed, Run, Stage, succeeded
from tests.support.insync import SUB_ZONE, Publisher

_ZONES = 400


def sub_zone(stage: Stage) -> Row:
    stage.aws.create_zone("example.com")
    trueup = Trueup(stage, lambda _: SUB_ZONE)
    trueup.write({})
    for command, saying in (("apply", "5 added"), ("destroy", "5 destroyed")):
        publisher = Publisher(stage.aws)
        run = succeeded(trueup.measure(command, "-auto-approve", throttle=False), saying)
        if publisher.pending:
            raise Failed(f"The {command} ended before all was INSYNC.")
        yield Figures(f"trueup {command}", "4", run)
        yield Target(f"waits for INSYNC in a row, {command}", publisher.waits, 2)


def whole_account(stage: Stage) -> Row:
    def measure(*arguments: str, saying: str = "") -> Run:
        return succeeded(trueup.measure(*arguments, throttle=False), saying)

    trueup, wanted, size = Trueup(stage, data.as_tagged), data.zones(_ZONES, 10), f"4,000 in {_ZONES}"
    trueup.start_from(wanted)
    yield Figures("trueup plan", size, plan := trueup.empty_plan(throttle=False))
    yield Figures("trueup audit", size, audit := measure("audit"))
    copy = measure("sandbox", "-from-live", ".", "--", "true", saying=f"{_ZONES} zones")
    yield Figures("trueup sandbox -from-live", size, copy)

    members = wanted["zone200.example.com"]
    members[0] = members[0]._replace(values=("192.0.2.1",))
    trueup.write(wanted)
    edit = measure("plan", "-refresh=false", saying="1 to change")
    yield Figures("trueup, one edit with `-refresh=false`", size, edit)
    stage.aws.put("zone200.example.com", "host0.zone200.example.com", "A", "192.0.2.77")
    drifted = measure("plan", "-refresh=false", saying="now has 192.0.2.77")
    yield Figures("trueup, the same after drift", size, drifted)

    yield Target("requests of audit, against a plan", audit.requests / plan.requests, 1.1)
    yield Target("requests of a rehearsal, against a plan", copy.requests / plan.requests, 2)
    yield Target("requests for one edit", edit.requests, 10)
    yield Target("requests for one edit after drift", drifted.requests, 10)
