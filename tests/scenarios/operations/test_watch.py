"""The watch command. Its records follow a remote state's outputs, which needs no provider binary."""

import json
import re
import signal
from pathlib import Path

import pytest
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from tests.support.processes import wait_until
from tests.support.watch import between_passes
from tests.unit.state.samples import Remote

WRITE = "ChangeResourceRecordSets"
OLD, NEW, NEWER, BY_HAND = "192.0.2.1", "192.0.2.2", "192.0.2.3", "203.0.113.9"
HEAD = """
data "terraform_remote_state" "hosts" {
  backend = "local"
  config  = { path = "hosts.tfstate" }
}
locals { hosts = data.terraform_remote_state.hosts.outputs }
resource "aws_route53_zone" "main" { name = "example.com" }
"""


def record(name, values="[local.hosts.ip]", type="A", more="ttl = 60", zone="main"):
    return f"""
resource "aws_route53_record" "{name}" {{
  zone_id = aws_route53_zone.{zone}.zone_id
  name    = "{name}"
  type    = "{type}"
  records = {values}
  {more}
}}
"""


class Scene:
    def __init__(self, project, aws):
        self.project, self.aws = project, aws
        self.move(OLD)

    def move(self, ip, name="hosts", **more):
        values = {"ip": ip, "host": f"h{ip[-1]}.example.net", **more}
        outputs = {key: {"value": value, "type": "string"} for key, value in values.items()}
        state = {"version": 4, "serial": 1, "lineage": "x", "outputs": outputs, "resources": []}
        self.project.write("next", json.dumps(state)).replace(self.project.dir / f"{name}.tfstate")

    def write(self, *blocks):
        self.project.write("next", HEAD + "".join(blocks)).replace(self.project.dir / "main.tf")

    def apply(self, *blocks):
        self.write(*blocks)
        self.project.apply()
        self.aws.log.clear()

    def once(self, *flags, approve=True):
        """The exit code, and each event between the first and the last as (event, label)."""
        result = self.project.run("watch", "-passes=1", "-json", f"-auto-approve={approve}", *flags)
        assert not result.stderr
        first, *self.events, last = map(json.loads, result.stdout.splitlines())
        assert (first["event"], last["event"]) == ("started", "stopped")
        return result.code, [(e["event"], (e["address"] or "").rpartition(".")[2]) for e in self.events]

    def start(self, *flags):
        running = self.project.start("watch", "-interval=200ms", "-auto-approve", *flags)
        running.expect("started")
        return running

    def passes(self, count=2):
        """Waits for at least so many more to begin."""
        goal = self.aws.log.counts["GetHostedZone"] + count
        wait_until(lambda: self.aws.log.counts["GetHostedZone"] >= goal)

    def live(self, name, type="A"):
        return self.aws.records("example.com").get((f"{name}.example.com", type))


@pytest.fixture
def scene(project, aws):
    return Scene(project, aws)


def stop(running, number=signal.SIGTERM):
    running.send_signal(number)
    result = running.wait()
    assert (result.code, result.stderr) == (0, "")
    assert result.stdout.split()[-1] == "stopped"
    return result.stdout


def test_address_records_and_outputs_follow_and_nothing_else_does(scene, project, aws):
    scene.move(OLD, v6="2001:db8::1")
    scene.apply(
        record("a"),
        record("aaaa", "[local.hosts.v6]", "AAAA"),
        record("cname", "[local.hosts.host]", "CNAME"),
        record(
            "alias",
            "null",
            more='alias {\n name = local.hosts.host\n zone_id = "Z35SXDOTRQ7X7K"\n'
            "evaluate_target_health = false\n}",
        ),
        record("copy", "aws_route53_record.a.records"),
        record("spf", '["v=spf1 ip4:${local.hosts.ip} -all"]', "TXT"),
        'resource "terraform_data" "other" { input = local.hosts.ip }\n',
        'output "ip" { value = local.hosts.ip }\n',
    )
    scene.move(NEW, v6="2001:db8::2")

    changed = [("changed", name) for name in ("a", "aaaa", "alias", "cname", "copy", "spf")]
    assert scene.once("-max-share=75") == (2, [*changed, ("blocked", "other")])
    assert scene.events[0] | {"time": ""} == {
        "time": "",
        "event": "changed",
        "message": "",
        "address": "aws_route53_record.a",
        "name": "a.example.com",
        "type": "A",
        "before": [OLD],
        "after": [NEW],
    }
    assert scene.live("a") == scene.live("copy") == [NEW] == [project.output("ip")]
    assert (scene.live("aaaa", "AAAA"), scene.live("alias")) == (["2001:db8::2"], ["ALIAS h2.example.net."])
    assert scene.live("cname", "CNAME") == ["h2.example.net"]
    assert scene.live("spf", "TXT") == [f'"v=spf1 ip4:{NEW} -all"']
    assert "0 to add, 1 to change, 0 to destroy" in project.plan().text
    assert "trueup_promises" not in project.state()

    scene.move(NEWER, v6="2001:db8::2")
    assert len(scene.once()[1]) == 6 and scene.live("a") == [NEWER]


