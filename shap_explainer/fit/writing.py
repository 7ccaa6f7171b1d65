"""Writes a fitted model as a model file that a person can read."""

import csv
import io
import math
from pathlib import Path
from typing import Any

from ..files.battery import battery_text
from ..files.escapes import escaped
from ..files.quantities import heading_of_minutes
from ..files.writing import dumped, limit_keys
from ..spec.features import Feature
from ..spec.model import DEFAULT_MARGIN, ModelSpec, Planning
from ..spec.region import Limit
from .cover import Cover
from .draft import Draft
from .fitted import COVERAGE
from .missions import Missions
from .reporting import held_out_settings, where_the_earlier_stands

_INLINE_CELLS = 10_000


def model_files(
    output: Path, missions: Missions, target: str, draft: Draft, earlier: ModelSpec | None
) -> dict[Path, str]:
    """The text of the model file and, for a large background, of a table beside it."""
    ranges = {feature.name: _feature(feature) for feature in draft.cover.features}
    # A short mission has no minutes of a full battery that are worth keeping by themselves.
    observed = {} if missions.has_short_ones else {heading_of_minutes(target): missions.target}
    header = [*missions.names, *observed]
    columns = [
        [*map(feature.word, column)] if feature.categories else column
        for feature, column in zip(missions.features, missions.columns.tolist())
    ]
    rows = [*zip(*columns, *(minutes.tolist() for minutes in observed.values()))]
    # With no method named, the loader takes `marginal` for flags and categories, and else `mean`.
    background: dict[str, Any] = {"target": header[-1]} if observed else {}
    files = {}
    if len(rows) * len(header) <= _INLINE_CELLS:
        background["rows"] = [dict(zip(header, row)) for row in rows]
    else:
        table = io.StringIO()
        cells = ([escaped(c) if isinstance(c, str) else c for c in row] for row in [header, *rows])
        csv.writer(table, lineterminator="\n").writerows(cells)
        background["csv"] = f"{output.stem}_background.csv"
        files[output.with_name(background["csv"])] = table.getvalue()

    fit = draft.fit
    formula = "".join(f"    {line}\n" for line in draft.formula.splitlines())
    settings = f"# {held_out_settings(fit, fit.settings)}\n" if fit.settings else ""
    files[output] = (
        f"# Fitted to {len(rows)} missions. Mean error on held-out ones: {fit.cv_mae:.3g}.\n"
        + settings
        + "".join(f"# {line}\n" for line in where_the_earlier_stands(draft))
        + dumped({"name": output.stem, "features": ranges})
        + f"model:\n  formula: >-\n{formula}"
        + _margin(draft)
        + _planning(earlier.planning if earlier else Planning(), missions.names)
        + battery_text(earlier.battery if earlier else None)
        + _region(draft.cover)
        + dumped({"background": background})
    )
    return files


def _feature(feature: Feature) -> dict[str, Any]:
    if feature.categories:
        return {"categories": [*feature.categories]}
    unit = {"unit": feature.unit} if feature.unit else {}
    return unit | {"min": feature.min, "max": feature.max}


def _margin(draft: Draft) -> str:
    covers = f"covers at least {COVERAGE:.0%} of held-out errors"
    if draft.margin_share is None:
        return f"margin_minutes: {_rounded_up(draft.margin)}  # {covers}\n"
    if draft.margin_share == DEFAULT_MARGIN:
        return f"# The default margin {covers}.\n"
    return f"margin_minutes: {_rounded_up(100 * draft.margin_share)}%  # {covers}\n"


def _region(cover: Cover) -> str:
    def line(limit: Limit) -> str:
        return f"- {dumped(limit_keys(limit, cover.by_name), is_one_line=True)}"

    heading = "region:  # no mission was past these limits, so none that is gets ENOUGH\n"
    return heading + "".join(map(line, cover.region)) if cover.region else ""


def _planning(planning: Planning, names: list[str]) -> str:
    keys = {
        "speed": planning.speed in names and planning.speed,
        "adjustable": [name for name in planning.adjustable if name in names],
        "reserve": planning.reserve,
        "slope": planning.slope in names and planning.slope,
        "idle_minutes": planning.idle_minutes,
    }
    stated = {key: value for key, value in keys.items() if value}
    return dumped({"planning": stated}) if stated else ""


def _rounded_up(number: float) -> str:
    step = 10.0 ** (math.floor(math.log10(number)) - 2) if number else 1.0
    return f"{math.ceil(number / step - 1e-9) * step:.3g}"
