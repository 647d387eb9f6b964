"""Ties journal entries to their account, and hands each to its handler after an interrupted run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from trueup.aws.route53 import journal_entries
from trueup.aws.route53.handlers.base import HandlerContext
from trueup.aws.route53.handlers.table import RESOURCES
from trueup.aws.route53.journal_entries import (
    BatchEntry,
    Entry,
    OutcomeEntry,
    ResultEntry,
    ZoneDeletionEntry,
    ZoneEntry,
)
from trueup.diagnostics import Error
from trueup.providers.protocol import Recovered

if TYPE_CHECKING:
    from trueup.aws.route53.api.client import Client


def with_account(client: Client, entry: Entry) -> dict[str, Any]:
    """The entry as JSON, with the account. In any other, the write would seem never to have happened."""
    return journal_entries.to_json(entry) | {"account": _account(client)}


def _account(client: Client) -> str:
    return client.account_id or client.account.role_account


def recover(context: HandlerContext, stored: Sequence[Any]) -> Iterator[Recovered]:
    client = context.client
    entries = [journal_entries.from_json(data) for data in stored]
    accounts = [data["account"] for data in stored if data.get("account")]
    _check_accounts(accounts, _account(client))
    writes = [
        (handler, entry)
        for entry in entries
        for handler in RESOURCES.values()
        if isinstance(entry, handler.entry_type)
    ]
    is_found = False
    for handler, entry in writes:
        for recovered in handler.recover(context, entry, entries):
            is_found = is_found or recovered.is_new
            yield recovered

    # Where AWS does not say whose the credentials are, finding something of the run's shows it.
    wanted = accounts[0] if accounts else ""
    written = (handler.confirms_account(context, entry) for handler, entry in writes)
    if wanted and not (_account(client) or is_found or any(written)):
        raise Error(
            "The journal's account cannot be confirmed",
            f"An interrupted run wrote to AWS account {wanted}, and STS did not say which account these "
            "credentials belong to. Try again where it answers, without skip_requesting_account_id.",
        )


def outcomes(context: HandlerContext, stored: Sequence[Any]) -> Iterator[dict[str, Any]]:
    from trueup.aws.route53.apply.recovery import outcome_of

    entries = [journal_entries.from_json(data) for data in stored]
    answered = {entry.token for entry in entries if isinstance(entry, ResultEntry)}
    for entry in entries:
        if isinstance(entry, BatchEntry | ZoneEntry | ZoneDeletionEntry) and entry.token not in answered:
            try:
                outcome = outcome_of(context.live, entry)
            except Error:  # only the history asks, so it must not stop a run
                outcome = OutcomeEntry(entry.token, {})
            yield journal_entries.to_json(outcome)


def _check_accounts(journalled: Iterable[str], current: str) -> None:
    for account in journalled:
        if current and account != current:
            raise Error(
                "The journal belongs to another account",
                f"An interrupted run wrote to AWS account {account}, and these credentials belong to "
                f"{current}. Run again with credentials for {account}. Nothing was changed.",
            )
