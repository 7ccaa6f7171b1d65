"""Lets a whole-number input take fractions, where the model only turns it into a float anyway.

A column such as the load is exported as integers if it happened to be whole in training. The
pipeline itself predicts for 4.5 as well, and the background's mean needs that.
"""

import onnx
from onnx import TensorProto

_WHOLE = (
    TensorProto.INT64,
    TensorProto.INT32,
    TensorProto.INT16,
    TensorProto.INT8,
    TensorProto.UINT8,
)
_FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE)
_ONLY_REARRANGE = (
    "Identity",
    "Reshape",
    "Flatten",
    "Squeeze",
    "Unsqueeze",
    "Gather",
    "ArrayFeatureExtractor",
)
_GIVE_FLOATS = ("Scaler", "LinearRegressor", "TreeEnsembleRegressor", "Normalizer")


def widen_integers(graph: onnx.GraphProto) -> bool:
    """Change the graph in place, and say whether it had anything to change."""
    whole = [each for each in graph.input if each.type.tensor_type.elem_type in _WHOLE]
    names = {each.name for each in whole} - {weights.name for weights in graph.initializer}
    while stuck := _used_as_integers(graph, names):
        names -= stuck
    for each in whole:
        if each.name in names:
            each.type.tensor_type.elem_type = TensorProto.FLOAT
    if names:
        del graph.value_info[:]
    return bool(names)


def _used_as_integers(graph: onnx.GraphProto, inputs: set[str]) -> set[str]:
    """Those of `inputs` that some operator or output takes before they become floats."""
    origins = {name: {name} for name in inputs}  # the inputs that each value is a copy of
    used: set[str] = set()
    for node in graph.node:
        found = [origins.get(name, set()) if name else set() for name in node.input]
        own = set().union(*found)
        is_cast = node.op_type == "Cast" and node.attribute[0].i in _FLOATS
        is_rearranged = node.op_type in _ONLY_REARRANGE and not any(found[1:])
        if is_rearranged or (node.op_type == "Concat" and all(found)):
            origins[node.output[0]] = own
        elif any(attribute.HasField("g") for attribute in node.attribute):
            used |= inputs  # a branch can read any of them
        elif not (is_cast or node.op_type in _GIVE_FLOATS):
            used |= own
    return used.union(*(origins.get(output.name, ()) for output in graph.output))
