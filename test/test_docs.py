"""The manual's examples run as they stand. Its ROS client runs in ros/test_node.py."""

import re
import shlex
import shutil

import pytest
from manual import PAGES, RELEASES, blocks, pages

from rig.model_files import MISSION_9, ROOT, example_with
from shap_explainer import Explainer, limits
from shap_explainer.answers.wording import minutes
from shap_explainer.rules import debrief, legs, requests
from shap_explainer.shipped import EXAMPLE_ROUTE


@pytest.fixture
def clone(tmp_path, monkeypatch):
    for folder in ("config", "test/fixtures"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def commands(page, release=None):
    """Each command's arguments, and the output that is shown for it."""
    pytest.importorskip("matplotlib")
    text = "".join(blocks(page, "console", release))
    for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, shown = example.split("\n", 1)
        yield shlex.split(command)[1:], shown.strip()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=str)
def test_commands_print_what_is_shown(cli, clone, page):
    for arguments, shown in commands(page):
        status, out, _ = cli(*arguments)
        assert status == 0
        assert re.search(".*".join(map(re.escape, shown.split("..."))), out, re.DOTALL), out


@pytest.mark.parametrize("release", RELEASES)
def test_released_commands_still_run(cli, clone, release):
    examples = [arguments for page in pages(release) for arguments, _ in commands(page, release)]
    assert examples
    for arguments in examples:
        status, _, errors = cli(*arguments)
        assert status == 0, (arguments, errors)


@pytest.mark.parametrize("release", [None, *RELEASES])
def test_the_python_example_runs(clone, capsys, release):
    page = "docs/getting-started.md"
    (code,) = blocks(page if page in pages(release) else "docs/command-line.md", "python", release)
    exec(code, {})
    assert "65.595" in capsys.readouterr().out


@pytest.mark.parametrize("release", [None, *(each for each in RELEASES if each >= "0.3.0")])
def test_the_route_in_python_runs(clone, capsys, release):
    exec(blocks("docs/routes.md", "python", release)[-1], {})
    assert "out 36.25 0.311" in capsys.readouterr().out


def test_the_table_of_legs_is_the_shipped_one():
    assert blocks("docs/routes.md", "csv") == [EXAMPLE_ROUTE.read_text("utf-8")]


@pytest.mark.parametrize("release", [None, *RELEASES])
def test_the_model_file_example_loads(clone, release):
    text = blocks("docs/model-file.md", "yaml", release)[0]
    (clone / "model.yaml").write_text(text, encoding="utf-8")
    assert Explainer.from_yaml("model.yaml").explain(MISSION_9).low_minutes == pytest.approx(60.595)


@pytest.mark.parametrize("method", ["mean", "marginal", "refit"])
def test_the_table_of_methods_is_true(tmp_path, method):
    config = example_with(tmp_path, "method: mean", f"method: {method}\n  target: observed_minutes")
    result = Explainer.from_yaml(config).explain(MISSION_9)
    cells = [
        minutes(result.base_minutes),
        *(minutes(result.contributions[n], "+") for n in MISSION_9),
    ]
    page = (ROOT / "docs/model-file.md").read_text("utf-8")
    assert f"| `{method}` | {' | '.join(cells)} |" in page


