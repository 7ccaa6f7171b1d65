"""Starts onnxruntime with no way to read files or run for ever."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import onnx
import onnxruntime

from ... import limits
from ...errors import InputError, printable, quoted

_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_RANDOM = ("Random", "Bernoulli", "Multinomial")


def parts_of(whole: Any) -> Iterator[Any]:
    """Every message in the file, also inside functions and branches."""
    yield whole
    for field, value in whole.ListFields():
        if field.message_type:
            for child in [value] if hasattr(value, "ListFields") else value:
                yield from parts_of(child)


def is_external(part: Any) -> bool:
    is_tensor = isinstance(part, onnx.TensorProto)
    return is_tensor and bool(part.external_data or part.data_location == part.EXTERNAL)


def refuse_unsafe(part: Any) -> None:
    """Refuse what reads other files, loops at will or is random."""
    if is_external(part):
        raise InputError("the model keeps weights in other files, which a card may not name")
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


def start_session(source: bytes) -> Any:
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
def runtime_errors(problem: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # onnxruntime's errors share no narrower class
        raise runtime_error(problem, error) from None


def runtime_error(problem: str, error: Exception) -> InputError:
    return InputError(f"{problem} ({printable(str(error), 300)})")
