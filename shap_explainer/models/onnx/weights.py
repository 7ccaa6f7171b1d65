"""Brings in the weights that an exporter has put beside a model, as PyTorch does by default."""

from collections.abc import Callable
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from ... import limits
from ...errors import InputError, quoted
from .runtime import is_external, parts_of, runtime_errors


def with_weights(source: bytes, folder: Path, read: Callable[[Path, int], bytes]) -> bytes:
    """The model with its weights inside. A complete file is unchanged, so its model_id is too."""
    try:
        model = onnx.load_model_from_string(source) if b"location" in source else None
    except DecodeError:
        return source  # the loader reports what is wrong
    if not model or not (tensors := [*filter(is_external, parts_of(model))]):
        return source
    files: dict[str, bytes] = {}
    size = len(source)
    for tensor in tensors:
        place = {entry.key: entry.value for entry in tensor.external_data}
        name = place.get("location", "")
        if name not in files:
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise InputError(f"its weights are in {quoted(name)}; keep them beside the model")
            files[name] = read(folder / name, limits.TRAINED_MODEL_BYTES)
        with runtime_errors("the place of its weights is damaged; export the model again"):
            start = int(place.get("offset", 0))
            length = int(place.get("length", len(files[name]) - start))
        if not 0 <= start <= start + length <= len(files[name]):
            raise InputError(f"{folder / name} is shorter than the model says; copy it again")
        size += length
        limits.enforce(
            size, limits.TRAINED_MODEL_BYTES, "bytes with its weights", "make it smaller"
        )
        tensor.raw_data = files[name][start : start + length]
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")
    return model.SerializeToString(deterministic=True)
