"""Synthetic logs and exports of missions as CSV files, and the commands that use them."""

import csv
import json
from contextlib import redirect_stdout
from io import StringIO
from typing import NamedTuple

import numpy as np

from rig.deliveries import random_delivery
from rig.model_files import COLD, HIGH, LOW, MILD, NAMES, battery, earlier_model, missions_at
from rig.simulated_robot import SimulatedRobot
from shap_explainer import Explainer, Status
from shap_explainer.cli import main
from shap_explainer.fit.branches import branches_of
from shap_explainer.shipped import EXAMPLE_MODEL

DATASHEET = {"battery-wh": 420, "mass": 42, "idle-watts": 38, "max-load": 15, "max-speed": 2}
# It differs from its datasheet, and in ways that the model's form lacks.
WAYWARD = SimulatedRobot(
    idle_watts=45,
    rolling=0.045,
    efficiency=0.58,
    cold_loss=0.006,
    health=0.92,
    headwind=1.0,
    crawl_loss=0.3,
    surge=0.15,
)
GAUGE_ONLY = ("trip", "time", "speed", "elevation", "charge (%)", "load", "temperature")
# By the shares of a battery that missions use: the most that the gauge may add to the margin.
SHORT_MISSIONS = {
    (0.005,): 0.35,
    (0.01,): 0.2,
    (0.02,): 0.1,
    (0.05,): 0.05,
    (0.005, 0.02, 0.4): 0.05,
}
_FLEET_HIGH = [6, 1.5, 35, 10]
FLEET_ROWS = np.random.default_rng(0).uniform(LOW, _FLEET_HIGH, (1000, 4))


def printed(*arguments):
    with redirect_stdout(StringIO()) as output:
        assert main([*map(str, arguments)]) == 0
    return output.getvalue()


def figures(*arguments):
    return json.loads(printed(*arguments, "--json"))


def initial_model(folder, datasheet=DATASHEET):
    options = [word for name, value in datasheet.items() for word in (f"--{name}", value)]
    printed("init", *options, "--output", folder / "robot.yaml", "--force")
    return folder / "robot.yaml"


def deliveries(count, random, metres=(800, 3000)):
    return [random_delivery(random, metres, path_share=0) for _ in range(count)]


def log_of(robot, driven, random, step_seconds=2.0):
    """Columns by heading. Each delivery starts an hour after the last, on another charge."""
    parts, start = [], 0.0
    for number, delivery in enumerate(driven):
        charge = random.uniform(0.75, 0.99)
        samples = robot.drive(delivery.route, delivery.temperature, charge, step_seconds, start)
        start, count = samples.time[-1] + 3600, len(samples.time)
        parts.append(
            {
                "trip": np.full(count, number),
                "time": samples.time,
                "speed": samples.speed * random.normal(1, 0.02, count),
                "elevation": samples.elevation + random.normal(0, 0.05, count),
                "charge (%)": (100 * samples.gauge).round(),
                "current": samples.current * random.normal(1, 0.05, count),
                "voltage": samples.voltage,
                "load": samples.load,
                "temperature": samples.temperature,
            }
        )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def write_log(path, log, headings=GAUGE_ONLY):
    rows = np.array([log[heading] for heading in headings]).T
    np.savetxt(path, rows, "%.14g", ",", header=",".join(headings), comments="")
    return path


class Trial(NamedTuple):
    figures: str
    meets_targets: bool


def _drawn(random, count, noise):
    """Missions, with the minutes that a full battery would give on each."""
    rows = random.uniform(LOW, HIGH, (count, 4))
    return rows, (battery(rows) + 50) * random.normal(1, noise, count)


def exported(random, count, uses, noise=0.03):
    """The rows of an audit's export, from a gauge in whole per cents."""
    rows, when_full = _drawn(random, count, noise)
    minutes = random.choice(uses, count) * random.uniform(0.6, 1.4, count) * when_full.mean()
    charges = np.floor(100 * minutes / when_full + random.uniform(size=count)) / 100
    return [
        ["learnt", driven, charge, driven / charge if charge else "", *row]
        for driven, charge, row in zip(minutes.tolist(), charges.tolist(), rows.tolist())
    ]


