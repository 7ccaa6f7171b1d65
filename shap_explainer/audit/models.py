"""The models that an audit can recompute with. Cards wait on the disk, as there may be many."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from .. import limits
from ..answers.spec import ModelSpec
from ..errors import ExplainerError, InputError, quoted
from ..explainer import Explainer, load
from ..files.model_file import ModelFile
from ..formats.decoding import decode
from ..formats.definitions import CARD
from ..formats.marks import card_mark
from ..formats.versions import FORMATS, NewerFormatError, format_numbered

Key = tuple[int, str]  # a format version, and a model_id by its rules


class Models:
    def __init__(self, scratch: Path, configs: Iterable[ModelFile]) -> None:
        self._scratch = scratch
        self._configs: dict[Key, ModelSpec] = {}
        for file in configs:
            today = load(file).spec
            for version, rules in FORMATS.items():
                spec = rules.spec_of_file(file, today)
                self._configs[version, rules.model_id(spec)] = spec
        self._cards: set[Key] = set()
        self._newer: dict[str, int] = {}  # the version of each card that is too new to read
        self._loaded = lru_cache(maxsize=2)(self._load)

    def __contains__(self, key: Key) -> bool:
        return key in self._cards or key in self._configs

    def add_card(self, data: bytes) -> None:
        """Keep a card that hashes to its id, or raise `InputError`."""
        version, model_id = key = card_mark(data)
        count = len(self._cards) + len(self._newer) + 1
        limits.enforce(count, limits.AUDIT_MODELS, "models", "audit fewer bags")
        try:
            hashed = format_numbered(version).model_id(_spec(data, version))
        except NewerFormatError:
            self._newer[model_id[:64]] = version
            raise
        if hashed != model_id:
            raise InputError(f"it claims model_id {quoted(model_id)} but hashes to {hashed}")
        if key not in self:
            self._path(key).write_bytes(data)
            self._cards.add(key)

    def explainer(self, key: Key) -> Explainer:
        version, model_id = key
        if key not in self:
            format_numbered(max(version, self._newer.get(model_id, 0)))
            given = ", ".join(name for other, name in self._configs if other == version)
            raise InputError(
                f"there is no sound card for model {quoted(model_id)}"
                + (f" (--config has {given})" if given else "")
                + "; add the bag that has it, or that model's file with --config"
            )
        loaded = self._loaded(key)
        if isinstance(loaded, str):
            raise InputError(loaded)
        return loaded

    def _load(self, key: Key) -> Explainer | str:
        try:
            return Explainer(self._configs.get(key) or _spec(self._path(key).read_bytes(), key[0]))
        except ExplainerError as error:
            return f"its model does not load: {error}"

    def _path(self, key: Key) -> Path:
        return self._scratch / "{}_{}".format(*key)


def _spec(card: bytes, version: int) -> ModelSpec:
    return format_numbered(version).spec_of_card(decode(card, CARD, version))
