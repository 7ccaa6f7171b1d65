"""Trees beside shap, shapiq and woodelf, on synthetic data."""

import pickle
import statistics
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas
import shap
import shapiq
import woodelf
import xgboost

from rig.model_files import numbered, write_model
from shap_explainer import Explainer

from .measuring import Line, faster, megabytes, race, within
from .training import synthetic, trained_trees

Times = dict[str, float]
_SLOW = 0.005  # seconds a call


class Size(NamedTuple):
    library: str
    features: int
    trees: int
    depth: int | None

    def __str__(self) -> str:
        return f"{self.library}, {self.features} features, {self.trees} trees of depth {self.depth}"


SWEEP = [
    *(Size("xgboost", count, 100, depth) for count in (4, 8, 20, 50) for depth in (3, 6, 10, 20)),
    Size("xgboost", 12, 300, 8),
    Size("lightgbm", 6, 100, -1),
    Size("onnx", 4, 100, None),
]


def measure(scratch: Path) -> Iterator[Line]:
    ratios = []
    for size in SWEEP:
        _, source = trained_trees(scratch, *size)
        for method in ("mean", "marginal"):
            what = f"{size}, {method}"
            times, loads, held = _one_explanation(scratch, size, source, method)
            yield from _with_and_without_interactions(what, times, 1)
            peer = min(loads.keys() - {"ours"}, key=times.__getitem__)
            ratios.append(times[peer] / times["ours"])
            target = 2 if size.library == "xgboost" else None  # else the peers merely unpickle
            yield within(f"{what}, load and first call", loads["ours"], loads[peer], target)
            yield f"{what}, memory held", f"{megabytes(held)}, at most 200 MB", held < 200e6
    median = statistics.median(ratios)
    yield "the median of the sweep", f"{median:.1f}x faster, target 5x", median >= 5


def _one_explanation(
    scratch: Path, size: Size, source: dict[str, Any], method: str
) -> tuple[Times, Times, int]:
    """Each one's time for a call and for its load and first call, and the bytes that we hold."""
    rows, names = synthetic(size.features)[0], numbered(size.features)
    background = rows[:200] if method == "marginal" else rows[:200].mean(axis=0, keepdims=True)
    config, missions = write_model(scratch, source, rows[:200], method=method), rows[5000:]
    named = [dict(zip(names, row)) for row in missions[:1000].tolist()]

    def ours() -> Callable[[int], Any]:
        explainer = Explainer.from_yaml(config)
        return lambda i, interactions=False: explainer.explain(named[i], interactions=interactions)

    def with_shap() -> Callable[[int], Any]:
        masker = shap.maskers.Independent(background, max_samples=len(background))
        peer = shap.TreeExplainer(
            _read(scratch, size), masker, feature_perturbation="interventional"
        )
        return lambda i: peer.shap_values(missions[i : i + 1], check_additivity=False)

    def with_shapiq() -> Callable[[int], Any]:
        options = {"mode": "interventional", "reference_dataset": background, "backend": "shapiq"}
        peer = shapiq.TreeExplainer(_read(scratch, size), **options)
        return lambda i: peer.explain(missions[i])

    makers = {"ours": ours, "shap": with_shap, "shapiq": with_shapiq}
    contenders, loads = {}, {}
    for name, make in makers.items():
        started = time.perf_counter()
        contenders[name] = make()
        contenders[name](0)
        loads[name] = time.perf_counter() - started
    expected = [contenders["ours"](0).contributions[name] for name in names]
    found = contenders["shapiq"](0)
    np.testing.assert_allclose([found[(i,)] for i in range(len(names))], expected, atol=0.05)

    tracemalloc.start()
    with_pairs = ours()  # its own tables, or it would warm the cache for the other
    with_pairs(0, True)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    contenders["pairs"] = lambda i: with_pairs(i, True)

    # A peer that is far behind the other would only make the run long.
    trial = race({peer: contenders[peer] for peer in ("shap", "shapiq")}, rounds=1, calls=1)
    for peer, taken in trial.items():
        if taken > max(_SLOW, 3 * min(trial.values())):
            del contenders[peer], loads[peer]
    is_slow = min(trial.values()) > _SLOW
    return race(contenders, *((1, 5) if is_slow else (10, 15))), loads, held


def _read(scratch: Path, size: Size) -> Any:
    """The peers take the library's own object, so they too start from a file."""
    if size.library == "xgboost":
        return xgboost.Booster(model_file=scratch / "trained.json")
    return pickle.loads((scratch / "trained.pickle").read_bytes())


def measure_batches(scratch: Path) -> Iterator[Line]:
    for size in (Size("xgboost", features, 200, 6) for features in (4, 10, 20)):
        model, source = trained_trees(scratch, *size)
        rows, names = synthetic(size.features)[0], numbered(size.features)
        config = write_model(scratch, source, rows[:200])
        frame, past = (pandas.DataFrame(some, columns=names) for some in (rows[5000:], rows[:200]))
        model.get_booster().feature_names = names
        peer = woodelf.WoodelfExplainer(model, past)

        def ours(_: int, config: Path = config, frame: Any = frame, **options: bool) -> object:
            return Explainer.from_yaml(config).explain_many(frame, **options)

        contenders = {
            "ours": lambda i, ours=ours: ours(i, interactions=False),
            "woodelf": lambda _, peer=peer, frame=frame: peer.shap_values(frame, verbose=False),
            "pairs": ours,
        }
        times = race(contenders, rounds=1, calls=1)
        yield from _with_and_without_interactions(f"{size}, load and 10,000 missions", times, 2)


def _with_and_without_interactions(what: str, times: Times, target: float) -> Iterator[Line]:
    """The peers give contributions alone, as "ours" does. "pairs" adds the interactions."""
    yield faster(what, {name: taken for name, taken in times.items() if name != "pairs"}, target)
    yield within(f"{what}, with interactions beside without", times["pairs"], times["ours"], 2)
