"""Turns a model file into a `ModelSpec` and the checks that its model must pass."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .. import limits
from ..arrays import Array
from ..errors import located, quoted, suggestion
from ..models import KINDS, OPTIONS, self_contained
from ..spec.battery import BatterySpec
from ..spec.features import Feature
from ..spec.model import (
    DEFAULT_MARGIN,
    Driven,
    Habits,
    ModelSpec,
    Planning,
    Unplanned,
    check_background_size,
    check_features,
)
from ..spec.region import Limit
from . import home_expanded, read_bytes
from .battery import read_battery
from .checks import Check
from .defaults import Unstated
from .header import folded
from .numbers import parse_share
from .physics import Physics, read_physics
from .table import Categorical, read_table
from .yaml_tree import Entry, read_yaml

_CHECK_TOLERANCE = 1e-4  # relative; float32 models differ by about 1e-6
_LARGEST_AMOUNT = 1e6
_NO_BOUND = re.compile(r"([+-]?)\.?inf(inity)?", re.IGNORECASE)


@dataclass(frozen=True)
class ModelFile:
    """What the file says, with nothing filled in but the method `mean`, or `marginal`."""

    path: Path
    stated: ModelSpec
    unstated_bounds: Unstated
    names_method: bool
    checks: list[Check]
    physics: Physics | None = None  # from which the formula was made


def read_model_file(path: Path) -> ModelFile:
    top = read_yaml(path).section(
        ["features", "model", "background"],
        [
            "name",
            "margin_minutes",
            "planning",
            "region",
            "checks",
            "habits",
            "battery",
            "unplanned",
            "driven",
        ],
    )
    features, unstated = _features(top["features"])
    units = {feature.name: feature.unit for feature in features}
    model = top["model"].section([], [*KINDS, "physics", "inputs", *OPTIONS])
    kind = _one_of(top["model"], model, (*KINDS, "physics"))
    physics = read_physics(model[kind], features) if kind == "physics" else None
    source, inputs, options = _model(model, kind, physics.formula(features) if physics else "")

    background = top["background"].section([], ["method", "csv", "rows", "target", "degree"])
    categorical = {feature.name: feature for feature in features if feature.categories}
    method = "marginal" if categorical else "mean"
    method = background["method"].text().lower() if "method" in background else method
    target, degree = _refit(top["background"], background, units) if method == "refit" else ({}, 0)
    table = _background(top["background"], background, units | target, categorical)
    rows, observed = table[:, : len(units)], table[:, len(units) :].ravel()

    name = top["name"].words() if "name" in top else path.stem
    margin, margin_share = _margin(top.get("margin_minutes"))
    checks = (
        [_check(entry, list(units), categorical) for entry in top["checks"].items()]
        if "checks" in top
        else []
    )
    planning, by_temperature = _planning(top.get("planning"), bool(physics))
    by_name = {feature.name: feature for feature in features}
    region = [_limit(entry, by_name) for entry in top["region"].items()] if "region" in top else []
    habits = _habits(top["habits"]) if "habits" in top else None
    unplanned = _unplanned(top["unplanned"]) if "unplanned" in top else None
    driven = _driven(top["driven"], by_name) if "driven" in top else {}
    watt_hours = physics["battery_wh"] if physics else 0.0
    battery = BatterySpec(watt_hours=watt_hours) if physics else None
    battery = read_battery(top["battery"], watt_hours) if "battery" in top else battery
    with located(path):
        planning = (
            physics.planning(planning, features, rows, by_temperature) if physics else planning
        )
        spec = ModelSpec(
            name,
            features,
            "formula" if physics else kind,
            source,
            method,
            rows,
            inputs,
            observed,
            degree,
            margin,
            options,
            planning,
            region=tuple(region),
            margin_share=margin_share,
            habits=habits,
            battery=battery,
            unplanned=unplanned,
            driven=driven,
        )
    return ModelFile(path, spec, unstated, "method" in background, checks, physics)


def _features(entry: Entry) -> tuple[tuple[Feature, ...], Unstated]:
    named = (
        [(item.text(), None) for item in entry.items()]
        if entry.is_list
        else entry.mapping().items()
    )
    with located(entry.where):
        check_features(tuple(name for name, _ in named))
    features, unstated = [], {}
    for name, details in named:
        given = details.section([], ["unit", "min", "max", "categories"]) if details else {}
        if "categories" in given:
            features.append(_categorical(name, given))
            continue
        unit = given.pop("unit").words() if "unit" in given else ""
        bounds = {key: _bound(key, bound) for key, bound in given.items()}
        with located((details or entry).where):
            features.append(
                Feature(name, unit, bounds.get("min", -math.inf), bounds.get("max", math.inf))
            )
        if ends := [end for end in ("min", "max") if end not in bounds]:
            unstated[name] = ends
    return tuple(features), unstated


def _categorical(name: str, given: dict[str, Entry]) -> Feature:
    for key in given.keys() - {"categories"}:
        raise given[key].error("a feature with categories has no unit and no range; remove this")
    words = tuple(item.words() for item in given["categories"].items())
    with located(given["categories"].where):
        return Feature.of_categories(name, words)


def _bound(end: str, entry: Entry) -> float:
    if not (match := _NO_BOUND.fullmatch(entry.text())):
        return entry.number()
    if end == "max" and match[1] == "-":
        raise entry.error("no value is below this; write .inf for no bound")
    return math.inf if end == "max" else -math.inf


def _margin(entry: Entry | None) -> tuple[float, float]:
    """The margin in minutes, or else NaN and the margin as a share of the prediction."""
    if entry and (text := entry.text()).endswith("%"):
        with located(entry.where):
            return math.nan, parse_share(text)
    return entry.number() if entry else math.nan, DEFAULT_MARGIN


def _model(
    model: dict[str, Entry], kind: str, of_physics: str
) -> tuple[bytes, tuple[str, ...], dict[str, str]]:
    options = {key: model[key].text().lower() for key in OPTIONS if key in model}
    for key in options:
        if kind not in OPTIONS[key]:
            raise model[key].error(f"this is for {', '.join(OPTIONS[key])} models only; remove it")
    if kind in ("formula", "physics"):
        if "inputs" in model:
            raise model["inputs"].error("a formula names its own inputs; remove this key")
        # Spacing decides nothing, so it must not change the model's id.
        return (of_physics or model[kind].words()).encode(errors="replace"), (), options
    inputs = tuple(item.text() for item in model["inputs"].items()) if "inputs" in model else ()
    path = _file(model[kind])
    with located(model[kind].where):
        source = read_bytes(path, limits.TRAINED_MODEL_BYTES)
        return self_contained(kind, source, path.parent, read_bytes), inputs, options


def _planning(entry: Entry | None, is_physical: bool) -> tuple[Planning, bool]:
    """With whether the physics is to price a wait at each leg's own temperature."""
    keys = ["speed", "adjustable", "reserve", "slope", "idle_minutes"]
    given = entry.section([], keys) if entry else {}
    speed = given["speed"].text() if "speed" in given else ""
    adjustable = []
    if listed := given.get("adjustable"):
        adjustable = [item.text() for item in (listed.items() if listed.is_list else [listed])]
    reserve = 0.0
    if share := given.get("reserve"):
        text = share.text()
        with located(share.where):
            reserve = parse_share(text)
    slope = given["slope"].text() if "slope" in given else ""
    idle = given.get("idle_minutes")
    by_temperature = bool(is_physical and idle and idle.text().lower() == "physics")
    idle_minutes = idle.number() if idle and not by_temperature else 0.0
    return Planning(speed, tuple(adjustable), reserve, slope, idle_minutes), by_temperature


