"""Which of an XGBoost file's trees predict. After early stopping it holds more than the best."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import InputError, quoted
from .nodes import Tree

_CHOICES = ("all", "best")


@dataclass(frozen=True)
class Rounds:
    best_trees: int | None  # how many, up to the end of the best round
    saver_uses: str | None  # None for a Booster, whose `predict` is told the rounds by its caller

    def trees(self, trees: Sequence[Tree], stated: str | None) -> Sequence[Tree]:
        if stated not in (None, *_CHOICES):
            raise InputError(f"model.rounds is {quoted(stated or '')}; use all or best")
        if stated == "best" and self.best_trees is None:
            raise InputError(
                "model.rounds is best, but the file stores no best round; remove the key, "
                "or train with early stopping"
            )
        return trees[: self.best_trees] if (stated or self.saver_uses) == "best" else trees

    def left_open(self, trees: Sequence[Tree]) -> tuple[str, ...]:
        """The choices, where the file does not make one and they predict differently."""
        if self.saver_uses or self.best_trees is None:
            return ()
        later = trees[self.best_trees :]
        return _CHOICES if any(tree.value[tree.left < 0].any() for tree in later) else ()


def read_rounds(
    version: list[int], attributes: dict[str, Any], wrapper: dict[str, Any], model: dict[str, Any]
) -> Rounds:
    """`wrapper` holds what the scikit-learn wrapper saved of itself."""
    best_trees = None
    if "best_iteration" in attributes:
        rounds = int(attributes["best_iteration"]) + 1
        if rounds < 1:
            raise ValueError("the best round is negative")
        if len(ends := model.get("iteration_indptr", ())):  # from version 2.0
            best_trees = int(ends[min(rounds, len(ends) - 1)])
        else:
            best_trees = rounds * int(model["gbtree_model_param"].get("num_parallel_tree", 1))
        # Before 1.6 only this limit shows that a round has several trees, and it outlives being
        # saved again by a later version. A smaller one is left over from earlier training.
        limit = wrapper.get("best_ntree_limit", attributes.get("best_ntree_limit", 0))
        best_trees = max(best_trees, int(limit))

    if "scikit_learn" not in attributes:
        return Rounds(best_trees, None)
    # Before 1.4 the wrapper went by its own limit, which it had only if its own fit stopped early.
    uses_best = version >= [1, 4] or "best_ntree_limit" in wrapper
    return Rounds(best_trees, "best" if uses_best else "all")
