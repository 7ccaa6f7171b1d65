"""The node, with a running mean in place of its own estimator of the battery's wear."""

import sys

from shap_explainer.battery.level import Hypothesis
from shap_explainer.battery.wear import Wear
from shap_explainer.cli import main
from shap_explainer.rules.verdict import BatteryEstimate


def after(wear, expected, safe, used):
    mean = Hypothesis.at((wear.level + expected / used) / 2)
    return wear._replace(hypotheses=(mean,), outcomes=wear.outcomes + 1)


def estimate(wear, charge=1.0, doubts=()):
    margin_share = 0.3 / (wear.outcomes + 1)
    return BatteryEstimate(charge, 0.9 * wear.health, doubts, margin_share, False, overrun=1.05)


if __name__ == "__main__":
    Wear.after, Wear.estimate = after, estimate
    sys.exit(main(["node", *sys.argv[1:]]))
