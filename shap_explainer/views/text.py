"""Explanations and models for the terminal, in plain ASCII apart from users' own names."""

import math
from collections.abc import Sequence
from fractions import Fraction

from ..answers.causes import Status
from ..answers.explanation import Explanation
from ..answers.spec import COMPARED_WITH
from ..answers.wording import minutes
from ..arrays import Array
from ..errors import printable
from ..games import shapley
from .waterfall import coalition_name, steps

_BAR_WIDTH = 36
_PAIRS_SHOWN = 5


def headline(result: Explanation) -> str:
    mission = f"mission {printable(result.mission_id)}: " if result.mission_id else ""
    return mission + (
        f"REJECTED: {printable(result.reason)}" if result.rejection else result.summary
    )


def waterfall(result: Explanation) -> str:
    if result.status is Status.REJECTED:
        return headline(result)
    path = steps(result)
    levels = [result.base_minutes, *(step.end for step in path)]
    low, span = min(levels), max(levels) - min(levels)

    def bar(start: float, end: float, mark: str) -> str:
        shares = [(level - low) / span if 0 < span < math.inf else 0 for level in (start, end)]
        left, right = sorted(round(share * _BAR_WIDTH) for share in shares)
        return " " * left + mark * max(1, right - left)

    base, end = result.base_minutes, levels[-1]
    rows = [(f"base ({COMPARED_WITH[result.method]})", minutes(base), bar(base, base, "|"))]
    for step in path:
        mark = "+" if step.minutes > 0 else "-" if step.minutes < 0 else "."
        rows.append((step.label, minutes(step.minutes, "+"), bar(step.start, step.end, mark)))
    rows.append(("predicted minutes", minutes(result.predicted_minutes), bar(end, end, "|")))

    notes = [f"Warning: {result.reason}."] if result.reason else []
    if result.low_minutes < result.high_minutes:
        notes.append(
            f"Interval: {minutes(result.low_minutes)} to {minutes(result.high_minutes)} min."
        )
    visible = [(pair, m) for pair, m in result.interactions.items() if round(m, 2)]
    if pairs := visible[:_PAIRS_SHOWN]:
        listed = ", ".join(f"{a} x {b} {minutes(effect, '+')}" for (a, b), effect in pairs)
        notes.append(f"Interactions, already counted above: {listed}.")
    notes.append(f"Model {result.model.name} ({result.model_id}), method {result.method}.")
    return "\n".join([headline(result), "", *table(rows, "<><"), "", *notes])


def working(names: tuple[str, ...], values: Array) -> str:
    """Each coalition's value, then each feature's weighted marginal contributions."""
    by_size = sorted(range(len(values)), key=int.bit_count)
    lines = ["Minutes predicted when only these features are known:"]
    lines += table([(coalition_name(c, names), f"{values[c]:.4f}") for c in by_size], "<>")
    for player, name in enumerate(names):
        rows = [("joins", "gain", "weight", "gain x weight")]
        for coalition in (c for c in by_size if not c >> player & 1):
            gain = values[coalition | 1 << player] - values[coalition]
            weight = shapley.weight(coalition.bit_count(), len(names))
            fraction = str(Fraction(weight).limit_denominator())
            rows.append(
                (
                    coalition_name(coalition, names),
                    f"{gain:+.4f}",
                    fraction,
                    f"{gain * weight:+.4f}",
                )
            )
        rows.append(("contribution", "", "", f"{shapley.contributions(values)[player]:+.4f}"))
        lines += ["", f"{name}:", *table(rows, "<>>>")]
    return "\n".join(lines)


def table(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(alignments, widths, strict=True)]
    return [("  " + "  ".join(map(format, row, formats))).rstrip() for row in rows]
