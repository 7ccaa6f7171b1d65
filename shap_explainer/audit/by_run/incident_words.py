"""An incident's title and consequences, as the terminal, the JSON and the page all give them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...errors import plural
from ..remarks import (
    DAMAGE,
    FOLLOWED_RECORD,
    MISMATCHED,
    MISSING,
    NEWER,
    RUN,
    SEAL_PROBLEM,
    SEALS,
    UNVERIFIABLE,
    Consequence,
    Incident,
    RecordId,
    Remark,
)

_NAMED_MISSIONS, _NAMED_PROBLEMS = 3, 5
_PLURALS = {"change of verdict": "changes of verdict"}
_PLURALS[FOLLOWED_RECORD] = "changes of verdict, warnings or debriefs"
_OF_RECORDS = {
    MISMATCHED: "{} failed recomputation",
    UNVERIFIABLE: "{} cannot be verified",
    SEAL_PROBLEM: "{} cannot be shown to be the robot's",
    NEWER: "{} cannot be read by this release",
}


def incident_of(
    problems: Sequence[Remark],
    places: list[int],
    lacking: RecordId | None,
    unlisted: Mapping[tuple[str, str], int],
) -> Incident:
    """The first of `places` is the cause, unless that is the `lacking` record.

    `unlisted` counts further problems by their noun and kind.
    """
    first, *rest = remarks = [problems[place] for place in places]
    if lacking:
        first, rest = next(filter(_is_of_a_record, remarks)), remarks
        title = f"A {lacking.series} is missing"
    elif first.trace.cause and not first.trace.is_changed:
        count = len(remarks) + sum(unlisted.values())
        title = _OF_RECORDS[first.kind].format(_some(count, first.noun or "record"))
        title += ", for one reason" if count > 1 else ""
        rest, unlisted = [], {}
    else:
        title = _title(first, rest)
    return Incident(title, _placed(first, rest), _consequences(rest, unlisted), sorted(places))


def _title(cause: Remark, rest: list[Remark]) -> str:
    trace, noun = cause.trace, cause.noun
    if cause.kind == DAMAGE:
        return "A file is damaged"
    if noun == RUN:
        return "A whole run is missing"
    if noun == SEALS and trace.absent:
        is_more = any(each.kind == MISSING for each in rest)
        return "A part of a run is missing" if is_more else "Seals are missing"
    if trace.absent:
        return f"{_some(trace.absent, noun)} {'is' if trace.absent == 1 else 'are'} missing"
    if trace.listing:
        return "Sealed records were changed or removed"
    if noun == SEALS:
        return "A seal does not hold"
    if trace.is_changed:
        is_replaced = any(each.trace.listing for each in rest)
        return f"{_some(1, noun)} was changed{'' if is_replaced else ' or added'}"
    return _OF_RECORDS[cause.kind].format(_some(1, noun) if noun else "Some records")


def _placed(cause: Remark, rest: list[Remark]) -> Remark:
    """Damage has no time or mission of its own, and lost seals only a rough one."""
    if cause.mission or not (cause.seconds is None or cause.noun == SEALS):
        return cause
    gaps = [each for each in rest if each.kind == MISSING]
    others = [each for each in rest if each.seconds is not None and cause.seconds is None]
    other = next(iter(gaps + others), cause)
    kept = {name: getattr(cause, name) for name in ("kind", "where", "text", "fields", "trace")}
    return replace(other, **kept, robot=cause.robot or other.robot)


def _consequences(
    remarks: list[Remark], unlisted: Mapping[tuple[str, str], int]
) -> list[Consequence]:
    alike: dict[tuple[str, str], list[Remark]] = defaultdict(list)
    others = []
    for remark in remarks:
        if _is_of_a_record(remark):
            alike[remark.noun, remark.kind].append(remark)
        else:
            others.append(Consequence(_sentence(remark.text), remark.trace.absent or 1, []))
    if more := others[_NAMED_PROBLEMS:]:
        text = f"{plural(len(more), 'more problem')} of these kinds"
        others[_NAMED_PROBLEMS:] = [Consequence(text, sum(each.records for each in more), [])]
    counts = Counter({key: len(own) for key, own in alike.items()}) + Counter(unlisted)
    for (noun, kind), count in counts.items():
        missions = dict.fromkeys(each.mission for each in alike[noun, kind] if each.mission)
        text = _OF_RECORDS[kind].format(_some(count, noun)) + " as a result"
        others.append(Consequence(text, count, [*missions][:_NAMED_MISSIONS]))
    return others


def _is_of_a_record(remark: Remark) -> bool:
    return bool(remark.noun) and remark.noun != SEALS and not remark.trace.absent


def _some(count: int, noun: str) -> str:
    if count == 1:
        return f"{'An' if noun[0] in 'aeiou' else 'A'} {noun}"
    return f"{count:,} {_PLURALS.get(noun, noun + 's')}"


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
