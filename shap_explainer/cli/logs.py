"""Reads the logs that `fit` and `score` are given."""

import filecmp
from argparse import Namespace
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from ..errors import InputError, located, needs_extra, quoted, suggestion
from ..files.header import Column
from ..files.numbers import parse_number
from ..files.physics import further_numbers
from ..logs.driving import Driving, Predict, driving_of
from ..logs.from_table import feature_in, read_log_tables
from ..logs.headings import CHARGING, MEASURED, Headings
from ..spec.features import Feature
from ..spec.model import ModelSpec
from .progress import progress_bar

_OF_THE_BATTERY = ("voltage", "battery_wh")


def is_table(path: Path) -> bool:
    with needs_extra("fit", "A log"):
        from ..bags.reader import is_bag
        from ..logs.bag_parts import BAG_SUFFIXES

    return not (path.is_dir() or is_bag(path, BAG_SUFFIXES))


def added_features(arguments: Namespace, spec: ModelSpec) -> tuple[Feature, ...]:
    """Those of --features that the model lacks."""
    tables, columns = [*filter(is_table, arguments.inputs)], _columns(arguments, spec)
    known = {*spec.names, *(column.heading for column in columns if column.name in spec.names)}
    return tuple(
        feature_in(tables, name, columns) if tables else Feature(name)
        for name in dict.fromkeys(arguments.features or ())
        if name not in known
    )


def assumed_values(words: Sequence[str], spec: ModelSpec) -> dict[str, float]:
    known, assumed = [*spec.names, *_OF_THE_BATTERY], {}
    for name, _, text in (word.partition("=") for word in words):
        with located(f"--assume {quoted(name)}"):
            if name not in known:
                raise InputError(f"this is no feature; {suggestion(name, known)}")
            feature = spec.by_name.get(name)
            value = feature.code(text) if feature and feature.categories else parse_number(text)
            if not (feature.min <= value <= feature.max if feature else value > 0):
                raise InputError(f"give a value {f'in {feature.range}' if feature else 'above 0'}")
            assumed[name] = value
    return assumed


def read_driving(
    arguments: Namespace, spec: ModelSpec, predict: Predict, is_physical: bool
) -> Driving:
    if not spec.planning.speed:
        raise InputError(f"{arguments.config}: a log needs planning.speed; name that feature there")
    assumed = assumed_values(arguments.assume, spec)
    features = [feature for feature in spec.features if feature.name != spec.planning.speed]
    paths = _without_copies(arguments.inputs)
    tables, columns = [*filter(is_table, paths)], _columns(arguments, spec)
    if arguments.column and not tables:
        raise InputError("--column is for tables; choose among a bag's topics with --topic NAME")
    logs = read_log_tables(tables, features, columns) if tables else []
    for log in logs:
        if spec.planning.slope in log.columns:
            log.columns["slope"] = log.columns.pop(spec.planning.slope)
    if bags := [path for path in paths if path not in tables]:
        with needs_extra("fit", "A bag"):
            from ..bags.reader import find_bag_files
            from ..logs.bag_parts import BAG_SUFFIXES
            from ..logs.from_bags import read_bags

        files = find_bag_files(bags, BAG_SUFFIXES)[0]
        with progress_bar(sum(file.stat().st_size for file in files), "B") as bar:
            logs += read_bags(bags, spec.features, arguments.topic, bar.update)
    for log, feature in product(logs, further_numbers(spec.features) if is_physical else ()):
        if feature.name in log.columns:  # or turns to the left and the right would cancel
            log.columns[feature.name] = abs(log.columns[feature.name])
    return driving_of(logs, spec, predict, assumed)


def _columns(arguments: Namespace, spec: ModelSpec) -> list[Column]:
    """Those of --column, and the model's features that --features gives by a heading."""
    further = [name for name in vars(arguments).get("features") or () if name not in spec.names]
    features = [name for name in (*spec.names, *further) if name != spec.planning.speed]
    columns = [Column.of(w, [*MEASURED, "trip", CHARGING, *features]) for w in arguments.column]
    named = Headings(spec.units).named(further)
    unnamed = [name for name in spec.names if all(name != each.name for each in columns)]
    return columns + [Column(name, "", further[at]) for name in unnamed for at in named[name]]


def _without_copies(paths: Sequence[Path]) -> list[Path]:
    """A trip is not held out while its copy is fitted, and the margin would be too narrow."""
    kept: list[Path] = []
    for path in {path.resolve(): path for path in paths}.values():
        if not (
            path.is_file()
            and any(filecmp.cmp(path, each, shallow=False) for each in kept if each.is_file())
        ):
            kept.append(path)
    return kept
