"""What the commands that edit the state say, in Terraform's words."""

from __future__ import annotations

from collections.abc import Sequence

from trueup.config.addresses import Address, ProviderSource
from trueup.state.edits import Move
from trueup.values.text import go_quote


def move_text(move: Move, dry_run: bool) -> str:
    verb = "Would move" if dry_run else "Move"
    lines = [f"{verb} {go_quote(old)} to {go_quote(new)}" for old, new in move.lines]
    if not dry_run:
        lines.append(f"Successfully moved {len(move.lines)} object(s).")
    return "\n".join(lines)


def removal_text(removed: Sequence[Address], dry_run: bool) -> str:
    if dry_run:
        return "\n".join(f"Would remove {address}" for address in removed) or "Would have removed nothing."
    lines = [f"Removed {address}" for address in removed]
    return "\n".join([*lines, f"Successfully removed {len(removed)} resource instance(s)."])


def provider_change_text(old: ProviderSource, new: ProviderSource, resources: Sequence[Address]) -> str:
    heading = f"  ~ Updating provider:\n    - {old}\n    + {new}\n\nChanging {len(resources)} resources:\n\n"
    return heading + "".join(f"  {resource}\n" for resource in resources)


def provider_changed_text(resources: Sequence[Address] | None) -> str:
    if resources is None:
        return "Cancelled replacing providers."
    if not resources:
        return "No matching resources found."
    return f"Successfully replaced provider for {len(resources)} resources."
