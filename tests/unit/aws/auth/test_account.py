"""Whose keys sign a request, and where it goes."""

import hashlib
import json
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.registry import Registry, private_ca
from trueup.aws.auth.account import Account, calling
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.sandbox import Sandbox

ROLE, SECOND_ROLE = "arn:aws:iam::111111111111:role/dns", "arn:aws:iam::222222222222:role/second"
NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}
KEYS = {"access_key": "block", "secret_key": "hunter2"}
WEB = {"AWS_ROLE_ARN": ROLE, "AWS_WEB_IDENTITY_TOKEN_FILE": "token"}
CREDENTIALS = "".join(
    f"[{name}]\naws_access_key_id = {name}-key\naws_secret_access_key = hunter2\n"
    for name in ("default", "team")
)
CONFIG = f"""
[profile team]
region = eu-west-1
[profile role]
role_arn = {ROLE}
source_profile = team
[profile mfa]
role_arn = {ROLE}
source_profile = team
mfa_serial = arn:aws:iam::111111111111:mfa/me
[profile behind-mfa]
role_arn = {SECOND_ROLE}
source_profile = mfa
[profile program]
credential_process = cat printed
[profile chatty]
credential_process = echo hunter2
[profile absent-program]
credential_process = ./absent
[profile console]
login_session = {ROLE}
[profile login]
sso_start_url = https://login.example.com
sso_region = us-east-1
sso_account_id = 111111111111
sso_role_name = dns
"""


