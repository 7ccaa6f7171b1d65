"""A change of verdict or a debrief that was forged, added or removed fails the audit."""

import csv
import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rig.followed_runs import LEGS, MILD, WEAK, samples, working_day
from rig.following import Rover
from rig.synthetic_bags import encode, records_in, write_stock_mcap
from shap_explainer import Verdict
from shap_explainer.audit.auditor import auditing
from shap_explainer.audit.expected.followed import MOST_PIECES
from shap_explainer.audit.remarks import DEBRIEFING
from shap_explainer.audit.trust import Trust
from shap_explainer.codes import TURN_BACK, Ending
from shap_explainer.formats.decoding import decode
from shap_explainer.formats.definitions import DEBRIEF, PROGRESS, SEAL, VERSION, WEAR
from shap_explainer.report.export import write_export
from shap_explainer.report.html import write_report


@pytest.fixture(scope="module")
def day(simulated, tmp_path_factory):
    folder = tmp_path_factory.mktemp("day")
    working_day(Rover(simulated, folder / "bags", 0.9, 20.0, state_dir=folder / "state"))
    sealed = records_in(folder / "bags")
    (folder / "trust").write_text(f"{decode(sealed[-1][1], SEAL, VERSION).key} r1")
    unsigned = [each for each in sealed if each[0] != SEAL]
    return SimpleNamespace(sealed=sealed, unsigned=unsigned, trust=Trust(folder / "trust"))


@pytest.fixture
def audit_of(tmp_path_factory):
    """Of a bag for each list of records. It writes the report, and keeps the exported `rows`."""

    def run(*bags, trust=None, is_shown=False):
        folder = tmp_path_factory.mktemp("bags")
        for number, records in enumerate(bags):
            write_stock_mcap(folder / f"{number}.mcap", records)
        with auditing([folder], (), trust, is_detailed=True) as audited:
            write_export(folder / "a.csv", audited)
            if is_shown:
                write_report(folder / "a.html", audited)
        rows = csv.DictReader((folder / "a.csv").read_text("utf-8-sig").splitlines())
        audited.findings.rows = [row | {"file": ""} for row in rows]
        return audited.findings

    return run


def forged(records, kind, change, chosen=lambda message: True):
    """With `change` done to the first chosen message. Also gives its place."""
    for place, (own, data) in enumerate(records):
        if own == kind and chosen(message := decode(data, kind, VERSION)):
            change(message)
            return [*records[:place], encode(message), *records[place + 1 :]], place
    raise AssertionError("there is no such message")


def setting(path, value):
    """`path` is as in rest.0.charge, and `value` may be a function of the old one."""

    def change(message):
        *steps, field = path.split(".")
        for step in steps:
            message = message[int(step)] if step.isdigit() else getattr(message, step)
        setattr(message, field, value(getattr(message, field)) if callable(value) else value)

    return change


def more(old):
    return old * 1.001 + 1e-4


def faults(findings):
    return [(problem.kind, *problem.fields[:1]) for problem in findings.problems]


def has_advice(progress):
    changes = [each for each in progress.advice if each.name != TURN_BACK]
    return changes and progress.rest[0].wear_number and progress.drain > 1


# What is changed, how, and the field that the audit names, if it is another.
OF_PROGRESS = [
    ("verdict", Verdict.UNKNOWN),
    ("causes", np.array([55], np.uint8)),
    ("mission_id", "other", "rest.mission_id"),
    ("robot", "r2", "rest.robot"),
    *((name, more) for name in ("remaining_m", "remaining_minutes", "reach_m", "spare_charge")),
    ("charge_at_end", more),
    ("charge", 0.01),
    ("charge", math.nan),
    ("driven_m", -1.0),
    ("drain", 1.0, "rest.drain"),
    ("earlier_verdict", 9),
    ("answer_sequence", 1, "mission_id"),
    ("answer_sequence", 3),
    ("answer_sequence", 0),
    ("sequence", 1, "answer_sequence"),
    ("advice", lambda old: old * 1000),
    ("rest", []),
    ("rest", lambda old: old * 2),
    ("rest.0.sequence", 2, "rest.sequence"),
    ("rest.0.run_id", "other", "rest.run_id"),
    ("rest.0.legs", [], "rest.legs"),
    ("rest.0.verdict", Verdict.ENOUGH, "rest.verdict"),
    ("rest.0.predicted_minutes", more, "rest.predicted_minutes"),
    ("rest.0.safe_minutes", more, "rest.safe_minutes"),
    ("rest.0.health", more, "rest.runs_out_m"),
    ("rest.0.overrun", 2.0, "rest.margin_minutes"),
    ("rest.0.legs.0.distance_m", 1.0, "rest."),
    ("advice.0.value", 14.0, "advice["),
    ("turn_back_m", more, "advice"),
]
OF_A_DEBRIEF = [
    ("mission_id", "other"),
    ("planned_use", more),
    ("planned_use", math.nan),
    ("actual_use", more, "shares[unexplained]"),
    ("actual_use", math.nan, "shares[unexplained]"),
    ("actual_use", math.inf),
    ("shares", lambda old: old + np.r_[1e-4, -1e-4, old[2:] * 0], "shares[distance]"),
    ("shares", lambda old: old[1:]),
    ("names", lambda old: old[::-1], "tables"),
    ("names", lambda old: old * 1000),
    ("ending", Ending.STRANDED),
    ("ending", 99),
    ("minutes", more),
    ("driven_m", math.inf),
    ("covered", 1.5),
    ("health", 0.9, "planned_use"),
    ("health", 0.0),
    ("answer_sequence", 2),
    ("answer_run_id", "other"),
    ("wear_number", 2, "answer_sequence"),
    ("planned", lambda old: old[:-1], "tables"),
    ("planned", lambda old: old[:0], "tables"),
    ("driven", lambda old: old * math.nan, "tables"),
    ("driven", lambda old: -old, "tables"),
    ("driven", lambda old: (old.reshape(-1, 7) * [1, 1, 1, 1, 1, 1.1, 1]).ravel(), "shares["),
]


