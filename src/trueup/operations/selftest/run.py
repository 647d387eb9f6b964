"""One selftest, from its approval to the deletion of its zone."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from trueup.activity import counting
from trueup.config.addresses import ProviderAddress
from trueup.diagnostics import Error
from trueup.operations.native import reach
from trueup.operations.selftest.probes import probes
from trueup.operations.selftest.scratch_zone import delete, leftovers, scratch_zone
from trueup.project.project import Project
from trueup.state.model import State


class ProbeResult(NamedTuple):
    id: str
    assumption: str
    disagreement: str  # what Route 53 did instead, or nothing


class Selftest(NamedTuple):
    partition: str
    results: list[ProbeResult]

    @property
    def disagreements(self) -> list[ProbeResult]:
        return [result for result in self.results if result.disagreement]


class SelftestView(Protocol):
    def terms(self, account_id: str) -> None:
        """Says what the test will do in the account, and what it costs."""

    def ask_to_start(self) -> bool: ...

    def leftover_deleted(self, zone_name: str) -> None: ...

    def probed(self, result: ProbeResult) -> None: ...


def run_selftest(
    project: Project, provider: ProviderAddress, view: SelftestView, *, auto_approve: bool
) -> Selftest | None:
    """None if the user declined."""
    with project.engine(project.unknown_if_unset()) as engine:
        client = reach(engine, State(), provider).client
        view.terms(client.account_id)
        if not (auto_approve or project.interactive):
            raise Error("Approval is needed", "Input is turned off. Pass -auto-approve.")
        if not (auto_approve or view.ask_to_start()):
            return None
        for leftover in leftovers(client):
            delete(leftover)
            view.leftover_deleted(leftover.name)
        results, every_probe = [], probes()
        with scratch_zone(client) as zone, counting("Testing assumptions", len(every_probe)) as advance:
            for probe in every_probe:
                results.append(ProbeResult(probe.id, probe.assumption, probe.run(zone)))
                view.probed(results[-1])
                zone.empty()
                advance()
        return Selftest(client.account.partition, results)
