import hashlib
import io
import os
import re
import sqlite3
import struct

import pytest
import zstandard
from capped import run_capped
from hypothesis import given
from hypothesis import strategies as st
from mcap.writer import CompressionType

from rig.synthetic_bags import (
    audited_missions,
    card,
    encode,
    exchanges,
    open_stock_sqlite,
    write_like_the_node,
    write_stock_mcap,
)
from shap_explainer.audit.auditor import audit
from shap_explainer.bags.mcap_reader import McapReader
from shap_explainer.bags.records import Damage, Record
from shap_explainer.formats.definitions import EXPLANATION, TYPES, definition

COUNTS = {
    **dict.fromkeys(["recorded/mcap", "recorded/mcap_split", "recorded/sqlite3"], 50),
    **{f"recorded/mcap_zstd_{mode}": 50 for mode in ("chunk", "file", "message")},
    **{f"recorded/sqlite3_zstd_{mode}": 50 for mode in ("file", "message")},
    "recorded/mcap_fastwrite_killed": 48,
    "recorded/sqlite3_resilient_killed": 8,
    **{f"upstream/{storage}_talker_v4": 20 for storage in ("mcap", "sqlite3")},
    **{f"upstream/{storage}_services_v8": 10 for storage in ("mcap", "sqlite3")},
    "upstream/mcap_convert_a_v5": 150,
    "upstream/mcap_no_metadata": 3177,
    "upstream/sqlite3_empty_v4": 0,
}
STOCK = {
    "zstd chunks": {},
    "lz4 chunks": {"compression": CompressionType.LZ4, "chunk_size": 2000},
    "plain chunks": {"compression": CompressionType.NONE, "enable_crcs": False},
    "no chunks": {"use_chunking": False},
    "zstd messages": {"pack": zstandard.compress},
}