def test_every_type_that_holds_an_address_follows(scene, project):
    values = {
        "MX": "10 ${local.hosts.host}",
        "SRV": "1 1 443 ${local.hosts.host}",
        "PTR": "${local.hosts.host}",
        "HTTPS": "1 . ipv4hint=${local.hosts.ip}",
        "SPF": "v=spf1 ip4:${local.hosts.ip}/32 -all",
    }
    scene.apply(*(record(type.lower(), f'["{value}"]', type) for type, value in values.items()))
    scene.move(NEW)
    assert scene.once() == (0, [("changed", type.lower()) for type in sorted(values)])
    assert scene.live("mx", "MX") == ["10 h2.example.net"] and project.plan().is_empty


def test_what_it_may_not_change_is_reported_until_it_is_applied(scene, project):
    scene.move(OLD, policy="~all", token="one")
    scene.apply(
        record("a"),
        record("ns", "[local.hosts.host]", "NS"),
        record("spf", '["v=spf1 ip4:${local.hosts.ip} ${local.hosts.policy}"]', "TXT"),
        record("token", "[local.hosts.token]", "TXT"),
        'resource "terraform_data" "rule" { input = { cidr = ["${local.hosts.ip}/32"] } }\n',
        'resource "terraform_data" "second_hand" { input = aws_route53_record.a.records }\n',
        'resource "terraform_data" "excused" {\ninput = local.hosts.ip\n'
        "lifecycle { ignore_changes = all }\n}\n",
    )
    assert scene.once() == (0, [])
    scene.move(NEW, policy="+all", token="two")
    blocked = [("blocked", name) for name in ("ns", "spf", "rule", "second_hand")]
    assert scene.once() == (2, [*blocked[:2], ("changed", "a"), *blocked[2:]])
    assert scene.once() == (2, blocked)
    assert (scene.live("ns", "NS"), scene.live("token", "TXT")) == (["h1.example.net"], ['"one"'])
    project.apply()
    assert scene.once() == (0, [])


@pytest.mark.parametrize("operation", ["GetHostedZone", WRITE, "GetChange"])
def test_a_stalled_pass_gives_up_the_lock_and_a_later_one_carries_on(
    scene, project, aws, deadline_clock, operation
):
    scene.apply(record("a"))
    scene.move(NEW)
    aws.insync_delay, answer = 0.01, aws.hold(operation, after=True)
    flags = "-interval=1h", "-timeout=10m", "-auto-approve"
    running = project.start("watch", *flags, env={"TRUEUP_AWS_TIMEOUT": 3600})
    answer.wait()
    deadline_clock.advance(600)
    running.expect("ran out of time after 600s")
    scene.move(NEWER)
    code, events = scene.once()
    assert (code, events[-1]) == (0, ("changed", "a"))
    state = project.state()
    answer.release()
    stop(running)
    assert project.state() == state and not list(project.dir.glob("*.journal"))
    assert scene.live("a") == [NEWER] and project.plan().is_empty


