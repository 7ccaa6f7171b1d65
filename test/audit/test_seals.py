"""Whatever is done to a sealed run either changes nothing, or shows."""

import json
import shutil
from hashlib import sha256

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader

from rig.fleets import write_run
from rig.model_files import ROOT
from rig.synthetic_bags import encode, open_stock_sqlite, records_in, write_stock_mcap
from shap_explainer.audit.auditor import audit
from shap_explainer.formats.decoding import decode
from shap_explainer.formats.definitions import CARD, EXPLANATION, REQUEST, SEAL, VERSION, WEAR


@pytest.fixture
def rewritten(tmp_path_factory):
    def audit_of(records, trust=None):
        return audit(
            [write_stock_mcap(tmp_path_factory.mktemp("new") / "a.mcap", records)], (), trust
        )

    return audit_of


def texts(findings):
    return " | ".join(problem.text for problem in findings.problems)


def edited(record, **fields):
    message = decode(record[1], record[0], VERSION)
    vars(message).update(fields)
    return encode(message)


def places(records, kind):
    return [index for index, record in enumerate(records) if record[0] == kind]


def test_the_chain_and_the_signatures_are_as_the_manual_says(run):
    """An independent reading: the mcap library, hashlib and cryptography alone."""
    digests, previous, seals = b"", "", []
    for file in run():
        with file.open("rb") as stream:
            for schema, _, message in make_reader(stream, validate_crcs=True).iter_messages():
                if schema.name != SEAL:
                    digests += sha256(message.data).digest()
                    continue
                seals.append(seal := decode(message.data, SEAL, VERSION))
                assert (bytes(seal.digests), seal.previous_seal) == (digests, previous)
                header, *middle, _, _ = [
                    v for k, v in vars(seal).items() if k[0] != "_" and k.islower()
                ]
                values = [
                    "shap_explainer seal",
                    header.stamp.sec,
                    header.stamp.nanosec,
                    header.frame_id,
                ]
                signed = json.dumps(values + middle, separators=(",", ":")).encode() + digests
                key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(seal.key[len("ed25519:") :]))
                key.verify(bytes.fromhex(seal.signature), signed)
                digests, previous = b"", sha256(message.data).hexdigest()
        assert not digests  # each file ends with a seal
    assert [seal.number for seal in seals] == list(range(1, len(seals) + 1))
    assert [seal.ends_run for seal in seals] == [False] * (len(seals) - 1) + [True]


def test_a_closed_run_is_a_plain_pass(run, trusting):
    findings = audit(files := run(), trust=trusting())
    assert len(files) > 2 and findings.notes == [] and findings.seals == {"sealed": 8}
    assert findings.headline.startswith("Passed: 8 of 8")


def test_a_killed_run_is_open_and_its_last_answers_are_unsealed(run, trusting):
    findings = audit(run(is_killed=True), trust=trusting())
    assert findings.passed and findings.seals == {"sealed": 8, "unsealed": 1}
    assert findings.headline.startswith("Passed, but not whole: 9 of 9")
    assert findings.headline.endswith(f"Run {findings.run_list[0].run_id} of r1 is open.")
    assert "1 answer after its last seal: unsealed" in [note.text for note in findings.notes]


def test_converting_splitting_and_merging_keep_the_seals(run, trusting, tmp_path_factory):
    one, other = records_in(*run()), records_in(*run(name="r2"))
    trust = trusting()
    for size in (1, 2, 3, 5, 8, 1000):
        folder = tmp_path_factory.mktemp("split")
        for number, start in enumerate(range(0, len(one), size)):
            write_stock_mcap(folder / f"part_{number}.mcap", one[start : start + size])
        findings = audit([folder], trust=trust)
        assert (findings.problems, findings.notes, findings.seals) == ([], [], {"sealed": 8})

    def writes(records):
        ends = [n + 1 for n, (kind, _) in enumerate(records) if kind not in (REQUEST, CARD)]
        return [records[start:end] for start, end in zip([0, *ends], ends)]

    merged = [
        record
        for pair in zip(writes(one), writes(other), strict=True)
        for w in pair
        for record in w
    ]
    doubled = [record for record in one for _ in range(2)]
    for name, records in {"merged": merged, "doubled": doubled, "twice": one[:11] + one}.items():
        with open_stock_sqlite(path := tmp_path_factory.mktemp(name) / "a.db3", records):
            pass
        findings = audit([path], trust=trust)
        assert (findings.problems, findings.is_whole, [*findings.seals]) == (
            [],
            True,
            ["sealed"],
        ), name


@pytest.mark.parametrize("field", ["time", "mission_id", "summary", "reason"])
def test_a_change_that_no_number_shows_fails_at_its_mission(run, rewritten, field):
    records = records_in(*run())
    index = places(records, EXPLANATION)[3]
    answer = decode(records[index][1], EXPLANATION, VERSION)
    if field == "time":
        answer.header.stamp.sec -= 3600
    else:
        setattr(answer, field, "all is well")
        records[index - 1] = edited(records[index - 1], mission_id=answer.mission_id)
    records[index] = encode(answer)
    findings = rewritten(records)
    (problem,) = [incident.cause for incident in findings.incidents]
    assert (problem.mission.sequence, problem.fields) == (4, ("seal",))
    assert findings.seals == {"sealed": 7, "broken": 1} and findings.robots["r1"].seal == "broken"


