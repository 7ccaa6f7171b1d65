"""Checks a batch of answers against their model, their requests and the rules.

Minutes are compared within a tolerance. The verdict then follows from the recorded minutes, so that
a last digit on another processor cannot tip it into a false mismatch.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Array, Number
from ...codes import RejectionError, Status
from ...errors import InputError
from ...explainer import Explainer
from ...formats.decoding import decode
from ...formats.definitions import REQUEST, Fields
from ...formats.format import Format
from ...formats.versions import FORMATS
from ..differences import (
    Difference,
    are_as_expected,
    differences_in,
    mismatch,
    unequal,
    unsound_advice,
)
from ..expected.answers import (
    expected_answer,
    expected_from_request,
    is_sound_advice,
    is_sound_bound,
)
from ..index import IndexEntry
from ..messages import Columns, Messages
from ..remarks import Fault
from .context import Context
from .minutes import of_minutes, of_rejection
from .routes import of_route
from .wear import blaming_wear, complete

RowDifferences = Iterator[tuple[int, list[Difference]]]
_EXPLAINED = re.compile(r"(predicted|base)_minutes|(contributions|interactions)\[.*\]\.minutes")


def check_answers(
    context: Context,
    entries: Sequence[IndexEntry],
    answers: Messages,
    requests: Mapping[int, bytes],
) -> dict[int, Fault]:
    """By row, for answers of one format and model."""
    first = answers.messages[0]
    stored, key = FORMATS[first.format_version], (first.format_version, first.model_id)
    of_wear = {}
    if not stored.answers_hold_estimates:
        completed = (complete(context, *each) for each in zip(entries, answers.messages))
        of_wear = {row: fault for row, fault in enumerate(completed) if fault}
    try:
        explainer = context.models.explainer(key)
        wrong = AnswerCheck(stored, explainer, answers).differences(requests)
    except InputError as error:
        return dict.fromkeys(range(len(answers)), context.models.fault(key, error))
    faults = {row: mismatch(found) for row, found in wrong.items()}
    unlike = [row for row, fault in faults.items() if any(map(_EXPLAINED.fullmatch, fault.fields))]
    options = explainer.spec.options | explainer.model.coding.applied
    if unlike and (cause := stored.known_fault(replace(explainer.spec, options=options))):
        for row in unlike:
            faults[row] = faults[row]._replace(detail=f"{cause}: {faults[row].detail}", cause=cause)
    if stored.answers_hold_estimates:
        return faults
    return {row: blaming_wear(fault, entries[row]) for row, fault in (faults | of_wear).items()}


class AnswerCheck:
    """`stored` is the answers' format. They hold their whole estimates."""

    def __init__(self, stored: Format, explainer: Explainer, answers: Messages) -> None:
        self._stored, self._rules = stored, explainer.info.rules
        self._explainer, self._answers = explainer, answers
        self._inputs = answers.items("contributions").spread(explainer.spec.names, "value")

    @np.errstate(all="ignore")
    def differences(self, requests: Mapping[int, bytes]) -> dict[int, list[Difference]]:
        """By row, what is wrong. `requests` has those that were recorded with their answers."""
        answers, names = self._answers, self._explainer.spec.names
        items = answers.items("contributions")
        is_rejected = answers.numbers("status") == Status.REJECTED
        is_named = np.zeros((len(names) + 1, len(answers)), bool)
        is_named[items.places(names, "name"), items.rows] = True
        is_route = ~is_rejected & (answers.items("legs").counts > 0)
        is_explained = (
            ~(is_rejected | is_route) & (items.counts == len(names)) & is_named[:-1].all(axis=0)
        )

        found: dict[int, list[Difference]] = defaultdict(list)
        for row, difference in of_minutes(self._explainer, answers, self._inputs, is_explained):
            found[row].append(difference)
        for row in np.flatnonzero(~is_explained).tolist():
            answer = answers.messages[row]
            if is_route[row]:
                found[row] = of_route(self._explainer, answer, self._predicted_at_most)
            elif not is_rejected[row]:
                found[row] = [("contributions", [c.name for c in answer.contributions[:20]], names)]
            elif odd := of_rejection(answer):
                found[row] = odd
        for row, odd in self._of_verdicts([row for row in range(len(answers)) if row not in found]):
            found[row] += odd
        for row, odd in self._of_requests(requests):
            found[row] += odd if is_explained[row] or is_rejected[row] or is_route[row] else []
        return {row: each for row, each in found.items() if each}

    def _of_verdicts(self, rows: list[int]) -> RowDifferences:
        alike: dict[object, list[int]] = defaultdict(list)
        for row in rows:
            answer = self._answers.messages[row]
            alike[answer.status, answer.causes.tobytes()].append(row)
        for group in map(np.array, alike.values()):
            expected = self._expected(Columns(self._answers, group), self._inputs[:, group])
            is_right = are_as_expected(self._answers, group, expected)
            for row in group[~is_right].tolist():
                answer = self._answers.messages[row]
                yield row, differences_in(answer, self._expected(answer, self._inputs[:, row]))
            yield from self._of_advice(group[is_right])

    def _expected(self, answer: Any, inputs: Array) -> Fields:
        expected = expected_answer(self._rules, answer, [*inputs])
        return self._stored.as_recorded(expected, answer, self._explainer.spec)

    def _of_advice(self, group: Array) -> RowDifferences:
        items = self._answers.items("advice")
        labels = [*dict.fromkeys(zip(items.values("name"), items.values("unit")))]
        label_of = np.where(np.isin(items.rows, group), items.places(labels, "name", "unit"), -1)
        for place in np.unique(label_of[label_of >= 0]).tolist():
            (name, unit), chosen = labels[place], label_of == place
            rows, values = items.rows[chosen], items.numbers("value")[chosen]
            inputs = [*self._inputs[:, rows]]
            is_sound = is_sound_advice(
                self._rules,
                Columns(self._answers, rows),
                inputs,
                (name, values, unit),
                self._predicted_at_most,
            )
            for row, value in zip(rows[~is_sound].tolist(), values[~is_sound].tolist()):
                yield row, [unsound_advice(name, value)]
            bounds = items.numbers("bound")[chosen]
            is_odd = is_sound & ~is_sound_bound(self._rules, inputs, name, values, bounds)
            for row, bound in zip(rows[is_odd].tolist(), bounds[is_odd].tolist()):
                yield row, [(f"advice[{name}].bound", int(bound), "the change's direction")]

    def _of_requests(self, requests: Mapping[int, bytes]) -> RowDifferences:
        stored, recorded = self._stored, self._inputs.T.tolist()
        fields = [f"contributions[{name}].value" for name in self._rules.names]
        for row, data in requests.items():
            try:
                request = decode(data, REQUEST, stored.version)
            except InputError as error:
                yield row, [("request", str(error), "a request")]
                continue
            answer = self._answers.messages[row]
            expected, asked = expected_from_request(
                self._rules, request, answer, stored.no_charge, self._failure
            )
            odd = differences_in(answer, stored.as_recorded(expected, answer, self._explainer.spec))
            if asked != recorded[row]:
                odd += unequal(zip(fields, recorded[row], asked))
            if odd:
                yield row, odd

    def _predicted_at_most(self, inputs: list[Number]) -> Array:
        """The highest minutes that another processor may have got."""
        predicted = self._explainer.solver.many(np.array(inputs), pairs=False)[0]
        size = abs(predicted) + abs(self._explainer.info.base_minutes)
        return predicted + self._explainer.model.precision * size

    def _failure(self, inputs: list[float]) -> int:
        try:
            self._explainer.solver.one(inputs, pairs=True)
        except RejectionError as error:
            return error.concern.cause
        return 0
