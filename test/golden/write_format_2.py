"""Writes format_2.mcap with the code of release 0.2.0. The models and missions are synthetic.

In a checkout of 8bdb701: PYTHONPATH=. python write_format_2.py
"""

import math
import random
from itertools import count, product
from pathlib import Path

import numpy as np

from rig.synthetic_bags import card, message_of, write_stock_mcap
from shap_explainer import Cause, Explainer, Explanation
from shap_explainer.answers.causes import Concern
from shap_explainer.answers.decision import Need
from shap_explainer.answers.features import Feature
from shap_explainer.answers.fields import explanation_fields
from shap_explainer.answers.spec import ModelSpec, Planning
from shap_explainer.formats.definitions import EXPLANATION, REQUEST, WEAR
from shap_explainer.formats.newest import (
    LOST,
    NEW,
    AnswerSummary,
    Event,
    Outcome,
    Wear,
    learn,
    wear_fields,
)

NAN, INF, HEADER = math.nan, math.inf, (1_800_000_000, 0, "")
runs, pick = count(1), random.Random(2).choice


def model(formula, unit="m/s", margin=5.0, reserve=0.0, speed="speed", name="x", **more):
    features = (
        Feature(name, "kg", -8.0, 128.0),
        Feature("speed", unit, -1.0, 8.0),
        Feature.of_categories("ground", ("road", "mud")),
    )
    rows = np.array([[-0.0, 1, 0], [2, 2, 1]])
    planning = Planning(speed, (name, "speed", "ground"), reserve)
    return Explainer(
        ModelSpec(
            "golden",
            features,
            "formula",
            formula.encode(),
            "marginal",
            rows,
            margin_minutes=margin,
            planning=planning,
            **more,
        )
    )


def wear_message(run, number, event, wear, **details):
    of_run = {"header": HEADER, "robot": "r", "run_id": run, "number": number, "sequence": 0}
    return message_of(WEAR, wear_fields(event, "model", wear, **details) | of_run)


class Run:
    """Answers that all follow from one state of wear."""

    def __init__(self, explainer, wear=NEW):
        self.explainer, self.wear, self.run, self.sequences = (
            explainer,
            wear,
            f"run {next(runs)}",
            count(1),
        )
        self.start = [card(explainer)] + [wear_message(self.run, 1, Event.START, wear)] * (
            wear != NEW
        )

    def ask(
        self,
        values,
        need=(0.0, 0.0),
        charge=1.0,
        doubts=(),
        names=None,
        mission_id="m",
        refusal=None,
        edit=None,
    ):
        """A request and its answer. `edit` changes them afterwards, as a forger would."""
        names, values = names or [*self.explainer.spec.names], [*map(float, values)]
        need, own = Need(*map(float, need)), 0.0 if doubts else float(charge)
        pack = self.wear.pack(float(charge), tuple(Concern(cause, "why") for cause in doubts))
        result = self.explainer.answer(names, values, need, mission_id, pack)
        if refusal:
            result = Explanation.rejected(
                self.explainer.info, Concern(refusal, "why"), mission_id, need, pack
            )
        asked = {"header": HEADER, "mission_id": mission_id, "names": names, "values": values}
        request = message_of(REQUEST, asked | need._asdict() | {"charge": own})
        of_run = {"header": HEADER, "recorded": True, "robot": "r", "run_id": self.run}
        of_run |= {"sequence": next(self.sequences), "wear_number": int(self.wear != NEW)}
        answer = message_of(EXPLANATION, explanation_fields(result) | of_run)
        if edit:
            edit(request, answer)
        return [request, answer]


def set_on(which, **fields):
    return lambda *messages: vars(messages[which]).update(fields)


def advised(name, value, unit):
    def edit(_, answer):
        answer.advice = [type(ADVICE)(name, value, unit, "")]

    return edit


ADVICE = Run(model("x")).ask([8, 1, 0], (9, 0))[1].advice[0]


