"""`shap-explainer score` for a table of past missions."""

import json
from argparse import Namespace
from collections import defaultdict

from ..answers.decision import FULL_AND_NEW, NOTHING
from ..errors import InputError, printable, quoted
from ..explainer import Explainer
from ..files.observed import Observed, read_observed, remarks
from ..planning.score import Replay, figures
from ..views.score import scored
from . import FINE
from .progress import Pace, progress_bar

_NO_OUTCOME = "the minutes must be above 0, and charge_used above 0 and at most 1"


def run(arguments: Namespace) -> int:
    explainer = Explainer.from_yaml(arguments.config)
    if arguments.target in explainer.spec.names:
        raise InputError(
            f"--target {quoted(arguments.target)} is a feature; name the observed minutes"
        )
    labels = [arguments.battery] if arguments.battery else []
    past = read_observed(
        arguments.missions,
        explainer.spec.units,
        arguments.target,
        labels,
        explainer.spec.by_name,
        with_charge=True,
        columns=arguments.column,
    )
    batteries, dropped = _replayed(explainer, past)
    if not batteries:
        why = f" (the first was dropped at {dropped[0]})" if dropped else ""
        raise InputError(f"{arguments.missions}: no row can be scored{why}; check --target")
    whole = figures(*batteries.values())
    each = {name: figures(own) | {"health": own.wear.health} for name, own in batteries.items()}
    if arguments.json:
        listed = [{"battery": name, **own} for name, own in each.items()]
        print(
            json.dumps(
                whole | {"batteries": listed, "dropped": dropped, "unobserved": past.unobserved}
            )
        )
    else:
        print(
            scored(explainer.info, whole, {printable(name, 60): own for name, own in each.items()})
        )
        for remark in remarks(dropped, past.unobserved):
            print(remark)
    return FINE


def _replayed(explainer: Explainer, past: Observed) -> tuple[dict[str, Replay], list[str]]:
    batteries: dict[str, Replay] = defaultdict(Replay)
    dropped, count = list(past.dropped), len(past.lines)
    names = past.labels[0] if past.labels else [""] * count
    minutes, charges = past.minutes_driven.tolist(), past.charge_used.tolist()
    with progress_bar(count, " missions") as bar:
        for rows in Pace().batches(count):
            results = explainer.explain_columns(
                past.columns[:, rows], NOTHING, FULL_AND_NEW, False, {}
            )
            for result, row in zip(results, range(rows.start, rows.stop)):
                if result.rejection or not (minutes[row] > 0 and 0 <= charges[row] <= 1):
                    why = result.reason if result.rejection else _NO_OUTCOME
                    dropped.append(f"{past.path}, row {past.lines[row]}: {why}")
                else:
                    batteries[names[row]].add(result, minutes[row], charges[row])
            bar.update(len(results))
    return batteries, dropped
