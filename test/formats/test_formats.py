"""What a release stored opens whole, and what a later one stored is named as such."""

import json
import math
import shutil
import struct
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
from mcap.reader import make_reader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from rig.model_files import MISSION_9, NAMES, ROOT, write_model
from rig.synthetic_bags import (
    audited_missions,
    card,
    encode,
    exchange,
    exchanges,
    open_stock_sqlite,
    records_in,
    write_like_the_node,
    write_stock_mcap,
)
from shap_explainer import Cause, Explainer, ExplainerError, Explanation, Status, Verdict
from shap_explainer.audit.auditor import audit
from shap_explainer.codes import Ending, Event, Match, OutcomeStatus, Turn
from shap_explainer.files.model_file import read_model_file
from shap_explainer.formats.decoding import decode, decode_record, typestore
from shap_explainer.formats.definitions import (
    CARD,
    DEBRIEF,
    EXPLANATION,
    PROGRESS,
    REQUEST,
    TYPES,
    VERSION,
    WEAR,
    definition,
)
from shap_explainer.formats.versions import FORMATS, NewerFormatError
from shap_explainer.spec.features import Feature

MODELS = ROOT / "test/fixtures/format_1"
RUNS = ROOT / "test/data/format_1_runs"


def stored(folder, *kinds):
    return [record for record in records_in(folder) if record[0] in kinds]


def verified(*paths):
    findings = audit(paths)
    assert findings.passed, findings.problems
    return findings.explanations


@pytest.mark.parametrize(("folder", "answers"), [(MODELS, 16), (RUNS, 28)])
def test_format_1_opens_whole_from_any_recorder(tmp_path, folder, answers):
    messages = stored(folder, CARD, EXPLANATION)
    with open_stock_sqlite(tmp_path / "a.db3", messages):
        pass
    stock = write_stock_mcap(tmp_path / "a.mcap", messages)
    assert [verified(bag) for bag in (folder, tmp_path / "a.db3", stock)] == [answers] * 3


def test_formats_mix_in_one_audit_and_even_on_one_topic(tmp_path, example):
    new = [card(example), *(answer for _, answer in exchanges(example, 5))]
    write_stock_mcap(tmp_path / "upgrade.mcap", stored(MODELS, CARD, EXPLANATION) + new)
    assert verified(tmp_path, RUNS, MODELS) == 16 + 5 + 28


def test_format_1_model_files_open_and_stand_in_for_their_cards(cli, tmp_path):
    write_stock_mcap(tmp_path / "a.mcap", stored(MODELS, EXPLANATION))
    files = sorted(MODELS.glob("*.yaml"))
    assert all(Explainer.from_yaml(file).explain(MISSION_9).contributions for file in files)
    status, out, _ = cli("audit", tmp_path, "--json", *(f"--config={file}" for file in files))
    assert (status, json.loads(out)["verified"], len(files)) == (0, 16, 4)


@pytest.mark.parametrize(("field", "value"), [("status", 9), ("verdict", 9), ("low_minutes", 1.0)])
def test_format_1_is_held_to_its_numbers_and_verdicts(tmp_path, field, value):
    answers = [decode(data, kind, 1) for kind, data in stored(RUNS, EXPLANATION)]
    for answer in answers:
        setattr(answer, field, value)
    edited = [(EXPLANATION, bytes(typestore(1).serialize_cdr(a, EXPLANATION))) for a in answers]
    write_stock_mcap(tmp_path / "a.mcap", stored(RUNS, CARD) + edited)
    assert audit([tmp_path]).counts["mismatched"] == 28


def test_rewording_needs_no_new_format(tmp_path, example, monkeypatch):
    def record(name):
        values = [[8.1, 1.6, 4, 5], [99, 1, 1, 1], [math.nan] * 4, [1, 1, 1e200, 1], [1]]
        pairs = [exchange(example, n, v, run=name) for n, v in enumerate(values, 1)]
        write_like_the_node(tmp_path / f"{name}.mcap", card(example), pairs)
        return [(answer.summary, answer.reason) for _, answer in pairs]

    before = record("before")
    monkeypatch.setattr(Explanation, "summary", "In other words.")
    monkeypatch.setattr(Explanation, "reason", "For other reasons.")
    assert not set(before) & set(record("after"))
    assert verified(tmp_path, MODELS, RUNS) == 10 + 16 + 28


