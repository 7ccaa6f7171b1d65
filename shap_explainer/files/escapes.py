"""Apostrophes that keep people's text from being run or changed by a spreadsheet."""

import re

_SIGN = "[=+\\-@\uff1d\uff0b\uff0d\uff20]"  # with the full-width forms
# What a spreadsheet would run as a formula, or turn into another number or a date.
_NOT_KEPT_AS_TEXT = re.compile(
    rf"\s*(?:{_SIGN}|').*|(?![1-9]\d{{0,10}}$|0$)\s*\d[\d\s.,:/%eE+-]*", re.DOTALL
)
# A spreadsheet that splits on another separator ignores our quotes, and starts a cell there.
# After a space, a lone sign or a plain number is left as it is, since it calls nothing.
_INNER_START = re.compile(
    rf"""{_SIGN}(?:
        (?<=[;,|"].) | (?<=[;,|"\s]\s.) | (?<=\s.)(?![\d.]*[;,:)]?(?:\s|$))
    )""",
    re.VERBOSE,
)
_INNER_APOSTROPHE = re.compile(rf"""(?<=[;,|\s"])'(?={_SIGN})""")


def escaped(words: str) -> str:
    words = f"'{words}" if _NOT_KEPT_AS_TEXT.fullmatch(words) else words
    return _INNER_START.sub(r"'\g<0>", words)


def unescaped(cell: str) -> str:
    return _INNER_APOSTROPHE.sub("", cell).removeprefix("'")
