"""Numbers as people type them. One that can be read in two ways is never guessed."""

import math
import re
from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..errors import InputError, quoted

_PLAIN = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_AMBIGUOUS = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_STARTS_AS_A_NUMBER = re.compile(r"[+-]?[.,]?[0-9](?!/[^\W\d])")  # but 1/min is a unit
_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}([\s.,'\u2019_])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]*)?"
)


class AmbiguousNumberError(InputError):
    """The mark in a number such as 1,234 could set off decimals or thousands."""


def parse_number(text: str, decimal_mark: str | None = ".") -> float:
    """`decimal_mark` settles numbers such as 1.234; it is None when the file gives no clue."""
    digits = _tidy(text)
    if not digits:
        raise InputError("it is empty; fill in a number")
    if (match := _AMBIGUOUS.fullmatch(digits)) and match[1] != decimal_mark:
        whole, decimal = digits.replace(match[1], ""), digits.replace(",", ".")
        raise AmbiguousNumberError(
            f"{quoted(text)} could be {whole} or {decimal}; write {whole} or {decimal}0"
        )
    if not _PLAIN.fullmatch(digits):
        if not (match := _GROUPED.fullmatch(digits)):
            raise InputError(f"{quoted(text)} is not a number; write one such as 5, 0.5 or 5e3")
        digits = digits.replace(match[1], "")
    if math.isinf(value := float(digits.replace(",", "."))):
        raise InputError(f"{quoted(text)} is too large; rescale it")
    return value


def parse_share(text: str, decimal_mark: str | None = ".") -> float:
    """A number such as 0.8, or 80%."""
    number = text.strip().removesuffix("%")
    return parse_number(number, decimal_mark) / (100 if number != text.strip() else 1)


def plain_numbers(texts: Sequence[str], decimal_mark: str | None) -> Array | None:
    """A whole column as `parse_number` reads it, but far quicker. None unless all are plain."""
    mark, joined = decimal_mark or "", "\n".join(texts)
    if not re.fullmatch(rf"[-+0-9eE \n{mark}]*", joined):
        return None
    try:
        numbers = np.fromiter(map(float, joined.replace(",", ".").split("\n")), float)
    except ValueError:
        return None
    return numbers if len(numbers) == len(texts) and np.isfinite(numbers).all() else None


def is_numeric(text: str) -> bool:
    """Whether it is meant as a number, however it is written."""
    return bool(_STARTS_AS_A_NUMBER.match(_tidy(text)))


def decimal_marks(texts: Sequence[str]) -> set[str]:
    """The marks that these numbers use beyond doubt for their decimals."""
    joined = "".join(texts)
    return {
        mark
        for mark in ".,"
        if mark in joined
        and any(
            _PLAIN.fullmatch(digits) and not _AMBIGUOUS.fullmatch(digits)
            for digits in (_tidy(text) for text in texts if mark in text)
        )
    }


def _tidy(text: str) -> str:
    return text.strip().replace("\N{MINUS SIGN}", "-")
