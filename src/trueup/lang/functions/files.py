"""Functions on paths and files."""

from __future__ import annotations

import hashlib
import os
import posixpath
import re
import stat
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from trueup.lang.functions.encoding import to_base64
from trueup.lang.functions.function import Function, FunctionError, function
from trueup.lang.scope import Scope
from trueup.values.model import Set
from trueup.values.ops import make_set
from trueup.values.types import BOOL, STRING, SetType

_ALTERNATIVES = re.compile(r"(?<!\\)\{([^{}]*)\}")
_MAX_PATTERNS = 10_000


def _home_expanded(path: str) -> str:
    if path.startswith("~") and path[1:2] not in ("", "/"):
        raise FunctionError("cannot expand another user's home directory", 0)
    return _clean(os.path.expanduser(path)) if path.startswith("~") else path


def _clean(path: str) -> str:
    return posixpath.normpath(re.sub("^/+", "/", path))


def _locate(scope: Scope, path: str) -> str:
    return _clean(os.path.join(scope.host.directory, _home_expanded(path)))


def _is_file(scope: Scope, path: str) -> bool:
    """Anything but a regular file is an error: reading a pipe or a device might never end."""
    try:
        mode = os.stat(_locate(scope, path)).st_mode
    except FileNotFoundError:
        return False
    except OSError as error:
        raise FunctionError(f"cannot read the file ({error.strerror})", 0, path) from None
    if not stat.S_ISREG(mode):
        kind = "a directory" if stat.S_ISDIR(mode) else "a device, pipe or socket"
        raise FunctionError(f"this is {kind}, not a regular file", 0, path)
    return True


def _read(scope: Scope, path: str) -> bytes:
    if not _is_file(scope, path):
        raise FunctionError("no file exists at this path, and it must before the run starts", 0, path)
    try:
        with open(_locate(scope, path), "rb") as stream:
            return stream.read()
    except OSError as error:
        raise FunctionError(f"cannot read the file ({error.strerror})", 0, path) from None


def read_text(scope: Scope, path: str) -> str:
    data = _read(scope, path)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = f"is not valid UTF-8 on line {line}"
        raise FunctionError(f"the file {cause}; save it as UTF-8, or use filebase64", 0, path) from None


def _reader(show: Callable[[Scope, str], object]) -> Function:
    return function(STRING, returns=STRING, scoped=True)(show)


def _hash(algorithm: str, encode: Callable[[bytes], str] = bytes.hex) -> Function:
    return _reader(
        lambda scope, path: encode(hashlib.new(algorithm, _read(scope, path), usedforsecurity=False).digest())
    )


file = _reader(read_text)
filebase64 = _reader(lambda scope, path: to_base64(_read(scope, path)))
filemd5 = _hash("md5")
filesha1 = _hash("sha1")
filesha256 = _hash("sha256")
filesha512 = _hash("sha512")
filebase64sha256 = _hash("sha256", to_base64)
filebase64sha512 = _hash("sha512", to_base64)
fileexists = function(STRING, returns=BOOL, scoped=True)(_is_file)
pathexpand = function(STRING, returns=STRING)(_home_expanded)


@function(STRING, returns=STRING, scoped=True)
def abspath(scope: Scope, path: str) -> str:
    return _clean(os.path.abspath(os.path.join(scope.host.directory, path)))


@function(STRING, returns=STRING)
def basename(path: str) -> str:
    return posixpath.basename(path.rstrip("/")) or path[:1] or "."


@function(STRING, returns=STRING)
def dirname(path: str) -> str:
    return _clean(posixpath.dirname(path))


@function(STRING, STRING, returns=SetType(STRING), scoped=True)
def fileset(scope: Scope, path: str, pattern: str) -> Set:
    root = os.path.join(scope.host.directory, path)
    found = (
        os.path.relpath(match, root)
        for plain in _without_braces(pattern)
        for match in _glob(root, _clean(plain).strip("/").split("/"), frozenset())
    )
    return make_set(found, STRING)


def _without_braces(pattern: str) -> set[str]:
    waiting = [pattern]
    done: set[str] = set()
    for _ in range(_MAX_PATTERNS):
        if not waiting:
            return done
        text = waiting.pop()
        if group := _ALTERNATIVES.search(text):
            waiting += [text[: group.start()] + part + text[group.end() :] for part in group[1].split(",")]
        elif re.search(r"(?<!\\)(\{|\[[^]]*$)", text):
            raise FunctionError("the pattern has a bracket or brace that is not closed", 1)
        else:
            done.add(text)
    raise FunctionError("the pattern has too many alternatives", 1)


def _glob(path: str, parts: list[str], above: frozenset[str]) -> Iterator[str]:
    """`above` has the directories that `**` is in already, since links can form a loop."""
    if not parts:
        yield from [path] if os.path.isfile(path) else []
        return
    part, *rest = parts
    try:
        names = [".."] if part == ".." else os.listdir(path)
    except OSError:
        return
    if part != "**":
        shell = re.sub(r"\\(.)|\[\^", lambda m: re.sub(r"[*?[]", r"[\g<0>]", m[1]) if m[1] else "[!", part)
        for name in names:
            if fnmatchcase(name, shell):
                yield from _glob(os.path.join(path, name), rest, above)
    elif (real := os.path.realpath(path)) not in above:
        yield from _glob(path, rest or ["*"], above)
        for name in names:
            yield from _glob(os.path.join(path, name), parts, above | {real})
