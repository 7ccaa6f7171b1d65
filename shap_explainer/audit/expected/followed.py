"""What the fields of a change of verdict, a warning and a debrief must be. Their words are free."""

import math
from collections.abc import Iterator
from typing import Any

from ...codes import Ending, Match, Verdict
from ...formats.definitions import Fields
from ...rules.debrief import MINUTES, MOST_MEASURED, Comparison, comparison_of
from ...rules.legs import MOST_LEGS, MOST_STRETCHES
from ...rules.verdict import BatteryEstimate, Rules, likely_charge_at_end, spare_charge
from ...spec.features import is_code
from ..differences import Difference
from ..record_types import is_warning

# A plan's row may be cut in two and have a wait, and each driven stretch cuts one more.
MOST_PIECES = 3 * (MOST_LEGS + MOST_STRETCHES) + 1_000
_HALF_A_STEP = 0.075  # of the coarsest gauge and its jitter: the charge may be so far above it


def progress_faults(progress: Any) -> Iterator[Difference]:
    """Those that show without a model. A message with no fault has just one `rest`."""
    yield from _faults_of_amounts(progress, "driven_m")
    is_news = progress.earlier_verdict != progress.verdict or is_warning(progress)
    if not is_news or progress.earlier_verdict > Verdict.SHORT:
        yield "earlier_verdict", progress.earlier_verdict, "another of VERDICT_*"
    yield from _faults_of_the_answer(progress)
    if len(progress.rest) != 1:
        yield "rest", f"{len(progress.rest):,} answers", "one"
        return
    reading, charge = progress.charge, progress.rest[0].charge
    most = reading + (_HALF_A_STEP if progress.format_version > 3 else 0.0)
    if not ((charge <= most and reading <= 1) or (math.isnan(charge) and math.isnan(reading))):
        yield "charge", reading, f"a reading that allows for rest.charge, which is {charge}"


def expected_rest(progress: Any) -> Fields:
    """What its `rest` has beyond any answer's fields."""
    same = ("mission_id", "robot", "run_id", "format_version")
    return {name: getattr(progress, name) for name in same} | {
        "sequence": 0,
        "drain": BatteryEstimate().draining(progress.drain).drain,
    }


def expected_progress(progress: Any) -> tuple[Fields, Fields]:
    """The fields that follow exactly from a sound `rest`, and those that rounding may blur."""
    (rest,) = progress.rest
    minutes = rest.predicted_minutes, rest.safe_minutes, rest.needed_minutes, rest.margin_minutes
    is_enough = rest.verdict == Verdict.ENOUGH
    exact = {
        "verdict": rest.verdict,
        "causes": dict.fromkeys(rest.causes.tolist(), True),
        "remaining_minutes": rest.needed_minutes,
        "reach_m": rest.reach_m,
        "cut_out": rest.cut_out,
        "spare_charge": spare_charge(*minutes, BatteryEstimate(health=rest.health))
        if is_enough
        else 0.0,
    }
    metres = sum(leg.distance_m for leg in rest.legs) if rest.legs else math.nan
    return exact, {
        "remaining_m": metres,
        "charge_at_end": likely_charge_at_end(rest.charge, rest.charge_at_end, progress.drain),
    }


def debrief_faults(debrief: Any) -> Iterator[Difference]:
    """Those that show without a model."""
    yield from _faults_of_amounts(debrief, "minutes", "driven_m")
    yield from _faults_of_the_answer(debrief)
    if debrief.ending > (Ending.OTHER_MISSION if debrief.format_version == 3 else max(Ending)):
        yield "ending", debrief.ending, "one of ENDING_*"
    if not 0 <= debrief.covered <= 1:
        yield "covered", debrief.covered, "a share from 0 to 1"
    if not 0 < debrief.health <= 1:
        yield "health", debrief.health, "a share above 0 and at most 1"
    if debrief.actual_use < 0 or debrief.actual_use > 1:
        yield "actual_use", debrief.actual_use, "a share from 0 to 1, or NaN"
    if len(debrief.names) > MOST_MEASURED + 3:
        yield "names", f"{len(debrief.names):,} names", f"at most {MOST_MEASURED + 3}"
    elif len(debrief.shares) != len(debrief.names):
        yield "shares", f"{len(debrief.shares):,} numbers", "one for each name"


def playable_comparison(rules: Rules, debrief: Any) -> Comparison | str:
    """As `comparison_of`, but only of tables that the model can be given."""
    if len(debrief.planned) > MOST_PIECES * (len(rules.names) - MINUTES):
        return f"at most {MOST_PIECES:,} rows in each table"
    found = comparison_of(rules, debrief)
    if isinstance(found, str):
        return found
    for index, count in rules.category_counts.items():
        if not all(is_code(table[index], count).all() for table in (found.planned, found.driven)):
            return "the index of one of its words for each category"
    return found


def planned_use(needed_minutes: float, predicted_minutes: float, health: float) -> float:
    """Of a mission whose first answer has these, and is within range."""
    when_full = predicted_minutes * health
    return needed_minutes / when_full if when_full > 0 else math.inf


def outcome_faults(debrief: Any, wear: Any, most_cost: float) -> Iterator[Difference]:
    """Of the Wear message that a debrief names. The node may credit less, and never more."""
    if (match := wear.match) == Match.NOT_FOLLOWED:
        yield "wear_number", debrief.wear_number, "that of a followed mission's outcome"
        return
    for name in ("answer_run_id", "answer_sequence", "mission_id", "minutes"):
        if getattr(debrief, name) != getattr(wear, name):
            yield name, getattr(debrief, name), f"{getattr(wear, name)}, as in its wear message"
    if (debrief.ending == Ending.STRANDED) != (match == Match.STRANDED):
        yield "ending", debrief.ending, "ENDING_STRANDED just when its outcome has MATCH_STRANDED"
    if wear.driven_cost > most_cost:
        yield "wear.driven_cost", wear.driven_cost, f"at most {most_cost}, by the driven table"
    used = wear.charge_used
    if not (used == debrief.actual_use or (used < debrief.actual_use and match != Match.SURE)):
        least = "" if match == Match.SURE else "at least "
        yield "actual_use", debrief.actual_use, f"{least}{used}, as in its wear message"


def _faults_of_amounts(record: Any, *names: str) -> Iterator[Difference]:
    for name in names:
        if not 0 <= getattr(record, name) < math.inf:
            yield name, getattr(record, name), "a finite number of at least 0"


def _faults_of_the_answer(record: Any) -> Iterator[Difference]:
    last = record.sequence if record.answer_run_id == record.run_id else math.inf
    if not 0 < record.answer_sequence <= last:
        yield "answer_sequence", record.answer_sequence, "that of an answer before it"
