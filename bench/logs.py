"""A physical model that is fitted to logs, beside a constant rate and Open-RMF's form."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas
from scipy.optimize import nnls

from rig.log_tables import WAYWARD, deliveries, figures, initial_model, log_of, write_log
from rig.model_files import ROOT

from . import log_bags
from .measuring import Line

DATA = ROOT.parent / "shared/data"
SEEDS, FOLDS, MOST_TOO_HIGH = 10, 10, 0.07
HUSKY = {"battery-wh": 480, "mass": 70, "idle-watts": 20, "max-load": 20, "max-speed": 1}
SCOOTER = {"battery-wh": 446, "mass": 19, "idle-watts": 5, "max-load": 100, "max-speed": 7}


def measure(scratch: Path) -> Iterator[Line]:
    for count, target in ((10, 0.05), (20, 0.03)):
        yield from _simulated(scratch, count, target)
    if DATA.is_dir():
        yield from _husky(scratch)
        yield from _scooter(scratch)
    else:
        yield "the real logs", f"skipped, as there is no {DATA}", None
    yield from log_bags.measure(scratch)


def _simulated(scratch: Path, count: int, target: float) -> Iterator[Line]:
    """Each seed has its own deliveries, and 40 later ones to judge the margin on."""
    results = []
    for random in map(np.random.default_rng, range(SEEDS)):
        past, later = (
            write_log(scratch / f"{size}.csv", log_of(WAYWARD, deliveries(size, random), random))
            for size in (count, 40)
        )
        fit = _fit(scratch, past, initial_model(scratch))
        too_high = figures("score", later, "--config", scratch / "fitted.yaml")["too_high"]
        results.append(
            [fit["trip_error"], *_peers(pandas.read_csv(past)), too_high, fit["margin_share"]]
        )
    ours, constant, rmf, too_high, margin = np.mean(results, axis=0)
    what = f"the simulated robot, gauge only, {count} deliveries"
    yield what, f"{_errors(ours, constant, rmf)}, at most {target:.0%}", ours <= target
    yield _too_high(what, too_high, margin)


def _husky(scratch: Path) -> Iterator[Line]:
    path, config = DATA / "husky_log.csv", initial_model(scratch, HUSKY)
    voltage, features = ["--assume", "voltage=24"], ["--features", "turning", "terrain"]
    fit = _fit(scratch, path, config, *voltage, *features)
    ours, (constant, rmf) = fit["trip_error"], _peers(pandas.read_csv(path))
    yield "the Husky", f"{_errors(ours, constant, rmf)}, at most half of that", ours <= rmf / 2
    too_high = _held_out_too_high(scratch, path, config, voltage, features)
    yield _too_high("the Husky", too_high, fit["margin_share"])


def _scooter(scratch: Path) -> Iterator[Line]:
    path, config = DATA / "scooter_log.csv", initial_model(scratch, SCOOTER)
    fit, log = _fit(scratch, path, config), pandas.read_csv(path)
    ours, (constant, rmf) = fit["trip_error"], _peers(log[log["charge (%)"] >= 10])
    yield "the scooter", f"{_errors(ours, constant, rmf)}, at most the rate's", ours <= constant
    yield _too_high("the scooter", _held_out_too_high(scratch, path, config), fit["margin_share"])


def _fit(scratch: Path, log: Path, config: Path, *options: str) -> dict[str, float]:
    output = ["--output", scratch / "fitted.yaml", "--force"]
    return figures("fit", log, "--config", config, *output, *options)


def _held_out_too_high(
    scratch: Path, path: Path, config: Path, assumed: Sequence[str] = (), added: Sequence[str] = ()
) -> float:
    """Each tenth of the trips is held out of the whole fit, margin included."""
    log, too_high, trips = pandas.read_csv(path), 0.0, 0
    fold = pandas.factorize(log.trip)[0] % FOLDS
    for number in range(FOLDS):
        log[fold != number].to_csv(scratch / "past.csv", index=False)
        log[fold == number].to_csv(scratch / "later.csv", index=False)
        _fit(scratch, scratch / "past.csv", config, *assumed, *added)
        score = figures(
            "score", scratch / "later.csv", "--config", scratch / "fitted.yaml", *assumed
        )
        too_high, trips = too_high + score["too_high"] * score["trips"], trips + score["trips"]
    return too_high / trips


def _peers(log: pandas.DataFrame) -> tuple[float, float]:
    """The errors of the better constant rate and of Open-RMF's form, leaving out each trip in turn.

    That form is a power for standing, a friction for each metre, and a cost for changing speed.
    """
    rows = []
    for _, trip in log.groupby("trip"):
        seconds, speed = trip.time.diff().fillna(0), trip.speed.clip(lower=0)
        if "current" in trip:
            use = seconds @ trip.current
        else:
            use = trip["charge (%)"].iloc[0] - trip["charge (%)"].iloc[-1]
        rows.append([use, seconds.sum(), seconds @ speed, speed.diff().fillna(0).abs() @ speed])
    use, *totals = np.array(rows).T
    terms, predicted = np.array(totals).T, []
    for trip in range(len(use)):
        others = np.arange(len(use)) != trip
        rates = use[others].sum() / terms[others, :2].sum(axis=0)
        predicted.append(
            [*rates * terms[trip, :2], terms[trip] @ nnls(terms[others], use[others])[0]]
        )
    by_minute, by_metre, rmf = np.mean(abs(np.array(predicted).T / use - 1), axis=1)
    return min(by_minute, by_metre), rmf


def _errors(ours: float, constant: float, rmf: float) -> str:
    return f"{ours:.1%} vs a constant rate {constant:.1%} and Open-RMF's form {rmf:.1%}"


def _too_high(what: str, share: float, margin: float) -> Line:
    words = f"{share:.1%} with a margin of {margin:.0%}, at most {MOST_TOO_HIGH:.0%}"
    return f"{what}, safe minutes too high", words, share <= MOST_TOO_HIGH
