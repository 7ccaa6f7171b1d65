"""The example model, beside shap, shapiq and lightshap."""

from collections.abc import Iterator
from pathlib import Path

import lightshap
import numpy as np
import shap
import shapiq

from rig.model_files import BACKGROUND, HIGH, LOW, NAMES, battery, example_with
from shap_explainer import Explainer

from .measuring import Line, faster, race

MISSIONS = np.random.default_rng(0).uniform(LOW, HIGH, (100_000, 4))
PEER_MISSIONS = 2_000  # the peers loop over missions, so their time is scaled up from this many


def measure(scratch: Path) -> Iterator[Line]:
    for method in ("mean", "marginal"):
        yield from _measure(scratch, method)


def _measure(scratch: Path, method: str) -> Iterator[Line]:
    ours = Explainer.from_yaml(example_with(scratch, "method: mean", f"method: {method}"))
    rows = BACKGROUND.mean(axis=0, keepdims=True) if method == "mean" else BACKGROUND
    exact = shap.explainers.Exact(battery, shap.maskers.Independent(rows, max_samples=len(rows)))
    imputer = {"imputer": "baseline"} if method == "mean" else {"sample_size": len(rows)}
    tabular = shapiq.TabularExplainer(battery, rows, index="SV", max_order=1, **imputer)
    missions = [dict(zip(NAMES, row)) for row in MISSIONS[:PEER_MISSIONS].tolist()]

    expected = [ours.explain(missions[0]).contributions[name] for name in NAMES]
    np.testing.assert_allclose(exact(MISSIONS[:1]).values[0], expected, atol=1e-6)
    one = {
        "ours": lambda i: ours.explain(missions[i]),
        "shap": lambda i: exact(MISSIONS[i : i + 1], silent=True),
        "shapiq": lambda i: tabular.explain(MISSIONS[i], budget=16),
    }
    yield faster(f"one explanation, {method}", race(one, rounds=15, calls=100), 25)

    columns, some = dict(zip(NAMES, MISSIONS.T)), MISSIONS[:PEER_MISSIONS]
    many = {
        "ours": lambda _: ours.explain_many(columns),
        "shap": lambda _: exact(some, silent=True),
        "shapiq": lambda _: tabular.explain_X(some, budget=16),
        "lightshap": lambda _: lightshap.explain_any(
            battery, some, bg_X=rows, method="permutation", how="exact", verbose=False
        ),
    }
    times = race(many, rounds=3, calls=1)
    scaled = {k: t if k == "ours" else t * len(MISSIONS) / len(some) for k, t in times.items()}
    yield faster(f"100,000 missions, {method}", scaled, 200)
