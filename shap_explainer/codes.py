"""The constants of the messages. Later formats add to them, and never reuse a number."""

from enum import IntEnum
from typing import NamedTuple

from .errors import InputError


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
    OUTSIDE_REGION = 3
    # In doubt about the model
    NO_RANGE = 20
    AMBIGUOUS_MODEL = 21
    FLAG_AVERAGED = 22
    # In doubt about the robot
    EXAMPLE_MODEL = 50
    CHARGE_UNKNOWN = 51
    CHARGE_STALE = 52
    WEAR_LOST = 53
    BATTERY_FAULT = 54
    # In doubt about the running mission
    ODOMETRY_SILENT = 55
    GAUGE_STUCK = 56
    PAST_THE_ROUTE = 57
    REQUEST_REJECTED = 58
    ODOMETRY_UNSOUND = 59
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
    BAD_LEG = 117
    NEED_BESIDE_LEGS = 118
    BAD_PATH = 119


class Concern(NamedTuple):
    """A cause, with the words for people: what is wrong, and how to fix it."""

    cause: Cause
    text: str = ""  # no rule reads it


class RejectionError(InputError):
    """A mission cannot be explained."""

    def __init__(self, cause: Cause, text: str) -> None:
        super().__init__(cause, text)
        self.concern = Concern(cause, text)

    def at(self, place: str) -> "RejectionError":
        return RejectionError(self.concern.cause, f"{place}: {self}")

    def __str__(self) -> str:
        return self.concern.text


class Event(IntEnum):
    """Why a Wear message was sent."""

    START = 0
    OUTCOME = 1
    RESET = 2
    NEW_MODEL = 3
    LOST = 4
    KNOWN_PACK = 5
    NEW_PACK = 6
    CAPACITY = 7


class Ending(IntEnum):
    """Why a followed mission is over. Only format 3 has 1, 2, 5 and 7."""

    ARRIVED = 0
    CHARGED = 1
    NEXT_MISSION = 2
    OUTCOME = 3
    STRANDED = 4
    ABANDONED = 5
    NEW_MODEL = 6
    OTHER_MISSION = 7
    CANCELLED = 8
    REPLACED = 9


TURN_BACK = "turn_back"  # the name of that advice


class Turn(IntEnum):
    """When the robot must turn back. None is 0, so that no record ends in a run of zeros."""

    NOT_NEEDED = 1
    LATER = 2
    NOW = 3
    UNKNOWN = 4


class Match(IntEnum):
    """How sure the node is that the drive which it followed was the mission."""

    NOT_FOLLOWED = 0
    SURE = 1
    LIKELY = 2
    UNSURE = 3
    STRANDED = 4


class OutcomeStatus(IntEnum):
    """Whether an outcome was learnt from, or why not. Messages have it in the field `lesson`."""

    LEARNT = 0
    UNREADABLE = 1
    UNKNOWN_ID = 2
    REPEATED = 3
    BAD_MINUTES = 4
    BAD_CHARGE = 5
    REJECTED = 6
    OUT_OF_RANGE = 7
    IMPLAUSIBLE = 8
    OTHER_MODEL = 9
    OTHER_PACK = 10
    AMBIGUOUS = 11
    CHARGED = 12
    FOLLOWED = 13

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")
