"""Explanations for the terminal, in plain ASCII apart from users' own names."""

import math
import time
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from itertools import islice

from ..answers.explanation import Explanation
from ..answers.fields import explanation_fields
from ..answers.wording import minutes
from ..arrays import Array
from ..codes import Status, Verdict
from ..errors import printable
from ..formats.messages import ExplanationBody, ExplanationFields, RunFields
from ..games import shapley
from .legs import ALIGNMENTS, leg_rows, metres_of, route_notes
from .waterfall import WaterfallRow, advice_in_words, coalition_name, waterfall_rows

_BAR_WIDTH = 36
_PAIRS_SHOWN = 5
_VERDICTS = {int(verdict): verdict.name for verdict in Verdict}


def headline(mission_id: str, summary: str, rejection: str = "") -> str:
    """The first line. A rejection shows its whole reason, which the summary would cut short."""
    mission = f"mission {mission_id}: " if mission_id else ""
    return printable(mission + (f"REJECTED: {rejection}" if rejection else summary))


def explained(result: Explanation, battery_note: str = "") -> str:
    outside = [feature.name for feature in result.decision.outside]
    model = f"{result.model.name} ({result.model_id})"
    descents = "Descents are planned as flat, as the slope's range starts at 0."
    remarks = [descents if _has_flattened(result) else "", battery_note]
    return waterfall(explanation_fields(result), model, outside, remarks)


def _has_flattened(result: Explanation) -> bool:
    legs, slope = result.route.route.legs if result.route else (), result.model.planning.slope
    slopes = [dict(zip(leg.names, leg.values)).get(slope, 0.0) for leg in legs]
    return result.model.rules.descents_are_flat and min(slopes, default=0.0) < 0


def byline(message: RunFields) -> str:
    moment = time.strftime("%H:%M:%S", time.localtime(max(message["header"][0], 0)))
    return f"[{printable(message['robot'])}] {moment}"


def received(answer: ExplanationFields) -> str:
    """An answer from the network, under its robot's name and its time."""
    record = "recorded" if answer["recorded"] else "NOT RECORDED"
    title = f"{byline(answer)}, answer {answer['sequence']}, {record}"
    return f"{title}\n{waterfall(answer, answer['model_id'])}"


def waterfall(
    answer: ExplanationBody, model: str, outside: Collection[str] = (), remarks: Sequence[str] = ()
) -> str:
    if answer["status"] == Status.REJECTED:
        return headline(answer["mission_id"], answer["summary"], answer["reason"])
    notes = [*_notes(answer), *remarks, f"Model {model}, method {answer['method']}."]
    title = headline(answer["mission_id"], answer["summary"])
    rows = tables(answer, outside)
    return "\n".join([title, "", *rows, "", *map(printable, filter(None, notes))])


def tables(answer: ExplanationBody, outside: Collection[str] = ()) -> list[str]:
    """The legs, if it has any, and the bars from the base to the available minutes."""
    rows = waterfall_rows(answer, outside)
    ends = [row.end for row in rows if math.isfinite(row.end)] or [0.0]
    low, span = min(ends), max(ends) - min(ends)

    def bar(row: WaterfallRow) -> str:
        if not (math.isfinite(row.start) and math.isfinite(row.end)):
            return ""
        shares = [(x - low) / span if 0 < span < math.inf else 0 for x in (row.start, row.end)]
        left, right = sorted(round(share * _BAR_WIDTH) for share in shares)
        return " " * left + _mark(row.effect) * max(1, right - left)

    bars = table([(row.label, row.text, bar(row)) for row in rows], "<><")
    return [*table(leg_rows(answer), ALIGNMENTS), "", *bars] if answer["legs"] else bars


def _mark(effect: float | None) -> str:
    if effect is None:
        return "|"
    if effect > 0:
        return "+"
    return "-" if effect < 0 else "."


def _notes(answer: ExplanationBody) -> Iterator[str]:
    if needed := answer["needed_minutes"]:
        metres = format(metres_of(answer), ",.0f" if answer["legs"] else ",g")
        route = f" with {metres} m to go" if metres_of(answer) else ""
        line = f"{_VERDICTS.get(answer['verdict'], '?')}: {minutes(needed)} min needed{route}"
        if not math.isnan(available := answer["available_minutes"]):
            line += f", {minutes(available)} available, {minutes(answer['safe_minutes'])} safe"
        yield f"{line}."
    if answer["advice"]:
        yield f"Advice: {advice_in_words(answer)}."
    if answer["legs"]:
        yield from route_notes(answer)
    if answer["reason"]:
        yield f"Warning: {answer['reason']}."
    if (low := answer["low_minutes"]) < (high := answer["high_minutes"]):
        yield f"Interval of the prediction: {minutes(low)} to {minutes(high)} min."
    if pairs := [item for item in answer["interactions"] if round(item["minutes"], 2)]:
        listed = (f"{p['first']} x {p['second']} {minutes(p['minutes'], '+')}" for p in pairs)
        yield f"Interactions, already counted above: {', '.join(islice(listed, _PAIRS_SHOWN))}."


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
            joined = coalition_name(coalition, names)
            rows.append((joined, f"{gain:+.4f}", fraction, f"{gain * weight:+.4f}"))
        rows.append(("contribution", "", "", f"{shapley.contributions(values)[player]:+.4f}"))
        lines += ["", f"{name}:", *table(rows, "<>>>")]
    return "\n".join(lines)


def table(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(alignments, widths, strict=True)]
    return [("  " + "  ".join(map(format, row, formats))).rstrip() for row in rows]
