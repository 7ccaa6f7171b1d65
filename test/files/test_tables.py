import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shap_explainer import ExplainerError, limits
from shap_explainer.files import open_text, read_text, table
from shap_explainer.files.numbers import parse_number, plain_numbers
from shap_explainer.files.table import read_in_parts, read_table
from shap_explainer.shipped import EXAMPLE_MODEL

UNITS = {"load": "kg", "top_speed": "m/s"}
CLEAN = "load,top_speed\n8.125,1.5\n1200,-0.25\n"


def read(folder, content):
    path = folder / "missions.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    numbers, problems = read_table(path, UNITS).numbers(list(UNITS))
    for problem in problems.values():
        raise problem
    with open_text(path) as file:  # a row at a time gives the same
        parts = [part.numbers(list(UNITS))[0] for part in read_in_parts(path, file, UNITS, rows=1)]
    assert np.array_equal(np.vstack(parts), numbers)
    return numbers.tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "load;top_speed\n8,125;1,5\n1200;-0,25\n",
        "load;top_speed\n8.125;1.5\n1200;-0.25\n",
        "sep=;\nload;top_speed\n8,125;1,5\n1.200,00;-0,25\n",
        'load,top_speed\n"8,125","1,5"\n1 200,"-0,25"\n',
        'load,top_speed\n8.125,15e-1\n"1,200.0",\N{MINUS SIGN}.25\n',
        "load,top_speed\n+ 8.125,+  1.5\n+1200,- 0.25\n",
        "load,top_speed\n\uff0b8.125,\uff11\uff0e\uff15\n1200,\N{EN DASH}0.25\n",
        *(CLEAN.replace("-0.25", negative) for negative in ("(0.25)", "0.25-")),
        CLEAN.replace("load", "Load\uff08kg\uff09"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Fleet log, week 12\n\nload in kg; speed in m/s\n" + CLEAN,
        "\n,\nload,top_speed\n\n8.125,1.5\n , \n1200,-0.25\n,\n\n",
        CLEAN.replace("load,top_speed", " LOAD ,Top Speed"),
        CLEAN.replace("load,top_speed", "Load (kg),top-speed [m/s]"),
        ',note,top_speed,load,\n0,"a, b\nc",1.5,8.125,\n1,é,-0.25,1200,\n',
        "load,top_speed\n8.125,1.5,,\nload,top_speed\n1200,-0.25",
        *(
            "load;top_speed;cell (°C)\n8,125;1,5;é\n1200;-0,25;µ\n".encode(e)
            for e in ("cp1252", "utf-16")
        ),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        "load,top_speed,\n[kg],[m/s],\n8.125,1.5,\n1200,-0.25,\n",
        "t,load,top_speed,turns\nTS,KG,mps,1/min\n,Avg,Smp,\n0,8.125,1.5,3\n1,1200,-0.25,4\n",
        "load,top_speed\n,m/s\n8.125,1.5\nload,top_speed\n,m/s\n1200,-0.25\n",
        "".join(f'load cell {n}: 5" dial\n' for n in range(3000))
        + "[Data]\n"
        + CLEAN.replace(",", ";"),
        "".join(f'"{line}"\r\n' for line in CLEAN.splitlines()),
        "".join(f'"{line}",,\r\n' for line in CLEAN.splitlines()),
        'load,top_speed,note\n"8.125,1.5,""a, b"""\n1200,-0.25,c\n',
    ],
)
def test_a_table_as_people_save_it_gives_the_same_numbers(tmp_path, text):
    assert read(tmp_path, text) == [[8.125, 1.5], [1200, -0.25]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('load,top_speed\n"1,234",1.5\n', "row 2, column 'load': '1,234' could be 1234 or 1.234"),
        ("load;top_speed\n1,234;2\n", "row 2, column 'load': '1,234' could be"),
        ("load;top_speed\n1.234;2,5\n", "row 2, column 'load': '1.234' could be"),
        ("load,top_speed\n1,234,2\n", "row 2: it has 3 cells under a header of 2"),
        ("load,top_speed,\n1,234,2,\n", "row 2: it has 3 cells under a header of 2"),
        ("title\n\nload,top_speed\n1,2\n3,\n", "row 5, column 'top_speed': it is empty"),
        ("load,top_speed\n1\n", "row 2, column 'top_speed': it is empty"),
        ("load,top_speed\n1,fast\n", "row 2, column 'top_speed': 'fast' is not a number"),
        ("load,top_speed\nnan,1\n", "'nan' is not a number"),
        ("load,velocity\n1,2\n", "no column 'top_speed' in row 1 (load, velocity)"),
        ("load (g),top_speed\n1,2\n", "no column 'load'"),
        ("load,Load,top_speed\n1,2,3\n", "two columns 'load'"),
        ("id,load,top_speed\na,1,2\nTotal,1,2\n", "row 3: 'Total' is no mission"),
        ('load,top_speed,note\n1,2,"open\n3,4,x\n', "row 2 is not CSV"),
        ("load,top_speed\n", "no rows below the header"),
        ("", "holds no table"),
        (b"load,top_speed\n\x81\x8d,1\n", "save it as UTF-8"),
        (
            "load,top_speed\n[g],[m/s]\n1,2\n",
            "row 2: it gives 'load' in '[g]', where 'kg' is needed",
        ),
        ("load,top_speed\nn/a,\n1,2\n", "row 2, column 'load': 'n/a' is not a number"),
        ("load,top_speed\nkg,m/s\n", "row 2, column 'load': 'kg' is not a number"),
        ("8.125,1.5\n1200,-0.25\n", "it has no header; add a first row that names load, top_speed"),
        ("0,0,,a,load,top_speed,2.0,0.5\n", "it has no header: the names stand in each row"),
        ("0,0,,a,load,top_speed,2.0,0.5\n" * 3, "as `ros2 topic echo --csv` prints"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(tmp_path, content, message):
    with pytest.raises(ExplainerError) as refusal:
        read(tmp_path, content)
    assert "missions.csv" in str(refusal.value) and message in str(refusal.value)


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        *(("time", cell) for cell in ("139.5", "2:19:30", "02:19:30.0", "0 days 02:19:30")),
        *(("time", cell) for cell in ("2h 19m 30s", "PT2H19M30S", "139.5 min", "2.325 h")),
        *(("Time(h:min:s)", "2:19:30"), ("Time [mm:ss]", "139:30"), ("Time (h:mm)", "2:19.5")),
        *(("Time (s)", "8370"), ("runtime_h", "2.325"), ("hours", "2.325"), ("timeMs", "8370000")),
        ("time", "[s]\n8370"),
    ],
)
def test_a_duration_is_read_as_minutes(tmp_path, heading, cell):
    (tmp_path / "t.csv").write_text(f"{heading}\n{cell}\n")
    numbers, _ = read_table(tmp_path / "t.csv", {heading: "min"}).numbers([heading])
    assert numbers.tolist() == [[pytest.approx(139.5)]]


