"""The columns that verdicts and logs rest on, under the headings and units that people use."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from unicodedata import normalize

from ..arrays import Number
from ..errors import InputError, quoted
from .numbers import number_and_unit, parse_minutes, parse_number


def _sizes(*units: tuple[str, float]) -> dict[str, float]:
    return {spelling: size for spellings, size in units for spelling in spellings.split()}


_SHARES = _sizes(("% percent pct percentage 0100", 0.01), ("share fraction ratio 01", 1))
_METRES = _sizes(
    ("m meter meters metre metres", 1),
    ("km kilometer kilometers kilometre kilometres", 1000),
    ("cm", 0.01),
    ("mm", 0.001),
    ("mi mile miles", 1609.344),
    ("ft foot feet", 0.3048),
    ("yd yard yards", 0.9144),
)
_MINUTES = _sizes(
    ("min mins minute minutes", 1),
    ("s sec secs second seconds", 1 / 60),
    ("ms milliseconds", 1 / 60_000),
    ("h hr hrs hour hours", 60),
    ("days", 1440),
)
_TIMES = _MINUTES | _sizes(("us μs microseconds", 1 / 60e6), ("ns nanoseconds", 1 / 60e9))
_SPEEDS = _sizes(("ms mps meterspersec", 1), ("kmh kph", 1 / 3.6), ("mph", 0.44704))
_CLOCK_PARTS = {"h": "h hh hr hour hours", "m": "m mm min minutes", "s": "s ss sec seconds"}
# Such as h:mm, each with the size of its last part.
_CLOCKS = {
    ":".join(spelt): 1 / 60 if form.endswith("s") else 1.0
    for form in ("hms", "hm", "ms")
    for spelt in product(*(_CLOCK_PARTS[part].split() for part in form))
}
_IN_CELLS = "each cell's own"  # stands for the unit of a column whose heading has none
_QUALIFIERS = "(?:battery|batt|bat|pack|start|starting|initial|current|planned|total|mission|route"
_QUALIFIERS += "|trip|travel|level|at|in|of|state)*"
_BRACKETED = re.compile(r"(.*?)[(\[]([^(\[]*)[)\]]\s*", re.DOTALL)
_WORD = re.compile(r"%|[A-Z]?[a-z]+(?![a-z])|[A-Z]+(?![a-z])|[^\W_]+")


@dataclass(frozen=True)
class Quantity:
    names: str  # a pattern for the heading's letters, without qualifiers and unit
    hints: str  # a pattern for the letters of other headings that may mean it
    sizes: Mapping[str, float]  # of each unit, in ours
    example: str
    option: str = ""  # of `explain`
    usual_unit: str = ""  # where a heading may state none

    def unit_in(self, heading: str) -> str | None:
        """None if the heading does not name this quantity, and empty if it states no unit."""
        name, unit = _parted(heading)
        units = "|".join(self.sizes)
        pattern = f"({units})??{_QUALIFIERS}(?:{self.names}){_QUALIFIERS}({units})?"
        match = re.fullmatch(pattern, _letters(name))
        return match and (unit or match[2] or match[1] or "")

    def may_be(self, heading: str) -> bool:
        return self.unit_in(heading) is not None or bool(re.search(self.hints, _letters(heading)))


QUANTITIES = {
    "charge": Quantity(
        "charge|soc|(?:battery|batt)(?=level|%|perc|pct)|remainingcharge|chargeremaining",
        "charge(?!used|r|cycle|d)|^soc(?!k|i)|soc%?$|^batt(?:ery)?$|^batt(?!.*(?:health|soh|used)).*%",
        _SHARES,
        "charge (%)",
        "charge",
    ),
    "health": Quantity("health|soh", "health|^soh|soh%?$", _SHARES, "health (%)", "health"),
    "charge_used": Quantity(
        "(?:charge|soc|battery)(?:used|consumed)|used(?:charge|soc|battery)",
        "(?!)",
        _SHARES,
        "charge_used (%)",
    ),
    "distance_m": Quantity(
        "distance|dist|(?:route|path|trip|mission)length",
        "distance|^dist(?!r)",
        _METRES,
        "distance (m)",
        "distance",
    ),
    "required_minutes": Quantity(
        "(?:required|needed|req)(?:time|duration|runtime)?|(?:time|duration|runtime)(?:required|needed)",
        "required|needed",
        _MINUTES | _CLOCKS,
        "required (min)",
        "required",
    ),
    "wait_minutes": Quantity(
        "(?:wait|waiting|dwell|pause|idle)(?:time|duration)?",
        "wait|dwell|pause|idle",
        _MINUTES | _CLOCKS,
        "wait (min)",
    ),
}
# The columns of a log
QUANTITIES |= {
    name: Quantity(
        names, "(?!)", sizes, f"{name} ({unit})", usual_unit=unit.lower().replace("/", "")
    )
    for name, names, sizes, unit in (
        ("time", "time|timestamp|stamp|datetime|elapsed|elapsedtime", _TIMES | _CLOCKS, "s"),
        ("speed", "speed|velocity", _SPEEDS, "m/s"),
        ("power", "power", _sizes(("w watt watts", 1), ("kw", 1000), ("mw", 0.001)), "W"),
        ("current", "current", _sizes(("a amp amps ampere amperes", 1), ("ma", 0.001)), "A"),
        ("voltage", "voltage", _sizes(("v volt volts", 1), ("mv", 0.001)), "V"),
        ("elevation", "elevation|altitude", _METRES, "m"),
    )
}
_UNITS = {unit for quantity in QUANTITIES.values() for unit in quantity.sizes}
_UNITS |= {"c", "degc", "celsius", "f", "degf", "k", "kg", "g", "lb", "lbs", "deg", "rad"}


@dataclass(frozen=True)
class Scale:
    """How a column's cells become numbers in our unit."""

    sizes: Mapping[str, float]
    unit: str  # empty for a share whose unit nothing states

    @property
    def keeps_numbers(self) -> bool:
        return self.sizes.get(self.unit, 1) == 1 and self.takes_numbers

    @property
    def takes_numbers(self) -> bool:
        return self.unit not in _CLOCKS and self.unit != _IN_CELLS

    def scaled(self, number: Number) -> Number:
        size = self.sizes.get(self.unit, 1)
        return number * size if size >= 1 else number / round(1 / size, 12)  # so 57% is just 0.57

    def parse(self, cell: str, decimal_mark: str | None = ".") -> float:
        if "min" in self.sizes:
            last_part = _CLOCKS.get(self.unit) if self.unit.count(":") == 1 else None
            minutes = parse_minutes(cell, decimal_mark, last_part)
            if minutes is not None:
                return minutes
            if self.unit in _CLOCKS:
                raise InputError(f"{quoted(cell)} is not {self.unit}; write a time such as 2:19:00")
        number, unit = number_and_unit(cell)
        if (unit := _letters(unit)) in self.sizes:
            return Scale(self.sizes, unit).scaled(parse_number(number, decimal_mark))
        value = parse_number(cell, decimal_mark)
        if self.unit == _IN_CELLS:
            raise InputError(f"{quoted(cell)} has no unit; add it here, or to the heading")
        return self.scaled(value)


