"""Reads and writes a model file's `battery`."""

from ..battery.cell import TRAITS
from ..battery.state import MEASURED
from ..errors import located
from ..spec.battery import BatterySpec
from .yaml_tree import Entry

_STATED = ("chemistry", "cells", "cut_off_volts", "charger_watts")
_LARGEST = 1e6


def read_battery(entry: Entry, watt_hours: float) -> BatterySpec:
    given = entry.section([], [*_STATED, "measured"])
    measured = given.pop("measured").section([], MEASURED) if "measured" in given else {}
    chemistry = given.pop("chemistry").text() if "chemistry" in given else ""
    numbers = {name: each.number() for name, each in given.items()}
    found = {name: _measured(name, each) for name, each in measured.items()}
    with located(entry.where):
        return BatterySpec.of(chemistry, numbers, watt_hours, found)


def _measured(name: str, entry: Entry) -> tuple[float, float]:
    numbers = [each.number() for each in entry.items()] if entry.is_list else [entry.number(), 0.0]
    if len(numbers) != 2 or not 0 <= numbers[1] <= _LARGEST:
        raise entry.error("write it as [value, standard deviation], or remove it")
    low, high = TRAITS[name].bounds if name in TRAITS else (1 / _LARGEST, _LARGEST)
    if not low <= numbers[0] <= high:
        raise entry.error(f"it must be from {low:g} to {high:g}; remove it, and fit again")
    return numbers[0], numbers[1]


def battery_text(battery: BatterySpec | None) -> str:
    """Nothing for a pack of which nothing is known."""
    if not battery:
        return ""
    lines = ["battery:", *([f"  chemistry: {battery.chemistry}"] if battery.chemistry else [])]
    lines += [
        f"  {name}: {value:.15g}" for name in _STATED[1:] if (value := getattr(battery, name))
    ]
    if battery.measured:
        lines.append("  measured:  # by `fit`, most with their standard deviations")
        lines += [
            f"    {name}: " + (f"[{v:.4g}, {sd:.2g}]" if sd else f"{v:.5g}")
            for name, (v, sd) in battery.measured.items()
        ]
    return "".join(f"{line}\n" for line in lines) if len(lines) > 1 else ""