@pytest.fixture(autouse=True)
def environment(aws, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path(".aws").mkdir()
    Path(".aws/credentials").write_text(CREDENTIALS)
    Path(".aws/config").write_text(CONFIG)
    Path("other").write_text(CREDENTIALS.replace("-key", "-other"))
    Path("token").write_text("web-token\n")
    Path("printed").write_text(json.dumps({"Version": 1, "AccessKeyId": "printed", "SecretAccessKey": "s"}))

    def set(variables):
        for name, value in variables.items():
            monkeypatch.delenv(name, raising=False) if value is None else monkeypatch.setenv(name, value)

    return set


@pytest.fixture(scope="module")
def _elsewhere():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def elsewhere(_elsewhere):
    _elsewhere.log.clear()
    return _elsewhere


def use(**settings):
    account = Account(settings, Environment.read())
    account.check()
    with calling("list the hosted zones"):
        account.client("route53", retries=False).list_hosted_zones()


def signer(aws):
    """The key of the last request, or the role that it was given out for."""
    key = aws.log.requests[-1].access_key
    return aws.sts.sessions[key].split("/")[1] if key in aws.sts.sessions else key


RANKING = [
    (KEYS | {"profile": "team"}, {}, "block"),
    ({"profile": "team"}, {"AWS_PROFILE": "default"}, "team-key"),
    ({"profile": "team"}, NO_KEYS | WEB, "team-key"),
    ({"profile": "", "access_key": "", "secret_key": ""}, {}, "testing"),
    ({}, {"AWS_PROFILE": "team"}, "testing"),
    ({}, WEB, "testing"),
    ({}, NO_KEYS | WEB | {"AWS_PROFILE": "team"}, "dns"),
    ({}, NO_KEYS | {"AWS_PROFILE": "team", "AWS_DEFAULT_PROFILE": "default"}, "team-key"),
    ({}, NO_KEYS | {"AWS_DEFAULT_PROFILE": "team"}, "team-key"),
    ({}, NO_KEYS, "default-key"),
    ({}, NO_KEYS | {"AWS_SHARED_CREDENTIALS_FILE": "other"}, "default-other"),
    ({"profile": "team", "shared_credentials_files": ["absent", "~/other"]}, {}, "team-other"),
    ({"profile": "role"}, {}, "dns"),
    ({"profile": "program"}, {}, "printed"),
    ({"assume_role": [{"role_arn": None}]}, {}, "testing"),
    ({"assume_role_with_web_identity": [{"role_arn": ROLE, "web_identity_token": "given"}]}, {}, "dns"),
]


@pytest.mark.parametrize(("settings", "variables", "expected"), RANKING)
def test_sources_rank_as_in_the_provider(aws, environment, settings, variables, expected):
    environment(variables)
    use(**settings)
    assert signer(aws) == expected


@pytest.mark.real
@pytest.mark.thorough
@pytest.mark.parametrize(("settings", "variables", "expected"), RANKING[:-2])
def test_terraform_ranks_them_so(aws, terraform, environment, settings, variables, expected):
    """Its S3 backend finds credentials as the provider does, and starts far sooner."""
    environment(variables)
    # For the role of a profile or a web identity, Terraform ignores AWS_ENDPOINT_URL.
    endpoints = dict.fromkeys(("iam", "s3", "sts"), aws.url)
    block = {"bucket": "states", "key": "k", "use_path_style": True, "endpoints": endpoints, **settings}
    here = terraform.at("..")
    here.write("main.tf.json", json.dumps({"terraform": {"backend": {"s3": block}}}))
    aws.deny("GetCallerIdentity")
    assert "GetCallerIdentity" in here.run("init").text
    assert signer(aws) == expected


def test_a_session_of_aws_login_is_used(aws):
    keys = {"accessKeyId": "logged-in", "secretAccessKey": "s", "sessionToken": "t", "accountId": "1"}
    token = dict.fromkeys(("refreshToken", "dpopKey", "clientId"), "unused")
    token["accessToken"] = keys | {"expiresAt": "2999-01-01T00:00:00Z"}
    (cache := Path(".aws/login/cache")).mkdir(parents=True)
    (cache / f"{hashlib.sha256(ROLE.encode()).hexdigest()}.json").write_text(json.dumps(token))
    use(profile="console")
    assert signer(aws) == "logged-in"


def test_the_systems_certificates_are_trusted_unless_a_bundle_is_named(tmp_path, environment):
    context, ca = private_ca(tmp_path)
    Path("another").mkdir()
    another = str(private_ca(tmp_path / "another")[1])
    with closing(Registry(context)) as server:
        listing = b"<HostedZones/><IsTruncated>false</IsTruncated>"
        server.pages["/2013-04-01/hostedzone"] = (
            b"<ListHostedZonesResponse>%b</ListHostedZonesResponse>" % listing
        )
        environment({"AWS_ENDPOINT_URL": server.url})
        with pytest.raises(Error, match="certificate verify failed"):
            use()
        environment({"SSL_CERT_FILE": str(ca)})
        use()
        with pytest.raises(Error, match="certificate verify failed"):
            use(custom_ca_bundle=another)
        environment({"AWS_CA_BUNDLE": another})
        with pytest.raises(Error, match="certificate verify failed"):
            use()
        assert len(server.requests) == 1


def test_a_chain_of_roles(aws):
    first = {
        "role_arn": ROLE,
        "session_name": "ci",
        "external_id": "outside",
        "duration": "15m",
        "tags": {"a": "b"},
    }
    use(assume_role=[first, {"role_arn": SECOND_ROLE}])
    one, two, _ = aws.log.requests
    expected = {
        "RoleSessionName": "ci",
        "ExternalId": "outside",
        "DurationSeconds": "900",
        "Tags.member.1.Key": "a",
    }
    assert one.access_key == "testing" and expected.items() <= one.params.items()
    assert aws.sts.sessions[two.access_key].endswith("/dns/ci")
    assert signer(aws) == "second"


def test_a_web_identity_is_sent_unsigned_and_can_assume_a_further_role(aws):
    web = {"role_arn": ROLE, "web_identity_token_file": "token"}
    use(assume_role_with_web_identity=[web], assume_role=[{"role_arn": SECOND_ROLE}])
    first = aws.log.requests[0]
    assert (first.access_key, first.params["WebIdentityToken"]) == ("", "web-token")
    assert signer(aws) == "second"


@pytest.mark.parametrize(
    ("settings", "variables", "region", "partition"),
    [
        ({"region": "cn-north-1"}, {}, "cn-north-1", "aws-cn"),
        (
            {},
            {"AWS_REGION": "us-gov-west-1", "AWS_DEFAULT_REGION": "eu-west-2"},
            "us-gov-west-1",
            "aws-us-gov",
        ),
        ({"profile": "team"}, {"AWS_REGION": None, "AWS_DEFAULT_REGION": "eu-west-2"}, "eu-west-2", "aws"),
        ({"profile": "team"}, {"AWS_REGION": None}, "eu-west-1", "aws"),
    ],
)
def test_region(environment, settings, variables, region, partition):
    environment(variables)
    account = Account(settings, Environment.read())
    assert (account.region, account.partition) == (region, partition)


@pytest.mark.parametrize("settings", [{"assume_role": [{"role_arn": ROLE}]}, {"profile": "role"}])
def test_every_role_is_assumed_at_the_given_endpoint_and_region(aws, elsewhere, settings):
    use(**settings, endpoints=[{"sts": elsewhere.url}], sts_region="eu-north-1")
    assert (elsewhere.log.counts, aws.log.counts) == ({"AssumeRole": 1}, {"ListHostedZones": 1})
    assert "/eu-north-1/sts/" in elsewhere.log.requests[0].headers["authorization"]


def test_the_block_wins_over_the_variable_for_a_service_and_that_over_the_general_one(
    aws, elsewhere, environment
):
    environment({"AWS_ENDPOINT_URL_ROUTE_53": elsewhere.url})
    use()
    assert (len(aws.log.requests), len(elsewhere.log.requests)) == (0, 1)
    use(endpoints=[{"route53": aws.url}], use_fips_endpoint=True)
    assert (len(aws.log.requests), len(elsewhere.log.requests)) == (1, 1)


def test_a_proxy_is_used_unless_the_host_is_excepted(aws, elsewhere):
    use(http_proxy=elsewhere.url, no_proxy="127.0.0.1")
    assert (len(aws.log.requests), len(elsewhere.log.requests)) == (1, 0)
    use(http_proxy=elsewhere.url, no_proxy="")
    assert (len(aws.log.requests), len(elsewhere.log.requests)) == (1, 1)


def test_the_account_is_asked_for_only_where_it_is_restricted(aws):
    use()
    assert aws.log.counts == {"ListHostedZones": 1}
    use(assume_role=[{"role_arn": ROLE}], allowed_account_ids=["111111111111"])
    use(forbidden_account_ids=["111111111111"])
    assert aws.log.counts == {"ListHostedZones": 3, "AssumeRole": 1, "GetCallerIdentity": 2}


@pytest.mark.parametrize(
    ("settings", "variables", "message"),
    [
        ({}, NO_KEYS | {"AWS_SHARED_CREDENTIALS_FILE": "absent"}, "No AWS credentials found"),
        ({}, {"AWS_REGION": None}, "No AWS region is set"),
        ({}, {"AWS_SESSION_TOKEN": "hunter2\r"}, "line break"),
        ({}, NO_KEYS | {"AWS_SHARED_CREDENTIALS_FILE": "printed"}, "printed is not a valid INI file"),
        ({}, NO_KEYS | WEB | {"AWS_WEB_IDENTITY_TOKEN_FILE": "absent"}, "No such file"),
        ({}, NO_KEYS | WEB | {"AWS_ROLE_ARN": None}, "needs role_arn"),
        ({"profile": "typo"}, {}, "Unknown AWS profile"),
        ({"profile": "mfa"}, {}, 'profile "mfa" has mfa_serial'),
        ({"profile": "behind-mfa"}, {}, 'profile "mfa" has mfa_serial'),
        ({"profile": "chatty"}, {}, "did not print credentials"),
        ({"profile": "absent-program"}, {}, "run the profile's credential_process"),
        ({"profile": "login"}, {}, "aws sso login"),
        ({"profile": "console"}, {}, "Run `aws login`"),
        (
            {"profile": "team", "shared_credentials_files": ["other", ".aws/credentials"]},
            {},
            "does not merge",
        ),
        ({"secret_key": "hunter2"}, {}, "must be set together"),
        ({"assume_role": [{"role_arn": ROLE}, {}]}, {}, "needs a role_arn"),
        ({"assume_role": [{"role_arn": ROLE, "duration": "1m"}]}, {}, "from 15m to 12h"),
        ({"allowed_account_ids": ["111111111111"]}, {}, "123456789012, which allowed_account_ids"),
        ({"forbidden_account_ids": ["123456789012"]}, {}, "123456789012, which forbidden_account_ids"),
        ({"custom_ca_bundle": "absent"}, {}, "There is no file absent"),
        ({"endpoints": [{"route53": "http://"}]}, {}, "Invalid endpoint"),
        ({"endpoints": [{"route53": "http://127.0.0.1:port"}]}, {}, "Could not set up the route53 client"),
        ({"region": "us east"}, {}, "us east"),
    ],
)
def test_settings_that_cannot_work_send_nothing_to_route_53(aws, environment, settings, variables, message):
    environment(variables)
    with pytest.raises(Error, match=message) as caught:
        use(**settings)
    assert "hunter2" not in str(caught.value)
    assert "ListHostedZones" not in aws.log.counts


@pytest.mark.parametrize(
    ("operation", "fault", "message"),
    [
        ("AssumeRole", "AccessDenied", f"denied the request: Could not assume the role {ROLE}"),
        ("ListHostedZones", "AccessDenied", "Allow route53:ListHostedZones in the IAM policy"),
        ("ListHostedZones", "ExpiredToken", "credentials have expired"),
        ("ListHostedZones", "InvalidClientTokenId", "rejected the credentials"),
        ("ListHostedZones", "drop", "Cannot reach AWS"),
    ],
)
def test_refusals_name_the_cause(aws, operation, fault, message):
    aws.fault(operation, fault)
    with pytest.raises(Error, match=message):
        use(assume_role=[{"role_arn": ROLE}])
    assert aws.log.counts[operation] == 1
