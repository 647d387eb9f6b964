"""A configuration as it was written: nothing here is evaluated."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from trueup.config.addresses import ModulePath, ProviderAddress, ProviderSource, ResourceAddress, Target
from trueup.diagnostics import Diagnostic, Range
from trueup.hcl.syntax import Body, Expression
from trueup.lang.scope import Reference
from trueup.lang.type_constraints import Defaults
from trueup.values.model import EPHEMERAL, SENSITIVE, Marks, Path, Value
from trueup.values.types import Type


class Condition(NamedTuple):
    """A validation, precondition, postcondition or assertion."""

    condition: Expression
    message: Expression


class Variable(NamedTuple):
    name: str
    range: Range
    type: Type
    typed: bool  # whether `type` was written
    required: bool
    default: Value = None
    optional_defaults: Defaults | None = None
    description: str = ""
    sensitive: bool = False
    nullable: bool = True
    validations: tuple[Condition, ...] = ()
    deprecated: str = ""
    ephemeral: bool = False

    @property
    def marks(self) -> Marks:
        return (SENSITIVE if self.sensitive else 0) | (EPHEMERAL if self.ephemeral else 0)


class Output(NamedTuple):
    name: str
    range: Range
    value: Expression
    description: str = ""
    sensitive: bool = False
    depends_on: tuple[Reference, ...] = ()
    preconditions: tuple[Condition, ...] = ()
    type: Type | None = None
    optional_defaults: Defaults | None = None
    ephemeral: bool = False


class Provisioner(NamedTuple):
    type: str
    range: Range
    body: Body  # without `when`, `on_failure` and `connection`
    connection: Body | None = None  # its own, merged into its resource's
    when: Literal["create", "destroy"] = "create"
    on_failure: Literal["fail", "continue"] = "fail"

    @property
    def connects(self) -> bool:
        return self.type != "local-exec"

    @property
    def bodies(self) -> tuple[Body, ...]:
        return (self.body, self.connection) if self.connection else (self.body,)


class MapKey(str):
    """The last step of a path in `ignore_changes`, where it is written in brackets."""


class Lifecycle(NamedTuple):
    create_before_destroy: bool = False
    prevent_destroy: bool = False
    ignore_all: bool = False
    ignore_changes: tuple[Path, ...] = ()
    replace_triggered_by: tuple[Expression, ...] = ()
    preconditions: tuple[Condition, ...] = ()
    postconditions: tuple[Condition, ...] = ()
    destroy: bool = True  # or else an object is forgotten where it would be deleted

    @property
    def is_protected(self) -> bool:
        """Whether nothing may delete its objects."""
        return self.prevent_destroy or not self.destroy

    def ignores(self, argument: str) -> bool:
        return self.ignore_all or any(path[0] == argument for path in self.ignore_changes)


class Resource(NamedTuple):
    """A resource, data or ephemeral block."""

    address: ResourceAddress
    range: Range
    body: Body  # without the meta-arguments
    provider: ProviderAddress  # after inheritance and `providers`; an implied empty one is at the root
    count_: Expression | None = None
    for_each: Expression | None = None
    depends_on: tuple[Reference, ...] = ()
    lifecycle: Lifecycle = Lifecycle()
    provisioners: tuple[Provisioner, ...] = ()
    connection: Body | None = None  # what it refers to is a dependency, even if no provisioner uses it
    check: str = ""  # the check block that a data block sits in


class ModuleCall(NamedTuple):
    name: str
    range: Range
    source: str
    version: str
    arguments: Mapping[str, Expression]  # checked against the module's variables
    count_: Expression | None = None
    for_each: Expression | None = None
    depends_on: tuple[Reference, ...] = ()


class ProviderBlock(NamedTuple):
    address: ProviderAddress
    range: Range
    body: Body  # without `alias` and `version`


class Requirement(NamedTuple):
    source: ProviderSource
    constraints: tuple[str, ...] = ()
    range: Range | None = None


class Moved(NamedTuple):
    """Both ends are relative to the module that holds the block."""

    range: Range
    source: Target
    destination: Target


class Removed(NamedTuple):
    range: Range
    target: Target  # relative to the module that holds the block, with no keys
    destroy: bool | None  # None if the block does not say
    provisioners: tuple[Provisioner, ...] = ()


class Import(NamedTuple):
    range: Range
    resource: ResourceAddress
    to: Expression  # its keys may be expressions: see `target_of`
    id: Expression | None
    identity: Expression | None = None
    for_each: Expression | None = None
    module: ModulePath = ()  # the one that holds the block; `to` is relative to it


class Check(NamedTuple):
    name: str
    range: Range
    assertions: tuple[Condition, ...]


class BackendBlock(NamedTuple):
    type: str
    range: Range
    body: Body


@dataclass(eq=False)
class Module:
    """One call of a module, before `count` or `for_each` repeats it."""

    path: ModulePath
    directory: str  # as path.module gives it
    variables: dict[str, Variable] = field(default_factory=dict)
    locals: dict[str, Expression] = field(default_factory=dict)
    outputs: dict[str, Output] = field(default_factory=dict)
    resources: dict[ResourceAddress, Resource] = field(default_factory=dict)
    ephemerals: dict[ResourceAddress, Resource] = field(default_factory=dict)  # never planned or stored
    calls: dict[str, ModuleCall] = field(default_factory=dict)
    children: dict[str, Module] = field(default_factory=dict)
    providers: dict[ProviderAddress, ProviderBlock] = field(default_factory=dict)
    requirements: dict[str, Requirement] = field(default_factory=dict)  # by local name, implied ones too
    provider_meta: dict[ProviderSource, Body] = field(default_factory=dict)  # by identity
    moved: list[Moved] = field(default_factory=list)
    removed: list[Removed] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    checks: dict[str, Check] = field(default_factory=dict)
    backend: BackendBlock | None = None

    def walk(self) -> Iterator[Module]:
        yield self
        for child in self.children.values():
            yield from child.walk()


class Config(NamedTuple):
    root: Module
    files: Mapping[str, str]  # the text of every file read, so that a saved plan can carry them
    warnings: tuple[Diagnostic, ...] = ()
    is_saved: bool = False  # whether it came from a saved plan
    is_partial: bool = False  # only its settings were read, and perhaps not all of those
