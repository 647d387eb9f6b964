"""The stories. Each sets a scene, makes one run that a fault may strike, and sees the change through."""

import json
import signal

from tests.backends.stage import NEW, OLD, apply

UNDO = "undo", "-auto-approve"


def first_apply(stage, **strike):
    result = stage.attempt(apply(NEW), **strike)
    _check_exit(stage, result, 0, **strike)
    _finish(stage, result, {})


def later_apply(stage, **strike):
    stage.succeed(*apply(OLD))
    result = stage.attempt(apply(NEW), **strike)
    _check_exit(stage, result, 0, **strike)
    _finish(stage, result, OLD)


def fail(stage, **strike):
    stage.succeed(*apply(OLD))
    result = stage.attempt(apply(NEW, "-var=fails=true"), **strike)
    assert result.code != 0, stage.transcript
    if _is_undisturbed(**strike):
        stage.assert_settled(NEW)
    _finish(stage, result, OLD)


def interrupt(stage, **strike):
    stage.succeed(*apply(OLD))
    result = stage.attempt(apply(NEW), signal.SIGINT, **strike)
    if _is_undisturbed(**strike):
        assert "Interrupt" in result.text, stage.transcript
        assert stage.stored() == stage.published() != OLD, stage.transcript
    _finish(stage, result, OLD)


def kill_and_recover(stage, host="api", **strike):
    stage.succeed(*apply(OLD))
    assert stage.attempt(apply(NEW), signal.SIGKILL, host).code == -signal.SIGKILL, stage.transcript
    assert stage.stored() == OLD != stage.published()
    stage.move_if_shared()
    result = stage.attempt(apply(NEW), **strike)
    _check_exit(stage, result, 0, **strike)
    _finish(stage, result, OLD)


def history(stage, **strike):
    stage.succeed(*apply(OLD))
    stage.succeed(*apply(NEW))
    stage.move_if_shared()
    result = stage.attempt(("history", "-json"), **strike)
    _check_exit(stage, result, 0, **strike)
    if result.code == 0 and (_is_undisturbed(**strike) or "Warning" not in result.stderr):
        assert _replayed(json.loads(result.stdout)["runs"]) == [{}, OLD, NEW], stage.transcript


def undo(stage, **strike):
    stage.succeed(*apply(OLD))
    stage.succeed(*apply(NEW))
    stage.move_if_shared()
    result = stage.attempt(UNDO, **strike)
    _check_exit(stage, result, 0, **strike)
    if result.code != 0:
        *_, change, _first = _runs(stage)
        stage.succeed(*UNDO, change["id"])
    stage.assert_settled(OLD)
    stage.succeed(*apply(NEW))
    stage.assert_settled(NEW)


def _is_undisturbed(point=None, fault=None):
    return fault is None or fault.is_retried


def _check_exit(stage, result, code, **strike):
    if _is_undisturbed(**strike):
        assert result.code == code, stage.transcript
    if _is_undisturbed(**strike) and not stage.policy.takes_journal and "Apply complete" in result.text:
        assert "Warning" in result.text and "this machine" in result.text, stage.transcript


def _finish(stage, result, before):
    """However the run ended, one more apply is enough, the history is true, and one undo reverts it all."""
    if result.code != 0:
        stage.succeed(*apply(NEW))
    stage.assert_settled(NEW)
    if "The history was not updated" in result.text:
        stage.succeed(*apply(before))
    else:
        assert _replayed(_runs(stage))[-1] == NEW, stage.transcript
        stage.succeed(*UNDO)
    stage.assert_settled(before)


def _runs(stage):
    return json.loads(stage.succeed("history", "-json").stdout)["runs"]


def _replayed(runs):
    """The zone before the first run and after each. A change must start from what the earlier ones left."""
    zones = [{}]
    for run in reversed(runs):
        hosts = dict(zones[-1])
        for change in run["changes"]:
            name = change["name"].partition(".")[0]
            before, after = (change[side] and change[side]["values"][0] for side in ("before", "after"))
            assert hosts.pop(name, None) == before, json.dumps(runs, indent=1)
            if after:
                hosts[name] = after
        zones.append(hosts)
    return zones


STORIES = {
    story.__name__: story
    for story in (first_apply, later_apply, fail, interrupt, kill_and_recover, history, undo)
}
