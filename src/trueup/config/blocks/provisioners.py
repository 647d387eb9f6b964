"""The `provisioner` and `connection` blocks of a resource or a `removed` block."""

from __future__ import annotations

from trueup.config.arguments import Arguments, Problems, unexpected
from trueup.config.decode import body_references
from trueup.config.model import Provisioner
from trueup.hcl.syntax import Block, Body

_TYPES = ("file", "local-exec", "remote-exec")


def read_provisioners(parent: Arguments) -> tuple[Provisioner, ...]:
    report, provisioners = parent.report, []
    shared = parent.one("connection")
    for block in parent.all("provisioner"):
        if block.labels[0] not in _TYPES:
            way_out = "Use file, local-exec or remote-exec."
            report.refuse(f'the "{block.labels[0]}" provisioner', way_out, block.range)
            continue
        arguments = Arguments(report, block, ("when", "on_failure"), {"connection": 0}, open=True)
        for inner in arguments.rest_blocks:
            unexpected(report, block.type, inner, ["environment"])
        provisioner = Provisioner(
            block.labels[0],
            block.range,
            Body(arguments.rest, [], block.range, block.body.is_json),
            _merged(shared, arguments.one("connection")),
            "destroy" if arguments.keyword("when", ("create", "destroy")) == "destroy" else "create",
            "continue" if arguments.keyword("on_failure", ("fail", "continue")) == "continue" else "fail",
        )
        if provisioner.when == "destroy":
            for body in provisioner.bodies:
                _check_destroy_references(report, body)
        provisioners.append(provisioner)
    return tuple(provisioners)


def _merged(shared: Block | None, own: Block | None) -> Body | None:
    """A provisioner's own connection overrides its resource's, argument by argument."""
    if shared and own:
        attributes = {**shared.body.attributes, **own.body.attributes}
        return Body(attributes, [*shared.body.blocks, *own.body.blocks], own.range, own.body.is_json)
    block = own or shared
    return Body(block.body.attributes, block.body.blocks, block.range, block.body.is_json) if block else None


def _check_destroy_references(report: Problems, body: Body) -> None:
    for steps, range in body_references(body):
        if steps[0] not in ("self", "path", "terraform", "count") and steps[:2] != ("each", "key"):
            detail = (
                "It and its connection may refer only to self, count.index and each.key: "
                "the rest may be gone by then."
            )
            report.error("Invalid reference from destroy provisioner", detail, range)
