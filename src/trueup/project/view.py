"""All that a command tells its user, and asks. A method says what happened; the view chooses the words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from trueup.config.addresses import Address
    from trueup.config.model import Variable
    from trueup.diagnostics import Diagnostic
    from trueup.engine.plans.model import Plan
    from trueup.engine.runtime.events import Observer
    from trueup.engine.settling import Obstacle
    from trueup.install.observer import InstallObserver
    from trueup.state.model import State, StoredOutput


class Totals(NamedTuple):
    """The objects of all rounds of an apply."""

    imported: int
    added: int
    changed: int
    destroyed: int
    forgotten: int


class StateCopy(NamedTuple):
    source: str
    state: State
    destination: str
    present: State  # what the destination holds now


class View(Protocol):
    """The methods that begin with `ask` are called only where input is turned on."""

    # Any command

    def diagnostics(self, diagnostics: Sequence[Diagnostic]) -> None: ...

    def failed(self, exception: BaseException) -> None:
        """The command ends with this."""

    def interrupted(self) -> None:
        """It may be called from a signal handler, or from another thread."""

    def waiting_for_lock(self, holder: str) -> None: ...

    def ask_variable(self, variable: Variable) -> str | None:
        """None if no answer came."""

    # init

    def installing(self) -> InstallObserver:
        """Hears of each module and provider."""

    def nothing_to_initialize(self) -> None: ...

    def backend_ignored(self, type: str) -> None:
        """In the sandbox the state is always local."""

    def ask_to_copy(self, copies: Sequence[StateCopy]) -> bool | None:
        """None if the answer was neither yes nor no."""

    def state_copied(self, copy: StateCopy) -> None: ...

    def backend_selected(self, type: str) -> None: ...

    def no_provider_needed(self) -> None: ...

    def initialized(self) -> None: ...

    # plan, apply, destroy, refresh and import

    def progress(self) -> AbstractContextManager[Observer]:
        """Hears of each object's operations, for as long as the engine runs."""

    def journal_fell_back(self, place: str) -> None:
        """The backend refused the journal, so it is on this machine. It is called from a worker thread."""

    def planned(self, plan: Plan) -> None: ...

    def plan_saved(self, path: str) -> None: ...

    def ask_to_apply(self, plan: Plan, workspace: str) -> bool: ...

    def cancelled(self, plan: Plan) -> None: ...

    def applying(self, plan: Plan) -> None: ...

    def round_planned(self, number: int, plan: Plan) -> None: ...

    def ask_to_apply_round(self, plan: Plan, unattended: bool) -> bool:
        """With `unattended`, nobody expects the question, so it must not wait for an answer for ever."""

    def applied(self, totals: Totals, *, destroy: bool, complete: bool) -> None: ...

    def outputs(self, outputs: Mapping[str, StoredOutput]) -> None: ...

    def work_left_over(self, plan: Plan, obstacle: Obstacle, warnings: Sequence[Diagnostic]) -> None:
        """`warnings` are those of the plan that have not been reported yet."""

    def imported(self, address: Address) -> None: ...
