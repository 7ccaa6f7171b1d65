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
# Other dashes, and the full-width forms of East Asian keyboards
_PLAIN_SIGNS = str.maketrans(
    dict.fromkeys("\u2212\u2010\u2011\u2012\u2013\u2014\ufe63", "-")
    | {chr(ord(plain) + 0xFEE0): plain for plain in "+-.,:0123456789"}
)
_SPACE_AFTER_SIGN = re.compile(r"^([+-])\s+")
_AS_IN_ACCOUNTS = re.compile(r"^\((?!1\))([0-9.,]+)\)$|^([0-9.,]+)-$")  # but (1) is a unit
_CLOCK = re.compile(
    r"(?:([0-9]{1,9}) days?,? )?([0-9]{1,9}):([0-5]?[0-9])(:[0-5]?[0-9])?([.,][0-9]+)?"
)
_WITH_UNIT = re.compile(r"(.{0,40}\d)(\s*(?:[^\W\d]|[%°℃])\D*)")
_SPELT_OUT = re.compile(
    r"(?:pt)?(?:([0-9.,]+) ?(?:h|hrs?|hours?) ?)?(?:([0-9.,]+) ?(?:m|mins?|minutes?) ?)?"
    r"(?:([0-9.,]+) ?(?:s|secs?|seconds?))?",
    re.IGNORECASE,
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


def number_and_unit(text: str) -> tuple[str, str]:
    """`3 km` as `3` and `km`. The unit is empty if the text is no number with one."""
    match = _WITH_UNIT.fullmatch(text.strip())
    return (match[1], match[2].strip()) if match else (text, "")


def parse_share(text: str, decimal_mark: str | None = ".") -> float:
    """A number such as 0.8, or 80%."""
    number = text.strip().removesuffix("%")
    return parse_number(number, decimal_mark) / (100 if number != text.strip() else 1)


def parse_minutes(text: str, decimal_mark: str | None, last_part: float | None) -> float | None:
    """A duration such as 2:19:00 or 2h 19m, and None for any other text.

    `last_part` settles 2:19. It is 1 where that ends in minutes, and 1/60 where in seconds.
    """
    tidy = _tidy(text)
    if (match := _SPELT_OUT.fullmatch(tidy)) and any(match.groups()):
        hours, minutes, seconds = (parse_number(n or "0", decimal_mark) for n in match.groups())
        return 60 * hours + minutes + seconds / 60
    if not (match := _CLOCK.fullmatch(tidy)):
        return None
    days, first, second, third, decimals = match.groups("")
    if not third and last_part is None:
        raise AmbiguousNumberError(
            f"{quoted(text)} could be hours and minutes, or minutes and seconds; write it as "
            "h:mm:ss, or add (h:mm) or (mm:ss) to the heading"
        )
    count = 60 * int(first) + int(second)
    count = 60 * count + int(third[1:]) if third else count
    in_a_minute = 1 if last_part == 1 and not third else 60
    return 1440 * int(days or 0) + (count + float(decimals.replace(",", ".") or 0)) / in_a_minute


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
            for digits in (_tidy(number_and_unit(text)[0]) for text in texts if mark in text)
        )
    }


def _tidy(text: str) -> str:
    text = _SPACE_AFTER_SIGN.sub(r"\1", text.strip().translate(_PLAIN_SIGNS))
    return _AS_IN_ACCOUNTS.sub(r"-\1\2", text)
