"""A fitted polynomial as the text of a formula."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from .selection import Candidate

_ROUNDING = 1e-6  # of the target's spread: what rounding one coefficient may change


def formula_of(
    polynomial: Candidate,
    spellings: Sequence[str],
    spread: float,
    floor: float = -math.inf,
    ceiling: float = math.inf,
) -> str:
    """One term a line, between the bounds if there are any. `spread` is that of the target."""
    lines = _term_lines(polynomial, spellings, spread)
    bounds = {"max": floor, "min": ceiling}
    calls = [f"{name}({number(bound)}," for name, bound in bounds.items() if math.isfinite(bound)]
    return "\n".join([" ".join(calls), *lines, ")" * len(calls)] if calls else lines)


def _term_lines(polynomial: Candidate, spellings: Sequence[str], spread: float) -> list[str]:
    """Terms that round to nothing are left out."""
    monomials = polynomial.monomials
    centred = [
        f"({spelling} {signed(-centre)})" if centre else spelling
        for spelling, centre in zip(spellings, monomials.centre)
    ]
    lines = []
    for term, coefficient in zip(monomials.terms, polynomial.coefficients):
        if not coefficient:
            continue
        scale = math.prod(monomials.scale[list(term)])
        decimals = -math.floor(math.log10(_ROUNDING * spread / scale))
        if rounded := round(float(coefficient / scale), decimals):
            powers = Counter(term).items()
            factors = [centred[i] + (f"^{power}" if power > 1 else "") for i, power in powers]
            lines.append(" * ".join([signed(rounded), *factors]))
    return [lines[0].removeprefix("+ "), *lines[1:]] if lines else ["0"]


def signed(value: float) -> str:
    return ("- " if value < 0 else "+ ") + number(abs(value))


def number(value: float) -> str:
    return re.sub(r"\.0$", "", repr(float(value)))
