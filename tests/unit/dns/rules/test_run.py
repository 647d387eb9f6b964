"""Each rule of meaning and of loss, beside sound records that look like its faults."""

import random
from base64 import b64encode

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from trueup.dns import names, txt
from trueup.dns.changes import ChangeSet, RecordChange, ZoneChange
from trueup.dns.records import ListedRecords
from trueup.dns.recordset import PENDING, Alias, RecordSet
from trueup.dns.rules import certificates, delegation, loss, mail, record_names, spf, targets
from trueup.dns.rules.rule import Rule
from trueup.dns.rules.run import check_changes, check_zones
from trueup.dns.rules.settings import Settings, Thresholds
from trueup.dns.rules.values import check_set
from trueup.dns.zone import Signing, Zone

SUBJECTS = (certificates, delegation, loss, mail, record_names, spf, targets)
IP = "192.0.2.1"
DS = "12345 13 2 " + "AB" * 32
SERVER = "ns-1.awsdns-01.com."
KEY, WEAK_KEY = (
    b64encode(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).decode()
    for key in (rsa.RSAPublicNumbers(65537, 2**bits - 1).public_key() for bits in (2048, 512))
)


def sets(text, zone="example.com."):
    """From `name TYPE value`, with | between records and & between values."""
    found = []
    for line in filter(None, text.split(" | ")):
        name, type, data = line.split(" ", 2)
        name = zone if name == "@" else names.canonical(name) + zone
        values = [txt.quote(v) if type in txt.TYPES and v != PENDING else v for v in data.split(" & ")]
        if data.startswith("ALIAS "):
            found.append(RecordSet(name, type, alias=Alias(names.canonical(data[6:]), zone, False)))
        else:
            found.append(RecordSet(name, type, ttl=300, values=tuple(values)))
    return found


def zone(
    before="", after=None, name="example.com.", unmanaged=False, is_partial=False, is_deleted=False, **more
):
    born = sets(f"@ NS {SERVER} | @ SOA a b 1 2 3 4 5", name)
    old, new = (
        {s.key: s for s in born + sets(t, name)} for t in (before, before if after is None else after)
    )
    changes = [
        RecordChange(old.get(k), new.get(k), is_unmanaged=unmanaged)
        for k in old | new
        if old.get(k) != new.get(k)
    ]
    records = ListedRecords(old.values(), is_partial=is_partial)
    return ZoneChange(
        Zone(name + "private" * more.get("is_private", 0), name, records, servers=lambda: {SERVER}, **more),
        changes,
        is_deleted=is_deleted,
    )


def broken(*zones, **thresholds):
    report = check_changes(ChangeSet(zones), Settings(thresholds=Thresholds(**thresholds)))
    return [finding.rule.id for finding in report.findings]


def audited(*zones, host_checks=()):
    return [finding.rule.id for finding in check_zones(zones, Settings(), host_checks).findings]


def neighbours():
    signed = Signing(True, {DS})
    return [
        zone("www A 192.0.2.1", name="example.org."),
        zone("host A 192.0.2.1", name="signed.example.com.", signing=lambda: signed),
        zone(name="plain.example.com.", signing=lambda: Signing(False, set())),
        zone("inner A 10.0.0.1", name="example.org.", is_private=True),
    ]


def includes(count):
    return " ".join(f"include:{n}.example.net" for n in range(count))


