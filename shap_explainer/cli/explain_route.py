"""`shap-explainer explain --route`."""

import sys
from argparse import Namespace
from collections.abc import Sequence

from ..answers.decision import NOTHING
from ..answers.explanation import Explanation
from ..answers.wording import leg_label
from ..codes import Concern
from ..errors import InputError, printable, quoted, suggestion
from ..explainer import Explainer
from ..files.legs import read_legs
from ..rules.verdict import BatteryEstimate
from .explain_table import concern_of


def answer_route(
    explainer: Explainer,
    names: Sequence[str],
    values: Sequence[float],
    estimate: BatteryEstimate,
    arguments: Namespace,
) -> Explanation:
    """`names` and `values` fill what the legs lack. A rejection names the row that is at fault."""
    spec = explainer.spec
    for name in names:
        if name not in spec.names:
            raise InputError(
                f"{quoted(name)} is no feature, and all else that a leg has belongs in its row; "
                + suggestion(name, spec.names)
            )
    legs, lines, problems = read_legs(arguments.route, spec, arguments.ignore)
    if problems:
        return Explanation.rejected(explainer.info, concern_of(problems[0]), estimate=estimate)
    result = explainer.answer(names, values, NOTHING, estimate=estimate, legs=legs)
    if result.rejection:
        cause, text = result.rejection
        for number, (leg, line) in enumerate(zip(legs, lines)):
            if text.startswith(f"{leg_label(number, leg.name)}: "):
                result.rejection = Concern(cause, f"{arguments.route}, row {line}, {text}")
    elif unused := [name for name in names if all(name in leg.names for leg in legs)]:
        print(f"Ignored, as every leg has its own: {printable(', '.join(unused))}", file=sys.stderr)
    return result
