"""The waterfall, with a route's charge beside it, and the lattice of coalitions."""

import math
from collections import defaultdict
from fractions import Fraction
from pathlib import Path
from textwrap import fill
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from .. import limits
from ..answers.explanation import Explanation
from ..answers.fields import explanation_fields
from ..answers.wording import minutes
from ..arrays import Array
from ..errors import InputError
from ..games import shapley
from .charge_plot import draw_charge, plain
from .waterfall import GAIN, LOSS, NEUTRAL, advice_in_words, coalition_name, waterfall_rows

STYLE: Any = {"svg.fonttype": "none", "text.usetex": False, "font.size": 10}


def save_plot(path: Path, result: Explanation, coalitions: Array | None = None) -> None:
    """The waterfall, or the lattice when the coalitions' values are given."""
    if path.suffix.lower() not in (".png", ".svg"):
        raise InputError(f"--plot would write to {path}; give a name that ends in .png or .svg")
    with rc_context(STYLE):
        figure = _waterfall(result) if coalitions is None else _lattice(result, coalitions)
        figure.savefig(path, dpi=150, bbox_inches="tight")


def _waterfall(result: Explanation) -> Figure:
    answer = explanation_fields(result)
    path = waterfall_rows(answer, [feature.name for feature in result.decision.outside])
    figure = Figure(figsize=(14 if result.route else 7, 1.2 + 0.42 * len(path)))
    if result.route:
        axes, beside = figure.subplots(1, 2)
        draw_charge(beside, result, result.route)
    else:
        axes = figure.subplots()
    for row, step in enumerate(path):
        if row:
            axes.vlines(step.start, row - 0.7, row - 0.3, color=NEUTRAL, linewidth=0.8)
        if step.effect is None:
            axes.vlines(step.end, row - 0.3, row + 0.3, color=NEUTRAL, linewidth=4)
            _label(axes, step.text, step.end, row, weight="bold")
        else:
            axes.barh(
                row, step.effect, 0.6, left=step.start, color=LOSS if step.effect < 0 else GAIN
            )
            _label(axes, step.text, max(step.start, step.end), row)
    if 0 < result.needed_minutes < math.inf:
        need = f"needed: {minutes(result.needed_minutes)} ({result.verdict.name.lower()})"
        axes.axvline(result.needed_minutes, color=NEUTRAL, linestyle=":", label=need, zorder=0)
        axes.legend(loc="best", frameon=False)
    if result.advice:
        advice = f"Advice: {advice_in_words(answer)}."
        advice = plain(fill(advice, 60) if result.route else advice)
        place = (0, 0), (0, -40), "axes fraction", "offset points"
        axes.annotate(advice, *place, weight="bold", va="top")

    axes.set_yticks(range(len(path)), [plain(step.label) for step in path])
    axes.invert_yaxis()
    axes.use_sticky_edges = False
    axes.margins(x=0.12)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.set_xlabel("battery minutes")
    flag = " (out of range)" if result.status else ""
    title = f"Why {result.model.name} predicts {minutes(result.predicted_minutes)} minutes{flag}"
    axes.set_title(plain(title), loc="left")
    return figure


def _lattice(result: Explanation, values: Array) -> Figure:
    names = result.model.names
    limits.enforce(
        len(names), limits.LATTICE_FEATURES, "features to draw", "drop --plot or --steps"
    )
    levels: dict[int, list[int]] = defaultdict(list)
    for coalition in range(len(values)):
        levels[coalition.bit_count()].append(coalition)
    place = {
        coalition: (index - (len(level) - 1) / 2, -size)
        for size, level in levels.items()
        for index, coalition in enumerate(level)
    }
    widest = max(map(len, levels.values()))
    figure = Figure(figsize=(2.5 + 1.5 * widest, 1 + 1.6 * len(names)))
    axes = figure.subplots()

    without, joined, _ = shapley.lattice(len(names))
    for before, after in zip(without.ravel().tolist(), joined.ravel().tolist()):
        gain = values[after] - values[before]
        colour = LOSS if gain < 0 else GAIN if gain > 0 else NEUTRAL
        axes.plot(*zip(place[before], place[after]), "--" if gain < 0 else "-", color=colour, lw=1)
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": NEUTRAL}
    for coalition, (x, y) in place.items():
        text = plain(coalition_name(coalition, names, "\n")) + f"\n{values[coalition]:.2f}"
        axes.text(x, y, text, ha="center", va="center", fontsize=9, bbox=box)
    for size in range(len(names)):
        weight = Fraction(shapley.weight(size, len(names))).limit_denominator()
        axes.text(-widest / 2 - 0.1, -size - 0.5, f"edge weight {weight}", ha="right", va="center")
    axes.set(xlim=(-widest / 2 - 1, widest / 2), ylim=(-len(names) - 0.4, 0.3))
    axes.set_axis_off()
    axes.set_title(
        "Minutes predicted when only these features are known\n"
        "Each edge adds a feature: solid blue gains minutes, dashed orange loses them"
    )
    return figure


def _label(axes: Any, text: str, x: float, y: float, **style: str) -> None:
    clear = {"facecolor": "white", "edgecolor": "none", "pad": 1}  # hides the dotted line
    axes.annotate(
        text, (x, y), (6, 0), textcoords="offset points", va="center", bbox=clear, **style
    )
