"""The robot's logic with no ROS and no process."""

from functools import partial

from rig.model_files import MISSION_9
from rig.synthetic_bags import START, encode, message_of, topics
from shap_explainer.bags.series import Recording
from shap_explainer.battery.outcomes import Outcome
from shap_explainer.formats.decoding import decode
from shap_explainer.formats.definitions import EXPLANATION, VERSION
from shap_explainer.robot.battery import Battery
from shap_explainer.robot.decider import Decider
from shap_explainer.robot.diagnostics import DiagnosticTasks
from shap_explainer.robot.link import Request
from shap_explainer.robot.readings import ReadingRules, Sensor
from shap_explainer.robot.responder import Responder
from shap_explainer.robot.state import StateFolder
from shap_explainer.sensors.battery_state import BatteryState


class Desk:
    """A responder whose link is a list, and whose messages `rosbags` encodes."""

    def __init__(
        self,
        explainer,
        folder,
        state_dir=None,
        file_bytes=10**6,
        reserve=0,
        sensed=(),
        name="r1",
        is_chosen=True,
        home=None,
        assumed=None,
    ):
        self.published, self.on_publish = [], lambda: None
        self.board, self.rules = DiagnosticTasks(), ReadingRules()
        self.seconds, self._arrived = 0.0, {}
        self.sensors = {feature: Sensor(*self._topic(feature)) for feature in sensed}
        self.motion, self.batteries_at_end, self.batteries_at_home = [], [], []
        self._assumed = assumed or {}
        recording = Recording(folder, f"/{name}/node", file_bytes, reserve) if folder else None
        state = self._state = StateFolder(state_dir, name) if state_dir else None
        self.battery = Battery(self.board, state, *self._topic("battery_state", ()))
        self.responder = Responder(
            self.board,
            self,
            name,
            self.decider(explainer, is_chosen),
            recording,
            state,
            self._listen,
            lambda: self.seconds,
            home,
        )

    def decider(self, explainer, is_chosen=True):
        return Decider(explainer, is_chosen, self.battery, self.sensors, self._assumed)

    def hear(self, value, name="battery_state", **fields):
        """A sensor's value, or the battery's percentage with its message's other fields."""
        if name in self.sensors:
            self._arrived[name] = value
            self.sensors[name].latest()
        else:
            self.battery.read()  # the node polls all the time, so the message is dated to now
            self._arrived[name] = [BatteryState(value, **fields)]
            self.battery.maintain(self.responder.disk)

    @staticmethod
    def request(
        required_minutes=0.0, distance_m=0.0, charge=-1.0, mission_id="9", legs=(), **changes
    ):
        mission = {name: v for name, v in (MISSION_9 | changes).items() if v is not None}
        names, values = list(mission), list(mission.values())
        return Request(
            (0, 0, ""), mission_id, names, values, required_minutes, distance_m, charge, legs
        )

    def ask(self, *arguments, **changes):
        self.responder.answer(self.request(*arguments, **changes))
        assert self.published[-1].__msgtype__ == EXPLANATION
        return self.published[-1]

    def tell(self, mission_id, minutes, charge_used):
        """Report an outcome, and give the Wear message that comes of it."""
        self.responder.learn(Outcome(mission_id, float(minutes), float(charge_used)))
        return self.published[-1]

    def drive(self, level, required=30.0, charge_used=0.5, **changes):
        """A mission on a battery that delivers `level` times the prediction. Gives its answer."""
        mission_id = f"m{len(self.published)}"
        answer = self.ask(required, charge=1.0, mission_id=mission_id, **changes)
        self.tell(mission_id, level * answer.predicted_minutes * charge_used, charge_used)
        return answer

    def settle(self):
        """Let the disk's chores be done, as half a second does on a robot."""
        for _ in range(2):
            self.responder.disk.now(lambda: None)
            self.battery.maintain(self.responder.disk)
            self.responder.maintain(is_thorough=True)
        self.responder.disk.now(lambda: None)

    def kill(self):
        """Write no more, and give up `state_dir` as a dead process does."""
        self.responder.disk.close()
        if self._state:
            self._state.release()

    def report(self, part):
        self.responder.maintain(is_thorough=True)
        return self.board.reports()[part]

    def _listen(self, odometer):
        """`motion` has each message's topic, the message and its arrival."""
        while self.motion:
            topic, message, arrival = self.motion.pop(0)
            getattr(odometer, topic).add(message, arrival)

    def _topic(self, name, nothing=None):
        take = partial(self._arrived.pop, name, nothing)
        return f"/{name}", take, self.rules, lambda: self.seconds

    # The link

    def topic(self, kind):
        return topics()[kind]

    def now(self):
        return START + 600 * len(self.published), 0

    def encode(self, kind, fields):
        return encode(message_of(kind, fields))[1]

    def publish_battery_at_end(self, spare_charge):
        self.batteries_at_end.append(spare_charge)

    def publish_battery_at_home(self, spare_charge):
        self.batteries_at_home.append(spare_charge)

    def publish(self, kind, message):
        self.on_publish()
        data = message if isinstance(message, bytes) else self.encode(kind, message)
        self.published.append(decode(data, kind, VERSION))
