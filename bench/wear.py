"""Learning from outcomes, beside a fixed conformal margin and adaptive conformal inference."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import psutil

from rig import streams
from rig.robots import request, running

from .measuring import Line, megabytes, race, within

SEEDS = range(20)


def measure(scratch: Path) -> Iterator[Line]:
    if streams.CELLS.exists():
        yield _compared("the real cells", streams.cells())
        yield (
            "the real cells, with the model that fit makes",
            _ours(*streams.fitted_cells(scratch)),
            None,
        )
    for name, (health, noise) in (streams.TUNED | streams.UNTUNED).items():
        yield _compared(name, [streams.synthetic(health, noise, seed) for seed in SEEDS])
    for name, shift in streams.SHIFTS.items():
        too_high, held_back = streams.on_shift(shift, SEEDS[:10])
        yield name, f"{_ours(too_high, held_back)}, at most 5.5%", too_high <= 0.055
    yield from _costs(scratch)


def _ours(too_high: float, held_back: float) -> str:
    return f"too high and held back: {too_high:.1%}, {held_back:.2f} min"


def _compared(name: str, batteries: list[streams.Stream]) -> Line:
    ours = streams.ours(batteries)
    fixed, adaptive = (
        streams.of_peer(p, batteries) for p in (streams.fixed_margin, streams.adaptive_conformal)
    )
    shown = (
        f"{too_high:.1%}, {held_back:.2f} min" for too_high, held_back in (ours, fixed, adaptive)
    )
    ratio = ours[1] / adaptive[1]
    figures = (
        "too high and held back: {} vs fixed {} and adaptive {}".format(*shown) + f"; {ratio:.2f}x"
    )
    if name not in streams.TARGETS:
        return name + " (not tuned on)" * (name in streams.UNTUNED), figures, None
    most_high, most_held = streams.TARGETS[name]
    figures += f", at most {most_high:.1%} and {most_held:g}x"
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