@pytest.mark.parametrize(
    ("kind", "case"),
    [(PROGRESS, each) for each in OF_PROGRESS] + [(DEBRIEF, each) for each in OF_A_DEBRIEF],
    ids=lambda value: value[0] if isinstance(value, tuple) else value.rpartition("/")[2],
)
def test_a_forged_field_is_named_without_any_seal(day, audit_of, kind, case):
    path, value, *named = case
    chosen = has_advice if kind == PROGRESS else bool
    findings = audit_of(forged(day.unsigned, kind, setting(path, value), chosen)[0])
    ((outcome, field),) = faults(findings)
    assert outcome == "mismatched" and field.startswith((*named, path)[0])
    assert findings.has_failed and findings.counts["verified"] == findings.explanations == 3
    assert findings.followed.verified.total() == findings.followed.found.total() - 1


def test_a_change_must_be_one_and_go_on_from_the_one_before(day, audit_of):
    def is_second(progress):
        return progress.number == second.number

    found = (decode(data, PROGRESS, VERSION) for kind, data in day.unsigned if kind == PROGRESS)
    second = [each for each in found if each.verdict != each.earlier_verdict][1]
    for verdict in (second.verdict, Verdict.UNKNOWN):
        records, _ = forged(day.unsigned, PROGRESS, setting("earlier_verdict", verdict), is_second)
        assert faults(audit_of(records)) == [("mismatched", "earlier_verdict")]


def test_a_debrief_that_adds_up_must_still_agree_with_its_answer_and_outcome(day, audit_of):
    def scaled(debrief, planned, driven):
        """All amounts of each table, with shares that follow from that."""
        table = debrief.planned.reshape(-1, 7) * np.r_[[1] * 4, [planned] * 3]
        debrief.planned_use *= planned
        debrief.planned = table.ravel()
        debrief.driven = (table * np.r_[[1] * 4, [1, driven, 1]]).ravel()
        debrief.names = ["distance", "waiting", "unexplained"]
        waiting = 2 * planned / (60 * 60 * 0.76 / 38)
        distance = (debrief.planned_use - waiting) * (driven - 1)
        rest = debrief.actual_use - debrief.planned_use - distance
        debrief.shares = np.array([distance, 0, rest])

    def used_more(debrief):
        debrief.actual_use += 0.01
        debrief.shares = debrief.shares + np.r_[0 * debrief.shares[1:], 0.01]

    for change, field in (
        (lambda debrief: scaled(debrief, 1.2, 1.0), "planned_use"),
        (lambda debrief: scaled(debrief, 1.0, 0.8), "wear.driven_cost"),
        (used_more, "actual_use"),
    ):
        assert faults(audit_of(forged(day.unsigned, DEBRIEF, change)[0])) == [("mismatched", field)]


def test_huge_tables_are_refused_before_they_are_played(day, audit_of):
    def enlarge(debrief):
        debrief.planned = debrief.driven = np.tile(debrief.planned[:7], MOST_PIECES + 1)

    (problem,) = audit_of(forged(day.unsigned, DEBRIEF, enlarge)[0]).problems
    assert f"at most {MOST_PIECES:,} rows" in problem.text


@pytest.mark.parametrize(
    ("kind", "path", "value", "text"),
    [
        (DEBRIEF, "model_id", "other", "no sound card"),
        (DEBRIEF, "wear_number", 99, "message 99 on the topic ~/wear"),
        (DEBRIEF, "number", 0, "its number is 0"),
        (DEBRIEF, "format_version", 2, "both format 4 and format 2"),
        (DEBRIEF, "header.frame_id", "format_2", "format 2, which has no such message"),
        (PROGRESS, "rest.0.model_id", "other", "no sound card"),
    ],
)
def test_one_that_cannot_be_recomputed_is_unverifiable(day, audit_of, kind, path, value, text):
    problem = audit_of(forged(day.unsigned, kind, setting(path, value))[0]).problems[0]
    assert problem.kind == "unverifiable" and text in problem.text


