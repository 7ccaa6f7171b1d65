import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.model_files import MISSION_9, example_with
from shap_explainer import Explainer, ExplainerError

SMALL = """\
name: small
features:
  load: {unit: kg, min: 0, max: 10}
  speed: {min: 0, max: 10}
model:
  formula: 100 - 3*load - load*speed
background:
  method: marginal
  rows:
    - {load: 5, speed: 1}
    - {load: 2.5, speed: 2}
"""


def load(folder, text):
    path = folder / "robot.yaml"
    path.write_bytes(text.encode())
    return Explainer.from_yaml(path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("load: 5,", "load: 5.0,"),
        ("load: 5,", "load: 5e0,"),
        ("load: 5,", "load: '5',"),
        ("load: 5,", "Load: +5.,"),
        ("max: 10}", "max: 010}"),
        ("min: 0,", "min: -0.0,"),
        ("{load: 2.5, speed: 2}", "speed: 2\n      note: windy\n      load: 2,5"),
        ("\n", "\r\n"),
        ("\n", "  # a note\n\n"),
        ("name: small", "\ufeff---\nname: 2024"),
        ("name: small", "name: small\N{NO-BREAK SPACE}robot"),
        ("method: marginal", "Method: Marginal"),
        ("formula: 100 - ", "formula: |\n    100\n    -   "),
        (
            "{unit: kg, min: 0, max: 10}\n  speed: {min: 0, max: 10}",
            "{<<: &r {min: 0, max: 10}, unit: kg}\n  speed: *r",
        ),
        ("speed: 2}\n", "speed: 2}\nchecks:\n---\n"),
    ],
)
def test_yaml_as_people_type_it_is_the_same_model(tmp_path, old, new):
    assert old in SMALL
    typed = load(tmp_path, SMALL.replace(old, new))
    assert typed.info.base_minutes == 100 - 3 * 3.75 - 5
    assert typed.spec.model_id == load(tmp_path, SMALL).spec.model_id


def test_words_that_yaml_takes_for_booleans_are_names(tmp_path):
    explainer = load(tmp_path, SMALL.replace("load", "on").replace("speed", "no"))
    assert explainer.spec.names == ("on", "no")


@pytest.mark.parametrize(
    ("old", "new", "parts"),
    [
        ("background:", "backgrund:", ["line 7", "backgrund", "did you mean 'background'?"]),
        ("unit: kg", "units: kg", ["features.load.units", "did you mean 'unit'?"]),
        ("  speed: {min", "  load: {min", ["line 4", "'load' is repeated from line 3"]),
        ("name: small", "name: a\nName: b", ["line 2", "repeated"]),
        ("3*load", "3*lod", ["model.formula", "'lod' is not a feature", "did you mean 'load'?"]),
        ("load: 5, ", "", ["line 10", "background.rows[1]", "'load'"]),
        ("load: 5,", "load: five,", ["background.rows[1].load", "'five' is not a number"]),
        ("load: 5,", "load: .nan,", ["is not a number"]),
        ("load: 5,", "load: true,", ["is not a number"]),
        ("load: 5,", "load: ,", ["it is empty"]),
        ("load: 2.5", "load: 2,5", ["line 11", "use a point for decimals"]),
        ("load: 5,", "load: '1,234',", ["could be 1234 or 1.234"]),
        ("kg, min: 0", "kg, min: 20", ["features.load", "min 20 is above max 10"]),
        ("unit: kg", "unit: %", ["line 3", 'as in "%"']),
        ("  method", "\tmethod", ["line 8", "spaces"]),
        ("marginal", "margnal", ["background.method", "did you mean 'marginal'?"]),
        ("marginal", "refit", ["background", "`target`"]),
        ("  formula:", "  onnx: m.onnx\n  formula:", ["exactly one", "formula and onnx"]),
        ("  rows:", "  csv: a.csv\n  rows:", ["exactly one of csv, rows"]),
        (
            "formula: 100 - 3*load - load*speed",
            "xgboost: gone.json",
            ["gone.json", "cannot be read"],
        ),
        ("small", "!!python/object/apply:os.getcwd []", ["tag", "remove it"]),
        ("name: small", "margin_minutes: -1", ["margin_minutes", "zero or more"]),
        ("name: small", 'name: "a\\e[2J"', ["name", "control character"]),
        ("name: small", "name: a\n---", ["second document"]),
        ("name: small", "planning: {speed: sped}", ["planning.speed", "did you mean 'speed'?"]),
        ("name: small", "planning: {speed: speed}", ["planning.speed", "m/s or km/h"]),
        ("name: small", "planning: {adjustable: [load, load]}", ["listed twice"]),
        ("name: small", "planning: {reserve: 10}", ["planning.reserve", "0.1 for 10%"]),
        (SMALL, "", ["'features' is missing"]),
        (SMALL, "- a", ["`key: value`"]),
    ],
)
def test_a_bad_file_is_refused_with_where_what_and_the_fix(tmp_path, old, new, parts):
    assert old in SMALL
    with pytest.raises(ExplainerError) as refusal:
        load(tmp_path, SMALL.replace(old, new))
    for part in ["robot.yaml", *parts]:
        assert part in str(refusal.value)


