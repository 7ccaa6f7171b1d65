"""Learning from outcomes, beside a fixed conformal margin and adaptive conformal inference."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import psutil

from rig import streams
from rig.robots import request, running

from .measuring import Line, megabytes, race, within

SEEDS = range(20)
# The minutes that release 0.3.0 held back: the sum over the synthetic streams, and on the cells.
_HELD_BACK_BEFORE, _HELD_BACK_OF_CELLS = 141.76, 4.34


def measure(scratch: Path) -> Iterator[Line]:
    yield from safe_minutes(scratch)
    yield from _costs(scratch)


def safe_minutes(scratch: Path) -> Iterator[Line]:
    """How often they are too high on each stream, and what they hold back over all streams."""
    total, most = 0.0, _HELD_BACK_BEFORE
    compared = {
        name: [streams.synthetic(health, noise, seed) for seed in SEEDS]
        for name, (health, noise) in streams.SYNTHETIC.items()
    }
    if streams.CELLS.exists():
        compared, most = {"the real cells": streams.cells()} | compared, most + _HELD_BACK_OF_CELLS
        fitted = _ours(*streams.fitted_cells(scratch))
        yield "the real cells, with the model that fit makes", fitted, None
    for name, batteries in compared.items():
        ours = streams.ours(batteries)
        total += ours[1]
        yield _compared(name, batteries, ours)
    for name, shift in streams.SHIFTS.items():
        too_high, held_back = streams.on_shift(shift, SEEDS[:10])
        total += held_back
        figures = f"{_ours(too_high, held_back)}, at most {streams.MOST_TOO_HIGH:.1%}"
        yield name, figures, too_high <= streams.MOST_TOO_HIGH
    yield "held back over all streams", f"{total:.2f} min, at most {most:.2f}", total <= most


def _ours(too_high: float, held_back: float) -> str:
    return f"too high and held back: {too_high:.2%}, {held_back:.2f} min"


def _compared(name: str, batteries: list[streams.Stream], ours: tuple[float, float]) -> Line:
    fixed, adaptive = (
        streams.of_peer(p, batteries) for p in (streams.fixed_margin, streams.adaptive_conformal)
    )
    peers = (f"{too_high:.1%}, {held_back:.2f} min" for too_high, held_back in (fixed, adaptive))
    ratio = ours[1] / adaptive[1]
    most_high, most_held = streams.TARGETS.get(name, (streams.MOST_TOO_HIGH, math.inf))
    figures = "{} vs fixed {} and adaptive {}".format(_ours(*ours), *peers)
    figures += f"; {ratio:.2f}x, at most {most_high:.1%}"
    if name in streams.TARGETS:
        figures += f" and {most_held:g}x"
    return name, figures, ours[0] <= most_high and ratio <= most_held


def _costs(scratch: Path) -> Iterator[Line]:
    """A request with no id is never kept for an outcome, so it shows the node without learning."""
    plain, kept = request(""), [request(f"mission {number}") for number in range(5000)]
    for what, folder in (("recording", scratch / "bags"), ("not recording", "")):
        with ExitStack() as stack:
            (_, bare), (robot, learning) = (
                stack.enter_context(running(record_dir=folder, state_dir=scratch / "state"))
                for _ in range(2)
            )
            for message in kept[:30]:
                learning.report(
                    message.mission_id, learning.ask(message).predicted_minutes * 0.45, 0.5
                )
            asks = {
                "bare": lambda _, bare=bare: bare.ask(plain),
                "learning": lambda i, learning=learning: learning.ask(kept[i]),
            }
            times = race(asks, rounds=60, calls=50)
            yield within(
                f"a round trip with learning beside one without, {what}",
                times["learning"],
                times["bare"],
                1.1,
            )
            if not folder:
                process, memory = psutil.Process(robot.process.pid), []
                for turn in range(2):
                    for message in kept:
                        message.mission_id += str(turn)
                        learning.report(
                            message.mission_id, learning.ask(message).predicted_minutes * 0.45, 0.5
                        )
                    memory.append(process.memory_info().rss)
                yield within(
                    "memory after 10,000 outcomes beside 5,000",
                    memory[1],
                    memory[0],
                    1.01,
                    megabytes,
                )
