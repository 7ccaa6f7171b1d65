"""`shap-explainer explain`."""

import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from itertools import product

from ..answers.explanation import Explanation
from ..answers.missions import check_conditions
from ..codes import Concern, RejectionError, Status
from ..errors import InputError, located, needs_extra, printable, quoted
from ..explainer import Explainer
from ..files.header import parse_in
from ..files.numbers import parse_share
from ..files.quantities import QUANTITIES, refuse_waits, scale_of
from ..rules.verdict import BatteryEstimate, Need
from ..shipped import EXAMPLE_MODEL
from ..views import text
from ..views.json_lines import json_line
from . import FAILED, FINE

_NOT_FINITE = ("nan", "inf", "infinity")
_SHARES = {"charge": "full", "health": "new"}
_NOT_FOR_A_ROUTE = {
    "csv": "its rows are missions, and those of --route are legs, so choose one",
    "required": "give each leg's minutes in a column required (min)",
    "distance": "give each leg's metres in a column distance (m)",
    "steps": "explain one leg by itself, with NAME=VALUE, to see its working",
    "export": "use --json, which has every leg",
    "id": "legs take their names from a column name",
}


def run(arguments: Namespace) -> int:
    _check_options(arguments)
    explainer = Explainer.from_yaml(arguments.config or EXAMPLE_MODEL)
    if not (arguments.csv or arguments.route or arguments.values):
        example = " ".join(f"{name}=..." for name in explainer.spec.names)
        raise InputError(f"there is no mission; give {example}, --route LEGS or --csv MISSIONS")
    if not arguments.config:
        print("Using the example model; choose yours with --config.", file=sys.stderr)
    amounts = ((QUANTITIES[name].option, scale_of(name, name, "").parse) for name in Need._fields)
    need = Need(*(_option(arguments, option, 0.0, parse) for option, parse in amounts))
    charge, health = (_option(arguments, name, 1.0, parse_share) for name in _SHARES)
    estimate = BatteryEstimate(charge, health)
    with located("--charge and --health"):
        check_conditions(explainer.info, explainer.spec.background[0].tolist(), Need(), estimate)
    if not arguments.csv:
        return _explain_one(explainer, need, estimate, arguments)
    from .explain_table import explain_table  # here, as one mission should not wait for it

    return explain_table(explainer, need, estimate, arguments, partial(_assumed, arguments))


def _check_options(arguments: Namespace) -> None:
    if arguments.route:
        for option, fix in _NOT_FOR_A_ROUTE.items():
            if getattr(arguments, option) not in (None, False):
                raise InputError(f"--{option} does not go with --route; {fix}")
    elif arguments.ignore:
        raise InputError("--ignore is for a table of legs; give it with --route LEGS")
    if arguments.csv and (arguments.values or arguments.steps or arguments.plot):
        raise InputError("NAME=VALUE, --steps and --plot are for one mission; drop them or --csv")
    if not arguments.csv and (arguments.export or arguments.id):
        raise InputError("--export and --id are for a table; give it with --csv MISSIONS")


def _option(
    arguments: Namespace, name: str, default: float, parse: Callable[[str], float]
) -> float:
    with located(f"--{name}"):
        return default if (given := getattr(arguments, name)) is None else parse(given)


def _assumed(arguments: Namespace, has_charges: bool = False) -> str:
    """What is taken for granted of the battery."""
    unsaid = {
        f"--{name}": word for name, word in _SHARES.items() if getattr(arguments, name) is None
    }
    if has_charges:
        unsaid.pop("--charge", None)
    state = " and ".join(unsaid.values())
    return f"The battery is taken as {state}; see {' and '.join(unsaid)}." if unsaid else ""


def _answer(
    explainer: Explainer, need: Need, estimate: BatteryEstimate, arguments: Namespace
) -> Explanation:
    given = [_name_and_value(word, explainer) for word in arguments.values]
    names = [name for name, _ in given]
    ignored = [name for name in names if name not in explainer.spec.names]
    for name, quantity in product(ignored, QUANTITIES.values()):
        is_option = quantity.option and not (
            arguments.route and quantity.option in _NOT_FOR_A_ROUTE
        )
        if is_option and quantity.may_be(name):  # ignoring it would flatter the verdict
            raise InputError(
                f"{printable(name)} is no feature of this model; give it as --{quantity.option}"
            )
    if any(need):
        refuse_waits(ignored)
    values = []
    for _, value in given:
        if isinstance(value, Concern):
            return Explanation.rejected(explainer.info, value, "", need, estimate)
        values.append(value)
    if arguments.route:
        from .explain_route import answer_route  # here, as one mission should not wait for it

        return answer_route(explainer, names, values, estimate, arguments)
    result = explainer.answer(names, values, need, estimate=estimate)
    if ignored and not result.rejection:
        print(f"Ignored, as no feature: {', '.join(map(quoted, ignored))}", file=sys.stderr)
    return result


def _explain_one(
    explainer: Explainer, need: Need, estimate: BatteryEstimate, arguments: Namespace
) -> int:
    result = _answer(explainer, need, estimate, arguments)
    is_explained = result.status is not Status.REJECTED
    coalitions = (
        explainer.coalition_values(result.mission) if is_explained and arguments.steps else None
    )
    if is_explained and arguments.plot:
        with needs_extra("plot", "--plot"):
            from ..views.plot import save_plot
        save_plot(arguments.plot, result, coalitions)

    if arguments.json:
        steps = {} if coalitions is None else {"coalition_values": coalitions.tolist()}
        print(json_line(result, **steps))
    else:
        print(text.explained(result, _assumed(arguments)))
        if coalitions is not None:
            print("\n" + text.working(explainer.spec.names, coalitions))
    return FINE if is_explained else FAILED


def _name_and_value(word: str, explainer: Explainer) -> tuple[str, float | Concern]:
    for name, feature in explainer.spec.categorical_by_name.items():
        if word.startswith(f"{name}="):
            try:
                return name, feature.code(word[len(name) + 1 :])
            except RejectionError as error:
                return name, error.concern
    name, _, value = word.rpartition("=")
    if not name:
        raise InputError(
            f"{quoted(word)} is not NAME=VALUE; write it as in load=8.1, with no spaces"
        )
    if value.lower() in _NOT_FINITE:
        return name, float(value)
    with located(quoted(name)):
        return name, parse_in(explainer.spec.units.get(name, ""), value)