def snapshot(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def messages(example):
    return [card(example), *(answer for _, answer in exchanges(example, 30))]


@pytest.mark.parametrize("name", COUNTS)
def test_every_message_of_the_stock_recorder_is_read(shared, name):
    before = snapshot(shared / "bags" / name)
    findings = audit([shared / "bags" / name])
    assert sum(findings.topics.values()) == COUNTS[name] and not findings.problems
    assert snapshot(shared / "bags" / name) == before


@pytest.mark.parametrize("layout", STOCK)
def test_each_mcap_layout_is_audited_plain_and_compressed(tmp_path, messages, layout):
    bag = write_stock_mcap(tmp_path / "a.mcap", messages, **STOCK[layout])
    (tmp_path / "a.mcap.zstd").write_bytes(zstandard.compress(bag.read_bytes()))
    findings = audit([tmp_path])
    assert (findings.passed, findings.explanations, findings.duplicates) == (True, 30, 30)


def test_a_write_ahead_log_is_read_and_left_alone(tmp_path, messages):
    folder = tmp_path / "odd ?#% name"
    folder.mkdir()
    with open_stock_sqlite(folder / "a.db3", messages, journal="WAL"):
        (folder / "metadata.yaml").write_text("relative_file_paths: [elsewhere.db3]")
        assert (folder / "a.db3-wal").stat().st_size
        before = snapshot(folder)
        assert audit([folder]).counts["verified"] == 30
        assert snapshot(folder) == before
    assert audit([folder]).counts["verified"] == 30
    assert {path.name for path in folder.iterdir()} == {"a.db3", "metadata.yaml"}


def test_a_cut_sqlite_file_gives_its_whole_pages(tmp_path, messages):
    with open_stock_sqlite(tmp_path / "a.db3", messages):
        pass
    whole = (tmp_path / "a.db3").read_bytes()
    os.truncate(tmp_path / "a.db3", len(whole) - 4096)
    findings = audit([tmp_path])
    kept = sum(encode(message)[1] in whole[:-4096] for message in messages[1:])
    assert 0 < kept == findings.counts["verified"] < 30 and findings.counts["damage"]


def cuts_in(data):
    """Every length, but only every 100th deep inside a message definition, which is one string."""
    cuts = set(range(len(data)))
    for kind in TYPES:
        for found in re.finditer(re.escape(definition(kind).encode()), data):
            inside = range(found.start() + 16, found.end() - 16)
            cuts -= set(inside) - set(inside[::100])
    return sorted(cuts)


@pytest.mark.parametrize("layout", ["the node's", "plain chunks", "no chunks"])
def test_a_cut_at_any_byte_gives_every_whole_record_before_it(tmp_path, example, layout):
    pairs, path = exchanges(example, 3), tmp_path / "a.mcap"
    if layout in STOCK:
        write_stock_mcap(path, [card(example), *(answer for _, answer in pairs)], **STOCK[layout])
    else:
        write_like_the_node(path, card(example), pairs)
    whole = path.read_bytes()
    answers = [encode(answer)[1] for _, answer in pairs]
    for cut in cuts_in(whole):
        items = list(McapReader(io.BytesIO(whole[:cut])))
        read = [
            item.data for item in items if isinstance(item, Record) and item.type == EXPLANATION
        ]
        assert read == [answer for answer in answers if answer in whole[:cut]], cut
        assert [item.is_harmless for item in items if isinstance(item, Damage)] == [True], cut


@pytest.fixture(scope="module", params=["the node's", "zstd chunks", "lz4 chunks", "sqlite"])
def sound_bag(request, tmp_path_factory, example, messages):
    path = tmp_path_factory.mktemp("sound") / "a.mcap"
    if request.param == "sqlite":
        with open_stock_sqlite(path, messages):
            pass
    elif request.param in STOCK:
        write_stock_mcap(path, messages, **STOCK[request.param])
    else:
        write_like_the_node(path, card(example), exchanges(example, 30))
    return path.read_bytes()


@given(
    st.randoms(use_true_random=True),
    st.binary(min_size=1, max_size=9) | st.just(b"\xff" * 8),
    st.booleans(),
)
def test_fuzzed_bags_are_reported_and_never_verify_a_changed_number(
    tmp_path, sound_bag, messages, random, junk, is_cut
):
    position = random.randrange(len(sound_bag))
    damaged = sound_bag[:position] + junk + sound_bag[position + len(junk) :]
    (tmp_path / "a.mcap").write_bytes(damaged[: random.randrange(len(damaged)) if is_cut else None])
    findings, missions = audited_missions(tmp_path)
    true = [answer.predicted_minutes for answer in messages[1:]]
    for _, predicted, fault in missions:
        assert fault or min(abs(predicted - minutes) for minutes in true) < 1e-6
    if findings.passed and not is_cut and not sound_bag.startswith(b"SQLite"):
        assert findings.explanations == 30


def test_what_a_later_mcap_version_may_add_is_skipped(tmp_path, example):
    path = tmp_path / "a.mcap"
    start, _ = write_like_the_node(path, card(example), exchanges(example, 2), finish=False)
    whole = path.read_bytes()
    (length,) = struct.unpack_from("<Q", whole, start + 1)
    longer = struct.pack("<BQ", 6, length + 3) + whole[start + 9 :][:length] + b"new"
    path.write_bytes(whole[:start] + struct.pack("<BQ3s", 0x42, 3, b"new") + longer)
    findings = audit([path])
    assert findings.passed and findings.explanations == 2


def test_a_link_is_not_followed_out_of_the_folder(tmp_path, messages):
    (tmp_path / "evidence").mkdir()
    (tmp_path / "evidence/a.mcap").symlink_to(write_stock_mcap(tmp_path / "private.mcap", messages))
    (tmp_path / "evidence/up").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "evidence/pipe.mcap")
    findings = audit([tmp_path / "evidence"])
    assert (
        findings.files == 0
        and ["link" in problem.text for problem in findings.problems] == [True] * 2
    )


@pytest.mark.parametrize(
    "script",
    [
        """CREATE VIEW messages AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
           SELECT i AS rowid, 1 AS topic_id, i AS timestamp, x'00' AS data FROM n""",
        """CREATE TABLE messages(topic_id, timestamp, data AS (zeroblob(999999999)));
           INSERT INTO messages VALUES (1, 1)""",
    ],
)
def test_a_program_inside_a_sqlite_file_does_not_run(tmp_path, script):
    database = sqlite3.connect(tmp_path / "a.db3")
    database.executescript(f"CREATE TABLE topics(id, name, type); {script}")
    database.close()
    done = run_capped("audit", tmp_path)
    assert done.returncode == 2 and "SQLite cannot read" in done.stdout


def test_what_expands_without_end_does_not_exhaust_memory(tmp_path, messages):
    compressor = zstandard.ZstdCompressor().compressobj()
    bomb = b"".join(compressor.compress(bytes(10**7)) for _ in range(300)) + compressor.flush()
    (tmp_path / "file.mcap.zstd").write_bytes(bomb)
    write_stock_mcap(tmp_path / "message.mcap", messages[:2], pack=lambda _: bomb)
    done = run_capped("audit", tmp_path)
    assert done.returncode == 1 and not done.stderr
    assert "expands past the limit" in done.stdout and "does not decode" in done.stdout
