"""Ten times the input may cost ten times the time and memory, and no more."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from rig.model_files import HIGH, LOW, NAMES, battery, example_with, numbered, write_model
from shap_explainer.shipped import EXAMPLE_MODEL

from .measuring import Line, command_cost, megabytes, shown


def measure(scratch: Path) -> Iterator[Line]:
    def table(count: int) -> Path:
        rows = np.random.default_rng(0).uniform(LOW, HIGH, (count, 4))
        header = ",".join([*NAMES, "minutes"])
        np.savetxt(
            scratch / "rows.csv",
            np.c_[rows, battery(rows)],
            "%.4f",
            ",",
            header=header,
            comments="",
        )
        return scratch / "rows.csv"

    def background(count: int) -> list[object]:
        shipped = str(EXAMPLE_MODEL.with_name("past_missions.csv"))
        return ["check", example_with(scratch, shipped, str(table(count)), "mean", "marginal")]

    def inline(count: int) -> list[object]:
        return ["check", write_model(scratch, {"formula": "x0*x1"}, np.ones((count, 4)))]

    def terms(count: int) -> list[object]:
        names = numbered(100)
        formula = "+".join(f"{names[n % 100]}*{names[n // 100]}" for n in range(count))
        return ["check", write_model(scratch, {"formula": formula}, np.ones((200, 100)))]

    fit = ["--target", "minutes", "--features", *NAMES, "--output", scratch / "fit.yaml", "--force"]
    jobs: dict[str, tuple[int, Callable[[int], list[object]]]] = {
        "background rows in CSV": (20_000, background),
        "background rows in YAML": (4_000, inline),
        "formula terms": (1_000, terms),
        "missions through explain --csv": (100_000, lambda n: ["explain", "--csv", table(n)]),
        "missions through fit": (20_000, lambda n: ["fit", table(n), *fit]),
    }
    for what, (count, command) in jobs.items():
        (time, peak), (ten_time, ten_peak) = (
            command_cost(*command(n)) for n in (count, 10 * count)
        )
        figures = f"{shown(time)} to {shown(ten_time)}, {megabytes(peak)} to {megabytes(ten_peak)}"
        is_linear = ten_time <= 11 * time and ten_peak <= 11 * peak
        yield f"{count:,} to {10 * count:,} {what}", figures, is_linear