# For each rule: records that break it, and records that must not.
MEANING = {
    "relative-target": (
        [
            "a CNAME www",
            "a CNAME @",
            "@ MX 10 mail.",
            "a CNAME b.eu | b.eu A 192.0.2.1",
            "_a._b SRV 0 0 1 sip",
        ],
        ["@ MX 0 .", "_a._b SRV 0 0 0 .", "@ HTTPS 1 .", "a CNAME localhost", "b.eu CNAME b.eu"],
    ),
    "target-missing": (
        [
            "a CNAME b.example.com",
            "a CNAME gone.example.org",
            "@ MX 1 t.example.com | t TXT x",
            "a CNAME x.b.w.example.com | *.w A 192.0.2.1 | b.w TXT x",
            "a CNAME x.b.example.com | * A 192.0.2.1 | c.b A 192.0.2.1",
            "@ TXT v=spf1 include:_spf.example.com -all",
            f"signed NS {SERVER} | a CNAME gone.signed.example.com",
        ],
        [
            "@ MX 1 a.b.w.example.com | *.w A 192.0.2.1",
            "a CNAME WWW.example.org.",
            "a CNAME inner.example.org",
            "a CNAME x.sub.example.com | sub NS ns.example.net",
            "@ MX 1 m.example.com | m AAAA ::1",
            f"a CNAME {PENDING}",
            "@ TXT v=spf1 include:%{d}.example.com -all",
        ],
    ),
    "target-is-cname": (
        ["@ MX 1 m.example.com | m CNAME a.example.net", "sub NS n.example.com | n CNAME a.example.net"],
        ["a CNAME m.example.com | m CNAME a.example.net"],
    ),
    "cname-loop": (
        ["a CNAME a.example.com", "*.w CNAME x.w.example.com"],
        ["*.w CNAME x.w.example.com | x.w A 192.0.2.1"],
    ),
    "below-delegation": (
        [
            f"sub NS ns.example.net | {below}"
            for below in ("a.sub TXT x", "sub A 192.0.2.1", "b.sub NS a.b.c")
        ],
        ["sub NS ns.sub.example.com | ns.sub A 192.0.2.1", "sub NS ns.example.net | mysub A 192.0.2.1"],
    ),
    "zone-doubled": (
        ["a.example.com A 192.0.2.1", "example.com A 192.0.2.1"],
        ["example.com._report._dmarc TXT v=DMARC1", "myexample.com A 192.0.2.1"],
    ),
    "wrong-zone": (
        ["api.example.org A 192.0.2.1"],
        ["example.org._report._dmarc TXT v=DMARC1;", "example.net A 192.0.2.1"],
    ),
    "stray-character": (
        [f"{name} A 192.0.2.1" for name in ("\\040a", "a\r", "\ufeffa", "a,b", "a.*", "*a", "a\xa0")],
        [f"{name} A 192.0.2.1" for name in ("*.a", "bücher", "_a-b", "0/25", "xn--")],
    ),
    "invalid-spf": (
        [
            f"@ TXT {policy}"
            for policy in (
                *(f"v=spf1 {term} -all" for term in ("ip4:999.1.1.1", "ip4:192.0.2.0/33", "ip6:192.0.2.1")),
                *(f"v=spf1 {term} -all" for term in ("include:", "include=a.example", "a.example", "a:x")),
                'v=spf1""-all',
                " v=spf1 -all",
                "v=spf1 -all mx",
                "v=spf1 -all;",
                "v=spf1 redirect=a.example redirect=b.example",
            )
        ],
        [
            "@ TXT V=SPF1  a/24 MX:a.example/24//64 ip4:192.0.2.1/24 ip6:2001:db8::/32 ?ptr other=x ~ALL ",
            '@ TXT v=spf1 inclu""de:_spf.example.net. exists:%{ir}.%{v}._spf.%{d2} -all exp=why.example.net',
            "@ TXT v=spf1 include:%{i}._ip.%{h}._ehlo.%{d}._spf.example.net exists:%{i}.spf ~all",
            "@ TXT spf2.0/pra -all & about v=spf1",
        ],
    ),
    "duplicate-spf": (
        ["@ TXT v=spf1 a -all & v=spf1 -all"],
        ["@ TXT v=spf1 -all & proof | a TXT v=spf1 -all"],
    ),
    "split-spf": (
        ["@ TXT v=spf1 & include:example.net -all"],
        ["@ TXT v=spf1 include:example.net -all & proof"],
    ),
    "spf-lookups": (
        [f"@ TXT v=spf1 a mx {includes(8)} redirect=example.net"],
        [f"@ TXT v=spf1 {includes(10)} ip4:192.0.2.1 -all"],
    ),
    "spf-allows-all": (["@ TXT v=spf1 +all", "@ TXT v=spf1 mx all"], ["@ TXT v=spf1 +mx ?all"]),
    "spf-type": (["@ SPF v=spf1 -all | @ TXT proof"], ["@ SPF v=spf1 -all | @ TXT v=spf1 -all"]),
    "invalid-dmarc": (
        [
            *(f"_dmarc TXT v=DMARC1{rest}" for rest in (" p=none", "; p=rejct", ";", "; p=none; pct=101")),
            *(f"_dmarc TXT v=DMARC1; p=none; {tag}" for tag in ("rua=a@example.net", "p=none", "mailto:a")),
            "_dmarc TXT v=dmarc1; p=none",
            "_dmarc TXT v=DMARC1; p=none & v=DMARC1; p=reject",
            "@ TXT v=DMARC1; p=none",
        ],
        [
            "_dmarc TXT v=DMARC1;p=Reject; fo=0:d; rua=mailto:a@example.net!10m, mailto:b@example.net; t=y;",
            "_dmarc.a TXT v=DMARC1; p=none & proof",
            "*._report._dmarc TXT v=DMARC1",
            "_dmarc CNAME policy.example.net",
        ],
    ),
    "invalid-dkim": (
        [
            f"s._domainkey TXT {value}"
            for value in (
                f"v=DKIM1; p={KEY[:200]} & {KEY[200:]}",
                f"v=DKIM1; p={WEAK_KEY}",
                f"k=rsa; v=DKIM1; p={KEY}",
                f"k=dsa; p={KEY}",
                f"k=ed25519; p={KEY}",
                "v=DKIM1; k=rsa",
            )
        ],
        [
            f's._domainkey TXT v=DKIM1; k=rsa; p={KEY[:200]}"" {KEY[200:]};',
            f"s._domainkey TXT k=ed25519; p={b64encode(bytes(32)).decode()}",
            "*._domainkey TXT v=DKIM1; p=",
            "_adsp._domainkey TXT dkim=all | _domainkey TXT o=~",
        ],
    ),
    "mixed-null-mx": (["@ MX 0 . & 1 a.example.net"], ["@ MX 0 a.example.net & 1 b.example.net"]),
    "invalid-caa": (
        [
            f"@ CAA {v}"
            for v in ('0 isue "a.example"', '0 issue "https://a.example"', '0 iodef "a@b.example"')
        ],
        ['@ CAA 0 issue ";" & 128 ISSUEWILD "ca.example; account=1" & 0 iodef "mailto:a@b.example"'],
    ),
    "lame-delegation": (
        [f"plain NS {SERVER} & ns-2.awsdns-02.net", f"@ NS {SERVER} & ns-2.awsdns-02.net"],
        [f"plain NS {SERVER[:-1].upper()} & ns.example.net", "other NS ns-2.awsdns-02.net"],
    ),
    "ds-without-delegation": ([f"a DS {DS}"], [f"a DS {DS} | a NS ns.example.net"]),
    "ds-without-signing": ([f"plain NS {SERVER} | plain DS {DS}"], [f"signed NS {SERVER} | signed DS {DS}"]),
    "ds-without-key": (
        [f"signed NS {SERVER} | signed DS {ds}" for ds in ("9" + DS[2:], DS[:-1] + "C")],
        [
            f"signed NS {SERVER} | signed DS {ds}"
            for ds in (f"9{DS[2:]} & {DS.lower()}", PENDING, "12345 13 1 " + "AB" * 20)
        ],
    ),
}