def write_export(path, rows, first_column=0):
    header = ["outcome", "minutes_driven", "charge_used", "observed_minutes"]
    header += [f"{name} (value)" for name in NAMES]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(row[first_column:] for row in [header, *rows])
    return path


def _fit_to_export(table):
    new = table.with_name("new.yaml")
    options = ["--target", "observed_minutes", "--config", EXAMPLE_MODEL, "--output", new]
    return figures("fit", table, *options, "--force"), Explainer.from_yaml(new)


def fit_to_short_missions(folder, uses, noise, seeds):
    results = []
    for random in map(np.random.default_rng, seeds):
        table = write_export(folder / "missions.csv", exported(random, 800, uses, noise))
        facts, model = _fit_to_export(table)
        assert facts["rows"] >= 795 and not facts["unobserved"]
        rows, true = _drawn(random, 2000, noise)
        found = model.explain_many(dict(zip(NAMES, rows.T)))
        bias = found.predicted_minutes.mean() / true.mean() - 1
        too_high = (found.safe_minutes > true).mean()
        results.append((bias, too_high, facts["margin_minutes"] / true.mean()))
    bias, too_high, margin = np.mean(results, axis=0)
    widest = SHORT_MISSIONS[uses] + 1.645 * noise
    return Trial(
        f"bias {bias:+.1%}, too high {too_high:.1%}, margin {margin:.1%}; "
        f"at most 3%, 5.5% and {widest:.1%}",
        bool(abs(bias) <= 0.03 and too_high <= 0.055 and margin <= widest),
    )


def fleet_of(levels, count):
    """Each robot is a list of missions, each with the share that its battery gives."""
    random = np.random.default_rng(1)
    return [
        [*zip(random.uniform(LOW, _FLEET_HIGH, (count, 4)), np.broadcast_to(each, count))]
        for each in levels
    ]


def fit_to_fleet(folder, fleet, use):
    """Records the fleet's missions, and fits a model to the export of their audit."""
    from rig.desk import Desk  # it needs rosbags, and the rest of this module does not

    example = Explainer.from_yaml(EXAMPLE_MODEL)
    for number, missions in enumerate(fleet):
        random = np.random.default_rng([0, number])
        robot = Desk(example, folder / "bags", name=f"r{number}")
        for index, (row, level) in enumerate(missions):
            robot.ask(0.1, charge=1.0, mission_id=str(index), **dict(zip(NAMES, row.tolist())))
            used = use * random.uniform(0.6, 1.4)
            minutes = used * level * battery(row) * random.normal(1, 0.03)
            robot.tell(str(index), minutes, np.floor(100 * used + random.uniform()) / 100)
        robot.responder.close()
    printed("audit", folder / "bags", "--export", folder / "missions.csv")
    return _fit_to_export(folder / "missions.csv")


def fit_to_worn_packs(folder, level, use, count):
    """A fleet with two worn packs beside a sound one. `level` is how far off the old model is."""
    results = []
    for name, health in ("sound", [1, 1, 1, 1]), ("mixed", [1, 0.7, 1, 0.8]):
        facts, model = fit_to_fleet(folder / name, fleet_of(level * np.array(health), count), use)
        ratios = model.model.predict(FLEET_ROWS.T) / (level * battery(FLEET_ROWS))
        results.append((facts["cv_mae"], abs(ratios - 1).mean(), facts["worn_missions"]))
    (sound_mae, sound_error, mistaken), (mixed_mae, mixed_error, worn) = results
    is_accurate = mixed_mae <= 1.2 * sound_mae and mixed_error <= sound_error + 0.015
    return Trial(
        f"error {mixed_error:.1%} vs sound {sound_error:.1%}, held out {mixed_mae:.2f} vs "
        f"{sound_mae:.2f} min; {worn} of {2 * count} worn missions found, and {mistaken} mistaken",
        bool(is_accurate and mistaken == 0 and worn >= 1.5 * count),
    )


def _fit_to_minutes(folder, rows, minutes, *more):
    past, new = dict(zip(NAMES, rows.T), minutes=minutes), folder / "new.yaml"
    table = write_log(folder / "missions.csv", past, [*past])
    options = ["--target", "minutes", "--features", *NAMES, "--output", new, "--force"]
    return figures("fit", table, *options, *more), Explainer.from_yaml(new)


