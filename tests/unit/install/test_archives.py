import io
import os
import tarfile

import pytest

from tests.support.registry import zipped
from trueup.diagnostics import Error
from trueup.install import archives
from trueup.install.providers.packages import content_hash

FILE, LINK, HARD_LINK = tarfile.REGTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE


def tarred(*members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, type, text in members:
            info = tarfile.TarInfo(name)
            info.type, info.mode = type, 0o4755
            info.size, info.linkname = (len(text), "") if type == FILE else (0, text)
            archive.addfile(info, io.BytesIO(text.encode()))
    return buffer.getvalue()


def unpack(tmp_path, data, format):
    (tmp_path / "archive").write_bytes(data)
    archives.unpack(str(tmp_path / "archive"), format, str(tmp_path / "out"), "The archive")


def test_files_and_links_that_stay_inside(tmp_path):
    unpack(tmp_path, tarred(("./a/x", FILE, "x"), ("b/y", LINK, "../a/x"), ("z", HARD_LINK, "./a/x")), "tgz")
    assert [(tmp_path / "out" / name).read_text() for name in ("a/x", "b/y", "z")] == ["x"] * 3
    assert (tmp_path / "out/a/x").stat().st_mode & 0o4100 == 0o100


@pytest.mark.parametrize(
    "members",
    [
        [("../escaped", FILE, "x")],
        [("TMP/escaped", FILE, "x")],
        [("up", LINK, "..")],
        [("up", LINK, "TMP")],
        [("up", LINK, ".."), ("up/escaped", FILE, "x")],
        [("up", LINK, ".."), ("up/escaped", LINK, "out")],
        [("up", LINK, "here/.."), ("here", LINK, ".")],
        [("copy", HARD_LINK, "../archive")],
        [("pipe", tarfile.FIFOTYPE, "")],
    ],
)
def test_a_tar_cannot_reach_outside(tmp_path, members):
    members = [(n.replace("TMP", str(tmp_path)), t, x.replace("TMP", str(tmp_path))) for n, t, x in members]
    with pytest.raises(Error):
        unpack(tmp_path, tarred(*members), "tgz")
    assert sorted(os.listdir(tmp_path)) == ["archive", "out"]


@pytest.mark.parametrize("name", ["../escaped", "a/../../escaped", "..\\escaped"])
def test_a_zip_cannot_reach_outside(tmp_path, name):
    with pytest.raises(Error, match="Unsafe archive"):
        unpack(tmp_path, zipped({name: "x"}), "zip")
    assert sorted(os.listdir(tmp_path)) == ["archive", "out"]


@pytest.mark.parametrize("format", ["zip", "tgz"])
def test_a_damaged_archive(tmp_path, format):
    whole = zipped({"a": "x"}) if format == "zip" else tarred(("a", FILE, "x"))
    with pytest.raises(Error, match="Cannot unpack archive"):
        unpack(tmp_path, whole[:40], format)


def test_an_archive_past_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 10)
    with pytest.raises(Error, match="Archive too large"):
        unpack(tmp_path, zipped({"a": "x" * 6, "b": "x" * 6}), "zip")


def test_a_hash_is_remembered_until_the_package_changes(tmp_path, monkeypatch):
    cache = str(tmp_path / "cache" / "trueup")
    unpack(tmp_path, zipped({"program": "one"}), "zip")
    first = content_hash(str(tmp_path / "out"), cache)
    [memo] = (tmp_path / "cache/trueup/hashes-v1").iterdir()
    memo.write_text("h1:remembered=")
    assert content_hash(str(tmp_path / "out"), cache) == "h1:remembered="
    (tmp_path / "out/program").write_text("other")
    assert content_hash(str(tmp_path / "out"), cache) not in (first, "h1:remembered=")
