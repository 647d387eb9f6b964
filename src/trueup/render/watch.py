"""A watch's log: one line for each event."""

from __future__ import annotations

from typing import Any

from trueup.operations.watch.events import Event
from trueup.values.text import one_line


def event_text(event: Event, time: str) -> str:
    record = " ".join(filter(None, (event.name, event.type)))
    subject = f"{record} ({event.address})" if record and event.address else record or event.address
    values = ""
    if event.before is not None and event.after is not None:
        values = " -> ".join(", ".join(side) or "(none)" for side in (event.before, event.after))
    parts = filter(None, (subject, values, " ".join(event.message.split())))
    return one_line(f"{time} {event.event:<9} {': '.join(parts)}".rstrip())


def event_json(event: Event, time: str) -> dict[str, Any]:
    fields = {name: list(item) if isinstance(item, tuple) else item for name, item in event._asdict().items()}
    return {"time": time, **fields}
