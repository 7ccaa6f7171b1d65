"""The codes of an answer. Bags store them, so a number is never reused."""

from enum import IntEnum
from typing import NamedTuple

from ..errors import InputError


class Status(IntEnum):
    OK = 0
    OUT_OF_RANGE = 1
    REJECTED = 2


class Verdict(IntEnum):
    UNKNOWN = 0
    ENOUGH = 1
    MARGINAL = 2
    SHORT = 3


class Cause(IntEnum):
    """Why an answer is not plainly good."""

    # Out of range
    VALUE_OUT_OF_RANGE = 1
    NO_MINUTES = 2
    # In doubt about the model
    NO_RANGE = 20
    AMBIGUOUS_MODEL = 21
    FLAG_AVERAGED = 22
    # In doubt about the robot
    EXAMPLE_MODEL = 50
    CHARGE_UNKNOWN = 51
    CHARGE_STALE = 52
    WEAR_LOST = 53
    # Rejected
    UNREADABLE = 100
    PAST_LIMIT = 101
    UNEVEN_ARRAYS = 102
    FEATURE_REPEATED = 103
    FEATURE_MISSING = 104
    VALUE_NOT_FINITE = 105
    BAD_REQUIRED_MINUTES = 106
    RESULT_NOT_FINITE = 107
    MODEL_FAILED = 108
    INEXACT = 109
    BAD_DISTANCE = 110
    NO_SPEED = 111
    BAD_CHARGE = 112
    NO_READING = 113
    OVERLOADED = 114
    SHUTTING_DOWN = 115
    UNKNOWN_CATEGORY = 116


MODEL_DOUBTS = frozenset(cause for cause in Cause if 20 <= cause < 50)
ROBOT_DOUBTS = frozenset(cause for cause in Cause if 50 <= cause < 100)
CHARGE_DOUBTS = frozenset([Cause.CHARGE_UNKNOWN, Cause.CHARGE_STALE])
REJECTIONS = frozenset(cause for cause in Cause if cause >= 100)
TURNED_AWAY = frozenset([Cause.OVERLOADED, Cause.SHUTTING_DOWN])  # whatever the request holds


class Concern(NamedTuple):
    """A cause, with the words for people: what is wrong, and how to fix it."""

    cause: Cause
    text: str


class RejectionError(InputError):
    """A mission cannot be explained."""

    def __init__(self, cause: Cause, text: str) -> None:
        super().__init__(cause, text)
        self.concern = Concern(cause, text)

    def __str__(self) -> str:
        return self.concern.text
