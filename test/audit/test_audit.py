import csv
import json
import math
import struct

import numpy as np
import pytest

from rig.model_files import MISSION_9, ROOT, example_with
from rig.synthetic_bags import card, exchange, exchanges, write_like_the_node, write_stock_mcap
from shap_explainer import Cause, Explainer
from shap_explainer.codes import Concern
from shap_explainer.rules.verdict import BatteryEstimate
from shap_explainer.shipped import EXAMPLE_MODEL


@pytest.fixture
def run(cli, tmp_path):
    def audit(*options):
        status, out, _ = cli("audit", tmp_path, "--json", *options)
        return status, json.loads(out)

    return audit


def counts(result):
    return [
        result[key] for key in ("explanations", "verified", "mismatched", "unverifiable", "missing")
    ]


def test_answers_of_every_status_are_verified(run, tmp_path, example):
    odd = [
        exchange(example, 4, [1, 1, 277, 1]),
        exchange(example, 5, [math.nan] * 4),
        exchange(example, 6, [10, 2, -5, 15]),
    ]
    write_like_the_node(tmp_path / "a.mcap", card(example), exchanges(example, 3) + odd)
    status, result = run()
    assert (status, counts(result), result["rejections"], result["notes"]) == (
        0,
        [6, 6, 0, 0, 0],
        1,
        [],
    )


EDITS = {
    "predicted_minutes": lambda a: setattr(a, "predicted_minutes", a.predicted_minutes + 1e-4),
    "base_minutes": lambda a: setattr(a, "base_minutes", math.nan),
    "contributions[temperature].minutes": lambda a: setattr(a.contributions[0], "minutes", -19.31),
    "contributions[temperature].value": lambda a: setattr(a.contributions[0], "value", 36.0),
    "contributions[load].unit": lambda a: setattr(a.contributions[1], "unit", "g"),
    "contributions": lambda a: a.contributions.pop(),
    "interactions[load x slope].minutes": lambda a: a.interactions.clear(),
    "interactions": lambda a: a.interactions.insert(0, type(a.interactions[0])("load", "x", 0.0)),
    "verdict": lambda a: setattr(a, "verdict", 1),
    "status": lambda a: setattr(a, "status", 9),
    "causes": lambda a: setattr(a, "causes", np.array([1], np.uint8)),
    "low_minutes": lambda a: setattr(a, "low_minutes", 60.0),
    "method": lambda a: setattr(a, "method", "marginal"),
    "required_minutes": lambda a: setattr(a, "required_minutes", 70.01),
    "distance_m": lambda a: setattr(a, "distance_m", 1e-3),
    "available_minutes": lambda a: setattr(a, "available_minutes", 70.0),
    "safe_minutes": lambda a: setattr(a, "charge", 0.99),
    "needed_minutes": lambda a: setattr(a, "needed_minutes", 60.0),
    "battery[reserve].value": lambda a: setattr(a.battery[2], "value", 0.1),
    "advice[slope].value": lambda a: vars(a.advice[0]).update(name="slope", value=0.0, unit="%"),
    "advice[load].value": lambda a: setattr(a.advice[0], "value", a.advice[0].value + 0.1),
    "mission_id": lambda a: setattr(a, "mission_id", "another"),
}


@pytest.mark.parametrize("field", EDITS)
def test_an_edit_with_fixed_checksums_is_found_in_its_field(run, tmp_path, example, field):
    pairs = exchanges(example, 3, values=list(MISSION_9.values()))
    EDITS[field](pairs[1][1])
    write_like_the_node(tmp_path / "a.mcap", card(example), pairs)
    status, result = run()
    assert (status, counts(result)) == (1, [3, 2, 1, 0, 0])
    assert (
        field in result["problems"][0]["fields"] and "sequence 2" in result["problems"][0]["where"]
    )


def test_another_processors_last_digits_are_no_mismatch(run, tmp_path, example):
    pairs = exchanges(example, 20)
    for _, answer in pairs:
        answer.predicted_minutes *= 1 + 1e-13
        answer.available_minutes = answer.predicted_minutes
        answer.low_minutes = answer.predicted_minutes - 5
        answer.safe_minutes = max(answer.low_minutes, 0.0)
        answer.high_minutes = answer.predicted_minutes + 5
        answer.charge_at_end = 1 - 70 / answer.predicted_minutes
        answer.contributions[0].minutes *= 1 - 1e-13
    write_like_the_node(tmp_path / "a.mcap", card(example), pairs)
    assert run()[0] == 0