def _unplanned(entry: Entry) -> Unplanned:
    given = entry.section([], Unplanned._fields)
    return Unplanned(**{name: _amount(each) for name, each in given.items()})


def _driven(entry: Entry, features: dict[str, Feature]) -> dict[str, Driven]:
    found = {}
    for name, each in entry.mapping().items():
        if name not in features or features[name].categories:
            raise each.error(f"this is no feature with a range; {suggestion(name, features)}")
        given = each.section(Driven._fields)
        low, high = given["min"].number(), given["max"].number()
        found[name] = Driven(low, high, _amount(given["below"]), _amount(given["above"]))
    return found


def _amount(entry: Entry) -> float:
    if not 0 <= (number := entry.number()) <= _LARGEST_AMOUNT:
        raise entry.error(f"it must be from 0 to {_LARGEST_AMOUNT:g}; remove it, and fit again")
    return number


def _habits(entry: Entry) -> Habits:
    given = entry.section([*Habits._fields], [])
    for each in given.values():
        if not 0 <= each.number() <= 1:
            raise each.error("it must be a share from 0 to 1; write 0.1 for 10%")
    return Habits(**{name: each.number() for name, each in given.items()})


def _limit(entry: Entry, features: dict[str, Feature]) -> Limit:
    given = entry.section([], ["weights", "max", "when"])
    if ("weights" in given) != ("max" in given):
        raise entry.error("`weights` and `max` go together; give both")
    weights, when = (given[key].mapping() if key in given else {} for key in ("weights", "when"))
    values = tuple((name, _value(cell, features.get(name))) for name, cell in when.items())
    terms = tuple((name, cell.number()) for name, cell in weights.items())
    limit = Limit(terms, given["max"].number(), values) if terms else Limit.never(values)
    with located(entry.where):
        limit.check(features)
    return limit


