"""Times and names as an audit shows them."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

CLOCK_WAS_SET = 1e9  # September 2001
Period = tuple[float, float]  # in seconds


def moment(seconds: float, precision: str = "seconds") -> str:
    return (datetime(1970, 1, 1) + timedelta(seconds=seconds)).isoformat(" ", precision)


def widened(period: Period | None, seconds: Iterable[float]) -> Period | None:
    """A robot without a clock starts in 1970, so such times count only if there are no others."""
    times = [*(period or ()), *seconds]
    times = [each for each in times if each > CLOCK_WAS_SET] or times
    return (min(times), max(times)) if times else None


def in_natural_order(names: Iterable[str]) -> list[str]:
    """With robot2 before robot10."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
