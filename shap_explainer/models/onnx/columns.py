"""Follows a model's input columns through the operators that only pass them on."""

import math
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import onnx
from onnx import TensorProto, helper, numpy_helper

from ..codes import Evidence

_KEEP_ORDER = ("Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze")
_ENCODED = ("cats_int64s", "keys_int64s", "keys_floats")


class Column(NamedTuple):
    input: int  # among the model's columns
    is_float32: bool  # it has been rounded to float32 on its way


def traced(graph: onnx.GraphProto, inputs: Mapping[str, list[Column]]) -> dict[str, list[Column]]:
    """The columns of each value in the graph that holds nothing but input columns."""
    values, constants = {**inputs}, {each.name: each for each in graph.initializer}
    for node in graph.node:
        with suppress(LookupError, TypeError):
            own, output = values[node.input[0]], node.output[0]
            if node.op_type == "Cast":
                rounds = any(a.name == "to" and a.i == TensorProto.FLOAT for a in node.attribute)
                values[output] = [Column(n, was or rounds) for n, was in own]
            elif node.op_type == "Concat":
                values[output] = [column for name in node.input for column in values[name]]
            elif node.op_type in ("ArrayFeatureExtractor", "Gather"):
                chosen = numpy_helper.to_array(constants[node.input[1]]).ravel()
                values[output] = [own[n] for n in chosen]
            elif node.op_type in _KEEP_ORDER:
                values[output] = own
    return values


def evidence_in(graph: onnx.GraphProto, values: Mapping[str, list[Column]]) -> dict[int, Evidence]:
    """By input column, what the encoders and trees that take it directly show of its values."""
    evidence: dict[int, Evidence] = defaultdict(Evidence)
    for node in graph.node:
        if node.domain != "ai.onnx.ml" or not (columns := values.get(node.input[0])):
            continue
        stored = {a.name: helper.get_attribute_value(a) for a in node.attribute}
        if len(columns) == 1:
            evidence[columns[0].input].codes.update(*(stored.get(name, ()) for name in _ENCODED))
        cuts = stored.get("nodes_values", ())
        if "nodes_values_as_tensor" in stored:
            cuts = numpy_helper.to_array(stored["nodes_values_as_tensor"]).ravel().tolist()
        modes, tested = stored.get("nodes_modes", ()), stored.get("nodes_featureids", ())
        tests = {*zip(modes, tested, cuts)}
        for mode, place, cut in tests:
            if mode == b"LEAF" or place not in range(len(columns)):
                continue
            shown = evidence[columns[place].input]
            # `ensembles` writes a test of equality as these two.
            is_pair = {(b"BRANCH_LT", place, cut), (b"BRANCH_LEQ", place, cut)} <= tests
            if is_pair or mode in (b"BRANCH_EQ", b"BRANCH_NEQ"):
                shown.reaches = max(shown.reaches, cut)
            else:
                is_strict = mode in (b"BRANCH_LT", b"BRANCH_GTE")
                shown.thresholds.add(math.nextafter(cut, -math.inf) if is_strict else cut)
    return evidence
