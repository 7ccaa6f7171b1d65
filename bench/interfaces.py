"""Every command, and the node with each kind of model, on a small and a large input."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas
import psutil

from rig.model_files import HIGH, LOW, MISSION_9_WORDS, NAMES, ROOT, battery, numbered, write_model
from rig.robots import running
from shap_explainer import msg
from shap_explainer.shipped import EXAMPLE_MODEL

from .measuring import Line, command_cost, megabytes, race, seconds, shown, within
from .training import synthetic, trained_network, trained_trees

_LARGE_XGBOOST = "XGBoost, 10 features, 600 trees"
_LARGE_ONNX_FOREST = "ONNX forest, 9 features, 100 trees"
_MOST_BYTES = {_LARGE_XGBOOST: 170e6, _LARGE_ONNX_FOREST: 250e6}


def measure_commands(scratch: Path) -> Iterator[Line]:
    table, out = scratch / "missions.csv", scratch / "out.csv"
    each: dict[str, list[Any]] = {
        "check": ["check", EXAMPLE_MODEL],
        "key": ["key", "--state-dir", scratch],
        "explain": ["explain", *MISSION_9_WORDS, "--required", 70],
        "explain --plot": ["explain", *MISSION_9_WORDS, "--plot", scratch / "a.png"],
        "audit of 16 answers": ["audit", ROOT / "test/fixtures/format_1"],
        "demo": ["demo"],
    }
    yield from (_cost(what, arguments) for what, arguments in each.items())
    past = [table, "--target", "minutes", "--config", EXAMPLE_MODEL]
    each = {
        "explain --csv": ["explain", "--csv", table],
        "explain --csv --required 70": ["explain", "--csv", table, "--required", 70],
        "explain --csv --json": ["explain", "--csv", table, "--json"],
        "explain --csv --export": ["explain", "--csv", table, "--export", out],
        "score": ["score", *past],
        "fit": ["fit", *past, "--output", scratch / "fitted.yaml", "--force"],
    }
    for count in (200, 100_000):
        _write_missions(table, count)
        yield from (
            _cost(f"{what}, {count:,} missions", arguments) for what, arguments in each.items()
        )

    _write_missions(table, 1_000_000)
    taken, peak = command_cost("explain", "--csv", table, "--export", out, "--required", 70)
    peer = seconds(lambda: pandas.read_csv(out).to_csv(scratch / "again.csv", index=False))
    yield within(
        "exporting 1,000,000, beside pandas reading and writing the result", taken, peer, 1
    )
    yield "its memory", f"{megabytes(peak)}, under 150 MB", peak < 150e6


def _cost(what: str, arguments: list[Any]) -> Line:
    taken, peak = command_cost(*arguments)
    return what, f"{shown(taken)}, {megabytes(peak)}", None


def _write_missions(path: Path, count: int) -> None:
    random = np.random.default_rng(count)
    rows = random.uniform(LOW, HIGH, (count, 4)).round(2)
    minutes = (battery(rows).clip(5) * random.normal(1, 0.03, count)).round(1)
    more = {"minutes": minutes, "charge": random.uniform(0.5, 1, count).round(2)}
    pandas.DataFrame(rows, columns=NAMES).assign(**more).to_csv(path, index_label="mission_id")


def measure_kinds(scratch: Path) -> Iterator[Line]:
    terms = " + ".join(f"{n % 7 - 3}*x{n % 30}*x{n * 7 % 29}" for n in range(300))
    kinds = {
        "a formula of 4 features": (4, lambda: {"formula": "90 - 9*x0*x1 - 5*x2^2 - x3"}),
        "a formula of 300 terms": (30, lambda: {"formula": f"90 + {terms}"}),
        "XGBoost, 4 features, 100 trees": (
            4,
            lambda: trained_trees(scratch, "xgboost", 4, 100, 6)[1],
        ),
        _LARGE_XGBOOST: (
            10,
            lambda: trained_trees(scratch, "xgboost", 10, 600, 9)[1],
        ),
        "LightGBM, 4 features, 100 trees": (
            4,
            lambda: trained_trees(scratch, "lightgbm", 4, 100, -1)[1],
        ),
        "LightGBM, 16 features, 1,000 trees": (
            16,
            lambda: trained_trees(scratch, "lightgbm", 16, 1000, -1)[1],
        ),
        "ONNX forest, 4 features, 20 trees": (
            4,
            lambda: trained_trees(scratch, "onnx", 4, 20, 8)[1],
        ),
        _LARGE_ONNX_FOREST: (
            9,
            lambda: trained_trees(scratch, "onnx", 9, 100, None)[1],
        ),
        "ONNX network, 4 features": (4, lambda: trained_network(scratch, 4, (16,))[1]),
        "ONNX network, 12 features": (12, lambda: trained_network(scratch, 12, (128, 128))[1]),
    }
    for what, (features, train) in kinds.items():
        rows = synthetic(features)[0]
        times, memory = _node_cost(write_model(scratch, train(), rows[:200], method="mean"), rows)
        if most := _MOST_BYTES.get(what):
            yield what, f"{times}, {megabytes(memory)}, at most {megabytes(most)}", memory <= most
        else:
            yield what, f"{times}, {megabytes(memory)}", None


def _node_cost(config: Path, rows: np.ndarray) -> tuple[str, int]:
    names, started = numbered(rows.shape[1]), time.perf_counter()
    requests = [msg.MissionFeatures(names=names, values=row) for row in rows[5000:5300].tolist()]
    with running(config=config, record_dir=config.parent / "bags") as (robot, operator):
        operator.ask(requests[0])
        start = time.perf_counter() - started
        trip = race({"ours": lambda i: operator.ask(requests[i])}, rounds=9, calls=30)["ours"]
        memory = psutil.Process(robot.process.pid).memory_info().rss
    return f"first answer after {shown(start)}, a round trip in {shown(trip)}", memory
