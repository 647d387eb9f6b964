"""`trueup_caches` in a state. Its keys are part of the format."""

import json
from pathlib import Path

import pytest

from tests.support.project import refused
from tests.support.route53 import apply, live, record, write

VERSION_1 = (Path(__file__).parent / "fixtures" / "0.3.0" / "caches.json").read_text()
HOSTS = {name: record(name, name, "A", "192.0.2.1") for name in ("old", "hush", "mail", "store")}


def shop(host):
    return record("shop", "shop", "CNAME", host, ttl=1)


def store(project, caches):
    project.write("terraform.tfstate", json.dumps(project.state() | {"trueup_caches": caches}))


def test_version_1_is_kept_to(project, aws):
    apply(project, aws, *HOSTS.values(), shop("store.example.com"))
    store(project, json.loads(VERSION_1.replace("ZFIXTURE", aws.zone_id("example.com"))))

    def without(name, host="store.example.com"):
        write(project, *(block for other, block in HOSTS.items() if other != name), shop(host))
        result = project.run("apply", "-auto-approve", "-drain=5m")
        assert f"{name} A" in live(aws)
        return result.code, result.text.partition("Apply again after ")[2][:11].strip()

    assert without("old") == (0, "2100-01-01")
    assert without("hush") == (0, "a sensitive")
    assert without("mail")[0] == 2
    assert without("store", "example.net") == (2, "2100-01-02")
    assert "zone ZGONE" not in project.state()["trueup_caches"]["expiries"]


@pytest.mark.parametrize(("caches", "message"), [({"version": 2}, "newer trueup"), ([], "Remove that field")])
def test_a_later_version_or_damage_is_named_before_any_change(project, aws, caches, message):
    apply(project, aws)
    store(project, caches)
    write(project, HOSTS["old"])
    assert message in refused(project, "apply", "-auto-approve") and not live(aws)
