"""The order of an apply, as provisioners see it, and the rules of the graph."""

import random
import re

import pytest

from tests.scenarios.engine.stories import FIRST, A, B, data, life, module, output, run
from trueup.diagnostics import Error
from trueup.engine.applying.steps import SoftEdge, Step, add_soft_edges
from trueup.engine.graph.cycles import components, reachable


def logged(name, *lines):
    return data(name, *lines, run(f"echo +{name} >> log"), run(f"echo -{name} >> log", "when = destroy"))


def log(project):
    path = project.dir / "log"
    words = path.read_text().split()
    path.unlink()
    return " ".join(words)


def chain(*last):
    return (
        'variable "n" { default = 0 }\n'
        + logged("a", "triggers_replace = var.n")
        + logged("b", f"triggers_replace = {A}.id", *last)
        + logged("c", f"triggers_replace = {B}.id")
    )


@pytest.mark.parametrize(
    ("lifecycle", "order"),
    [((), "-c -b -a +a +b +c"), ((FIRST,), "-c +a +b +c -b -a")],
    ids=["plain", "create first"],
)
def test_a_chain_is_replaced_in_order(project, lifecycle, order):
    project.write("main.tf", chain(*lifecycle))
    project.apply()
    assert log(project) == "+a +b +c"
    # An object that was replaced first runs no destroy provisioner, so this reads the progress instead.
    done = re.findall(r"terraform_data\.(\w).*: (Creation|Destruction) complete", project.apply(n=1).stdout)
    assert " ".join(("+" if verb == "Creation" else "-") + name for name, verb in done) == order
    log(project)
    project.destroy()
    assert log(project) == "-c -b -a"


def test_deletes_follow_the_stored_dependencies(project):
    project.write("main.tf", chain())
    project.apply()
    log(project)
    project.write("main.tf", "".join(logged(name, "count = 0") for name in "abc"))
    project.apply()
    assert log(project) == "-c -b -a"


def test_an_unknown_count_is_deferred_and_its_objects_are_no_orphans(project):
    project.write(
        "main.tf",
        'variable "n" { default = 1 }\n'
        + data("a", "input = var.n")
        + logged("b", f"count = {A}.output")
        + logged("c", f"depends_on = [{B}]")
        + output("made", f"length({B})"),
    )
    first = project.apply()
    assert "terraform_data.b is deferred" in first.output and "terraform_data.c is deferred" in first.output
    assert log(project) == "+b +c"
    project.apply(n=2)
    assert (log(project), project.output("made")) == ("+b", 2)


def test_a_deferred_module_settles(project):
    project.write("m/main.tf", data("inner") + output("id", "terraform_data.inner.id"))
    project.write(
        "main.tf",
        data("a", "input = 2") + module("x", f"count = {A}.output") + output("n", "length(module.x)"),
    )
    project.apply()
    assert project.output("n") == 2


def test_a_mistake_in_a_deferred_block_stops_the_first_plan(project):
    project.write("main.tf", data("a", "input = 1") + data("b", f"count = {A}.output", "inptu = 1"))
    result = project.run("apply", "-auto-approve")
    assert result.code == 1 and 'Did you mean "input"?' in result.text
    assert "Creating" not in result.output


def test_a_count_that_no_apply_can_make_known_is_refused(project):
    project.write("main.tf", data("a", "count = length(uuid())"))
    result = project.run("plan")
    assert result.code == 1 and "Invalid count argument" in result.output


def test_an_old_object_stays_until_its_deferred_user_has_let_go(project):
    project.write(
        "main.tf",
        'variable "n" { default = 0 }\n'
        + logged("a", "triggers_replace = var.n", FIRST)
        + logged("b", f"for_each = toset([{A}.id])"),
    )
    project.apply()
    result = project.run("apply", "-auto-approve", "-var=n=1", stdin="yes\n")
    deletes = [line for line in result.stdout.splitlines() if "Destruction complete" in line]
    assert result.code == 0 and ["deposed" in line for line in deletes] == [False, True]
    assert project.plan(n=1).is_empty


def test_one_run_reports_the_errors_of_blocks_that_depend_on_each_other(project):
    project.write(
        "main.tf", data("a", "inptu = 1") + data("b", f"outptu = {A}.id", life("ignore_changes = [x]"))
    )
    result = project.run("plan")
    assert result.code == 1 and '"inptu"' in result.output and '"outptu"' in result.output


def test_what_many_instances_say_alike_is_said_once(project):
    project.write("main.tf", data("a", "count = 50", 'input = tonumber("x")'))
    result = project.run("plan")
    assert result.output.count("Error:") == 1 and "and 46 more" in result.text


def test_a_long_chain_of_locals_needs_no_long_stack(project):
    links = "".join(f"n{n} = try([for v in [local.n{n - 1}] : v + 1][0], -1)\n" for n in range(1000, 0, -1))
    project.write("main.tf", f"locals {{\n{links}n0 = 0\n}}\n" + output("last", "local.n1000"))
    project.apply()
    assert project.output("last") == 1000


def test_a_stored_skip_destroy_keeps_the_object(project):
    project.write("main.tf", data("a"))
    project.apply()
    text = (project.dir / "terraform.tfstate").read_text()
    project.write(
        "terraform.tfstate", text.replace('"schema_version"', '"skip_destroy": true, "schema_version"', 1)
    )
    project.write("main.tf", "locals {}")
    assert "0 destroyed, 1 forgotten" in project.apply().output


@pytest.mark.parametrize("seed", range(20))
def test_components_are_the_nodes_that_reach_each_other(seed):
    chance = random.Random(seed)
    edges = {node: chance.sample(range(25), chance.randrange(3)) for node in range(25)}
    reach = {node: reachable([node], edges.get) for node in edges}
    seen = set()
    for group in components(edges, edges.get):
        assert set(group) == {other for other in reach[group[0]] if group[0] in reach[other]}
        seen.update(group)
        assert reach[group[0]] <= seen
    assert seen == edges.keys()


@pytest.mark.parametrize("seed", range(20))
def test_a_soft_edge_is_dropped_only_where_it_would_close_a_cycle(seed):
    chance = random.Random(seed)
    steps = [Step() for _ in range(15)]
    for index, step in enumerate(steps):
        step.wait(chance.sample(steps[:index], min(index, chance.randrange(2))))
        step.wait(chance.sample(steps, 2), chance.choice(list(SoftEdge)))
    soft_edges = [(step, other) for step in steps for _, other in step.soft_edges]
    ordered, _ = add_soft_edges(steps)
    assert all(ordered.index(other) < ordered.index(step) for step in steps for other in step.waits)
    assert all(
        other in step.waits or step in reachable([other], lambda s: s.waits) for step, other in soft_edges
    )


def test_steps_that_must_wait_for_each_other_are_refused():
    first, second = Step(), Step()
    first.wait([second])
    second.wait([first])
    with pytest.raises(Error, match="Cycle"):
        add_soft_edges([first])
