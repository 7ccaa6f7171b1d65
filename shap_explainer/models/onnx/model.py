"""Loads an ONNX regressor: as trees if that is all it is, and else as a black box."""

import onnx

from ...errors import InputError, printable, quoted
from ...spec.model import ModelSpec
from ..inputs import refuse_pickle
from ..trees.forest import Forest
from .ensembles import rewrite_ensembles
from .integers import widen_integers
from .network import Network
from .runtime import parts_of, refuse_unsafe, runtime_errors, start_session
from .trees import as_forest

_EXPORT = 'onnx.save(skl2onnx.to_onnx(model, X[:1].astype("float32")), "model.onnx")'


def load(spec: ModelSpec) -> Forest | Network:
    refuse_pickle(spec.source, _EXPORT)
    with runtime_errors(f"this is not a usable ONNX model; export it with {_EXPORT}"):
        model = onnx.load_model_from_string(spec.source)
        for part in parts_of(model):
            refuse_unsafe(part)
        is_changed = rewrite_ensembles(model) | widen_integers(model.graph)
        session = start_session(model.SerializeToString() if is_changed else spec.source)
    widest_layer = max([1, *(n for each in model.graph.initializer for n in each.dims)])
    network = Network(spec, model.graph, session, widest_layer)
    _check_words_are_known(model.graph, network, spec)
    return as_forest(model.graph, network, spec) or network


def _check_words_are_known(graph: onnx.GraphProto, network: Network, spec: ModelSpec) -> None:
    """A one-hot encoder may silently read a word that it does not know as no category at all."""
    listed = (
        a.strings
        for n in graph.node
        for a in n.attribute
        if a.name in ("cats_strings", "keys_strings")
    )
    known = dict.fromkeys(word.decode(errors="replace") for words in listed for word in words)
    worded = (
        index
        for each in network.inputs
        if each.kind is object
        for index in network.features[each.columns]
    )
    for feature in (spec.features[index] for index in worded):
        for word in feature.categories:
            if known and word not in known:
                raise InputError(
                    f"the model was not trained with the category {quoted(word)} of "
                    f"{quoted(feature.name)}; use one of: {printable(', '.join(known), 300)}"
                )
