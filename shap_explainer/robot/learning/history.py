"""All that a robot has learnt: each pack's wear, and the missions that tie it to the model."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ... import limits
from ...battery.conformal import Conformal
from ...battery.level import Hypothesis
from ...battery.outcomes import AnswerSummary
from ...battery.wear import NEW, Wear
from ...codes import Status
from ...explainer import Explainer

_EXAMPLES = 20  # missions on which a new model is compared with the old
_SOUND = 0.95  # a pack of at least this health may be forgotten without a trace
NAMELESS = ""  # a pack with no serial number. New packs start from it, as they may be the same.


class PackWear(NamedTuple):
    wear: Wear = NEW
    run_id: str = ""  # of the Wear message that has this state
    number: int = 0
    rescale: float | None = None  # for the models that came while it was out of the robot


class Example(NamedTuple):
    mission: dict[str, float]
    predicted_minutes: float
    model_margin: float
    model_id: str


@dataclass
class History:
    model_id: str = ""
    pack: str = NAMELESS  # the one that is in the robot
    packs: dict[str, PackWear] = field(default_factory=dict)  # the least recently used first
    examples: list[Example] = field(default_factory=list)
    # The run and the sequence of the first answer of the last followed mission that changed a wear.
    last_followed: tuple[Any, ...] = ()

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "History":
        packs = {
            name: PackWear(_wear(**wear), *rest) for name, (wear, *rest) in data["packs"].items()
        }
        examples = [Example(*each) for each in data["examples"]]
        return cls(
            data["model_id"], data["pack"], packs, examples, (*data.get("last_followed", ()),)
        )

    def as_json(self) -> dict[str, Any]:
        packs = {name: [wear._asdict(), *rest] for name, (wear, *rest) in self.packs.items()}
        return vars(self) | {"packs": packs, "examples": [*self.examples]}

    @property
    def current(self) -> PackWear:
        return self.packs.get(self.pack) or PackWear()

    @property
    def has_outcomes(self) -> bool:
        """Whether anything would be lost with it. Other threads may ask too."""
        return any(own.wear.outcomes or own.wear.is_lost for own in [*self.packs.values()])

    def keep(self, state: PackWear) -> None:
        others = {name: own for name, own in self.packs.items() if name != self.pack}
        self.packs = others | {self.pack: state}
        if len(self.packs) > limits.REMEMBERED_PACKS:
            oldest = self.packs.pop(next(name for name in self.packs if name != NAMELESS))
            if oldest.wear.health < _SOUND or oldest.wear.is_lost or oldest.rescale is not None:
                self._doubt(NAMELESS)  # it may come back, and would look new

    def best_guess(self, pack: str) -> PackWear | None:
        """Its own state, or the worst of those that it may share a battery with."""
        if pack in self.packs:
            return self.packs[pack]
        serials = {*pack.split("+")}
        related = [own for name, own in self.packs.items() if serials & {*name.split("+")}]
        if related:
            return min(related, key=lambda own: own.wear.level)
        nameless = self.packs.get(NAMELESS) or PackWear()
        is_telling = nameless.wear.outcomes or nameless.wear.is_lost or nameless.rescale is not None
        return nameless if is_telling else None

    def doubt_other_packs(self) -> None:
        for name in {*self.packs, NAMELESS} - {self.pack}:
            self._doubt(name)

    def add_example(self, explainer: Explainer, answer: AnswerSummary) -> None:
        """A route's mean values stand in for it."""
        if example := _example(explainer, dict(zip(answer.names, answer.values))):
            earlier = [each for each in self.examples if each.model_id == self.model_id]
            self.examples = [*earlier[1 - _EXAMPLES :], example]

    def change_model(self, explainer: Explainer) -> float | None:
        """The old predictions over the new, or NaN. None if the new model changes nothing."""
        model, is_other = explainer.info, explainer.info.model_id != self.model_id
        self.model_id, ratios, again, is_raised = model.model_id, [], [], False
        if not self.examples:
            return None
        for old in self.examples:
            if new := _example(explainer, old.mission):
                ratios.append(old.predicted_minutes / new.predicted_minutes)
                again.append(new)
                is_raised |= is_other and new.model_margin > old.model_margin
        if not (ratios or is_other):
            return None  # this was settled when the model first came
        self.examples = again or self.examples  # an earlier model may return
        rescale = sorted(ratios)[(len(ratios) - 1) // 2] if ratios else math.nan
        if math.isclose(rescale, 1, rel_tol=explainer.model.precision):
            rescale = 1.0
        if rescale == 1 and not is_raised:
            return None
        for name, own in self.packs.items():
            if name != self.pack and own.wear.outcomes:
                self.packs[name] = own._replace(rescale=(own.rescale or 1.0) * rescale)
        return rescale

    def _doubt(self, name: str) -> None:
        self.packs[name] = (self.packs.get(name) or PackWear())._replace(rescale=math.nan)


def _wear(hypotheses: list[Any], errors: list[Any], plan_errors: list[Any], **rest: Any) -> Wear:
    """JSON has made lists of the tuples."""
    use, plans = (Conformal(bound, share, (*kept,)) for bound, share, kept in (errors, plan_errors))
    return Wear(tuple(Hypothesis(*each) for each in hypotheses), use, plans, **rest)


def _example(explainer: Explainer, mission: dict[str, float]) -> Example | None:
    result, model = explainer.answer([*mission], [*mission.values()]), explainer.info
    if result.status is not Status.OK:
        return None
    predicted = result.predicted_minutes
    return Example(mission, predicted, model.rules.model_margin(predicted), model.model_id)
