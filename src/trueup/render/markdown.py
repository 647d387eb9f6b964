"""The report of a check or an audit, as a comment. Whatever others wrote stands in a code block."""

from __future__ import annotations

from collections.abc import Iterable

from trueup.render.dns.markdown import code_block
from trueup.render.style import plain

_ROOM = 20_000  # bytes of a comment, for each section


def report_markdown(verdict: str, sections: Iterable[str], *, totals: str = "", view: str = "") -> str:
    """`sections` are text, and `view` is Markdown already."""
    title = f"**{plain(verdict)}** {plain(totals)}".rstrip()
    blocks = (code_block(text, room=_ROOM, shows_all="-json") for text in sections if text)
    return "\n\n".join(filter(None, [title, view, *blocks]))
