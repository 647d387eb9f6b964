"""Base64, URL and JSON encodings."""

from __future__ import annotations

import base64
import re
import zlib
from json import JSONDecodeError
from urllib.parse import quote_plus

from trueup.diagnostics import Error, Source
from trueup.hcl.json import parse_json_file
from trueup.lang.functions.deflate import deflate
from trueup.lang.functions.function import FunctionError, Param, function
from trueup.values import json
from trueup.values.model import Value
from trueup.values.types import DYNAMIC, STRING

BOM = "\ufeff"
_GZIP_HEADER = bytes.fromhex("1f8b08000000000000ff")
_SURROGATE = re.compile("[\ud800-\udfff]")


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def from_base64(text: str) -> bytes:
    text = text.replace("\r", "").replace("\n", "")
    if len(text) % 4 or not re.fullmatch("[A-Za-z0-9+/]*={0,2}", text):
        raise FunctionError("the string is not valid base64", 0)
    return base64.b64decode(text)


def json_text(value: Value) -> str:
    return json.dumps(json.plain_json(value), escape_html=True)


@function(STRING, returns=STRING)
def base64encode(text: str) -> str:
    return to_base64(text.encode())


@function(STRING, returns=STRING)
def base64decode(text: str) -> str:
    try:
        return from_base64(text).decode()
    except UnicodeDecodeError:
        raise FunctionError("the result of decoding the provided string is not valid UTF-8", 0) from None


@function(STRING, returns=STRING)
def base64gzip(text: str) -> str:
    data = text.encode()
    trailer = zlib.crc32(data).to_bytes(4, "little") + len(data).to_bytes(4, "little")
    return to_base64(_GZIP_HEADER + deflate(data) + trailer)


def _codec(name: str) -> str:
    if name.upper() == "UTF-16":
        return "utf-16-be"
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise FunctionError("not a supported IANA encoding name", 1, f'"{name}"') from None
    return name


@function(STRING, STRING, returns=STRING)
def textencodebase64(text: str, encoding: str) -> str:
    mark = BOM if encoding.upper() == "UTF-16" else ""
    try:
        return to_base64((mark + text).encode(_codec(encoding)))
    except UnicodeError:
        raise FunctionError("the string has characters that this encoding lacks", 0) from None


@function(STRING, STRING, returns=STRING)
def textdecodebase64(text: str, encoding: str) -> str:
    data = from_base64(text)
    marked = encoding.upper() == "UTF-16" and data.startswith((b"\xff\xfe", b"\xfe\xff"))
    try:
        return data.decode("utf-16" if marked else _codec(encoding))
    except UnicodeError:
        raise FunctionError("the data has symbols that this encoding lacks", 0) from None


@function(STRING, returns=STRING)
def urlencode(text: str) -> str:
    return quote_plus(text)


@function(Param(DYNAMIC, null=True, unknown="nowhere"), returns=STRING)
def jsonencode(value: Value) -> str:
    return json_text(value)


@function(STRING)
def jsondecode(text: str) -> Value:
    try:
        data = json.loads(text.removeprefix(BOM))
        if "\\ud" in text.lower():  # half of a surrogate pair is no character
            data = json.loads(_SURROGATE.sub("\ufffd", json.dumps(data)))
        return json.implied(data)
    except JSONDecodeError as error:
        raise FunctionError(f"invalid JSON on line {error.lineno}", 0, _json_cause(error)) from None
    except (ValueError, RecursionError) as error:
        raise FunctionError("invalid JSON", 0, error) from None


def _json_cause(error: JSONDecodeError) -> str:
    """The parser for .tf.json knows the usual slips by name."""
    try:
        parse_json_file(Source("", error.doc))
    except Error as explained:
        return explained.diagnostics[0].detail
    return error.msg
