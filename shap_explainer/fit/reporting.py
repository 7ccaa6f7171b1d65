"""Says in words how far a fit can be trusted between its missions."""

from collections.abc import Iterator

import numpy as np

from ..errors import plural, printable, quoted
from .draft import Draft
from .fitted import Fit
from .missions import Missions
from .settings import Settings
from .terms import Terms

CONFOUNDED = (
    "The batteries that gave less also drove other missions, so wear cannot be told from "
    "the features, and is not allowed for. Give worn and sound batteries alike missions."
)
_FEW_SETTINGS = 20
_BEATS_THE_MEAN = 0.95  # a smaller gain is within the noise of cross-validation
_ROWS_FOR_EACH_FEATURE = 10
_ROWS_FOR_AN_INTERVAL = 30
_REDUNDANT = 0.01  # the share of a feature's variance that the others do not explain


def are_few(settings: Settings) -> bool:
    return bool(settings.names) and settings.number <= _FEW_SETTINGS


def held_out_settings(fit: Fit, settings: Settings) -> str:
    if not settings.names:
        return (
            "The missions fill little of the ranges. "
            f"Mean error on a held-out region: {fit.setting_mae:.3g}."
        )
    only, names = "only " if are_few(settings) else "", ", ".join(map(quoted, settings.names))
    return (
        f"The missions have {only}{settings.number:,} distinct settings of {names}. "
        f"Mean error on a held-out setting: {fit.setting_mae:.3g}."
    )


def where_the_earlier_stands(draft: Draft) -> list[str]:
    if not draft.from_earlier:
        return []
    heading = "The new missions say nothing of these, so the earlier model stands there"
    if draft.earlier_scale < 1:
        heading += f", times {draft.earlier_scale:g} since the new missions fell short of it"
    return [f"{heading}:", *(f"  {printable(each)}" for each in draft.from_earlier)]


def warnings_about_missions(missions: Missions) -> Iterator[str]:
    for feature, column in zip(missions.features, missions.columns):
        name = quoted(feature.name)
        if not np.ptp(column):
            yield f"{name} is constant, so these missions say nothing of its other values."
        for code, word in enumerate(feature.categories):
            if 0 < (count := int((column == code).sum())) < _ROWS_FOR_EACH_FEATURE:
                yield (
                    f"{name} is {quoted(word)} in only {plural(count, 'mission')}; "
                    "check its spelling, or record more."
                )
    factors = Terms(missions.features, missions.columns).factors
    correlations = np.atleast_2d(np.corrcoef([each.values(missions.columns) for each in factors]))
    own_shares = 1 / np.diag(np.linalg.inv(correlations + 1e-9 * np.eye(len(factors))))
    if redundant := {each.feature for each, own in zip(factors, own_shares) if own < _REDUNDANT}:
        names = ", ".join(quoted(missions.names[index]) for index in sorted(redundant))
        yield (
            f"Some features follow from the others ({names}), "
            "so their shares are arbitrary; leave one out."
        )
    wanted = max(_ROWS_FOR_AN_INTERVAL, _ROWS_FOR_EACH_FEATURE * len(missions.features))
    if len(missions) < wanted:
        yield f"{len(missions)} missions are too little data to trust; aim for {wanted}."


def warnings_about_fit(fit: Fit) -> Iterator[str]:
    if fit.cv_mae > _BEATS_THE_MEAN * fit.mean_mae:
        yield "The model is no better than predicting the mean; do not rely on it."
    if fit.settings and are_few(fit.settings):
        yield f"{held_out_settings(fit, fit.settings)} Record missions between them."
    if fit.is_in_doubt:
        yield (
            "Parts of the ranges are far from any mission, so the margin is widened from "
            f"{fit.row_margin:.3g}, which would do for missions like the past ones."
        )
    if fit.lacks_bounds:
        yield (
            "In parts of the ranges the formula is below zero or well above the longest mission; "
            "narrow the ranges, or fit fewer features."
        )
