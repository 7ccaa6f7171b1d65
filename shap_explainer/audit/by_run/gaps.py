"""The numbers that a series of records lacks."""

from bisect import bisect, bisect_left
from collections.abc import Iterator, Sequence


def gaps(first: int, last: int, present: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each stretch of these numbers that is not in the sorted `present`."""
    for number in [*present[bisect_left(present, first) : bisect(present, last)], last + 1]:
        if number > first:
            yield first, number - 1
        first = max(first, number + 1)


def numbers(first: int, last: int) -> str:
    return f"{first} to {last}" if last > first else f"{first}"
