"""What `score` found, for the terminal."""

from collections.abc import Mapping

from ..answers.model_info import ModelInfo
from ..answers.wording import minutes
from ..errors import plural
from .text import table

Figures = Mapping[str, float]


def scored(model: ModelInfo, whole: Figures, batteries: Mapping[str, Figures]) -> str:
    def row(label: str, own: Figures, is_learning: bool = True) -> tuple[str, ...]:
        ending = "" if is_learning else "_without_learning"
        error = own["mae_with_health" if is_learning else "mae"]
        spare = own[f"held_back_minutes{ending}"]
        return (
            label,
            f"{minutes(error)} min",
            f"{own[f'too_high{ending}']:.1%}",
            f"{minutes(spare)} min",
        )

    heading = ("mean error", "safe minutes too high", "held back")
    count = f"{len(batteries):,} batteries" if len(batteries) > 1 else "one battery"
    rows = [
        ("", *heading),
        row("learning from outcomes", whole),
        row("the model alone", whole, False),
    ]
    missions = plural(int(whole["missions"]), "mission")
    lines = [f"Replayed {missions} of {count} with {model.name}.", ""]
    lines += table(rows, "<>>>")
    if len(batteries) > 1:
        rows = [("battery", *heading, "missions", "last health")]
        rows += [
            (*row(name, own), f"{own['missions']:,}", f"{own['health']:.0%}")
            for name, own in batteries.items()
        ]
        lines += ["", *table(rows, "<>>>>>")]
    lines += [
        "",
        "The aim is safe minutes that are too high for 5% of missions, with few held back.",
    ]
    if outside := whole["out_of_range"]:
        lines.append(
            f"Missions out of the model's range: {outside:,}. They are scored, but a robot "
            "would not get ENOUGH for them or learn from them."
        )
    return "\n".join(lines)
