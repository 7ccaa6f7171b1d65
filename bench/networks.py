"""An ONNX network beside merely running it on the distinct rows that exactness needs."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import onnxruntime

from rig.model_files import numbered, write_model
from shap_explainer import Explainer

from .measuring import Line, race, within
from .training import synthetic, trained_network


def measure(scratch: Path) -> Iterator[Line]:
    for features, layers in product((4, 8, 10), ((16,), (64, 64))):
        source = trained_network(scratch, features, layers)[1]
        for method in ("marginal", "mean"):
            ours, bare = _times(
                write_model(scratch, source, synthetic(features)[0][:200], method=method)
            )
            # The smallest run in microseconds, beside which checking a mission is no small part.
            is_smallest = method == "mean" or (features, layers) == (4, (16,))
            what = f"{features} features, hidden layers {layers}, {method}"
            yield within(what, ours, bare, None if is_smallest else 1.2)


def _times(config: Path) -> tuple[float, float]:
    explainer = Explainer.from_yaml(config)
    count = len(explainer.spec.names)
    missions, background = synthetic(count)[0][5000:6000], explainer.spec.reference_rows().T
    is_known = np.arange(1, 2**count)[:, None, None] >> np.arange(count) & 1 > 0
    mixed = np.where(is_known, missions[0], background).reshape(-1, count)
    feed = {"X": np.unique(mixed, axis=0).astype(np.float32)}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # as ours has
    session = onnxruntime.InferenceSession(explainer.spec.source, options)
    named = [dict(zip(numbered(count), row)) for row in missions.tolist()]
    contenders = {
        "ours": lambda i: explainer.explain(named[i]),
        "bare": lambda _: session.run(None, feed),
    }
    times = race(contenders, rounds=15, calls=10)
    return times["ours"], times["bare"]