def _refit(
    entry: Entry, background: dict[str, Entry], units: dict[str, str]
) -> tuple[dict[str, str], int]:
    if "target" not in background:
        raise entry.error("refit needs `target`; name the column of observed minutes")
    if (target := background["target"].text()) in units:
        raise background["target"].error("this is a feature; name the column of observed minutes")
    degree = background["degree"].number() if "degree" in background else 2
    if degree not in range(1, limits.REFIT_DEGREE + 1):
        raise background["degree"].error(f"use a whole number from 1 to {limits.REFIT_DEGREE}")
    return {target: "min"}, int(degree)


def _background(
    entry: Entry, background: dict[str, Entry], units: dict[str, str], categorical: Categorical
) -> Array:
    if _one_of(entry, background, ("csv", "rows")) == "rows":
        rows = background["rows"].items()
        with located(background["rows"].where):
            check_background_size(len(rows), len(units))
        return np.array([_row(row, list(units), categorical) for row in rows])
    path = _file(background["csv"])
    with located(background["csv"].where):
        table = read_table(path, units, worded=categorical)
        check_background_size(len(table.lines), len(units))
        numbers, problems = table.numbers(list(units), categorical=categorical)
        for problem in problems.values():
            raise problem
    return numbers


def _row(entry: Entry, names: list[str], categorical: Categorical) -> list[float]:
    cells = entry.mapping()
    values = []
    for name in names:
        keys = [name] if name in cells else [k for k in cells if folded(k) == folded(name)]
        if len(keys) != 1 or (keys[0] != name and keys[0] in names):
            raise entry.error(f"{quoted(name)} must be here once; give it a number")
        values.append(_value(cells[keys[0]], categorical.get(name)))
    return values


def _value(cell: Entry, feature: Feature | None) -> float:
    if not (feature and feature.categories):
        return cell.number()
    word = cell.words()
    with located(cell.where):
        return feature.code(word)


def _check(entry: Entry, names: list[str], categorical: Categorical) -> Check:
    check = entry.section(["features", "minutes"], ["tolerance"])
    minutes = check["minutes"].number()
    tolerance = _CHECK_TOLERANCE * max(1.0, abs(minutes))
    if "tolerance" in check:
        tolerance = check["tolerance"].number()
    return Check(entry.where, _row(check["features"], names, categorical), minutes, tolerance)


def _one_of(entry: Entry, section: dict[str, Entry], keys: tuple[str, ...]) -> str:
    given = [key for key in keys if key in section]
    if len(given) != 1:
        found = " and ".join(given) or "none"
        raise entry.error(f"give exactly one of {', '.join(keys)}; found {found}")
    return given[0]


def _file(entry: Entry) -> Path:
    return entry.path.parent / home_expanded(entry.text())
