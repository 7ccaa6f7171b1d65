"""The steps from the base to the prediction, which text and pictures both draw."""

from dataclasses import dataclass

from ..answers.explanation import Explanation

# Blue and vermilion of the Okabe-Ito palette, which colour-blind readers can tell apart.
GAIN, LOSS, NEUTRAL = "#0072B2", "#D55E00", "#555555"


@dataclass(frozen=True)
class Step:
    label: str
    start: float
    minutes: float

    @property
    def end(self) -> float:
        return self.start + self.minutes


def steps(result: Explanation) -> list[Step]:
    features = {feature.name: feature for feature in result.model.features}
    level = result.base_minutes
    found = []
    for name, minutes in result.contributions.items():
        flag = " (out of range)" if features[name] in result.outside else ""
        found.append(
            Step(f"{name} = {features[name].show(result.values[name])}{flag}", level, minutes)
        )
        level += minutes
    return found


def coalition_name(coalition: int, names: tuple[str, ...], separator: str = ", ") -> str:
    return separator.join(name for i, name in enumerate(names) if coalition >> i & 1) or "nothing"
