"""Health checks that probe an absent address, such as that of a stopped instance."""

from __future__ import annotations

from trueup.aws.route53.resources.absent_values import OnEmpty
from trueup.diagnostics import Error, warning
from trueup.providers.protocol import Planned, Propose
from trueup.values.model import AbsentText
from trueup.values.ops import find

TARGETS = ("ip_address", "fqdn", "child_healthchecks")  # the arguments that say what a check probes


def held(request: Propose, on_empty: OnEmpty) -> Planned | None:
    """A check is held under `remove` too: AWS routes unpredictably for records whose check is gone."""
    config, prior = request.config, request.prior
    if config is None:
        return None
    absent = {
        item.cause: name for name in TARGETS for item in find(config[name], AbsentText) if item.temporary
    }
    if not absent:
        return None
    why, path = "; ".join(sorted(absent)), (absent[min(absent)],)
    if on_empty == "error":
        detail = f"{why}.\nStart it, give a fallback with coalesce, or pass -on-empty=hold or remove."
        raise Error("A health check's address is absent", detail, path=path)
    fate = (
        "It goes on probing its old address, which AWS may give to someone else."
        if prior
        else "It is not created until there is an address."
    )
    notice = [warning("A health check is held", f"{why}. {fate}", path=path)]
    if prior:
        return Planned(prior.value, prior.private, diagnostics=notice, identity=prior.identity, held=why)
    # With a null id, a record that names this check would be published without one.
    return Planned(config.replace({"id": AbsentText("", why, True)}), diagnostics=notice, held=why)
