"""Identities. Every key is accepted, and a role's keys report that role's account."""

import secrets

from trueup.sandbox.wire import ACCOUNT_ID, AwsError, Document, Reply, Request, timestamp, xml_reply

OPERATIONS = ("GetCallerIdentity", "AssumeRole", "AssumeRoleWithWebIdentity")


class Sts:
    def __init__(self) -> None:
        self.account_id = ACCOUNT_ID  # A rehearsal takes the real account's.
        self.sessions: dict[str, str] = {}  # The assumed role's ARN, by the access key given out for it.

    def handle(self, request: Request) -> Reply:
        result = (
            self._identity(request) if request.operation == "GetCallerIdentity" else self._assume(request)
        )
        document = {f"{request.operation}Result": result, "ResponseMetadata": {"RequestId": "sandbox"}}
        namespace = "https://sts.amazonaws.com/doc/2011-06-15/"
        return xml_reply(f"{request.operation}Response", document, namespace=namespace)

    def caller(self, request: Request) -> str:
        return self.sessions.get(request.access_key, f"arn:aws:iam::{self.account_id}:user/sandbox")

    def _identity(self, request: Request) -> Document:
        arn = self.caller(request)
        return {"Arn": arn, "UserId": "AIDASANDBOX", "Account": arn.split(":")[4]}

    def _assume(self, request: Request) -> Document:
        role, session = request.params.get("RoleArn", "").split(":"), request.params.get("RoleSessionName")
        if len(role) != 6 or not role[5].startswith("role/") or not session:
            raise AwsError("ValidationError", "A role's ARN and a session name are required")
        key = "ASIA" + secrets.token_hex(8).upper()
        self.sessions[key] = f"arn:{role[1]}:sts::{role[4]}:assumed-role/{role[5].split('/')[-1]}/{session}"
        return {
            "Credentials": {
                "AccessKeyId": key,
                "SecretAccessKey": secrets.token_hex(20),
                "SessionToken": secrets.token_hex(40),
                "Expiration": timestamp(int(request.params.get("DurationSeconds", 3600))),
            },
            "AssumedRoleUser": {"Arn": self.sessions[key], "AssumedRoleId": f"AROASANDBOX:{session}"},
        }
