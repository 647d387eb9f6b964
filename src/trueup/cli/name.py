"""The name that trueup was started under. Wrappers of Terraform look for that name in its output."""

import os
import sys

from trueup import __version__

SERVED_BY = f"This terraform command is served by trueup v{__version__}."


def is_terraform() -> bool:
    """Whether it was started through a link named `terraform`."""
    return os.path.basename(sys.argv[0]) == "terraform"


def product() -> str:
    return "Terraform" if is_terraform() else "trueup"
