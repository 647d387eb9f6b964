"""A withdrawal that was refused is tried again by the next apply."""

import json
from pathlib import Path

from tests.support.route53 import Raw, live, record, resource, write

VERSION_1 = Path(__file__).parents[1] / "compatibility" / "fixtures" / "0.3.0" / "lost-targets.json"


def configure(project, state):
    write(
        project,
        resource("aws_instance", "web", ami="ami-1", instance_type="t3.nano"),
        resource("aws_ec2_instance_state", "web", instance_id=Raw("aws_instance.web.id"), state=state),
        record("www", "www", "A", Raw("aws_instance.web.public_ip")),
    )


def test_the_next_apply_withdraws_a_record_whose_delete_was_refused(project, aws, stand_in):
    configure(project, "running")
    project.init(plugins=stand_in.plugins)
    project.apply(check=False)
    [address] = live(aws)["www A"]
    configure(project, "stopped")
    aws.deny("ChangeResourceRecordSets")
    assert [project.run("apply", "-auto-approve").code for _ in range(2)] == [2, 2]
    fixture = json.loads(VERSION_1.read_text().replace("192.0.2.1", address))
    assert project.state()["trueup_lost_targets"] == fixture

    aws.clear_faults()
    project.apply()
    assert not live(aws) and "trueup_lost_targets" not in project.state()
