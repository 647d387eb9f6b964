"""Every backend, in every story: under each policy, and with a fault at each request in turn.

The whole cross product is marked `thorough`. TRUEUP_TEST_SEED picks another sample of it.
"""

import os
from collections import defaultdict
from itertools import cycle, product
from random import Random

import pytest

from tests.backends.backends import BACKENDS
from tests.backends.faults import FAULTS
from tests.backends.stories import STORIES

SEED = os.environ.get("TRUEUP_TEST_SEED", "1")


def case(backend, *more, is_sampled=True):
    marks = [pytest.mark.real] if BACKENDS[backend].is_real else []
    return pytest.param(backend, *more, marks=marks if is_sampled else [*marks, pytest.mark.thorough])


def policy_cases():
    """A policy's sample is the longest story, on the first row that has it."""
    rows_by_policy = defaultdict(list)
    for backend, row in BACKENDS.items():
        for policy in row.policies:
            rows_by_policy[policy].append(backend)
    for policy, rows in rows_by_policy.items():
        for backend, story in product(rows, STORIES):
            yield case(backend, policy, story, is_sampled=(backend, story) == (rows[0], "kill_and_recover"))


def requests_of(stage, story):
    """Plays the story with no fault."""
    stage.reset()
    STORIES[story](stage)
    return stage.points


def strike(stage, cases):
    """Plays every case, so that one failure does not hide the others."""
    failures = {}
    for story, point, fault in cases:
        stage.reset()
        try:
            STORIES[story](stage, point=point, fault=fault)
        except AssertionError as failure:
            failures[f"{story}: {fault.name} at {point}"] = failure
    for name, failure in failures.items():
        failure.add_note(name)
    if failures:
        raise ExceptionGroup("; ".join(failures), list(failures.values()))


@pytest.mark.parametrize(("backend", "policy", "story"), list(policy_cases()), indirect=["backend"])
def test_under_a_policy(stage, backend, policy, story):
    stage.reset(backend.policies[policy])
    STORIES[story](stage)


@pytest.mark.parametrize("backend", [case(backend) for backend in BACKENDS], indirect=True)
def test_every_story_and_some_fault_at_each_kind_of_request(stage, backend):
    places = defaultdict(list)
    for story in STORIES:
        for point in filter(backend.is_sampled, requests_of(stage, story)):
            places[point.kind].append((story, point))
    assert places
    random = Random(f"{SEED} {type(backend).__name__}")
    faults = cycle(random.sample(backend.faults, len(backend.faults)))
    strike(stage, [(*random.choice(choices), next(faults)) for choices in places.values()])


@pytest.mark.parametrize(
    ("backend", "story", "fault"),
    [
        case(backend, story, fault.name, is_sampled=False)
        for backend, row in BACKENDS.items()
        for story in STORIES
        for fault in row.faults
    ],
    indirect=["backend"],
)
def test_a_fault_at_each_request(stage, story, fault):
    (chosen,) = [each for each in FAULTS if each.name == fault]
    strike(stage, [(story, point, chosen) for point in requests_of(stage, story)])
