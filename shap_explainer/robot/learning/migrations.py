"""Brings the wear.json of earlier releases up to date."""

from typing import Any

from ...battery.conformal import WINDOW, Conformal
from ...battery.level import GAUGE_STEP, MOST_LEVEL, Hypothesis
from ...battery.wear import Wear

_MOST_SPREAD = 0.9  # of the level; earlier margins could exceed all of it
_SUSPECT = 0.25  # the probability that a low outcome which awaited another was a weaker pack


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
    """The state that has the same health, and errors that give the same margins."""
    level, suspect, usual_use = old["level"], old["suspect_level"], old.get("usual_pool", 1.0)
    spread = min(max(old["stretch"] * old["scatter"], GAUGE_STEP / usual_use), _MOST_SPREAD)
    scatter = spread / (1 - spread) / Conformal.of((), 1.0).bound
    hypotheses = [Hypothesis.at(level)]
    if old["suspect_weight"] < 0 and suspect > level / MOST_LEVEL:
        weaker = suspect * (1 - spread) * (1 + scatter)
        hypotheses = [Hypothesis.at(level, 1 - _SUSPECT), Hypothesis.at(weaker, _SUSPECT)]

    plans = min(round(old.get("plan_weight", 0)), WINDOW)
    plan_margin = old.get("plan_stretch", 0.0) * old.get("plan_scatter", 0.0)
    plan_error = plan_margin / Conformal.of([1.0] * plans, 1.0).bound
    return Wear(**{name: old[name] for name in old.keys() & Wear._fields})._replace(
        hypotheses=tuple(hypotheses),
        errors=Conformal.of((), scatter),
        plan_errors=Conformal.of([plan_error] * plans, plan_error),
        scatter=scatter,
        usual_use=usual_use,
    )
