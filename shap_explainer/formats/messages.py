"""Today's messages as typed dictionaries. The files in `msg/` describe the fields.

A `...Body` is what a message says. Its `...Fields` add what only the running node knows, such as
the time and the run's id.
"""

from collections.abc import Sequence
from typing import NamedTuple, NewType, TypedDict

from .definitions import Header


class LegFields(TypedDict):
    name: str
    names: Sequence[str]
    values: Sequence[float]
    distance_m: float
    required_minutes: float
    wait_minutes: float
    points: Sequence[object]
    stretch_m: Sequence[float]
    stretch_slopes: Sequence[float]


class RequestFields(TypedDict):
    header: Header
    mission_id: str
    names: Sequence[str]
    values: Sequence[float]
    required_minutes: float
    distance_m: float
    charge: float
    legs: list[LegFields]
    return_home: bool


class FeatureFields(TypedDict):
    name: str
    unit: str
    min: float
    max: float


class CategoriesFields(TypedDict):
    name: str
    words: list[str]


class LimitFields(TypedDict):
    names: list[str]
    weights: Sequence[float]
    max: float
    when_names: list[str]
    when_values: Sequence[float]


class CardBody(TypedDict):
    format_version: int
    name: str
    model_id: str
    method: str
    features: list[FeatureFields]
    kind: str
    formula: str
    trained_model: Sequence[int]
    inputs: list[str]
    margin_minutes: float
    degree: int
    observed: Sequence[float]
    background: Sequence[float]
    options: list[str]
    doubts: Sequence[int]
    speed: str
    adjustable: list[str]
    reserve: float
    categories: list[CategoriesFields]
    region: list[LimitFields]
    slope: str
    idle_minutes: float
    idle_by_temperature: list[float]
    margin_share: float


class CardFields(CardBody):
    header: Header


class RunFields(TypedDict):
    """When a message was made, by whom, and after how many answers."""

    header: Header
    robot: str
    run_id: str
    sequence: int


class ContributionFields(TypedDict):
    name: str
    value: float
    unit: str
    minutes: float


class InteractionFields(TypedDict):
    first: str
    second: str
    minutes: float


class AdviceFields(TypedDict):
    name: str
    value: float
    unit: str
    text: str
    bound: int
    minutes: float


class LegResultFields(TypedDict):
    name: str
    minutes: float
    predicted_minutes: float
    charge_used: float
    charge_after: float
    contributions: list[ContributionFields]
    distance_m: float
    required_minutes: float
    wait_minutes: float
    stretch_m: Sequence[float]
    stretch_slopes: Sequence[float]


class ExplanationBody(TypedDict):
    mission_id: str
    summary: str
    status: int
    reason: str
    predicted_minutes: float
    base_minutes: float
    contributions: list[ContributionFields]
    interactions: list[InteractionFields]
    required_minutes: float
    verdict: int
    low_minutes: float
    high_minutes: float
    method: str
    model_id: str
    format_version: int
    causes: Sequence[int]
    distance_m: float
    charge: float
    health: float
    available_minutes: float
    safe_minutes: float
    needed_minutes: float
    battery: list[ContributionFields]
    advice: list[AdviceFields]
    margin_minutes: float
    words: list[str]
    legs: list[LegResultFields]
    charge_at_end: float
    reach_m: float
    runs_out_leg: int
    runs_out_m: float
    drain: float
    route_margin_minutes: float
    margin_share: float
    keeps_model_margin: bool
    overrun: float
    plan_margin: float
    cut_out: float
    unplanned_stops: float
    unplanned_slowing: float
    far_margin: float
    least_margin: float


class ExplanationFields(ExplanationBody, RunFields):
    recorded: bool
    wear_number: int


class FollowingFields(RunFields):
    """The node's part of a progress message or a debrief."""

    format_version: int
    number: int
    recorded: bool


class ProgressBody(TypedDict):
    mission_id: str
    summary: str
    leg: int
    verdict: int
    causes: Sequence[int]
    driven_m: float
    remaining_m: float
    remaining_minutes: float
    charge: float
    planned_charge: float
    charge_at_end: float
    reach_m: float
    advice: list[AdviceFields]
    reason: str
    drain: float
    spare_charge: float
    cut_out: float
    answer_run_id: str
    answer_sequence: int
    earlier_verdict: int
    home_m: float
    home_use: float
    turn_back_m: float
    turn_back_minutes: float
    turn: int


class ProgressFields(ProgressBody, FollowingFields):
    rest: list[ExplanationFields]


class DebriefBody(TypedDict):
    mission_id: str
    summary: str
    planned_use: float
    actual_use: float
    names: list[str]
    shares: Sequence[float]
    ending: int
    minutes: float
    driven_m: float
    covered: float
    answer_run_id: str
    answer_sequence: int
    wear_number: int
    model_id: str
    health: float
    planned: Sequence[float]
    driven: Sequence[float]


class DebriefFields(DebriefBody, FollowingFields):
    pass


class SealBody(TypedDict):
    format_version: int
    robot: str
    run_id: str
    number: int
    sequence: int
    ends_run: bool
    run_number: int
    previous_run_id: str
    previous_run_seals: int
    previous_run_sequence: int
    previous_seal: str
    digests: Sequence[int]


class SealFields(SealBody):
    header: Header
    key: str
    signature: str


# A wear message joins the named tuples of `battery/`, which have the types of its fields.
WearBody = NewType("WearBody", dict[str, object])
WearFields = NewType("WearFields", dict[str, object])

MessageFields = (
    RequestFields
    | CardFields
    | ExplanationFields
    | ProgressFields
    | DebriefFields
    | SealFields
    | WearFields
)


class ReceivedCard(NamedTuple):
    node: str  # the sender's full name, which tells apart robots that are called the same
    card: CardFields


class ReceivedAnswer(NamedTuple):
    node: str
    answer: ExplanationFields


class ReceivedProgress(NamedTuple):
    node: str
    progress: ProgressFields


class ReceivedDebrief(NamedTuple):
    node: str
    debrief: DebriefFields


Received = ReceivedCard | ReceivedAnswer | ReceivedProgress | ReceivedDebrief