@pytest.mark.parametrize("kind", [PROGRESS, DEBRIEF])
def test_a_newer_one_leaves_the_audit_unfinished(day, audit_of, kind):
    records, place = forged(day.unsigned, kind, setting("header.frame_id", f"format_{VERSION + 1}"))
    findings = audit_of([*day.unsigned, (kind, records[place][1] + bytes(16))])
    assert faults(findings) == [("newer",)] and not (findings.passed or findings.has_failed)


def test_progress_that_is_no_change_is_ignored(day, audit_of):
    def unnumber(progress):
        progress.number, progress.verdict = 0, 77

    records, place = forged(day.sealed, PROGRESS, unnumber)
    heard = [each for record in day.sealed for each in (record, records[place])]
    findings = audit_of(heard, trust=day.trust)
    assert findings.passed and findings.notes == []


@pytest.mark.parametrize("kind", [PROGRESS, DEBRIEF])
def test_one_that_is_removed_is_missing(day, audit_of, kind):
    _, place = forged(day.unsigned, kind, bool, lambda message: message.number > 2)
    findings = audit_of(day.unsigned[:place] + day.unsigned[place + 1 :])
    assert faults(findings) == [("missing",)] and findings.counts["missing"] == 1
    last = max(place for place, (own, _) in enumerate(day.sealed) if own == kind)
    assert ("seal",) in faults(audit_of(day.sealed[:last] + day.sealed[last + 1 :]))


@pytest.mark.parametrize("kind", [PROGRESS, DEBRIEF])
def test_copies_count_once_even_if_one_was_sent_as_unrecorded(day, audit_of, kind):
    whole = audit_of(day.sealed, trust=day.trust)
    copies, _ = forged(day.unsigned, kind, setting("recorded", False))
    for trust in (None, day.trust):
        findings = audit_of(copies, day.sealed, day.sealed, trust=trust)
        assert findings.passed and findings.followed.as_json() == whole.followed.as_json()
        assert findings.rows == whole.rows


@pytest.mark.parametrize("kind", [PROGRESS, DEBRIEF])
@pytest.mark.parametrize(
    "change", [("summary", "all is well"), ("number", 99), ("run_id", "invented"), ("robot", "r2")]
)
def test_what_only_a_seal_can_show_fails_and_is_not_exported(day, audit_of, kind, change):
    whole = audit_of(day.sealed, trust=day.trust)
    records, place = forged(
        day.sealed, kind, setting(*change), lambda m: m.mission_id == "stranded"
    )
    assert audit_of(records).has_failed
    added = records[place]
    for bags in ([[*day.sealed, added]], [[added], day.sealed]):
        findings = audit_of(*bags, trust=day.trust)
        assert findings.has_failed and findings.rows == whole.rows
        assert findings.followed.stranded_missions == whole.followed.stranded_missions
        assert findings.followed.verified == whole.followed.verified
        assert change[0] == "run_id" or audit_of(*bags).has_failed


def test_an_added_wear_message_cannot_fail_a_sealed_change(day, audit_of):
    records, place = forged(day.sealed, WEAR, setting("level", 0.5))
    findings = audit_of([records[place], *day.sealed], trust=day.trust)
    assert findings.has_failed and findings.followed.verified == findings.followed.found


def test_what_follows_the_last_seal_of_a_killed_run_is_noted_and_not_shown(
    rover, tmp_path, trusting, audit_of
):
    robot = rover(charge=0.8)
    robot.plan(MILD, LEGS)
    robot.settle()
    sealed = len(records_in(tmp_path))
    robot.play(samples(WEAK, 0.8))
    robot.stand(30)
    robot.kill()
    records = records_in(tmp_path)
    records[sealed:] = [each for each in records[sealed:] if each[0] != SEAL]
    assert audit_of(records).rows[0]["ending"] == "stranded"
    findings = audit_of(records, trust=trusting())
    assert findings.passed and findings.followed.verified[DEBRIEFING] == 1
    assert "followed mission's records after its last seal" in str(findings.notes)
    assert findings.rows[0]["ending"] == "" and not findings.followed.stranded


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([PROGRESS, DEBRIEF]), st.data())
def test_no_damage_to_their_bytes_stops_the_audit(day, audit_of, kind, data):
    places = [place for place, (own, _) in enumerate(day.unsigned) if own == kind]
    record = bytearray(day.unsigned[place := data.draw(st.sampled_from(places))][1])
    odd = [np.float64(x).tobytes() for x in (math.nan, math.inf, -1e308, 0.0)] + [b"\xff" * 4]
    start = 4 * data.draw(st.integers(0, min(len(record), 1200) // 4))
    patch = data.draw(st.sampled_from(odd) | st.binary(min_size=1, max_size=4))
    record[start : start + len(patch)] = patch
    records = [*day.unsigned[:place], (kind, bytes(record)), *day.unsigned[place + 1 :]]
    assert audit_of(records, is_shown=start < 200).counts["verified"] == 3
    assert audit_of([*day.unsigned, (kind, bytes(record[: start // 2]))]).explanations == 3
