"""The reference delivery for the shipped model, with answers that were worked out apart from it."""

from typing import NamedTuple

from pytest import approx

MISSION = {"speed": 1.6, "temperature": 4}
LEGS = [
    {"name": "out", "distance_m": 3000, "load": 8.1, "slope": 5, "wait_minutes": 5},
    {"name": "back", "distance_m": 3000, "load": 0, "slope": -5},
]
NEEDED, PREDICTED, PREDICTED_WITHOUT_IDLE = 67.5, 86.5882, 80.0449
USED = [0.488908, 0.290644]
CONTRIBUTIONS = {
    "temperature": -18.9938,
    "slope": 11.0575,
    "speed": -9.1117,
    "waiting": 4.8234,
    "load": -0.3790,
}


class Row(NamedTuple):
    charge: float
    available: float
    safe: float
    at_end: float
    reach_m: float
    verdict: str
    advice: dict[str, float]  # the exact limits, rounded to the safe side


TABLE = [
    Row(1, 86.5882, 81.5882, 0.220448, 7252.3, "ENOUGH", {}),
    Row(
        0.8,
        69.2706,
        65.2706,
        0.020448,
        5801.8,
        "MARGINAL",
        {"charge": 0.83, "load": 7.2, "speed": 1.71},
    ),
    Row(
        0.75,
        64.9412,
        61.1912,
        -0.029552,
        5439.2,
        "SHORT",
        {"charge": 0.83, "load": 5.4, "speed": 1.97},
    ),
]


def assert_matches(answer, row):
    """`answer` is a result in Python, or a message."""
    minutes = answer.needed_minutes, answer.predicted_minutes
    assert minutes == approx((NEEDED, PREDICTED), abs=1e-4)
    assert (answer.available_minutes, answer.safe_minutes) == approx(row[1:3], abs=1e-4)
    assert answer.charge_at_end == approx(row.at_end, abs=1e-6)
    assert answer.reach_m == approx(row.reach_m, abs=0.05)
    assert [leg.name for leg in answer.legs] == ["out", "back"]
    assert [leg.charge_used for leg in answer.legs] == approx(USED, abs=1e-6)
    after = [row.charge - USED[0], row.at_end]
    assert [leg.charge_after for leg in answer.legs] == approx(after, abs=1e-6)
    assert {each.name: each.value for each in answer.advice} == approx(row.advice, abs=1e-9)
    assert answer.summary.startswith(row.verdict) and len(answer.summary) <= 128
