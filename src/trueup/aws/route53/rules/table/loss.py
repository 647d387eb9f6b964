"""Loss"""

from trueup.aws.route53.rules.rule import Example, Rule, alias, record

_IP = "192.0.2.1"

TARGET_REMOVED = Rule(
    "target-removed",
    "warning",
    "A record loses its target",
    "The plan deletes what another record points at, which then leads nowhere.",
    Example(
        [alias("www", "A", "host.example.com")],
        applied=[record("host", "A", _IP), alias("www", "A", "host.example.com")],
    ),
)
MASS_CHANGE = Rule(
    "mass-change",
    "warning",
    "Much of the zone changes",
    "The plan deletes or changes more than `mass_change_percent` of a zone that has at least "
    "`mass_change_records` records, besides its NS and SOA.",
    Example(applied=[record(f"host{number}", "A", _IP) for number in range(10)]),
)
LAST_MX_REMOVED = Rule(
    "last-mx-removed",
    "warning",
    "A name loses its last MX",
    "Without an MX, mail goes to the name's own address, or bounces.",
    Example(applied=[record("", "MX", "10 mail.example.net")]),
)
APEX_ADDRESS_REMOVED = Rule(
    "apex-address-removed",
    "warning",
    "The apex loses its address",
    "The zone's own name is left with no A or AAAA record.",
    Example(applied=[record("", "A", _IP)]),
)
APEX_NS_REPLACED = Rule(
    "apex-ns-replaced",
    "warning",
    "The zone's name servers are replaced",
    "Servers are taken out of the NS record at the apex of a zone that already exists.",
    Example([record("", "NS", "ns.example.net", allow_overwrite=True)], applied=[record("www", "A", _IP)]),
)
UNMANAGED_OVERWRITTEN = Rule(
    "unmanaged-overwritten",
    "warning",
    "Values that nobody here manages are overwritten",
    "`allow_overwrite` replaces every value of a live record, and no state or backup has the old ones.",
    Example([record("", "TXT", "proof", allow_overwrite=True)], live=[record("", "TXT", "v=spf1 -all")]),
)
