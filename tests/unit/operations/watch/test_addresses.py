import pytest

from trueup.operations.watch.addresses import addresses_in, differ_only_in_addresses


@pytest.mark.parametrize(
    ("value", "found"),
    [
        ("v=spf1 ip4:192.0.2.1/32 ip6:2001:DB8::1 -all", {"192.0.2.1", "2001:db8::1"}),
        ("1 . ipv4hint=192.0.2.1,192.0.2.2 ipv6hint=2001:db8::1", {"192.0.2.1", "192.0.2.2", "2001:db8::1"}),
        ("10 Mail.example.net.", {"mail.example.net"}),
        ({"rules": [{"url": "https://192.0.2.1:8443/"}]}, {"192.0.2.1"}),
        ("v=DKIM1; k=rsa; p=MIGfMA0GCSq+/==", set()),
        ("t3.2xlarge 1.2.3 12:30:00 arn:aws:s3:::bucket", set()),
        (None, set()),
    ],
)
def test_addresses_are_found_in_any_text(value, found):
    assert addresses_in(value) == found


@pytest.mark.parametrize(
    ("before", "after", "only"),
    [
        (["v=spf1 ip4:192.0.2.1 -all"], ["v=spf1 ip4:192.0.2.2 ip4:192.0.2.3 -all"], True),
        (['v=spf1 ip4:192.""0.2.1 -all'], ['v=spf1 ip4:192.0.2.10 -a""ll'], True),
        (["10 a.example.net"], ["10 b.example.net", "10 c.example.net"], True),
        (["10 a.example.net"], ["20 b.example.net"], False),
        (["v=spf1 ip4:192.0.2.1 -all"], ["v=spf1 ip4:192.0.2.2 +all"], False),
        (["ip=192.0.2.1", "token=a"], ["ip=192.0.2.2", "token=b"], False),
    ],
)
def test_only_words_with_an_address_may_differ(before, after, only):
    assert differ_only_in_addresses(before, after) is only
