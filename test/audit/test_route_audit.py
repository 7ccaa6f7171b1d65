"""The audit recomputes a route from the bag alone."""

import copy
import math
from collections import Counter

import numpy as np
import pytest

from rig.desk import Desk
from rig.model_files import (
    BACKGROUND,
    NAMES,
    battery,
    example_with,
    write_model,
    write_terrain_model,
)
from rig.synthetic_bags import (
    audited_missions,
    card,
    exchanges,
    message_of,
    records_in,
    write_like_the_node,
    write_stock_mcap,
)
from shap_explainer import Cause, Explainer, Verdict
from shap_explainer.answers.fields import explanation_fields
from shap_explainer.audit.auditor import auditing
from shap_explainer.audit.checks.routes import of_route
from shap_explainer.codes import Concern
from shap_explainer.formats.decoding import decode
from shap_explainer.formats.definitions import CARD, EXPLANATION, REQUEST, VERSION
from shap_explainer.rules.legs import MOST_LEGS, MOST_STRETCHES, Leg
from shap_explainer.rules.verdict import BatteryEstimate

OUT = Leg("out", ["load", "slope"], [8.1, 5.0], 3000.0, 0.0, 5.0)
BACK = Leg("back", ["load", "slope"], [0.0, -5.0], 3000.0)
HILL = Leg("hill", ["load"], [2.0], points=[(0, 0, 1), (100, 0, 9), (200, 0, 12), (300, 0, 2)])
WAIT = Leg("door", wait_minutes=3.0)


def trees(folder):
    xgboost = pytest.importorskip("xgboost")
    model = xgboost.XGBRegressor(n_estimators=20, max_depth=3).fit(BACKGROUND, battery(BACKGROUND))
    model.save_model(folder / "trees.json")
    planning = {"speed": "speed", "slope": "slope", "adjustable": ["load"], "idle_minutes": 300}
    ranges = zip(NAMES, ["kg", "m/s", "C", "%"], [0, 0.2, -5, -15], [10, 2, 40, 15])
    features = {name: {"unit": unit, "min": low, "max": high} for name, unit, low, high in ranges}
    model = {"xgboost": "trees.json", "inputs": NAMES}
    return write_model(folder, model, BACKGROUND[:20], NAMES, features=features, planning=planning)


MODELS = {
    "shipped": example_with,
    "no idle minutes": lambda folder: example_with(folder, "idle_minutes: 400", "reserve: 0.1"),
    "descents and a region": lambda folder: example_with(
        folder,
        '"%", min: 0, ',
        '"%", min: -15, ',
        extra="region:\n- {weights: {load: 1, slope: 0.68}, max: 14}\n",
    ),
    "undefined when hot": lambda folder: example_with(
        folder, "160 - ", "160 + sqrt(42 - temperature) - "
    ),
    "categories": write_terrain_model,
    "trees": trees,
}


def random_leg(random, spec):
    def value(feature):
        if feature.categories:
            return float(random.integers(len(feature.categories)))
        if random.random() < 0.04:
            return feature.max * random.choice([1.1, 8.0, -1.0])
        return random.uniform(-8 if feature.name == "slope" else feature.min, feature.max * 0.8)

    own = {each.name: value(each) for each in spec.features if random.random() < 0.5}
    leg = Leg(random.choice(["", "out", "é"]).item(), [*own], [*own.values()])
    wait, kind = random.uniform(0, 30), random.integers(5 if spec.planning.speed else 2)
    if kind == 0:
        return leg._replace(wait_minutes=wait)
    leg = leg._replace(wait_minutes=wait * (random.random() < 0.3))
    if kind == 1:
        return leg._replace(required_minutes=random.uniform(0, 30))
    if kind == 2:
        steps = random.uniform([20, -20, -2], [200, 20, 2], (random.integers(2, 9), 3))
        return leg._replace(points=steps.cumsum(axis=0), required_minutes=float(random.integers(2)))
    return leg._replace(distance_m=random.uniform(1, 1500))


def assert_all_verified(robot, folder, elsewhere):
    """From the node's bag, and from a stock recorder's, which has no requests."""
    robot.responder.close()
    count = sum(each.__msgtype__ == EXPLANATION for each in robot.published)
    heard = [each for each in records_in(folder) if each[0] in (CARD, EXPLANATION)]
    stock = write_stock_mcap(elsewhere / "stock.mcap", heard)
    for paths in ([folder], [stock], [folder, stock]):
        findings, missions = audited_missions(*paths)
        assert [fault for *_, fault in missions if fault] == []
        assert (len(missions), findings.problems) == (count, [])