def test_any_record_that_is_removed_swapped_or_changed_shows(run, rewritten):
    records = records_in(*run(4))
    assert {kind for kind, _ in records} == {CARD, REQUEST, EXPLANATION, WEAR, SEAL}
    for index in range(len(records)):
        before, (kind, data), after = records[:index], records[index], records[index + 1 :]
        changed = (kind, data[:4] + bytes([data[4] ^ 1]) + data[5:])  # its time, by a second
        assert rewritten([*before, changed, *after]).has_failed, index
        if after:
            assert rewritten([*before, after[0], records[index], *after[1:]]).has_failed, index
        removed = rewritten(before + after)
        is_outermost_seal = index in (places(records, SEAL)[0], len(records) - 1)
        assert removed.has_failed or (is_outermost_seal and not removed.is_whole), index


def test_whole_stretches_cannot_be_dropped_or_reordered(run, rewritten):
    records = records_in(*run())
    first, second, third = (index + 1 for index in places(records, SEAL)[1:4])
    head, one, two, tail = (
        records[:first],
        records[first:second],
        records[second:third],
        records[third:],
    )
    assert "seal 3 is in no bag" in texts(rewritten(head + two + tail))
    assert "seal 3 comes after seal 4" in texts(rewritten(head + two + one + tail))


def test_a_seal_that_is_redone_without_the_key_fails(run, rewritten):
    records, previous, digests = records_in(*run()), "", b""
    index = places(records, EXPLANATION)[5]
    records[index] = edited(records[index], summary="all is well")
    for position, (kind, data) in enumerate(records):
        if kind != SEAL:
            digests += sha256(data).digest()
            continue
        if position > index:
            listed = decode(data, SEAL, VERSION).digests.copy()
            listed[:] = [*digests]
            records[position] = edited(records[position], previous_seal=previous, digests=listed)
        previous, digests = sha256(records[position][1]).hexdigest(), b""
    findings = rewritten(records)
    assert "does not match its signature" in texts(findings) and findings.seals["sealed"] == 5


def test_an_answer_cannot_be_added_after_the_end(run, rewritten):
    records = records_in(*run())
    added = edited(records[places(records, EXPLANATION)[-1]], sequence=9)
    assert "not as the robot sealed it" in texts(rewritten([*records, added]))


def test_the_last_answers_cannot_be_cut_from_under_the_last_seal(run, rewritten):
    records = records_in(*run())
    findings = rewritten([*records[: places(records, REQUEST)[-1]], records[-1]])
    assert findings.counts["missing"] == 1 and "sequence 8 is in no bag" in texts(findings)


def test_a_closed_file_that_is_cut_or_blanked_anywhere_fails(run):
    *_, last = files = run()
    whole = last.read_bytes()
    for length in [0, 1, *range(8, len(whole), 499), len(whole) - 1]:
        for padding in (0, len(whole) - length):
            last.write_bytes(whole[:length] + bytes(padding))
            assert audit(files).has_failed, length


def test_a_run_without_its_last_or_first_file_is_named_in_the_headline(run):
    files = run()
    for kept, state in ((files[:-1], "open"), (files[1:], "partial")):
        findings = audit(kept)
        assert findings.passed and not findings.is_whole
        assert findings.headline.endswith(f"of r1 is {state}.")
    assert audit([files[0], *files[2:]]).counts["missing"]


@pytest.mark.parametrize("is_killed", [False, True])
def test_the_next_run_shows_that_an_end_or_a_start_was_cut_off(run, is_killed):
    first, second = run(is_killed=is_killed), run()
    assert audit(first + second).passed
    assert "its end is cut off" in texts(audit(first[:-2] + second))
    assert "its start is in no bag" in texts(audit(first + second[1:]))


def test_a_whole_run_that_is_missing_between_two_others_is_found(run):
    runs = [run(3), run(2), run(0), run(3)]
    assert audit([file for files in runs for file in files]).headline.startswith("Passed: 8 of 8")
    assert audit(runs[1] + runs[2] + runs[3]).passed and audit(runs[0] + runs[1]).passed
    findings = audit(runs[0] + runs[2] + runs[3])
    (problem,) = findings.problems
    assert problem.text == "the whole run, with 2 answers, is in no bag"
    assert problem.where[-16:] in runs[1][0].name and problem.before.sequence == 3
    assert "2 whole runs missing" in audit(runs[0] + runs[3]).headline