@pytest.mark.parametrize(
    ("heading", "cell", "message"),
    [
        ("time", "2:19", "could be hours and minutes, or minutes and seconds"),
        ("time", "2:79:00", "is not a number"),
        ("Time (h:mm:ss)", "0.0965", "is not h:mm:ss"),
        ("Time (h:mm:ss)", "2:19", "could be hours and minutes"),
    ],
)
def test_a_duration_that_is_unclear_is_not_guessed(tmp_path, heading, cell, message):
    (tmp_path / "t.csv").write_text(f"{heading}\n{cell}\n")
    assert message in str(read_table(tmp_path / "t.csv", {heading: "min"}).numbers([heading])[1][0])


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        *(("gbk", "草地"), ("big5", "草地"), ("shift_jis", "砂利"), ("euc_kr", "잔디")),
        *(("cp1251", "трава"), ("cp1253", "χώμα"), ("cp1250", "štěrk"), ("cp1250", "żwir")),
        *(("cp1254", "çak\u0131l"), ("cp850", "Geröll"), ("mac_roman", "Geröll")),
    ],
)
def test_words_in_another_encoding_are_never_taken_garbled(tmp_path, encoding, word):
    (tmp_path / "t.csv").write_bytes(f"ground\nroad\n{word}\n".encode(encoding))
    with pytest.raises(ExplainerError, match=r"Windows-1252.*save it as UTF-8"):
        read_table(tmp_path / "t.csv", {"ground": ""}, worded=["ground"]).words("ground")


