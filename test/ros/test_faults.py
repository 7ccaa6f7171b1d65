import signal

import pytest

from rig import faults, shifts
from shap_explainer.ros.link import ANSWERS_QOS


def test_a_burst_is_answered_whole_and_in_order(tmp_path):
    assert faults.answered_whole_and_in_order(tmp_path, 1000)


def test_a_steady_stream_is_answered_whole_and_in_order(tmp_path):
    assert faults.answered_whole_and_in_order(tmp_path, 400, per_second=200)


def test_loss_is_counted_in_diagnostics(tmp_path):
    assert faults.loss_is_counted(tmp_path, 8000)


def test_sigkill_under_load_loses_no_published_answer(tmp_path):
    assert faults.kills_lose_nothing(tmp_path, 5)


def test_a_kill_as_a_followed_mission_ends_loses_nothing_and_repeats_no_lesson(tmp_path):
    figures = shifts.nothing_is_lost_or_learnt_twice("kills", tmp_path, tmp_path, 1)
    assert figures["learnt"] and figures["recorded"]["Debrief"]


def test_swaps_under_load_never_mix_models(tmp_path):
    assert faults.swaps_never_mix_models(tmp_path, 6)


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGKILL])
def test_a_stuck_subscriber_does_not_stall_the_node(tmp_path, number):
    count = ANSWERS_QOS.depth + 100  # more than DDS keeps for it
    assert faults.a_stuck_subscriber_stalls_nothing(tmp_path, count, number) < faults.STALL_SECONDS


def test_robots_share_a_folder_and_one_audit(tmp_path):
    assert faults.a_fleet_is_covered_by_one_audit(tmp_path, 3, 20)


def test_the_audit_passes_after_the_clock_jumps_back(tmp_path):
    assert faults.the_clock_jumps_back(tmp_path)