def test_it_serves_its_health_and_metrics_and_logs_that_errors_have_ended(
    scene, project, aws, deadline_clock
):
    def get(path):
        reply = urllib3.request("GET", url + path, retries=False, timeout=120)
        return reply.status, reply.data.decode()

    def metrics():
        samples = (s for family in text_string_to_metric_families(get("/metrics")[1]) for s in family.samples)
        return {(s.name.removeprefix("trueup_watch_"), *s.labels.values()): s.value for s in samples}

    scene.apply(record("a"), record("b"))
    aws.put("example.com", "b.example.com", "A", BY_HAND)
    scene.move(NEW)
    running = scene.start("-listen=127.0.0.1:0", "-timeout=10m")
    running.expect("changed")
    url = re.search(r"http://\S+", running.output)[0]
    assert (get("/healthz"), get("/")[0]) == ((200, "ok\n"), 404)
    found = metrics()
    assert (found["changes_total",], found["events", "edited"], found["passes_total", "error"]) == (1, 1, 0)
    assert found["last_success_timestamp_seconds",] > 0 and "example" not in get("/metrics")[1]
    assert "Cannot listen" in project.run("watch", f"-listen={url.removeprefix('http://')}").text

    aws.deny("GetHostedZone")
    running.expect("AccessDenied")
    assert get("/healthz")[0] == 503 and metrics()["passes_total", "error"] > 0
    aws.clear_faults()
    running.expect("resumed")
    assert get("/healthz")[0] == 200
    with between_passes(project):
        running.expect("locked")
        deadline_clock.advance(601)
        assert get("/healthz") == (503, "No pass has succeeded for 600.2s.\n")
    wait_until(lambda: get("/healthz")[0] == 200)
    assert stop(running).count("resumed") == 1


def test_a_pass_with_nothing_to_do_reads_the_zone_once_and_writes_no_state(scene, project, aws):
    scene.apply(record("a"), record("b"))
    before = project.state()
    assert scene.once() == (0, [])
    assert aws.log.counts == {"GetHostedZone": 1, "ListResourceRecordSets": 1}
    assert project.state() == before


def test_without_approval_it_only_reports(scene, project, aws):
    scene.apply(record("a"))
    before = project.state()
    scene.move(NEW)
    assert scene.once(approve=False) == (2, [("pending", "a")])
    assert not aws.log.writes and project.state() == before
    assert scene.once() == (0, [("changed", "a")])
    assert project.plan().is_empty


@pytest.mark.parametrize(
    "edited",
    [
        record("b", more="ttl = 5"),
        record("b", '["198.51.100.1"]'),
        record("b", '[local.hosts.ip, "198.51.100.1"]'),
        record("b", "[local.hosts.nothing]"),
        record("b").replace('name    = "b"', 'name = "other"'),
        record("c").replace('name    = "c"', 'name = "b"')
        + "moved {\n from = aws_route53_record.b\n to = aws_route53_record.c\n}\n",
        "",
    ],
    ids=["ttl", "value", "member", "mistake", "name", "moved", "removed"],
)
def test_an_unapplied_edit_is_reported_and_never_published(scene, project, aws, edited):
    scene.apply(record("a"), record("b"), 'output "ip" { value = local.hosts.ip }\n')
    scene.write(record("a"), edited, record("new"), 'output "ip" { value = "edited ${local.hosts.ip}" }\n')
    scene.move(NEW)
    assert scene.once() == (2, [("unapplied", "b"), ("changed", "a")])
    assert aws.records("example.com", apex=False) == {
        ("a.example.com", "A"): [NEW],
        ("b.example.com", "A"): [OLD],
    }
    assert [r["name"] for r in project.state()["resources"] if "record" in r["type"]] == ["a", "b"]
    assert project.output("ip") == OLD


def test_an_unapplied_edit_of_a_data_source_is_not_published(scene, project):
    scene.apply(record("a"))
    scene.move(NEW, "others")
    project.write("main.tf", HEAD.replace("hosts.tfstate", "others.tfstate") + record("a"))
    assert scene.once() == (2, [("unapplied", "hosts")])
    assert scene.live("a") == [OLD]


@pytest.mark.parametrize("value", [BY_HAND, OLD])
def test_a_colleagues_apply_is_not_reverted(scene, value):
    scene.apply(record("a"))
    scene.apply(record("a", f'["{value}"]'))
    scene.write(record("a"))
    scene.move(NEW)
    assert scene.once() == (2, [("unapplied", "a")])
    assert scene.live("a") == [value]


