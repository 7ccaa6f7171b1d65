import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shap_explainer import ExplainerError
from shap_explainer.files.table import read_table

UNITS = {"load": "kg", "top_speed": "m/s"}
CLEAN = "load,top_speed\n8.125,1.5\n1200,-0.25\n"


def read(folder, content):
    path = folder / "missions.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    numbers, problems = read_table(path, UNITS).numbers(list(UNITS))
    for problem in problems.values():
        raise problem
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
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(tmp_path, content, message):
    with pytest.raises(ExplainerError) as refusal:
        read(tmp_path, content)
    assert "missions.csv" in str(refusal.value) and message in str(refusal.value)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2))
def test_any_number_survives_both_spellings(tmp_path, row):
    text = f"load,top_speed\n0.5,0.5\n{row[0]!r},{row[1]!r}\n"
    assert read(tmp_path, text)[1] == row
    assert read(tmp_path, text.replace(",", ";").replace(".", ","))[1] == row


@given(st.text(',;\t"\n\r\0 .-e019', max_size=30))
def test_fuzzed_tables_give_finite_numbers_or_are_refused(tmp_path, text):
    with contextlib.suppress(ExplainerError):
        assert np.isfinite(read(tmp_path, "load,top_speed\n" + text)).all()
