"""The selftest command."""

from __future__ import annotations

from typing import Any

from trueup import __version__
from trueup.aws.route53.api.client import Client
from trueup.cli import options, terminal
from trueup.cli.commands.adopt import provider_address, provider_option
from trueup.cli.flags import command, switch
from trueup.cli.running import new_run
from trueup.diagnostics import Error
from trueup.render.style import counted, green, red
from trueup.state.model import State
from trueup.upkeep.native import reach
from trueup.upkeep.selftest.probes import probes
from trueup.upkeep.selftest.scratch_zone import delete, leftovers, scratch_zone
from trueup.values.text import one_line

_TERMS = """This makes one public hosted zone under .test in {account}, sends it test records, and deletes it.
It also deletes any zone that an earlier selftest left. It touches nothing else.

Cost: AWS does not charge for a zone that is deleted within 12 hours. One that is left costs $0.50 a month.
It takes about 90 requests, which count towards the account's rate limit.

Permissions, all of route53: CreateHostedZone, DeleteHostedZone, ListHostedZones, ChangeResourceRecordSets
and ListResourceRecordSets.
"""


@command()
@switch("-auto-approve", help="Do not ask for approval.")
@provider_option
@options.variables
@options.interactive
def selftest(auto_approve: bool, provider: str, **flags: Any) -> int:
    """Test Route 53 against what trueup assumes, in a throwaway zone. Exits with 2 if they disagree."""
    run = new_run(**flags)
    run.tolerate_broken_files()
    with run.engine(run.unknown_if_unset()) as engine:
        client = reach(engine, State(), provider_address(run.config.root, provider)).client
        terminal.say(
            _TERMS.format(account=f"account {client.account_id}" if client.account_id else "this account")
        )
        if not (auto_approve or run.interactive):
            raise Error("Approval is needed", "Input is turned off. Pass -auto-approve.")
        if not (auto_approve or terminal.confirm("Do you want to run the selftest?")):
            terminal.say("Selftest cancelled.")
            return 1
        return _run(client)


def _run(client: Client) -> int:
    for left in leftovers(client):
        delete(left)
        terminal.say(f"Deleted {left.name[:-1]}, which an earlier selftest left.")
    disagreements, every = [], probes()
    with scratch_zone(client) as zone:
        for probe in every:
            fault = probe.run(zone)
            terminal.say_progress(f"{red('differs') if fault else 'agrees '}  {probe.id}")
            disagreements += [
                f"{probe.id}\n  Assumed: {probe.assumption}\n  Found: {one_line(fault)}"
            ] * bool(fault)
            zone.empty()
    if not disagreements:
        terminal.say(green(f"\nRoute 53 agrees with all {len(every)} assumptions. The zone is deleted."))
        return 0
    heading = f"trueup {__version__} selftest, partition {client.account.partition}"
    terminal.say(f"\nThe zone is deleted. Please report {counted(len(disagreements), 'disagreement')}:\n")
    terminal.say("\n\n".join([heading, *disagreements]))
    return 2
