"""What the generated series have found, each at its smallest: a first apply, then one that differed."""

import pytest

from tests.differential.engine.runs import compare
from tests.differential.engine.trees import Block, Module, Value, files
from tests.scenarios.engine.stories import removed

pytestmark = pytest.mark.real


def resource(name, *references, text="v", first=False, **options):
    """A new `text` replaces it."""
    value = Value("v", [(other, 0) for other in references])
    settings = {"create_before_destroy"} if first else set()
    return Block("resource", name, value, replacer=Value(text, []), **{"settings": settings, **options})


def data(name, *references, **options):
    return Block("data", name, Value("v", [(other, 3) for other in references]), **options)


def call(*blocks, **options):
    inner = Module(list(blocks), {name: Value("v", []) for name in "pq"})
    return Block("module", "m", Value("v", []), module=inner, **options)


def whole_module_reader(name):
    return Block("resource", name, Value("v", [("m", 2)]))


A, NEW_A = resource("a"), resource("a", text="new")
FIRST_A, NEW_FIRST_A = resource("a", first=True), resource("a", text="new", first=True)
FAILING_A = resource("a", text="new", settings={"create_before_destroy", "create_fails"})
GATE = resource("gate", depends_on=["a"])
READING_MODULE = Block("module", "n", Value("v", []), module=call(data("d")).module, depends_on=["gate"])
FAILING_DELETE = """removed {
  from = terraform_data.b
  lifecycle { destroy = true }
  provisioner "local-exec" {
    when    = destroy
    command = "false"
  }
}"""
MOVE = 'moved {\nfrom = module.m\nto = module.m["k"]\n}'
CASES = {
    "a new object waits for the deletes of what it needs": [
        [resource("a", repetition=2)],
        [resource("a", repetition=1), resource("b", "a")],
    ],
    "a read waits for what its count refers to": [[resource("a", repetition=2), data("d", repetition="a")]],
    "an instance moves, and then its whole resource": [
        [resource("a")],
        [
            resource("b", repetition=["k"]),
            "moved {\nfrom = terraform_data.a\nto = terraform_data.b\n}",
            'moved {\nfrom = terraform_data.a\nto = terraform_data.a["k"]\n}',
        ],
    ],
    "a read waits for the deletes of what it needs": [
        [resource("a", repetition=2)],
        [resource("a", repetition=1), data("d", "a")],
    ],
    "a deposed object outlives a read of its successor": [[FIRST_A], [NEW_FIRST_A, data("d", "a")]],
    "a deposed object stays while its successor fails": [[FIRST_A], [FAILING_A], [FAILING_A]],
    "dependencies go on through a whole module": [
        [call(A, repetition=1), whole_module_reader("b"), resource("c", "b", first=True)]
    ],
    "dependencies go on through a whole module that another is given": [
        [
            call(A, repetition=1),
            Block("module", "n", Value("v", [("m", 2)]), repetition=1, module=call().module),
            Block("resource", "b", Value("v", [("n", 2)])),
        ]
    ],
    "a wait for a whole module goes through what does not change": [
        [call(repetition=1), whole_module_reader("b")],
        [call(A, repetition=1), whole_module_reader("b"), resource("c", "b")],
    ],
    "what leaves a module goes before the module's dependents": [
        [call(A)],
        [call(), resource("b", depends_on=["m"]), data("d", depends_on=["m"])],
    ],
    "what goes with its whole module puts off no read": [
        [call(call(A))],
        [call(), data("d", depends_on=["m"])],
    ],
    "a module's depends_on puts off a read for all that lies behind it": [
        [A, GATE, call(data("d"), depends_on=["gate"])],
        [NEW_A, GATE, call(data("d"), depends_on=["gate"])],
    ],
    "so does that of a module further out": [
        [A, GATE, call(call(data("d")), depends_on=["gate"])],
        [NEW_A, GATE, call(call(data("d")), depends_on=["gate"])],
    ],
    "so does what leaves a module behind it": [
        [call(A), resource("gate", depends_on=["m"]), READING_MODULE],
        [call(), resource("gate", depends_on=["m"]), READING_MODULE],
    ],
    "a data source's own depends_on looks no further than the resource": [
        [A, GATE, data("d", depends_on=["gate"])],
        [NEW_A, GATE, data("d", depends_on=["gate"])],
    ],
    "a read that waits does not put off another": [
        [A, data("d", depends_on=["a"]), data("e", depends_on=["d"])],
        [NEW_A, data("d", depends_on=["a"]), data("e", depends_on=["d"])],
    ],
    "unless a module stands between them": [
        [A, data("d", depends_on=["a"]), call(data("e"), depends_on=["d"])],
        [NEW_A, data("d", depends_on=["a"]), call(data("e"), depends_on=["d"])],
    ],
    "an object is not forgotten while its dependent cannot be deleted": [
        [A, resource("b", "a")],
        [FAILING_DELETE, removed("terraform_data.a", "false")],
    ],
    "a removed block that has no object need not say what it wants": [
        [A, "removed { from = terraform_data.b }", "removed { from = module.m }"]
    ],
    "a dependent outside the targets passes on no create_before_destroy": [
        [A, resource("b", "a", first=True)],
        [NEW_A, resource("b", "a", first=True), "-target=terraform_data.a"],
    ],
    "a refresh stores dependencies and create_before_destroy": [
        [A, resource("b")],
        [A, resource("b", "a", first=True), "-refresh-only"],
    ],
    "a destroy goes by dependencies that were never applied": [
        [resource("b"), resource("a", depends_on=["b"])],
        [A, resource("b", depends_on=["a"]), "-destroy"],
    ],
    "a target whose block is gone does not replace what its module needs": [
        [A, call(resource("b"), depends_on=["a"])],
        [NEW_A, call(depends_on=["a"]), "-target=module.m.terraform_data.b"],
    ],
    "a read that is put off shows its move": [
        [A, call(data("d"), depends_on=["a"])],
        [NEW_A, call(data("d"), depends_on=["a"], repetition=["k"]), MOVE],
    ],
    "an import block outlasts its instance": [
        [resource("a", repetition=2)],
        [resource("a", repetition=1), 'import {\nto = terraform_data.a[1]\nid = "x"\n}'],
    ],
    "a trigger is the reason, even with -replace": [
        [A, resource("b", triggers=[("a", 0)])],
        [NEW_A, resource("b", triggers=[("a", 0)]), "-replace=terraform_data.b"],
    ],
}


@pytest.mark.parametrize("name", CASES)
def test_it_goes_as_in_terraform(project, terraform, name):
    state = None
    for step in CASES[name]:
        blocks, texts = ([each for each in step if isinstance(each, kind)] for kind in (Block, str))
        flags = [text for text in texts if text.startswith("-")]
        root = Module(blocks, statements=[text for text in texts if text not in flags])
        theirs, _, differences = compare(project, terraform, files(root), state, flags)
        assert differences == []
        assert theirs.result.code == (FAILING_DELETE in texts or any(b is FAILING_A for b in blocks)), (
            theirs.result.stderr
        )
        assert theirs.state != state or FAILING_DELETE in texts
        state = theirs.state


def test_a_deposed_object_puts_off_no_read(project, terraform):
    state = compare(project, terraform, files(Module([FIRST_A])), None, [])[0].state
    [current] = instances = state["resources"][0]["instances"]
    instances.append({**current, "deposed": "00000001", "attributes": {**current["attributes"], "id": "old"}})
    root = Module([FIRST_A, data("d", depends_on=["a"])])
    theirs, did_work, differences = compare(project, terraform, files(root), state, [])
    assert did_work and differences == [] and "read during apply" not in theirs.result.stdout
