"""Compares answers with the requests that the node recorded with them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import limits
from ..answers.causes import Status
from ..answers.missions import request_values
from ..arrays import Array
from ..errors import InputError
from ..explainer import Explainer
from ..formats.batch import Batch, same
from ..formats.decoding import decode
from ..formats.definitions import REQUEST
from ..formats.rules import Format
from .differences import Difference, beside, unequal


class Requests:
    """Those of a batch of answers, not all of which need have one."""

    def __init__(self, version: int) -> None:
        self._version, self._batch = version, Batch(REQUEST, version)
        self._rows: list[int] = []  # of each one's answer
        self._unreadable: list[tuple[int, list[Difference]]] = []

    def add(self, data: bytes, row: int) -> None:
        try:
            self._batch.add(data, decode(data, REQUEST, self._version, True))
            self._rows.append(row)
        except InputError as error:
            self._unreadable.append((row, [("request", str(error), "a request")]))

    def differences(
        self, rules: Format, explainer: Explainer, answers: Batch, inputs: Array
    ) -> Iterator[tuple[int, list[Difference]]]:
        yield from self._unreadable
        if not self._rows:
            return
        self._batch.finish()
        names, rows = explainer.spec.names, np.array(self._rows)
        is_plain = _are_plainly_answered(names, self._batch, answers, inputs, rows)
        for index, row in zip(np.flatnonzero(~is_plain).tolist(), rows[~is_plain].tolist()):
            request, values = self._batch.message(index), inputs[:, row].tolist()
            yield row, _of_one(rules, explainer, request, answers.message(row), values)


def _are_plainly_answered(
    features: tuple[str, ...], requests: Batch, answers: Batch, inputs: Array, rows: Array
) -> Array:
    """A quick way past `_of_one`, for answers that copy all of their requests."""
    ids, id_of = answers.coded("mission_id")
    is_plain = requests.places(ids, "mission_id") == id_of[rows]
    is_plain &= answers.numbers("status")[rows] != Status.REJECTED
    for field in ("required_minutes", "distance_m"):
        is_plain &= same(requests.numbers(field), answers.numbers(field)[rows])
    charge = requests.numbers("charge")
    is_plain &= (charge == 0) | same(charge, answers.numbers("charge")[rows])

    name_lists, names_of = requests.coded("names")
    value_lists, values_of = requests.coded("values")
    counts = np.fromiter(map(len, value_lists), int) // 8
    values = np.append(np.frombuffer(b"".join(value_lists)), np.nan)
    is_plain &= counts[values_of] == np.array([*map(len, name_lists)])[names_of]
    places = np.array([_places(features, names) for names in name_lists])[names_of].T
    is_plain &= (places >= 0).all(axis=0)
    asked = values.take((counts.cumsum() - counts)[values_of] + places, mode="clip")
    return is_plain & (asked == inputs[:, rows]).all(axis=0) & np.isfinite(asked).all(axis=0)


def _places(features: tuple[str, ...], names: tuple[str, ...]) -> list[int]:
    """Where each feature stands among the names, or -1 if that is not plain."""
    place = {name: index for index, name in enumerate(names)}
    is_sound = len(place) == len(names) <= limits.REQUEST_FEATURES
    return [place.get(name, -1) if is_sound else -1 for name in features]


def _of_one(
    rules: Format, explainer: Explainer, request: Any, answer: Any, values: list[float]
) -> list[Difference]:
    pairs: list[Difference] = [
        ("mission_id", answer.mission_id, request.mission_id[: limits.MISSION_ID_LENGTH]),
        ("required_minutes", answer.required_minutes, request.required_minutes),
        *beside(answer, rules.of_request(explainer, request, answer)),
    ]
    if answer.status != Status.REJECTED:
        names = explainer.spec.names
        try:
            asked = request_values(explainer.info, request.names, request.values.tolist())
        except InputError as error:
            return [("status", answer.status, f"a rejection: {error}")]
        pairs += zip((f"contributions[{name}].value" for name in names), values, asked)
    return unequal(pairs)
