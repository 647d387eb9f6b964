"""`-format=dns` and `-format=markdown`."""

import re

import pytest
from markdown_it import MarkdownIt

from tests.support import route53
from tests.support.project import ok, refused

ZONE = 'resource "aws_route53_zone" "z" { name = "example.com" }\n'


def record(label, name, type, values, more="ttl = 300"):
    values = f"records = {values}" if values else ""
    return f"""resource "aws_route53_record" "{label}" {{
      zone_id = aws_route53_zone.z.zone_id
      name = {name}
      type = "{type}"
      {values}
      {more}
    }}\n"""


def view(project, *flags, format="dns"):
    """The plan without its warnings."""
    text = ok(project, "plan", f"-format={format}", *flags).partition("\nWarning: ")[0]
    return re.sub(r"\bZ[A-Z0-9]{8,}", "ID", text).strip()


def test_one_new_address_stands_out_among_199_ttls(project):
    values = '[count.index == 57 ? var.ip : "192.0.2.1"]'
    hosts = record("h", '"h${count.index}"', "A", values, "ttl = var.ttl\ncount = 200")
    project.write("main.tf", ZONE + hosts + 'variable "ip" {}\nvariable "ttl" {}')
    applied = project.apply("-format=dns", ip="192.0.2.1", ttl=3600, check=False).stdout
    assert "aws_route53_zone.z: Creation complete" in applied and "aws_route53_record" not in applied
    text = view(project, "-var=ip=192.0.2.9", "-var=ttl=60")
    assert re.sub(r"(?s)Timeline\n.*?\n\n", "", text) == (
        "example.com (ID)\n"
        "  ~ h57.example.com  A  192.0.2.1 -> 192.0.2.9; TTL 3600 -> 60\n"
        "  ~ 199 records      A  TTL 3600 -> 60 "
        "(h0.example.com, h1.example.com, h10.example.com and 196 more)\n"
        "  Old answers may be cached for up to 1 hour.\n\n"
        "DNS: 0 to add, 200 to change, 0 to delete.\n"
        "Plan: 0 to add, 200 to change, 0 to destroy."
    )


def test_the_dangerous_come_first_and_a_name_stays_together(project, aws):
    weighted = 'ttl = 60\nset_identifier = "blue"\nweighted_routing_policy { weight = %d }'
    project.write(
        "main.tf",
        ZONE
        + record("mail", '""', "MX", '["10 mx.example.net"]', "ttl = 86400")
        + record("www", '"www"', "A", '["192.0.2.1"]')
        + record("pool", '"pool"', "A", '["192.0.2.1", "192.0.2.2"]')
        + record("api", '"api"', "A", '["192.0.2.1"]', weighted % 10)
        + record("old_label", '"same"', "A", '["192.0.2.1"]'),
    )
    project.apply(check=False)
    aws.put("example.com", "spf.example.com", "TXT", '"v=spf1 -all"')
    alias = 'alias {\nname = "pool.example.com"\nzone_id = aws_route53_zone.z.id\n'
    alias += "evaluate_target_health = true\n}"
    project.write(
        "main.tf",
        ZONE
        + record("www", '"www"', "CNAME", '["pool.example.com"]')
        + record("pool", '"pool"', "A", '["192.0.2.2", "192.0.2.3"]')
        + record("api", '"api"', "A", '["192.0.2.1"]', weighted % 0)
        + record("new_label", '"same"', "A", '["192.0.2.1"]')
        + record("spf", '"spf"', "TXT", '["token"]', "ttl = 300\nallow_overwrite = true")
        + record("alias", '"alias"', "A", "", alias)
        + record("late", '"late"', "TXT", "[terraform_data.token.id]")
        + 'resource "terraform_data" "token" {}',
    )
    text = view(project, "-out=saved")
    assert re.sub(r"(?s)Timeline\n.*?\n\n", "", text).splitlines()[:17] == [
        "example.com (ID)",
        '  ! spf.example.com    TXT       "v=spf1 -all" -> "token" '
        "(overwrites a record that is not managed here)",
        "  - example.com        MX        10 mx.example.net; TTL 86400",
        "  - www.example.com    A         192.0.2.1; TTL 300",
        "  + www.example.com    CNAME     pool.example.com; TTL 300",
        '  ~ api.example.com    A "blue"  routing weighted weight=10 -> weighted weight=0',
        "  ~ pool.example.com   A         192.0.2.1 -> 192.0.2.3, and keeps 1 other value",
        "  + alias.example.com  A         alias to pool.example.com; target zone ID; target health evaluated",
        "  + late.example.com   TXT       (known after apply); TTL 300",
        "  Old answers may be cached for up to 1 day.",
        "  That a new name was missing may be cached for up to 15 minutes.",
        "",
        "Other changes",
        "  terraform_data.token will be created",
        "",
        "DNS: 3 to add, 3 to change, 2 to delete.",
        "Plan: 6 to add, 2 to change, 3 to destroy.",
    ]
    planned = ok(project, "plan", "-format=dns", "-out=saved")
    assert ok(project, "show", "-format=dns", "saved").strip() in planned


