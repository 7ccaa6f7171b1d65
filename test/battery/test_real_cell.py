"""A real cell's runs. `make bench ONLY=battery` has all of them, with the peers."""

import numpy as np
import pytest

from rig import real_cell

pytestmark = pytest.mark.skipif(not real_cell.IS_THERE, reason=f"no data in {real_cell.DATA}")


@pytest.mark.parametrize(
    "options", [{}, {"is_stated": False}, {"has_peaks": False}], ids=["stated", "unstated", "means"]
)
def test_no_cold_run_has_a_go_as_it_cuts_out(tmp_path, options):
    runs = [run for run in real_cell.runs() if run.cut_out_s > 0 and run.rows["ambient_c"][0] <= 0]
    assert len(runs) == 6
    assert min(real_cell.last_go(run, tmp_path, **options) for run in runs) > 1


def test_held_out_runs_have_their_cut_out_and_their_charge_foreseen():
    cut_outs, charges = [], []
    for run, state in real_cell.held_out():
        cut_outs.append(real_cell.foreseen_cut_out(state, run) - run.gauge_at_cut_out)
        run = run.until_the_cut_out
        found = real_cell.charges_with_no_gauge(run, state.measured())
        charges.append(np.nanmean(abs(found - run.charge)))
    assert np.nanmean(np.abs(cut_outs)) <= 0.03 and np.mean(charges) <= 0.05


def test_one_charge_gives_the_minutes_of_the_next():
    first, second, *_ = real_cell.charges()
    true, ours = real_cell.minutes_on_the_charger(second, real_cell.charger_after([first]))
    assert ours == pytest.approx(true, abs=2)
