"""A table with a row for each leg of a route."""

import math
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from .. import limits
from ..answers.legs import AMOUNTS
from ..errors import InputError, located, quoted
from ..rules.legs import MOST_LEGS, Leg
from ..spec.model import ModelSpec
from . import read_lines
from .escapes import unescaped
from .header import folded, positions
from .numbers import is_numeric
from .quantities import QUANTITIES
from .table import Table, read_in_parts

_NAMES = ("name", "leg_name", "leg")
_EXAMPLES = ", ".join(QUANTITIES[name].example for name in AMOUNTS)
# Columns of numbers that say which leg it is or where, and nothing of what it costs.
_LABELS = re.compile(
    r"(?:leg|row|order|stop|step)?(?:#|id|no\.?|nr\.?|number|index)|row|order|step|seq(?:uence)?"
    r"|(?:mission|route|robot)id|unnamed:0|from|to|date|notes?|comments?|remarks?"
)


class LegTable(NamedTuple):
    legs: list[Leg]
    lines: list[int]  # of each leg, as an editor counts them
    problems: list[InputError]  # for each row that cannot be read


def read_legs(path: Path, spec: ModelSpec, ignored: Collection[str] = ()) -> LegTable:
    """A leg has only the features whose cells are filled. `ignored` names harmless columns."""
    labels = [name for name in _NAMES if name not in spec.names]
    categorical = spec.categorical_by_name

    def known_columns(row: list[str]) -> int:
        amounts = [any(QUANTITIES[name].unit_in(c) is not None for c in row) for name in AMOUNTS]
        return sum(amounts) + len(positions(row, dict.fromkeys(labels, "") | spec.units, {}))

    file, optional = read_lines(path, limits.CSV_BYTES), [*labels, *AMOUNTS]
    worded = [*labels, *categorical]
    table = next(
        read_in_parts(path, file, spec.units, optional, worded, MOST_LEGS + 1, known_columns)
    )
    with located(path):
        if len(table.lines) > MOST_LEGS:
            raise InputError(f"it has more than the limit of {MOST_LEGS:,} legs; join some")
        _refuse_overlooked(table, spec, ignored)

    features = [name for name in spec.names if name in table.cells]
    defaults = dict.fromkeys(features, math.nan) | dict.fromkeys(AMOUNTS, 0.0)
    numbers, problems = table.numbers([*AMOUNTS, *features], defaults, categorical)
    label = next((name for name in labels if name in table.cells), None)
    names = table.words(label) if label else [""] * len(numbers)
    legs = []
    for name, (metres, minutes, wait, *values) in zip(names, numbers.tolist()):
        own = {key: value for key, value in zip(features, values) if not math.isnan(value)}
        legs.append(Leg(unescaped(name.strip()), [*own], [*own.values()], metres, minutes, wait))
    return LegTable(legs, table.lines, [*problems.values()])


def _refuse_overlooked(table: Table, spec: ModelSpec, ignored: Collection[str]) -> None:
    """What a leg lacks is filled in silently, so a column that is passed over could flatter it."""
    for amount in AMOUNTS:
        for name in spec.names:
            is_both = name == amount or (
                amount not in table.cells and QUANTITIES[amount].unit_in(name) is not None
            )
            if is_both and name in table.cells:
                raise InputError(
                    f"column {quoted(name)} may be the model's feature or each leg's {amount}; "
                    f"add a column {amount} for the legs, and give the feature another name"
                )
    harmless = {*map(folded, ignored)}
    for position, heading, cells in table.other_columns():
        is_row_number = position == 0 and not heading.strip()  # as pandas writes it
        if not (is_row_number or folded(heading) in harmless) and _may_count(heading, cells, spec):
            features = ", ".join(f"{n} ({unit})" if unit else n for n, unit in spec.units.items())
            raise InputError(
                f"column {quoted(heading) if heading.strip() else position + 1} is not understood, "
                f"and may change the verdict; head it as one of {_EXAMPLES}, {features}, "
                f"or pass --ignore {quoted(heading)}"
            )
    if not table.cells.keys() & {"distance_m", "required_minutes"}:
        raise InputError("no column says how long a leg is; add distance (m) or required (min)")


def _may_count(heading: str, cells: list[str], spec: ModelSpec) -> bool:
    filled, letters = {cell.strip() for cell in cells} - {""}, folded(heading)
    if not filled or _LABELS.fullmatch(letters):
        return False
    words = [feature.code_of_word for feature in spec.categorical.values()]
    return (
        any(is_numeric(cell) or any(code(cell) is not None for code in words) for cell in filled)
        or any(QUANTITIES[name].may_be(heading) for name in AMOUNTS)
        or any(letters.startswith(folded(name)) for name in spec.names)
    )
