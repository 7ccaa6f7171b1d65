"""The rows from the base to the available minutes, which text and pictures both draw.

They come from an answer's fields, so a received message is drawn as it was sent.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain, repeat

from ..answers.wording import minutes
from ..errors import printable
from ..formats.messages import ExplanationBody
from ..spec.model import COMPARED_WITH
from .legs import spans

# Blue and vermilion of the Okabe-Ito palette, which colour-blind readers can tell apart.
GAIN, LOSS, NEUTRAL = "#0072B2", "#D55E00", "#555555"


@dataclass(frozen=True)
class WaterfallRow:
    label: str
    start: float
    end: float
    effect: float | None = None  # None for a level, such as the prediction

    @property
    def text(self) -> str:
        if math.isnan(self.end):
            return "unknown"
        return minutes(self.end) if self.effect is None else minutes(self.effect, "+")


def waterfall_rows(answer: ExplanationBody, outside: Collection[str] = ()) -> list[WaterfallRow]:
    """`outside` names the features that are out of range, where that is known."""
    rows: list[WaterfallRow] = []

    def add_level(label: str, value: float) -> None:
        rows.append(WaterfallRow(label, value, value))

    def add_effect(label: str, effect: float) -> None:
        rows.append(WaterfallRow(printable(label), rows[-1].end, rows[-1].end + effect, effect))

    add_level(f"base ({COMPARED_WITH.get(answer['method'], '?')})", answer["base_minutes"])
    varied = spans(answer)
    for item, word in zip(answer["contributions"], chain(answer["words"], repeat(""))):
        value = word or format(item["value"], "g")
        if span := varied.get(item["name"]):  # no leg need have the route's mean
            value = f"{word} and others" if word else "{:g} to {:g}".format(*span)
        label = f"{item['name']} = {value} {item['unit']}".rstrip()
        if item["name"] in outside:
            label += " (out of range)"
        add_effect(label, item["minutes"])
    add_level("predicted minutes", answer["predicted_minutes"])
    # A row is shown if it takes minutes, or if it is the charge and that is unknown.
    taken = [i for i in answer["battery"] if abs(i["minutes"]) > 0 or math.isnan(i["value"])]
    if taken and answer["predicted_minutes"] > 0:
        for item in taken:
            add_effect(item["name"].replace("_", "-") + _share(item["value"]), item["minutes"])
        add_level("available minutes", answer["available_minutes"])
    return rows


def advice_in_words(message: ExplanationBody) -> str:
    return ", or ".join(advice["text"] for advice in message["advice"])


def coalition_name(coalition: int, names: tuple[str, ...], separator: str = ", ") -> str:
    return separator.join(name for i, name in enumerate(names) if coalition >> i & 1) or "nothing"


def _share(value: float) -> str:
    return "" if math.isnan(value) else f" = {100 * value:.3g}%"
