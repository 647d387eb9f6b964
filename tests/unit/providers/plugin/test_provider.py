import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.processes import wait_until
from tests.support.tiny_provider.plugin_dir import Tiny, is_running
from trueup.concurrency import Pool
from trueup.config.addresses import Address, ProviderAddress, ProviderSource
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.providers.plugin.connection import Connection
from trueup.providers.plugin.process import Process
from trueup.providers.plugin.provider import PluginProvider
from trueup.providers.plugin.schema_index import SchemaIndex
from trueup.providers.protocol import Apply, ImportObject, Propose, ReadData, Refresh
from trueup.state.model import Stored
from trueup.values.json import from_json, to_json
from trueup.values.model import Unknown
from trueup.values.types import NUMBER, STRING

THING = Address((), "managed", "tiny_thing", "a")
SOURCE = ProviderAddress((), ProviderSource("example.com", "test", "tiny"))


class Host:
    """One configured provider, called one request at a time."""

    def __init__(self, tiny, workers, **settings):
        self.provider = PluginProvider("tiny", str(tiny.binary), workers, Environment.read())
        self.settings = settings

    def __enter__(self):
        try:
            self.provider.configure(from_json(self.settings, self.provider.config_schema().type))
        except Error:
            self.provider.close()
            raise
        self.type = self.provider.schema("managed", "tiny_thing").type
        return self

    def __exit__(self, *details):
        self.provider.close()

    def one(self, call, request, *more):
        (replies,) = getattr(self.provider, call)([request], *more)
        if isinstance(replies[0], Error):
            raise replies[0]
        return replies[0]

    def request(self, prior=None, meta=None, **arguments):
        config = from_json({"note": [], **arguments}, self.type) if arguments else None
        planned = self.one("plan", Propose(THING, prior, config))
        return Apply(THING, prior, planned, config, None, dict, meta)

    def write(self, prior=None, **arguments):
        return self.one("apply", self.request(prior, **arguments), print)

    def stored(self, live):
        attributes = to_json(live.value, self.type)
        return Stored(
            SOURCE, attributes, 1, private=live.private, identity=live.identity, identity_schema_version=1
        )


@pytest.fixture
def workers():
    return Pool(2)


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Tiny(tmp_path)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(root / "cache"))
        tiny = Tiny(root)
        with Host(tiny, Pool(2)) as host:
            yield host, tiny


def test_an_object_lives_and_dies_with_its_private_data_and_identity(shared):
    host, tiny = shared
    live = host.write(name="life", rules=[{"port": 80}]).object
    assert (live.value["rules"][0]["label"], live.private) == ("port 80", b"applied")
    assert (live.identity, live.identity_schema_version) == ({"name": "life"}, 1)

    found = host.one("read", Refresh(THING, host.stored(live)))
    assert found.current is found.upgraded
    assert found.current == live
    assert host.request(live, name="life", rules=[{"port": 80}]).planned.value == live.value

    assert host.write(live).object is None
    assert tiny.calls("delete")[-1] == "delete life applied doomed"
    assert host.one("read", Refresh(THING, host.stored(live))).current is None


def test_old_state_and_identity_are_upgraded(shared):
    stored = Stored(SOURCE, {"name": "old", "bytes": 7}, 0, identity={"title": "old"})
    live = shared[0].one("read", Refresh(THING, stored, refresh=False)).current
    assert (live.value["size"], live.identity, live.identity_schema_version) == (7, {"name": "old"}, 1)


def test_an_attribute_that_the_schema_dropped_is_left_out(shared):
    stored = Stored(SOURCE, {"name": "x", "gone": 1}, 1)
    assert shared[0].one("read", Refresh(THING, stored, refresh=False)).current.value["name"] == "x"


@pytest.mark.parametrize(
    ("stored", "title"),
    [
        (Stored(SOURCE, {"name": "x"}, 2), "State from a newer provider"),
        (
            Stored(SOURCE, {"name": "x"}, 1, identity={}, identity_schema_version=2),
            "State from a newer provider",
        ),
        (Stored(SOURCE, {"name": "x", "fault": "unreadable"}, 1), "Cannot read"),
    ],
)
def test_a_read_that_fails_does_not_mean_gone(shared, stored, title):
    with pytest.raises(Error, match=title):
        shared[0].one("read", Refresh(THING, stored))


