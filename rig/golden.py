"""Golden cases: records that a release wrote, some of them then forged, and its audit of them.

`python -m rig.golden FILE...` saves what the audit that is on the path makes of each bag.
"""

import json
import re
import sys
from pathlib import Path

import numpy as np

from rig.model_files import explainer_for
from rig.synthetic_bags import card, exchange, write_stock_mcap
from shap_explainer import Explainer
from shap_explainer.audit.auditor import audit
from shap_explainer.rules.verdict import BatteryEstimate
from shap_explainer.spec.features import Feature
from shap_explainer.spec.model import ModelSpec, Planning, Unplanned

BAGS = Path(__file__).resolve().parent.parent / "test/golden"


def results(bag):
    """The counts, and each record that fails with the kind of failure and any known cause."""
    findings = audit([bag])
    failed = set()
    for problem in findings.problems:
        cause = problem.text.partition(":")[0] if problem.text.startswith("release") else ""
        where = re.sub(rf",? ?{re.escape(str(bag))}", "", problem.where)
        failed.add(f"{problem.kind} {where} {cause}".strip())
    return {"counts": dict(+findings.counts), "failed": sorted(failed)}


def expected(bag):
    return json.loads(bag.with_suffix(".json").read_text())


def save(bag, found):
    bag.with_suffix(".json").write_text(json.dumps(found, indent=0) + "\n")


def standing_model():
    """It drives for 100 minutes, and stands for 400 when it is mild."""
    features = Feature("speed", "m/s"), Feature("temperature", "°C")
    planning = Planning("speed", idle_minutes=200, idle_by_temperature=(400, 0.02, 0.01))
    spec = ModelSpec(
        "test", features, "formula", b"100", "mean", np.ones((1, 2)), planning=planning
    )
    return Explainer(spec)


def write_unreleased(folder):
    """Cases for what only format 4 records, until its release writes golden ones."""
    explainer = explainer_for("x0", [[1]], margin_minutes=8.0)
    honest = [
        BatteryEstimate(),
        BatteryEstimate(cut_out=0.005, far_margin=0.005),
        BatteryEstimate(margin_share=0.005, keeps_model_margin=False),
        BatteryEstimate(margin_share=0.005, overrun=1.01, plan_margin=0.005),
    ]
    narrowing = {"margin_share": -0.005, "overrun": 0.99, "plan_margin": -0.005, "drain": 0.99}
    narrowing |= {"least_margin": 0.99, "cut_out": -0.005, "far_margin": -0.005}
    forged = [BatteryEstimate(**{name: value}) for name, value in narrowing.items()]
    messages, failed = [card(explainer)], []
    for number, estimate in enumerate(honest + forged, 1):
        messages += exchange(explainer, number, [64], "run", required=8.0, estimate=estimate)
        if estimate in forged:
            failed.append(f"mismatched mission 'm{number}' (run run, sequence {number})")
    messages.append(card(standing := standing_model()))
    rates = [(0, Unplanned(0.5, 0.005)), (25, Unplanned(0.005, 0)), (35, Unplanned(1, 0.1))]
    for number, (celsius, unplanned) in enumerate(rates, len(honest + forged) + 1):
        options = {"distance": 600.0, "estimate": BatteryEstimate(unplanned=unplanned)}
        messages += exchange(standing, number, [1, celsius], "run", required=8.0, **options)
    bag = write_stock_mcap(folder / "format_4.mcap", messages)
    counts = {"verified": len(honest + rates), "mismatched": len(forged)}
    save(bag, {"counts": counts, "failed": sorted(failed)})
    return bag


if __name__ == "__main__":
    for path in sys.argv[1:]:
        save(Path(path), results(Path(path)))
