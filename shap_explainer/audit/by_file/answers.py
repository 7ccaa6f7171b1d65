"""Checks a batch of answers against their model, their requests and the rules of their format.

Minutes are compared within a tolerance. The verdict then follows from the recorded minutes, so that
a last digit on another processor cannot tip it into a false mismatch.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ...answers.causes import RejectionError, Status
from ...answers.decision import Pack
from ...arrays import Array, Number
from ...errors import InputError
from ...explainer import Explainer
from ...formats.decoding import decode
from ...formats.definitions import REQUEST
from ..differences import Difference, are_as_expected, differences_in, unequal, unsound_advice
from ..table import Columns, Table
from .minutes import of_minutes, of_rejection
from .routes import of_route

RowDifferences = Iterator[tuple[int, list[Difference]]]


class AnswerCheck:
    """`stored` is the answers' format, and `wear` has the state that each of them names."""

    def __init__(
        self, stored: Any, explainer: Explainer, answers: Table, wear: Sequence[Any]
    ) -> None:
        self._stored, self._rules = stored, stored.Rules(explainer.spec)
        self._explainer, self._answers, self._wear = explainer, answers, wear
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
                learnt = self._wear[row].pack()
                found[row] = of_route(
                    self._stored,
                    self._rules,
                    self._explainer,
                    answer,
                    learnt,
                    self._predicted_at_most,
                )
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
        if self._stored.VERSION == 1:
            yield from ((row, self._of_verdict(row, None)) for row in rows)
            return
        alike: dict[object, list[int]] = defaultdict(list)
        for row in rows:
            answer = self._answers.messages[row]
            alike[answer.status, answer.causes.tobytes(), self._wear[row].is_lost].append(row)
        for group in map(np.array, alike.values()):
            columns, inputs = Columns(self._answers, group), [*self._inputs[:, group]]
            expected = self._stored.expected_answer(
                self._rules, columns, inputs, self._learnt(group)
            )
            is_right = are_as_expected(self._answers, group, expected)
            for row in group[~is_right].tolist():
                yield row, self._of_verdict(row, self._wear[row].pack())
            yield from self._of_advice(group[is_right])

    def _of_verdict(self, row: int, learnt: Pack | None) -> list[Difference]:
        answer, inputs = self._answers.messages[row], [*self._inputs[:, row]]
        return differences_in(
            answer, self._stored.expected_answer(self._rules, answer, inputs, learnt)
        )

    def _of_advice(self, group: Array) -> RowDifferences:
        items = self._answers.items("advice")
        labels = [*dict.fromkeys(zip(items.values("name"), items.values("unit")))]
        label_of = np.where(np.isin(items.rows, group), items.places(labels, "name", "unit"), -1)
        for place in np.unique(label_of[label_of >= 0]).tolist():
            (name, unit), chosen = labels[place], label_of == place
            rows, values = items.rows[chosen], items.numbers("value")[chosen]
            inputs = [*self._inputs[:, rows]]
            is_sound = self._stored.is_sound_advice(
                self._rules,
                Columns(self._answers, rows),
                inputs,
                self._learnt(rows),
                (name, values, unit),
                self._predicted_at_most,
            )
            for row, value in zip(rows[~is_sound].tolist(), values[~is_sound].tolist()):
                yield row, [unsound_advice(name, value)]
            if self._stored.VERSION >= 3:
                bounds = items.numbers("bound")[chosen]
                is_odd = is_sound & ~self._stored.is_sound_bound(
                    self._rules, inputs, name, values, bounds
                )
                for row, bound in zip(rows[is_odd].tolist(), bounds[is_odd].tolist()):
                    yield row, [(f"advice[{name}].bound", int(bound), "the change's direction")]

    def _of_requests(self, requests: Mapping[int, bytes]) -> RowDifferences:
        stored, recorded = self._stored, self._inputs.T.tolist()
        fields = [f"contributions[{name}].value" for name in self._rules.names]
        for row, data in requests.items():
            try:
                request = decode(data, REQUEST, stored.VERSION)
            except InputError as error:
                yield row, [("request", str(error), "a request")]
                continue
            answer = self._answers.messages[row]
            expected, asked = stored.expected_from_request(
                self._rules, request, answer, self._failure
            )
            odd = differences_in(answer, expected)
            if asked != recorded[row]:
                odd += unequal(zip(fields, recorded[row], asked))
            if odd:
                yield row, odd

    def _learnt(self, rows: Array) -> Pack:
        """The packs of answers whose wear has the same doubts, as one with arrays in it."""
        states = [*map(self._wear.__getitem__, rows.tolist())]
        if states[0] is states[-1] and len({*map(id, states)}) == 1:
            return states[0].pack()
        packs = [each.pack() for each in states]
        columns = dict(zip(packs[0]._fields, zip(*packs)))
        return packs[0]._replace(**{k: np.array(v) for k, v in columns.items() if k != "doubts"})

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