def test_a_move_from_another_type(shared):
    stored = Stored(SOURCE, {"triggers": {"name": "moved"}})
    assert (
        shared[0].one("read", Refresh(THING, stored, False, "null_resource")).current.value["name"] == "moved"
    )


def test_import_by_id_and_by_identity(shared):
    host, _ = shared
    made = host.write(name="imported", size=3).object
    assert host.one("import_", ImportObject(THING, "imported")).value == made.value
    assert host.one("import_", ImportObject(THING, None, {"name": "imported"})).value == made.value
    for request, text in [
        (ImportObject(THING, "absent"), "Cannot import a missing object"),
        (ImportObject(THING, None, {}), "Invalid import identity"),
        (ImportObject(THING, None, {"name": "imported", "nmae": "x"}), "It has no nmae"),
    ]:
        with pytest.raises(Error, match=text):
            host.one("import_", request)


def test_data_source_and_provider_meta(shared):
    host, tiny = shared
    host.write(name="listed", meta=lambda schema: from_json({"module": "mine"}, schema.type))
    assert tiny.calls("create")[-1] == "create listed planned mine"
    config = from_json({"prefix": "list"}, host.provider.schema("data", "tiny_things").type)
    assert (
        host.one("query", ReadData(Address((), "data", "tiny_things", "a"), config)).value["found"]
        == "listed"
    )


def test_diagnostics_name_the_argument(shared):
    host, _ = shared
    (error,) = host.provider.validate(THING, from_json({"name": "x", "size": -1}, host.type))
    assert (error.title, error.path, error.is_error) == ("Negative size", ("size",), True)
    (warning,) = host.request(name="x", size=1000).planned.diagnostics
    assert (warning.title, warning.is_error) == ("Very large size", False)


def test_a_plan_that_departs_from_the_configuration_is_refused(shared):
    with pytest.raises(Error, match="departs from the configuration at size"):
        shared[0].request(name="x", size=1, fault="stray")


@pytest.mark.parametrize(
    ("fault", "text", "exists"),
    [
        ("partial", "Half done", True),
        ("refuse", "Refused", False),
        ("nothing", "returned no object", False),
        ("unknown", "left id unknown", True),
    ],
)
def test_a_failed_create_gives_what_exists(shared, fault, text, exists):
    applied = shared[0].write(name=fault, fault=fault)
    (error,) = applied.diagnostics
    assert text in error.title + error.detail
    assert (applied.object is not None) == exists
    if fault == "unknown":
        assert applied.object.value["id"] is None


def test_a_failed_update_keeps_the_prior_object(shared):
    live = shared[0].write(name="kept").object
    assert shared[0].write(live, name="kept", fault="refuse").object is live


def test_functions(shared):
    call = shared[0].provider.call
    assert call("join", ["-", "a", 2]) == "a-2"
    assert call("join", ["-", Unknown()]).type == STRING
    for name, arguments, text in [
        ("joim", [], 'Did you mean "join"'),
        ("join", [], "takes at least 1"),
        ("join", [None], "must not be null"),
        ("join", ["-", ()], 'Invalid value for "part"'),
        ("join", ["-"], "nothing to join"),
    ]:
        with pytest.raises(Error, match=text):
            call(name, arguments)


def test_stop_lets_calls_in_flight_finish_and_fails_the_rest(tiny, workers):
    with Host(tiny, workers) as host, ThreadPoolExecutor(1) as engine:
        requests = [host.request(name=f"n{index}", fault="slow") for index in range(5)]
        running = engine.submit(
            lambda: {i: r for got in host.provider.apply(requests, print) for i, r in got.items()}
        )
        wait_until(lambda: len(tiny.writes) == 2)
        host.provider.stop()
        tiny.release()
        replies = running.result()
    assert [isinstance(replies[index], Error) for index in range(5)] == [False, False, True, True, True]
    assert sorted(tiny.things) == ["n0", "n1"]
    assert not is_running(tiny.pids[0])


def test_a_crash_is_reported_without_logs_or_secrets(tiny, workers):
    with Host(tiny, workers, token="hunter2-hunter2") as host:
        with pytest.raises(Error, match="Provider crashed") as caught:
            host.write(name="x", fault="crash")
        with pytest.raises(Error, match="Provider crashed"):
            host.write(name="y")
    assert "exited with status 2 during ApplyResourceChange" in str(caught.value)
    assert "panic: lost my mind over (sensitive value)" in str(caught.value)
    assert "logged-body" not in str(caught.value)


