"""Writes format_1.mcap with the code of release 0.1.0. The models and missions are synthetic.

In a checkout of 03317b8: PYTHONPATH=.:test python write_format_1.py
"""

import json
import math
import re
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import onnx
from mcap.writer import CompressionType
from shap_explainer.spec import Feature, ModelSpec
from synthetic_bags import _start, card, encode, exchange

from shap_explainer import Explainer, ExplainerError

NAN, INF = math.nan, math.inf
LONG, LONGER = "n" * 32, "m" * 33
sequences = count(1)


def model(formula, features, method="mean", margin=5.0, rows=None, **more):
    rows = np.array(rows or [[-0.0] * len(features), [2.0] * len(features)], float)
    spec = ModelSpec(
        "golden",
        (*features,),
        "formula",
        formula.encode(),
        method,
        rows,
        margin_minutes=margin,
        **more,
    )
    return Explainer(spec)


def asked(explainer, values, required=0.0, mission_id="m", names=None, edit=None):
    """A request and its answer. `edit` changes them afterwards, as a forger would."""
    names = [*explainer.spec.names] if names is None else names
    real = explainer.answer
    explainer.answer = lambda _, *rest: real(names, *rest)
    request, answer = exchange(explainer, next(sequences), values, "run", mission_id, required)
    del explainer.answer
    request.names = names
    if edit:
        edit(request, answer)
    return [request, answer]


def set_on(which, **fields):
    return lambda *messages: vars(messages[which]).update(fields)


def trained_models():
    """Those that this release misread get wrong minutes, and the last fails on one mission."""
    faults = Path(__file__).parents[1] / "data/faults"
    sources = [
        ("xgboost", path.read_bytes()) for path in sorted(faults.glob("xgb-versions/[12].*"))
    ]
    forest = json.loads((faults / "xgb-versions/1.5.2-missing-zero.json").read_text())
    trees = forest["learner"]["gradient_booster"]["model"]["trees"]
    forest["learner"]["attributes"]["best_iteration"] = str(len(trees) - 2)
    sources.append(("xgboost", json.dumps(forest).encode()))
    tree = onnx.load(faults / "onnx-tree-root-old-runtime/model.onnx")
    tree.graph.node.append(
        onnx.helper.make_node("Identity", [tree.graph.output[0].name], ["unused"])
    )
    lookup = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 17]>
        lookup (float[N, 2] x) => (float[N] y) <float[3] table = {5, 6, 7}, int64[1] axis = {1}> {
            codes = Cast<to = 7>(x)
            found = Gather(table, codes)
            y = ReduceSum<keepdims = 0>(found, axis)
        }""")
    sources += [("onnx", each.SerializeToString()) for each in (tree, lookup)]
    names = ("load", "speed")
    for kind, source in sources:
        spec = ModelSpec(
            "golden", (*map(Feature, names),), kind, source, "mean", np.ones((1, 2)), names
        )
        with suppress(ExplainerError):
            explainer = Explainer(spec)
            yield [card(explainer)]
            yield asked(explainer, [1, 1], edit=set_on(1, base_minutes=-7.0))
    yield asked(explainer, [9, 1])


def records():
    plain = [Feature("x", "kg", -100.0, 2e6), Feature("y", "", 0.0, 10.0)]
    for method, margin in (("mean", 5.0), ("marginal", NAN)):
        explainer = model("x + y", plain, method, margin)
        yield [card(explainer)]
        for x in (-101, -100, -1, 0, 0.5, 0.99, 1, 1.02, 50, 999_999, 1e6, 1.02e6, 2e6, 3e6):
            for required in (0.0, 0.5, 45.0, 47.0, 50.0, 51.0):
                yield asked(explainer, [x, 0], required)
        for values in ([50, 10], [50, 11], [-200, -1], [1, 1], [1, 5], [NAN, 1], [1, INF], [1]):
            yield asked(explainer, values, 20.0)
    for required in (-1.0, -0.5, NAN, INF):
        yield asked(explainer, [1, 1], required)
        if required == required:  # with the words and the verdict that such a need would get
            _, usual = asked(explainer, [1, 1], 1.0 if required < 0 else 9.0)
            shown = format(required, ".2f" if abs(required) < 1 else ".1f")
            usual.summary = re.sub(r"for [\d.]+", f"for {shown}", usual.summary)
            usual.required_minutes = required
            yield [usual]
    for length in (256, 257):
        yield asked(explainer, [1, 1], mission_id="i" * length)
    for extra in (1998, 1999):
        yield asked(explainer, [1] * (extra + 2), names=["x", "y"] + ["z"] * extra)
    for names in (["x", "x", "y"], ["x"], ["z"], ["y", "x"]):
        yield asked(explainer, [1, 2, 3][: len(names)], names=names)
    yield asked(explainer, [1, 1], edit=set_on(0, names=["x", "z"]))
    yield asked(explainer, [NAN, 1], edit=set_on(0, values=np.ones(2)))
    for reason in ("", "a\nb\\", "r" * 118, "r" * 119, "r" * 200):
        summary = f"REJECTED: {reason or 'no reason'}".replace("\n", "\\n")
        summary = summary if len(summary) <= 128 else summary[:125] + "..."
        yield asked(explainer, [NAN, 1], edit=set_on(1, reason=reason, summary=summary))[1:]

    explainer = model("sqrt(x) + y", plain)
    yield [card(explainer)]
    yield asked(explainer, [-1, 1])
    refit = {"observed": np.arange(4.0), "degree": 1, "rows": [[0, 1], [1, 5], [4, 2], [3, 3]]}
    explainer = model("x + y", plain, "refit", **refit)
    yield [card(explainer)]
    yield asked(explainer, [5, 1])
    # Names of these lengths bring the summary to its limit, one character at a time.
    for length in range(1, 16):
        names = [LONG, LONGER, "k" * length, "j"]
        explainer = model(" + ".join(names), [Feature(name, "", 0.0, 9.0) for name in names])
        yield [card(explainer)]
        for values in ([9, 8, 7, 6], [10, 1, 1, 1], [1, 10, 10, 10]):
            yield asked(explainer, values)
    yield asked(explainer, [-123_456.7, -123_456.7, -99_999, -99_999], 123_456.7)
    explainer = model(
        f"{LONG} - 999000", [Feature(n, "", 0.0, 9.0) for n in [LONG, *"abcdefghijk"]], "marginal"
    )
    yield [card(explainer)]
    yield asked(explainer, [-1] * 12, 123_456.7)

    yield from trained_models()

    # Wrong minutes, to which the audit adds a cause where that release is known to have erred.
    for largest, method in ((1e4, "mean"), (10_001, "mean"), (-10_001, "mean"), (2e4, "refit")):
        more = refit if method == "refit" else {}
        explainer = model(
            "x + y", plain, method, **more | {"rows": [[largest, 1], [1, 5], [4, 2], [3, 3]]}
        )
        yield [card(explainer)]
        yield asked(explainer, [1, 1], edit=set_on(1, base_minutes=-7.0))


with Path(__file__).with_name("format_1.mcap").open("wb") as file:
    writer, channels = _start(file, "", compression=CompressionType.ZSTD)
    for number, messages in enumerate(records(), 1):
        for kind, data in map(encode, messages):
            writer.add_message(channels[kind], number, data, number, number)
    writer.finish()