def verdicts():
    """Powers of two keep the arithmetic exact, so that needs can lie right on each limit."""
    states = [
        NEW,
        LOST,
        Wear(0.5),
        Wear(0.5, weight=10.0),
        Wear(0.5, 0.125, 2.0, weight=10.25),
        Wear(2.0, 0.125, weight=11.0),
    ]
    models = [model("x - 4*(ground == 'mud')", margin=8.0), model("x", margin=NAN, reserve=0.25)]
    for explainer, wear in product(models, states):
        run = Run(explainer, wear)
        yield from run.start
        for x, charge in [
            *product((-9, -8, 0, 0.5, 128, 129), [1]),
            *product([64], (0, 0.125, 0.5, 1)),
        ]:
            _, answer = run.ask([x, 1, 0], charge=charge)
            for required in {
                0,
                0.5,
                answer.safe_minutes,
                answer.safe_minutes + 0.25,
                answer.available_minutes,
                answer.available_minutes + 0.25,
            }:
                yield from run.ask([x, 1, 0], (required, 0), charge)
        for doubt, required in product(
            (Cause.CHARGE_UNKNOWN, Cause.CHARGE_STALE), (1, 24, 32, 48, 64, 64.25)
        ):
            yield from run.ask([64, 1, 0], (required, 0), NAN, [doubt])
        yield from run.ask([64, 1, 0], (1, 0), 0.5, [Cause.EXAMPLE_MODEL])
        yield from run.ask([NAN, 1, 0])
    for unit in ("m/s", "mps", "km/h", "kmh", "K P H"):
        run = Run(model("x - 4*(ground == 'mud')", unit))
        yield from run.start
        for speed, need in product((-1, 0, 0.5, 2), ((0, 0.5), (3, 0), (3, 7000))):
            yield from run.ask([64, speed, 1], need)
    doubts = (
        Concern(Cause.FLAG_AVERAGED, ""),
        Concern(Cause.NO_RANGE, ""),
        Concern(Cause.AMBIGUOUS_MODEL, ""),
    )
    run = Run(model("x", speed="", doubts=doubts, options={"b": "1", "a": "2"}))
    yield from run.start
    for need in ((1, 0), (99, 0), (1, 10)):
        yield from run.ask([64, 1, 0], need)


def rejections():
    run, good = Run(model("sqrt(x)")), [64, 1, 0]
    yield from run.start
    for values in (
        [NAN, 1, 0],
        [1, INF, 0],
        [1, 1, 2],
        [1, 1, -1],
        [1, 1, 0.5],
        [1, 1],
        [-1, 1, 0],
    ):
        yield from run.ask(values)
        yield from run.ask(values, (-1, 0), 2)
        yield from run.ask(good, edit=set_on(0, values=np.array(values, float)))
        yield from run.ask(values, edit=set_on(0, values=np.array(good, float)))
    for bad in (-0.005, NAN, INF):
        for need in ((bad, 0), (0, bad), (bad, bad)):
            yield from run.ask(good, need)
            yield run.ask(
                good,
                edit=set_on(
                    1,
                    required_minutes=float(need[0]),
                    distance_m=float(need[1]),
                    needed_minutes=need[0] + need[1] / 60,
                ),
            )[1]
    for charge in (-0.005, 1.005, NAN):
        yield from run.ask(good, (-1, 0), charge)
    yield from run.ask(good, charge=2, doubts=[Cause.CHARGE_STALE], edit=set_on(0, charge=2.0))
    for length in (256, 257):
        yield from run.ask(good, mission_id="i" * length)
    for extra in (1997, 1998):
        yield from run.ask(good + [0] * extra, names=["x", "speed", "ground"] + ["z"] * extra)
    for names in (["x", "x", "speed", "ground"], ["x", "speed"], ["ground", "speed", "x"]):
        yield from run.ask([1, 1, 0, 0][: len(names)], names=names)
    for cause, names in product(
        (Cause.NO_READING, Cause.OVERLOADED, Cause.SHUTTING_DOWN, Cause.UNREADABLE),
        (None, ["x", "y", "z"], ["x"]),
    ):
        yield from run.ask(good, names=names, refusal=cause)
    for causes in ([], [1], [101, 100], [1, 101], [100, 101]):
        yield run.ask([NAN, 1, 0], edit=set_on(1, causes=np.array(causes, np.uint8)))[1]
    for field in ("charge", "distance_m", "required_minutes"):
        yield from run.ask(good, edit=set_on(0, **{field: 0.5}))


def bad_advice():
    """Each is unsound, so that it fails whether the audit repeats the search or only tries it."""
    run = Run(model("x - 4*(ground == 'mud')", margin=0.0))
    yield from run.start
    for advice in [
        ("x", 31.0, "kg"),
        ("x", 129.0, "kg"),
        ("x", 64.0, "g"),
        ("y", 64.0, "kg"),
        ("charge", 0.55, ""),
        ("charge", 1.5, ""),
        ("charge", 1.0, "%"),
        ("speed", -0.5, "m/s"),
        ("ground", 0.5, ""),
    ]:
        yield from run.ask([30, 1, 1], (14, 30), 0.5, edit=advised(*advice))
    yield from run.ask([64, 1, 0], (1, 0), edit=advised("charge", 1.0, ""))
    yield from run.ask([64, 1, 0], (63, 0), 0.5, edit=advised("charge", 0.9, ""))
    run = Run(model("charge", name="charge"))
    yield from run.start
    yield from run.ask([30, 1, 1], (15, 0), 0.5)


