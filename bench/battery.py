"""The cut-out, the charge with no gauge and the charger, on a real cell and on the street robot."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from rig import real_cell
from rig.real_cell import CHARGED, RATED_AH, STEP, Run
from rig.street_shifts import GAUGES, street_shift
from shap_explainer.arrays import Array

from . import modelled_cells, wear
from .measuring import Line

SEED = 2027  # the constants were chosen on other seeds
TEMPERATURES, ORDERS = (-10, 0, 10, 20, 30), 40
RESERVE = 0.1
MOST_CUT_OUT_ERROR, MOST_CHARGE_ERROR, MOST_MINUTES_OFF = 0.03, 0.05, 2.0
PX4_WEIGHT = 0.03  # of the voltage in each second, when it shows an empty battery


def measure(scratch: Path) -> Iterator[Line]:
    if real_cell.IS_THERE:
        yield from _warnings(scratch)
        yield from _held_out_runs()
        yield from _charging()
    else:
        yield "the real cell", f"skipped, as it is not in {real_cell.DATA}", None
    yield from _other_cells()
    yield from wear.safe_minutes(scratch)
    yield from _street(scratch)


def _warnings(scratch: Path) -> Iterator[Line]:
    runs = [run for run in real_cell.runs() if run.cut_out_s > 0]
    for what, options in (
        ("with the pack's data", {}),
        ("with none", {"is_stated": False}),
        ("from a driver that sends means of 10 s", {"has_peaks": False}),
    ):
        ahead = np.array([real_cell.last_go(run, scratch, **options) for run in runs])
        late = int((ahead <= 1).sum())
        figures = f"{late} of {len(runs)}; the last ENOUGH was {ahead.min():.0f} min before or more"
        yield f"real runs that show ENOUGH as they cut out, {what}", figures, not late


def _held_out_runs() -> Iterator[Line]:
    pairs = [*real_cell.held_out()]
    ended = [(run, state) for run, state in pairs if run.cut_out_s > 0]
    true, air = np.array([(run.gauge_at_cut_out, run.rows["ambient_c"][0]) for run, _ in ended]).T
    ours = abs([real_cell.foreseen_cut_out(state, run) for run, state in ended] - true).mean()
    others = (air == air[:, None]) & ~np.eye(len(air), dtype=bool)
    peer = abs(others @ true / others.sum(axis=1) - true).mean()
    figures = f"{100 * ours:.1f} points vs the mean at that temperature {100 * peer:.1f}, at most 3"
    yield "error of the cut-out, given the load", figures, ours <= MOST_CUT_OUT_ERROR

    for start, what in ((0, "from full"), (0.25, "started a quarter into the run")):
        rows = []
        for run, state in pairs:
            whole = run.until_the_cut_out
            own = whole._replace(rows=whole.rows[int(start * len(whole.rows)) :])
            found = real_cell.charges_with_no_gauge(own, state.measured())
            peer = _px4(own, _px4_constants([each for each, _ in pairs if each is not run]))
            errors = [np.nanmean(abs(each - own.charge)) for each in (found, peer)]
            rows.append((*errors, own.rows["ambient_c"][0] <= 0))
        table = np.array(rows)
        (ours, peer, _), (cold, cold_peer, _) = table.mean(0), table[table[:, 2] > 0].mean(0)
        what = f"error of the charge with no gauge, {what}"
        figures = f"{100 * ours:.1f} points vs PX4 {100 * peer:.1f}, at most 5"
        yield what, figures, ours <= MOST_CHARGE_ERROR
        figures = f"{100 * cold:.1f} points vs PX4 {100 * cold_peer:.1f}, at most half"
        yield "  at 0 and -10 °C", figures, cold <= cold_peer / 2


def _by_volts(rows: Array, constants: Array) -> Array:
    empty, full, ohms = constants
    return ((rows["voltage_v"] + ohms * rows["current_a"] - empty) / (full - empty)).clip(0, 1)


def _px4_constants(runs: list[Run]) -> Array:
    """The volts when empty and full, and the resistance, which suit these runs best."""
    rows = np.concatenate([run.until_the_cut_out.rows[::5] for run in runs])
    true = 1 - rows["used_ah"] / RATED_AH
    return least_squares(lambda constants: _by_volts(rows, constants) - true, [3.3, 4.1, 0.05]).x


def _px4(run: Run, constants: Array) -> Array:
    """It counts the current, and is drawn to a line of the volts, the more the lower they are."""
    by_volts, used = _by_volts(run.rows, constants), run.rows["current_a"] * STEP / 3600 / RATED_AH
    charge, found = by_volts[0], []
    for target, its_use, total in zip(by_volts, used, used.cumsum()):
        kept = (1 - PX4_WEIGHT * (1 - target)) ** STEP
        charge = min(max(target + kept * (charge - target) - its_use, 0), 1 - total)
        found.append(charge)
    return np.array(found)


def _charging() -> Iterator[Line]:
    sessions, errors = real_cell.charges(), []
    for number, rows in enumerate(sessions[1:], 1):
        charger = real_cell.charger_after(sessions[:number])
        true, ours = real_cell.minutes_on_the_charger(rows, charger)
        steady = charger.minutes * (np.array(CHARGED) - rows["charge"][0])
        errors.append(abs([ours, steady] - true))
    for end, ours, peer in zip(CHARGED, *np.mean(errors, axis=0)):
        figures = f"{ours:.1f} min vs a constant rate {peer:.1f}, at most 2"
        yield f"error of the minutes to charge to {end:.0%}", figures, ours <= MOST_MINUTES_OFF


def _other_cells() -> Iterator[Line]:
    gaps = dict(modelled_cells.gaps())
    worst, values = min(gaps, key=gaps.__getitem__), np.array([*gaps.values()])
    figures = (
        f"{(values < -RESERVE).sum()} of {len(gaps)}; it is {100 * values.mean():+.1f} points off "
        f"on average, and {100 * gaps[worst]:+.1f} at worst ({worst})"
    )
    what = "PyBaMM's cells whose cut-out is missed by more than the reserve"
    yield what, figures, values.min() >= -RESERVE


def _street(scratch: Path) -> Iterator[Line]:
    totals: Counter[str] = Counter()
    for number, gauge in enumerate(GAUGES):
        counts: Counter[str] = Counter()
        for celsius in TEMPERATURES:
            shift = street_shift(scratch, gauge, celsius)
            counts += shift.work(shift.robot.town.orders(ORDERS, SEED + 100 * number + celsius))
            shift.rover.kill()
        totals += counts
        yield f"the street robot with {gauge}", _in_words(counts), None
    yield "the street robot, charged as advised", _in_words(totals), not totals["stranded"]


def _in_words(counts: Counter[str]) -> str:
    return f"{counts['stranded']} of {counts.total():,} stranded, and {counts['refused']} refused"