def test_an_edit_by_hand_stays_and_the_record_follows_again_once_that_is_undone(scene, project, aws):
    scene.apply(record("a"), record("b"), record("c"))
    aws.put("example.com", "b.example.com", "A", BY_HAND, ttl=60)
    aws.delete("example.com", "c.example.com", "A")
    scene.move(NEW)
    assert scene.once() == (2, [("edited", "b"), ("edited", "c"), ("changed", "a")])
    assert (scene.events[0]["before"], scene.events[0]["after"]) == ([OLD], [BY_HAND])
    assert scene.once() == (2, [("edited", "b"), ("edited", "c")])
    assert (scene.live("b"), scene.live("c")) == ([BY_HAND], None)

    aws.put("example.com", "b.example.com", "A", OLD, ttl=60)
    assert scene.once() == (2, [("edited", "c"), ("changed", "b")])
    project.apply()
    assert "trueup_promises" not in project.state()


def test_an_edit_by_hand_during_the_pass_is_not_overwritten(scene, aws):
    scene.apply(record("a"))
    scene.move(NEW)
    aws.fault(WRITE, lambda _: aws.put("example.com", "a.example.com", "A", BY_HAND, ttl=60))
    assert scene.once() == (1, [("error", "a")])
    assert scene.once() == (2, [("edited", "a")])
    assert scene.live("a") == [BY_HAND]


def test_a_change_of_more_than_the_address_is_left_to_an_apply(scene):
    scene.apply(record("a", more=f'ttl = local.hosts.ip == "{OLD}" ? 60 : 5'), record("b"))
    scene.move(NEW)
    assert scene.once() == (2, [("blocked", "a"), ("changed", "b")])
    assert scene.once() == (2, [("blocked", "a")])


def test_one_invalid_value_does_not_stop_the_others(scene):
    scene.move(OLD, other=OLD)
    scene.apply(record("a", "[local.hosts.other]"), record("b"))
    scene.move(NEW, other="nonsense")
    assert scene.once() == (1, [("error", "a"), ("changed", "b")])
    scene.move(NEW, other=NEWER)
    assert scene.once() == (0, [("changed", "a")])


def test_a_write_that_failed_beside_one_that_did_not_is_made_later(scene, project, aws):
    second = 'resource "aws_route53_zone" "second" { name = "example.org" }\n'
    scene.apply(second, record("a"), record("b", zone="second"))
    scene.move(NEW)
    id = aws.zone_id("example.org")
    aws.fault(WRITE, "AccessDenied", times=None, match=lambda request: id in request.path)
    assert scene.once() == (1, [("changed", "a"), ("error", "b")])
    aws.clear_faults()
    scene.move(NEWER)
    assert scene.once() == (0, [("changed", "a"), ("changed", "b")])
    assert project.plan().is_empty


def test_a_watch_that_is_killed_as_it_writes_carries_on(scene, project, aws):
    scene.apply(record("a"))
    running = scene.start()
    aws.fault(WRITE, lambda _: running.send_signal(signal.SIGKILL), after=True)
    scene.move(NEW)
    assert running.wait().code == -signal.SIGKILL
    scene.move(NEWER)
    assert scene.once() == (0, [("recovered", ""), ("changed", "a")])
    assert scene.events[1]["before"] == [NEW] and project.plan().is_empty


def test_too_large_a_share_of_a_zone_stops_all_writing(scene, project, aws):
    scene.apply(*(record(f"r{number}") for number in range(6)))
    scene.move(NEW)
    for flags in ([], ["-max-share=74"]):
        code, events = scene.once(*flags)
        assert (code, [kind for kind, _ in events]) == (2, ["limit", *["pending"] * 6])
        assert "6 of the 8 record sets in example.com, and the limit is 5" in scene.events[0]["message"]
    assert not aws.log.writes
    assert scene.once("-max-share=75")[0] == 0
    assert aws.log.counts[WRITE] == 1 and project.plan().is_empty


def test_a_sensitive_value_is_not_logged(scene):
    scene.apply(record("a", "[sensitive(local.hosts.ip)]"))
    scene.move(NEW)
    assert scene.once() == (0, [("changed", "a")])
    assert "192.0.2" not in json.dumps(scene.events) and scene.live("a") == [NEW]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_lock_is_free_between_passes_and_a_signal_ends_the_wait(scene, project, aws, number):
    scene.apply(record("a"))
    scene.move(NEW)
    running = project.start("watch", "-interval=1h", "-auto-approve")
    running.expect(f"changed   a.example.com A (aws_route53_record.a): {OLD} -> {NEW}\n")
    assert project.plan().is_empty
    assert len(stop(running, number).splitlines()) == 3