def test_a_rejection_must_have_the_code_that_its_request_earns(tmp_path, example):
    pairs = [exchange(example, n, [math.nan] * 4) for n in (1, 2, 3)]
    pairs[1][1].causes = np.array([104], np.uint8)
    pairs[2][0].values = np.ones(len(NAMES))
    write_like_the_node(tmp_path / "a.mcap", card(example), pairs)
    assert [p.fields for p in audit([tmp_path]).problems] == [("causes",), ("status", "causes")]


def from_the_future(message):
    message.format_version, message.header.frame_id = 77, "format_77"
    kind, data = encode(message)
    return kind, data + b"a field that we do not know"


@pytest.mark.parametrize("newer", [{EXPLANATION}, {CARD, EXPLANATION}], ids=["answers", "all"])
def test_a_newer_format_asks_for_an_upgrade(cli, tmp_path, example, newer):
    messages = [card(example), *(answer for _, answer in exchanges(example, 3))]
    shutil.copytree(MODELS, tmp_path / "old")
    write_stock_mcap(
        tmp_path / "a.mcap", [from_the_future(m) if m.__msgtype__ in newer else m for m in messages]
    )
    status, out, _ = cli("audit", tmp_path, "--report", tmp_path / "audit.html")
    assert status == 2 and "unverifiable" not in out and "format 77" in out
    assert out.startswith("Unfinished: 16 of 19 explanations verified; 3 in a newer format")
    assert "upgrade shap_explainer" in out.splitlines()[0]


@pytest.mark.parametrize("frame_id", ["", "format_1", "format_3"])
def test_an_answer_does_not_pass_as_one_of_an_older_format(tmp_path, example, frame_id):
    answer = exchange(example, 1)[1]
    answer.header.frame_id = frame_id
    cut = [bytes(typestore(v).serialize_cdr(answer, EXPLANATION)) for v in FORMATS]
    write_stock_mcap(tmp_path / "a.mcap", [card(example), *((EXPLANATION, each) for each in cut)])
    counts = audit([tmp_path]).counts
    assert (counts["unverifiable"], counts["verified"]) == (len(FORMATS), 0)


def one_of_each_format(example):
    for version in range(1, VERSION):
        folder = MODELS.with_name(f"format_{version}")
        for kind, data in dict(records_in(folder)).items():
            if kind != REQUEST:
                yield version, decode(data, kind, version)
    yield from ((VERSION, message) for message in (card(example), exchange(example, 1)[1]))


@pytest.mark.parametrize("is_little", [True, False])
def test_the_format_is_found_whatever_the_byte_order_and_padding(example, is_little):
    for version, message in one_of_each_format(example):
        kind = message.__msgtype__
        data = bytes(typestore(version).serialize_cdr(message, kind, little_endian=is_little))
        for padding in range(4):
            assert decode_record(data + bytes(padding), kind).format_version == version


def test_a_message_that_ends_early_does_not_decode(example):
    kind, data = encode(exchange(example, 1)[1])
    endless = data[:12] + struct.pack("<I", 2**32 - 1) + data[16:]
    for part in [endless, *(data[:n] for n in range(len(data)))]:
        with pytest.raises(ExplainerError, match="does not decode"):
            decode_record(part, kind)


@pytest.mark.parametrize("grown", ["Advice", "Contribution", "Interaction", "LegResult"])
def test_a_record_names_its_format_whichever_message_gains_a_field(grown):
    progress = decode(stored(MODELS.with_name("format_3"), PROGRESS)[0][1], PROGRESS, 3)
    heading = f"MSG: shap_explainer/{grown}\n"
    later = get_typestore(Stores.EMPTY)
    text = definition(PROGRESS).replace(heading, f"{heading}float64 gained\n")
    later.register(get_types_from_msg(text, PROGRESS))
    (rest,) = progress.rest
    lists = [progress.advice, rest.advice, rest.contributions, rest.interactions, rest.battery]
    for item in chain(*lists, rest.legs, *(leg.contributions for leg in rest.legs)):
        item.gained = 1.0
    for record in (progress, rest):
        record.header.frame_id = f"format_{VERSION + 1}"
        data = bytes(later.serialize_cdr(record, record.__msgtype__))
        assert struct.pack("<d", 1.0) in data
        with pytest.raises(NewerFormatError, match=f"in format {VERSION + 1}"):
            decode_record(data, record.__msgtype__)


@pytest.mark.parametrize("version", range(1, VERSION))
def test_fields_are_only_ever_added_at_the_end(version):
    old, new = typestore(version).fielddefs, typestore(version + 1).fielddefs
    for kind, (constants, fields) in old.items():
        assert new[kind][1][: len(fields)] == fields and {*constants} <= {*new[kind][0]}