def hosts(count, value=IP):
    return " | ".join(f"h{n} A {value}" for n in range(count))


MAIL = "@ MX 1 m.example.com"
# For each rule: changes that break it, and changes that must not. No resource manages the name "theirs".
LOSS = {
    "target-removed": (
        [
            (f"{MAIL} | m A {IP}", MAIL),
            (f"{MAIL} | * A {IP}", MAIL),
            (f"a CNAME m.example.com | m A {IP}", "a CNAME m.example.com"),
            (f"a A ALIAS m.example.com | m A {IP}", "a A ALIAS m.example.com | m AAAA ::1"),
        ],
        [
            (f"{MAIL} | m A {IP}", f"{MAIL} | m AAAA ::1"),
            (f"{MAIL} | m A {IP} | * A {IP}", f"{MAIL} | * A {IP}"),
            (f"{MAIL} | m TXT x", MAIL),
            (f"a CNAME m.example.com | m A {IP}", ""),
        ],
    ),
    "mass-change": (
        [(hosts(10), hosts(6)), (hosts(10), hosts(10, "192.0.2.2"))],
        [(hosts(10), hosts(7)), (hosts(9), ""), (hosts(10), hosts(100))],
    ),
    "last-mx-removed": (
        [("a MX 1 m.example.net", "")],
        [("a MX 1 m.example.net", "a CNAME example.net"), ("@ MX 0 .", ""), ("@ MX 1 a.b", "@ MX 1 c.d")],
    ),
    "apex-address-removed": (
        [(f"@ A {IP}", ""), ("@ A ALIAS lb.example.net", "")],
        [(f"@ A {IP} | @ AAAA ::1", f"@ A {IP}"), (f"www A {IP}", "")],
    ),
    "apex-ns-replaced": (
        [("", "@ NS ns.example.net")],
        [("", f"@ NS {SERVER[:-1]} & ns.example.net"), ("", f"@ NS {PENDING} & ns.example.net")],
    ),
    "unmanaged-deleted": ([("theirs TXT a", "")], [("ours TXT a", "")]),
    "unmanaged-overwritten": (
        [("theirs TXT a & b", "theirs TXT a"), ("theirs A ALIAS lb.example.net", f"theirs A {IP}")],
        [("theirs TXT a", "theirs TXT a & b"), ("ours TXT a", "ours TXT b")],
    ),
}


