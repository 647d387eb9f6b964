"""Base64, URL, JSON and CSV encodings."""

from __future__ import annotations

import base64
import csv
import io
import re
import zlib
from urllib.parse import quote_plus

from trueup.lang.functions.deflate import deflate
from trueup.lang.functions.function import FunctionError, Param, function
from trueup.values import json
from trueup.values.model import List, Value
from trueup.values.types import DYNAMIC, STRING, ObjectType

BOM = "\ufeff"
_GZIP_HEADER = bytes.fromhex("1f8b08000000000000ff")
_CSV_FIELD = r'(?:"(?:[^"]|"")*+"|[^",\n]*+)'
_CSV_ROWS = re.compile(rf"(?:{_CSV_FIELD}(?:[,\n]|\Z))*+")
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
    except (ValueError, RecursionError) as error:
        raise FunctionError("invalid JSON", 0, error) from None


@function(STRING)
def csvdecode(text: str) -> List:
    text = text.removeprefix(BOM).replace("\r\n", "\n").removesuffix("\r")
    valid = _CSV_ROWS.match(text)
    if valid and valid.end() < len(text):
        line = text.count("\n", 0, valid.end()) + 1
        raise FunctionError(f"CSV line {line} has a quote that is not closed, or is not around a whole field")
    reader = csv.reader(io.StringIO(text, newline="\n"))
    try:
        rows = [(reader.line_num, row) for row in reader if row]
    except csv.Error as error:
        raise FunctionError(f"CSV line {reader.line_num} is too long, or ends in a bare CR", 0) from error
    if not rows:
        raise FunctionError("missing header line", 0)
    (_, header), *records = rows
    if len(set(header)) < len(header):
        raise FunctionError("duplicate column name", 0, next(c for c in header if header.count(c) > 1))
    for line, row in records:
        if len(row) != len(header):
            raise FunctionError(f"CSV line {line} has {len(row)} fields, but the header has {len(header)}", 0)
    items = (dict(zip(header, row, strict=True)) for _, row in records)
    return List(items, ObjectType(dict.fromkeys(header, STRING)))
