"""Runs an ONNX regressor through onnxruntime, with no way to read files or run for ever."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from .. import limits
from ..answers.spec import ModelSpec
from ..arrays import Array, Columns, Curve, Number, as_matrix, batches, with_column
from ..errors import InputError, needs_extra, printable, quoted
from ..games.enumerated import BlackBoxGame
from .inputs import match_inputs, match_labelled_inputs, refuse_pickle

with needs_extra("onnx", "An ONNX model"):
    import onnx
    import onnxruntime

    from .trees.onnx_ensembles import rewrite_ensembles

_EXPORT = 'onnx.save(skl2onnx.to_onnx(model, X[:1].astype("float32")), "model.onnx")'
_FLOATS = {"tensor(float)": np.float32, "tensor(double)": np.float64}
_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_RANDOM = ("Random", "Bernoulli", "Multinomial")
_ROWS_AT_ONCE = 4096


class OnnxModel:
    is_always_finite = broadcasts = False

    def __init__(self, spec: ModelSpec) -> None:
        refuse_pickle(spec.source, _EXPORT)
        with _runtime_errors(f"this is not a usable ONNX model; export it with {_EXPORT}"):
            model = onnx.load_model_from_string(spec.source)
            _inspect(model)
            source = model.SerializeToString() if rewrite_ensembles(model) else spec.source
            self._session = _start_session(source)
            inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
            self._inputs = [(i.name, _FLOATS.get(i.type), len(i.shape)) for i in inputs]
        if len(outputs) != 1 or outputs[0].type not in _FLOATS:
            raise InputError(
                "this is a classifier or has several outputs; export a regressor with one"
            )
        if not inputs or any(kind is None or rank > 2 for _, kind, rank in self._inputs):
            raise InputError("the inputs must be one matrix or one for each feature, of floats")

        self._outputs = [outputs[0].name]
        self._is_matrix = len(inputs) == 1 and len(inputs[0].shape) == 2
        count = inputs[0].shape[1] if self._is_matrix else len(inputs)
        if not isinstance(count, int):
            count = len(spec.inputs or spec.names)
        if count == len(inputs):
            self._features = match_labelled_inputs(spec, [i.name for i in inputs])
        else:
            self._features = match_inputs(spec, [], count)

        fixed = {i.shape[0] if i.shape else 1 for i in inputs}
        if sizes := [size for size in fixed if isinstance(size, int) and size != 1]:
            raise InputError(f"the batch size is fixed at {sizes[0]}; export it with 1 or any size")
        self._batch = 1 if 1 in fixed else _ROWS_AT_ONCE
        self.undecided: Mapping[str, Sequence[str]] = {}
        self.used = frozenset(self._features)
        # A float64 input says nothing of the operators inside, so float32 is assumed throughout.
        self.precision = 1e-5
        layout = "one matrix" if self._is_matrix else "one input for each feature"
        self.description = f"ONNX, {layout}" + (", one row at a time" if self._batch == 1 else "")

    def predict(self, columns: Columns) -> Number:
        missions = as_matrix(columns)
        minutes = np.empty(missions.shape[1])
        with _runtime_errors("the ONNX model failed; test it with onnxruntime"):
            for part in batches(len(minutes), self._batch):
                (output,) = self._session.run(self._outputs, self._feed(missions[:, part]))
                if output.size != part.stop - part.start:
                    raise InputError("the model has several outputs; export one for the minutes")
                minutes[part] = output.ravel()
        return minutes[0] if isinstance(columns, list) else minutes

    def sweep(self, mission: list[float], probes: Mapping[int, Array]) -> Iterator[Curve]:
        for feature, values in probes.items():
            yield values, self.predict(with_column(mission, feature, values))

    def game(self, rows: Array) -> BlackBoxGame:
        return BlackBoxGame(self.predict, self.used, rows, "use fewer inputs, a formula or trees")

    def _feed(self, missions: Array) -> dict[str, Array]:
        if self._is_matrix:
            name, kind, _ = self._inputs[0]
            matrix = np.empty((missions.shape[1], len(self._features)), kind)
            for column, feature in enumerate(self._features):
                matrix[:, column] = missions[feature]
            return {name: matrix}
        return {
            name: missions[feature].astype(kind).reshape((-1, 1)[:rank])
            for (name, kind, rank), feature in zip(self._inputs, self._features)
        }


load = OnnxModel


def _inspect(part: Any) -> None:
    """Refuse, anywhere in the file, what reads other files, loops at will or is random."""
    if isinstance(part, onnx.TensorProto):
        if part.external_data or part.data_location == onnx.TensorProto.EXTERNAL:
            raise InputError("the model keeps weights in other files; save it as one file")
        return
    if isinstance(part, onnx.NodeProto):
        operator = quoted(f"{part.domain} {part.op_type}".strip())
        if part.op_type.endswith("Classifier"):
            raise InputError(f"{operator} is a classifier; export a regressor")
        if (
            part.domain not in _DOMAINS
            or part.op_type == "Loop"
            or part.op_type.startswith(_RANDOM)
        ):
            raise InputError(
                f"the operator {operator} is not standard, may never end or is random; "
                "export the model without it"
            )
    for field, value in part.ListFields():
        if field.message_type:
            for child in [value] if hasattr(value, "ListFields") else value:
                _inspect(child)


def _start_session(source: bytes) -> Any:
    _cap_memory()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # its errors come back as exceptions
    options.intra_op_num_threads = 1  # the robot has other work for its cores
    options.add_session_config_entry("session.use_env_allocators", "1")
    # Constant folding would compute outside the capped memory.
    return onnxruntime.InferenceSession(
        source, options, ["CPUExecutionProvider"], disabled_optimizers={"ConstantFolding"}
    )


@cache
def _cap_memory() -> None:
    arena = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", arena, 0, onnxruntime.OrtMemType.DEFAULT)
    cap = onnxruntime.OrtArenaCfg({"max_mem": limits.ONNX_WORKING_BYTES})
    onnxruntime.create_and_register_allocator(memory, cap)


@contextmanager
def _runtime_errors(problem: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # onnxruntime's errors share no narrower class
        raise InputError(f"{problem} ({printable(str(error), 300)})") from None
