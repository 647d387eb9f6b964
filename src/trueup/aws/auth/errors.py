"""botocore's exceptions, as errors that name the cause and the way out."""

from __future__ import annotations

import re
from typing import Any

from trueup.diagnostics import Error
from trueup.values.text import one_line

EXPIRED = frozenset({"ExpiredToken", "ExpiredTokenException", "RequestExpired", "TokenRefreshRequired"})
DENIED = frozenset({"AccessDenied", "AccessDeniedException", "UnauthorizedOperation", "403"})
UNREADABLE = "UnreadableReply"  # our own code, for a reply that AWS did not give
_INVALID = frozenset(
    {
        "AuthFailure",
        "InvalidAccessKeyId",
        "InvalidClientTokenId",
        "InvalidToken",
        "SignatureDoesNotMatch",
        "UnrecognizedClientException",
    }
)
# IAM knows every other call by its own name.
_IAM_ACTIONS = {
    "s3:HeadBucket": "s3:ListBucket",
    "s3:HeadObject": "s3:GetObject",
    "s3:ListObjectsV2": "s3:ListBucket",
}


class Denied(Error):
    """IAM does not allow the request."""


def note_iam_action(model: Any, parsed: dict[str, Any], **_: Any) -> None:
    """For botocore's `after-call`, as its exceptions do not say which service refused."""
    if "Error" in parsed:
        action = f"{model.service_model.signing_name}:{model.name}"
        parsed["Error"]["IamAction"] = _IAM_ACTIONS.get(action, action)


def error_code(exception: BaseException) -> str:
    """AWS's name for a refusal; empty where no answer came."""
    return _said(exception, "Code")


def error_message(exception: BaseException) -> str:
    return _said(exception, "Message")


def _said(exception: BaseException, part: str) -> str:
    """Fit to print: a refusal may quote whatever anyone has put in the account."""
    response = getattr(exception, "response", None)
    return one_line(str(response.get("Error", {}).get(part) or "")) if isinstance(response, dict) else ""


def no_credentials() -> Error:
    return Error(
        "No AWS credentials found",
        "None are in the configuration, the environment, the shared files or this machine's role.\n"
        "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. "
        "To try trueup with no account, use `trueup sandbox`.",
    )


def explain(exception: Exception, action: str) -> Error:
    """`action` completes "Could not ...", as in "list the hosted zones"."""
    from botocore import exceptions

    if isinstance(exception, Error):
        return exception
    if isinstance(exception, exceptions.NoCredentialsError):
        return no_credentials()
    failed = f"Could not {action}"
    if isinstance(exception, exceptions.ClientError):
        return _refusal(exception, failed)
    if isinstance(exception, exceptions.ConfigParseError):
        return Error("Invalid AWS settings", f"{failed}: {exception.kwargs['path']} is not a valid INI file.")
    # A proxy's address may hold a password.
    cause = re.sub(r"//[^/\s]*@", "//", str(exception)).rstrip(".")
    if isinstance(exception, exceptions.ConnectionError | exceptions.HTTPClientError):
        return Error(
            "Cannot reach AWS", f"{failed}: {cause}.\nCheck the network, the proxy and any custom endpoint."
        )
    if isinstance(exception, exceptions.ProfileNotFound):
        return Error(
            "Unknown AWS profile", f"{cause}.\nCheck `profile` and AWS_PROFILE against the shared files."
        )
    if isinstance(exception, exceptions.SSOError | exceptions.TokenRetrievalError):
        return Error("AWS credentials have expired", f"{failed}: {cause}.\nRun `aws sso login`.")
    if isinstance(exception, exceptions.LoginError):
        return Error("AWS login failed", f"{failed}: {cause}.\nRun `aws login`.")
    return Error("AWS request failed", f"{failed}: {cause}.")


def _refusal(exception: Exception, failed: str) -> Error:
    code = error_code(exception)
    # These messages can quote the signed request, session token included, so they are left out.
    if code in _INVALID:
        return Error(
            "AWS rejected the credentials",
            f"{failed}: {code}.\nCheck the keys or the profile in use, and this machine's clock.",
        )
    if code in EXPIRED:
        return Error("AWS credentials have expired", f"{failed}: {code}.\nRenew them and run this again.")
    message = error_message(exception).rstrip(".") or "no reason given"
    if code == UNREADABLE:
        return Error(
            "Unexpected reply from AWS", f"{failed}: {message}.\nCheck the proxy and any custom endpoint."
        )
    if code in DENIED:
        # What is lacking may be another service's, such as kms:Decrypt for an object.
        named = re.search(r"not authorized to perform:? ([\w-]+:\w+)", message)
        action = named[1] if named else _said(exception, "IamAction") or "it"
        return Denied(
            "AWS denied the request",
            f"{failed}: {code}: {message}.\nAllow {action} in the IAM policy, or use other credentials.",
        )
    return Error("AWS request failed", f"{failed}: {code}: {message}.")