def test_doubts_are_on_the_card_so_an_answer_cannot_drop_them(tmp_path):
    explainer = Explainer.from_yaml(write_model(tmp_path, {"formula": "99"}, [[1] * 4], NAMES))
    pairs = exchanges(explainer, 2)
    pairs[1][1].causes, pairs[1][1].verdict = np.array([], np.uint8), 1
    write_like_the_node(tmp_path / "a.mcap", card(explainer), pairs)
    findings = audit([tmp_path])
    assert findings.counts["verified"] == 1 and findings.problems[0].fields == ("causes", "verdict")


def test_a_model_file_stands_in_for_a_format_1_card_without_todays_defaults(tmp_path):
    cards = [decode(data, kind, 1) for kind, data in stored(RUNS, CARD)]
    old = next(c for c in cards if math.isinf(c.features[0].max))
    rows = old.background.reshape(-1, len(old.features))
    features = {f.name: {"unit": f.unit} for f in old.features}
    config = write_model(tmp_path, {"formula": old.formula}, rows, list(features), old.method)
    config.write_text(json.dumps(json.loads(config.read_text()) | {"features": features}))
    answers = [m for m in stored(RUNS, EXPLANATION) if old.model_id.encode() in m[1]]
    write_stock_mcap(tmp_path / "a.mcap", answers)
    assert audit([tmp_path], [read_model_file(config)]).counts["verified"] == len(answers) > 0


@pytest.mark.parametrize(
    ("kind", "codes"),
    [
        (EXPLANATION, [*Status, *Verdict, *Cause]),
        (WEAR, [*Event, *OutcomeStatus, *Match]),
        (PROGRESS, [*Verdict, *Turn]),
        (DEBRIEF, [*Ending]),
    ],
)
def test_the_message_has_a_constant_for_each_code(kind, codes):
    constants = {name: value for name, _, value in typestore(VERSION).fielddefs[kind][0]}
    prefixes = {OutcomeStatus: "LESSON"} | {
        k: k.__name__.upper() for k in (Status, Verdict, Cause, Event, Match, Ending, Turn)
    }
    assert constants == {f"{prefixes[type(code)]}_{code.name}": code for code in codes}


def test_what_release_0_1_0_got_wrong_is_mismatched_with_the_cause():
    pytest.importorskip("onnxruntime")
    _, missions = audited_missions(ROOT / "test/golden/format_1_faults.mcap")
    found = {
        name: fault and (fault.kind, fault.detail.partition(": ")[0]) for name, _, fault in missions
    }
    causes = {
        "formula-cancellation": "lost digits when a formula subtracts large, close values",
        "xgb15-random-forest": "used too few trees of files from XGBoost 1.5 and before",
        "xgb17-missing-zero": "ignored that this XGBoost model takes 0 as missing",
        "onnx-renamed-input-order": "fed ONNX inputs by position when the exporter had renamed one",
        "onnx-tree-root-old-runtime": "ran ONNX's TreeEnsemble on versions of onnxruntime that "
        "misread it",
    }
    expected = {name: ("mismatched", f"release 0.1.0 {cause}") for name, cause in causes.items()}
    assert found == expected | {"right": None}


@pytest.mark.parametrize("version", [2, 3])
def test_the_messages_of_a_release_are_frozen(version):
    schemas = []
    for bag in sorted((ROOT / f"test/fixtures/format_{version}").rglob("*.mcap"))[:2]:
        with bag.open("rb") as file:
            schemas += make_reader(file).get_summary().schemas.values()
    records = {*TYPES} & typestore(version).types.keys()
    assert {schema.name for schema in schemas} == records
    for schema in schemas:
        stored = get_types_from_msg(schema.data.decode(), schema.name)
        assert stored == {name: typestore(version).fielddefs[name] for name in stored}


def test_a_model_file_that_has_gained_categories_still_stands_in_for_format_1(tmp_path):
    config = write_model(tmp_path, {"formula": "x0 + x1"}, [[0, 1], [2, 3]])
    plain = replace(
        read_model_file(config).stated, features=(Feature("x0", "", 0, 2), Feature("x1"))
    )
    worded = replace(plain, features=(Feature.of_categories("x0", ("a", "b", "c")), Feature("x1")))
    assert FORMATS[1].model_id(worded) == FORMATS[1].model_id(plain)
    assert FORMATS[1].known_part(worded).features == plain.features
