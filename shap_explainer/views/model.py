"""What a model file was taken to mean, for `check`."""

import math

import numpy as np

from .. import limits
from ..answers.wording import minutes
from ..battery.cell import COLD, MILD
from ..errors import plural, printable
from ..explainer import Explainer
from ..files.defaults import ROWS_FOR_A_RANGE, flags
from ..files.model_file import ModelFile
from ..spec.model import COMPARED_WITH, DEFAULT_MARGIN, ModelSpec
from .text import table


def describe_model(file: ModelFile, explainer: Explainer) -> str:
    lines = [*table(_facts(file, explainer), "<<"), "", *table(_features(file, explainer), "<<<><")]
    if region := explainer.spec.region:
        lines += ["", "Trusted region, outside which no verdict will be ENOUGH:"]
        lines += [f"  {printable(limit.show(explainer.spec.by_name))}" for limit in region]
    if doubts := explainer.spec.doubts:
        lines += ["", "In doubt, so no verdict will be ENOUGH:"]
        lines += [f"  {printable(doubt.text)}" for doubt in doubts]
    return "\n".join(lines)


def _facts(file: ModelFile, explainer: Explainer) -> list[tuple[str, str]]:
    spec, info = explainer.spec, explainer.info
    pairs = printable(", ".join(f"{a} x {b}" for a, b in info.pairs), 200)
    if spec.kind != "formula" and len(explainer.model.used) > limits.TREE_INTERACTION_FEATURES:
        pairs = f"not given for trees of over {limits.TREE_INTERACTION_FEATURES} features"
    method = spec.method + (f", degree {spec.degree}" if spec.degree else "")
    if spec.method != file.stated.method:
        method += f", since {flags(spec)[0]} is a flag"
    elif spec.categorical and not file.names_method:
        method += f", since {next(iter(spec.categorical.values())).name} has categories"
    return [
        ("name", spec.name),
        ("model_id", spec.model_id),
        ("model", explainer.model.description),
        *((key, printable(value)) for key, value in spec.options.items()),
        ("method", method),
        ("background", plural(len(spec.background), "row")),
        ("base", f"{minutes(info.base_minutes)} min, the {COMPARED_WITH[spec.method]}"),
        ("interactions", pairs or "none"),
        ("margin", _margin(spec)),
        ("reserve", f"{100 * spec.planning.reserve:g}% of a full battery"),
        *_battery(explainer),
        (
            "distances",
            f"by {spec.planning.speed}" if spec.planning.speed else "need planning.speed",
        ),
        ("paths", _paths(explainer)),
        ("waits", _waits(spec)),
        *_unplanned(spec),
        ("advice on", ", ".join(["the charge", *spec.planning.adjustable])),
    ]


def _battery(explainer: Explainer) -> list[tuple[str, str]]:
    if not ((battery := explainer.spec.battery) and (pack := explainer.info.pack)):
        return []
    usual = np.array([explainer.info.base_minutes])
    mild, cold = (pack.cut_out(celsius, usual, 0 * usual) for celsius in (MILD, COLD))
    basis = (
        "from the logs" if "sag" in battery.measured else "a cautious guess until it is measured"
    )
    _, full = pack.charging(0.0, 1.0, MILD)
    return [
        ("cut-out", f"{mild:.0%} at {MILD:g} °C and {cold:.0%} at {COLD:g} °C, {basis}"),
        ("charging", f"{full:.0f} min from empty" if full > 0 else "needs battery.charger_watts"),
    ]


def _paths(explainer: Explainer) -> str:
    if not (slope := explainer.spec.planning.slope):
        return "must be level, or need planning.slope"
    if explainer.info.rules.descents_are_flat:
        return f"their heights fill {slope}, and a descent is planned as flat"
    return f"their heights fill {slope}"


def _unplanned(spec: ModelSpec) -> list[tuple[str, str]]:
    if not (rates := spec.unplanned):
        return []
    return [("unplanned", f"{rates.stops:g} min of stops a km, and {rates.slowing:.0%} of slowing")]


def _waits(spec: ModelSpec) -> str:
    if by_temperature := spec.planning.idle_by_temperature:
        return f"a full battery lasts {by_temperature[0]:.0f} min standing still, when it is mild"
    if idle := spec.planning.idle_minutes:
        return f"a full battery lasts {idle:g} min standing still"
    return "cost as much as driving, without planning.idle_minutes"


def _margin(spec: ModelSpec) -> str:
    if math.isnan(spec.margin_minutes):
        default = ", as by default" if spec.margin_share == DEFAULT_MARGIN else ""
        return f"{100 * spec.margin_share:g}% of the prediction either way{default}"
    return f"{spec.margin_minutes:g} min either way" if spec.margin_minutes else "none"


def _features(file: ModelFile, explainer: Explainer) -> list[tuple[str, ...]]:
    spec = explainer.spec
    is_derived = len(spec.background) >= ROWS_FOR_A_RANGE
    rows: list[tuple[str, ...]] = [("feature", "trusted range", "background", "mean", "")]
    for index, (feature, column) in enumerate(zip(spec.features, spec.background.T, strict=True)):
        notes = []
        if ends := " and ".join(file.unstated_bounds.get(feature.name, ())):
            notes.append(f"{ends} derived from the background" if is_derived else f"no {ends}")
        if index not in explainer.model.used:
            notes.append("the model ignores it")
        if outside := ((column < feature.min) | (column > feature.max)).sum():
            notes.append(f"{outside} background rows are out of range")
        seen, mean = f"{column.min():.4g} to {column.max():.4g}", f"{column.mean():.4g}"
        if feature.categories:
            counts = np.bincount(column.astype(int), minlength=len(feature.categories))
            shares = counts / len(column)
            seen, mean = printable(", ".join(f"{share:.0%}" for share in shares), 60), ""
        rows.append((feature.name, printable(feature.range, 100), seen, mean, "; ".join(notes)))
    return rows
