"""An .xlsx workbook as CSV, so that it is read as any other table. No formula is run."""

import csv
import warnings
from collections.abc import Iterator
from io import BytesIO, StringIO
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook

from .. import limits
from ..errors import InputError, printable, quoted
from .numbers import is_numeric

_TOO_LARGE = "save the table as CSV"


def as_csv(data: bytes) -> bytes:
    """The one visible sheet that holds numbers, with each row on the line of its number."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which hold no values
            tables = _tables(data)
    except InputError:
        raise
    except Exception as error:  # openpyxl meets damage with whatever its parsers raise
        raise InputError(
            f"it cannot be read as an .xlsx workbook ({printable(str(error), 100)}); "
            "save it as .xlsx with no password, or as CSV"
        ) from None
    if len(tables) != 1:
        raise InputError(
            f"the sheets {' and '.join(map(quoted, tables))} hold numbers; hide all but one"
            if tables
            else "no visible sheet holds numbers; add the table, or show its sheet"
        )
    return tables.popitem()[1].encode()


def _tables(data: bytes) -> dict[str, str]:
    size = sum(part.file_size for part in ZipFile(BytesIO(data)).infolist())
    limits.enforce(size, limits.WORKBOOK_BYTES, "bytes once it is unzipped", _TOO_LARGE)
    typed, saved = (
        load_workbook(BytesIO(data), read_only=True, data_only=is_saved, keep_links=False)
        for is_saved in (False, True)
    )
    tables, cells, characters = {}, 0, 0
    for sheet, results in zip(typed.worksheets, saved.worksheets):
        writer, has_numbers = csv.writer(text := StringIO()), False
        for row in _rows(sheet, results) if sheet.sheet_state == "visible" else ():
            cells, characters = cells + len(row) + 1, characters + sum(map(len, row))
            limits.enforce(cells, limits.CSV_CELLS, "cells or more", _TOO_LARGE)
            limits.enforce(characters, limits.CSV_BYTES, "characters or more", _TOO_LARGE)
            has_numbers = has_numbers or any(map(is_numeric, filter(None, row)))
            writer.writerow(row)
        if has_numbers:
            tables[sheet.title] = text.getvalue()
    return tables


def _rows(sheet: Any, results: Any) -> Iterator[list[str]]:
    """A formula with no saved result stays as it was typed, so that it is no empty cell."""
    sheet.reset_dimensions()  # some programs state them wrongly
    results.reset_dimensions()
    saved_rows = enumerate(results.rows)
    for number, row in enumerate(sheet.rows):
        if any(cell.data_type == "f" for cell in row):
            saved = next(each for its_number, each in saved_rows if its_number == number)
            row = [
                typed if result.value is None and result.data_type == "n" else result
                for typed, result in zip(row, saved)
            ]
        yield ["" if cell.value is None else _text(cell) for cell in row]


def _text(cell: Any) -> str:
    if cell.data_type == "n" and cell.number_format.endswith(("0%", "0 %", "0\\ %")):
        return f"{100 * cell.value:.15g}%"  # which the sheet shows, and holds as a share
    return " ".join(str(cell.value).splitlines())
