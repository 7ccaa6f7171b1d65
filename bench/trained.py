"""Trees beside shap, shapiq and woodelf, and ONNX beside shap's exact explainer."""

import subprocess
import sys
import tracemalloc
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import onnxruntime
import pandas
import shap
import shapiq
import skl2onnx
import woodelf
import xgboost
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rig.model_files import numbered, write_model
from shap_explainer import Explainer

from .measuring import Line, faster, megabytes, race, seconds, shown, within

SHAP_FIRST_CALL = """
import sys, numpy, shap, xgboost
rows = numpy.load(sys.argv[2])
masker = shap.maskers.Independent(rows, max_samples=len(rows))
model = xgboost.Booster(model_file=sys.argv[1])
explainer = shap.TreeExplainer(model, masker, feature_perturbation="interventional")
explainer.shap_values(rows[:1], check_additivity=False)
"""
OUR_FIRST_CALL = """
import sys, shap_explainer
explainer = shap_explainer.Explainer.from_yaml(sys.argv[1])
explainer.explain(dict.fromkeys(explainer.spec.names, 0.5))
"""


def synthetic(features: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(features)
    rows = random.uniform(0, 1, (15_000, features))
    minutes = 20 * np.sin(rows @ random.normal(size=features)) + 30 * rows[:, 0] * rows[:, 1]
    return rows, 80 + minutes + random.normal(0, 2, len(rows))


def measure_trees(scratch: Path) -> Iterator[Line]:
    for depth, features in product((4, 6), (4, 10, 20)):
        for what, figures, is_met in _trees(scratch, depth, features):
            yield f"depth {depth}, {features} features, {what}", figures, is_met


def _trees(scratch: Path, depth: int, features: int) -> Iterator[Line]:
    rows, minutes = synthetic(features)
    names, background, missions = numbered(features), rows[:200], rows[5000:]
    model = xgboost.XGBRegressor(n_estimators=200, max_depth=depth, learning_rate=0.1)
    model.fit(rows[:5000], minutes[:5000]).save_model(scratch / "model.json")
    source = {"xgboost": "model.json", "inputs": names}
    large = Explainer.from_yaml(write_model(scratch, source, rows[:2000]))
    config = write_model(scratch, source, background)
    alone = Explainer.from_yaml(config)  # its own tables, or it would warm the cache for ours
    tracemalloc.start()
    ours = Explainer.from_yaml(config)
    ours.answer(names, missions[0].tolist())
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()

    masker = shap.maskers.Independent(background, max_samples=len(background))
    tree = shap.TreeExplainer(model, masker, feature_perturbation="interventional")
    iq = shapiq.TreeExplainer(
        model, mode="interventional", reference_dataset=background, backend="shapiq"
    )
    named = [dict(zip(names, row)) for row in missions[:1000].tolist()]
    expected = [ours.explain(named[0]).contributions[name] for name in names]
    np.testing.assert_allclose(
        [iq.explain(missions[0])[(i,)] for i in range(features)], expected, atol=0.05
    )
    times = race(
        {
            "ours": lambda i: ours.explain(named[i]),
            "shap": lambda i: tree.shap_values(missions[i : i + 1], check_additivity=False),
            "large": lambda i: large.explain(named[i]),
            "shapiq": lambda i: iq.explain(missions[i]),
            "alone": lambda i: alone.explain(named[i], interactions=False),
        }
    )
    with_more_rows = times.pop("large")
    yield from _with_and_without_interactions("one explanation", times, 10)
    yield within("2,000 rows beside 200", with_more_rows, times["ours"], 1.1)

    frame, past = (
        pandas.DataFrame(missions, columns=names),
        pandas.DataFrame(background, columns=names),
    )
    model.get_booster().feature_names = names
    peer = woodelf.WoodelfExplainer(model, past)
    batch = {
        "ours": lambda _: Explainer.from_yaml(config).explain_many(frame),
        "woodelf": lambda _: peer.shap_values(frame, verbose=False),
        "alone": lambda _: Explainer.from_yaml(config).explain_many(frame, interactions=False),
    }
    times = race(batch, rounds=1, calls=1)
    yield from _with_and_without_interactions("load and 10,000 missions", times, 1)

    np.save(scratch / "rows.npy", background)
    first = {
        "ours": _script(OUR_FIRST_CALL, config),
        "shap": _script(SHAP_FIRST_CALL, scratch / "model.json", scratch / "rows.npy"),
    }
    yield faster("import, load and first call", first, 1)
    yield "memory held, with interactions", f"{megabytes(held)}, at most 200 MB", held < 200e6


def _with_and_without_interactions(
    what: str, times: dict[str, float], target: float
) -> Iterator[Line]:
    """The target is for our defaults. The peers give contributions alone, as "alone" does."""
    peers = {name: taken for name, taken in times.items() if name not in ("ours", "alone")}
    yield faster(what, peers | {"ours": times["ours"]}, target)
    peer = min(peers, key=peers.__getitem__)
    figures = f"{shown(times['alone'])} vs {peer} {shown(peers[peer])}"
    yield f"{what}, no interactions", f"{figures}: {peers[peer] / times['alone']:.1f}x faster", None


def _script(code: str, *arguments: Path) -> float:
    return seconds(lambda: subprocess.run([sys.executable, "-c", code, *arguments], check=True))


def measure_onnx(scratch: Path) -> Iterator[Line]:
    for features, layers in product((4, 8), ((16,), (64, 64))):
        yield _onnx(scratch, features, layers)


def _onnx(scratch: Path, features: int, layers: tuple[int, ...]) -> Line:
    rows, minutes = synthetic(features)
    names = numbered(features)
    network = make_pipeline(
        StandardScaler(), MLPRegressor(hidden_layer_sizes=layers, max_iter=30, random_state=0)
    )
    network.fit(rows[:2000], minutes[:2000])
    source = skl2onnx.to_onnx(network, rows[:1].astype(np.float32)).SerializeToString()
    (scratch / "model.onnx").write_bytes(source)
    ours = Explainer.from_yaml(
        write_model(scratch, {"onnx": "model.onnx", "inputs": names}, rows[:200])
    )

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # as ours has
    session = onnxruntime.InferenceSession(source, options)
    exact = shap.explainers.Exact(
        lambda matrix: session.run(None, {"X": matrix.astype(np.float32)})[0].ravel(),
        shap.maskers.Independent(rows[:200], max_samples=200),
    )
    named = [dict(zip(names, row)) for row in rows[5000:6000].tolist()]
    expected = [ours.explain(named[0]).contributions[name] for name in names]
    np.testing.assert_allclose(exact(rows[5000:5001]).values[0], expected, atol=1e-3)
    contenders = {
        "ours": lambda i: ours.explain(named[i]),
        "shap": lambda i: exact(rows[5000 + i : 5001 + i], silent=True),
    }
    return faster(f"{features} features, hidden layers {layers}", race(contenders), 2)
