"""One change to an estate, with what the run that makes it is given."""

from typing import NamedTuple

from tests.model.estates import files
from tests.model.estates.estate import Estate, is_within
from tests.model.estates.recorder import Failure


class Change(NamedTuple):
    before: Estate
    after: Estate
    replaced: str = ""  # the label to give to -replace
    targeted: str = "top"  # and to -target, if that is the way
    failure: Failure | None = None
    edits: tuple[str, ...] = ()

    def address(self, label):
        return files.address(self.after if label in self.after.things else self.before, label)

    def keeps(self, label):
        """Whether a target's value stays."""
        old, new = self.before.targets, self.after.targets
        involved = {label, *(other for side in (old, new) for other in side if side[other].instance == label)}
        return all(old.get(each) == new.get(each) and each != self.replaced for each in involved)

    def waits_for_an_address(self):
        """Whether a name is handed to a stopped instance. What has the name now is then held."""
        old, new = self.before, self.after
        stopped = {record.name for record in new.records.values() if new.is_stopped(record)}
        wildcards = [name[2:] for name in stopped if name.startswith("*")]

        def around(estate):
            return {
                (label, estate.zone_of(record), record._replace(ttl=0, check=""))
                for label, record in estate.records.items()
                if {record.name, record.host} & stopped
            }

        def hiding(estate):
            """A name that goes is handed to the wildcard above it."""
            return {
                (estate.zone_of(record), record.name)
                for record in estate.records.values()
                if any(is_within(record.name, parent) for parent in wildcards)
            }

        is_succeeded = any(
            target.creates_first and target.power == "stopped" and self._is_replaced(label)
            for label, target in new.targets.items()
        )
        return is_succeeded or around(old) != around(new) or hiding(old) != hiding(new)

    def _is_replaced(self, label):
        old = self.before.targets.get(label)
        return bool(old) and (label == self.replaced or old.version != self.after.targets[label].version)

    def attachments(self, instance):
        """The Elastic IPs that an instance has, before or after."""
        targets = (*self.before.targets.items(), *self.after.targets.items())
        return {label for label, target in targets if target.instance == instance}

    def __str__(self):
        old, new = self.before.things, self.after.things
        lines = [f"edits {self.edits}, -replace {self.replaced!r}, {self.failure}"]
        for label in {**old, **new}:
            sides = [(" ", new)] if old.get(label) == new.get(label) else [("-", old), ("+", new)]
            lines += [f"{sign} {label}={_brief(side[label])}" for sign, side in sides if label in side]
        return "\n".join(lines)


def _brief(thing):
    defaults = thing._field_defaults
    parts = [
        f"{k}={v!r}" if k in defaults else repr(v) for k, v in thing._asdict().items() if v != defaults.get(k)
    ]
    return f"{type(thing).__name__}({', '.join(parts)})"