def cases(table):
    return [
        pytest.param(case, [] if is_sound else [id], id=f"{id}-{'sound' if is_sound else 'broken'}-{number}")
        for id, both in table.items()
        for is_sound, listed in enumerate(both)
        for number, case in enumerate(listed)
    ]


def test_every_rule_has_cases():
    assert {*MEANING, *LOSS} == {
        rule.id for module in SUBJECTS for rule in vars(module).values() if isinstance(rule, Rule)
    }


@pytest.mark.parametrize(("records", "expected"), cases(MEANING))
def test_meaning_in_a_plan_and_in_an_audit(records, expected):
    assert broken(zone("", records), *neighbours()) == expected
    assert audited(*(each.before for each in (zone(records), *neighbours()))) == expected
    assert broken(zone(records, f"{records} | _unrelated TXT x"), *neighbours()) == []


@pytest.mark.parametrize(("change", "expected"), cases(LOSS))
def test_loss(change, expected):
    assert broken(zone(*change, unmanaged=change[0].startswith("theirs"))) == expected


def test_the_thresholds_can_be_moved():
    assert broken(zone(hosts(10), hosts(6)), mass_change_percent=40) == []
    assert broken(zone(hosts(2), ""), mass_change_records=2) == ["mass-change"]


@pytest.mark.parametrize(
    ("stays", "before", "after", "expected"),
    [
        (MAIL, f"m A {IP}", "m CNAME a.example.net", "target-is-cname"),
        (f"www.sub A {IP}", "", "sub NS ns.example.net", "below-delegation"),
        (f"sub DS {DS}", "sub NS ns.example.net", "", "ds-without-delegation"),
    ],
)
def test_a_change_can_break_a_record_that_stays(stays, before, after, expected):
    assert broken(zone(f"{stays} | {before}", f"{stays} | {after}")) == [expected]


def test_a_zone_with_unseen_records_lacks_no_target():
    assert broken(zone("", f"{MAIL} | a DS {DS}", is_partial=True)) == []


def test_a_deleted_zone_loses_its_mail_and_its_address_unless_another_takes_its_place():
    going = zone(f"@ A {IP} | @ MX 1 a.b", "", is_deleted=True)
    assert broken(going) == ["apex-address-removed", "last-mx-removed"]
    assert broken(going, zone("", f"@ A {IP} | @ MX 1 a.b")) == []


def test_any_text_can_be_judged():
    chance = random.Random(5)
    samples = [
        found for both in MEANING.values() for listed in both for text in listed for found in sets(text)
    ]
    reported = set()
    for found in chance.choices(samples, k=2000):
        value = found.values[0]
        at = chance.randrange(len(value))
        value = (
            value[:at] + chance.choice(["", *' "\\.:;=/%é\n', "\\377"]) + value[at + chance.randrange(3) :]
        )
        judged = Zone("id", "example.com.", ListedRecords([found._replace(values=(value,))]))
        reported |= set(audited(judged, host_checks=[lambda resolver, zone, rrset: check_set(rrset)]))
    assert len(reported) > 12
