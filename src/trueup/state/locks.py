"""What a lock says about its holder, in the form that Terraform reads and writes."""

from __future__ import annotations

import getpass
import json
import os
import time

from trueup import TERRAFORM_LEVEL
from trueup.diagnostics import Error
from trueup.values.text import one_line


class Locked(Error):
    """Another run holds the lock."""

    def __init__(self, info: bytes | str | None, way_out: str) -> None:
        holder = read_info(info)
        names = ("ID", "Path", "Operation", "Who", "Version", "Created", "Info")
        lines = "".join(f"  {name + ':':<11}{one_line(holder[name])}\n" for name in names if holder.get(name))
        self.who = one_line(holder.get("Who") or "another run")
        super().__init__(
            "Error acquiring the state lock",
            "The state is locked by another run.\n"
            + (f"Lock Info:\n{lines}" if lines else "")
            + f"Wait for it to end, or pass -lock-timeout. {way_out}",
        )


class Conflict(Error):
    """Another run has taken the lock from this one, or has written the state since this one read it."""


def taken_over(name: str) -> Conflict:
    return Conflict(
        "The state lock was taken over", f"Another run has taken the lock on {name} from this one."
    )


def maybe_left(id: str) -> str:
    return f"This run may have left the state locked. If so, run:\n  trueup force-unlock {id}"


def not_released(cause: Error, id: str) -> Error:
    return Error(
        "Error releasing the state lock", f"{cause.diagnostics[0].detail}\nThen run: trueup force-unlock {id}"
    )


def maybe_taken(cause: Error, id: str) -> Error:
    """For a request for the lock whose outcome could not be found out."""
    return Error("Error acquiring the state lock", f"{cause.diagnostics[0].detail}\n{maybe_left(id)}")


def changed_meanwhile(name: str) -> Conflict:
    return Conflict("The state has changed", f"Something else has changed {name} since this run read it.")


def new_id() -> str:
    text = os.urandom(16).hex()
    return "-".join((text[:8], text[8:12], text[12:16], text[16:20], text[20:]))


def who() -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # containers often run as a user with no name
        user = str(os.getuid())
    return f"{user}@{os.uname().nodename}"


def new_info(operation: str, path: str) -> bytes:
    info = {
        "ID": new_id(),
        "Operation": operation,
        "Info": "trueup",
        "Who": who(),
        "Version": TERRAFORM_LEVEL,
        "Created": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "Path": path,
    }
    return json.dumps(info, separators=(",", ":")).encode()


def read_info(data: bytes | str | None) -> dict[str, str]:
    """Empty where the holder left nothing that can be read."""
    try:
        return {name: str(value) for name, value in json.loads(data or "").items()}
    except (AttributeError, RecursionError, ValueError):
        return {}
