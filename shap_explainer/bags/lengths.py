"""What a file of the node's says of its own length, near its start, where a cut does not reach."""

from typing import NamedTuple

RECORD, KEY = "shap_explainer", "lengths"  # the name of an MCAP metadata record, and its only key


class Lengths(NamedTuple):
    closed: int = 0  # of the whole file; 0 until it is closed
    unsynced: int = 4096  # the most bytes that a power cut can leave blank

    @property
    def text(self) -> str:
        """Always as long, so that it can be overwritten in place."""
        return f"{self.closed:015} {self.unsynced:015}"

    @classmethod
    def parse(cls, text: str) -> "Lengths":
        closed, unsynced = map(int, text[:64].split())
        return cls(closed, unsynced)
