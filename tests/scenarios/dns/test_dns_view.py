"""`-format=dns` and `-format=markdown`."""

import re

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
    assert view(project, "-var=ip=192.0.2.9", "-var=ttl=60") == (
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
    assert view(project, "-out=saved").splitlines()[:16] == [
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
        "",
        "Other changes",
        "  terraform_data.token will be created",
        "",
        "DNS: 3 to add, 3 to change, 2 to delete.",
        "Plan: 6 to add, 2 to change, 3 to destroy.",
    ]
    assert ok(project, "show", "-format=dns", "saved").strip() in ok(project, "plan", "-format=dns")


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
    assert (result.code, result.stderr) == (1, "") and result.stdout.startswith("```text\nError: ")
    assert "cannot be used together" in refused(project, "plan", "-format=dns", "-json")
    assert "cannot be used together" in refused(project, "show", "-format=dns", "-json")
    assert "shows a saved plan" in refused(project, "show", "-format=dns")


def test_records_in_unknown_zones_are_not_taken_for_one(project):
    def www(label):
        zone = route53.Raw(f"coalesce(terraform_data.a.id, terraform_data.{label}.id)")
        return route53.record(label, "www", "A", "192.0.2.1", zone_id=zone)

    route53.write(project, *(route53.resource("terraform_data", name) for name in "abc"), www("b"), www("c"))
    assert "DNS: 2 to add" in project.plan("-format=dns").text
