"""The models that an audit can recompute with. They wait on the disk, as there may be many."""

import os
import pickle
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from ... import limits
from ...answers.fields import spec_of_card
from ...errors import ExplainerError, InputError, quoted
from ...explainer import Explainer, load
from ...files.model_file import ModelFile
from ...formats.versions import FORMATS
from ...models.codes import READINGS
from ...spec.model import ModelSpec
from ..remarks import MODEL_CARD, UNVERIFIABLE, Fault, RecordId, run_key

Key = tuple[int, str]  # a format version, and a model_id by its rules


class Models:
    """A copy in another process sees the same models."""

    def __init__(self, folder: Path, configs: Iterable[ModelFile]) -> None:
        self._folder = folder
        folder.mkdir()
        self._configured: list[Key] = []
        for file in configs:
            today = load(file).spec
            for version, stored in FORMATS.items():
                spec = file.stated if version == 1 else today  # release 0.1.0 derived no defaults
                spec = stored.known_part(spec)
                described, spec = _in_format_2(spec) if version == 2 else (spec, spec)
                self._configured.append((version, stored.model_id(described)))
                self._keep(self._configured[-1], spec)

    def __contains__(self, key: Key) -> bool:
        return self._path(key).exists()

    def add_card(self, card: Any) -> None:
        """Keep a card that hashes to its id, or raise `InputError`."""
        stored = FORMATS[card.format_version]
        spec = stored.known_part(spec_of_card(card))
        if (hashed := stored.model_id(spec)) != card.model_id:
            raise InputError(f"it claims model_id {quoted(card.model_id)} but hashes to {hashed}")
        self._keep((stored.version, hashed), spec)

    def description(self, key: Key) -> dict[str, Any] | None:
        """None for one that is absent, or does not load."""
        try:
            explainer = self.explainer(key)
        except InputError:
            return None
        spec = explainer.spec
        about = {"name": spec.name, "method": spec.method, "model": explainer.model.description}
        return about | {"background_rows": len(spec.background)}

    def explainer(self, key: Key) -> Explainer:
        version, model_id = key
        if key not in self:
            given = ", ".join(name for other, name in self._configured if other == version)
            raise InputError(
                f"there is no sound card for model {quoted(model_id)}"
                + (f" (--config has {given})" if given else "")
                + "; add the bag that has it, or that model's file with --config"
            )
        loaded = _load(self._path(key))
        if isinstance(loaded, str):
            raise InputError(loaded)
        return loaded

    def fault(self, key: Key, error: InputError) -> Fault:
        """Of a record that cannot be recomputed with this model."""
        if key in self:
            return Fault(UNVERIFIABLE, str(error), cause=str(error))
        return Fault(UNVERIFIABLE, str(error), needs=(RecordId(MODEL_CARD, run_key(key[1])),))

    def _keep(self, key: Key, spec: ModelSpec) -> None:
        if key not in self:
            count = sum(1 for _ in os.scandir(self._folder)) + 1
            limits.enforce(count, limits.AUDIT_MODELS, "models", "audit fewer bags")
            draft = self._folder / f"{os.getpid()}.new"
            draft.write_bytes(pickle.dumps(spec))
            draft.replace(self._path(key))

    def _path(self, key: Key) -> Path:
        return self._folder / f"{key[0]}_{sha256(key[1].encode()).hexdigest()}"


@lru_cache(maxsize=2)
def _load(path: Path) -> Explainer | str:
    try:
        return Explainer(pickle.loads(path.read_bytes()))
    except ExplainerError as error:
        return f"its model does not load: {error}"


def _in_format_2(spec: ModelSpec) -> tuple[ModelSpec, ModelSpec]:
    """A settled model as release 0.2.0 described it, and as its answers are to be recomputed.

    That release had no keys and no doubts for the codes of categories.
    """
    in_doubt = [key for key in READINGS if any(key in doubt.text for doubt in spec.doubts)]
    doubts = tuple(doubt for doubt in spec.doubts if not any(key in doubt.text for key in READINGS))
    described, recomputed = (
        replace(
            spec, doubts=doubts, options={k: v for k, v in spec.options.items() if k not in out}
        )
        for out in (READINGS, in_doubt)
    )
    return described, recomputed
