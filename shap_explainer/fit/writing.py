"""Writes a fitted polynomial as a model file that a person can read."""

import csv
import io
import math
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ..answers.region import Limit
from ..answers.spec import ModelSpec, Planning
from ..files.escapes import escaped
from ..files.quantities import heading_of_minutes
from .fitted import COVERAGE, Fit
from .missions import Missions
from .region import region_of
from .reporting import held_out_settings
from .selection import Candidate

_INLINE_CELLS = 10_000
_ROUNDING = 1e-6  # of the target's spread: what rounding one coefficient may change


def model_files(
    output: Path, missions: Missions, fit: Fit, template: ModelSpec | None
) -> dict[Path, str]:
    """The text of the model file and, for a large background, of a table beside it.

    It takes the units and the planning of `template`, as far as it has the same features.
    """
    units = {
        name: {"unit": unit} for name, unit in (template.units if template else {}).items() if unit
    }
    ranges: dict[str, dict[str, Any]] = {
        name: units.get(name, {}) | {"min": float(column.min()), "max": float(column.max())}
        for name, column in zip(missions.names, missions.columns)
    }
    ranges |= {
        name: {"categories": [*each.categories]} for name, each in missions.categorical.items()
    }
    # A short mission has no minutes of a full battery that are worth keeping by themselves.
    observed = {} if missions.use else {heading_of_minutes(missions.target_name): missions.target}
    header = [*missions.names, *observed]
    rows = np.vstack([missions.columns, *observed.values()]).T.tolist()
    for name, feature in missions.categorical.items():
        for row in rows:
            row[header.index(name)] = feature.word(row[header.index(name)])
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

    formula = "".join(f"    {line}\n" for line in formula_lines(missions, fit))
    settings = f"# {held_out_settings(missions, fit, fit.settings)}\n" if fit.settings else ""
    files[output] = (
        f"# Fitted to {len(rows)} missions. Mean error on held-out ones: {fit.cv_mae:.3g}.\n"
        + settings
        + _dump({"name": output.stem, "features": ranges})
        + f"model:\n  formula: >-\n{formula}"
        + f"margin_minutes: {_rounded_up(fit.margin)}"
        + f"  # covers at least {COVERAGE:.0%} of held-out errors\n"
        + (_planning(template.planning, missions.names) if template else "")
        + _region(missions)
        + _dump({"background": background})
    )
    return files


def _region(missions: Missions) -> str:
    def line(limit: Limit) -> str:
        words = missions.categorical
        when = {name: words[name].word(x) if name in words else x for name, x in limit.when}
        keys: dict[str, Any] = {"when": when} if when else {}
        keys |= {"weights": dict(limit.weights), "max": limit.max} if limit.weights else {}
        return f"- {_dump(keys, is_one_line=True)}"

    region = region_of(missions.names, missions.columns, missions.categorical)
    heading = "region:  # no mission was past these limits, so none that is gets ENOUGH\n"
    return heading + "".join(map(line, region)) if region else ""


def _planning(planning: Planning, names: tuple[str, ...]) -> str:
    keys = {
        "speed": planning.speed in names and planning.speed,
        "adjustable": [name for name in planning.adjustable if name in names],
        "reserve": planning.reserve,
        "slope": planning.slope in names and planning.slope,
        "idle_minutes": planning.idle_minutes,
    }
    stated = {key: value for key, value in keys.items() if value}
    return _dump({"planning": stated}) if stated else ""


def formula_lines(missions: Missions, fit: Fit) -> list[str]:
    """One term a line, between the bounds if there are any."""
    lines = _term_lines(missions, fit.polynomial)
    bounds = {"max": fit.floor, "min": fit.ceiling}
    calls = [f"{name}({_number(bound)}," for name, bound in bounds.items() if math.isfinite(bound)]
    return [" ".join(calls), *lines, ")" * len(calls)] if calls else lines


def _term_lines(missions: Missions, polynomial: Candidate) -> list[str]:
    """Terms that round to nothing are left out."""
    monomials = polynomial.monomials
    centred = [
        f"({spelling} {_signed(-centre)})" if centre else spelling
        for spelling, centre in zip(missions.design.spellings, monomials.centre)
    ]
    lines = []
    for term, coefficient in zip(monomials.terms, polynomial.coefficients):
        if not coefficient:
            continue
        scale = math.prod(monomials.scale[list(term)])
        decimals = -math.floor(math.log10(_ROUNDING * np.ptp(missions.target) / scale))
        if rounded := round(float(coefficient / scale), decimals):
            powers = Counter(term).items()
            factors = [centred[i] + (f"^{power}" if power > 1 else "") for i, power in powers]
            lines.append(" * ".join([_signed(rounded), *factors]))
    return [lines[0].removeprefix("+ "), *lines[1:]] if lines else ["0"]


def _signed(number: float) -> str:
    return ("- " if number < 0 else "+ ") + _number(abs(number))


def _number(number: float) -> str:
    return re.sub(r"\.0$", "", repr(float(number)))


def _rounded_up(number: float) -> str:
    step = 10.0 ** (math.floor(math.log10(number)) - 2) if number else 1.0
    return f"{math.ceil(number / step) * step:.3g}"


def _dump(data: dict[str, Any], is_one_line: bool = False) -> str:
    return yaml.safe_dump(
        data,
        default_flow_style=is_one_line or None,
        sort_keys=False,
        allow_unicode=True,
        width=10**6,
    )