@pytest.mark.parametrize("model", MODELS)
def test_no_honest_route_fails(desk, tmp_path, tmp_path_factory, model):
    other, random = tmp_path_factory.mktemp("other"), np.random.default_rng(1)
    explainer = Explainer.from_yaml(MODELS[model](other))
    robot, answers = desk(explainer), []
    for number in range(150):
        legs = [random_leg(random, explainer.spec) for _ in range(random.integers(1, 6))]
        charge = random.choice([-1, 0, 1, random.random(), random.random(), random.random()])
        if number == 75:
            robot.hear(math.nan)
        answers.append(robot.ask(charge=float(charge), legs=legs, terrain=1.0))
    assert {answer.verdict for answer in answers} == {*Verdict}
    assert any(item.name != "charge" for answer in answers for item in answer.advice)
    assert model == "trees" or any(Cause.NO_MINUTES in answer.causes for answer in answers)
    assert any(math.isnan(answer.charge) for answer in answers)
    assert_all_verified(robot, tmp_path, other)


def test_routes_on_a_worn_a_dead_and_a_forgotten_battery_pass(
    desk, state_dir, tmp_path, tmp_path_factory
):
    def ask_all():
        routes = [(OUT, BACK), (WAIT,), (HILL, WAIT)]
        return [robot.ask(charge=charge, legs=legs) for legs in routes for charge in (0.0, 0.9)]

    robot = desk(state_dir=state_dir)
    for _ in range(4):
        robot.drive(0.8, 0.0, legs=(OUT, WAIT, BACK))
        robot.drive(0.8)
    assert ask_all()[0].health < 1
    assert_all_verified(robot, tmp_path, tmp_path_factory.mktemp("other"))
    for file in state_dir.rglob("*.json"):
        file.write_text("{")
    robot = desk(state_dir=state_dir)
    assert Cause.WEAR_LOST in ask_all()[0].causes
    robot.responder.close()
    assert [fault for *_, fault in audited_missions(tmp_path)[1]] == [None] * 20


@pytest.mark.parametrize("health", [0.0, 1e-300])
def test_a_route_with_no_health_is_recomputed(example, health):

    estimate, run = (
        BatteryEstimate(0.8, health),
        {"header": (0, 0, ""), "recorded": True, "run_id": "a"},
    )
    run |= {"sequence": 1, "robot": "r1", "wear_number": 0}
    result = example.answer(
        ["speed", "temperature"], [1.6, 4], estimate=estimate, legs=[OUT, WAIT, BACK]
    )
    answer = message_of(EXPLANATION, explanation_fields(result) | run)
    assert answer.verdict == Verdict.SHORT
    assert of_route(example, answer, None) == []


REJECTED = [
    (Cause.PAST_LIMIT, {"legs": [WAIT] * (MOST_LEGS + 1)}),
    (Cause.PAST_LIMIT, {"legs": [OUT._replace(name="x" * 257)]}),
    (Cause.PAST_LIMIT, {"legs": [OUT], "mission_id": "x" * 257}),
    (Cause.PAST_LIMIT, {"legs": [Leg(stretch_m=[1.0] * (MOST_STRETCHES + 1))]}),
    (Cause.BAD_PATH, {"legs": [Leg(points=np.ones((200_001, 3)))]}),
    (Cause.BAD_PATH, {"legs": [HILL, Leg(points=[(0, 0, 0), (math.nan, 0, 0)])]}),
    (Cause.BAD_PATH, {"legs": [HILL._replace(distance_m=5.0)]}),
    (Cause.BAD_PATH, {"legs": [Leg(points=[(1, 1, 1)])], "mission_id": "x" * 257}),
    (Cause.BAD_LEG, {"legs": [OUT, Leg()]}),
    (Cause.BAD_LEG, {"legs": [OUT._replace(wait_minutes=-1.0)]}),
    (Cause.BAD_LEG, {"legs": [OUT._replace(names=["Load", "slope"])]}),
    (Cause.BAD_LEG, {"legs": [Leg(stretch_m=[1.0])]}),
    (Cause.NEED_BESIDE_LEGS, {"legs": [OUT], "distance_m": 5.0}),
    (Cause.NEED_BESIDE_LEGS, {"legs": [OUT], "required_minutes": math.nan}),
    (Cause.UNEVEN_ARRAYS, {"legs": [OUT._replace(values=[1.0])]}),
    (Cause.FEATURE_REPEATED, {"legs": [OUT._replace(names=["load", "load"])]}),
    (Cause.FEATURE_MISSING, {"legs": [OUT], "speed": None}),
    (Cause.NO_READING, {"legs": [OUT], "temperature": None}),
    (Cause.VALUE_NOT_FINITE, {"legs": [OUT._replace(values=[math.inf, 0.0])]}),
    (Cause.RESULT_NOT_FINITE, {"legs": [BACK, OUT._replace(values=[1e200, 1e200])]}),
    (Cause.BAD_REQUIRED_MINUTES, {"legs": [OUT._replace(required_minutes=math.inf)]}),
    (Cause.BAD_DISTANCE, {"legs": [OUT._replace(distance_m=-1.0)]}),
    (Cause.NO_SPEED, {"legs": [WAIT, OUT], "speed": 0.0}),
    (Cause.BAD_CHARGE, {"legs": [OUT], "charge": 80.0}),
]


