"""The manual's examples run as they stand. Its ROS client runs in ros/test_node.py."""

import re
import shlex
import shutil

import pytest
from manual import PAGES, RELEASES, blocks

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
@pytest.mark.parametrize("page", ["audits", "command-line", "model-file"])
def test_released_commands_still_run(cli, clone, release, page):
    statuses = [cli(*arguments)[0] for arguments, _ in commands(f"docs/{page}.md", release)]
    assert statuses and not any(statuses)


@pytest.mark.parametrize("release", [None, *RELEASES])
def test_the_python_example_runs(clone, capsys, release):
    page = "docs/command-line.md" if release else "docs/getting-started.md"
    (code,) = blocks(page, "python", release)
    exec(code, {})
    assert "65.595" in capsys.readouterr().out


def test_the_route_in_python_runs_and_its_table_is_the_shipped_one(clone, capsys):
    exec(blocks("docs/routes.md", "python")[-1], {})
    assert "out 36.25 0.311" in capsys.readouterr().out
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


def test_every_limit_is_listed():
    page = (ROOT / "docs/reference.md").read_text("utf-8").split("\n## Limits\n")[1]
    of_format = {"id": requests.MISSION_ID_LENGTH}
    for rules in (requests, legs, debrief):
        of_format |= {name: n for name, n in vars(rules).items() if name.startswith("MOST_")}
    for name, limit in (vars(limits) | {k.upper(): v for k, v in of_format.items()}).items():
        if name.isupper() and name != "MB":
            figure = f"{limit // limits.MB} MB" if name.endswith("BYTES") else f"{limit:,}"
            assert re.search(rf" {figure}(?!,?\d)", page), name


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
