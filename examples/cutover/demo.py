"""Counts the bad answers that BIND gives during a cutover, under trueup and under Terraform.

Run by `make demo-cutover`. Fails unless trueup causes none, and Terraform some in each cutover.
"""

import argparse
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import botocore.session
from botocore.config import Config
from client import GOOD, TIMEOUT, asking, count_bad
from resolver import resolving

from trueup.operations.sandbox.launch import Inside, launch
from trueup.sandbox import Sandbox
from trueup.sandbox.core import OBSERVER_KEY


class Cutover(NamedTuple):
    name: str  # what the client asks for
    flags: tuple[str, ...] = ()


CUTOVERS = {
    "blue-to-green": Cutover("www.example.com"),
    "zone-replacement": Cutover("www.shop.example.com", ("-replace=aws_route53_zone.shop",)),
}
TOOLS = ("trueup", "terraform")
REGION = "us-east-1"


def measure(tool: str, folder: str, plugin_dir: str) -> Counter[str]:
    cutover = CUTOVERS[folder]
    # In the sandbox, an apply sits through a wait only if a limit is given.
    variables = {"TRUEUP_DRAIN": "5m", **os.environ, "AWS_REGION": REGION}
    with launch(Path(__file__).parent / folder, variables, throttle=False, insync_delay=0) as inside:
        aws = inside.aws
        run(inside, tool, "init", f"-plugin-dir={plugin_dir}")
        run(inside, "trueup", "apply", "-auto-approve")  # Both start from the same state.
        for edited in inside.directory.glob("*.next"):
            edited.replace(edited.with_suffix(""))
        released = follow_releases(aws)
        with (
            aws.dns_hierarchy() as root_address,
            resolving(root_address, aws.dns_port) as resolver,
            asking(resolver, cutover.name, released, longest_ttl(aws)) as outcomes,
        ):
            run(inside, tool, "apply", "-auto-approve", *cutover.flags)
        if not (released or aws.log.counts["DeleteHostedZone"]):
            sys.exit(f"{tool} did not take the old path down.")
    return outcomes


def run(inside: Inside, *command: str) -> None:
    # As a proxy, the sandbox passes nothing on.
    proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), inside.aws.url)
    variables = inside.variables | proxies | {"CHECKPOINT_DISABLE": "1", "TF_INPUT": "0"}
    result = subprocess.run(command, cwd=inside.directory, env=variables, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{result.stdout}{result.stderr}\n`{' '.join(command)}` exited with {result.returncode}.")


def follow_releases(aws: Sandbox) -> set[str]:
    """A set that gains each Elastic IP as it is released."""
    if not aws.log.counts["AllocateAddress"]:
        return set()  # EC2 takes seconds to load.
    keys = {"aws_access_key_id": OBSERVER_KEY, "aws_secret_access_key": "unused"}
    direct = Config(proxies={})
    ec2 = botocore.session.Session().create_client("ec2", REGION, endpoint_url=aws.url, config=direct, **keys)

    def held() -> set[str]:
        return {address["PublicIp"] for address in ec2.describe_addresses()["Addresses"]}

    before, released = held(), set[str]()
    aws.fault("ReleaseAddress", lambda _: released.update(before - held()), after=True, times=None)
    return released


def longest_ttl(aws: Sandbox) -> int:
    """Of the records below an apex, which are those that a cutover changes."""
    zones = aws.account.zones.values()
    return max(record.ttl or 0 for zone in zones for record in zone.records() if record.name != zone.name)


def describe(outcomes: Counter[str]) -> str:
    answered = outcomes.total() - outcomes[TIMEOUT]
    kinds = ", ".join(f"{kind}: {count}" for kind, count in sorted(outcomes.items()) if kind != GOOD)
    return f"{count_bad(outcomes)} bad answers of {answered}" + (f" ({kinds})" if kinds else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plugin-dir", required=True, type=os.path.abspath, help="holds the AWS provider")
    parser.add_argument("--tool", choices=TOOLS, help="only this one")
    parser.add_argument("--cutover", choices=CUTOVERS, help="only this one")
    options = parser.parse_args()
    if sys.platform != "linux":
        sys.exit("This needs Linux, where every address in 127.0.0.0/8 is on loopback.")
    tools = [options.tool] if options.tool else TOOLS
    folders = [options.cutover] if options.cutover else list(CUTOVERS)
    surprises = []
    for tool in tools:
        total = Counter[str]()
        for folder in folders:
            print(f"{tool}, {folder}: ", end="", flush=True)
            outcomes = measure(tool, folder, options.plugin_dir)
            print(describe(outcomes))
            total += outcomes
            if bool(count_bad(outcomes)) == (tool == "trueup"):
                surprises.append(f"{tool} caused {count_bad(outcomes)} bad answers in {folder}.")
        print(f"==== {tool}: {describe(total)}", flush=True)
    if surprises:
        sys.exit("\n".join(["Not as expected:", *surprises]))


if __name__ == "__main__":
    main()
