"""Draws the README's picture, docs/plan.svg, from a real plan in the sandbox. `make picture` runs it."""

from __future__ import annotations

import contextlib
import os
import pty
import re
import subprocess
import sys
import tempfile
from io import StringIO
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

PICTURE = Path(__file__).parent.parent / "docs" / "plan.svg"
COMMAND = "trueup plan -format=dns"
WIDTH = 100
CONFIGURATION = """\
variable "live" {}
variable "address" {}

resource "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_record" "server" {
  for_each = { (var.live) = var.address }
  zone_id  = aws_route53_zone.main.zone_id
  name     = each.key
  type     = "A"
  ttl      = 300
  records  = [each.value]
}

resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "www"
  type    = "CNAME"
  ttl     = 300
  records = ["${var.live}.example.com"]
}
"""
SCRIPT = f"""\
TF_VAR_live=blue TF_VAR_address=192.0.2.10 trueup apply -auto-approve >/dev/null
echo '$ {COMMAND}'
TF_VAR_live=green TF_VAR_address=192.0.2.20 {COMMAND} 2>/dev/null
"""


def terminal_output(folder: str) -> str:
    """trueup uses colour only on a terminal."""
    screen, terminal = pty.openpty()
    environment = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", "HOME": folder, "TERM": "xterm"}
    command = ["trueup", "sandbox", folder, "--", "sh", "-ec", SCRIPT]
    subprocess.run(command, stdout=terminal, env=environment, check=True)
    os.close(terminal)
    output = b""
    with contextlib.suppress(OSError):  # Linux ends a closed terminal with an error.
        while chunk := os.read(screen, 4096):
            output += chunk
    os.close(screen)
    return output.decode().replace("\r\n", "\n")


def svg(output: str) -> str:
    console = Console(file=StringIO(), record=True, width=WIDTH)
    console.print(Text.from_ansi(output[output.index(f"$ {COMMAND}") :].rstrip()))
    drawn = console.export_svg(title="", theme=MONOKAI, unique_id="plan")
    # Without these, the picture fetches nothing.
    return re.sub(r"\s*@font-face \{.*?\}", "", drawn, flags=re.DOTALL)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.tf").write_text(CONFIGURATION, encoding="utf-8")
        PICTURE.write_text(svg(terminal_output(folder)), encoding="utf-8")
