"""Matches a model file's categories to the codes that a tree library trained with."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ...spec.model import ModelSpec
from ..codes import Coding, Evidence, coding_of
from .nodes import Tree


def trained_coding(
    spec: ModelSpec, features: list[int], trees: Sequence[Tree], stored: Mapping[int, Evidence]
) -> Coding:
    """`stored` is what the file says of each input outside its trees. The splits add to it."""
    evidence, used = defaultdict(Evidence, stored), set()
    columns = [column for column, index in enumerate(features) if index in spec.categorical]
    for tree in trees:
        for node, (members, _) in tree.sets.items():
            used.add(column := int(tree.input[node]))
            shown = evidence[column]
            shown.sets.add(frozenset(members))
            shown.reaches = max([shown.reaches, *members])
        for column in columns:
            is_split = (tree.input == column) & (tree.left >= 0)
            is_split[[*tree.sets]] = False
            if is_split.any():
                used.add(column)
                evidence[column].thresholds.update(tree.threshold[is_split].tolist())
    return coding_of(spec, features, evidence, used)
