"""The seals of a run: a chain of hashes over a run's messages, with the robot's signature."""

import json
from array import array
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from ..formats.definitions import SEAL, VERSION, Message
from ..formats.messages import SealBody

KEY_PREFIX = "ed25519:"
DIGEST_BYTES = 32
MOST_RECORDS = 2_000  # a seal is due after this many, however little time has passed

_SIGNED = (
    *("format_version", "robot", "run_id", "number", "sequence", "ends_run", "run_number"),
    *("previous_run_id", "previous_run_seals", "previous_run_sequence", "previous_seal", "key"),
)


class RunProgress(NamedTuple):
    """How far a run is known to have come."""

    run_id: str = ""
    run_number: int = 0
    seals: int = 0
    sequence: int = 0


class Chain:
    """A run's records so far. Only what has been written is added, so a failure leaves no hole."""

    def __init__(
        self, robot: str, run_id: str, previous: RunProgress, signed: Callable[[SealBody], bytes]
    ) -> None:
        """`signed` completes a seal with its header, key and signature, and encodes it."""
        self._robot, self._run_id, self._previous, self._signed = robot, run_id, previous, signed
        self._seals = self._sequence = 0
        self._last_seal = ""
        self._digests = bytearray()

    @property
    def unsealed(self) -> int:
        return len(self._digests) // DIGEST_BYTES

    @property
    def progress(self) -> RunProgress:
        return RunProgress(self._run_id, self._previous.run_number + 1, self._seals, self._sequence)

    def answered(self, sequence: int) -> None:
        self._sequence = max(self._sequence, sequence)

    def add(self, messages: Sequence[Message]) -> None:
        for kind, data in messages:
            if kind == SEAL:
                self._seals, self._last_seal = self._seals + 1, sha256(data).hexdigest()
                self._digests.clear()
            else:
                self._digests += sha256(data).digest()

    def seal(self, messages: Sequence[Message], ends_run: bool) -> Message:
        """The seal for all that is unsealed, and for `messages`, which go just before it."""
        digests = self._digests + b"".join(sha256(data).digest() for _, data in messages)
        return SEAL, self._signed(
            {
                "format_version": VERSION,
                "robot": self._robot,
                "run_id": self._run_id,
                "number": self._seals + 1,
                "sequence": self._sequence,
                "ends_run": ends_run,
                "run_number": self.progress.run_number,
                "previous_run_id": self._previous.run_id,
                "previous_run_seals": self._previous.seals,
                "previous_run_sequence": self._previous.sequence,
                "previous_seal": self._last_seal,
                "digests": array("B", digests),
            }
        )


def signed_bytes(seal: Mapping[str, Any]) -> bytes:
    """What the key signs: the seal's fields, since the encoded padding differs between encoders."""
    values = ["shap_explainer seal", *seal["header"], *(seal[name] for name in _SIGNED)]
    return json.dumps(values, separators=(",", ":")).encode() + bytes(seal["digests"])
