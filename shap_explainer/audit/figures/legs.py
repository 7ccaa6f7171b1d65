"""What an audit keeps of the legs of a batch's routes, for the report and the export."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...rules.legs import MOST_LEGS
from ..messages import Items, Messages

LEG_FIGURES = ["distance_m", "minutes", "wait_minutes", "predicted_minutes"]
LEG_FIGURES += ["charge_used", "charge_after"]


@dataclass
class Legs:
    """The legs of all answers, one route after the other."""

    counts: Array  # for each answer
    names: list[str]
    figures: dict[str, Array]  # by field
    values: Array  # a row for each of the batch's features, and a column for each leg
    effects: Array  # the same

    @classmethod
    def of(cls, answers: Messages, features: Sequence[str]) -> "Legs":
        legs = answers.items("legs")
        if legs.counts.max() > MOST_LEGS:  # such an answer is mismatched
            legs = Items([own[:MOST_LEGS] for own in answers.values("legs")])
        items = legs.items("contributions")
        return cls(
            legs.counts,
            legs.values("name"),
            {field: legs.numbers(field) for field in LEG_FIGURES},
            items.spread(features, "value"),
            items.spread(features, "minutes"),
        )

    def of_answers(self, rows: Array) -> tuple[Array, Array, Array]:
        """For each leg of these answers: its place here, its answer, and its number from 0."""
        answers = np.arange(len(self.counts)).repeat(self.counts)
        places = np.flatnonzero(np.isin(answers, rows))
        firsts = self.counts.cumsum() - self.counts
        return places, answers[places], places - firsts[answers[places]]

    def metres(self) -> Array:
        """Of each answer's whole route."""
        answers = np.arange(len(self.counts)).repeat(self.counts)
        return np.bincount(answers, self.figures["distance_m"], len(self.counts))
