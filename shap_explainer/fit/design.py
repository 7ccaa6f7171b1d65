"""The columns that a polynomial is fitted to. A feature with categories becomes several flags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..models.formula.parser import in_quotes, spelled
from ..spec.features import Feature

Choices = Sequence[range]  # for each feature with categories, the columns of its one-hot flags


@dataclass(frozen=True)
class Design:
    columns: Array
    names: list[str]  # of each column's feature
    spellings: list[str]  # of each column in a formula
    choices: Choices


def design_of(names: Sequence[str], columns: Array, categorical: Mapping[str, Feature]) -> Design:
    """The commonest category has no flag, so the others' terms say how they differ from it."""
    parts: list[tuple[Array, str, str]] = []
    choices = []
    for name, column in zip(names, columns):
        if name not in categorical or not np.ptp(column):
            parts.append((column, name, spelled(name)))
            continue
        usual, start = np.bincount(column.astype(int)).argmax(), len(parts)
        for code, word in enumerate(categorical[name].categories):
            if code != usual and code in column:
                parts.append(
                    (
                        (column == code).astype(float),
                        name,
                        f"({spelled(name)} == {in_quotes(word)})",
                    )
                )
        choices.append(range(start, len(parts)))
    flags, owners, spellings = zip(*parts)
    return Design(np.array(flags), [*owners], [*spellings], choices)