def test_a_signal_during_a_write_leaves_the_state_true(scene, project, aws):
    scene.apply(record("a"))
    aws.insync_delay = 3600
    running = scene.start()
    scene.move(NEW)
    wait_until(lambda: aws.log.counts["GetChange"])
    assert f"{OLD} -> {NEW}" in stop(running)
    assert project.plan("-refresh=false").is_empty


def test_it_outlasts_a_busy_lock_throttling_expired_credentials_and_a_broken_file(scene, project, aws):
    scene.apply('provider "aws" { max_retries = 1 }\n', record("a"))
    with between_passes(project):
        running = scene.start()
        running.expect("locked")
        scene.move(NEW)
        assert not aws.log.requests
    running.expect(f"{OLD} -> {NEW}")

    for code, (before, after) in {"Throttling": (NEW, NEWER), "ExpiredToken": (NEWER, OLD)}.items():
        aws.fault("*", code, times=None)
        running.expect(code)
        scene.move(after)
        aws.clear_faults()
        running.expect(f"{before} -> {after}")

    project.write("broken.tf", "resource {")
    running.expect("broken.tf line 1")
    scene.move(BY_HAND)
    running.expect(f"{OLD} -> {BY_HAND}")
    scene.passes()
    log = stop(running)
    assert (log.count("locked  "), log.count("broken.tf"), log.count("changed")) == (1, 1, 4)


def test_it_takes_up_a_configuration_once_that_is_applied(scene, project):
    scene.apply(record("a"))
    running = scene.start()
    scene.write(record("a", more="ttl = 5"), record("b"))
    running.expect("unapplied")
    with between_passes(project):
        running.send_signal(signal.SIGSTOP)  # or it might have the lock whenever the apply asks
    project.apply()
    running.send_signal(signal.SIGCONT)
    scene.move(NEW)
    running.expect("b.example.com A (aws_route53_record.b)")
    assert stop(running).count(f"{OLD} -> {NEW}") == 2


def test_a_lock_that_it_could_not_release_does_not_shut_it_out(scene, project, aws):
    remote = Remote(aws)
    settings = 'bucket = "states"\nkey = "dns.tfstate"\nuse_lockfile = true\nuse_path_style = true'
    project.write("backend.tf", f'terraform {{\nbackend "s3" {{\n{settings}\n}}\n}}\n')
    scene.write(record("a"))
    assert project.run("init").code == 0
    scene.apply(record("a"))
    aws.fault("DeleteObject", "ExpiredToken", times=None)
    running = scene.start()
    running.expect("Error releasing the state lock")
    aws.clear_faults()
    scene.move(NEW)
    running.expect(f"{OLD} -> {NEW}")
    project.write("backend.tf", "")
    running.expect("The backend block has changed")
    stop(running)
    assert not remote.locks()


@pytest.mark.parametrize(
    ("flags", "env", "text"),
    [
        (["-interval=0"], {}, "-interval must be more than 0"),
        (["-timeout=0"], {}, "-timeout must be more than 0"),
        (["-listen=9153"], {}, "not an IP address and a port"),
        (["-listen=127.0.0.1:70000"], {}, "not an IP address and a port"),
        (["-max-share=101"], {}, "-max-share"),
        ([], {"TRUEUP_NATIVE": "0"}, "Unset TRUEUP_NATIVE"),
        ([], {}, "No configuration files"),
    ],
)
def test_what_cannot_start_says_why(project, flags, env, text):
    result = project.run("watch", *flags, env=env)
    assert result.code == 1 and text in result.text


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="it reads /proc")
@pytest.mark.thorough
def test_memory_threads_and_files_stay_flat(scene, aws):
    def use():
        status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
        return int(status["VmRSS"].split()[0]), int(status["Threads"]), len(list((process / "fd").iterdir()))

    def changes(count):
        for number in range(count):
            scene.move(ip := (NEW, OLD)[number % 2], **large)
            wait_until(lambda: scene.live("r0") == [ip])

    large = {f"output{number}": f"{number:0200}" for number in range(500)}  # what is read of it is remembered
    scene.apply(*(record(f"r{number}") for number in range(10)))
    running = scene.start("-interval=1ms", "-max-share=100")
    process = Path(f"/proc/{running.pid}")
    changes(10)
    early = use()
    changes(40)
    kilobytes, threads, files = (b - a for a, b in zip(early, use(), strict=True))
    assert kilobytes < 1500 and threads < 8 and files < 8
    stop(running)
