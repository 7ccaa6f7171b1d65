"""The parts of a model file as YAML."""

from collections.abc import Mapping
from typing import Any

import yaml

from ..spec.features import Feature
from ..spec.region import Limit


def limit_keys(limit: Limit, features: Mapping[str, Feature]) -> dict[str, Any]:
    when = {name: features[name].word(x) or x for name, x in limit.when}
    keys: dict[str, Any] = {"when": when} if when else {}
    return keys | ({"weights": dict(limit.weights), "max": limit.max} if limit.weights else {})


def dumped(data: dict[str, Any], is_one_line: bool = False) -> str:
    return yaml.safe_dump(
        data,
        default_flow_style=is_one_line or None,
        sort_keys=False,
        allow_unicode=True,
        width=10**6,
    )
