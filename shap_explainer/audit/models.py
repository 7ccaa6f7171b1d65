"""The models that an audit can recompute with. Cards wait on the disk, as there may be many."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from .. import limits
from ..bags.decoding import decode
from ..bags.definitions import CARD
from ..cards import spec_from_card
from ..errors import ExplainerError, InputError, quoted
from ..explainer import Explainer


class Models:
    def __init__(self, scratch: Path, configs: Iterable[Explainer]) -> None:
        self._scratch = scratch
        self._configs = {explainer.spec.model_id: explainer for explainer in configs}
        self._cards: set[str] = set()
        self._from_card = lru_cache(maxsize=2)(self._load)

    def __contains__(self, model_id: str) -> bool:
        return model_id in self._cards or model_id in self._configs

    def add_card(self, data: bytes) -> None:
        """Keep a card that hashes to its id, or raise `InputError`."""
        model_id = spec_from_card(decode(data, CARD)).model_id
        if model_id not in self:
            limits.enforce(len(self._cards) + 1, limits.AUDIT_MODELS, "models", "audit fewer bags")
            (self._scratch / model_id).write_bytes(data)
            self._cards.add(model_id)

    def explainer(self, model_id: str) -> Explainer:
        if model_id in self._configs:
            return self._configs[model_id]
        if model_id not in self._cards:
            given = f" (--config has {', '.join(self._configs)})" if self._configs else ""
            raise InputError(
                f"there is no sound card for model {quoted(model_id)}{given}; "
                "add the bag that has it, or that model's file with --config"
            )
        loaded = self._from_card(model_id)
        if isinstance(loaded, str):
            raise InputError(loaded)
        return loaded

    def _load(self, model_id: str) -> Explainer | str:
        try:
            return Explainer(spec_from_card(decode((self._scratch / model_id).read_bytes(), CARD)))
        except ExplainerError as error:
            return f"its model does not load: {error}"
