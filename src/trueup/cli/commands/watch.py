"""The watch command."""

from __future__ import annotations

from ipaddress import ip_address
from typing import Any

import click

from trueup.cli import options, process, status, terminal
from trueup.cli.flags import Duration, WholeNumber, command, switch
from trueup.cli.running import open_project
from trueup.diagnostics import Error
from trueup.operations.watch.events import Event
from trueup.operations.watch.loop import Schedule, keep_watch
from trueup.operations.watch.one_pass import DEFAULT_FLOOR, DEFAULT_SHARE, WatchOptions
from trueup.render.watch import event_json, event_text


class _Endpoint(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    name = "host:port"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, int]:
        host, _, port = value.rpartition(":")
        try:
            address = ip_address("127.0.0.1" if host == "localhost" else host.strip("[]"))
        except ValueError:
            address = None
        if address is None or not port.isdecimal() or int(port) > 65535:
            self.fail(f'"{value}" is not an IP address and a port, such as 127.0.0.1:9153.', param, ctx)
        return str(address), int(port)


@command()
@click.option(
    "-interval", type=Duration(), default="30s", help="From one pass to the next. The default is 30s."
)
@switch("-auto-approve", help="Write the records. Without it, only report.")
@click.option(
    "-max-share",
    type=WholeNumber(0, 100),
    metavar="PERCENT",
    help="Write nothing in a pass that would change more of a zone than this. "
    f"The default is {DEFAULT_SHARE}, or {DEFAULT_FLOOR} record sets if that is more.",
)
@click.option("-passes", type=WholeNumber(1), metavar="N", help="End after this many passes.")
@click.option(
    "-timeout", type=Duration(), default="5m", help="Give up a pass that takes longer. The default is 5m."
)
@click.option("-listen", type=_Endpoint(), help="Serve /healthz and Prometheus's /metrics here.")
@switch("-json", "as_json", help="Log one JSON object a line.")
@options.variables
@options.dns
@options.interactive
@options.locking
@options.parallelism
@options.state_path
def watch(
    interval: float,
    auto_approve: bool,
    max_share: int | None,
    passes: int | None,
    timeout: float,
    listen: tuple[str, int] | None,
    as_json: bool,
    **flags: Any,
) -> int:
    """Keep the records that hold an address following what they point at, until SIGINT or SIGTERM."""
    if min(interval, timeout) <= 0:
        raise Error("Invalid command line", f"{'-timeout' if interval else '-interval'} must be more than 0.")
    if not process.environment().native:
        detail = "The AWS provider overwrites a record whatever it holds, which is unsafe with nobody there."
        raise Error("A watch needs native Route 53", f"{detail} Unset TRUEUP_NATIVE.")
    status.keep_out_of_logs()  # a watch has a log of its own, which is quiet while all is well
    schedule, chosen = Schedule(interval, passes, timeout), WatchOptions(auto_approve, max_share)
    last = keep_watch(open_project(**flags), schedule, chosen, _log_json if as_json else _log_text, listen)
    kinds = {event.event for event in last}
    if kinds & {"error", "locked"}:
        return 1
    return 2 if kinds - {"changed", "held", "recovered", "warning"} else 0


def _log_text(event: Event, time: str) -> None:
    terminal.say(event_text(event, time))
    terminal.stop_if_unwritable()


def _log_json(event: Event, time: str) -> None:
    terminal.say_json(event_json(event, time))
    terminal.stop_if_unwritable()