@given(st.floats(0, 0.999), st.booleans(), st.sampled_from(["a", "z"]))
def test_a_half_copied_file_beside_its_whole_copy_counts_once(
    tmp_path_factory, example, share, is_padded, folder_name
):
    top = tmp_path_factory.mktemp("copies")
    (file,) = write_run(top / "m", example, "r1", "0" * 16, 6, seal_every=2).iterdir()
    kept = file.read_bytes()[: int(share * file.stat().st_size)]
    (top / folder_name).mkdir()
    (top / folder_name / file.name).write_bytes(kept.ljust(is_padded * file.stat().st_size, b"\0"))
    findings = audit([top])
    assert findings.headline.startswith("Passed: 6 of 6") and findings.seals == {"sealed": 6}


def test_an_emptied_last_file_of_release_0_1_0_leaves_its_run_open(tmp_path):
    (folder,) = (ROOT / "test/data/format_1_runs").glob("*84a5eaeada250fae")
    copy = shutil.copytree(folder, tmp_path / folder.name)
    assert audit([copy]).is_whole
    (copy / f"{folder.name}_1.mcap").touch()
    assert audit([copy]).headline.endswith("is open.")


def test_with_a_trust_file_only_each_robots_own_key_passes(
    run, trusting, rewritten, tmp_path_factory
):
    own, other = run(), run(name="r2")
    trust = trusting()
    assert audit(own + other, trust=trust).passed
    forged = run(state=tmp_path_factory.mktemp("forger"))
    assert audit(forged).passed and "does not list" in texts(audit(forged, trust=trust))
    swapped = trusting(lambda lines: lines.replace(" r1", " r3").replace(" r2", " r1"))
    assert "with the key of 'r3', not of 'r1'" in texts(audit(own, trust=swapped))
    stripped = [record for record in records_in(*own) if record[0] != SEAL]
    assert rewritten(stripped).passed and texts(rewritten(stripped, trust)) == "it is not signed"
    assert texts(audit([ROOT / "test/fixtures/format_1"], trust=trust)) == "it is not signed"


def test_unsigned_answers_cannot_stand_in_for_a_sealed_start(run, trusting, tmp_path):
    first, *rest = run()
    unsigned = [record for record in records_in(first) if record[0] != SEAL]
    files = [write_stock_mcap(tmp_path / "stock.mcap", unsigned), *rest]
    assert audit(files).passed and "no seal here covers" in texts(audit(files, trust=trusting()))


def test_a_stock_recorders_copy_beside_the_sealed_run_counts_once(run, trusting, tmp_path):
    files = run()
    heard = [(k, data + bytes(3)) for k, data in records_in(*files) if k not in (SEAL, REQUEST)]
    findings = audit([write_stock_mcap(tmp_path / "a.mcap", heard), *files], trust=trusting())
    assert (findings.passed, findings.duplicates, findings.seals) == (True, 8, {"sealed": 8})


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: "\ufeff# Depot 4\r\n\r\n" + lines.replace("\n", "  # since May\r\n"),
        lambda lines: "{1},{0}".format(*lines.split()),
        lambda lines: '"{1}";"{0}"'.format(*lines.split()),
        lambda lines: f"  r1:\t{lines.split()[0].upper()}",
        lambda lines: f"ed25519:{'0' * 64} r1\n{lines}{lines}",
    ],
)
def test_a_trust_file_may_be_kept_untidily(run, trusting, edit):
    assert audit(run(1), trust=trusting(edit)).passed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it lists no key"),
        ("\nr1 ed25519:12ab", "line 2: it has no key"),
        (f"ed25519:{'0' * 64}", "line 1: the key has no robot's name"),
        (f"ed25519:{'0' * 64} a ed25519:{'1' * 64} b", "several keys"),
    ],
)
def test_a_bad_trust_file_is_refused_with_its_line(cli, tmp_path, text, message):
    (tmp_path / "trust").write_text(text)
    status, _, errors = cli("audit", ROOT / "test/fixtures", "--trust", tmp_path / "trust")
    assert status == 2 and message in errors


def test_several_processes_find_and_write_the_same(cli, example, tmp_path, monkeypatch):
    monkeypatch.setattr("shap_explainer.audit.auditor._BYTES_FOR_A_CORE", 1)
    for number in range(4):
        folder = write_run(
            tmp_path / "bags", example, f"r{number}", f"{number:016}", 30, seal_every=7
        )
    records = records_in(folder)
    shutil.rmtree(folder)
    write_stock_mcap(tmp_path / "bags/a.mcap", records[30:])
    write_stock_mcap(tmp_path / "bags/z.mcap", records[:20])
    shutil.copytree(ROOT / "test/data/format_1_runs", tmp_path / "bags/old")
    results = []
    for jobs in (1, 3):
        out = cli(
            "audit", tmp_path / "bags", "--json", "--jobs", jobs, "--export", tmp_path / "a.csv"
        )[1]
        results.append((json.loads(out) | {"audited_utc": 0}, (tmp_path / "a.csv").read_bytes()))
    assert results[0] == results[1] and results[0][0]["missing"] == 5
    listed = results[0][0]["file_list"][0]
    data = (tmp_path / "bags/a.mcap").read_bytes()
    assert (listed["path"][-6:], listed["sha256"]) == ("a.mcap", sha256(data).hexdigest())
