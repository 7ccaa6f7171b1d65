"""The verdict for the legs that are left, and its words."""

import math
from typing import NamedTuple

from ..answers import wording
from ..answers.decision import NOTHING
from ..answers.explanation import Advice, Explanation
from ..answers.fields import advice_fields
from ..codes import TURN_BACK, Cause, Concern, Verdict
from ..errors import printable
from ..explainer import Explainer
from ..formats.messages import ProgressBody
from ..rules.verdict import BatteryEstimate, likely_charge_at_end
from .homing import Homing
from .mission import Mission
from .plan import approves

STUCK = Concern(
    Cause.GAUGE_STUCK,
    "gauge stuck: the charge does not fall while the robot drives; check the driver",
)
_PAST = Concern(
    Cause.PAST_THE_ROUTE,
    "past the route: the robot has driven far more than was planned; ask again with the same "
    "mission_id and what is left",
)
_RANK = {Verdict.SHORT: 1, Verdict.MARGINAL: 2, Verdict.ENOUGH: 3}
_HYSTERESIS = 0.03  # of what the rest uses, beside a step of the gauge
_NOTABLE_DRAIN = 1.05


class Outlook(NamedTuple):
    rest: Explanation
    verdict: Verdict  # that of `rest`, or a worse one that is held
    advice: list[Advice]
    drain: float

    @property
    def spare_charge(self) -> float:
        return self.rest.spare_charge if self.verdict is Verdict.ENOUGH else 0.0


def battery_on(
    mission: Mission, pack: BatteryEstimate, odometry_doubts: tuple[Concern, ...]
) -> BatteryEstimate:
    """With what the mission shows of the charge, and before its drain."""
    pack, gauge = mission.known_battery(pack), mission.gauge
    return pack._replace(
        charge=gauge.charge(pack.charge, mission.drain),
        doubts=pack.doubts + odometry_doubts + (STUCK,) * gauge.is_stuck,
        unplanned=mission.plan.job.unplanned,
    )


def outlook_of(
    explainer: Explainer,
    mission: Mission,
    pack: BatteryEstimate,
    odometry_doubts: tuple[Concern, ...],
) -> Outlook:
    """A verdict gets worse at once, and better only if it would hold on a little less charge."""
    gauge, legs, drain = mission.gauge, mission.rest(), mission.drain
    pack = battery_on(mission, pack, odometry_doubts)
    if mission.tracker.is_far_past(mission.plan):
        pack = pack._replace(doubts=(*pack.doubts, _PAST))

    def judged(less: float) -> Explanation:
        own = pack._replace(charge=max(pack.charge - less, 0.0)).draining(drain)
        return explainer.answer((), (), NOTHING, mission.mission_id, own, legs)

    rest, held = judged(0.0), Verdict(mission.held)
    rank, held_rank = _RANK.get(rest.verdict, 0), _RANK.get(held, math.inf)
    held_rank = math.inf if mission.has_eased else held_rank
    if not rank or (rest.verdict is Verdict.ENOUGH and rank <= held_rank):
        return Outlook(rest, rest.verdict, [], drain)
    use = min(rest.charge - rest.charge_at_end, 1.0)
    poorer = judged(gauge.step + gauge.jitter + _HYSTERESIS * use)
    verdict = rest.verdict
    if rank > held_rank and poorer.verdict is not verdict:
        is_better = _RANK.get(poorer.verdict, 0) > held_rank
        is_change = is_better or mission.verdict != held  # whose record must bear it out
        rest, verdict = (poorer, poorer.verdict) if is_change else (rest, held)
    # Advice that only just suffices would leave the verdict where it is.
    advice = [*({each.name: each for each in rest.advice + poorer.advice}).values()]
    # On the way, the speed is the easiest to change and the charge the hardest.
    advice.sort(
        key=lambda each: (each.name != explainer.info.planning.speed, each.name == "charge")
    )
    return Outlook(rest, verdict, [] if verdict is Verdict.ENOUGH else advice, drain)


def note_verdict(mission: Mission, outlook: Outlook) -> None:
    mission.verdict = int(outlook.verdict)
    if outlook.verdict in _RANK:
        mission.held, mission.has_eased = mission.verdict, False
    is_held = outlook.verdict is not outlook.rest.verdict
    mission.is_approved = approves(outlook.rest) and not is_held


def warning_of(outlook: Outlook, homing: Homing) -> str:
    """A sound mission whose end is not known is most often a round trip, and gets none."""
    return homing.advice if homing.is_placed or outlook.verdict is not Verdict.ENOUGH else ""


def progress_fields(
    mission: Mission, outlook: Outlook, homing: Homing, reading: float
) -> ProgressBody:
    """Call it before `note_verdict`, while `mission.verdict` is still the earlier one."""
    rest, verdict, advice, drain = outlook
    if homing.is_away:  # there is no charger, and nowhere to leave a load
        advice = [each for each in advice if each.name == rest.model.planning.speed]
    if warning := warning_of(outlook, homing):
        advice = [*advice, Advice(TURN_BACK, homing.within_m, "m", warning)]
    answer, health = mission.plan.job.answer, mission.first.job.answer.answer_health
    remaining_m = rest.route.metres if rest.route else math.nan
    at_end = likely_charge_at_end(rest.charge, rest.charge_at_end, drain)
    return {
        "mission_id": mission.mission_id,
        "summary": _summary(outlook._replace(advice=advice), remaining_m, at_end),
        "leg": mission.plan.leg_at(mission.position),
        "verdict": int(verdict),
        "causes": [*map(int, rest.causes)],
        "driven_m": mission.driven_m,
        "remaining_m": remaining_m,
        "remaining_minutes": rest.needed_minutes,
        "charge": reading,
        "planned_charge": mission.gauge.start - mission.planned_cost / health,
        "charge_at_end": at_end,
        "reach_m": rest.reach_m,
        "advice": [advice_fields(each) for each in advice],
        "reason": rest.reason,
        "drain": drain,
        "spare_charge": outlook.spare_charge,
        "cut_out": rest.cut_out,
        "answer_run_id": answer.answer_run_id,
        "answer_sequence": answer.answer_sequence,
        "earlier_verdict": mission.verdict,
        "home_m": homing.metres,
        "home_use": homing.use,
        "turn_back_m": homing.within_m,
        "turn_back_minutes": homing.within_minutes,
        "turn": int(homing.turn),
    }


def _summary(outlook: Outlook, metres: float, at_end: float) -> str:
    rest, verdict, advice, drain = outlook
    left = f"{metres:,.0f} m" if metres > 0 else f"{wording.minutes(rest.needed_minutes)} min"
    about = wording.obstacle(rest.decision.outside, rest.decision.concerns)
    opening = f"{verdict.name} ({about})" if about else verdict.name
    parts = [f"{opening} with {left} to go"]
    if drain >= _NOTABLE_DRAIN:
        parts.append(f"using {drain - 1:.0%} more than planned")
    if not math.isnan(at_end):
        parts.append(f"ends at {at_end:.0%}" if at_end >= 0 else "runs out on the way")
    warning = [each.text for each in advice if each.name == TURN_BACK]
    other = [each.text for each in advice[:1] if each.name != TURN_BACK]
    fits = len("; ".join(parts + other + warning)) <= wording.SUMMARY_LENGTH
    parts += other + warning if fits else warning or other
    return printable("; ".join(parts), wording.SUMMARY_LENGTH)
