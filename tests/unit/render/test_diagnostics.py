from trueup.diagnostics import Diagnostic, Range, Source
from trueup.render.diagnostics import diagnostic_json, diagnostics_text
from trueup.render.style import plain

TEXT = 'locals {}\n\nresource "a" "b" {\n\n  name = "shop"\n}\nx = 1\n'


def at(fragment, name="main.tf"):
    start = TEXT.index(fragment)
    return Range(Source(name, TEXT), start, start + len(fragment))


def text(*diagnostics):
    return plain(diagnostics_text(diagnostics)).strip()


def test_title_place_and_cause():
    assert text(Diagnostic("Title", "Cause.", at('"shop"'))).splitlines() == [
        "Error: Title",
        "",
        '  on main.tf line 5, in resource "a" "b":',
        '   5:   name = "shop"',
        "",
        "Cause.",
    ]
    assert "on main.tf line 7:" in text(Diagnostic("Outside any block", range=at("x = 1")))


def test_a_variables_file_is_never_quoted():
    diagnostic = Diagnostic("Title", "", at('"shop"', "prod.tfvars"))
    assert "prod.tfvars line 5" in text(diagnostic)
    assert "shop" not in text(diagnostic) + str(diagnostic_json(diagnostic))


def test_many_alike_are_summarised_but_every_cause_is_given():
    alike = [Diagnostic("Title", "Same.", at("name"), address=f"a.b[{n}]") for n in range(1000)]
    shown = text(*alike, Diagnostic("Title", "Another.", at("x = 1")))
    assert shown.count("Error: Title") == 5
    assert 'And 996 more like "Title"' in shown
    assert "main.tf line 7: Another." in shown
    assert len(shown.splitlines()) < 50
