"""Labels for new resource blocks."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import chain, count

from trueup.dns import names


class Labels:
    """Hands out each label once."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)

    def new(self, name: str, *more: str) -> str:
        """For a canonical name: www_example_com_a, and for a second one like it www_example_com_a_2."""
        plain = re.sub(r"\\[0-7]{3}", "_", names.to_text(name).replace("*", "wildcard"))
        stem = "_".join(re.findall("[a-z0-9]+", " ".join((plain, *more)).lower()))
        stem = stem if stem[:1].isalpha() else f"_{stem}"
        candidates = chain([stem], (f"{stem}_{number}" for number in count(2)))
        label = next(label for label in candidates if label not in self._taken)
        self._taken.add(label)
        return label
