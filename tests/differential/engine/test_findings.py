"""What the generated series have found, each at its smallest: a first apply, then one that differed."""

import pytest

from tests.differential.engine.runs import compare
from tests.differential.engine.trees import Block, Module, Value, files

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
        assert theirs.result.code == any(block is FAILING_A for block in blocks), theirs.result.stderr
        assert theirs.state != state
        state = theirs.state