def test_zones_that_come_and_go_and_changes_only_to_the_state(project):
    project.write("main.tf", ZONE + record("a", '"www"', "A", '["192.0.2.1"]'))
    assert view(project).startswith(
        "example.com (a new zone)\n  + www.example.com  A  192.0.2.1; TTL 300\n\n"
    )
    project.apply(check=False)
    assert view(project).startswith("No changes.")
    assert view(project, "-destroy").startswith("example.com (ID, which is destroyed)\n  - www.example.com")
    moved = "moved {\nfrom = aws_route53_record.a\nto = aws_route53_record.b\n}"
    project.write("main.tf", ZONE + record("b", '"www"', "A", '["192.0.2.1"]') + moved)
    assert view(project).startswith("Other changes\n  1 record will move to another address\n\nDNS: 0 to add")


def test_sensitive_values_are_hidden(project):
    secret = 'variable "s" { sensitive = true }\n'
    project.write("main.tf", ZONE + secret + record("a", '"n${var.s}"', "TXT", '["${var.s}${var.s}"]'))
    project.apply(s="q7", check=False)
    for format in ("dns", "markdown"):
        text = view(project, "-var=s=Q7", "-replace=aws_route53_record.a", format=format).lower()
        assert "(sensitive value)" in text and "q7" not in text


def test_text_stays_text_in_markdown(project, aws):
    project.write("main.tf", ZONE)
    project.apply(check=False)
    hostile = "``` <img src=x> [a](b) | @team ````` # h"
    aws.put("example.com", "t.example.com", "TXT", f'"{hostile}"', SetIdentifier="a\n```\n# b", Weight=1)
    routed = 'ttl = 1\nallow_overwrite = true\nset_identifier = "a\\n```\\n# b"\n'
    routed += "weighted_routing_policy { weight = 1 }"
    output = 'output "o" { value = "\\n```\\n<b>x</b>" }'
    project.write("main.tf", ZONE + record("t", '"t"', "TXT", '["~~~"]', routed) + output)
    text = project.apply("-format=markdown", check=False).stdout
    tokens = MarkdownIt().parse(text)
    assert {token.type for token in tokens} == {"paragraph_open", "inline", "paragraph_close", "fence"}
    assert [token.content for token in tokens if token.type == "inline"] == [
        "**DNS: 0 to add, 1 to change, 0 to delete.** Plan: 1 to add, 0 to change, 0 to destroy.",
        "Timeline:",
        "Other changes:",
    ]
    assert hostile in tokens[3].content and "Apply complete!" in text


def test_markdown_fits_a_comment(project):
    many = record("h", '"h${count.index}"', "TXT", '[format("%0250d", 1)]', "ttl = 1\ncount = 400")
    project.write("main.tf", ZONE + many)
    text = ok(project, "plan", "-format=markdown")
    assert 30_000 < len(text) < 65_536 and "more lines did not fit" in text and "400 to add" in text


def test_errors_and_wrong_flags(project):
    project.write("main.tf", ZONE + record("a", '""', "CNAME", '["a.example.net"]'))
    result = project.run("plan", "-format=markdown")
    assert (result.code, result.errors) == (1, "") and result.stdout.startswith("```text\nError: ")
    assert "cannot be used together" in refused(project, "plan", "-format=dns", "-json")
    assert "cannot be used together" in refused(project, "show", "-format=dns", "-json")
    assert "shows a saved plan" in refused(project, "show", "-format=dns")


def test_records_in_unknown_zones_are_not_taken_for_one(project):
    def www(label):
        zone = route53.Raw(f"coalesce(terraform_data.a.id, terraform_data.{label}.id)")
        return route53.record(label, "www", "A", "192.0.2.1", zone_id=zone)

    route53.write(project, *(route53.resource("terraform_data", name) for name in "abc"), www("b"), www("c"))
    assert "DNS: 2 to add" in project.plan("-format=dns").text


def words(text):
    return " ".join(text.split())


