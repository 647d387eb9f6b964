"""A finding on a value from YAML or CSV gives that file's line, and never another."""

import json

from tests.scenarios.operations.test_check_documents import create, save
from tests.scenarios.operations.test_reports import sarif
from tests.support.project import refused

ZONE = 'resource "aws_route53_zone" "z" { name = "example.com" }\n'
YAML = """\
# 192.0.2.300 is no address
one: &shared
  values: [192.0.2.300]
two:
  values:
    - 192.0.2.1
    - 192.0.2.300
three:
  <<: *shared
"""
FROM_YAML = 'yamldecode(file("${path.module}/dns.yaml"))'


def records(label, for_each, values, name="each.key"):
    return f"""resource "aws_route53_record" "{label}" {{
      for_each = {for_each}
      zone_id  = aws_route53_zone.z.zone_id
      name     = {name}
      type     = "A"
      ttl      = 60
      records  = {values}
    }}\n"""


def lines(project, *arguments):
    """By the instance that each finding is shown at."""
    document = json.loads(project.run("check", "-offline", "-json", *arguments).stdout)
    return {
        each.get("address", "").removeprefix("aws_route53_record."): (place := each.get("value_range"))
        and (place["filename"], place["start"]["line"])
        for each in document["diagnostics"]
    }


def test_equal_values_each_have_their_own_line(project):
    project.write("dns.yaml", YAML)
    only = {key: f'{{ {key} = {FROM_YAML}["{key}"] }}' for key in ("one", "two", "three")}
    blocks = [records(key, each, "each.value.values") for key, each in only.items()]
    typed = records("typed", only["one"], '["192.0.2.300"]', '"typed"')
    built = records("built", only["one"], '["1${each.value.values[0]}"]', '"built"')
    project.write("main.tf", "".join([ZONE, *blocks, typed, built]))
    assert lines(project) == {
        'one["one"]': ("dns.yaml", 3),
        'two["two"]': ("dns.yaml", 7),
        'three["three"]': ("dns.yaml", 3),
        'typed["one"]': None,
        'built["one"]': None,
    }


def test_a_spreadsheet_through_a_module_in_text_and_sarif(project):
    rows = '\ufeffname,note,values\r\na1,"two\r\nlines",192.0.2.1\r\n\r\nb1,hunter2,192.0.2.1 192.0.2.400\r\n'
    (project.dir / "dns.csv").write_bytes(rows.encode())
    project.write("main.tf", 'module "m" {\n source = "./m"\n rows = csvdecode(file("dns.csv"))\n}\n')
    block = records("r", "{ for row in var.rows : row.name => row }", 'split(" ", each.value.values)')
    project.write("m/main.tf", 'variable "rows" { type = list(map(string)) }\n' + ZONE + block)

    text = refused(project, "plan")
    assert "The value is from dns.csv line 5." in text and "hunter2" not in text
    [result] = sarif(project, "check", "-offline")["results"]
    place, related = (result[key][0]["physicalLocation"] for key in ("locations", "relatedLocations"))
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("dns.csv", 5)
    assert related["artifactLocation"]["uri"] == "m/main.tf"


def test_a_plan_that_was_made_from_another_version_of_the_file_gets_no_line(project):
    project.write("dns.yaml", "www:\n  - 192.0.2.300\n")
    block = records("www", "{}", f"{FROM_YAML}.www", '"www"').replace("for_each = {}", "")
    project.write("main.tf", ZONE + block)
    save(project, create("www", "Z1", "www.example.com", "A", "192.0.2.300"))
    assert lines(project, "plan.json") == {"www": ("dns.yaml", 2)}
    project.write("dns.yaml", "www:\n  - 192.0.2.3\n")
    assert lines(project, "plan.json") == {"www": None}


def test_a_result_from_an_equal_value_does_not_bring_its_line_along(project):
    """Only the last row is wrong. By then the loop could give an earlier result of `lower` again."""
    rows = [f"host{n},CNAME,web.example.net" for n in range(8)]
    project.write("dns.csv", "\n".join(["name,type,value", *rows, "last,A,web.example.net"]))
    values = """{ for row in csvdecode(file("dns.csv")) : row.name => {
      type = row.type, values = [for value in [row.value] : lower(value)]
    } }"""
    block = records("r", values, "each.value.values").replace('"A"', "each.value.type")
    project.write("main.tf", ZONE + block)
    assert lines(project) == {'r["last"]': ("dns.csv", 10)}


def test_long_files_with_the_same_text_each_have_their_own_line(project):
    for name in ("one", "two"):
        project.write(f"{name}.yaml", "www: [192.0.2.300]\n" + "# The same in both files.\n" * 50)
    blocks = [records(n, f'yamldecode(file("{n}.yaml"))', "each.value", f'"{n}"') for n in ("one", "two")]
    project.write("main.tf", "".join([ZONE, *blocks]))
    assert lines(project) == {'one["www"]': ("one.yaml", 1), 'two["www"]': ("two.yaml", 1)}
