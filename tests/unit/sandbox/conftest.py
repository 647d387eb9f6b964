import pytest
from botocore.exceptions import ClientError


@pytest.fixture
def zone(aws):
    return aws.create_zone("example.com")


@pytest.fixture
def refusal():
    """Makes a call that must fail, and gives its code and message."""

    def refusal(call, *arguments, **options):
        with pytest.raises(ClientError) as raised:
            call(*arguments, **options)
        return "{Code}: {Message}".format(**raised.value.response["Error"])

    return refusal
