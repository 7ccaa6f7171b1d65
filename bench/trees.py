"""Trees beside shap, shapiq and woodelf, on synthetic data."""

import pickle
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

from .measuring import Line, faster, megabytes, race, seconds, shown, within
from .training import synthetic, trained_trees


class Size(NamedTuple):
    library: str
    features: int
    trees: int
    depth: int | None
    targets: tuple[float, float] | None = None  # times faster, for `mean` and for `marginal`

    def __str__(self) -> str:
        return f"{self.library}, {self.features} features, {self.trees} trees of depth {self.depth}"


SIZES = [
    Size("xgboost", 4, 100, 6, (1, 40)),
    Size("xgboost", 4, 1000, 8, (10, 50)),
    Size("xgboost", 4, 100, 20, (10, 50)),
    Size("onnx", 4, 100, None, (12, 30)),
    Size("xgboost", 12, 300, 8, (2, 5)),
    Size("xgboost", 12, 100, 20, (2, 3)),
    # Between and beyond
    Size("xgboost", 5, 500, 10),
    Size("lightgbm", 6, 100, -1),
    Size("xgboost", 8, 200, 6),
    Size("xgboost", 8, 100, 12),
    Size("xgboost", 20, 200, 6),
    Size("xgboost", 20, 100, 10),
    Size("xgboost", 50, 300, 6),
]


def measure(scratch: Path) -> Iterator[Line]:
    for size in SIZES:
        _, source = trained_trees(scratch, *size[:4])
        for method, target in zip(("mean", "marginal"), size.targets or (1, 1)):
            for what, figures, is_met in _one_explanation(scratch, size, source, method, target):
                yield f"{size}, {method}, {what}", figures, is_met


def _one_explanation(
    scratch: Path, size: Size, source: dict[str, Any], method: str, target: float
) -> Iterator[Line]:
    rows, names = synthetic(size.features)[0], numbered(size.features)
    background = rows[:200] if method == "marginal" else rows[:200].mean(axis=0, keepdims=True)
    config, missions = write_model(scratch, source, rows[:200], method=method), rows[5000:]
    named = [dict(zip(names, row)) for row in missions[:1000].tolist()]

    def ours() -> Callable[[int], Any]:
        explainer = Explainer.from_yaml(config)
        return lambda i, **options: explainer.explain(named[i], **options)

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
    loads = race({name: lambda _, make=make: make()(0) for name, make in makers.items()}, 1, 1)
    contenders = {name: make() for name, make in makers.items()}
    expected = [contenders["ours"](0).contributions[name] for name in names]
    np.testing.assert_allclose(
        [contenders["shapiq"](0)[(i,)] for i in range(len(names))], expected, atol=0.05
    )

    tracemalloc.start()
    alone = ours()  # its own tables, or it would warm the cache for the other
    alone(0)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    contenders["alone"] = lambda i: alone(i, interactions=False)
    is_slow = seconds(lambda: contenders["shap"](1)) > 0.02
    times = race(contenders, *((5, 5) if is_slow else (15, 15)))
    yield from _with_and_without_interactions("one explanation", times, target)
    peer = min(("shap", "shapiq"), key=times.__getitem__)
    yield within(f"load and first call, beside {peer}", loads["ours"], loads[peer], 2)
    yield "memory held", f"{megabytes(held)}, at most 200 MB", held < 200e6


def _read(scratch: Path, size: Size) -> Any:
    """The peers take the library's own object, so they too start from a file."""
    if size.library == "xgboost":
        return xgboost.Booster(model_file=scratch / "trained.json")
    return pickle.loads((scratch / "trained.pickle").read_bytes())


def measure_batches(scratch: Path) -> Iterator[Line]:
    for size in (Size("xgboost", features, 200, 6) for features in (4, 10, 20)):
        model, source = trained_trees(scratch, *size[:4])
        rows, names = synthetic(size.features)[0], numbered(size.features)
        config = write_model(scratch, source, rows[:200])
        frame, past = (pandas.DataFrame(some, columns=names) for some in (rows[5000:], rows[:200]))
        model.get_booster().feature_names = names
        peer = woodelf.WoodelfExplainer(model, past)

        def ours(_: int, config: Path = config, frame: Any = frame, **options: bool) -> object:
            return Explainer.from_yaml(config).explain_many(frame, **options)

        contenders = {
            "ours": ours,
            "woodelf": lambda _, peer=peer, frame=frame: peer.shap_values(frame, verbose=False),
            "alone": lambda i, ours=ours: ours(i, interactions=False),
        }
        times = race(contenders, rounds=1, calls=1)
        yield from _with_and_without_interactions(f"{size}, load and 10,000 missions", times, 1)


def _with_and_without_interactions(
    what: str, times: dict[str, float], target: float
) -> Iterator[Line]:
    """The target is for our defaults. The peers give contributions alone, as "alone" does."""
    peers = {name: taken for name, taken in times.items() if name not in ("ours", "alone")}
    yield faster(what, peers | {"ours": times["ours"]}, target)
    peer = min(peers, key=peers.__getitem__)
    figures = f"{shown(times['alone'])} vs {peer} {shown(peers[peer])}"
    yield f"{what}, no interactions", f"{figures}: {peers[peer] / times['alone']:.1f}x faster", None