def test_force_destroy_lists_every_record_that_goes(project, aws):
    zone = route53.resource("aws_route53_zone", "main", name="example.com", force_destroy=True)
    route53.write(project, route53.record("www", "www", "A", "192.0.2.1"), zone=zone)
    project.apply(check=False)
    aws.put("example.com", "example.com", "MX", "10 mx.example.net")
    aws.put("example.com", "theirs.example.com", "TXT", '"proof"')
    project.write("main.tf", "")

    strict = project.run("plan", "-strict", "-format=dns")
    assert strict.code == 1 and "unmanaged-deleted" in strict.text and "last-mx" in strict.text
    shown = view(project, "-out=saved")
    assert shown.splitlines()[:4] == [
        "example.com (ID, which is destroyed)",
        "  - example.com         MX   10 mx.example.net; TTL 300 (not managed here)",
        '  - theirs.example.com  TXT  "proof"; TTL 300 (not managed here)',
        "  - www.example.com     A    192.0.2.1; TTL 300",
    ]
    assert "DNS: 0 to add, 0 to change, 3 to delete." in shown and "has not read" not in shown
    aws.log.clear()
    assert re.sub(r"\bZ[A-Z0-9]{8,}", "ID", ok(project, "show", "-format=dns", "saved")).strip() == shown
    assert not aws.log.requests


@pytest.mark.parametrize("zone_is", ["managed", "given by its id"])
def test_the_apex_ns_goes_back_to_the_assigned_servers(project, aws, zone_is):
    zone, more = route53.ZONE, {}
    if zone_is != "managed":
        aws.create_zone("example.com")
        zone, more = "", {"zone_id": aws.zone_id("example.com")}
    apex = route53.record("apex", "example.com", "NS", "ns.example.net", allow_overwrite=True, **more)
    route53.write(project, apex, zone=zone)
    project.apply(check=False)
    route53.write(project, zone=zone)

    ok(project, "plan", "-out=saved")
    shown = words(ok(project, "show", "-format=dns", "saved"))
    ok(project, "apply", "saved")

    servers = aws.records("example.com")["example.com", "NS"]
    assert [name.rstrip(".") for name in servers] == [n.rstrip(".") for n in aws.name_servers("example.com")]
    new = ", ".join(servers)
    assert f"~ example.com NS ns.example.net -> {new};" in shown and "(back to the assigned servers)" in shown
    assert "DNS: 0 to add, 1 to change, 0 to delete." in shown


def test_an_edit_that_is_reverted_is_marked(project, aws):
    def write(address):
        kept = route53.record("kept", "kept", "A", address)
        route53.write(project, kept, route53.record("www", "www", "A", "192.0.2.1"))

    write("192.0.2.1")
    project.apply(check=False)
    aws.put("example.com", "www.example.com", "A", "192.0.2.7")
    write("192.0.2.2")
    for format in ("dns", "markdown"):
        text = words(ok(project, "plan", f"-format={format}"))
        assert "! www.example.com A 192.0.2.7 -> 192.0.2.1 (reverts an edit made outside) ~ kept" in text
        assert text.count("edit made outside)") == 1 and "edit-reverted" in text


def test_an_edit_is_reverted_by_a_resource_that_takes_the_record_up(project, aws):
    route53.write(project, route53.record("old", "www", "A", "192.0.2.1"))
    project.apply(check=False)
    aws.put("example.com", "www.example.com", "A", "192.0.2.7")
    route53.write(project, route53.record("new", "www", "A", "192.0.2.1"))
    assert "! www.example.com A 192.0.2.7 -> 192.0.2.1 (reverts an edit made outside)" in words(view(project))


def test_a_zone_that_has_vanished_is_not_just_new(project, aws):
    route53.write(project, route53.record("www", "www", "A", "192.0.2.1"))
    project.apply(check=False)
    aws.reset()
    assert view(project).startswith("example.com (a new zone, as ID has vanished)\n  + www.example.com")
    assert "zone-vanished" in refused(project, "plan", "-strict")


def test_long_values_show_where_they_differ_and_an_unknown_name_what_it_waits_for(project):
    text = '"${join("", [for n in range(40) : "k${n}"])}${var.part}-end"'
    files = ZONE + 'variable "part" {}\n' + record("open", '"open"', "TXT", f"[{text}]")
    files += record("secret", '"secret"', "TXT", f"[sensitive({text})]")
    project.write("main.tf", files)
    project.apply(part="old")
    late = record("late", '"x${terraform_data.label.id}"', "A", '["192.0.2.1"]')
    project.write("main.tf", files + late + 'resource "terraform_data" "label" {}')
    for format in ("dns", "markdown"):
        shown = view(project, "-var=part=new", format=format)
        assert 'k39[old]-end" -> "k0k1k2k3k4k5k6k...4k35k36k37k38k39[new]-end"' in shown
        assert "TXT  (sensitive value) -> (sensitive value)\n" in shown and shown.count("[new]") == 1
        assert "192.0.2.1; TTL 300 (its name waits for terraform_data.label.id)" in shown