def test_every_rejection_of_a_route_passes(desk, tmp_path, tmp_path_factory):
    robot = desk(sensed=["temperature"])
    assert [robot.ask(**asked).causes.tolist() for _, asked in REJECTED] == [
        [cause] for cause, _ in REJECTED
    ]
    for cause in (Cause.OVERLOADED, Cause.SHUTTING_DOWN):
        robot.responder.answer(robot.request(legs=[OUT, HILL]), Concern(cause, "later"))
    assert_all_verified(robot, tmp_path, tmp_path_factory.mktemp("other"))


@pytest.mark.parametrize("amount", [5e-324, 1e-300, 1e300, 1.7e308])
def test_amounts_at_the_ends_of_the_numbers_pass(desk, tmp_path, tmp_path_factory, amount):
    robot = desk()
    for field in ("distance_m", "required_minutes", "wait_minutes"):
        leg = Leg(**{field: amount})
        for legs in ([leg], [leg, leg, OUT]):
            robot.ask(charge=0.8, legs=legs)
    robot.ask(charge=0.8, legs=[Leg(stretch_m=[amount] * 2, stretch_slopes=[1.0, 2.0])])
    robot.ask(charge=0.8, legs=[Leg(stretch_m=[1.0] * 2, stretch_slopes=[amount, -amount])])
    robot.ask(charge=0.8, legs=[OUT], speed=amount)
    assert_all_verified(robot, tmp_path, tmp_path_factory.mktemp("other"))


@pytest.fixture
def pair(tmp_path_factory, example):
    """A SHORT route with every kind of leg: its recorded request, and its answer."""

    robot = Desk(example, folder := tmp_path_factory.mktemp("node"))
    legs = [
        OUT,
        WAIT,
        HILL._replace(required_minutes=1.0),
        BACK._replace(values=[0.0, 1.0], distance_m=2500.0),
    ]
    answer = robot.ask(charge=0.75, legs=legs, load=3.0, slope=2.0)
    robot.responder.close()
    assert answer.verdict == Verdict.SHORT and len(answer.advice) > 1
    (request,) = [
        decode(data, kind, VERSION) for kind, data in records_in(folder) if kind == REQUEST
    ]
    return request, answer


def edits(message, path=()):
    """The path of each field, down to single numbers, with each other value to try."""
    for name, value in (
        vars(message).items() if hasattr(message, "__dict__") else enumerate(message)
    ):
        here = (*path, name)
        if isinstance(name, str) and (name.isupper() or name.startswith("_")):
            continue
        if isinstance(value, list | np.ndarray):
            if len(value):
                yield from ((here, other) for other in (value[1:], value[:-1], value[:0]))
                yield (
                    here,
                    [*value, value[-1]] if isinstance(value, list) else np.r_[value, value[-1:]],
                )
            yield from edits(value if isinstance(value, list) else value.tolist(), here)
        elif isinstance(value, float):
            others = (value + 1e-4 * (abs(value) or 1), math.nan, math.inf, -1e308)
            yield from ((here, other) for other in others)
        elif isinstance(value, str):
            yield here, value + "x"
        elif isinstance(value, int):
            others = (-1, 0, 1, 2) if name == "bound" else (value + 1,)
            yield from ((here, other) for other in others if other != value)
        else:
            yield from edits(value, here)


def edited(message, path, value):
    own = parent = copy.deepcopy(message)
    for step in path[:-1]:
        parent = parent[step] if isinstance(step, int) else getattr(parent, step)
    if isinstance(path[-1], int):
        parent[path[-1]] = value
    else:
        setattr(parent, path[-1], value)
    return own


# Words and the run's own fields are vouched for by the seal, as is advice that is left out.
SEALED_ONLY = {"header", "summary", "reason", "recorded", "run_id", "sequence", "robot"}
SEALED_ONLY |= {"format_version", "wear_number"}
# So are the parts of an estimate that need not show in any other field.
SEALED_ONLY |= {"drain", "margin_share", "keeps_model_margin"}


