"""Reads the logs that `fit` and `score` are given."""

import filecmp
from argparse import Namespace
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from ..errors import InputError, located, needs_extra, quoted, suggestion
from ..files.numbers import parse_number
from ..files.physics import further_numbers
from ..logs.driving import Driving, Predict, driving_of
from ..logs.from_table import read_log_table
from ..spec.model import ModelSpec
from .progress import progress_bar

_OF_THE_BATTERY = ("voltage", "battery_wh")


def is_table(path: Path) -> bool:
    with needs_extra("fit", "A log"):
        from ..bags.reader import is_bag

    return not (path.is_dir() or is_bag(path))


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
    logs = [read_log_table(path, features) for path in paths if is_table(path)]
    for log in logs:
        if spec.planning.slope in log.columns:
            log.columns["slope"] = log.columns.pop(spec.planning.slope)
    if bags := [path for path in paths if not is_table(path)]:
        with needs_extra("fit", "A bag"):
            from ..bags.reader import find_bag_files
            from ..logs.from_bags import read_bags

        with progress_bar(sum(f.stat().st_size for f in find_bag_files(bags)[0]), "B") as bar:
            logs += read_bags(bags, spec.features, arguments.topic, bar.update)
    for log, feature in product(logs, further_numbers(spec.features) if is_physical else ()):
        if feature.name in log.columns:  # or turns to the left and the right would cancel
            log.columns[feature.name] = abs(log.columns[feature.name])
    return driving_of(logs, spec, predict, assumed)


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
