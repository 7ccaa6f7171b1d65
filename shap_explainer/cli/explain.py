"""`shap-explainer explain`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from ..answers.causes import Cause, Concern, Status
from ..answers.explanation import Explanation
from ..arrays import batches
from ..errors import InputError, located, needs_extra, quoted
from ..explainer import Explainer
from ..files.numbers import parse_number
from ..files.table import read_table
from ..shipped import EXAMPLE_MODEL
from ..views import text
from ..views.json_lines import json_line
from . import FAILED, FINE
from .progress import progress_bar

_NOT_FINITE = ("nan", "inf", "infinity")


def run(arguments: Namespace) -> int:
    if arguments.csv and (arguments.values or arguments.steps or arguments.plot):
        raise InputError("NAME=VALUE, --steps and --plot are for one mission; drop them or --csv")
    explainer = Explainer.from_yaml(arguments.config or EXAMPLE_MODEL)
    if not (arguments.csv or arguments.values):
        example = " ".join(f"{name}=..." for name in explainer.spec.names)
        raise InputError(f"there is no mission; give {example}, or --csv MISSIONS")
    if not arguments.config:
        print("Using the example model; choose yours with --config.", file=sys.stderr)
    with located("--required"):
        required = parse_number(arguments.required or "0")
    if not arguments.csv:
        return _explain_one(explainer, required, arguments)
    status = FINE
    for result in _explain_table(explainer, arguments.csv, required, arguments.json):
        print(json_line(result) if arguments.json else text.headline(result))
        if result.status is Status.REJECTED:
            status = FAILED
    return status


def _explain_one(explainer: Explainer, required: float, arguments: Namespace) -> int:
    names, values = zip(*map(_name_and_value, arguments.values), strict=True)
    result = explainer.answer(names, values, required)
    is_explained = result.status is not Status.REJECTED
    if is_explained and (ignored := [n for n in names if n not in explainer.spec.names]):
        print(f"Ignored, as no feature: {', '.join(map(quoted, ignored))}", file=sys.stderr)
    coalitions = (
        explainer.coalition_values(result.values) if is_explained and arguments.steps else None
    )
    if is_explained and arguments.plot:
        with needs_extra("plot", "--plot"):
            from ..views.plot import save_plot
        save_plot(arguments.plot, result, coalitions)

    if arguments.json:
        steps = {} if coalitions is None else {"coalition_values": coalitions.tolist()}
        print(json_line(result, **steps))
    else:
        print(text.waterfall(result))
        if coalitions is not None:
            print("\n" + text.working(explainer.spec.names, coalitions))
    return FINE if is_explained else FAILED


def _name_and_value(word: str) -> tuple[str, float]:
    name, _, value = word.rpartition("=")
    if not name:
        raise InputError(
            f"{quoted(word)} is not NAME=VALUE; write it as in load=8.1, with no spaces"
        )
    if value.lower() in _NOT_FINITE:
        return name, float(value)
    with located(quoted(name)):
        return name, parse_number(value)


def _explain_table(
    explainer: Explainer, path: Path, required: float, interactions: bool
) -> Iterator[Explanation]:
    names = explainer.spec.names
    table = read_table(path, explainer.spec.units, optional=["mission_id", "required_minutes"])
    count = len(table.lines)
    ids = [cell.strip() for cell in table.cells.get("mission_id", map(str, range(1, count + 1)))]
    numbers, problems = table.numbers([*names, "required_minutes"], {"required_minutes": required})

    with progress_bar(count, " missions") as bar:
        # Hundreds of batches keep the bar moving when the model is slow.
        for rows in batches(count, min(count // 100, 5000)):
            columns = dict(zip(names, numbers[rows].T, strict=False))
            results = explainer.explain_many(columns, interactions=interactions)
            bar.clear()  # or the lines below would be printed after it
            for index, row in enumerate(range(rows.start, rows.stop)):
                if row in problems:
                    why = Concern(Cause.UNREADABLE, str(problems[row]))
                    yield Explanation.rejected(explainer.info, why, ids[row])
                else:
                    yield results.row(index, float(numbers[row, -1]), ids[row])
            bar.update(len(results))
