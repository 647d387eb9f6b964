"""What adopt says when it is done."""

from __future__ import annotations

from trueup.operations.adopt.adoption import Adoption, AdoptOptions
from trueup.render.style import counted, green


def adoption_text(adoption: Adoption, options: AdoptOptions) -> str:
    name, draft, holder = adoption
    if not draft.text:
        return f"Nothing to adopt: {holder} holds the zone, and no record is left to add."
    records = counted(draft.written, "record")
    written = f"{records} of {name}" if holder else f"the zone {name} and {records}"
    lines = [green(f"Wrote {written} to {options.out}.")]
    if draft.held:
        lines.append(f"Left out {counted(draft.held, 'record')} that this configuration has already.")
    if options.exclude:
        lines.append(f"Left out {counted(draft.excluded, 'record')} for -exclude.")
    lines += draft.notes
    lines.append(f'Run "trueup apply" to {"import" if options.zone_file is None else "create"} them.')
    return "\n".join(lines)