def test_a_warm_cache_answers_without_a_process_and_holds_no_credentials(tiny, workers, tmp_path):
    with Host(tiny, workers, token="first-secret", region="earth"):
        pass
    assert (
        PluginProvider("tiny", str(tiny.binary), workers, Environment.read())
        .schema("managed", "tiny_thing")
        .version
        == 1
    )
    assert len(tiny.pids) == 1

    with Host(tiny, workers, token="second-secret", region="earth"):
        pass
    assert tiny.calls("GetProviderSchema", "ValidateProviderConfig") == [
        "GetProviderSchema",
        "ValidateProviderConfig",
    ]
    files = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert len(files) == 2
    assert not any(b"-secret" in path.read_bytes() for path in files)

    with pytest.raises(Error, match="No such region"), Host(tiny, workers, region="moon"):
        pass


@pytest.mark.parametrize("change", ["damage the cache", "replace the binary", "block the cache"])
def test_a_cache_that_cannot_be_trusted_is_not_used(tiny, workers, tmp_path, monkeypatch, change):
    with Host(tiny, workers):
        pass
    (schema_index,) = (tmp_path / "cache").rglob("manual")
    if change == "damage the cache":
        schema_index.write_bytes(schema_index.read_bytes().replace(b"number", b"string"))
    elif change == "replace the binary":
        tiny.binary.write_text(tiny.binary.read_text() + "# newer\n")
    else:
        monkeypatch.setenv("XDG_CACHE_HOME", str(schema_index))
    with Host(tiny, workers) as host:
        assert host.type.attributes["size"] == NUMBER
    assert len(tiny.calls("GetProviderSchema")) == 2


def test_an_index_of_version_1_is_not_used():
    """It does not say which arguments are write-only, so the provider is asked again."""
    with pytest.raises(ValueError, match="not a schema index of this version"):
        SchemaIndex(Path(__file__).with_name("schema-index-1.txt").read_bytes())


@pytest.mark.parametrize(
    ("script", "text"),
    [
        ("echo 'no libc here' >&2; exit 3", r"exited with status 3\. Its last output:\s+no libc here"),
        ("kill -9 $$", "ended by signal 9"),
        ("echo hello; sleep 60", "not a plugin's handshake"),
        ("echo '1|4|unix|/x|grpc|'; sleep 60", "speaks plugin protocol 4"),
        ("echo '1|5|tcp|127.0.0.1:1|grpc|'; sleep 60", "not on a Unix socket"),
        (
            'echo "1|5|unix|$PLUGIN_UNIX_SOCKET_DIR/none|grpc|"; exit 1',
            "exited with status 1 during its start",
        ),
        ("sleep 60", "gave no answer in 2 seconds"),
        ('echo "bad key $MY_SECRET" >&2; exit 1', r"bad key \(sensitive value\)"),
        ("printf 'plain\\n2030/01/01 [DEBUG] sent\\nbody\\n' >&2; exit 1", r"output:\s+plain$"),
    ],
)
def test_a_provider_that_does_not_start(tiny, monkeypatch, script, text):
    monkeypatch.setenv("MY_SECRET", "open-sesame")
    monkeypatch.setenv("TRUEUP_PROVIDER_START_TIMEOUT", "2" if script == "sleep 60" else "60")
    tiny.script(f"echo $$ $PLUGIN_UNIX_SOCKET_DIR > '{tiny.folder}/self'; {script}")
    process, note = Process("tiny", str(tiny.binary), Environment.read()), tiny.folder / "self"
    wait_until(lambda: note.exists() and note.read_text())
    with pytest.raises(Error, match=text):
        Connection(process, threading.Event())
    pid, folder = note.read_text().split()
    assert not is_running(pid)
    assert not os.path.exists(folder)


def test_a_provider_outlives_the_thread_that_started_it(tiny, workers):
    host = Host(tiny, workers)
    with ThreadPoolExecutor(1) as starter:
        starter.submit(host.__enter__).result()
    try:
        assert host.write(name="late").object.value["id"] == "id-late"
    finally:
        host.provider.close()
