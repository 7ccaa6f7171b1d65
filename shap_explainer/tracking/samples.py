"""What goes into a step of tracking, beside the odometer's steps, and the events that come out."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from ..answers.explanation import Explanation
from ..codes import Concern, Ending
from ..explainer import Explainer
from ..formats.messages import ProgressBody
from ..rules.verdict import BatteryEstimate
from ..sensors.odometer import Step
from ..ways.atlas import Fix
from .mission import Mission
from .plan import Job


class Reading(NamedTuple):
    """The battery and the sensors, as of the step before."""

    charge: float  # NaN when it is unknown
    seconds: float  # since the last reading
    is_charging: bool = False
    serials: tuple[str, ...] = ()
    health: float = 1.0
    sensed: Mapping[int, float] = {}  # by the feature's place
    is_silent: bool = False  # the odometry
    pose_frame: str = ""
    has_charged: bool = False  # in this stop, for certain


class Asked(NamedTuple):
    """A request that was answered. One that needs no minutes and no metres has no job."""

    job: Job | None
    charge: float = math.nan
    answer: Explanation | None = None  # which spares explaining the job again


class Replanned(NamedTuple):
    """The rest of the running mission, with no answer of its own."""

    job: Job


class Awaiting(NamedTuple):
    """Whether the robot has a goal whose plan is yet to come."""

    is_on: bool


class Rejected(NamedTuple):
    mission_id: str
    has_need: bool


class Closed(NamedTuple):
    """The planner or the fleet says that a mission is over."""

    mission_id: str | None  # None for whichever is running
    ending: Ending


class Reset(NamedTuple):
    """The operator vouches for the gauge, and maybe for a new pack."""

    is_new_pack: bool


class NewModel(NamedTuple):
    explainer: Explainer


class Look(NamedTuple):
    """Time to judge what is left."""

    pack: BatteryEstimate
    odometry_doubts: tuple[Concern, ...] = ()
    assumed: Mapping[int, float] = {}  # by the feature's place, for a robot with no mission yet


Sample = (
    Step
    | Fix
    | Reading
    | Asked
    | Replanned
    | Awaiting
    | Rejected
    | Closed
    | Reset
    | NewModel
    | Look
)


class Ended(NamedTuple):
    """Use it before the next step, as the mission may go on as a leftover."""

    mission: Mission
    ending: Ending


class Progressed(NamedTuple):
    body: ProgressBody
    rest: Explanation | None  # given for a new verdict or a first warning, which go on record


class Spare(NamedTuple):
    """The charge that is safely left, after the worst that the robot may be driving."""

    charge: float
    why_less: str = ""  # than the running mission leaves, with the fix


class AtHome(NamedTuple):
    """The charge that is safely left if the robot turns back now."""

    charge: float
    words: str = ""  # for a robot that is away with no mission
    must_turn: bool = False


Event = Ended | Progressed | Spare | AtHome
