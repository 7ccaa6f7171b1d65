"""Writes a physical model as a commented model file, for `init` and `fit`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..arrays import Array
from ..spec.battery import BatterySpec
from ..spec.features import Feature
from ..spec.model import Driven, Habits, Planning, Unplanned
from ..spec.region import Limit
from .battery import battery_text
from .physics import Physics
from .writing import dumped, limit_keys

_COMMENT_COLUMN = 28


@dataclass(frozen=True)
class PhysicalModel:
    name: str
    features: Sequence[Feature]
    physics: Physics
    margin_share: float
    planning: Planning  # as stated, so that the rest follows the constants
    background: Array  # shape (rows, features)
    method: str = ""
    region: Sequence[Limit] = ()
    habits: Habits | None = None
    battery: BatterySpec | None = None
    unplanned: Unplanned | None = None
    driven: Mapping[str, Driven] = field(default_factory=dict)

    def text(self, heading: str, about_margin: str, about_background: str) -> str:
        by_name = {feature.name: feature for feature in self.features}
        rows = [
            {f.name: f.word(value) or float(f"{value:.4g}") for f, value in zip(self.features, row)}
            for row in self.background.tolist()
        ]
        planning = self.planning
        lines = [
            *(f"# {line}" for line in heading.splitlines()),
            _pair("name", self.name),
            _commented("features:", "a mission outside these ranges never gets ENOUGH"),
            *(f"  {_pair(feature.name, _details(feature))}" for feature in self.features),
            "model:",
            "  physics:",
            *self._constants(),
            _commented(f"margin_minutes: {round(100 * self.margin_share, 6):g}%", about_margin),
            "planning:",
            _commented(
                f"  {_pair('adjustable', [*planning.adjustable])}", "advice may change these"
            ),
            _commented(f"  reserve: {round(100 * planning.reserve, 6):g}%", "is never planned"),
        ]
        if planning.idle_minutes:
            lines.append(f"  idle_minutes: {planning.idle_minutes!r}")
        elif self.unplanned:
            lines.append(_commented("  idle_minutes: physics", "at each leg's temperature"))
        if self.unplanned:
            stops, slowing = self.unplanned
            lines.append(_commented("unplanned:", "what a planned distance really takes"))
            lines.append(_commented(f"  stops: {stops:.3g}", "minutes for each km"))
            lines.append(_commented(f"  slowing: {slowing:.3g}", "a share of the planned minutes"))
        if self.driven:
            lines.append(_commented("driven:", "beyond, each unit widens the margin by this share"))
            lines += [f"  {_pair(name, each._asdict())}" for name, each in self.driven.items()]
        lines += battery_text(self.battery).splitlines()
        if self.habits:
            lines.append(_commented("habits:", "how the use varies along a trip, for the drain"))
            lines += [f"  {name}: {value:.3f}" for name, value in self.habits._asdict().items()]
        if self.region:
            lines.append("region:")
            lines += [f"- {_flow(limit_keys(limit, by_name))}" for limit in self.region]
        lines.append(_commented("background:", about_background))
        if self.method:
            lines.append(f"  method: {self.method}")
        lines += ["  rows:", *(f"  - {_flow(row)}" for row in rows)]
        return "\n".join(lines) + "\n"

    def _constants(self) -> list[str]:
        lines = []
        added: dict[str, dict[str, dict[str, float]]] = {}
        for key, value in self.physics.values.items():
            if not key.word:
                lines.append(_commented(f"    {_pair(key.name, value)}", key.constant.meaning))
            elif value:
                added.setdefault(key.category, {}).setdefault(key.word, {})[key.name] = value
        for category, words in added.items():
            heading = _pair(category, {}).removesuffix(" {}")
            lines.append(_commented(f"    {heading}", "what each one adds"))
            lines += [f"      {_pair(word, values)}" for word, values in words.items()]
        return lines


def _details(feature: Feature) -> dict[str, Any]:
    if feature.categories:
        return {"categories": [*feature.categories]}
    unit = {"unit": feature.unit} if feature.unit else {}
    return unit | {"min": _plain(feature.min), "max": _plain(feature.max)}


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _flow(data: dict[str, Any]) -> str:
    return dumped({key: _plain(value) for key, value in data.items()}, is_one_line=True).strip()


def _pair(key: str, value: Any) -> str:
    return _flow({key: value})[1:-1]


def _commented(line: str, comment: str) -> str:
    return f"{line:{_COMMENT_COLUMN}}  # {comment}"
