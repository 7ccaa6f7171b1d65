"""`shap-explainer demo --board`: a few simulated robots that work for as long as the board runs."""

import threading
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ..codes import Verdict
from ..errors import ExplainerError
from ..explainer import Explainer
from ..files.legs import read_legs
from ..formats.messages import ReceivedProgress
from ..ros.demo import DemoRobot, demo_robot
from ..shipped import EXAMPLE_MISSION, EXAMPLE_MODEL, EXAMPLE_ROUTE
from ..simulation import SimulatedDelivery
from .board import show_board

_PAUSE_SECONDS = 0.4  # between two steps, so a delivery takes about a minute
_RESTING_STEPS = 25


class _Character(NamedTuple):
    name: str
    charge: float
    headwind: float = 0.0
    takes_advice: bool = True
    scale: float = 1.0  # of the route's distances


_FLEET = (
    _Character("calm", 1.0, scale=0.6),
    _Character("windy", 0.88, 10.0),
    _Character("heedless", 0.88, 15.0, takes_advice=False),
    _Character("low", 0.55),
)


def run_fleet(bags: Path, port: int) -> None:
    explainer, stop = Explainer.from_yaml(EXAMPLE_MODEL), threading.Event()
    legs = read_legs(EXAMPLE_ROUTE, explainer.spec).legs
    print(f"Starting {len(_FLEET)} simulated robots, whose time runs fast.", flush=True)
    with ExitStack() as stack:
        for each in _FLEET:
            own = [leg._replace(distance_m=each.scale * leg.distance_m) for leg in legs]
            delivery = SimulatedDelivery(
                explainer, EXAMPLE_MISSION, own, each.charge, each.headwind
            )
            robot = stack.enter_context(demo_robot(EXAMPLE_MODEL, bags, delivery, each.name))
            worker = threading.Thread(target=_work, args=(each, robot, delivery, stop))
            worker.start()
            stack.callback(worker.join)
        stack.callback(stop.set)
        show_board(None, port, [])


def _work(
    character: _Character, robot: DemoRobot, delivery: SimulatedDelivery, stop: threading.Event
) -> None:
    """It goes only with ENOUGH, and is brought home, charged and reset after each delivery."""
    route = [*delivery.legs]
    with suppress(ExplainerError):  # Ctrl-C reaches its node too
        robot.dock()
        for mission_id in (f"{character.name}-{number}" for number in count(1)):
            if robot.ask(mission_id)["verdict"] == Verdict.ENOUGH:
                _deliver(character, robot, delivery, mission_id, stop)
            for _ in range(_RESTING_STEPS):
                robot.stay_docked()
                if stop.wait(_PAUSE_SECONDS):
                    return
            delivery.legs, delivery.metres = [*route], 0.0  # one that has stranded is carried
            robot.stay_docked()
            while delivery.charge < character.charge and not stop.is_set():
                robot.charge(1, character.charge)
            robot.reset_wear()  # one that has learnt of the wind would not be let out again


def _deliver(
    character: _Character,
    robot: DemoRobot,
    delivery: SimulatedDelivery,
    mission_id: str,
    stop: threading.Event,
) -> None:
    warned_steps = 0
    for news in robot.drive():
        if stop.wait(_PAUSE_SECONDS):
            return
        advice = news.progress["advice"] if isinstance(news, ReceivedProgress) else []
        speeds = [each for each in advice if each["name"] == "speed"]
        warned_steps = warned_steps + 1 if speeds else 0
        if character.takes_advice and warned_steps > _RESTING_STEPS:  # time to see the warning
            delivery.follow_advice("speed", speeds[0]["value"], speeds[0]["bound"])
            robot.ask(mission_id)
