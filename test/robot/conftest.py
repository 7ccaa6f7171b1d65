import pytest

from rig.model_files import MISSION_9
from rig.synthetic_bags import START, encode, message_of, topics
from shap_explainer.formats.decoding import decode
from shap_explainer.formats.definitions import EXPLANATION
from shap_explainer.formats.v2 import VERSION
from shap_explainer.robot.diagnostics import Board
from shap_explainer.robot.link import Header, Request
from shap_explainer.robot.responder import Recording, Responder


class Desk:
    """A responder whose link is a list, and whose messages `rosbags` encodes."""

    def __init__(self, explainer, recording):
        self.published, self.on_publish = [], lambda: None
        self.board = Board()
        self.responder = Responder(self.board, self, explainer, recording)

    def topic(self, kind):
        return topics()[kind]

    def now(self):
        return Header(START + len(self.published))

    def encode(self, kind, fields):
        return encode(message_of(kind, fields))[1]

    def publish(self, kind, data):
        self.on_publish()
        self.published.append(decode(data, kind, VERSION))

    @staticmethod
    def request(required_minutes=0.0, **changes):
        mission = MISSION_9 | changes
        return Request(Header(), "9", list(mission), list(mission.values()), required_minutes)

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

    def start(explainer=example, file_bytes=10**6, reserve=0):
        started.append(Desk(explainer, Recording(tmp_path, "/r1/node", file_bytes, reserve)))
        return started[-1]

    yield start
    for each in started:
        each.responder.close()
