"""Install the real Terraform, OpenTofu and providers from conda-forge, once, in the user's cache.

Prints the folder that holds them. Name some sets (`current`, `old`, `oldest`) to install only those.
"""

import asyncio
import fcntl
import os
import shlex
import sys
from pathlib import Path

SETS = {
    "current": [
        "terraform ==1.15.5",
        "opentofu",
        "terraform-provider-aws ==6.46.0",
        "terraform-provider-local",
        "terraform-provider-null",
        "terraform-provider-random",
        "terraform-provider-tls",
    ],
    # Writes old states, and predates 5.83, which learned that a restart moves an address.
    "old": ["terraform-provider-aws ==5.58.0"],
    # aws predates AWS_ENDPOINT_URL, and template gRPC reflection.
    "oldest": [
        "terraform-provider-aws ==3.74.1",
        "terraform-provider-external",
        "terraform-provider-template ==2.2.0",
    ],
}


def root() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("TRUEUP_TOOLS") or cache / "trueup-tools").absolute()


def is_installed(name: str) -> bool:
    stamp = root() / name / "installed"
    return stamp.exists() and stamp.read_text().splitlines() == SETS[name]


async def install(name: str) -> None:
    import rattler

    print(f"Installing {', '.join(SETS[name])}", file=sys.stderr)
    records = await rattler.solve(
        ["conda-forge"], SETS[name], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(
        records, root() / name, cache_dir=root() / "packages", show_progress=sys.stderr.isatty()
    )
    write_launchers(root() / name)
    (root() / name / "installed").write_text("\n".join(SETS[name]))


def write_launchers(prefix: Path) -> None:
    """A folder for `init -plugin-dir` under each registry's name, with a script in each provider's place.

    Terraform hashes a provider on every command, and the one for AWS is over a gigabyte. Much of its
    start is garbage collection.
    """
    packages = prefix / "plugins" / "registry.terraform.io"
    binaries = {path.relative_to(packages): path for path in packages.glob("*/*/*/*/terraform-provider-*")}
    for path in prefix.glob("bin/terraform-provider-*_v*"):  # where the oldest packages put theirs
        name, version = path.name.removeprefix("terraform-provider-").split("_")[:2]
        (platform,) = {place.parent.name for place in binaries}
        binaries[Path("hashicorp", name, version.removeprefix("v"), platform, path.name)] = path
    for place, binary in binaries.items():
        for tool, host in (("terraform", "registry.terraform.io"), ("tofu", "registry.opentofu.org")):
            launcher = prefix / f"{tool}-plugins" / host / place
            launcher.parent.mkdir(parents=True, exist_ok=True)
            launcher.write_text(f'#!/bin/sh\nGOGC=400 exec {shlex.quote(str(binary))} "$@"\n')
            launcher.chmod(0o755)


def main(names: list[str]) -> None:
    if unknown := set(names) - set(SETS):
        sys.exit(f"No such set: {', '.join(sorted(unknown))}. Choose from: {', '.join(SETS)}.")
    root().mkdir(parents=True, exist_ok=True)
    with open(root() / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for name in names or SETS:
            if not is_installed(name):
                asyncio.run(install(name))
    print(root(), flush=True)
    os._exit(0)  # rattler's threads can abort the interpreter while it shuts down.


if __name__ == "__main__":
    main(sys.argv[1:])
