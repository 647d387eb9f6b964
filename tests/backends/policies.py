"""What a team's access rules, or its store, may refuse. The real Terraform applies under each of them."""

from collections.abc import Callable
from typing import NamedTuple

from tests.backends.proxy import Reply

BUCKET, KEY = "states", "dns.tfstate"
STATE, LOCK_FILE = f"/{BUCKET}/{KEY}", f"/{BUCKET}/{KEY}.tflock"


class Policy(NamedTuple):
    refusal: Callable  # gives None for a request that is allowed
    takes_journal: bool = True


UNRESTRICTED = Policy(lambda request: None)


def s3_error(status, code):
    body = f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode()
    return Reply(status, body, [("Content-Type", "application/xml"), ("x-amz-request-id", "1")])


def _iam(beside=(), prefixes=None):
    """Terraform's documented permissions, with the methods of `beside` on the bucket's other objects."""

    def is_allowed(request):
        if request.headers["X-Amz-Target"]:
            return request.kind.split()[0] in ("DescribeTable", "GetItem", "PutItem", "DeleteItem")
        if "list-type" in request.query:
            return prefixes is None or request.query.get("prefix") in prefixes
        own = {STATE: ("GET", "HEAD", "PUT"), LOCK_FILE: ("GET", "PUT", "DELETE")}
        return request.method in own.get(request.path, beside)

    return lambda request: None if is_allowed(request) else s3_error(403, "AccessDenied")


def _wants_content_md5(request):
    if "delete" in request.query and not request.headers["Content-MD5"]:
        return s3_error(400, "MissingContentMD5")
    return None


def _writes_state(request):
    """A team's token with the permissions to read and write state and to lock, and no others."""
    if request.method == "GET" or request.path.endswith(("/lock", "/unlock", "/state-versions")):
        return None
    return Reply(404, b'{"errors": [{"status": "404", "title": "not found"}]}')


S3_POLICIES = {
    "no-delete": Policy(_iam(beside=("GET", "PUT"))),
    "state-only": Policy(_iam(), takes_journal=False),
    "state-only-listing-by-prefix": Policy(_iam(prefixes=(KEY, "env:/")), takes_journal=False),
    "read-only-beside": Policy(_iam(beside=("GET",)), takes_journal=False),
    "write-only-beside": Policy(_iam(beside=("PUT",)), takes_journal=False),
    "no-listing": Policy(_iam(beside=("GET", "PUT", "DELETE"), prefixes=("env:/",)), takes_journal=False),
    "wants-content-md5": Policy(_wants_content_md5),
}
HCP_POLICIES = {"writes-state": Policy(_writes_state)}
