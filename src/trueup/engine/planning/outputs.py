"""The changes to the root module's outputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from trueup.engine.graph.nodes import Node
from trueup.engine.planning.blocks import BlockWalk
from trueup.engine.plans.model import OutputChange
from trueup.engine.runtime.scheduler import Blocked
from trueup.providers.changes import Action
from trueup.state.model import StoredOutput
from trueup.values.marks import plain
from trueup.values.ops import is_known, is_null, same


def plan_outputs(walk: BlockWalk, is_ready: Callable[[Node], bool]) -> Iterator[OutputChange]:
    stored, declared, options = walk.refresher.state.outputs, walk.graph.root.outputs, walk.options
    for name in sorted({*stored, *declared}):
        old, node = stored.get(name), walk.graph.names.named.get(("output", (), name))
        if node is None or options.mode == "destroy":
            if old and not options.targets:
                yield OutputChange(name, Action.DELETE, old.value, None, old.sensitive, False)
        elif is_ready(node) and walk.selection.reaches(node):
            try:
                new = StoredOutput(plain(walk.value_store.value(node, ())), declared[name].sensitive)
            except Blocked:
                continue
            if options.mode == "normal" or is_known(new.value):
                before = old or StoredOutput(None)
                yield OutputChange(
                    name, _action(old, new), before.value, new.value, before.sensitive, new.sensitive
                )


def _action(old: StoredOutput | None, new: StoredOutput) -> Action:
    if old is None or is_null(old.value):
        return Action.NO_OP if is_null(new.value) else Action.CREATE
    if is_null(new.value):
        return Action.DELETE
    return Action.NO_OP if same(old.value, new.value) and old.sensitive == new.sensitive else Action.UPDATE
