"""Where trueup is meant to differ from Terraform. docs/reference/differences.md lists each."""

import re


def is_excused(theirs, ours):
    """Whether the two runs cannot be compared at all."""
    errors = re.findall("^Error: (.*)", theirs.result.stderr, re.M)
    if any(error.startswith(("Cycle", "Cannot apply non-applyable plan")) for error in errors):
        return True
    if ours.result.code == 2 and _targets_an_instance(theirs):  # What reads the whole resource waits.
        return True
    if "Invalid index" in errors and theirs.flags and not ours.result.code:  # An instance is not yet made.
        return "-refresh-only" in theirs.flags or _is_targeted(theirs)
    if _is_targeted(theirs) and not errors and _unstarted(theirs, "+", "~", "<=", "-/+", "+/-"):
        # Terraform plans every instance of what a target needs, and writes only those that it refers to.
        return True
    if _loses_a_moved_object(theirs, ours):
        return True
    return "-destroy" in theirs.flags and "will no longer be managed" in ours.result.stdout


def may_delete_more(theirs):
    """Terraform applies nothing of a plan whose order it takes for a cycle."""
    return "Error: Cycle" in theirs.result.stderr


def level(wanted, got, theirs):
    """Takes the smaller differences out of the two summaries."""
    if "apply calling Apply" not in theirs.log:  # Terraform shows part of a plan that it refuses.
        wanted |= {"plan": {}, "planned outputs": {}}
    _level_outputs(wanted, got, theirs)
    gone = {*map(_resource, theirs.before["objects"])} - {*map(_resource, wanted["objects"])}
    for summary in (wanted, got):
        if "-destroy" in theirs.flags:
            _forget_refresh(summary, theirs.before)
        for stored in summary["objects"].values():
            stored["dependencies"] = [name for name in stored.get("dependencies", []) if name not in gone]

    # Where an update turns out to change nothing, Terraform keeps the old dependencies until its next plan.
    for address in _unstarted(theirs, "~") & wanted["objects"].keys() & got["objects"].keys():
        ours, stored = got["objects"][address], wanted["objects"][address]
        if {*ours["dependencies"]} <= {*stored["dependencies"]}:
            stored["dependencies"] = ours["dependencies"]

    # Terraform passes the flag to a written object only from instances that refer to that very one.
    flagged = {a: stored for a, stored in wanted["objects"].items() if stored.get("create_before_destroy")}
    needed = {name for a, stored in flagged.items() for name in (_resource(a), *stored["dependencies"])}
    for address in wanted["plan"].keys() & wanted["objects"].keys() & got["objects"].keys():
        if _resource(address) in needed and got["objects"][address].get("create_before_destroy"):
            wanted["objects"][address]["create_before_destroy"] = True


def _level_outputs(wanted, got, theirs):
    old = theirs.before["outputs"]
    if "-destroy" in theirs.flags:  # Terraform first evaluates them anew.
        for summary in (wanted, got):
            summary["planned outputs"] = sorted(
                n for n in summary["planned outputs"] if old.get(n, {}).get("value")
            )
        if _is_targeted(theirs):
            wanted["outputs"] = old
    if _targets_an_instance(theirs) and "-destroy" not in theirs.flags:  # The others may be unmade.
        for name, planned in list(got["planned outputs"].items()):
            if planned.endswith("(known after apply)") and got["outputs"].get(name) == old.get(name):
                for summary in (wanted, got):
                    summary["outputs"] = {n: output for n, output in summary["outputs"].items() if n != name}
                    summary["planned outputs"].pop(name, None)
    for name, new in list(wanted["outputs"].items()):
        # Terraform stores null for what stays unknown, and after an error goes by single instances.
        is_unknown = new["value"] is None
        if is_unknown and got["outputs"].get(name) == {**new, "type": "dynamic"}:  # A null has no type.
            got["outputs"][name] = new
        if (is_unknown or theirs.result.code) and got["outputs"].get(name) == old.get(name):
            for summary in (wanted, got):
                summary["outputs"] = {n: output for n, output in summary["outputs"].items() if n != name}
                if is_unknown and "-refresh-only" in theirs.flags:
                    summary["planned outputs"].pop(name, None)


def _forget_refresh(summary, before):
    """Before a destroy Terraform plans an apply, which makes the moves and touches what stays."""
    for change in summary["plan"].values():
        del change["moved"]
    for address in summary["objects"].keys() - before["objects"].keys():
        if "terraform_remote_state" in address:  # It was read for the first time.
            del summary["objects"][address]
    for address, stored in summary["objects"].items():
        stored.pop("create_before_destroy", None)
        stored.pop("dependencies", None)
        if "terraform_remote_state" in address:
            del stored["attributes"]


def _loses_a_moved_object(theirs, ours):
    """Terraform follows a `count` that came or went only for an object that no `moved` block has moved."""
    plan = theirs.plan()
    return any(
        f"has moved to {other}\n" in ours.result.stdout or ours.plan().get(other, {}).get("moved")
        for address, change in plan.items()
        if change["action"].startswith("- ") and address not in theirs.before["objects"]
        for other in {address + "[0]", address.removesuffix("[0]")} - {address}
    )


def _resource(address):
    return re.sub(r"\[.*?\]| deposed.*", "", address)


def _is_targeted(run):
    return any(flag.startswith("-target") for flag in run.flags)


def _targets_an_instance(run):
    return any(flag.startswith("-target") and "[" in flag for flag in run.flags)


def _unstarted(run, *symbols):
    """The planned writes of these kinds that were never begun."""
    started = {address for address, work, _ in run.events()[0] if work == "write"}
    return {a for a, change in run.plan().items() if change["action"].split(" ")[0] in symbols} - started
