"""The log that TF_LOG turns on. While it is off, not even `logging` is imported.

A line is a fixed message and named fields. A field is an address, a count, a code or an id of a request.
It is never an attribute's value or an error's text, since either may be sensitive.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import logging

TRACE, DEBUG, INFO, WARN, ERROR, OFF = 5, 10, 20, 30, 40, 100
LEVELS = {"TRACE": TRACE, "DEBUG": DEBUG, "INFO": INFO, "WARN": WARN, "ERROR": ERROR, "OFF": OFF}

_thresholds = {"trueup": OFF, "provider": OFF}


class Log:
    def __init__(self, name: str) -> None:
        """The name starts with "trueup.", or with "provider." for what a provider itself says."""
        self._name = name
        self._source = name.partition(".")[0]

    @property
    def level(self) -> int:
        return _thresholds[self._source]

    def trace(self, message: str, /, **fields: object) -> None:
        self.write(TRACE, message, fields)

    def debug(self, message: str, /, **fields: object) -> None:
        self.write(DEBUG, message, fields)

    def info(self, message: str, /, **fields: object) -> None:
        self.write(INFO, message, fields)

    def warn(self, message: str, /, **fields: object) -> None:
        self.write(WARN, message, fields)

    def write(self, level: int, message: str, fields: dict[str, object]) -> None:
        if level >= self.level:
            import logging

            logging.getLogger(self._name).log(level, message, extra={"fields": fields})


def start_logging(level: str, provider_level: str, path: str) -> list[str]:
    """Takes the variables' own texts, and gives what was wrong with them. As in Terraform, none is fatal."""
    faults = []
    names = {"trueup": level.upper() or "OFF", "provider": provider_level.upper() or "OFF"}
    for source, name in names.items():
        _thresholds[source] = LEVELS.get(name, TRACE)
        if name not in LEVELS and name != "JSON":
            faults.append(f"{name!r} is no log level, so TRACE is used. The levels are {', '.join(LEVELS)}.")
    if min(_thresholds.values()) == OFF:
        return faults

    import logging
    import os

    handler = logging.StreamHandler()
    try:
        if path:
            descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            handler.setStream(os.fdopen(descriptor, "a", encoding="ascii"))
    except OSError as error:
        faults.append(f"Cannot open the log {path!r}: {error.strerror}. It goes to standard error.")
    handler.addFilter(_add_json if "JSON" in names.values() else _add_text)
    handler.setFormatter(logging.Formatter("%(line)s"))
    logging.raiseExceptions = False  # a full disk must not stop an apply
    # The root logger gets no handler, since botocore logs headers and bodies there.
    for source in _thresholds:
        logger = logging.getLogger(source)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(TRACE)
    return faults


def level_name(level: int) -> str:
    return next(name for name, number in LEVELS.items() if number == level)


def _add_text(record: logging.LogRecord) -> bool:
    """Everything from outside is escaped to printable ASCII, so it can forge neither a line nor a field."""
    import json
    import re

    def quoted(value: object) -> str:
        return str(value) if re.fullmatch(r"[\w./:+-]+", str(value), re.ASCII) else json.dumps(str(value))

    fields = "".join(f" {name}={quoted(value)}" for name, value in _fields(record).items())
    record.line = f"{_time(record)} [{level_name(record.levelno)}] {record.name}: {record.msg}{fields}"
    return True


def _add_json(record: logging.LogRecord) -> bool:
    import json

    level = level_name(record.levelno).lower()
    head = {"@timestamp": _time(record), "@level": level, "@module": record.name, "@message": record.msg}
    fields = {name: v if isinstance(v, int | float) else str(v) for name, v in _fields(record).items()}
    record.line = json.dumps(head | fields)
    return True


def _fields(record: logging.LogRecord) -> dict[str, object]:
    fields = vars(record)["fields"].items()
    return {name: round(v, 3) if isinstance(v, float) else v for name, v in fields if v is not None}


def _time(record: logging.LogRecord) -> str:
    from datetime import UTC, datetime

    return datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
