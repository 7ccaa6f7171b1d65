"""The model that a card of format 2 describes."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ...answers import wording
from ...answers.causes import MODEL_DOUBTS, Cause, Concern
from ...answers.spec import ModelSpec, Planning
from ...files.model_file import ModelFile
from ..v1 import cards as format_1


def model_id(spec: ModelSpec) -> str:
    return spec.model_id


def spec_of_card(card: Any) -> ModelSpec:
    options = dict(option.partition("=")[::2] for option in card.options)
    doubts = doubts_among(card.doubts, MODEL_DOUBTS)
    planning = Planning(card.speed, tuple(card.adjustable), card.reserve)
    words = {each.name: tuple(each.words) for each in card.categories}
    plain = format_1.spec_of_card(card)
    features = tuple(replace(each, categories=words.get(each.name, ())) for each in plain.features)
    return replace(plain, features=features, options=options, planning=planning, doubts=doubts)


def spec_of_file(file: ModelFile, today: ModelSpec) -> ModelSpec:
    return today


def doubts_among(codes: Iterable[int], among: frozenset[Cause]) -> tuple[Concern, ...]:
    return tuple(wording.doubt(Cause(code)) for code in codes if code in among)