def unnoticed(folder, explainer, paths, pairs):
    for number, (_, answer) in enumerate(pairs, 1):
        answer.sequence = number
    write_like_the_node(folder / "a.mcap", card(explainer), pairs)

    with auditing([folder], is_detailed=True) as audited:
        return [
            paths[int(batch.numbers["sequence"][row]) - 1]
            for batch in audited.shown.batches
            for row in range(len(batch))
            if row not in batch.faults
        ]


def answer_edits(answer):
    for path, value in edits(answer):
        if path[0] in SEALED_ONLY or path == ("advice",) or path[-1] == "text":
            continue
        if path[::2] == ("advice", "minutes"):  # an estimate of the charger
            continue
        if path[0] == "advice" and path[-1] == "value" and abs(value) < 10:
            value = {"charge": 0.76, "load": 8.0, "speed": 1.61}[answer.advice[path[1]].name]
        yield path, value


def test_an_edit_to_any_field_of_a_routes_answer_is_found(pair, example, tmp_path):
    request, answer = pair
    tried = [*answer_edits(answer)]
    pairs = [(request, edited(answer, *edit)) for edit in tried]
    assert len(tried) > 400 and unnoticed(tmp_path, example, tried, pairs) == []


def test_with_no_request_only_a_legs_name_and_the_id_can_be_edited(pair, example, tmp_path):
    _, answer = pair
    tried = [*answer_edits(answer)]
    answers = [edited(answer, *edit) for edit in tried]
    for number, each in enumerate(answers):
        each.sequence, each.mission_id = number + 1, str(number)
    _, missions = audited_missions(write_stock_mcap(tmp_path / "a.mcap", [card(example), *answers]))
    passed = [tried[int(number)] for number, _, fault in missions if not fault]
    # A descent is planned as flat, however steep it is.
    assert [
        path
        for path, value in passed
        if not (path == ("mission_id",) or (len(path) == 3 and path[::2] == ("legs", "name")))
        and not (path[2:3] == ("stretch_slopes",) and value < 0)
    ] == []


def test_an_edit_to_any_field_of_a_routes_request_is_found(pair, example, tmp_path):
    request, answer = pair
    point = message_of("geometry_msgs/msg/Point", {"x": 1.0, "y": 1.0, "z": 1.0})
    tried = [edit for edit in edits(request) if edit[0][0] != "header"]
    tried.append((("legs", 0, "points"), [point]))
    pairs = [(edited(request, *edit), copy.copy(answer)) for edit in tried]
    assert len(tried) > 100 and unnoticed(tmp_path, example, tried, pairs) == []


def test_an_edited_copy_of_a_route_is_no_copy(pair, example, tmp_path):
    _, answer = pair
    of_a_route = {"legs", "charge_at_end", "reach_m", "runs_out_leg", "runs_out_m"}
    tried = [e for e in edits(answer) if e[0][0] in of_a_route or e[0][-1] == "bound"]
    first, second = [], []
    for number, edit in enumerate([(("robot",), answer.robot), *tried], 1):
        first.append(edited(answer, ("sequence",), number))
        second.append(edited(first[-1], *edit))
    write_stock_mcap(tmp_path / "a.mcap", [card(example), *first])
    write_stock_mcap(tmp_path / "b.mcap", second)
    findings, missions = audited_missions(tmp_path)
    assert Counter(bool(fault) for *_, fault in missions) == {False: len(first), True: len(tried)}
    assert findings.duplicates == 1


def test_a_bound_that_points_back_is_found_with_no_legs(example, tmp_path):

    pairs = exchanges(example, 3, values=[8.1, 1.6, 4, 5])
    pairs[1][1].advice[0].bound *= -1
    write_like_the_node(tmp_path / "a.mcap", card(example), pairs)
    faults = [fault and fault.fields for *_, fault in audited_missions(tmp_path)[1]]
    assert faults == [None, ("advice[load].bound",), None]


def test_crafted_legs_are_findings_in_the_report_and_the_exports(pair, example, cli, tmp_path):
    _, answer = pair
    huge = edited(answer.legs[0], ("distance_m",), 1.7e308)
    more = [(("legs",), answer.legs * 600), (("legs",), [huge] * 3), (("runs_out_leg",), 2**31 - 1)]
    more += [(("contributions",), []), (("status",), 2), (("legs", 0, "name"), "x" * 10**5)]
    answers = [edited(answer, *edit) for edit in more]
    for number, each in enumerate(answers, 1):
        each.sequence, each.run_id = number, str(number)
    write_stock_mcap(tmp_path / "a.mcap", [card(example), *answers])
    outputs = ["--report", tmp_path / "a.html", "--export", tmp_path / "a.csv"]
    status, out, errors = cli("audit", tmp_path, *outputs, "--export-legs", tmp_path / "b.csv")
    assert (status, errors) == (1, "") and "0 of 6 explanations verified; 6 mismatched" in out