def fit_to_40_missions(folder, seeds):
    """How a first fit judges further missions like its own."""
    results = []
    for random in map(np.random.default_rng, seeds):
        rows = random.uniform(LOW, HIGH, (1040, 4))
        minutes = battery(rows) + 50 + random.normal(0, 3, len(rows))
        _, model = _fit_to_minutes(folder, rows[:40], minutes[:40])
        found = model.explain_many(dict(zip(NAMES, rows[40:].T)))
        is_trusted = found.status == Status.OK
        too_high = (found.safe_minutes > minutes[40:])[is_trusted].mean()
        results.append((1 - is_trusted.mean(), too_high, model.spec.features[0].min <= 0))
    out_of_range, too_high, allows_no_load = np.mean(results, axis=0)
    return Trial(
        f"out of range {out_of_range:.1%}, too high {too_high:.1%}, at most 2% and 5.5%; "
        f"{allows_no_load:.0%} of the fits allow no load, at least 90%",
        bool(out_of_range <= 0.02 and too_high <= 0.055 and allows_no_load >= 0.9),
    )


def asked(model, rows):
    return model.explain_many(dict(zip(NAMES, rows.T)), interactions=False)


def noisy(random, minutes):
    return minutes * random.normal(1, 0.03, len(minutes))


def fit_to_a_mild_month(folder, kind, level):
    """The missions give `level` times the earlier model's minutes, and none of them is cold."""
    (old, truth), results = earlier_model(folder, kind), []
    for random, count in zip(map(np.random.default_rng, range(4)), [40, 40, 150, 150]):
        rows = missions_at(random, count, MILD)
        minutes = noisy(random, level * truth(rows))
        facts, model = _fit_to_minutes(folder, rows, minutes, "--config", old)
        assert any(each.startswith("temperature from -10 to 1") for each in facts["from_earlier"])
        assert (asked(model, missions_at(random, 500)).status == Status.OK).all()
        mild, cold = missions_at(random, 500, MILD), missions_at(random, 500, COLD)
        in_mild, in_cold = asked(model, mild), asked(model, cold)
        true_cold = min(level, 1) * truth(cold)  # a gain in mild weather may not hold in the cold
        results.append(
            [
                abs(in_mild.predicted_minutes / (level * truth(mild)) - 1).mean(),
                abs(in_cold.predicted_minutes / true_cold - 1).mean(),
                (in_mild.safe_minutes > noisy(random, level * truth(mild))).mean(),
                (in_cold.safe_minutes > noisy(random, true_cold)).mean(),
            ]
        )
    mild_error, cold_error, *too_high = np.mean(results, axis=0)
    most_in_cold = 0.08 if kind == "trees" else 0.01
    return Trial(
        f"error {mild_error:.1%} when mild and {cold_error:.1%} when cold, too high "
        f"{max(too_high):.1%}; at most 2.5%, {most_in_cold:.0%} and 6%",
        bool(mild_error <= 0.025 and cold_error <= most_in_cold and max(too_high) <= 0.06),
    )


def fit_for_20_months(folder, kind, decline):
    """Each mild month's fit starts from the last one's, and its minutes fall to `decline`."""
    random, (old, truth), sizes = np.random.default_rng(1), earlier_model(folder, kind), []
    for month in range(1, 21):
        rows = missions_at(random, 60, MILD)
        minutes = noisy(random, decline**month * truth(rows))
        facts, model = _fit_to_minutes(folder, rows, minutes, "--config", old)
        old = folder / "new.yaml"
        sizes.append(len(facts["formula"]))
    branches = len(branches_of(model.spec.source.decode()))
    growth = max(sizes[14:]) / max(sizes[:10])
    cold = missions_at(random, 500, COLD)
    drift = abs(asked(model, cold).predicted_minutes / (decline**20 * truth(cold)) - 1).max()
    return Trial(
        f"{branches} branches, {growth:.2f}x as long as in the first 10, {drift:.1%} off when "
        "cold; at most 10, 1.5x and 3%",
        bool(branches <= 10 and growth <= 1.5 and drift <= 0.03),
    )
