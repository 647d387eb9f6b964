"""Where scripts/tools.py put the real binaries."""

import shutil

import pytest

from scripts import tools as installer

_ROOT = installer.root()  # Read before the suite moves XDG_CACHE_HOME.


def _installed(name):
    if not (_ROOT / name / "installed").exists():
        pytest.fail("The real binaries are not installed. Run `make tools`.", pytrace=False)
    return _ROOT / name


def terraform():
    return _installed("current") / "bin" / "terraform"


def tofu():
    return _installed("current") / "bin" / "tofu"


def nsd():
    return shutil.which("nsd") or _installed("nsd") / "nsd"


def named():
    return shutil.which("named") or _installed("named") / "named"


def seaweedfs():
    return _installed("s3") / "bin" / "weed"


def openssh(program):
    return _installed("ssh") / "bin" / program


def wrapper(name):
    """The library of nss_wrapper or uid_wrapper."""
    return next(_installed("wrappers").glob(f"usr/lib/*/lib{name}_wrapper.so"))


def plugins():
    """For `init -plugin-dir`: aws 6.46, local, null, random and tls, under registry.terraform.io."""
    return _installed("current") / "terraform-plugins"


def tofu_plugins():
    """The same under registry.opentofu.org."""
    return _installed("current") / "tofu-plugins"


def old_plugins():
    """aws 5.58 alone."""
    return _installed("old") / "terraform-plugins"


def oldest_plugins():
    """aws 3.74, external and template."""
    return _installed("oldest") / "terraform-plugins"


def provider(name):
    """The binary itself, where the folders above hold a script that starts it."""
    (binary,) = _installed("current").glob(f"plugins/*/hashicorp/{name}/*/*/terraform-provider-*")
    return binary
