"""Brings the wear.json of earlier releases up to date."""

from typing import Any

from ...battery.conformal import Conformal
from ...battery.level import GAUGE_STEP, Hypothesis
from ...battery.wear import NEW, PLAN_AIM, Wear


def with_packs(old: dict[str, Any]) -> dict[str, Any]:
    """From release 0.2.0, which knew one pack."""
    examples = [[*each, 0.0, old["model_id"]] for each in old["examples"]]
    packs = {"": [old["wear"], old["run_id"], old["number"], None]}
    return {"model_id": old["model_id"], "pack": "", "packs": packs, "examples": examples}


def with_filters(old: dict[str, Any]) -> dict[str, Any]:
    """From release 0.3.0, which kept running means."""
    packs = {name: [_filter(wear)._asdict(), *rest] for name, (wear, *rest) in old["packs"].items()}
    return old | {"packs": packs}


def _filter(old: dict[str, Any]) -> Wear:
    """The state that gives the same health and margins. The numbers are that release's."""
    level, suspect, spread = old["level"], old["suspect_level"], old["stretch"] * old["scatter"]
    health, usual_use = min(level, 1.0), old.get("usual_pool", 1.0)
    least_fall = max(2 * spread, 0.22) if old["weight"] > 10 and old["level_weight"] else 0.0
    if old["suspect_weight"] < 0 and 0.25 < suspect / level < 1 - least_fall:
        hypotheses = [Hypothesis.at(level, 0.75), Hypothesis.at(suspect, 0.25)]
        cautious, least_margin = suspect, spread
    else:
        hypotheses = [Hypothesis.at(level)]
        cautious, least_margin = level, max(old["scatter"], GAUGE_STEP / usual_use)
    safe = max(min(cautious * (1 - spread), health * (1 - least_margin)), cautious / 100)
    plan_margin = old.get("plan_stretch", 0.0) * old.get("plan_scatter", 0.0)
    return Wear(**{name: old[name] for name in old.keys() & Wear._fields})._replace(
        hypotheses=tuple(hypotheses),
        plan_errors=Conformal(PLAN_AIM, (plan_margin,)),
        scatter=(cautious / safe - 1) / NEW.errors.bound(1.0),
        usual_use=usual_use,
    )
