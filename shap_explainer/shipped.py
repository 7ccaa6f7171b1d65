"""Where the example model and the message definitions are, however we were installed."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# An install copies config/ and msg/ into the package; a checkout has them beside it.
_SHARE = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parent

EXAMPLE_MODEL = _SHARE / "config" / "delivery_robot.yaml"
MESSAGES = _SHARE / "msg"
