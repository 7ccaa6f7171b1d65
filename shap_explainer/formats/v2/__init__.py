"""Format 2, as release 0.2.0 wrote it."""

from pathlib import Path

from .codes import Cause, Concern, Event, OutcomeStatus, Status, Verdict
from .faults import known_fault
from .identity import model_id, signed_bytes
from .outcomes import MEASURED, UNMATCHED, AnswerSummary, Outcome, learn, safe_when_full
from .records import (
    expected_answer,
    expected_from_request,
    expected_wear,
    is_sound_advice,
    predecessor,
    wear_fields,
    wear_of,
)
from .requests import MISSION_ID_LENGTH, MOST_NAMES, Rejection, id_rejection, inputs_of, is_code
from .verdict import DEFAULT_MARGIN, SECONDS_A_METRE, Need, Pack, Rules, battery_steps, speed_unit
from .wear import LOST, NEW, WEIGHT_FOR_A_MARGIN, Wear

VERSION = 2
MESSAGES = Path(__file__).parent / "msg"
RECORDS = ("MissionFeatures", "Explanation", "ModelCard", "Wear", "Seal")  # what its bags hold

__all__ = [
    "DEFAULT_MARGIN",
    "LOST",
    "MEASURED",
    "MESSAGES",
    "MISSION_ID_LENGTH",
    "MOST_NAMES",
    "NEW",
    "RECORDS",
    "SECONDS_A_METRE",
    "UNMATCHED",
    "VERSION",
    "WEIGHT_FOR_A_MARGIN",
    "AnswerSummary",
    "Cause",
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
