"""`providers lock` writes the lock file for the whole team, and installs nothing."""

import pytest

from tests.support.project import ok, refused
from tests.support.registry import Registry, zipped
from tests.support.route53 import ZONE
from trueup.install.providers.packages import PLATFORM

LOCK = ".terraform.lock.hcl"
HOST = "registry.terraform.io"
PLATFORMS = (PLATFORM, "windows_arm64")
BOTH = [f"-platform={platform}" for platform in PLATFORMS]
REQUIRED = f"""
terraform {{
  required_providers {{
    aws   = {{ source = "{HOST}/hashicorp/aws", version = "~> 5.0" }}
    thing = {{ source = "{HOST}/org/thing" }}
  }}
}}
"""


@pytest.fixture
def registry(project):
    registry = Registry()
    for platform in PLATFORMS:
        for source, version in [
            ("hashicorp/aws", "5.1.0"),
            ("hashicorp/aws", "6.0.0"),
            ("org/thing", "1.0.0"),
        ]:
            registry.add_provider(source, version, platform=platform)
    project.env["TF_CLI_CONFIG_FILE"] = project.write("../cli.tfrc", registry.cli_config(HOST))
    project.write("main.tf", REQUIRED + ZONE)
    yield registry
    registry.close()


def entries(project):
    return (project.dir / LOCK).read_text().partition("\n\n")[2]


def mirror(project):
    for source in ("hashicorp/aws", "org/thing"):
        for platform in PLATFORMS:
            stem = f"terraform-provider-{source.split('/')[1]}"
            path = project.write(f"mirror/{HOST}/{source}/{stem}_5.2.0_{platform}.zip", "")
            path.write_bytes(zipped({stem: platform}))
    return "-fs-mirror=mirror"


@pytest.mark.real
@pytest.mark.parametrize("place", ["registry", "mirror"])
def test_the_lock_file_is_terraforms(project, terraform, registry, place):
    terraform.env = project.env
    flags = [*BOTH, mirror(project)] if place == "mirror" else BOTH
    ok(project, "providers", "lock", *flags)
    assert not (project.dir / ".terraform").exists()
    ours = entries(project)
    assert ours.count('"h1:') == 4
    (project.dir / LOCK).unlink()
    ok(terraform, "providers", "lock", *flags)
    assert entries(project) == ours
    assert "needs no change" in ok(project, "providers", "lock", *flags)


def test_a_platform_is_added_to_the_locked_version_of_the_named_provider(project, registry):
    ok(project, "providers", "lock")
    before = set(entries(project).splitlines())
    registry.add_provider("hashicorp/aws", "5.9.0", platform=PLATFORMS[1])
    assert "aws 5.1.0 for windows_arm64" in ok(project, "providers", "lock", BOTH[1], "hashicorp/aws")
    assert before < set(entries(project).splitlines())
    assert entries(project).count('"h1:') == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-platform=plan9_386"], "has no package for plan9_386"),
        (["-platform=linux"], "is not OS_ARCH"),
        (["org/other"], "does not require"),
        (["-fs-mirror=none"], "has no org/thing"),
        (["-fs-mirror=a", "-net-mirror=b"], "not both"),
    ],
)
def test_a_failure_writes_nothing(project, registry, arguments, cause):
    assert cause in refused(project, "providers", "lock", *arguments)
    assert not (project.dir / LOCK).exists()
