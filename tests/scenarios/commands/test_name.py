"""Through a link named `terraform`, the phrases that wrappers match are Terraform's."""

import re
import shutil
import subprocess

import pytest

from tests.support.project import ok

SERVED = "This terraform command is served by trueup"
PHRASES = {
    "version": [r"\ATerraform v1\.15\.\d+\non \w+_\w+\n"],
    "init": ["Terraform has been successfully initialized!"],
    "plan": [
        "Terraform used the selected providers to generate the following execution\n",
        "Terraform will perform the following actions:",
        r"Plan: 1 to add, 0 to change, 0 to destroy\.",
    ],
    "destroy -auto-approve": [r"No changes\.", r"Destroy complete! Resources: 0 destroyed\."],
}


@pytest.mark.real
@pytest.mark.parametrize("command", PHRASES)
def test_the_phrases(project, terraform, tmp_path, command):
    project.write("main.tf", 'resource "terraform_data" "a" {}')
    (link := tmp_path / "terraform").symlink_to(shutil.which("trueup"))
    options = {"cwd": project.dir, "env": project.environment(), "text": True}
    linked, own = subprocess.check_output([link, *command.split()], **options), ok(project, *command.split())
    for said in (linked, ok(terraform, *command.split())):
        assert all(re.search(phrase, said) for phrase in PHRASES[command]), said
    assert SERVED in linked and SERVED not in own
    assert not re.search("Terraform (will|has|used)", own)


@pytest.mark.real
def test_the_note_on_drift_ends_as_terraforms_does(project, terraform, aws, tmp_path):
    zone = """resource "aws_route53_zone" "z" { name = "example.com" }
    output "id" { value = aws_route53_zone.z.id }
    """
    project.write("main.tf", zone)
    project.apply()
    state = (project.dir / "terraform.tfstate").read_text()
    project.write("terraform.tfstate", state.replace(project.output("id"), "ZGONE"))
    (link := tmp_path / "terraform").symlink_to(shutil.which("trueup"))
    linked = subprocess.check_output([link, "plan"], cwd=project.dir, env=project.environment(), text=True)
    assert "Unless you" not in ok(project, "plan")
    terraform.init()
    note = r"^Note: Objects have changed outside of Terraform$.*^(Unless you .*?)\n\n.*^Terraform will"
    ours, theirs = (re.search(note, said, re.M | re.S) for said in (linked, ok(terraform, "plan")))
    assert ours[1] == theirs[1]
