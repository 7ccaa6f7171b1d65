"""Matches a trained model's inputs to the model file's features, by name."""

import re
from collections.abc import Sequence
from itertools import combinations

from ..errors import InputError, printable, quoted, suggestion
from ..spec.model import ModelSpec

_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05", b"\x78", b"\x1f\x8b")
# What becomes "_" in LightGBM, in skl2onnx, in TensorFlow, and in onnxmltools.
_REPLACED = (" ", r"[^\w+]", r"\W", "[^0-9a-zA-Z]")
_TENSORFLOW_ADDS = re.compile(r"^serving_default_|:0$")


def match_inputs(
    spec: ModelSpec, names: Sequence[str], count: int, *, is_verbatim: bool = False
) -> list[int]:
    """The feature for each of `count` columns. `names` is empty when the model has none.

    `is_verbatim` says that the library saves names just as they were in training.
    """
    if not names:
        return _listed(spec, count)
    _check_count(names, count)
    if is_verbatim and set(names) <= set(spec.names):
        found = list(names)
    else:
        found = _all_known(spec, names, _features_named(spec, names))
    if spec.inputs and _unspaced(spec.inputs) not in (_unspaced(names), _unspaced(found)):
        raise _inputs_already_named(names)
    return [spec.names.index(feature) for feature in found]


def match_labelled_inputs(spec: ModelSpec, labels: Sequence[str]) -> list[int]:
    """The feature for each input, where a label may be a feature's name or may mean nothing."""
    found = _features_named(spec, labels)
    if all(found) or not (spec.inputs or len(labels) == 1):
        found = _all_known(spec, labels, found)
        # Such inputs are fed by name, so the order in which they are listed says nothing.
        accepted = (sorted(_unspaced(labels)), sorted(_unspaced(found)))
        if spec.inputs and sorted(_unspaced(spec.inputs)) not in accepted:
            raise _inputs_already_named(labels)
        return [spec.names.index(feature) for feature in found]

    features = _listed(spec, len(labels))
    fed = [spec.names[feature] for feature in features]
    contradicted = [i for i, feature in enumerate(found) if feature not in ("", fed[i])]
    for index in contradicted or _seem_swapped(labels, fed):
        raise InputError(
            f"model.inputs would feed {quoted(fed[index])} to the input {quoted(labels[index])}; "
            f"list the features in the model's order ({_joined(labels)}), or give them those "
            "names in `features` and remove model.inputs"
        )
    return features


def refuse_pickle(source: bytes, export_line: str) -> None:
    """Raise for a pickle, also for one that joblib has compressed."""
    if source.startswith(_PICKLE_STARTS):
        raise InputError(
            f"this looks like a pickle, which can run code and is never opened; use {export_line}"
        )


def _listed(spec: ModelSpec, count: int) -> list[int]:
    """The features in the order of `model.inputs`."""
    names = spec.inputs or (spec.names if count == len(spec.names) == 1 else ())
    if not names:
        raise InputError(
            f"the model does not name its {count} inputs; under `model`, list them in the order "
            f"of training, as in inputs: [{_joined(spec.names)}]"
        )
    _check_count(names, count)
    return match_inputs(spec, names, count, is_verbatim=True)


def _features_named(spec: ModelSpec, names: Sequence[str]) -> list[str]:
    """The feature that each name is a spelling of, or "" where there is none."""
    spelt: dict[str, list[str]] = {}
    for feature in spec.names:
        # A feature that the model has under its own name was not renamed as well.
        for spelling in {feature} if feature in names else _spellings(feature):
            spelt.setdefault(spelling, []).append(feature)
    found = []
    for name in names:
        fitting = spelt.get(name) or spelt.get(_TENSORFLOW_ADDS.sub("", name)) or [""]
        fitting = [feature for feature in fitting if feature in spec.inputs] or fitting
        if len(fitting) > 1:
            raise InputError(
                f"the model's input {quoted(name)} could be {quoted(fitting[0])} or "
                f"{quoted(fitting[1])}; in `features`, use the model's names ({_joined(names)})"
            )
        found.append(fitting[0])
    return found


def _spellings(feature: str) -> set[str]:
    spellings = {feature, *(re.sub(replaced, "_", feature) for replaced in _REPLACED)}
    return spellings | {f"_{spelling}" for spelling in spellings if spelling[0].isdigit()}


def _all_known(spec: ModelSpec, names: Sequence[str], found: list[str]) -> list[str]:
    for index, (name, feature) in enumerate(zip(names, found)):
        if not feature:
            fix = suggestion(name, spec.names)
            raise InputError(f"the model's input {quoted(name)} is not in `features`; {fix}")
        if (first := found.index(feature)) < index:
            raise InputError(
                f"the inputs {quoted(names[first])} and {quoted(name)} both stand for "
                f"{quoted(feature)}; in `features`, use the model's names ({_joined(names)})"
            )
    return found


def _seem_swapped(labels: Sequence[str], fed: Sequence[str]) -> list[int]:
    """Inputs such as `load_kg` that would be more like their features if two changed places."""
    words = [_words(feature) for feature in fed]
    like = [[_likeness(label, feature) for feature in words] for label in map(_words, labels)]
    return [
        i if like[i][j] > like[i][i] else j
        for i, j in combinations(range(len(fed)), 2)
        if like[i][j] + like[j][i] > like[i][i] + like[j][j]
    ]


def _words(name: str) -> list[str]:
    parted = re.sub("(?<=[a-z])(?=[A-Z])", " ", name[:1000])
    return re.findall(r"[^\W\d_]+|\d+", parted.casefold())


def _likeness(one: list[str], other: list[str]) -> float:
    """From 0 to 1, and 0 unless one name has all the words of the other."""
    few, many = sorted((set(one), set(other)), key=len)
    if all(word.isdigit() for word in few):
        return 0.0
    if "".join(one) == "".join(other):
        return 1.0
    return len(few) / len(many) if few <= many else 0.0


def _check_count(names: Sequence[str], count: int) -> None:
    if len(names) != count or len(set(names)) != count:
        raise InputError(f"the model has {count} inputs; list each once in model.inputs")


def _inputs_already_named(names: Sequence[str]) -> InputError:
    return InputError(f"the model names its own inputs ({_joined(names)}); remove model.inputs")


def _joined(names: Sequence[str]) -> str:
    return printable(", ".join(names), 200)


def _unspaced(names: Sequence[str]) -> list[str]:
    return [name.replace(" ", "_") for name in names]  # as LightGBM saves them
