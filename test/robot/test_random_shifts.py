"""The five properties of following hold through shifts of whatever may befall a robot."""

import os
from collections import Counter
from contextlib import ExitStack

import pytest

from rig.random_shifts import Shift, write_model
from rig.shift_robots import DeskRobot
from shap_explainer import Explainer
from shap_explainer.audit.auditor import audit

SHIFTS = int(os.getenv("EXAMPLES") or 1200) // 15
BATCHES = 4  # so that a busy machine ends each well within a test's time limit


@pytest.fixture(scope="module")
def shift_model(tmp_path_factory):
    return Explainer.from_yaml(write_model(tmp_path_factory.mktemp("model")))


def work(explainer, folder, seed, is_recording=False):
    with ExitStack() as stack:
        shift = Shift(
            seed,
            lambda charge: stack.enter_context(DeskRobot(explainer, folder, charge, is_recording)),
        )
        try:
            return shift.work(15)
        except AssertionError as error:
            raise AssertionError(f"{error}, with seed {seed}, after {shift.story}") from error


@pytest.mark.parametrize("batch", range(BATCHES))
def test_no_doomed_mission_keeps_its_go_and_no_sound_robot_stays_grounded(
    shift_model, tmp_path, batch
):
    seeds = range(batch, SHIFTS, BATCHES)
    counts = sum((work(shift_model, tmp_path / str(n), n) for n in seeds), Counter())
    print(counts)
    assert counts["recovered"] == len(seeds)
    assert all(counts[each] for each in ("doomed", "sound", "replaced", "cancelled", "stranded"))


@pytest.mark.parametrize("seed", range(1000, 1005))
def test_what_a_shift_records_passes_the_audit(shift_model, tmp_path, seed):
    work(shift_model, tmp_path, seed, is_recording=True)
    findings = audit([tmp_path / "bags"])
    assert findings.passed, findings.problems