def test_a_number_edited_in_place_fails_its_checksum_and_its_field(run, tmp_path, example):
    pairs, path = exchanges(example, 3), tmp_path / "a.mcap"
    write_like_the_node(path, card(example), pairs, finish=False)
    number = struct.pack("<d", pairs[2][1].predicted_minutes)
    path.write_bytes(path.read_bytes().replace(number, struct.pack("<d", 99)))
    status, result = run()
    assert (status, counts(result), result["damage"]) == (1, [3, 2, 1, 0, 0], 1)
    assert "predicted_minutes is 99.0" in result["problems"][1]["text"]


def test_removed_records_and_a_removed_file_are_gaps(run, tmp_path, example):
    pairs = exchanges(example, 100)
    write_like_the_node(tmp_path / "a.mcap", card(example), pairs[2:4] + pairs[5:9])
    write_like_the_node(tmp_path / "c.mcap", card(example), pairs[90:])
    status, result = run()
    assert (status, counts(result)) == (1, [16, 16, 0, 0, 82])
    assert [p["text"] for p in result["problems"]] == [
        "sequence 5 is in no bag",
        "sequence 10 to 90 is in no bag",
    ]


def test_the_last_record_spliced_out_of_a_closed_file_is_found(run, tmp_path, example):
    path = tmp_path / "a.mcap"
    ends = write_like_the_node(path, card(example), exchanges(example, 3))
    path.write_bytes(path.read_bytes()[: ends[1]] + path.read_bytes()[ends[2] :])
    status, result = run()
    assert status == 1 and "its index counts 7 messages, but 5" in result["problems"][0]["text"]


def test_a_torn_end_and_a_late_start_are_noted_but_pass(run, tmp_path, example):
    path = tmp_path / "a.mcap"
    ends = write_like_the_node(path, card(example), exchanges(example, 9)[4:])
    path.write_bytes(path.read_bytes()[: ends[-1] - 200])
    (tmp_path / "empty.mcap").touch()
    status, result = run()
    assert (status, counts(result)) == (0, [4, 4, 0, 0, 0])
    notes = " ".join(note["text"] for note in result["notes"])
    assert "torn" in notes and "starts at sequence 5" in notes


@pytest.mark.parametrize(("zeros", "status", "verified"), [(40, 0, 9), (300, 0, 8), (None, 1, 3)])
def test_a_zeroed_tail_is_found_and_fails_when_it_is_longer_than_a_write(
    run, tmp_path, example, zeros, status, verified
):
    path = tmp_path / "a.mcap"
    ends = write_like_the_node(path, card(example), exchanges(example, 9), finish=False)
    zeros = zeros or ends[-1] - ends[3] + 300  # into the fourth answer
    path.write_bytes(path.read_bytes()[:-zeros] + bytes(zeros))
    found, result = run()
    assert (found, counts(result)) == (status, [verified, verified, 0, 0, 0])
    assert "zeros" in (result["problems"] + result["notes"])[0]["text"]


def test_a_wrong_length_mid_file_is_no_torn_end_and_the_rest_is_read(run, tmp_path, example):
    path = tmp_path / "a.mcap"
    ends = write_like_the_node(path, card(example), exchanges(example, 9), finish=False)
    data = bytearray(path.read_bytes())
    data[ends[3] + 3] = 0x7F
    path.write_bytes(data)
    status, result = run()
    assert (status, counts(result), result["damage"]) == (1, [8, 8, 0, 0, 1], 1)


def test_a_copy_counts_once_and_a_different_record_under_its_number_does_not(
    run, tmp_path, example
):
    pairs = exchanges(example, 3)
    write_like_the_node(tmp_path / "a.mcap", card(example), pairs)
    write_stock_mcap(tmp_path / "b.mcap", [answer for _, answer in pairs])
    status, result = run()
    assert (status, counts(result), result["duplicates"]) == (0, [3, 3, 0, 0, 0], 3)
    write_stock_mcap(tmp_path / "c.mcap", [exchange(example, 2, [1, 1, 1, 1])[1]] * 2)
    status, result = run()
    assert (status, counts(result), result["problems"][0]["fields"]) == (
        1,
        [4, 3, 1, 0, 0],
        ["sequence"],
    )


def test_the_card_may_come_from_a_later_file_or_a_matching_config(run, tmp_path, example):
    write_stock_mcap(tmp_path / "a.mcap", [answer for _, answer in exchanges(example, 3)])
    assert counts(run()[1]) == [3, 0, 0, 3, 0]
    assert counts(run("--config", example_with(tmp_path, "160", "161"))[1]) == [3, 0, 0, 3, 0]
    assert run("--config", EXAMPLE_MODEL)[0] == 0
    write_stock_mcap(tmp_path / "b.mcap", [card(example)])
    assert run()[0] == 0


