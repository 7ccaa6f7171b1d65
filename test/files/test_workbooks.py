"""A workbook gives what its table does as CSV."""

import csv
import re
import sys
from datetime import datetime, timedelta
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from capped import run_capped

from rig.log_tables import figures, initial_model
from shap_explainer import Explainer
from shap_explainer.shipped import EXAMPLE_MODEL

openpyxl = pytest.importorskip("openpyxl")
LOG, MISSIONS, ROUTE = (
    EXAMPLE_MODEL.with_name(f"{name}.csv")
    for name in ("delivery_log", "past_missions", "delivery_route")
)
EXPLAIN = "explain", "speed=1.6", "temperature=4", "--route"
SHEET = "xl/worksheets/sheet2.xml"


def rows_of(path):
    def typed(cell):
        return float(cell) if re.fullmatch(r"-?[\d.]+", cell) else cell or None

    return [[*map(typed, row)] for row in csv.reader(path.read_text("utf-8").splitlines())]


@pytest.fixture
def workbook(tmp_path):
    def write(rows, edit=lambda sheet: None, xml=lambda text: text):
        book, path = openpyxl.Workbook(), tmp_path / "table.xlsx"
        book.active.append(["A sheet of notes comes first."])
        sheet = book.create_sheet("Data")
        for row in [["A title"], [], *rows]:
            sheet.append(row)
        edit(sheet)
        book.save(path)
        with ZipFile(path) as archive:
            parts = {name: archive.read(name).decode() for name in archive.namelist()}
        with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name, text in parts.items():
                archive.writestr(name, xml(text) if name == SHEET else text)
        return path

    return write


def test_a_log_with_dates_scores_the_same(workbook, tmp_path):
    header, *rows = rows_of(LOG)
    dated = [[trip, datetime(2026, 3, 1) + timedelta(0, t), *rest] for trip, t, *rest in rows]
    options = "--config", initial_model(tmp_path)
    found, plain = (figures("score", path, *options) for path in (workbook([header, *dated]), LOG))
    assert found == plain


def test_missions_and_a_background_give_the_same(cli, workbook, tmp_path):
    path, options = workbook(rows_of(MISSIONS)), ("--target", "observed_minutes")
    for command in (("explain", "--csv"), ("score", "--config", EXAMPLE_MODEL, *options)):
        assert cli(*command, path) == cli(*command, MISSIONS)
    (model := tmp_path / "model.yaml").write_text(
        "features: [load]\nmodel: {formula: 90 - load}\nbackground: {csv: table.xlsx}"
    )
    loads = [row[rows_of(MISSIONS)[0].index("load")] for row in rows_of(MISSIONS)[1:]]
    assert Explainer.from_yaml(model).spec.background[:, 0] == pytest.approx(loads, rel=1e-15)


def test_a_route_may_hold_per_cents_durations_and_formulas(cli, workbook):
    def edit(sheet):
        sheet["B4"], sheet["C4"], sheet["E4"] = "=1500*2", timedelta(minutes=5), 0.05
        sheet["E4"].number_format = "0.0%"

    def calculated(text):
        return re.sub(r"</f><v\s*(/>|></v>)", "</f><v>3000</v>", text)

    assert cli(*EXPLAIN, workbook(rows_of(ROUTE), edit, calculated)) == cli(*EXPLAIN, ROUTE)
    status, *texts = cli(*EXPLAIN, workbook(rows_of(ROUTE), edit))
    assert status == 1 and "row 4, column 'distance_m': '=1500*2' is not" in "".join(texts)


@pytest.mark.parametrize(("state", "status"), [("visible", 2), ("hidden", 0)])
def test_a_second_sheet_of_numbers_must_be_hidden(cli, workbook, state, status):
    def edit(sheet):
        sheet.parent.copy_worksheet(sheet).sheet_state = state

    found, _, errors = cli(*EXPLAIN, workbook(rows_of(ROUTE), edit))
    assert found == status and ("hide all but one" in errors) == bool(status)


def test_without_the_extra_only_a_workbook_is_refused(cli, workbook, monkeypatch):
    path = workbook(rows_of(ROUTE))
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    monkeypatch.delitem(sys.modules, "shap_explainer.files.workbook", raising=False)
    status, _, errors = cli(*EXPLAIN, path)
    assert status == 2 and 'pip install ".[xlsx]"' in errors and cli(*EXPLAIN, ROUTE)[0] == 0


@pytest.mark.parametrize(
    ("rows", "count", "message"),
    [
        (" ", 101_000_000, "once it is unzipped, and the limit is 100,000,000"),
        ('<row><c r="XFD9"><v>1</v></c></row>', 1000, "the limit is 10,000,000"),
        ("<row", 1, "cannot be read as an .xlsx workbook"),
    ],
)
def test_one_that_inflates_or_is_damaged_is_refused_quickly(workbook, rows, count, message):
    end = "</sheetData>"
    path = workbook(rows_of(ROUTE), xml=lambda text: text.replace(end, rows * count + end))
    done = run_capped(*EXPLAIN, path)
    assert done.returncode == 2 and message in done.stderr