def test_paths_are_relative_to_the_model_file(tmp_path):
    (tmp_path / "past.csv").write_text("load,speed\n5,1\n2.5,2\n")
    explainer = load(tmp_path, SMALL[: SMALL.index("rows:")] + "csv: past.csv")
    assert explainer.spec.model_id == load(tmp_path, SMALL).spec.model_id


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("3*load", "4*load"),
        ("marginal", "mean"),
        ("load: 5,", "load: 5.000000000001,"),
        ("unit: kg", "unit: g"),
        ("max: 10", "max: 11"),
        ("name: small", "margin_minutes: 0"),
        ("name: small", "planning: {reserve: 10%}"),
        ("name: small", "planning: {adjustable: load}"),
    ],
)
def test_whatever_decides_the_answer_changes_the_id(tmp_path, old, new):
    assert (
        load(tmp_path, SMALL.replace(old, new)).spec.model_id != load(tmp_path, SMALL).spec.model_id
    )


def test_the_id_is_the_same_under_every_python_and_numpy(example, tmp_path):
    assert example.spec.model_id == "97158746cb6edb64"
    released = example_with(tmp_path, "  slope: slope\n  idle_minutes: 400\n", "")
    assert Explainer.from_yaml(released).spec.model_id == "a8d135635bad1663"


def test_checks_refuse_a_model_that_disagrees(tmp_path):
    checks = f"checks:\n  - features: {MISSION_9}\n    minutes: 65.595\n"
    assert Explainer.from_yaml(example_with(tmp_path, extra=checks)).info
    wrong = checks.replace("65.595", "65.7")
    with pytest.raises(
        ExplainerError, match=r"checks\[1\]: the model predicts 65.595 minutes, not 65.7"
    ):
        Explainer.from_yaml(example_with(tmp_path, extra=wrong))
    assert Explainer.from_yaml(example_with(tmp_path, extra=wrong + "    tolerance: 0.2")).info


PIECES = [
    *"{}[]:,-&*!|>'\"#?%\n\t\0 ",
    "<<: ",
    "*a",
    "&a ",
    "~",
    "1e999",
    "rows",
    "\\ud800",
    "\n  ",
]


@given(
    st.lists(
        st.tuples(st.integers(0, len(SMALL)), st.integers(0, 6), st.sampled_from(PIECES)),
        min_size=1,
        max_size=3,
    )
)
def test_fuzzed_model_files_load_or_are_refused(tmp_path, edits):
    text = SMALL
    for position, removed, piece in edits:
        text = text[:position] + piece + text[position + removed :]
    with contextlib.suppress(ExplainerError):
        explainer = load(tmp_path, text)
        assert explainer.answer(explainer.spec.names, [1.0] * len(explainer.spec.names)).summary
