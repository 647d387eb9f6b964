"""Where a name leads."""

from __future__ import annotations

from typing import NamedTuple

from trueup.dns import names
from trueup.dns.references import Target, references
from trueup.operations.trace.answers import Answer, Answers
from trueup.operations.trace.steps import End, Record, RecordStep, Step, Visits


class _Question(NamedTuple):
    name: Target  # that is looked up now
    asked: str  # the name that the client began with
    types: tuple[str, ...] = ()
    term: str = ""


def leads_to(answers: Answers, subject: Target) -> list[Step]:
    if not isinstance(subject, str):
        return [End(subject, "outside")]
    steps = _Walk(answers).steps(answers.at(subject), _Question(subject, subject), ())
    unreached = [each for each in answers.unreached(subject) if not each.is_delegation]
    return [*steps, *(RecordStep(record, "not_reached") for record in unreached)]


class _Walk:
    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._visits = Visits()

    def steps(self, answer: Answer, question: _Question, path: tuple[Record, ...]) -> list[Step]:
        ends = (end._replace(term=question.term, asked=question.asked) for end in answer.ends)
        return [*(self._step(record, question, path) for record in answer.records), *ends]

    def _step(self, record: Record, question: _Question, path: tuple[Record, ...]) -> RecordStep:
        rrset = record.rrset
        is_wildcard = rrset.name != question.name and rrset.name.startswith(names.WILDCARD)
        step = RecordStep(record, term=question.term, wildcard_for=str(question.name) if is_wildcard else "")
        if not any(references(*record)):
            return step
        status = self._visits.enter(record, question.types if rrset.type == "CNAME" else (), path)
        if status != "followed":
            return step._replace(status=status)
        if record.hides_targets:  # the next step would give them away
            return step._replace(steps=[End(names.ROOT, "sensitive")])
        steps: list[Step] = []
        goes_on = rrset.alias or rrset.type == "CNAME"
        for reference in references(*record):
            asked = question.asked if goes_on else str(reference.target)
            further = _Question(reference.target, asked, reference.types or question.types, reference.term)
            answer = self._answers.following(record, reference, further.types)
            steps += self.steps(answer, further, (*path, record))
        return step._replace(steps=steps)
