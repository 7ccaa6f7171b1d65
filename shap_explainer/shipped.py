"""Where the example model and route are, however we were installed."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# An install copies config/ into the package; a checkout has it beside it.
_SHARE = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parent

EXAMPLE_MODEL = _SHARE / "config" / "delivery_robot.yaml"
EXAMPLE_ROUTE = _SHARE / "config" / "delivery_route.csv"
EXAMPLE_MISSION = {"speed": 1.6, "temperature": 4.0}  # the features that its legs leave out
