"""The codes of an answer, and the error that carries one."""

from ..errors import InputError
from ..formats.newest import Cause, Concern, Status, Verdict

__all__ = ["Cause", "Concern", "RejectionError", "Status", "Verdict"]


class RejectionError(InputError):
    """A mission cannot be explained."""

    def __init__(self, cause: Cause, text: str) -> None:
        super().__init__(cause, text)
        self.concern = Concern(cause, text)

    def at(self, place: str) -> "RejectionError":
        return RejectionError(self.concern.cause, f"{place}: {self}")

    def __str__(self) -> str:
        return self.concern.text
