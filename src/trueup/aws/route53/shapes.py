"""The shape in which native objects are stored: that of the AWS provider which the team runs.

`terraform show` and `console` do not upgrade a state. They fail on an attribute, or an identity, that their
provider does not know. Since 3.0 the provider has only added to these types, so an older shape is the newest
with some parts left out.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from trueup.aws.route53.types import DELEGATION_SET, RECORD, ZONE
from trueup.config.addresses import Address, Mode
from trueup.state.model import Stored

Release = tuple[float, ...]  # the numbers of a version of the provider
Kind = tuple[Mode, str]

IDENTITY = "(identity)"  # stored beside the attributes
_ZONE_PARTS = {"arn": (3, 56), "primary_name_server": (4, 36), "enable_accelerated_recovery": (6, 25)}
ADDED: Mapping[Kind, Mapping[str, Release]] = {
    ("managed", DELEGATION_SET): {"arn": (3, 56)},
    ("managed", RECORD): {
        "cidr_routing_policy": (4, 55),
        "geoproximity_routing_policy": (5, 38),
        "timeouts": (5, 91),
        IDENTITY: (6, 5),
    },
    ("managed", ZONE): _ZONE_PARTS | {"tags_all": (3, 38), "timeouts": (5, 91), IDENTITY: (6, 42)},
    ("data", DELEGATION_SET): {"arn": (3, 56)},
    ("data", ZONE): _ZONE_PARTS,
}
# Where one of these is set, the configuration is beyond the old provider anyway, and the plan needs it.
_BLOCKS = frozenset({"cidr_routing_policy", "geoproximity_routing_policy", "timeouts"})


class Shapes:
    def __init__(self, left_out: Mapping[Kind, frozenset[str]]) -> None:
        self._left_out = left_out

    @classmethod
    def of(cls, release: Release) -> Shapes:
        return cls({kind: _added_after(kind, release) for kind in ADDED})

    @classmethod
    def found_in(cls, objects: Iterable[tuple[Address, Stored]], limit: Release) -> Shapes:
        """The shapes that these objects have, with nothing from a release after `limit`."""
        present: dict[Kind, set[str]] = {}
        for address, stored in objects:
            if (kind := (address.mode, address.type)) in ADDED:
                parts = present.setdefault(kind, set())
                if len(parts) < len(ADDED[kind]):
                    parts.update(part for part in ADDED[kind] if _has(stored, part))
        lacking = {kind: frozenset(ADDED[kind].keys() - parts) for kind, parts in present.items()}
        # A type that is new to an old state gets the oldest shape that the state's provider can have.
        shown = max((ADDED[kind][part] for kind, parts in present.items() for part in parts), default=(3, 0))
        release = (*shown, 0) if any(lacking.values()) else limit
        return cls(
            {
                kind: lacking.get(kind, _added_after(kind, release)) | _added_after(kind, limit)
                for kind in ADDED
            }
        )

    def fit(self, address: Address, stored: Stored) -> Stored:
        left_out = self._left_out.get((address.mode, address.type), ())
        if not left_out or stored.attributes is None or not any(_has(stored, part) for part in left_out):
            return stored
        attributes = {
            name: value
            for name, value in stored.attributes.items()
            if name not in left_out or (value and name in _BLOCKS)
        }
        if IDENTITY in left_out:
            stored = stored._replace(identity=None, identity_schema_version=0)
        return stored._replace(attributes=attributes)


def _added_after(kind: Kind, release: Release) -> frozenset[str]:
    return frozenset(part for part, since in ADDED[kind].items() if (*since, 0) > release)


def _has(stored: Stored, part: str) -> bool:
    return stored.identity is not None if part == IDENTITY else part in (stored.attributes or ())