# By the start of a row of docs/reference.md: the start of its second cell, with the limits by name.
LIMIT_ROWS = {
    "model file": "{YAML_BYTES}, {YAML_VALUES} values, {YAML_DEPTH} levels, {YAML_ALIASES} aliases",
    "CSV file": "{CSV_BYTES}, and {CSV_CELLS} cells",
    "workbook": "{WORKBOOK_BYTES} once unzipped, with {CSV_CELLS} cells and {CSV_BYTES} of text",
    "trained model's file": "{TRAINED_MODEL_BYTES}",
    "features": "{FEATURES}, with names and units of {NAME_LENGTH} characters",
    "categories": "{CATEGORIES}",
    "limits in a model's": "{REGION_LIMITS}",
    "background": "{BACKGROUND_ROWS} rows, and {BACKGROUND_CELLS} values",
    "formula": (
        "{FORMULA_LENGTH} characters, {FORMULA_DEPTH} levels of nesting, factors or arguments, "
        "{COMPARISON_CHAIN} comparisons in a chain, and {EXPANDED_FORMULA_SIZE} operations"
    ),
    "entangled features": "{ENTANGLED_FEATURES}",
    "model evaluations": "{EVALUATIONS}",
    "trees": (
        "{TREE_CONDITIONS} leaf conditions, which is about leaves \N{MULTIPLICATION SIGN} distinct "
        "features on their paths, and {TREE_CELLS} for leaves"
    ),
    "interactions of trees": "given up to {TREE_INTERACTION_FEATURES} features",
    "tables for trees": "{TREE_TABLE_BYTES}",
    "ONNX working memory": "{ONNX_WORKING_BYTES}",
    "`refit`": "{REFIT_FEATURES} features, degree {REFIT_DEGREE}, {POLYNOMIAL_TERMS} polynomial",
    "`--steps`": "{STEPS_FEATURES} features, or {LATTICE_FEATURES} with",
    "`mission_id`": "{MISSION_ID_LENGTH} characters",
    "names": "{MOST_NAMES}",
    "legs of a": "{MOST_LEGS}, with names of {MISSION_ID_LENGTH} characters",
    "legs \N{MULTIPLICATION SIGN}": "{MOST_LEG_VALUES}",
    "points": "{ROUTE_POINTS}",
    "stretches": "{MOST_STRETCHES}",
    "size that is recorded": "{REQUEST_BYTES}",
    "a mission that is": "{FOLLOWED_VALUES} for its legs",
    "streets of up to": "{MAPPED_STREETS} on the map, and {RECKONED_STREETS}",
    "measured or replanned features": "{MOST_MEASURED}",
    "packs whose wear": "the last {REMEMBERED_PACKS}",
    "open missions": "the last {OPEN_MISSIONS} ids",
    "packs on the battery's topic": "{PACKS}",
    "requests that wait": (
        "{WAITING_REQUESTS}, past which the oldest are rejected; past {WAITING_BYTES}"
    ),
    "finished bag files": "those of the last {HELD_MINUTES} minutes, up to {HELD_FILES}",
    "answers that wait": "{UNWRITTEN_BYTES}",
    "robots": "{BOARD_ROBOTS}",
    "open pages": "{BOARD_BROWSERS}",
    "a job that is sent": "{BOARD_LEGS} legs, and {BOARD_REQUEST_BYTES}",
    "one MCAP chunk": "{BAG_RECORD_BYTES}",
    "one explanation": "{BAG_EXPLANATION_BYTES}",
    "a compressed file": "{BAG_RECORD_BYTES} plus {BAG_EXPANSION} times",
    "in one audit": "{AUDIT_RUNS} runs and {AUDIT_MODELS} models",
    "listed": "{LISTED_PROBLEMS} problems of each kind, and {REPORT_LIST_BYTES} of missions",
    "topics listed": "{BAG_TOPICS}",
}


def limits_as_written():
    found = {name: n for name, n in vars(limits).items() if name.isupper() and name != "MB"}
    found["MISSION_ID_LENGTH"] = requests.MISSION_ID_LENGTH
    for rules in (requests, legs, debrief):
        found |= {name: n for name, n in vars(rules).items() if name.startswith("MOST_")}
    return {
        name: f"{limit / limits.MB:.12g} MB" if name.endswith("BYTES") else f"{limit:,}"
        for name, limit in found.items()
    }


def test_each_row_of_limits_has_the_figures_in_force():
    section = (ROOT / "docs/reference.md").read_text("utf-8").split("\n## Limits\n")[1]
    rows = re.findall(r"^\| (?!---)(.*?) \| (?!limit \|)(.*) \|$", section, re.MULTILINE)
    assert len(rows) == len(LIMIT_ROWS)
    for start, template in LIMIT_ROWS.items():
        (cell,) = [cell for subject, cell in rows if subject.startswith(start)]
        expected = template.format_map(limits_as_written())
        assert re.match(rf"{re.escape(expected)}(?![,.]?\d)", cell), f"{start}: {expected}"


def test_every_limit_has_a_row():
    listed = re.findall(r"{(\w+)}", " ".join(LIMIT_ROWS.values()))
    assert {*listed} == {*limits_as_written()}


def anchors(page):
    headings = re.findall(r"^##+ (.*)", page.read_text("utf-8").lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text("utf-8")
    ):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists()
        if anchor:
            assert anchors(target).count(anchor) == 1, f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", (ROOT / "README.md").read_text("utf-8"), re.M)
    assert {"README.md", *listed} == set(PAGES)
