"""The lengths that the node writes near the start of a bag, so that truncation can be detected."""

from typing import NamedTuple

RECORD, KEY = "shap_explainer", "lengths"  # the name of an MCAP metadata record, and its only key
_LONGEST_TEXT = 64  # a damaged record may hold any amount


class Lengths(NamedTuple):
    closed: int = 0  # of the whole file; 0 until it is closed
    unsynced: int = 4096  # the most bytes that a power cut can leave blank

    @property
    def text(self) -> str:
        """The text has a fixed width, so that it can be overwritten in place."""
        return f"{self.closed:015} {self.unsynced:015}"

    @classmethod
    def parse(cls, text: str) -> "Lengths":
        closed, unsynced = map(int, text[:_LONGEST_TEXT].split())
        return cls(closed, unsynced)
