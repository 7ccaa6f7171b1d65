"""Format 1, as release 0.1.0 wrote it. It has no codes, no battery and no wear."""

from pathlib import Path

from .faults import known_fault
from .identity import model_id
from .verdict import Rules, expected_answer, expected_from_request

VERSION = 1
MESSAGES = Path(__file__).parent / "msg"
RECORDS = ("MissionFeatures", "Explanation", "ModelCard")  # what its bags hold

__all__ = ["Rules", "expected_answer", "expected_from_request", "known_fault", "model_id"]
