"""Format 3, of release 0.3.0. It may change until that is released."""

from pathlib import Path

from .codes import Cause, Concern, Event, OutcomeStatus, Status, Verdict
from .identity import model_id, signed_bytes
from .outcomes import (
    MEASURED,
    UNMATCHED,
    AnswerSummary,
    Circumstances,
    Outcome,
    learn,
    safe_when_full,
)
from .records import (
    expected_answer,
    expected_from_request,
    is_sound_advice,
    known_fault,
)
from .requests import (
    MISSION_ID_LENGTH,
    MOST_NAMES,
    NOT_GIVEN,
    Rejection,
    id_rejection,
    inputs_of,
    is_code,
)
from .verdict import DEFAULT_MARGIN, SECONDS_A_METRE, Need, Pack, Rules, battery_steps, speed_unit
from .wear import GAUGE_STEP, NEW, POOL_CHARGE, WEIGHT_FOR_A_MARGIN, Wear
from .wear_records import expected_wear, predecessor, wear_fields, wear_of

VERSION = 3
MESSAGES = Path(__file__).parent / "msg"
RECORDS = ("MissionFeatures", "Explanation", "ModelCard", "Wear", "Seal")  # what its bags hold

__all__ = [
    "DEFAULT_MARGIN",
    "GAUGE_STEP",
    "MEASURED",
    "MESSAGES",
    "MISSION_ID_LENGTH",
    "MOST_NAMES",
    "NEW",
    "NOT_GIVEN",
    "POOL_CHARGE",
    "RECORDS",
    "SECONDS_A_METRE",
    "UNMATCHED",
    "VERSION",
    "WEIGHT_FOR_A_MARGIN",
    "AnswerSummary",
    "Cause",
    "Circumstances",
    "Concern",
    "Event",
    "Need",
    "Outcome",
    "OutcomeStatus",
    "Pack",
    "Rejection",
    "Rules",
    "Status",
    "Verdict",
    "Wear",
    "battery_steps",
    "expected_answer",
    "expected_from_request",
    "expected_wear",
    "id_rejection",
    "inputs_of",
    "is_code",
    "is_sound_advice",
    "known_fault",
    "learn",
    "model_id",
    "predecessor",
    "safe_when_full",
    "signed_bytes",
    "speed_unit",
    "wear_fields",
    "wear_of",
]
