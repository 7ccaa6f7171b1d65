"""What an audit found."""

import math
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .. import limits
from ..planning.wear import NEW, Wear
from .robots import RobotWear

VERIFIED, MISMATCHED, UNVERIFIABLE = "verified", "mismatched", "unverifiable"
NEWER, MISSING, DAMAGE = "newer", "missing", "damage"
_OUTCOMES = (VERIFIED, MISMATCHED, UNVERIFIABLE, NEWER)


@dataclass(slots=True)
class Mission:
    """One recorded explanation, and what became of it."""

    file: Path
    topic: str
    version: int  # of its format
    message: Any
    request: bytes | None = None  # as the node recorded it with this answer
    is_suspect: bool = False
    is_contradicted: bool = False  # another record has its run and sequence number
    wear: Wear = NEW  # as the node knew it when it answered
    outcome: str = VERIFIED
    detail: str = ""

    @property
    def model(self) -> tuple[int, str]:
        return self.version, self.message.model_id

    def field(self, name: str, absent: Any = math.nan) -> Any:
        """A field that older formats lack."""
        return getattr(self.message, name, absent)

    @property
    def robot(self) -> str:
        return self.field("robot", "") or self.node

    @property
    def advice(self) -> str:
        return ", or ".join(advice.text for advice in self.field("advice", [])[: limits.FEATURES])

    @property
    def node(self) -> str:
        return self.topic.rpartition("/")[0] or self.topic


@dataclass(frozen=True)
class Remark:
    kind: str
    where: str
    text: str
    fields: tuple[str, ...] = ()


@dataclass
class Findings:
    files: int = 0
    explanations: int = 0
    runs: int = 0
    duplicates: int = 0
    rejections: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    problems: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    unlisted: int = 0
    topics: Counter[tuple[str, str]] = field(default_factory=Counter)
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    robots: dict[str, RobotWear] = field(default_factory=dict)  # those with outcomes or wear
    _listed: Counter[str] = field(default_factory=Counter)

    @property
    def passed(self) -> bool:
        return self.explanations > 0 and not self.problems

    @property
    def has_failed(self) -> bool:
        """Whether the records are at fault, and not merely absent or too new for us."""
        return self.explanations > 0 and any(remark.kind != NEWER for remark in self.problems)

    @property
    def headline(self) -> str:
        if not self.explanations:
            return "There are no explanations to audit."
        verified = (
            f"{self.counts[VERIFIED]:,} of {plural(self.explanations, 'explanation')} verified"
        )
        if self.passed:
            return f"Passed: {verified}, and none is missing between two others."
        faults = [
            f"{self.counts[k]:,} {k}" for k in (MISMATCHED, UNVERIFIABLE, MISSING) if self.counts[k]
        ]
        if self.counts[DAMAGE]:
            faults.append(f"damage in {plural(self.counts[DAMAGE], 'place')}")
        if self.counts[NEWER] or not faults:
            faults.append(f"{self.counts[NEWER]:,} in a newer format, so upgrade shap_explainer")
        return f"{'Failed' if self.has_failed else 'Unfinished'}: {verified}; {', '.join(faults)}."

    @property
    def scope(self) -> str:
        return (
            f"Read {plural(self.files, 'file')}: {plural(self.runs, 'run')}, "
            f"{plural(len(self.models), 'model')}, {plural(self.rejections, 'rejected request')}, "
            f"{plural(self.duplicates, 'duplicate')}."
        )

    def problem(self, remark: Remark, count: int = 1) -> None:
        self.counts[remark.kind] += count
        self._list(self.problems, remark)

    def note(self, where: str, text: str) -> None:
        self._list(self.notes, Remark("note", where, text))

    def as_json(self) -> dict[str, Any]:
        counts = {k: self.counts[k] for k in (*_OUTCOMES, MISSING, DAMAGE)}
        return {
            "passed": self.passed,
            "explanations": self.explanations,
            **counts,
            **{
                k: getattr(self, k)
                for k in ("rejections", "duplicates", "files", "runs", "unlisted")
            },
            "problems": [asdict(remark) for remark in self.problems],
            "notes": [asdict(remark) for remark in self.notes],
            "models": [{"model_id": key, **model} for key, model in self.models.items()],
            "robots": [robot.as_json() for _, robot in sorted(self.robots.items())],
            "topics": [{"name": n, "type": t, "messages": c} for (n, t), c in self.topics.items()],
        }

    def _list(self, remarks: list[Remark], remark: Remark) -> None:
        self._listed[remark.kind] += 1
        if self._listed[remark.kind] <= limits.LISTED_PROBLEMS:
            remarks.append(remark)
        else:
            self.unlisted += 1


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
