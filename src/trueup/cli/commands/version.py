"""The version command. It does without click, which takes longer to import than this may run."""

import os
import sys

from trueup import TERRAFORM_LEVEL, __version__
from trueup.cli.name import SERVED_BY, is_terraform

_MACHINES = {"x86_64": "amd64", "aarch64": "arm64", "i686": "386"}


def version(arguments: list[str]) -> int:
    flags = {argument.lstrip("-") for argument in arguments}
    machine = os.uname().machine
    platform = f"{sys.platform}_{_MACHINES.get(machine, machine)}"
    if flags & {"h", "help"}:
        print("Usage: trueup version [-json]\n\n  Print the version, and the Terraform release it follows.")
    elif unknown := flags - {"json", "no-color"}:
        from trueup.diagnostics import Error

        raise Error("Unknown option", f'"trueup version" takes only -json, not "{min(unknown)}".')
    elif "json" in flags:
        import json

        from trueup.install.providers.lockfile import read_lock

        document = {
            "format_version": "1.0",
            "trueup_version": __version__,
            "terraform_version": TERRAFORM_LEVEL,
            "platform": platform,
            "provider_selections": {str(source): lock.version for source, lock in read_lock(".").items()},
            "terraform_outdated": False,
        }
        print(json.dumps(document, indent=2))
    elif is_terraform():
        from trueup.install.providers.lockfile import read_lock

        providers = (
            f"+ provider {source} v{lock.version}" for source, lock in sorted(read_lock(".").items())
        )
        print(f"Terraform v{TERRAFORM_LEVEL}", f"on {platform}", *providers, "", SERVED_BY, sep="\n")
    else:
        print(f"trueup v{__version__}\non {platform}\nfollows Terraform v{TERRAFORM_LEVEL}")
    return 0