def step(before, after, event, edit=(), **details):
    """A run of two messages. With no `before`, it has only the second."""
    run = f"run {next(runs)}"
    message = wear_message(run, 2, event, after, **details)
    vars(message).update(edit)
    return [wear_message(run, 1, Event.START, before), message] if before else [message]


def outcome_step(wear, ratio, used=0.5, edit=(), is_known=True, minutes=None, **answer):
    answered = AnswerSummary("", 0, "model", 0, 1, wear.health, 64.0, 8.0)._replace(**answer)
    outcome = Outcome("m", 64 * ratio * used if minutes is None else minutes, used)
    lesson, after = learn(wear, "model", answered, outcome)
    details = outcome._asdict() | answered._asdict() | {"lesson": int(lesson)}
    return step(wear if is_known else None, after, Event.OUTCOME, edit, **details)


def learning():
    choices = {
        "level": (0.5, 1.0, 2.0),
        "scatter": (0.004, 0.03125, 0.125),
        "stretch": (1.5, 2.0, 20.0),
        "trend": (0.0, 0.6, -2.0),
        "weight": (0.0, 0.25, 2.0, 2.05, 9.0, 9.25, 100.0),
        "level_weight": (0.0, 8.0, 100.0),
        "suspect_weight": (0.0, 0.0, 0.5, -0.5, 0.55, -0.55, 1.0, -1.0, 1.5, 1.55, -1.25, 2.25),
        "suspect_level": (0.25, 1.0, 3.0),
        "short_share": (0.0, 0.5),
        "outcomes": (0, 7),
        "is_lost": (False, True),
    }
    for _ in range(700):
        wear = Wear(**{name: pick(values) for name, values in choices.items()})
        error = pick((0, 1, -1, -1.5, -2, -2.05, 3, -3, 3.1, -3.1, 6, -6)) * wear.scatter
        yield from outcome_step(wear, wear.level * (1 + error), pick((0.0625, 0.125, 0.5, 1.0)))
    yield from outcome_step(Wear(scatter=0.03125, stretch=20.0), 0.25)
    yield from step(NEW, NEW, Event.START, lesson=10)
    for ratio in (1e-6, 1.02e-6, 5, 5.1, 0.875, 0.87):
        yield from outcome_step(NEW, ratio)
    yield from outcome_step(NEW, 1e-4, margin_minutes=99.0)
    for used in (0.0, 0.005, 1.0, 1.005, NAN):
        yield from outcome_step(NEW, 1, used, minutes=0.3)
    for minutes in (0.0, 0.005, INF, NAN):
        yield from outcome_step(NEW, 1, minutes=minutes)
    for answer in (
        {"status": 1},
        {"status": 2},
        {"predicted_minutes": 0.0},
        {"predicted_minutes": 0.005},
        {"answer_model_id": "other"},
    ):
        yield from outcome_step(NEW, 1, **answer)
    for edit in ({}, {"lesson": 1}, {"lesson": 4}, {"lesson": 10}, {"event": 5}, {"health": 0.1}):
        yield from outcome_step(NEW, 0.95, edit=edit)
        yield from outcome_step(NEW, 0.95, edit=edit, is_known=False)
    worn = Wear(0.5, 0.125, 3.0, 0.5, 12.0, 4.0, 0.5, 0.75, 0.25, 12, True)
    for lesson in (1, 2, 3):
        yield from step(worn, worn, Event.OUTCOME, lesson=lesson)
    yield wear_message("earlier", 1, Event.START, worn)
    for run, wear in (("goes on", worn), ("jumps", NEW)):
        yield wear_message(run, 1, Event.START, wear, earlier_run_id="earlier", earlier_number=1)
    for rescale in (1.0, 1.5, NAN):
        for before in (worn, None):
            yield from step(before, worn.for_new_model(rescale), Event.NEW_MODEL, rescale=rescale)
    for event, after in product((Event.RESET, Event.LOST, Event.START), (NEW, LOST, worn)):
        yield from step(worn, after, event)
    for field, value in product(
        ("level", "scatter", "weight", "level_weight", "trend"),
        (-0.005, 0.0, 1e-100, 1.02e-100, 0.99e100, 1e100, -1e100, NAN),
    ):
        yield from step(None, NEW._replace(**{field: value}), Event.START)


write_stock_mcap(
    Path(__file__).with_name("format_2.mcap"),
    [*verdicts(), *rejections(), *bad_advice(), *learning()],
)