def refuse_waits(unread: Iterable[str]) -> None:
    """Only a leg can wait, and to pass over a wait would flatter the verdict."""
    for name in unread:
        if QUANTITIES["wait_minutes"].unit_in(name) is not None:
            raise InputError(
                f"{quoted(name)} would not be counted; give it to a leg in --route, or add it to "
                "the required minutes and remove it"
            )


def scale_of(name: str, heading: str, below: str, cells: Iterable[str] = ()) -> Scale:
    """For one of `QUANTITIES`. `below` is the column's cell in a row of units, if there is one."""
    quantity = QUANTITIES[name]
    scale = _agreed(quantity.sizes, heading, quantity.unit_in(heading) or "", below)
    if not scale.unit and quantity.usual_unit:
        return Scale(quantity.sizes, quantity.usual_unit)
    if not (scale.unit or quantity.sizes is _SHARES):
        if any(number_and_unit(cell)[1] for cell in cells):
            return Scale(quantity.sizes, _IN_CELLS)
        raise InputError(f"column {quoted(heading)} has no unit; add it, as in {quantity.example}")
    return scale


def scale_of_minutes(heading: str, below: str) -> Scale:
    """For a column of any name that must hold minutes, such as `Time (s)`."""
    sizes, (name, unit) = _MINUTES | _CLOCKS, _parted(heading)
    unit = unit or "".join(_WORD.findall(name)[-1:]).casefold()
    scale = _agreed(sizes, heading, unit if unit in sizes else "", below)
    return scale if scale.unit else Scale(sizes, "min")


def name_and_unit(heading: str) -> tuple[str, str]:
    """A heading's name, and the unit that it has in brackets or as its last words."""
    heading = normalize("NFKC", heading[:300]).strip()
    if match := _BRACKETED.fullmatch(heading):
        return match[1].strip(), match[2].strip().removeprefix("in ")
    for gap in re.finditer(r"(?<=.)[\s_,/]+(?:in[\s_])?", heading):
        if _letters(heading[gap.end() :]) in _UNITS:
            return heading[: gap.start()], heading[gap.end() :]
    return heading, ""


def heading_of_minutes(heading: str) -> str:
    """A heading for the column once it has been converted, so that it is not converted twice."""
    return heading if scale_of_minutes(heading, "").keeps_numbers else f"{heading} (min)"


def _agreed(sizes: Mapping[str, float], heading: str, unit: str, below: str) -> Scale:
    stated = [each for each in (unit, _letters(below).removeprefix("in")) if each]
    for each in stated:
        if each not in sizes:
            known = {size: spelling for spelling, size in reversed([*sizes.items()])}
            raise InputError(
                f"column {quoted(heading)} is in {quoted(each)}, which cannot be converted; "
                f"give it in one of {', '.join(known[size] for size in sorted(known))}"
            )
    if len({sizes[each] for each in stated}) > 1:
        raise InputError(
            f"column {quoted(heading)} has the unit {quoted(below)} below it; correct one of them"
        )
    return Scale(sizes, stated[-1] if stated else "")


def _parted(heading: str) -> tuple[str, str]:
    """The name, and the unit in brackets after it."""
    heading = normalize("NFKC", heading[:300])
    if match := _BRACKETED.fullmatch(heading):
        unit = _letters(match[2]).removeprefix("in")
        # `Battery (%)` is a charge, where `Battery` alone may name a pack.
        return match[1] + "%" * (unit in _SHARES and "%" not in match[1]), unit
    return heading, ""


def _letters(text: str) -> str:
    return re.sub(r"[^\w%:]|_", "", normalize("NFKC", text[:300]).casefold())
