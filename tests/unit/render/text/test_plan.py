from textwrap import dedent

import pytest

from tests.unit.render.samples import ADDRESS, MOVING, change, plan_of, thing
from trueup.engine.plans.model import Deferred, OutputChange
from trueup.providers.changes import Action
from trueup.render.style import plain
from trueup.render.text.plan import plan_text
from trueup.values.model import Unknown


def text(*changes, **parts):
    return plain(plan_text(plan_of(*changes, **parts)))


def body(before, after, **details):
    shown = text(change(Action.UPDATE, thing(**before), thing(**after), **details))
    return dedent(shown.partition('"a" {\n')[2].rpartition("\n    }")[0])


def rule(port, note=None):
    return {"port": port, "note": note}


DIFFERENCES = {
    "set": (
        {"set": ("a", "b", "c")},
        {"set": ("a", "b", "d")},
        """
        ~ set = [
            - "c",
            + "d",
              # (2 unchanged elements hidden)
          ]""",
    ),
    "list": (
        {"list": tuple("abcdefg")},
        {"list": tuple("abcXYefg")},
        """
        ~ list = [
              # (2 unchanged elements hidden)
              "c",
            - "d",
            + "X",
            + "Y",
              "e",
              # (2 unchanged elements hidden)
          ]""",
    ),
    "map": (
        {"map": {"a": "1", "gone": "2", "same": "3"}, "tags": {"k": "v"}},
        {"map": {"a": "9", "new": "2", "same": "3"}, "tags": {"k": "v"}},
        """
        ~ map  = {
            ~ "a"    = "1" -> "9"
            - "gone" = "2" -> null
            + "new"  = "2"
              # (1 unchanged element hidden)
          }
          tags = {
              "k" = "v"
          }""",
    ),
    "lines": (
        {"text": "one\ntwo\n"},
        {"text": "one\n2\n"},
        """
        ~ text = <<-EOT
              one
            - two
            + 2
          EOT""",
    ),
    "only the last newline": ({"text": "one\n"}, {"text": "one"}, r'~ text = "one\n" -> "one"'),
    "from an empty string": ({"text": ""}, {"text": "x"}, '~ text = "" -> "x"'),
    "another type": ({"any": 1}, {"any": True}, "~ any = 1 -> true"),
    "json": (
        {"text": '{"a": 1, "b": 2}'},
        {"text": '{"a": 2, "b": 2}'},
        """
        ~ text = jsonencode(
            ~ {
                ~ a = 1 -> 2
                  # (1 unchanged attribute hidden)
              }
          )""",
    ),
    "unknown": (
        {"list": ("a",)},
        {"list": Unknown()},
        """
        ~ list = [
            - "a",
          ] -> (known after apply)""",
    ),
    "blocks": (
        {"rule": (rule(1), rule(2)), "step": (rule(1, "n"),)},
        {"rule": (rule(1), rule(3)), "step": (rule(5, "n"),)},
        """
        - rule {
            - port = 2 -> null
          }
        + rule {
            + port = 3
          }

        ~ step {
            ~ port = 1 -> 5
              # (1 unchanged attribute hidden)
          }

          # (1 unchanged block hidden)""",
    ),
}


@pytest.mark.parametrize(("before", "after", "expected"), DIFFERENCES.values(), ids=DIFFERENCES)
def test_differences(before, after, expected):
    assert body(before, after).strip() == dedent(expected).strip()


def test_only_what_forces_a_replacement_says_so():
    before = {"text": "a", "any": 1, "set": ("a",), "step": (rule(1),)}
    after = {"text": "b", "any": 2, "set": ("b",), "step": (rule(2),)}
    shown = body(before, after, replace_paths=(("text",), ("set",), ("step", 0, "port")))
    forcing = [line.split()[1] for line in shown.splitlines() if line.endswith("# forces replacement")]
    assert forcing == ["set", "text", "port"]


@pytest.mark.parametrize("action", [Action.CREATE, Action.UPDATE, Action.DELETE, Action.REPLACE])
def test_secrets_and_copies_of_them_are_hidden(action):
    def version(n):
        login = ({"user": "me", "key": f"secret-key{n}"},)
        return thing(id=f"Z_secret-text{n}", text=f"secret-text{n}", token=f"secret-token{n}", login=login)

    before = None if action is Action.CREATE else version(1)
    after = None if action is Action.DELETE else version(2)
    side = "sensitive_before" if after is None else "sensitive_after"
    shown = text(change(action, before, after, **{side: (("text",),)}))
    assert "secret-" not in shown
    assert shown.count("(sensitive value)") == 4


def test_text_cannot_steer_the_terminal():
    hostile = "\x1b[2J\r\u202e"
    after = thing(text=hostile, list=(f"a\n{hostile}",), map={hostile: "v"})
    shown = plan_text(plan_of(change(Action.CREATE, None, after, ADDRESS._replace(key=hostile))))
    assert not set(plain(shown)) & set("\x1b\r\u202e")


@pytest.mark.parametrize(
    ("action", "details", "expected"),
    [
        (
            Action.REPLACE,
            {"reason": "replace_because_tainted"},
            "is tainted, so must be replaced\n-/+ resource",
        ),
        (Action.REPLACE, {"create_before_destroy": True}, "must be replaced\n+/- resource"),
        (
            Action.DELETE,
            {"address": ADDRESS._replace(deposed="00c0ffee")},
            "(deposed object 00c0ffee) will be",
        ),
        (Action.DELETE, {"held": "web is stopped"}, "destroyed\n  # (until it has a value: web is stopped)"),
        (Action.NO_OP, {"held": "web is stopped"}, "is held as it is\n  # (web is stopped)\n\nNo changes."),
        (Action.NO_OP, {"moved_from": ADDRESS._replace(name="z")}, "demo_thing.z has moved to demo_thing.a"),
        (Action.NO_OP, {"import_id": "i"}, "Plan: 1 to import, 0 to add"),
        (Action.FORGET, {}, "will not be destroyed\n  . resource"),
        (Action.UPDATE, {"follows": ("the apex changes",)}, "# (because the apex changes)"),
    ],
)
def test_headings(action, details, expected):
    assert expected in text(change(action, thing(id="i"), thing(id="i"), **details))


def test_an_unknown_gives_the_reason_of_its_effect():
    shown = text(
        change(Action.UPDATE, thing(text="a"), thing(text=MOVING)),
        outputs=[OutputChange("ip", Action.UPDATE, "a", MOVING, False, False)],
        deferred=[Deferred(ADDRESS._replace(name="later").resource, "its count is unknown")],
    )
    assert shown.count("# (because aws_eip.web attaches)") == 2
    assert shown.count('"a" -> (known after apply)') == 2
    assert "demo_thing.later is deferred" in shown


def test_drift_leaves_out_a_null_that_became_empty():
    noise = change(Action.UPDATE, thing(), thing(tags={}), ADDRESS._replace(name="noise"))
    real = change(Action.UPDATE, thing(text="a"), thing(text="b"))
    shown = text(real, noise, drift=[noise, real])
    assert "demo_thing.a has changed" in shown
    assert "noise has changed" not in shown
    assert "noise" in text(drift=[noise], mode="refresh-only")
