"""Looks for the object of a host name in an account."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from trueup.aws.auth.account import Account, calling, partition_of
from trueup.aws.auth.errors import error_code
from trueup.aws.inventory.hosts import AwsHost
from trueup.aws.inventory.listings import LISTINGS, Listing, enabled_regions
from trueup.concurrency import attempt
from trueup.diagnostics import Error

# These can be in any region, though their names give none.
_IN_ANY_REGION = {"environment": "elasticbeanstalk", "mail_identity": "ses", "certificate": "acm"}
_BUCKET_NAME = re.compile(r"[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]").fullmatch


class Inventory:
    """Each listing is read once, when it is first needed."""

    def __init__(self) -> None:
        self._listed = cache(_read)
        self._bucket = cache(_find_bucket)

    def find(self, host: AwsHost, account: Account) -> str | Error | None:
        """The object in words, such as "instance i-1". An error if it may be where that could not be read.

        An address with no region is looked for in the account's own.
        """
        if host.region and partition_of(host.region) != account.partition:
            return Error("The target is in another partition", "It is in another partition of AWS.")
        if host.kind == "bucket":
            return self._bucket(account, host.keys[0])
        failure = None
        try:
            for region in self._regions(host, account):
                for listing in LISTINGS[host.kind]:
                    listed = self._listed(listing, account, region)
                    if isinstance(listed, Error):
                        failure = failure or listed
                    elif label := next(filter(None, map(listed.get, host.keys)), None):
                        return label
                if failure and region != account.region:
                    break  # what is denied in one more region is most often denied in all
        except Error as error:
            return failure or error
        return failure

    def _regions(self, host: AwsHost, account: Account) -> Iterator[str]:
        """The likely ones come first, so that the others are seldom read."""
        yield host.region or account.region
        if host.region or host.kind not in _IN_ANY_REGION:
            return
        if account.partition == "aws":
            yield "us-east-1"  # where CloudFront's certificates must be
        enabled = self._listed(enabled_regions, account, account.region)
        if isinstance(enabled, Error):
            raise enabled
        offered = account.regions_with(_IN_ANY_REGION[host.kind])
        yield from sorted(enabled.keys() & offered)


def is_aws(account: Account, service: str) -> bool:
    """False where a custom endpoint serves it."""
    return ".amazonaws." in account.client(service).meta.endpoint_url


def is_prefix_free(account: Account, region: str, prefix: str) -> bool:
    """Whether anyone may make a Beanstalk environment with that name."""
    with calling(f"ask whether an environment's name is free in {region}"):
        reply = account.client("elasticbeanstalk", region).check_dns_availability(CNAMEPrefix=prefix)
    return bool(reply["Available"])


def _read(listing: Listing, account: Account, region: str) -> dict[str, str] | Error:
    return attempt(lambda: dict(listing(account, region)))


def _find_bucket(account: Account, name: str) -> str | Error | None:
    return attempt(lambda: _head_bucket(account, name))


def _head_bucket(account: Account, name: str) -> str | None:
    """S3 says that no bucket has a name to anyone, whatever their permissions."""
    from botocore.exceptions import ClientError

    if not _BUCKET_NAME(name):
        raise Error("No bucket can have this name", "The record's name is not that of one bucket.")
    if is_aws(account, "route53") and not is_aws(account, "s3"):
        raise Error("S3 has a custom endpoint", "S3 has a custom endpoint, which lacks AWS's buckets.")
    with calling("look for the bucket"):
        try:
            account.client("s3", by_path=True).head_bucket(Bucket=name)
        except ClientError as refusal:
            if error_code(refusal) in ("404", "NoSuchBucket"):
                return None
            raise
    return f"bucket {name}"
