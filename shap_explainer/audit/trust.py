"""The trust file: a line for each robot's key, as `shap-explainer key` prints it."""

import re
from collections import defaultdict
from pathlib import Path

from .. import limits
from ..bags.seal_chain import KEY_PREFIX
from ..errors import InputError, quoted
from ..files import read_text

_KEY = re.compile(rf"[\"']?{KEY_PREFIX}([0-9a-f]{{64}})\b[\"']?", re.IGNORECASE)
_SEPARATORS = " \t,;:=\ufeff"
_FIX = "put in what `shap-explainer key` prints on that robot"


class Trust:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._robots: dict[str, set[str]] = defaultdict(set)  # by key
        for number, line in enumerate(read_text(path, limits.YAML_BYTES).splitlines(), 1):
            line = re.split(r"(?:^|\s)#(?:\s|$)", line)[0].strip(_SEPARATORS)
            if line and not line.startswith("#"):
                key, robot = _parsed(line, f"{path}, line {number}")
                self._robots[key].add(robot)
        if not self._robots:
            raise InputError(f"{path}: it lists no key; {_FIX.replace('that', 'each')}")

    @property
    def robots(self) -> set[str]:
        return set().union(*self._robots.values())

    def key_problem(self, robot: str, key: str) -> str:
        """Why this robot's records may not be signed with this key, if so."""
        owners = self._robots.get(key, set())
        if robot in owners:
            return ""
        if owners:
            return f"it is signed with the key of {quoted(min(owners))}, not of {quoted(robot)}"
        return f"it is signed with a key that the trust file does not list: {key}"


def _parsed(line: str, where: str) -> tuple[str, str]:
    before, *rest = _KEY.split(line)
    if len(rest) != 2:
        count = "several keys" if rest else f"no key, which is {KEY_PREFIX} and 64 hex digits"
        raise InputError(f"{where}: it has {count}; {_FIX}")
    digits, after = rest
    if not (robot := after.strip(_SEPARATORS) or before.strip(_SEPARATORS)):
        raise InputError(f"{where}: the key has no robot's name; {_FIX}")
    is_quoted = len(robot) > 2 and robot[0] == robot[-1] and robot[0] in "\"'"
    return KEY_PREFIX + digits.lower(), robot[1:-1] if is_quoted else robot