def test_western_words_are_read_from_windows_1252(tmp_path):
    words = ["Geröll", "Straße", "pavé", "Öl", "Weg \N{EN DASH} 5°"]
    (tmp_path / "t.csv").write_bytes("\n".join(["ground", *words]).encode("cp1252"))
    table = read_table(tmp_path / "t.csv", {"ground": ""}, worded=["ground"])
    assert table.words("ground") == words


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2))
def test_any_number_survives_both_spellings(tmp_path, row):
    text = f"load,top_speed\n0.5,0.5\n{row[0]!r},{row[1]!r}\n"
    assert read(tmp_path, text)[1] == row
    assert read(tmp_path, text.replace(",", ";").replace(".", ","))[1] == row


@given(st.text(',;\t"\n\r\0 .-e019', max_size=30))
def test_fuzzed_tables_give_finite_numbers_or_are_refused(tmp_path, text):
    with contextlib.suppress(ExplainerError):
        assert np.isfinite(read(tmp_path, "load,top_speed\n" + text)).all()


@given(st.text(max_size=30), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_any_unicode_text_is_read_as_it_was_written(tmp_path, text, encoding):
    (tmp_path / "text").write_bytes(f"#{text}".encode(encoding))
    assert read_text(tmp_path / "text", 1000) == f"#{text}"


@given(
    st.lists(st.text("019.,-+e _\n", max_size=6), min_size=1, max_size=3),
    st.sampled_from([".", ",", None]),
)
def test_the_quick_way_to_read_numbers_agrees_with_the_careful_one(texts, mark):
    if (numbers := plain_numbers(texts, mark)) is not None:
        assert numbers.tolist() == [parse_number(text, mark) for text in texts]


@pytest.mark.parametrize("mark", ".,")
def test_plainly_written_numbers_are_read_the_quick_way(mark):
    assert plain_numbers([f"1{mark}250", "-2", " 3e2"], mark).tolist() == [1.25, -2, 300]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_too_many_cells_are_refused_before_they_are_read(tmp_path, monkeypatch, encoding, end):
    rows = [
        f'{number},1.5,"two{end}lines of a note on a mission, at 4 °C"' for number in range(25_000)
    ]
    lines = ["a title", "load,top_speed,note", *rows[:7], "", ",,", *rows[7:]]
    (path := tmp_path / "long.csv").write_bytes(end.join(lines).encode(encoding))
    monkeypatch.setattr(limits, "CSV_CELLS", 50_000)
    assert read_table(path, UNITS).cells["load"] == [*map(str, range(25_000))]
    parts, filled = [], table._filled
    monkeypatch.setattr(table, "_filled", lambda *part: parts.append(1) or filled(*part))
    monkeypatch.setattr(limits, "CSV_CELLS", 49_999)
    with pytest.raises(ExplainerError, match=r"long\.csv: 50,000 cells, and the limit is 49,999"):
        read_table(path, UNITS)
    assert len(parts) == 1


@pytest.mark.parametrize("command", ["fit", "score"])
def test_a_table_of_missions_may_have_any_headings(cli, tmp_path, command):
    plain, other = EXAMPLE_MODEL.with_name("past_missions.csv"), tmp_path / "other.csv"
    other.write_text(plain.read_text().replace("load", "Zuladung [kg]").replace("speed", "v"))
    options = ["--target", "observed_minutes", "--config", EXAMPLE_MODEL, "--json"]
    options += ["--output", tmp_path / "new.yaml", "--force"] if command == "fit" else []
    named = "--column", "load=Zuladung", "--column", "speed=v"
    expected = cli(command, plain, *options)
    assert expected[0] == 0 and cli(command, other, *options, *named) == expected
    assert "--column NAME=HEADING" in cli(command, other, *options)[2]
    other.write_text(other.read_text().replace("[kg]", "[g]"))
    assert "'g', where 'kg' is needed" in cli(command, other, *options, *named)[2]
