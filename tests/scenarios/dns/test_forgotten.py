"""Under `lifecycle { destroy = false }` a record leaves the state, and stays in its zone."""

from tests.support.project import ok
from tests.support.route53 import Block, Raw, apply, labels, live, record, refused, resource, sent, write

KEPT = Block(destroy=False)


def kept(name, **more):
    return record("kept", name, "A", "192.0.2.1", lifecycle=KEPT, **more)


def test_a_record_that_its_count_drops_stays(project, aws):
    apply(project, aws, kept("www", count=1))
    write(project, kept("www", count=0))
    shown = project.plan("-format=dns").output
    assert "will no longer be managed" in shown and "192.0.2.1" not in shown
    apply(project, aws, kept("www", count=0))
    assert (sent(aws), list(live(aws)), labels(project)) == ([], ["www A"], [])


def test_a_renamed_record_leaves_the_old_name_answering(project, aws):
    apply(project, aws, kept("old"))
    write(project, kept("new"))
    shown = project.plan("-format=dns").output
    assert "+ new" in shown and "- old" not in shown and "will no longer be managed" in shown
    shown = project.plan("-out=saved").output
    assert "+/. resource" in shown and "forces replacement" in shown and "0 to destroy" in shown
    project.write("plan.json", ok(project, "show", "-json", "saved"))
    assert "- old" not in ok(project, "check", "plan.json")

    apply(project, aws, kept("new"))
    assert (sent(aws), sorted(live(aws))) == ([["CREATE new A"]], ["new A", "old A"])
    assert project.run("undo", "-auto-approve").code == 2
    assert sorted(live(aws)) == ["new A", "old A"]

    # Once the block allows it, an undo deletes the new record. The old one stays forgotten.
    write(project, record("kept", "old", "A", "192.0.2.1"))
    ok(project, "undo", "-auto-approve")
    assert (list(live(aws)), labels(project)) == (["old A"], [])


def test_the_forgotten_record_is_in_its_successors_way(project, aws):
    apply(project, aws, kept("www"))
    assert "allow_overwrite" in refused(project, aws, kept("www"), flags=["-replace=aws_route53_record.kept"])
    clash = record("clash", "www", "CNAME", "example.net")
    assert "CNAME" in refused(project, aws, kept("new"), clash)
    assert "CNAME" in refused(project, aws, kept("www", count=0), clash)


def test_a_forgotten_record_keeps_its_zone_from_being_destroyed(project, aws):
    apply(project, aws, kept("www"))
    assert "force_destroy" in refused(project, aws, kept("www"), flags=["-destroy"])


def test_a_forgotten_alias_keeps_its_target(project, aws):
    def link(name, target):
        alias = Block(name=Raw(f"aws_route53_record.{target}.fqdn"), evaluate_target_health=False)
        alias["zone_id"] = Raw("aws_route53_zone.main.zone_id")
        host = record(target, target, "A", "192.0.2.1")
        return host, record("link", name, "A", alias=alias, lifecycle=KEPT)

    apply(project, aws, *link("old", "one"))
    write(project, *link("new", "two"))
    assert "old.example.com" in project.run("plan", "-strict").text.partition("Error:")[2]


def test_a_replaced_zone_stays_beside_its_successor(project, aws):
    def zone(name):
        return resource("aws_route53_zone", "main", name=name, lifecycle=KEPT)

    apply(project, aws, kept("www"), zone=zone("example.com"))
    apply(project, aws, kept("www"), zone=zone("example.org"))
    assert aws.resolve("www.example.com") == aws.resolve("www.example.org") == ["192.0.2.1"]
    project.destroy()
    assert (len(aws.zones()), project.state()["resources"]) == (2, [])


def test_a_sensitive_name_stays_hidden_as_it_is_forgotten(project, aws):
    apply(project, aws, kept(Raw('sensitive("hushhush")')))
    write(project, kept("new"))
    assert "hushhush" not in project.plan("-format=dns").output + project.apply().output
