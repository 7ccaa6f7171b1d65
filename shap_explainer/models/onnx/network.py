"""An ONNX regressor that onnxruntime runs, as a black box."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
import onnx

from ...arrays import (
    Array,
    Columns,
    Curve,
    Number,
    as_matrix,
    batches,
    curves_by_mission,
    with_column,
)
from ...errors import InputError, printable, quoted
from ...games import Game
from ...games.distinct import DistinctRowsGame, are_few_enough
from ...games.enumerated import BlackBoxGame, enforce_work
from ...spec.features import Feature
from ...spec.model import ModelSpec
from ..codes import Evidence, coding_of
from ..inputs import match_inputs, match_labelled_inputs
from .columns import Column, evidence_in, traced
from .runtime import runtime_error

_FLOATS = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(float16)": np.float16}
_WHOLE_KINDS = {
    f"tensor({name})": np.dtype(name).type
    for name in ("int64", "int32", "int16", "int8", "uint8", "bool")
}
_KINDS: dict[str, type] = {**_FLOATS, **_WHOLE_KINDS, "tensor(string)": object}
_VALUES_IN_A_LAYER = 2**16  # for all rows that are run at once, so that it stays in the cache
_FIX = "use fewer inputs, a formula or trees"


class _GraphInput(NamedTuple):
    name: str
    kind: type
    shape: tuple[int, ...]  # with -1 for the missions, if it takes several
    columns: slice  # its part of the model's columns


class Network:
    is_always_finite = False
    # A float64 input says nothing of the operators inside, so float32 is assumed throughout.
    precision = 1e-5

    def __init__(
        self, spec: ModelSpec, graph: onnx.GraphProto, session: Any, widest_layer: int
    ) -> None:
        self._session, inputs, outputs = session, session.get_inputs(), session.get_outputs()
        if len(outputs) != 1 or outputs[0].type not in _FLOATS:
            raise InputError(
                "this is a classifier or has several outputs; export a regressor with one"
            )
        if not inputs or any(each.type not in _KINDS for each in inputs):
            raise InputError("the inputs must be one matrix or one for each feature, of numbers")
        self._outputs = [outputs[0].name]
        count = (
            _width(inputs[0].shape, len(spec.inputs or spec.names))
            if len(inputs) == 1
            else len(inputs)
        )
        if count == len(inputs):
            self.features = match_labelled_inputs(spec, [each.name for each in inputs])
        else:
            self.features = match_inputs(spec, [], count)
        width = count // len(inputs)
        self.inputs = [
            _GraphInput(
                each.name, _KINDS[each.type], _shape(each.shape, width), slice(n, n + width)
            )
            for n, each in enumerate(inputs)
        ]
        self._described = [spec.features[index] for index in self.features]
        for each in self.inputs:
            _check_words(each, self._described[each.columns])
        self.traced = traced(graph, {each.name: _columns(each) for each in self.inputs})
        evidence = evidence_in(graph, self.traced) if spec.categorical else {}
        for each in self.inputs:
            if each.kind is object:  # it is given the words themselves
                for column, _ in _columns(each):
                    evidence[column] = Evidence(self._described[column].categories)
        self.coding = coding_of(spec, self.features, evidence, range(count))
        self._recoded = {
            self.features.index(index): codes
            for index, codes in self.coding.codes.items()
            if (codes != np.arange(len(codes))).any()
        }

        rows_at_once = min(max(_VALUES_IN_A_LAYER // widest_layer, 256), 4096)
        self._batch = rows_at_once if all(-1 in each.shape for each in self.inputs) else 1
        self._whole_inputs = [each for each in self.inputs if each.kind in _WHOLE_KINDS.values()]
        self._kind = np.float32 if all(each.kind is np.float32 for each in self.inputs) else float
        self.undecided: Mapping[str, Sequence[str]] = self.coding.undecided
        self.used = frozenset(self.features)
        layout = "one matrix" if len(inputs) == 1 else "one input for each feature"
        self.description = f"ONNX, {layout}" + (", one row at a time" if self._batch == 1 else "")

    def predict(self, columns: Columns) -> Number:
        minutes = self._run(as_matrix(columns)[self.features].T.astype(self._kind, order="C"))
        return float(minutes[0]) if isinstance(columns, list) else minutes.astype(float)

    def sweep(self, mission: list[float], probes: Mapping[int, Array]) -> Iterator[Curve]:
        for feature, values in probes.items():
            yield values, self.predict(with_column(mission, feature, values))

    def curves(self, missions: Array, feature: int, values: Array) -> Array:
        return curves_by_mission(
            lambda own: self.predict(with_column(own, feature, values)), missions, feature
        )

    def game(self, rows: Array) -> Game:
        enforce_work([len(self.used)], rows.shape[1], _FIX)
        for each in self._whole_inputs:
            columns = rows[self.features][each.columns]
            for feature, column in zip(self._described[each.columns], columns):
                if not _fits(column, each.kind).all():
                    raise InputError(
                        f"the model takes only whole numbers for {quoted(feature.name)}, and the "
                        "background or its mean has others; use marginal, with whole numbers"
                    )
        if are_few_enough(len(self.features), rows.shape[1]):
            return DistinctRowsGame(self._run, self.features, rows, self._kind)
        return BlackBoxGame(self.predict, self.used, rows, _FIX)

    def _run(self, matrix: Array) -> Array:
        """The minutes for each row of `matrix`, or NaN where an integer input got a fraction."""
        if len(matrix) > self._batch:
            parts = batches(len(matrix), self._batch)
            return np.concatenate([self._run(matrix[part]) for part in parts])
        if self._recoded:
            matrix = matrix.copy()
            for column, codes in self._recoded.items():
                matrix[:, column] = codes.take(matrix[:, column].astype(int), mode="clip")
        feed = {each.name: self._tensor(each, matrix[:, each.columns]) for each in self.inputs}
        try:
            minutes = self._session.run(self._outputs, feed)[0].ravel()
        except Exception as error:  # onnxruntime's errors share no narrower class
            raise runtime_error("the ONNX model failed; test it with onnxruntime", error) from None
        if len(minutes) != len(matrix):
            raise InputError("the model has several outputs; export one for the minutes")
        for each in self._whole_inputs:
            minutes[~_fits(matrix[:, each.columns], each.kind).all(axis=1)] = np.nan
        return minutes

    def _tensor(self, own: _GraphInput, values: Array) -> Array:
        if own.kind is object:
            words = (
                np.array(feature.categories, object) for feature in self._described[own.columns]
            )
            values = np.column_stack([w[codes.astype(int)] for w, codes in zip(words, values.T)])
        return np.ascontiguousarray(values, own.kind).reshape(own.shape)


def _columns(own: _GraphInput) -> list[Column]:
    return [Column(n, own.kind is np.float32) for n in range(own.columns.start, own.columns.stop)]


def _width(shape: list[Any], listed: int) -> int:
    """How many features a model's only input takes. An axis of any size counts as `listed`."""
    if len(shape) == 1:  # a vector with no batch, or one feature's column
        return shape[0] if isinstance(shape[0], int) else 1
    sizes = [size if isinstance(size, int) else listed for size in shape[1:]]
    return prod(sizes)


def _shape(shape: list[Any], width: int) -> tuple[int, ...]:
    sizes = [size if isinstance(size, int) else width for size in shape[1:]]
    if not shape or (len(shape) == 1 and shape[0] == width):
        return (*shape,)
    if isinstance(shape[0], int) and shape[0] != 1:
        raise InputError(f"the batch size is fixed at {shape[0]}; export it with 1 or any size")
    if prod(sizes) != width:
        raise InputError("the inputs must be one matrix or one for each feature, of numbers")
    return (1 if shape[0] == 1 else -1, *sizes)


def _check_words(own: _GraphInput, features: list[Feature]) -> None:
    for feature in features:
        if own.kind is object and not feature.categories:
            raise InputError(
                f"the input {quoted(own.name)} takes words; under `features`, "
                f"write {printable(feature.name)}: {{categories: [...]}}"
            )


def _fits(values: Array, kind: type) -> Array:
    """Whether each value survives the conversion to an integer or boolean type."""
    return values.astype(kind) == values
