"""Says in words how far a fit can be trusted between its missions."""

from ..errors import printable, quoted
from .draft import Draft
from .fitted import Fit
from .health import Allowance
from .missions import Missions
from .settings import Settings

_FEW_SETTINGS = 20
_BEATS_THE_MEAN = 0.95  # a smaller gain is within the noise of cross-validation


def are_few(settings: Settings) -> bool:
    return bool(settings.features) and settings.count <= _FEW_SETTINGS


def held_out_settings(missions: Missions, fit: Fit, settings: Settings) -> str:
    if not settings.features:
        return (
            "The missions fill little of the ranges. "
            f"Mean error on a held-out region: {fit.setting_mae:.3g}."
        )
    names = ", ".join(quoted(missions.design.names[i]) for i in settings.features)
    only = "only " if are_few(settings) else ""
    return (
        f"The missions have {only}{settings.count:,} distinct settings of {names}. "
        f"Mean error on a held-out setting: {fit.setting_mae:.3g}."
    )


def where_the_earlier_stands(draft: Draft) -> list[str]:
    if not draft.from_earlier:
        return []
    heading = "The new missions say nothing of these, so the earlier model stands there"
    if draft.earlier_scale < 1:
        heading += f", times {draft.earlier_scale:g} since the new missions fell short of it"
    return [f"{heading}:", *(f"  {printable(each)}" for each in draft.from_earlier)]


def warnings_about(allowance: Allowance, draft: Draft) -> list[str]:
    missions, fit = allowance.missions, allowance.fitted.fit
    found = [*missions.warnings, *draft.warnings]
    if allowance.is_confounded:
        found.append(
            "The batteries that gave less also drove other missions, so wear cannot be told from "
            "the features, and is not allowed for. Give worn and sound batteries alike missions."
        )
    if fit.cv_mae > _BEATS_THE_MEAN * fit.mean_mae:
        found.append("The model is no better than predicting the mean; do not rely on it.")
    if (settings := fit.settings) and are_few(settings):
        found.append(f"{held_out_settings(missions, fit, settings)} Record missions between them.")
    if fit.is_in_doubt:
        found.append(
            "Parts of the ranges are far from any mission, so the margin is widened from "
            f"{fit.row_margin:.3g}, which would do for missions like the past ones."
        )
    if fit.lacks_bounds:
        found.append(
            "In parts of the ranges the formula is below zero or well above the longest mission; "
            "narrow the ranges, or fit fewer features."
        )
    return found
