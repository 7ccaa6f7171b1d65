import pytest

from rig.model_files import MISSION_9
from rig.synthetic_bags import START, encode, message_of, topics
from shap_explainer.formats.decoding import decode
from shap_explainer.formats.definitions import EXPLANATION
from shap_explainer.formats.v2 import VERSION
from shap_explainer.robot.decider import Decider
from shap_explainer.robot.diagnostics import Board
from shap_explainer.robot.link import Request
from shap_explainer.robot.readings import Gauge, ReadingRules, Sensor
from shap_explainer.robot.responder import Recording, Responder


class Desk:
    """A responder whose link is a list, and whose messages `rosbags` encodes."""

    def __init__(self, explainer, recording, sensed):
        self.published, self.on_publish = [], lambda: None
        self.board = Board()
        self.seconds, self.rules = 0.0, ReadingRules()
        self._arrived = {}
        self.gauge = Gauge(self.board, *self._topic("battery_state"))
        self.sensors = {name: Sensor(*self._topic(name)) for name in sensed}
        self.responder = Responder(self.board, self, "r1", self.decider(explainer), recording)

    def _topic(self, name):
        return f"/{name}", lambda: self._arrived.pop(name, None), self.rules, lambda: self.seconds

    def hear(self, value, name="battery_state"):
        self._arrived[name] = value
        self.sensors.get(name, self.gauge).latest()

    def decider(self, explainer):
        return Decider(explainer, True, self.gauge, self.sensors)

    def topic(self, kind):
        return topics()[kind]

    def now(self):
        return START + len(self.published), 0, ""

    def encode(self, kind, fields):
        return encode(message_of(kind, fields))[1]

    def publish(self, kind, message):
        self.on_publish()
        data = message if isinstance(message, bytes) else self.encode(kind, message)
        self.published.append(decode(data, kind, VERSION))

    @staticmethod
    def request(required_minutes=0.0, distance_m=0.0, charge=0.0, **changes):
        mission = {name: v for name, v in (MISSION_9 | changes).items() if v is not None}
        return Request(
            (0, 0, ""),
            "9",
            list(mission),
            list(mission.values()),
            required_minutes,
            distance_m,
            charge,
        )

    def ask(self, *arguments, **changes):
        self.responder.answer(self.request(*arguments, **changes))
        assert self.published[-1].__msgtype__ == EXPLANATION
        return self.published[-1]

    def report(self, part):
        return self.board.reports()[part]


@pytest.fixture
def desk(example, tmp_path):
    """Starts a responder that records under `tmp_path`."""
    started = []

    def start(explainer=example, file_bytes=10**6, reserve=0, sensed=()):
        started.append(
            Desk(explainer, Recording(tmp_path, "/r1/node", file_bytes, reserve), sensed)
        )
        return started[-1]

    yield start
    for each in started:
        each.responder.close()
