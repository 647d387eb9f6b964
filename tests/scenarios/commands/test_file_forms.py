"""Files as Windows and people save them give the clean file's result, or an error that names the cause."""

import json
import unicodedata

import pytest

VALUE = {"owner": "Renée", "note": "one\ntwo\n"}
OUTPUT = 'output "o" {{ value = {} }}\n'
HCL = '{\n  owner = "Renée" # who, <<if anyone>>\n  note = "one\\ntwo\\n"\n}'
HEREDOCS = """[<<-EOT
    one ${upper("two")}

      %{ if true ~}
    three
    %{~ endif }
  EOT
, <<EOT
 four
EOT
]"""
JSON = json.dumps(VALUE, indent=2, ensure_ascii=False)

# Each file's clean text, and the configuration that reads it.
FILES = {
    "a.tf": (f"# Zone\nlocals {{\nv = {HCL}\n}}\n", OUTPUT.format("local.v")),
    "a.tf.json": (f'{{"locals": {{"v": {JSON}}}}}\n', OUTPUT.format("local.v")),
    "terraform.tfvars": (f"# Live\nv = {HCL}\n", 'variable "v" { default = 0 }\n' + OUTPUT.format("var.v")),
    "a.auto.tfvars.json": (f'{{"v": {JSON}}}\n', 'variable "v" { default = 0 }\n' + OUTPUT.format("var.v")),
    "a.json": (JSON + "\n", OUTPUT.format('jsondecode(file("a.json"))')),
    "a.yaml": (
        '# Live\nnote: |\n  one\n  two\nowner: "Renée"\n',
        OUTPUT.format('yamldecode(file("a.yaml"))'),
    ),
    "a.csv": (
        'owner,note\nRenée,"one\ntwo\n"\n',
        OUTPUT.format('one([for row in csvdecode(file("a.csv")) : {owner = row.owner, note = row.note}])'),
    ),
}


def save(project, name, data):
    project.write("main.tf", FILES[name][1])
    (project.dir / name).write_bytes(data if isinstance(data, bytes) else data.encode())


def refusal(project):
    result = project.run("apply", "-auto-approve")
    assert result.code == 1, result.output
    assert not (project.dir / "terraform.tfstate").exists()
    return result.text


@pytest.mark.parametrize("name", FILES)
def test_other_savings_are_no_change(project, name):
    clean = FILES[name][0]
    save(project, name, clean.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "Warning" not in project.apply().text
    assert project.output("o") == VALUE
    save(project, name, unicodedata.normalize("NFD", clean).replace("\n", "\r\n", 2).removesuffix("\n"))
    assert project.plan().is_empty


@pytest.mark.real
def test_a_heredoc_keeps_its_carriage_returns_as_in_terraform_with_a_warning(project, terraform):
    project.write("main.tf", 'variable "v" {}\n' + OUTPUT.format("[var.v, local.v]"))
    project.write("a.tf", f"locals {{\nv = {HEREDOCS}\n}}\n".replace("\n", "\r\n"))
    project.write("terraform.tfvars", "v = <<EOT\r\nfive\r\nEOT\r\n")
    terraform.apply(check=False)
    assert terraform.output("o")[0] == "five\r\n"
    plan = project.plan()
    assert plan.is_empty, plan.output
    assert "A heredoc holds carriage returns" in plan.text and "was saved with CRLF" in plan.text
    warnings = json.loads(project.run("validate", "-json").stdout)["diagnostics"]
    assert [each["detail"].split()[0] for each in warnings] == ["a.tf"]


@pytest.mark.parametrize("name", ["a.tf", "terraform.tfvars", "a.tf.json", "a.csv"])
def test_other_encodings_are_refused(project, name):
    for encoding in ("utf-16", "cp1252"):
        save(project, name, FILES[name][0].encode(encoding))
        assert "not valid UTF-8" in refusal(project)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("a.tf", "\n", "\r", "end in a bare CR"),
        ("terraform.tfvars", "\n", "\r", "end in a bare CR"),
        ("a.tf", '"Renée"', "\u201cRenée\u201d", "curly quote"),
        ("terraform.tfvars", '"Renée"', '"Renée\u201d', "curly quote"),
        ("terraform.tfvars", '"Renée"', "'Renée'", "double quotes"),
        ("a.tf", "  owner", "\xa0\xa0owner", "no-break space"),
        ("a.tf", '"Renée"', "<<EOT \nRenée\nEOT\n", "Not even a space"),
        ("a.tf", "locals", "<<<<<<< HEAD\nlocals", "Merge conflict"),
        ("a.tf.json", "}}}", "},}}", "no comma after the last item"),
        ("a.json", "\n}", ",\n}", "no comma after the last item"),
        ("a.json", "{", "// Live\n{", "JSON has no comments"),
        ("a.json", '"owner"', "\u201cowner\u201d", "curly quote"),
        ("a.json", '"Renée"', r'"C:\dns"', "For a backslash itself"),
        ("a.yaml", "  ", "\t", "indented with spaces"),
        ("a.yaml", '"Renée"', "\u201cRenée\u201d", "curly quotes"),
        ("a.yaml", "owner", "who:\n\xa0\xa0owner", "no-break space"),
        ("a.yaml", "owner: ", "who:\xa0me\nowner: ", "no-break space"),
        ("a.csv", ",", ";", "separated by semicolons"),
        ("a.csv", ",", "\t", "separated by tabs"),
        ("a.csv", "\n", "\r", "bare CR"),
        ("a.csv", "owner", "sep=,\nowner", '"sep=" line'),
        ("a.csv", "owner", "Our records\nowner", "title above the header"),
        ("a.csv", "owner", "Our records,,\nowner", "must name every column"),
        ("a.csv", "Renée", "  \nRenée", "only spaces"),
        ("a.csv", "Renée", "\u201cRenée, ops\u201d", "curly quote"),
        ("a.csv", "owner", "OWNER", 'Did you mean "OWNER"?'),
        ("a.csv", "note", " note", 'Did you mean " note"?'),
    ],
)
def test_slips_are_named(project, name, old, new, cause):
    save(project, name, FILES[name][0].replace(old, new))
    assert cause in refusal(project)


def test_output_is_utf8_in_any_locale(project):
    save(project, "a.tf", FILES["a.tf"][0])
    project.write("main.tf", OUTPUT.format("local.v.owner"))
    project.apply()
    ascii = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert project.run("output", "-raw", "o", env=ascii).stdout == "Renée"
