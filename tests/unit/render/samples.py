"""A schema with every kind of member, and plans made of it."""

from decimal import Decimal

from trueup.config.addresses import Address, ProviderAddress, ProviderSource, Target
from trueup.config.modules.manifest import InstalledModule
from trueup.config.schema import Field, Nested, Schema
from trueup.engine.plans.model import Deferred, Link, Options, OutputChange, Plan
from trueup.engine.plans.plan_file import SavedPlan
from trueup.providers.changes import Action, Change, SavedNote
from trueup.state.model import State, Stored, StoredOutput
from trueup.values.convert import convert
from trueup.values.model import AbsentText, Null, Origin, Unknown
from trueup.values.types import DYNAMIC, NUMBER, STRING, ListType, MapType, SetType

PROVIDER = ProviderAddress((), ProviderSource("registry.terraform.io", "example", "demo"))
RULE = Schema({"port": Field(NUMBER), "note": Field(STRING)})
LOGIN = Schema({"user": Field(STRING), "key": Field(STRING, sensitive=True)})
SCHEMA = Schema(
    {
        "id": Field(STRING, computed=True),
        "any": Field(DYNAMIC),
        "list": Field(ListType(STRING)),
        "set": Field(SetType(STRING)),
        "tags": Field(MapType(STRING)),
        "map": Field(MapType(STRING)),
        "text": Field(STRING),
        "token": Field(STRING, sensitive=True),
    },
    {"rule": Nested(RULE, "set"), "step": Nested(RULE, "list"), "login": Nested(LOGIN, "list")},
)
ADDRESS = Address((), "managed", "demo_thing", "a")
MOVING = Unknown(STRING, frozenset({Origin("aws_instance.web", "public_ip", "aws_eip.web attaches")}), True)


def thing(**given):
    empty = dict.fromkeys(SCHEMA.fields) | dict.fromkeys(SCHEMA.blocks, ())
    return convert(empty | given, SCHEMA.type)


def change(action, before=None, after=None, address=ADDRESS, **details):
    return Change(address, PROVIDER, SCHEMA, action, before, after, **details)


def plan_of(*changes, mode="normal", **parts):
    return Plan(Options(mode), "2026-01-01T00:00:00Z", State(), State(), list(changes), **parts)


def saved_plan():
    """It has every kind of field and value."""
    stored = Stored(
        PROVIDER, {"id": "a", "any": {"type": "number", "value": Decimal("0.1")}}, private=b"\0\xff"
    )
    state = State("lineage", 3, {ADDRESS: stored}, {"o": StoredOutput(Null(STRING))}, "1.15.5")
    before = thing(id="a", any=Decimal("0.1"), text="old", rule=({"port": 1, "note": None},))
    after = thing(id="a", any=(1, True), text=MOVING, set=("x",), map={"k": "v"}, token="hunter2")
    other = Address((("m", "k"),), "managed", "demo_thing", "b", 0, "00c0ffee")
    plan = Plan(
        Options(targets=(Target((("m", None),)),), replace=(ADDRESS,)),
        "2026-01-01T00:00:00Z",
        state,
        state.copy(),
        changes=[
            change(
                Action.REPLACE,
                before,
                after,
                config=after,
                replace_paths=(("text",),),
                note=SavedNote({"n": [1]}),
            ),
            change(Action.DELETE, before, address=other),
        ],
        outputs=[OutputChange("o", Action.UPDATE, Null(STRING), MOVING, False, False)],
        links=[Link(ADDRESS, other, ("ip",), {"ip": AbsentText("", "it is stopped", True)}, "why", False)],
        together=[(ADDRESS, other)],
        delete_last=[other],
        deferred=[Deferred(other.resource, "its count is unknown")],
    )
    return SavedPlan(
        plan,
        files={"main.tf": 'variable "v" {}\n'},
        modules={("m",): InstalledModule("example/m/aws", "1.0.0", ".terraform/modules/m")},
        variables={"v": {"a": (2**70, None)}},
        schemas={(str(PROVIDER.source), "managed", "demo_thing"): SCHEMA},
        locks={},
        backend="terraform.tfstate",
        workspace="default",
        provider_options={"on_empty": "hold", "name_servers": None, "native": True},
        written_by="0.1.0",
    )
