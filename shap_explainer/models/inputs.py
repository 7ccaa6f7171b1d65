"""Matches a trained model's inputs to the model file's features, by name."""

from collections.abc import Sequence

from ..answers.spec import ModelSpec
from ..errors import InputError, printable, quoted, suggestion

_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05", b"\x78", b"\x1f\x8b")


def match_inputs(spec: ModelSpec, names: Sequence[str], count: int) -> list[int]:
    """The feature for each of `count` inputs. `names` is empty when the model has none."""
    if names and spec.inputs and list(map(_unspaced, names)) != list(map(_unspaced, spec.inputs)):
        listed = printable(", ".join(names), 200)
        raise InputError(f"the model names its own inputs ({listed}); remove model.inputs")
    names = names or spec.inputs or (spec.names if count == len(spec.names) == 1 else ())
    if not names:
        raise InputError(
            f"the model does not name its {count} inputs; under `model`, list them in the order "
            f"of training, as in inputs: [{printable(', '.join(spec.names), 200)}]"
        )
    if len(names) != count or len(set(names)) != count:
        raise InputError(f"the model has {count} inputs; list each once in model.inputs")
    index = {_unspaced(name): i for i, name in enumerate(spec.names)}
    index |= {name: i for i, name in enumerate(spec.names)}
    for name in names:
        if name not in index:
            mend = suggestion(name, spec.names)
            raise InputError(f"the model's input {quoted(name)} is not in `features`; {mend}")
    return [index[name] for name in names]


def refuse_pickle(source: bytes, export_line: str) -> None:
    """Also knows joblib's compressed pickles."""
    if source.startswith(_PICKLE_STARTS):
        raise InputError(
            f"this looks like a pickle, which can run code and is never opened; use {export_line}"
        )


def _unspaced(name: str) -> str:
    return name.replace(" ", "_")  # as LightGBM saves it
