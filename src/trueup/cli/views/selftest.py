"""A selftest, as text on the terminal."""

from __future__ import annotations

from trueup import __version__
from trueup.cli.terminal import confirm, say
from trueup.operations.selftest.run import ProbeResult, Selftest
from trueup.render.style import counted, green, red
from trueup.values.text import one_line

_TERMS = """This makes one public hosted zone under .test in {account}, sends it test records, and deletes it.
It also deletes any zone that an earlier selftest left. It touches nothing else.

Cost: AWS does not charge for a zone that is deleted within 12 hours. One that is left costs $0.50 a month.
It takes about 110 requests, which count towards the account's rate limit.

Permissions, all of route53: CreateHostedZone, DeleteHostedZone, ListHostedZones, ChangeResourceRecordSets,
ListResourceRecordSets, GetHostedZone and UpdateHostedZoneFeatures.
"""


class HumanSelftestView:
    def terms(self, account_id: str) -> None:
        say(_TERMS.format(account=f"account {account_id}" if account_id else "this account"))

    def ask_to_start(self) -> bool:
        return confirm("Do you want to run the selftest?")

    def cancelled(self) -> None:
        say("Selftest cancelled.")

    def leftover_deleted(self, zone_name: str) -> None:
        say(f"Deleted {zone_name.removesuffix('.')}, which an earlier selftest left.")

    def probed(self, result: ProbeResult) -> None:
        say(f"{red('differs') if result.disagreement else 'agrees '}  {result.id}")

    def finished(self, test: Selftest) -> None:
        if not test.disagreements:
            say(green(f"\nRoute 53 agrees with all {len(test.results)} assumptions. The zone is deleted."))
            return
        say(f"\nThe zone is deleted. Please report {counted(len(test.disagreements), 'disagreement')}:\n")
        say(f"trueup {__version__} selftest, partition {test.partition}")
        for result in test.disagreements:
            say(f"\n{result.id}\n  Assumed: {result.assumption}\n  Found: {one_line(result.disagreement)}")