def test_a_card_that_does_not_hash_to_its_id_verifies_nothing(run, tmp_path, example):
    forged = card(example)
    forged.background[0] += 1
    write_like_the_node(tmp_path / "a.mcap", forged, exchanges(example, 2))
    status, result = run()
    assert (status, counts(result)) == (1, [2, 0, 0, 2, 0])
    assert "but hashes to" in result["problems"][0]["text"]


def test_many_robots_and_models_at_once(run, tmp_path):
    for robot in range(4):
        explainer = Explainer.from_yaml(example_with(tmp_path, "160", f"17{robot}"))
        (tmp_path / f"r{robot}").mkdir()
        pairs = exchanges(explainer, 5, run=f"run-{robot}")
        write_like_the_node(tmp_path / f"r{robot}/a.mcap", card(explainer), pairs, f"/r{robot}")
    status, result = run()
    assert (status, result["verified"], result["runs"], len(result["models"])) == (0, 20, 4, 4)


def test_unusable_input_is_status_2(cli, tmp_path, example):
    bag = write_stock_mcap(tmp_path / "a.mcap", [exchange(example, 1)[0]])
    status, out, _ = cli("audit", bag)
    assert status == 2 and "/fleet/r1/shap_explainer/request" in out
    before = bag.read_bytes()
    for arguments in (
        [tmp_path / "gone"],
        [EXAMPLE_MODEL],
        [bag, "--report", bag],
        [bag, "--export", bag],
    ):
        status, _, errors = cli("audit", *arguments)
        assert status == 2 and errors and bag.read_bytes() == before


def test_the_export_has_a_row_for_each_mission_and_ids_stay_text(cli, tmp_path, example):
    ids = {
        "9": "9",
        "=1+1": "'=1+1",
        "@a": "'@a",
        "007": "'007",
        "1e5": "'1e5",
        'é,"\n\x1b': 'é,"\\n\\x1b',
    }
    pairs = [
        exchange(example, n, list(MISSION_9.values()), mission_id=i) for n, i in enumerate(ids, 1)
    ]
    pairs[-1][1].verdict = 1
    write_like_the_node(tmp_path / "a.mcap", card(example), pairs)
    assert "\x1b" not in cli("audit", tmp_path, "--export", tmp_path / "out.csv")[1]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["mission_id"] for row in rows] == list(ids.values())
    assert [rows[0][key] for key in ("audit", "verdict", "low_minutes", "load (value)")] == [
        "verified",
        "short",
        repr(pairs[0][1].low_minutes),
        "8.1",
    ]
    assert float(rows[0]["load (minutes)"]) == pytest.approx(-13.18157)
    assert rows[-1]["audit"] == "mismatched"


def test_the_export_has_the_battery_and_the_advice(cli, tmp_path, example):
    pair = exchange(
        example, 1, list(MISSION_9.values()), required=60.0, estimate=BatteryEstimate(0.8)
    )
    write_like_the_node(tmp_path / "a.mcap", card(example), [pair])
    cli("audit", tmp_path, ROOT / "test/fixtures/format_1", "--export", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        new, old, *_ = csv.DictReader(file)
    assert (new["robot"], new["charge"], old["charge"]) == ("r1", "0.8", "")
    assert float(new["available_minutes"]) == pytest.approx(52.476)
    assert new["advice"] == "charge to 100%, or carry at most 4.7 kg"


def test_an_unknown_charge_cannot_be_recorded_as_enough(run, tmp_path, example):
    unknown = BatteryEstimate(math.nan, 1.0, (Concern(Cause.CHARGE_STALE, "old"),))
    pairs = exchanges(example, 2, values=list(MISSION_9.values()), required=10.0, estimate=unknown)
    pairs[1][1].causes, pairs[1][1].verdict = np.array([], np.uint8), 1
    write_like_the_node(tmp_path / "a.mcap", card(example), pairs)
    assert counts(run()[1]) == [2, 1, 1, 0, 0]


def test_advice_passes_if_it_gives_enough_whichever_search_found_it(run, tmp_path, example):
    need = example.explain(MISSION_9 | {"load": 5}).safe_minutes
    pairs = [exchange(example, n, [*MISSION_9.values()], required=need) for n in range(1, 6)]
    # The third is what another processor may get at a tie, and the last is out of range.
    for (_, answer), load in zip(pairs, [5, 0.5, 5 + 1e-12, 5.001, -1]):
        answer.advice[0].value = load
    write_like_the_node(tmp_path / "a.mcap", card(example), pairs)
    assert [problem["mission"]["sequence"] for problem in run()[1]["problems"]] == [4, 5]
